"""The part of the clusters that a read covers: a cluster, a namespace, an environment, or everything."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from itertools import product

from interlock_contracts.actions.kubernetes import InPlace
from interlock_contracts.markdown import code, listed
from interlock_executor.domain.errors import NotFound, Refused
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import RESOURCES, Object

_FEW_NAMESPACES = 10  # with more, one list of the whole cluster costs less


class Scope:
    def __init__(self, clusters: Clusters, place: InPlace) -> None:
        self.survey = clusters.survey()
        self.unseen: set[str] = set()  # optional kinds that the account may not list
        self._indexes, self._namespace = clusters.indexes.among(place.cluster), place.namespace
        self._environment = place.environment and self.environment_called(place.environment)
        if place.environment and not self._environment:
            known = listed(each.name for each in self.survey.environments) or "none"
            raise Refused(f"There is no environment {code(place.environment)}. Known: {known}.")

    def environment_called(self, word: str) -> str | None:
        called = (e for e in self.survey.environments if word.lower() in (e.name.lower(), *e.aliases))
        return next((environment.name for environment in called), None)

    def holds(self, cluster: str, namespace: str | None) -> bool:
        return not self._environment or self._environment in self.survey.of(cluster, namespace)

    async def objects(
        self, kinds: Sequence[str], *, failed_pods: bool = False
    ) -> AsyncIterator[tuple[Index, Object]]:
        """From the API server, so none is missing."""
        for (index, namespaces), kind in product((await self._parts()).items(), kinds):
            fields = {"status.phase": "Failed"} if failed_pods and kind == "Pod" else None
            try:
                for namespace in namespaces if RESOURCES[kind].namespaced else namespaces[:1]:
                    async for obj in index.cluster.each(kind, namespace, fields=fields):
                        if self.holds(index.cluster.name, obj["metadata"].get("namespace")):
                            yield index, obj
            except Forbidden:
                if not RESOURCES[kind].optional:
                    raise
                self.unseen.add(kind)

    async def _parts(self) -> dict[Index, list[str | None]]:
        """The namespaces to list in each cluster; None is all of them."""
        if self._namespace is None:
            return {index: self._namespaces(index) for index in self._indexes}
        if homes := [index for index in self._indexes if await _has(index, self._namespace)]:
            return {index: [self._namespace] for index in homes}
        raise NotFound(
            f"There is no namespace {code(self._namespace)} that Interlock is given. Check the name."
        )

    def _namespaces(self, index: Index) -> list[str | None]:
        # A cluster that has never been reached may hold a part of any environment.
        if not self._environment or (index.fault and not index.namespaces):
            return [None]
        inside = [name for name in sorted(index.namespaces) if self.holds(index.cluster.name, name)]
        return [None] if len(inside) > _FEW_NAMESPACES else [*inside]


async def _has(index: Index, namespace: str) -> bool:
    if index.cluster.namespaces:
        return namespace in index.cluster.namespaces
    with suppress(Forbidden):  # An account may work in namespaces that it cannot see.
        return bool(await index.entries("Namespace", name=namespace, live=True))
    return True
