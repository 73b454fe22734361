"""Judges a workload's health after a write. It reports a failure early, and ignores the old pods."""

from datetime import datetime, timedelta

from interlock_contracts.markdown import code
from interlock_executor.common.text import shorten
from interlock_executor.domain.handler import Health
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.health import (
    argo_phase,
    condition,
    is_observed,
    pod_is_healthy,
    pod_status,
    rollout,
)
from interlock_executor.targets.kubernetes.kinds import WORKLOADS, Object
from interlock_executor.targets.kubernetes.writes.base import annotations, controller, needs
from interlock_executor.targets.kubernetes.writes.pod_resources import amounts, of_pod

PERMISSIONS = needs("get", *WORKLOADS) + needs("list", "ReplicaSet", "Pod")

NEW_NODE = timedelta(minutes=15)  # how long a cluster autoscaler waits for a node by default
NEXT_POD = timedelta(minutes=5)  # a rollout that places no pod for this long has stalled
LONGEST_ROLLOUT = timedelta(hours=2)

# Not ErrImagePull or Error: the kubelet's next try often works.
_STUCK = {
    "CrashLoopBackOff",
    "CreateContainerConfigError",
    "ErrImageNeverPull",
    "ImagePullBackOff",
    "InvalidImageName",
    "OOMKilled",
}


def unhealthy(detail: str) -> Health:
    return Health(state="unhealthy", detail=detail)


def pending(detail: str) -> Health:
    return Health(state="pending", detail=detail)


def is_leaving(pod: Object) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def trouble(pod: Object) -> str | None:
    """What is wrong with a pod, if waiting is unlikely to help."""
    name, status = code(pod["metadata"]["name"]), pod_status(pod)
    if status.removeprefix("Init:") in _STUCK:
        containers = pod["status"].get("containerStatuses", [])
        ends = {each.get("lastState", {}).get("terminated", {}).get("reason") for each in containers}
        cause = ", after being `OOMKilled`" if "OOMKilled" in ends and status != "OOMKilled" else ""
        return f"The pod {name} is in {code(status)}{cause}."
    return None


async def waiting_for_room(cluster: Cluster, pods: list[Object]) -> Health | None:
    """A node may be on its way. A pod that is larger than every node is reported at once all the same."""
    for pod in pods:
        waiting = condition(pod, "PodScheduled", "False")
        if waiting and waiting.get("reason") == "Unschedulable":
            why = code(shorten(waiting.get("message", "")))
            detail = f"The pod {code(pod['metadata']['name'])} is `Unschedulable`: {why}"
            if await _fits_no_node(cluster, pod):
                return unhealthy(detail)
            return Health(state="pending", detail=detail, patience=NEW_NODE)
    return None


async def _fits_no_node(cluster: Cluster, pod: Object) -> bool:
    requests = of_pod(pod["spec"], []).requests
    try:
        async for node in cluster.each("Node"):
            size = amounts(node["status"].get("allocatable"))
            if all(requests.get(name, 0) <= size.get(name, 0) for name in ("cpu", "memory")):
                return False
    except Forbidden:  # An account that is given namespaces may not see nodes.
        return False
    return True


def holds_back(workload: Object) -> str | None:
    """Why a new pod template would not reach the pods by itself."""
    if workload["spec"].get("paused"):
        return "The Deployment is paused: no pod is replaced until someone resumes it."
    if workload["spec"].get("updateStrategy", {}).get("type") == "OnDelete":
        return "Its update strategy is `OnDelete`: no pod is replaced until someone deletes it."
    if 0 < rollout(workload).desired <= partition(workload):
        return "Its partition holds back every pod: none is replaced until someone lowers it."
    return None


def partition(workload: Object) -> int:
    return int(workload["spec"].get("updateStrategy", {}).get("rollingUpdate", {}).get("partition", 0))


