"""How pods, Jobs and rollouts stand, in the words that kubectl uses."""

from interlock_contracts.actions.kubernetes import Rollout
from interlock_executor.common.text import shorten
from interlock_executor.targets.kubernetes.kinds import Object

_UNSEEN = "Its controller has not yet seen the latest change."


def condition(obj: Object, name: str, status: str = "True") -> Object | None:
    conditions = obj.get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == name and each["status"] == status), None)


def _stopped(container: Object) -> str | None:
    """Why a container is not running."""
    state = container.get("state", {})
    if ended := state.get("terminated"):
        return str(ended.get("reason") or f"ExitCode:{ended['exitCode']}")
    reason: str | None = state.get("waiting", {}).get("reason")
    return reason


def pod_status(pod: Object) -> str:
    status = pod.get("status", {})
    phase: str = status.get("phase", "Pending")
    if pod["metadata"].get("deletionTimestamp") and phase not in ("Succeeded", "Failed"):
        return "Terminating"
    if status.get("reason"):
        return str(status["reason"])
    if not condition(pod, "Initialized"):
        steps = status.get("initContainerStatuses", [])
        sidecars = {c["name"] for c in pod["spec"].get("initContainers", []) if c.get("restartPolicy")}
        for done, step in enumerate(steps):
            reason = _stopped(step)
            if reason != "Completed" and not (step["name"] in sidecars and step.get("started")):
                return (
                    f"Init:{done}/{len(steps)}" if reason in (None, "PodInitializing") else f"Init:{reason}"
                )
    reasons = (_stopped(container) for container in status.get("containerStatuses", []))
    trouble = next((reason for reason in reasons if reason and reason != "Completed"), None)
    return trouble or ("Completed" if phase == "Succeeded" else phase)


def pod_is_healthy(pod: Object) -> bool:
    if pod.get("status", {}).get("phase") == "Succeeded":
        return True
    return condition(pod, "Ready") is not None and pod_status(pod) in ("Running", "Terminating")


def job_status(job: Object) -> str:
    ends = {"Complete": "Complete", "Failed": "Failed", "FailureTarget": "Failed", "Suspended": "Suspended"}
    return next((status for name, status in ends.items() if condition(job, name)), "Running")


def rollout_failure_condition(workload: Object) -> Object | None:
    return condition(workload, "ReplicaFailure") or condition(workload, "Progressing", "False")


def rollout_failure(workload: Object) -> str | None:
    """What the controller itself says has gone wrong."""
    failure = rollout_failure_condition(workload)
    return str(failure.get("message") or failure.get("reason")) if failure else None


def is_observed(workload: Object) -> bool:
    """Whether its controller has seen its latest change. An Argo Rollout has the number as text."""
    is_argo = workload["kind"] == "Rollout"
    seen = str(workload.get("status", {}).get("observedGeneration", "" if is_argo else 0))
    return not seen.isdecimal() or int(seen) >= workload["metadata"].get("generation", 0)


def argo_phase(rollout: Object) -> tuple[str, str]:
    """Healthy, Progressing, Paused or Degraded, as its controller says, and the reason in a sentence."""
    status = rollout.get("status", {})
    if not is_observed(rollout) or not status.get("phase"):
        return "Progressing", _UNSEEN
    reason = f": {shorten(status['message']).rstrip('.')}" if status.get("message") else ""
    return status["phase"], f"It is {status['phase']}{reason}."


def rollout(workload: Object) -> Rollout:
    """Complete when `kubectl rollout status` would return, or Argo Rollouts says Healthy."""
    kind, metadata, spec = workload["kind"], workload["metadata"], workload.get("spec", {})
    status = workload.get("status", {})
    if kind == "DaemonSet":
        desired = present = status.get("desiredNumberScheduled", 0)
        updated, ready = status.get("updatedNumberScheduled", 0), status.get("numberReady", 0)
        available = status.get("numberAvailable", 0)
    else:
        desired, present = spec.get("replicas", 1), status.get("replicas", 0)
        updated, ready = status.get("updatedReplicas", 0), status.get("readyReplicas", 0)
        available = status.get("availableReplicas", 0)
    strategy = spec.get("updateStrategy", {})
    held_back = strategy.get("rollingUpdate", {}).get("partition", 0)
    to_update = 0 if strategy.get("type") == "OnDelete" else desired - held_back

    waiting = None
    if kind == "Rollout":
        phase, reason = argo_phase(workload)
        waiting = None if phase == "Healthy" else reason
    elif not is_observed(workload):
        waiting = _UNSEEN
    elif updated < to_update:
        waiting = rollout_failure(workload) or f"{updated} of {desired} replicas are updated."
    elif present > desired:
        waiting = rollout_failure(workload) or f"{present - desired} old replicas have yet to stop."
    elif available < desired:
        waiting = rollout_failure(workload) or f"{available} of {desired} replicas are available."
    if waiting and spec.get("paused"):
        waiting += " The rollout is paused."
    return Rollout(
        kind=kind,
        namespace=metadata["namespace"],
        name=metadata["name"],
        desired=desired,
        updated=updated,
        ready=ready,
        complete=waiting is None,
        message=waiting or f"Rolled out: {ready} of {desired} replicas are ready.",
    )
