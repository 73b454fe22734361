"""What one cluster holds, kept current by watches, so that a question about one name costs no list.

If the watch for a kind is not current, the API server is asked instead, so no answer is silently stale.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from datetime import UTC, datetime

from interlock_contracts.containers import is_sidecar
from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Refused, Unavailable
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.entries import Entry, entry_of
from interlock_executor.targets.kubernetes.follow import Follower, follow
from interlock_executor.targets.kubernetes.groups import Groups
from interlock_executor.targets.kubernetes.kinds import RESOURCES, WITH_ROLLOUTS, Object
from interlock_executor.targets.kubernetes.mentions import Mentions
from interlock_executor.targets.kubernetes.names import Fit, Match, Names

# Kinds that people call by name.
NAMED = (
    *WITH_ROLLOUTS,
    "CronJob",
    "Job",
    "Pod",
    "Node",
    "Namespace",
    "Service",
    "HorizontalPodAutoscaler",
    "PersistentVolumeClaim",
    "Ingress",
    "PodDisruptionBudget",
    "ConfigMap",
)
WATCHED = (*NAMED, "EndpointSlice", "Event")

SYNC_SECONDS = 6  # how long a ticket waits for names that are still loading
PROBE_EVERY_SECONDS = {"up": 1, "down": 0.25}
REFUSALS_BELIEVED = 3  # a server that has just started refuses everyone until it has read its roles


class _Watch(Follower):
    """One kind, in one namespace or in all."""

    def __init__(self, index: "Index") -> None:
        self.synced = False
        self.polled = False  # the account may list but not watch: enough for names, a few seconds late
        self.refusal: str | None = None
        self.held: dict[tuple[str | None, str], Entry] = {}
        self._index = index
        self._unconfirmed: set[tuple[str | None, str]] = set()
        self._refusals = 0

    async def changed(self, obj: Object) -> None:
        entry = entry_of(obj)
        key = entry.namespace, entry.name
        self._unconfirmed.discard(key)
        self._index.replace(self.held.get(key), entry)
        self.held[key] = entry

    def deleted(self, obj: Object) -> None:
        key = obj["metadata"].get("namespace"), obj["metadata"]["name"]
        self._index.replace(self.held.pop(key, None), None)

    def listed(self) -> None:
        self._drop_unconfirmed()
        self.synced, self.refusal = True, None

    def lost(self, error: Exception) -> None:
        self.polled = self.synced and isinstance(error, Refused)
        self._refusals = self._refusals + 1 if isinstance(error, Refused) and not self.polled else 0
        self.refusal = str(error) if self._refusals >= REFUSALS_BELIEVED else None
        if self.refusal:
            self._drop_unconfirmed()
        self.synced, self._unconfirmed = False, set(self.held)

    def _drop_unconfirmed(self) -> None:
        while self._unconfirmed:
            self._index.replace(self.held.pop(self._unconfirmed.pop()), None)


def _loosely_named(entry: Entry) -> bool:
    """Pods, Jobs and ConfigMaps are found only when typed exactly: their words are their workload's."""
    return entry.kind in NAMED and entry.kind not in ("Pod", "ConfigMap") and entry.owner_kind != "CronJob"


def _traits(entry: Entry) -> set[str]:
    """What else people call a workload: its labels, containers and images. Sidecars run everywhere."""
    if entry.kind not in (*WITH_ROLLOUTS, "CronJob"):
        return set()
    running = list(zip(entry.containers, entry.images, strict=True))
    own = [(container, image) for container, image in running if not is_sidecar(container)] or running
    return {*entry.labels, *(word for pair in own for word in pair)}


def _known_as(entry: Entry | None) -> tuple[object, ...] | None:
    return (entry.labels, entry.containers, entry.images) if entry and _loosely_named(entry) else None


