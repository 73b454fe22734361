"""One read's view of a cluster. It judges health from related objects, and notes what it may not list."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from heapq import nsmallest

from interlock_executor.targets.kubernetes.entries import Entry
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import WITH_ROLLOUTS

# A pod that is starting or stopping explains less than one that is stuck.
_PASSING = ("Running", "ContainerCreating", "PodInitializing", "Terminating")


def unhealthy_first(entries: Iterable[Entry], limit: int) -> list[Entry]:
    return nsmallest(limit, entries, key=lambda entry: (entry.healthy, entry.namespace or "", entry.name))


def worst_first(pods: Iterable[Entry]) -> list[Entry]:
    return sorted(pods, key=lambda pod: (pod.healthy, pod.status in _PASSING, -pod.at.timestamp(), pod.name))


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.at, entry.healthy, entry.name), reverse=True)


class View:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.cluster = index.cluster
        self.unseen: set[str] = set()

    async def visible(
        self, kind: str, namespace: str | None, owner: Collection[str] | None = None
    ) -> list[Entry]:
        """For optional details. A missing permission gives an empty list, and is noted in `unseen`."""
        try:
            return await self.index.entries(kind, namespace, owner=owner)
        except Forbidden:
            self.unseen.add(kind)
            return []

    async def children(self, kind: str, parents: Collection[Entry]) -> dict[Entry, list[Entry]]:
        namespaces = {parent.namespace for parent in parents}
        namespace = namespaces.pop() if len(namespaces) == 1 else None
        by_owner = defaultdict(list)
        for child in await self.visible(kind, namespace, {parent.name for parent in parents}):
            by_owner[child.owner_kind, child.namespace, child.owner].append(child)
        return {parent: by_owner[parent.kind, parent.namespace, parent.name] for parent in parents}

    async def pods(self, owner: Entry) -> list[Entry]:
        """The most relevant first: a CronJob's latest run, or else the least healthy."""
        owners = [owner]
        if owner.kind == "CronJob":
            owners = newest_first((await self.children("Job", owners))[owner])
        return [pod for pods in (await self.children("Pod", owners)).values() for pod in worst_first(pods)]

    async def judged(self, entries: list[Entry]) -> list[Entry]:
        """Entries of one kind, with the health and status that only other objects reveal."""
        kind = entries[0].kind if entries else None
        if kind in WITH_ROLLOUTS:
            pods = await self.children("Pod", [entry for entry in entries if not entry.healthy])
            return [self._with_argo(_with_pods(entry, pods.get(entry, []))) for entry in entries]
        if kind == "CronJob":
            return [_with_jobs(*each) for each in (await self.children("Job", entries)).items()]
        if kind == "Service":
            slices = await self.children("EndpointSlice", entries)
            return entries if "EndpointSlice" in self.unseen else [_with_slices(*e) for e in slices.items()]
        if kind == "Node" and not self.cluster.namespaces:
            load = Counter(pod.node for pod in await self.visible("Pod", None))
            if "Pod" not in self.unseen:
                return [replace(e, columns=e.columns | {"PODS": str(load[e.name])}) for e in entries]
        return entries

    def _with_argo(self, entry: Entry) -> Entry:
        """A Rollout runs the images of the Deployment behind its `workloadRef`, which is idle by design."""
        if rollout := self.index.rollout_over(entry):
            status = "RolloutTemplate" if entry.status == "ScaledToZero" else entry.status
            return replace(entry, status=status, owner=rollout.name, owner_kind=rollout.kind)
        if entry.template_source:
            images = self.index.template_holder(entry).columns["IMAGES"]
            return replace(entry, columns=entry.columns | {"IMAGES": images})
        return entry


def _with_pods(workload: Entry, pods: list[Entry]) -> Entry:
    stuck = [pod for pod in pods if not pod.healthy and pod.status not in _PASSING]
    return replace(workload, status=worst_first(stuck)[0].status) if stuck else workload


def _with_jobs(cron_job: Entry, jobs: list[Entry]) -> Entry:
    failed = jobs and not newest_first(jobs)[0].healthy
    return replace(cron_job, healthy=False, status="LastJobFailed") if failed else cron_job


def _with_slices(service: Entry, slices: list[Entry]) -> Entry:
    if not service.selector or service.columns["TYPE"] == "ExternalName":
        return service  # It leads somewhere other than to pods.
    ready = sum(int(str(each.columns["READY"])) for each in slices)
    return replace(
        service,
        healthy=ready > 0,
        status="Active" if ready else "NoEndpoints",
        columns=service.columns | {"ENDPOINTS": str(ready)},
    )
