"""Which Redis a key is in. A named environment binds it: a key is never taken from another one."""

import re
from dataclasses import dataclass

from interlock_brain.packs.redis.keys import Keys
from interlock_brain.reading import Gap
from interlock_brain.understanding.pack import Located
from interlock_brain.understanding.places import Place, is_only_production
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.markdown import code, listed


@dataclass(frozen=True)
class Scope:
    """The instances that some places allow."""

    instances: list[str]
    places: list[Place]  # those that narrowed them
    doubts: tuple[str, ...]

    def within(self, inventory: Inventory) -> Inventory:
        lists = {name: getattr(inventory, name) for name in ("keys", "families", "shapes", "flags")}
        own = {
            name: [each for each in found if each.instance in self.instances] for name, found in lists.items()
        }
        return inventory.model_copy(update=own)


def scope_of(places: list[Place], inventory: Inventory) -> Scope:
    instances, binding, doubts = list(inventory.instances), [], []
    has_environments = any(environment.instances for environment in inventory.environments)
    for place in places:
        if is_only_production(place, has_environments):
            doubts.append(f"No Redis is named after {code(place.typed)}, so I took that to be all there is.")
        elif (allowed := _instances(place, inventory)) is not None:
            instances = [name for name in instances if name in allowed]
            binding.append(place)
        else:
            doubts.append(f"I cannot tell which Redis belongs to {code(place.typed)}.")
    return Scope(instances, binding, tuple(doubts))


def _instances(place: Place, inventory: Inventory) -> set[str] | None:
    """None if the place says nothing of Redis, as a namespace in no environment does."""
    if place.sort in ("instance", "unknown"):
        return {*place.names}
    inside = [
        environment
        for environment in inventory.environments
        if environment.name in place.names
        or any(place.names & {part.cluster, part.namespace} for part in environment.places)
    ]
    return {name for environment in inside for name in environment.instances} if inside else None


def located(keys: Keys | None, scope: Scope, inventory: Inventory, *, is_write: bool) -> Located:
    """The instance to act on. With no keys, it is the instance itself that is asked about."""
    holders = _holders(keys, inventory) if keys else []
    fitting = [name for name in holders if name in scope.instances] or scope.instances
    where = listed(place.typed for place in scope.places)
    is_absent = keys and not {*holders} & {*fitting} and (holders or not keys.is_pattern)
    if scope.places and (not fitting or (is_write and is_absent)):
        lead = (
            f"There is no {code(keys.text)} in {where}"
            if keys and fitting
            else f"I know of no Redis in {where}"
        )
        others = holders or inventory.instances
        there = f"It is in {listed(holders)}" if holders else f"There is {listed(others)}"
        return Located(
            gap=Gap(argument="instance", question=f"{lead}. {there}. Which do you mean?", choices=others)
        )
    if len(fitting) > 1:
        question = f"In which environment or Redis instance: {listed(fitting, 'or')}?"
        return Located(gap=Gap(argument="instance", question=question, choices=fitting))
    several = len({*inventory.instances, *inventory.unavailable_instances}) > 1
    unseen = (
        "I could not look for the key" if {*fitting} & {*inventory.unavailable_instances} else "I see no key"
    )
    doubts = [f"{unseen} {code(keys.text)}."] if keys and is_write and not holders else []
    return Located({"instance": fitting[0]} if several and fitting else {}, doubts=(*scope.doubts, *doubts))


def _holders(keys: Keys, inventory: Inventory) -> list[str]:
    """The instances that hold this key, or keys that this pattern may match."""
    if not keys.is_pattern:
        # A flag that is off may have no key, and still has its place.
        flags = {flag.instance for flag in inventory.flags if flag.key == keys.text}
        return sorted(flags | {found.instance for found in inventory.keys if found.key == keys.text})
    stem = re.split(r"[*?\[\\]", keys.text)[0]
    longest = max((f.prefix for f in inventory.families if stem.startswith(f.prefix)), key=len, default=None)
    holders = {f.instance for f in inventory.families if f.prefix == longest or f.prefix.startswith(stem)}
    return sorted(holders | {found.instance for found in inventory.keys if found.key.startswith(stem)})
