"""Where a request is to act: the environments, clusters, namespaces and Redis instances that it names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import OSA

from interlock_brain.reading import agent_for
from interlock_brain.understanding.words import Word, parts, singular, squashed, wordset
from interlock_contracts.actions.inventory import Environment, Found, Inventory
from interlock_contracts.environments import usual_in, usual_name
from interlock_contracts.values import JsonObject

Sort = Literal["environment", "cluster", "namespace", "instance", "unknown"]

PLACE_ARGUMENTS = ("cluster", "namespace", "instance")
ENVIRONMENT = "environment"  # what a question about a place asks for, and where a set lies
EVERYWHERE = wordset("both all every each everywhere")
_FILLERS = EVERYWHERE | wordset("""
    the our in on one env envs environment environments cluster clusters namespace namespaces ns redis
    instance kubernetes k8s kube cache region and
""")
_EVERYDAY = wordset("live stage test testing perf develop qa")  # environments, but more often not


@dataclass(frozen=True)
class Place:
    typed: str
    sort: Sort
    names: frozenset[str] = frozenset()  # the live ones that it may mean
    exact: bool = True

    def holds(self, found: Found) -> bool:
        if self.sort == "cluster":
            return found.cluster in self.names
        if self.sort == "namespace":
            return found.namespace is None or found.namespace in self.names
        if found.environments or not self.is_environment:
            return self.sort == "instance" or bool(self.names & {*found.environments})
        # Some companies keep `web-staging` beside `web-prod` in one namespace.
        return usual_in(found.name) == (_usual(self) or "?")

    @property
    def is_environment(self) -> bool:
        """Also one that is named but not known here."""
        return self.sort == "environment" or (self.sort == "unknown" and bool(usual_name(self.typed)))


def places_in(texts: Iterable[str], inventory: Inventory) -> list[Place]:
    found = (place for text in texts for place in _places(text, inventory))
    return list({(place.sort, place.names or place.typed): place for place in found}.values())


def combinations(places: list[Place]) -> list[list[Place]]:
    """Two of a sort are two requests ("staging and prod"). Two of different sorts narrow each other."""
    chosen: list[list[Place]] = [[]]
    for sort in dict.fromkeys(place.sort for place in places):
        chosen = [[*others, place] for others in chosen for place in places if place.sort == sort]
    return chosen


def is_only_production(place: Place, has_environments: bool) -> bool:
    """Where nothing is named after an environment, "prod" can only mean what there is. "staging" cannot."""
    return not has_environments and place.is_environment and _usual(place) == "production"


def environments_of(action: str, args: JsonObject, inventory: Inventory) -> set[str]:
    """Those that an action's target lies in. A cluster or an instance that is left out is the only one."""

    def holds(environment: Environment) -> bool:
        if args.get(ENVIRONMENT):
            return args[ENVIRONMENT] == environment.name
        if agent_for(action) == "redis":
            return any(args.get("instance", name) == name for name in environment.instances)
        return any(
            args.get("cluster", part.cluster) == part.cluster
            and part.namespace in (None, args.get("namespace", part.namespace))
            for part in environment.places
        )

    return {environment.name for environment in inventory.environments if holds(environment)}


def _usual(place: Place) -> str | None:
    return next(filter(None, map(usual_name, [place.typed, *place.names])), None)


def _places(text: str, inventory: Inventory) -> Iterator[Place]:
    words = [word for word in text.replace("/", " ").split() if word.lower() not in _FILLERS and parts(word)]
    if whole := _named(text, inventory) or _named("-".join(words), inventory):
        yield whole
    else:
        yield from (_named(word, inventory) or _loosely(word, inventory) for word in words)


def _live(inventory: Inventory) -> Iterator[tuple[Sort, str, str]]:
    """Each place's sort, a word for it, and its name. An environment outranks a namespace of that name."""
    for environment in inventory.environments:
        yield from (
            ("environment", word, environment.name) for word in (environment.name, *environment.aliases)
        )
    spaces = (found.name if found.kind == "Namespace" else found.namespace for found in inventory.objects)
    yield from (("namespace", name, name) for name in dict.fromkeys(spaces) if name)
    yield from (("cluster", name, name) for name in (*inventory.clusters, *inventory.unavailable_clusters))
    yield from (("instance", name, name) for name in (*inventory.instances, *inventory.unavailable_instances))


def _named(text: str, inventory: Inventory) -> Place | None:
    said = squashed(text)
    live = (
        Place(text, sort, frozenset({name}))
        for sort, word, name in _live(inventory)
        if squashed(word) == said
    )
    return next(live, None)


def _loosely(word: str, inventory: Inventory) -> Place:
    """A singular, a typo, or a part of a name: `eu` of `eks-eu-1`."""
    said = singular(squashed(word))

    def is_close(name: str) -> bool:
        is_typo = len(said) > 4 and said.isalpha() and OSA.distance(said, singular(squashed(name))) <= 1
        return is_typo or said == singular(squashed(name)) or f"-{'-'.join(parts(word))}-" in f"-{name}-"

    close = (
        []
        if usual_name(word)
        else [(sort, name) for sort, said_as, name in _live(inventory) if is_close(said_as)]
    )
    if not close:
        return Place(word, "unknown")
    return Place(
        word, close[0][0], frozenset(name for sort, name in close if sort == close[0][0]), exact=False
    )


def is_an_everyday_word(word: Word) -> bool:
    """True for "the deploy stage is down", and not for "in stage" or "Environment: stage"."""
    before = word.line.text[: word.start]
    return word.lower in _EVERYDAY and not re.search(r"\b(in|on|to) $|[:=] ?$", before, re.I)