async def workload_health(cluster: Cluster, workload: Object, since: datetime) -> Health:
    progress, metadata = rollout(workload), workload["metadata"]
    if not is_observed(workload):
        return pending(progress.message)
    if workload["kind"] == "Rollout":
        return await _argo_rollout_health(cluster, workload, since)

    current = await _current_labels(cluster, workload)
    found = cluster.each("Pod", metadata["namespace"], labels=workload["spec"]["selector"])
    staying = [
        pod
        async for pod in found
        if not is_leaving(pod)
        and current.items() <= pod["metadata"]["labels"].items()
        and pod["status"]["phase"] != "Failed"
    ]
    faults, waiting = [pod for pod in staying if not pod_is_healthy(pod)], None
    # While there are too many, the sick ones are the first to be removed.
    if len(staying) <= progress.desired:
        if fault := next(filter(None, map(trouble, faults)), None):
            return unhealthy(fault)
        waiting = await waiting_for_room(cluster, faults)
    # The workload's status lags behind its pods.
    if progress.complete and not faults:
        return Health(state="healthy", detail=progress.message)
    if waiting:
        return waiting
    for failure in condition(workload, "ReplicaFailure"), condition(workload, "Progressing", "False"):
        # Ignore a condition that is left from an earlier rollout.
        if failure and datetime.fromisoformat(failure["lastUpdateTime"]) >= since.replace(microsecond=0):
            return unhealthy(f"{code(failure['reason'])}: {code(shorten(failure.get('message', '')))}")
    detail = f"{len(faults)} of its pods are not ready." if progress.complete else progress.message
    return Health(state="pending", detail=detail, patience=_patience(workload, staying, since))


async def _argo_rollout_health(cluster: Cluster, workload: Object, since: datetime) -> Health:
    """A canary may stay paused for days, so it is enough that all its pods serve, old and new."""
    spec, status = workload["spec"], workload.get("status", {})
    phase, reason = argo_phase(workload)
    if phase == "Degraded":
        return unhealthy(code(reason))
    found = cluster.each("Pod", workload["metadata"]["namespace"], labels=spec["selector"])
    pods = [pod async for pod in found if not is_leaving(pod)] if spec["selector"] else []
    restart = spec.get("restartAt") or ""
    # A pod that the restart has yet to replace says nothing about it.
    new = [pod for pod in pods if pod["metadata"]["creationTimestamp"] >= restart]
    faults = [pod for pod in new if not pod_is_healthy(pod) and pod["status"]["phase"] != "Failed"]
    if fault := next(filter(None, map(trouble, faults)), None):
        return unhealthy(fault)
    if waiting := await waiting_for_room(cluster, faults):
        return waiting
    available = status.get("availableReplicas", 0)
    detail = f"{available} of {spec['replicas']} replicas are available."
    if restart > (status.get("restartedAt") or ""):
        detail = "Argo Rollouts has yet to replace every pod."
    elif phase in ("Healthy", "Paused") and available >= spec["replicas"] and not faults:
        return Health(state="healthy", detail=detail)
    return Health(state="pending", detail=detail, patience=_patience(workload, pods, since))


def _patience(workload: Object, pods: list[Object], since: datetime) -> timedelta:
    """A long rollout is no fault while it goes on placing pods."""
    placed = (condition(pod, "PodScheduled") or {} for pod in pods)
    times = [datetime.fromisoformat(time) for each in placed if (time := each.get("lastTransitionTime"))]
    min_ready = timedelta(seconds=workload["spec"].get("minReadySeconds", 0))
    return min(max([since, *times]) - since, LONGEST_ROLLOUT) + NEXT_POD + min_ready


async def _current_labels(cluster: Cluster, workload: Object) -> dict[str, str]:
    """What marks the pods of the latest template."""
    if workload["kind"] == "StatefulSet":
        return {"controller-revision-hash": workload["status"].get("updateRevision", "")}
    if workload["kind"] == "DaemonSet":
        return {
            "pod-template-generation": annotations(workload).get(
                "deprecated.daemonset.template.generation", ""
            )
        }
    sets = await owned(cluster, "ReplicaSet", workload)
    newest = max(sets, key=revision_of)["metadata"]["labels"] if sets else {}
    return {"pod-template-hash": newest.get("pod-template-hash", "")}


async def owned(cluster: Cluster, kind: str, workload: Object) -> list[Object]:
    found = cluster.each(kind, workload["metadata"]["namespace"], labels=workload["spec"]["selector"])
    return [
        each async for each in found if (controller(each) or {}).get("uid") == workload["metadata"]["uid"]
    ]


def revision_of(replica_set: Object) -> int:
    return int(annotations(replica_set).get("deployment.kubernetes.io/revision", 0))
