"""Evicting a pod. The request names the pod's UID, so it can never hit the pod that replaces it."""

from typing import NamedTuple, Self

from interlock_contracts.actions.kubernetes import DELETE_POD, OnObject
from interlock_contracts.markdown import code
from interlock_executor.domain.assessment import Assessment, Change, Preview
from interlock_executor.domain.errors import NotFound, Refused, Stale
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.entries import CRONJOB_LABEL
from interlock_executor.targets.kubernetes.errors import Conflict, Disruptive
from interlock_executor.targets.kubernetes.health import pod_is_healthy, pod_status, rollout
from interlock_executor.targets.kubernetes.kinds import WORKLOADS, Object
from interlock_executor.targets.kubernetes.writes import admission, budgets, verification
from interlock_executor.targets.kubernetes.writes.base import (
    ClusterHandler,
    Permission,
    annotations,
    check_deadline,
    controller,
    needs,
    resource_of,
    title,
    try_dry_run,
)

PERMISSIONS = (
    Permission("", "pods/eviction", ("create",)),
    *needs("get", "Pod", "ReplicaSet", "Job"),
    *verification.PERMISSIONS,
    *budgets.PERMISSIONS,
)


class PodOwner(NamedTuple):
    """What would replace a pod."""

    kind: str
    namespace: str
    name: str

    @classmethod
    async def of(cls, cluster: Cluster, pod: Object) -> Self | None:
        namespace, owner = pod["metadata"]["namespace"], controller(pod)
        if owner and owner["kind"] == "ReplicaSet":
            replica_set = await cluster.get_or_none("ReplicaSet", namespace, owner["name"])
            owner = replica_set and (controller(replica_set) or owner)
        return cls(owner["kind"], namespace, owner["name"]) if owner else None

    async def workload(self, cluster: Cluster) -> Object | None:
        return await cluster.get_or_none(*self) if self.kind in WORKLOADS else None


async def known_as(cluster: Cluster, pod: Object, owner: PodOwner | None) -> PodOwner:
    """The name that a rule of the policy would use."""
    namespace = pod["metadata"]["namespace"]
    job = await cluster.get_or_none(*owner) if owner and owner.kind == "Job" else None
    if job and (cronjob := controller(job)):
        return PodOwner(cronjob["kind"], namespace, cronjob["name"])
    if job and (started_by_us := job["metadata"].get("labels", {}).get(CRONJOB_LABEL)):
        return PodOwner("CronJob", namespace, started_by_us)
    return owner or PodOwner("Pod", namespace, pod["metadata"]["name"])


def is_mirror(pod: Object) -> bool:
    return "kubernetes.io/config.mirror" in annotations(pod)


def keeps_data(pod: Object) -> bool:
    return any("emptyDir" in volume for volume in pod["spec"].get("volumes", []))


async def check_replacement(cluster: Cluster, workload: Object) -> list[str]:
    present = workload["status"].get("replicas") or rollout(workload).ready
    return await admission.check(cluster, admission.NewPods(workload, present, replaces=True))


class DeletePod(ClusterHandler[OnObject]):
    write = DELETE_POD
    permissions = PERMISSIONS + admission.PERMISSIONS

    async def resolve(self, args: OnObject) -> OnObject:
        cluster, _ = await self.clusters.locate(args.cluster, ["Pod"], args.namespace, args.name)
        return args.model_copy(update={"cluster": cluster.name})

    async def assess(self, args: OnObject) -> Assessment:
        cluster = self.clusters.pick(args.cluster)
        pod = await cluster.get("Pod", args.namespace, args.name)
        if is_mirror(pod):
            raise Refused(f"{title(pod)} is a static pod, which only its manifest on the node can stop.")
        uid, owner = pod["metadata"]["uid"], await PodOwner.of(cluster, pod)
        warnings = await self._warnings(cluster, pod, owner)
        try:
            warnings += await try_dry_run(cluster.evict(args.namespace, args.name, uid, dry_run=True))
        except (
            Disruptive
        ) as error:  # A budget opens and closes with its pods' health: only the write can tell.
            warnings.append(f"As things stand, the eviction will fail. {error}")
        return Assessment(
            target=resource_of(cluster, *await known_as(cluster, pod, owner)),
            preview=Preview(
                summary=f"Evict {title(pod)}"
                + (f", of the {owner.kind} {code(owner.name)}." if owner else "."),
                changes=[Change(path=f"pods[{args.name}]", before=pod_status(pod), after=None)],
                warnings=warnings,
            ),
            basis={"uid": uid},
            memo={"owner": list(owner) if owner else None},
        )

    async def _warnings(self, cluster: Cluster, pod: Object, owner: PodOwner | None) -> list[str]:
        if verification.is_leaving(pod):
            return ["This changes nothing: the pod is already terminating."]
        warnings = []
        workload = await owner.workload(cluster) if owner else None
        if owner is None:
            warnings.append("No controller owns this pod, so it will not come back.")
        elif workload and rollout(workload).desired == 1:
            warnings.append("It is a single replica: the workload is down until its replacement is ready.")
        if workload and pod_is_healthy(pod):  # A sick pod is no loss, even if nothing can replace it.
            warnings += await check_replacement(cluster, workload)
        if keeps_data(pod):
            warnings.append("What it holds in an `emptyDir` volume is lost.")
        covering = budgets.covering(await budgets.budgets_in(cluster, pod["metadata"]["namespace"]), pod)
        budgets.check_evictable(covering, pod)
        return warnings + [f"{budgets.described(each)}." for each in covering]

    async def apply(self, action: Approved[OnObject]) -> None:
        args = action.args
        check_deadline(action)
        try:
            await self.clusters.pick(args.cluster).evict(
                args.namespace, args.name, str(action.assessment.basis["uid"])
            )
        except (NotFound, Conflict) as error:
            if await self._pod(action):
                raise
            raise Stale(f"The pod {code(args.name)} that was previewed has already gone.") from error

    async def landed(self, action: Approved[OnObject]) -> Landed:
        # An eviction leaves no marker. If the pod is gone or terminating, the request is met, whoever did it.
        pod = await self._pod(action)
        return Landed.NO if pod and not verification.is_leaving(pod) else Landed.YES

    async def verify(self, action: Approved[OnObject]) -> Health:
        if await self._pod(action):
            return verification.pending(f"The pod {code(action.args.name)} is still terminating.")
        cluster, owner = self.clusters.pick(action.args.cluster), action.assessment.memo["owner"]
        if isinstance(owner, list) and (workload := await PodOwner(*map(str, owner)).workload(cluster)):
            return await verification.workload_health(cluster, workload, action.started_at)
        return Health(state="healthy", detail="The pod has gone.")

    async def _pod(self, action: Approved[OnObject]) -> Object | None:
        args = action.args
        pod = await self.clusters.pick(args.cluster).get_or_none("Pod", args.namespace, args.name)
        return pod if pod and pod["metadata"]["uid"] == action.assessment.basis["uid"] else None
