"""Every configured cluster, and which of them, and which object in it, a request means."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from interlock_contracts.actions.inventory import Inventory
from interlock_executor.targets.environments import Environments, EnvironmentSettings, Survey
from interlock_executor.targets.kubernetes import argo
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.find import find_objects
from interlock_executor.targets.kubernetes.follow import Follower, follow
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import WITH_ROLLOUTS, WORKLOADS, Object
from interlock_executor.targets.kubernetes.locate import Indexes, locate
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from interlock_executor.targets.target import Connector

WorkloadListener = Callable[[Cluster, Object], Awaitable[None]]


class _Listening(Follower):
    def __init__(self, cluster: Cluster, listener: WorkloadListener) -> None:
        self._cluster, self._listener = cluster, listener

    async def changed(self, obj: Object) -> None:
        await self._listener(self._cluster, obj)


class Clusters(Connector):
    """`run` keeps an index of names. Only `find` needs it: all else can ask the API server."""

    def __init__(
        self,
        settings: Mapping[str, ClusterSettings],
        environments: Mapping[str, EnvironmentSettings] | None = None,
    ) -> None:
        self.indexes = Indexes({name: Index(Cluster(name, each)) for name, each in settings.items()})
        self.environments = Environments(environments or {}, [])

    async def find(self, text: str) -> Inventory:
        return await find_objects(self.indexes, self.environments, text)

    def survey(self) -> Survey:
        return self.environments.survey({name: index.namespaces for name, index in self.indexes.items()})

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for index in self.indexes.values():
                    tasks.create_task(index.run())
                await asyncio.Future()
        finally:
            await self.close()

    async def faults(self) -> dict[str, str | None]:
        return {f"kubernetes:{name}": index.fault for name, index in self.indexes.items()}

    def pick(self, name: str | None) -> Cluster:
        """The named cluster, or the only one."""
        return self.indexes.one(name).cluster

    async def locate(
        self, cluster: str | None, kinds: Sequence[str], namespace: str | None, name: str
    ) -> tuple[Cluster, Object]:
        """The one live object of that name among these kinds, in the named cluster or in any."""
        index, entry = await locate(self.indexes.among(cluster), [kinds], namespace, name)
        return index.cluster, await index.cluster.get(entry.kind, entry.namespace, name)

    async def holding(self, cluster: str | None, namespace: str) -> Cluster:
        """The one cluster that has this namespace."""
        try:
            index, _ = await locate(self.indexes.among(cluster), [["Namespace"]], None, namespace)
        except Forbidden:  # An account may work in namespaces that it cannot list.
            return self.pick(cluster)
        return index.cluster

    async def workload(
        self, cluster: str | None, kind: str | None, namespace: str, name: str
    ) -> tuple[Cluster, Object]:
        """One of the built-in kinds. An Argo Rollout of that name is refused, and not said to be missing."""
        tiers = [[kind]] if kind else [WORKLOADS, ["Rollout"]]
        index, entry = await locate(self.indexes.among(cluster), tiers, namespace, name)
        if entry.kind == "Rollout":
            raise argo.unsupported(name)
        return index.cluster, await index.cluster.get(entry.kind, entry.namespace, name)

    async def application(
        self, cluster: str | None, kind: str | None, namespace: str, name: str
    ) -> tuple[Cluster, Object]:
        """A workload or an Argo Rollout."""
        home, obj = await self.locate(cluster, [kind] if kind else WITH_ROLLOUTS, namespace, name)
        return home, await argo.completed(home, obj)

    async def follow_workloads(self, listener: WorkloadListener) -> None:
        """Call `listener` for every workload, then for each change. After a failure, start over."""
        async with asyncio.TaskGroup() as tasks:
            for cluster in map(self.pick, self.indexes):
                for kind in WORKLOADS:
                    for scope in cluster.scopes(kind):
                        tasks.create_task(follow(cluster, kind, scope, _Listening(cluster, listener)))

    async def close(self) -> None:
        for cluster in map(self.pick, self.indexes):
            await cluster.connection.close()
