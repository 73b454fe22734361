"""The objects, in every cluster, that a ticket's text may mean. This is part of `inventory.find`."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Set
from typing import get_args

from interlock_contracts.actions.inventory import Found, Inventory
from interlock_contracts.actions.kubernetes import Kind
from interlock_executor.targets.environments import Environments, Survey
from interlock_executor.targets.kubernetes.entries import Entry
from interlock_executor.targets.kubernetes.index import NAMED, Index
from interlock_executor.targets.kubernetes.locate import Indexes
from interlock_executor.targets.kubernetes.mentions import Mentions
from interlock_executor.targets.kubernetes.names import Fit

# Each kind of match has its own limit, so that common words or pasted pod names cannot crowd out a name.
MOST_NAMED = 600  # objects that the text names in full; one name may be in hundreds of namespaces
MOST_PODS = 100
MOST_DESCRIBED = 200  # objects that fit more loosely
MOST_AROUND = 200  # the namespaces and owners of all these
_SEARCHED_FOR_KINDS = 10_000  # characters

# The text is read a passage at a time, with other work in between.
_PASSAGE = re.compile(r"(?s).{1,2000}[^\n]{0,1000}\S{0,300}")


async def find_objects(clusters: Indexes, environments: Environments, text: str) -> Inventory:
    doubtful = [index for index in clusters.values() if index.fault]
    await asyncio.gather(*(index.available() for index in doubtful))
    indexes = [index for index in clusters.values() if not index.fault]

    fits = await _ranked(indexes, text)
    survey = environments.survey({name: index.namespaces for name, index in clusters.items()})
    chosen = _Chosen(indexes, survey)
    in_full = [name for name, fit in fits.items() if fit <= Fit.RESPELLED]
    pods = dict.fromkeys(name for name in in_full if chosen.is_only_a_pod(name))
    # The rarest first: `web` may be an everyday word, and in every namespace.
    chosen.add(sorted((name for name in in_full if name not in pods), key=chosen.count), MOST_NAMED)
    chosen.add(pods, MOST_PODS)
    chosen.add((name for name, fit in fits.items() if fit > Fit.RESPELLED), MOST_DESCRIBED)
    found = [each for name in fits for each in chosen.by_name.get(name, ())]
    around = (name for each in found for name in (each.template_of, each.namespace, each.owner))
    chosen.add(filter(None, around), MOST_AROUND)
    return Inventory(
        objects=found
        + [each for name, group in chosen.by_name.items() if name not in fits for each in group],
        clusters=list(clusters),
        kinds=_kinds_in(text, indexes),
        environments=survey.environments,
        unavailable_clusters=[name for name, index in clusters.items() if index not in indexes],
        cut=chosen.cut,
    )


def _kinds_in(text: str, indexes: list[Index]) -> list[str]:
    """Without its last letter, a kind's name is in its plural too."""
    letters = re.sub(r"[^a-z0-9]", "", text[:_SEARCHED_FOR_KINDS].lower())
    served = {kind.name for index in indexes for kind in index.cluster.discovery.kinds}
    return sorted(name for name in served - {*get_args(Kind)} if name.lower()[:-1] in letters)


async def _ranked(indexes: list[Index], text: str) -> dict[str, Fit]:
    """The names that fit, best first: by their best fit, then by how many and how rare their terms are."""
    matches: defaultdict[tuple[str, Fit], dict[int, Set[str]]] = defaultdict(dict)
    for passage in _PASSAGE.finditer(text):
        if passage.start():
            await asyncio.sleep(0)
        mentions = Mentions(passage[0])
        for index in indexes:
            for term, fit, names in index.matches(mentions):
                matches[term, fit][id(names)] = names  # each set once, however many passages lead to it

    fits: dict[str, Fit] = {}
    weights: defaultdict[str, float] = defaultdict(float)
    for (_, fit), sets in matches.items():
        names = set[str]().union(*sets.values())
        for name in names:
            fits[name] = min(fit, fits.get(name, fit))
            weights[name] += len(names) ** -0.5 / (1 + fit)
    return {name: fits[name] for name in sorted(fits, key=lambda name: (fits[name], -weights[name], name))}


class _Chosen:
    """Holds all the objects that bear a name or none, so that no name looks unique when it is not."""

    def __init__(self, indexes: list[Index], survey: Survey) -> None:
        self.by_name: dict[str, list[Found]] = {}
        self.cut = False
        self._indexes, self._survey = indexes, survey

    def count(self, name: str) -> int:
        return sum(len(index.named(name)) for index in self._indexes)

    def is_only_a_pod(self, name: str) -> bool:
        return all(entry.kind == "Pod" for index in self._indexes for entry in index.named(name))

    def add(self, names: Iterable[str], room: int) -> None:
        for name in names:
            if name in self.by_name:
                continue
            if self.count(name) > room:
                self.cut = True
                continue
            group = [
                found_of(index, entry, self._survey) for index in self._indexes for entry in index.named(name)
            ]
            group.sort(key=lambda found: (NAMED.index(found.kind), found.cluster, found.namespace or ""))
            self.by_name[name] = group
            room -= len(group)


def found_of(index: Index, entry: Entry, survey: Survey) -> Found:
    holder, rollout = index.template_holder(entry), index.rollout_over(entry)
    return Found(
        cluster=index.cluster.name,
        kind=entry.kind,
        namespace=entry.namespace,
        name=entry.name,
        owner=entry.owner and index.workload_of(entry)[1],
        containers=list(holder.containers),
        autoscaled=bool(index.owned("HorizontalPodAutoscaler", entry)),
        environments=survey.of(index.cluster.name, entry.home),
        labels=list(entry.labels),
        images=list(holder.images),
        default_container=holder.default_container,
        template_of=rollout.name if rollout else None,
    )
