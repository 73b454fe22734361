"""Finds the one object that a name means, or says why there is not exactly one."""

from collections.abc import Sequence

from rapidfuzz import fuzz, process

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Ambiguous, NotFound, TargetError, Unavailable
from interlock_executor.targets.kubernetes.entries import Entry
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import RESOURCES
from interlock_executor.targets.kubernetes.mentions import Mentions

CHOICES_SHOWN = 10


class Indexes(dict[str, Index]):
    """By the name of their cluster."""

    def among(self, cluster: str | None) -> list[Index]:
        """That of the named cluster, or all."""
        if not self:
            raise NotFound("No cluster is configured. An admin can add one under `clusters`.")
        if cluster is None:
            return list(self.values())
        if named := [self[name] for name in self if name.casefold() == cluster.strip().casefold()]:
            return [self[cluster]] if cluster in self else named
        raise NotFound(f"There is no cluster {code(cluster)}. Configured: {', '.join(map(code, self))}.")

    def one(self, cluster: str | None) -> Index:
        """That of the named cluster, or of the only one."""
        only, *others = self.among(cluster)
        if others:
            raise Ambiguous(f"Say which cluster: {', '.join(map(code, self))}.")
        return only


async def locate(
    indexes: Sequence[Index], tiers: Sequence[Sequence[str]], namespace: str | None, name: str
) -> tuple[Index, Entry]:
    """The first tier of kinds that has the name wins, so that a Deployment comes before its Service."""
    refusals: dict[tuple[Index, str], Forbidden] = {}
    # Only the API server can say that a name is absent: a watch may be a moment behind.
    for live in (False, True):
        for kinds in tiers:
            found = []
            for index, kind in ((index, kind) for index in indexes for kind in kinds):
                try:
                    found += [(index, e) for e in await index.entries(kind, namespace, name=name, live=live)]
                except Forbidden as refusal:
                    refusals[index, kind] = refusal
                except Unavailable as error:
                    if len(indexes) == 1:
                        raise
                    raise Unavailable(f"{error} If another cluster is meant, say which.") from error
            found = _without_templates(found)
            if len(found) > 1:
                raise _ambiguous(name, found)
            if found:
                return found[0]
    if all((index, tiers[0][0]) in refusals for index in indexes):
        raise refusals[indexes[0], tiers[0][0]]
    # Nothing is claimed of a kind that could not be seen.
    seen = [kind for kinds in tiers for kind in kinds if any((i, kind) not in refusals for i in indexes)]
    raise _missing(indexes, seen, namespace, name)


def _without_templates(found: list[tuple[Index, Entry]]) -> list[tuple[Index, Entry]]:
    """A Deployment that only lends its pod template to the Argo Rollout of its name is no second match."""
    lent = {(index, "Deployment", entry.namespace, entry.template_source) for index, entry in found}
    return [(index, e) for index, e in found if (index, e.kind, e.namespace, e.name) not in lent]


def _ambiguous(name: str, found: list[tuple[Index, Entry]]) -> TargetError:
    choices = sorted(
        f"the {entry.kind}{_within(entry.namespace)} of the cluster {code(index.cluster.name)}"
        for index, entry in found
    )
    more = f", and {len(choices) - CHOICES_SHOWN} more" if len(choices) > CHOICES_SHOWN else ""
    return Ambiguous(f"{code(name)} could be {'; '.join(choices[:CHOICES_SHOWN])}{more}. Say which.")


def _missing(indexes: Sequence[Index], kinds: list[str], namespace: str | None, name: str) -> TargetError:
    mentions = Mentions(name)
    similar = [
        entry
        for index in indexes
        for candidate in {name for match in index.matches(mentions) for name in match.names}
        for entry in index.named(candidate)
        if entry.kind in kinds
    ]
    similar.sort(key=lambda entry: (entry.namespace != namespace, entry.namespace or "", entry.name))
    kinds = [kind for kind in kinds if not RESOURCES[kind].optional] or kinds
    what = " or ".join(kinds) if len(kinds) <= 3 else "object"
    place = _within(namespace) if RESOURCES[kinds[0]].namespaced else ""
    hint = "Check the name."
    if best := process.extractOne(name, [entry.name for entry in similar], scorer=fuzz.ratio):
        closest = similar[best[2]]
        hint = f"Closest: {code(closest.name)}{_within(closest.namespace)}."
    return NotFound(f"There is no {what} {code(name)}{place}. {hint}")


def _within(namespace: str | None) -> str:
    return f" in {code(namespace)}" if namespace else ""