class Index:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._watches = {
            (kind, scope): _Watch(self)
            for kind in WATCHED
            for scope in cluster.scopes(kind)
            if not (kind == "Namespace" and cluster.namespaces)
        }
        self._by_name: Groups[str, Entry] = Groups()
        self._by_namespace: Groups[tuple[str, str | None], Entry] = Groups()
        self._by_owner: Groups[tuple[str, str | None], Entry] = Groups()
        self._names = Names()
        self._population: Counter[str] = Counter()  # named objects, by namespace
        self._namespaces: frozenset[str] | None = None
        self._skip_waiting_until = 0.0
        self._given = [
            Entry("Namespace", None, name, datetime.now(UTC), True, "Active") for name in cluster.namespaces
        ]
        for entry in self._given:
            self.replace(None, entry)

    async def run(self) -> None:
        connection = self.cluster.connection
        while True:
            await connection.probe()
            if connection.fault:
                await asyncio.sleep(PROBE_EVERY_SECONDS["down"])
                continue
            async with asyncio.TaskGroup() as tasks:
                following = [
                    tasks.create_task(follow(self.cluster, kind, scope, watch))
                    for (kind, scope), watch in self._watches.items()
                ]
                discovering = tasks.create_task(self.cluster.discovery.run())
                while not connection.fault:
                    await asyncio.sleep(PROBE_EVERY_SECONDS["up"])
                    if not connection.fault:
                        await connection.probe()
                discovering.cancel()
                # After an outage a watch may stay open and receive nothing, so restart them all.
                for task, watch in zip(following, self._watches.values(), strict=True):
                    task.cancel()
                    watch.lost(Unavailable(connection.fault))

    def replace(self, old: Entry | None, new: Entry | None) -> None:
        if new:
            self._by_namespace.add((new.kind, new.namespace), new)
            self._by_owner.add((new.kind, new.owner), new)
            if new.kind in NAMED:
                self._by_name.add(new.name, new)
                self._count(new, 1)
        if old:
            self._by_namespace.discard((old.kind, old.namespace), old)
            self._by_owner.discard((old.kind, old.owner), old)
            if old.kind in NAMED:
                self._by_name.discard(old.name, old)
                self._count(old, -1)
        if (entry := new or old) and _known_as(old) != _known_as(new):
            self._names.discard(entry.name)
            if bearers := list(filter(_loosely_named, self._by_name[entry.name])):
                self._names.add(entry.name, {trait for bearer in bearers for trait in _traits(bearer)})

    def _count(self, entry: Entry, change: int) -> None:
        if namespace := entry.home:
            if namespace not in self._population:
                self._namespaces = None
            self._population[namespace] += change
            if not self._population[namespace]:
                del self._population[namespace]
                self._namespaces = None

    @property
    def namespaces(self) -> frozenset[str]:
        """As last seen. One that holds something counts even if the account may not list namespaces."""
        if self._namespaces is None:
            self._namespaces = frozenset(self._population)
        return self._namespaces

    @property
    def fault(self) -> str | None:
        """Why the names cannot be relied on. A kind that the account may not see is simply not there."""
        refusals = [self._watches["Deployment", scope].refusal for scope in self.cluster.scopes("Deployment")]
        if self.cluster.connection.fault or all(refusals):
            return self.cluster.connection.fault or refusals[0]
        if self._loading():
            return f"The names in the cluster {code(self.cluster.name)} are still loading."
        return None

    def _loading(self) -> bool:
        return any(
            kind in NAMED and not (watch.synced or watch.polled or watch.refusal)
            for (kind, _), watch in self._watches.items()
        )

    async def available(self) -> bool:
        """Waits a little for names that are loading, but not for a cluster that is down."""
        connection, clock = self.cluster.connection, asyncio.get_running_loop().time
        if self.fault and not connection.silent and clock() >= self._skip_waiting_until:
            deadline = clock() + SYNC_SECONDS
            await connection.probe()
            while self._loading() and not connection.fault:
                if clock() >= deadline:
                    self._skip_waiting_until = clock() + SYNC_SECONDS
                    break
                await asyncio.sleep(0.02)
        return self.fault is None

    def matches(self, mentions: Mentions) -> Iterator[Match]:
        yield from (Match(name, Fit.EXACT, {name}) for name in mentions.typed if name in self._by_name)
        yield from self._names.matches(mentions)

    def named(self, name: str) -> Set[Entry]:
        return self._by_name[name]

    def owned(self, kind: str, owner: Entry) -> list[Entry]:
        return [
            entry
            for entry in self._by_owner[kind, owner.name]
            if (entry.namespace, entry.owner_kind) == (owner.namespace, owner.kind)
        ]

    def rollout_over(self, entry: Entry) -> Entry | None:
        """The Argo Rollout whose `workloadRef` names this Deployment, as last seen."""
        rollouts = self._by_namespace["Rollout", entry.namespace] if entry.kind == "Deployment" else ()
        return next((each for each in rollouts if each.template_source == entry.name), None)

    def workload_of(self, entry: Entry) -> tuple[str, str]:
        """The kind and the name of what a pod belongs to: for a Job's pod its CronJob. Else the pod's own."""
        jobs = self._by_name[entry.owner or ""] if entry.owner_kind == "Job" else ()
        job = next((j for j in jobs if (j.kind, j.namespace) == ("Job", entry.namespace) and j.owner), entry)
        return job.owner_kind or entry.kind, job.owner or entry.name

    def template_holder(self, entry: Entry) -> Entry:
        """What holds its pod template: itself, or the Deployment that its `workloadRef` names."""
        named = self._by_name[entry.template_source or ""]
        return next((e for e in named if (e.kind, e.namespace) == ("Deployment", entry.namespace)), entry)

    async def entries(
        self,
        kind: str,
        namespace: str | None = None,
        *,
        name: str | None = None,
        owner: str | Collection[str] | None = None,
        live: bool = False,
    ) -> list[Entry]:
        """In no order. `owner` is one name or several."""
        namespace = namespace if RESOURCES[kind].namespaced else None
        owners = None if owner is None else {owner} if isinstance(owner, str) else set(owner)
        if owners is not None and not owners:
            return []
        found: Iterable[Entry]
        if kind == "Namespace" and self._given:
            self.cluster.require_given(name)
            found = self._given
        elif live or not (watches := self._current_watches(kind, namespace)):
            found = await self._ask(kind, namespace, name)
        elif name and kind in NAMED:
            found = self._by_name[name]
        elif owners:
            found = (entry for each in owners for entry in self._by_owner[kind, each])
        elif namespace:
            found = self._by_namespace[kind, namespace]
        else:
            found = (entry for watch in watches for entry in watch.held.values())
        return [
            entry
            for entry in found
            if entry.kind == kind
            and namespace in (None, entry.namespace)
            and name in (None, entry.name)
            and (owners is None or entry.owner in owners)
        ]

    def _current_watches(self, kind: str, namespace: str | None) -> list[_Watch]:
        """The watches that cover it, if every one of them is current."""
        scopes = self.cluster.scopes(kind, namespace if self.cluster.namespaces else None)
        watches = [watch for scope in scopes if (watch := self._watches.get((kind, scope))) and watch.synced]
        return watches if len(watches) == len(scopes) and not self.cluster.connection.fault else []

    async def _ask(self, kind: str, namespace: str | None, name: str | None) -> list[Entry]:
        if name and (namespace or not RESOURCES[kind].namespaced):
            obj = await self.cluster.get_or_none(kind, namespace, name)
            return [entry_of(obj)] if obj else []
        fields = {"metadata.name": name} if name else None
        return [entry_of(obj) async for obj in self.cluster.each(kind, namespace, fields=fields)]
