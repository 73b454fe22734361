"""For each kind: whether an object is healthy, its status, and the columns that `kubectl get` shows."""

from collections.abc import Callable
from datetime import datetime

from interlock_executor.targets.kubernetes import health
from interlock_executor.targets.kubernetes.kinds import Object, containers_of
from interlock_executor.targets.kubernetes.selectors import pod_selector, selector_text


def span(start: datetime, end: datetime) -> str:
    seconds = max(0, int((end - start).total_seconds()))
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _images(obj: Object) -> list[str]:
    return [container.get("image", "") for container in containers_of(obj)]


# Whether it is healthy, its status, and its columns. AGE goes last unless a kind places it.
Summary = tuple[bool, str, dict[str, object]]


def _pod(pod: Object, spec: Object, status: Object) -> Summary:
    states = status.get("containerStatuses", [])
    columns = {
        "READY": f"{sum(state['ready'] for state in states)}/{len(spec['containers'])}",
        "RESTARTS": sum(state["restartCount"] for state in states + status.get("initContainerStatuses", [])),
        "AGE": None,
        "IP": status.get("podIP"),
        "NODE": spec.get("nodeName"),
    }
    return health.pod_is_healthy(pod), health.pod_status(pod), columns


def _workload(workload: Object, spec: Object, status: Object) -> Summary:
    rollout = health.rollout(workload)
    columns = {
        "READY": f"{rollout.ready}/{rollout.desired}",
        "UP-TO-DATE": rollout.updated,
        "AVAILABLE": status.get("availableReplicas", status.get("numberAvailable", 0)),
        "AGE": None,
        "IMAGES": _images(workload),
    }
    if rollout.complete:
        return True, "Ready" if rollout.desired else "ScaledToZero", columns
    if failure := health.rollout_failure_condition(workload):
        return False, failure.get("reason", "Failed"), columns
    return False, "Paused" if spec.get("paused") else "Progressing", columns


def _argo_rollout(rollout: Object, spec: Object, status: Object) -> Summary:
    healthy, word, columns = _workload(rollout, spec, status)
    steps = (spec.get("strategy", {}).get("canary") or {}).get("steps")
    if steps and "currentStepIndex" in status:
        columns["STEP"] = f"{status['currentStepIndex']}/{len(steps)}"
    return healthy, word if word == "ScaledToZero" else health.argo_phase(rollout)[0], columns


def _certificate(certificate: Object, spec: Object, status: Object) -> Summary:
    ready = health.condition(certificate, "Ready") is not None
    columns = {
        "HOSTS": spec.get("dnsNames"),
        "EXPIRES": status.get("notAfter"),
        "ISSUER": spec.get("issuerRef", {}).get("name"),
    }
    return ready, "Ready" if ready else "NotReady", columns


def _replica_set(replica_set: Object, spec: Object, status: Object) -> Summary:
    desired, ready = spec.get("replicas", 1), status.get("readyReplicas", 0)
    columns = {"DESIRED": desired, "CURRENT": status.get("replicas", 0), "READY": ready, "AGE": None}
    word = "NotReady" if ready < desired else "Ready" if desired else "ScaledToZero"
    return ready >= desired, word, columns | {"IMAGES": _images(replica_set)}


def _job(job: Object, spec: Object, status: Object) -> Summary:
    word, start = health.job_status(job), _time(status.get("startTime"))
    failure = health.condition(job, "Failed") or {}
    end = _time(status.get("completionTime") or failure.get("lastTransitionTime"))
    columns: dict[str, object] = {
        "COMPLETIONS": f"{status.get('succeeded', 0)}/{spec.get('completions', 1)}",
        "DURATION": span(start, end) if start and end else start,
    }
    return word != "Failed", word, columns


def _cron_job(_: Object, spec: Object, status: Object) -> Summary:
    columns = {
        "SCHEDULE": spec["schedule"],
        "TIMEZONE": spec.get("timeZone"),
        "SUSPEND": spec.get("suspend", False),
        "ACTIVE": len(status.get("active", [])),
        "LAST SCHEDULE": _time(status.get("lastScheduleTime")),
    }
    return True, "Suspended" if spec.get("suspend") else "Scheduled", columns


def _node(node: Object, spec: Object, status: Object) -> Summary:
    ready = health.condition(node, "Ready") is not None
    troubles = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")
    pressures = [name for name in troubles if health.condition(node, name)]
    cordon = ["SchedulingDisabled"] if spec.get("unschedulable") else []
    labels = node["metadata"].get("labels", {})
    columns = {
        "ROLES": [label.partition("/")[2] for label in labels if label.startswith("node-role.")],
        "AGE": None,
        "VERSION": status.get("nodeInfo", {}).get("kubeletVersion"),
    }
    return ready and not pressures, ",".join(["Ready" if ready else "NotReady", *pressures, *cordon]), columns


def _addresses(status: Object) -> list[str]:
    return [at.get("ip") or at.get("hostname") for at in status.get("loadBalancer", {}).get("ingress", [])]


def _service(service: Object, spec: Object, status: Object) -> Summary:
    columns = {
        "TYPE": spec.get("type"),
        "CLUSTER-IP": spec.get("clusterIP"),
        "EXTERNAL-IP": spec.get("externalName") or _addresses(status) + spec.get("externalIPs", []),
        "PORT(S)": [f"{port['port']}/{port['protocol']}" for port in spec.get("ports", [])],
        "SELECTOR": selector_text(pod_selector(service) or {}),
    }
    return True, "Active", columns


def _endpoint_slice(obj: Object, *_: Object) -> Summary:
    endpoints = obj.get("endpoints") or []
    ready = [each["addresses"][0] for each in endpoints if each.get("conditions", {}).get("ready", True)]
    columns = {
        "PORTS": [port.get("port") for port in obj.get("ports") or []],
        "READY": len(ready),
        "ENDPOINTS": ready,
    }
    return bool(ready), "Ready" if ready else "NoEndpoints", columns


def _metric(metric: Object, side: str) -> tuple[str, str]:
    """Its name, and its `target` or `current` value."""
    source: Object = next((part for part in metric.values() if isinstance(part, dict)), {})
    values = source.get(side, {})
    percent = values.get("averageUtilization")
    value = values.get("averageValue") or values.get("value") if percent is None else f"{percent}%"
    return source.get("name") or source.get("metric", {}).get("name", ""), value or "<unknown>"


def _autoscaler(hpa: Object, spec: Object, status: Object) -> Summary:
    current = dict(_metric(metric, "current") for metric in status.get("currentMetrics") or [])
    targets = (_metric(metric, "target") for metric in spec.get("metrics", []))
    columns = {
        "REFERENCE": f"{spec['scaleTargetRef']['kind']}/{spec['scaleTargetRef']['name']}",
        "TARGETS": [f"{name}: {current.get(name, '<unknown>')}/{target}" for name, target in targets],
        "MINPODS": spec.get("minReplicas", 1),
        "MAXPODS": spec["maxReplicas"],
        "REPLICAS": status.get("currentReplicas", 0),
    }
    stuck = health.condition(hpa, "AbleToScale", "False") or health.condition(hpa, "ScalingActive", "False")
    word = stuck.get("reason", "Inactive") if stuck else "Active"
    return word in ("Active", "ScalingDisabled"), word, columns


def _budget(_: Object, spec: Object, status: Object) -> Summary:
    met = status.get("currentHealthy", 0) >= status.get("desiredHealthy", 0)
    columns = {
        "MIN AVAILABLE": spec.get("minAvailable"),
        "MAX UNAVAILABLE": spec.get("maxUnavailable"),
        "ALLOWED DISRUPTIONS": status.get("disruptionsAllowed", 0),
        "SELECTOR": selector_text(spec.get("selector", {})),
    }
    return met, "Met" if met else "InsufficientPods", columns


def _claim(_: Object, spec: Object, status: Object) -> Summary:
    columns = {
        "VOLUME": spec.get("volumeName"),
        "CAPACITY": status.get("capacity", {}).get("storage"),
        "ACCESS MODES": spec.get("accessModes"),
        "STORAGECLASS": spec.get("storageClassName"),
    }
    return status.get("phase") == "Bound", status.get("phase", "Pending"), columns


def _volume(_: Object, spec: Object, status: Object) -> Summary:
    claim = spec.get("claimRef")
    columns = {
        "CAPACITY": spec["capacity"].get("storage"),
        "ACCESS MODES": spec.get("accessModes"),
        "RECLAIM POLICY": spec.get("persistentVolumeReclaimPolicy"),
        "CLAIM": claim and f"{claim.get('namespace')}/{claim.get('name')}",
        "STORAGECLASS": spec.get("storageClassName"),
    }
    return status.get("phase") != "Failed", status.get("phase", "Pending"), columns


def _ingress(_: Object, spec: Object, status: Object) -> Summary:
    columns = {
        "CLASS": spec.get("ingressClassName"),
        "HOSTS": [rule.get("host", "*") for rule in spec.get("rules", [])],
        "ADDRESS": _addresses(status),
        "PORTS": "80, 443" if spec.get("tls") else "80",
    }
    return True, "Active" if columns["ADDRESS"] else "NoAddress", columns


def _quota(_: Object, spec: Object, status: Object) -> Summary:
    from kubernetes.utils import parse_quantity  # Slow to import, so kept off the start of the process.

    usage = {
        name: (status.get("used", {}).get(name, "0"), hard) for name, hard in spec.get("hard", {}).items()
    }
    exhausted = [
        name
        for name, (used, hard) in usage.items()
        # A quota of zero is the usual way to forbid load balancers and the like, and is no fault.
        if parse_quantity(used) >= parse_quantity(hard)
        and (hard != "0" or name.endswith(("pods", "cpu", "memory")))
    ]
    columns: dict[str, object] = {
        "USED": [f"{name}: {used}/{hard}" for name, (used, hard) in usage.items()],
        "EXHAUSTED": exhausted,
    }
    return not exhausted, "Exhausted" if exhausted else "Active", columns


def _event(event: Object, *_: Object) -> Summary:
    columns = {
        "REASON": event.get("reason"),
        "OBJECT": event["involvedObject"].get("name"),
        "COUNT": event.get("series", {}).get("count") or event.get("count") or 1,
        "MESSAGE": event.get("message"),
    }
    return event.get("type") != "Warning", event.get("type") or "Normal", columns


def _config_map(obj: Object, *_: Object) -> Summary:
    return True, "Active", {"DATA": len(obj.get("data", {})) + len(obj.get("binaryData", {}))}


def _namespace(_: Object, __: Object, status: Object) -> Summary:
    return status.get("phase") != "Terminating", status.get("phase", "Active"), {}


def _network_policy(_: Object, spec: Object, __: Object) -> Summary:
    selector = selector_text(spec.get("podSelector", {}))
    return True, "Active", {"POD-SELECTOR": selector, "TYPES": spec.get("policyTypes")}


SUMMARIES: dict[str, Callable[[Object, Object, Object], Summary]] = {
    "Certificate": _certificate,
    "ConfigMap": _config_map,
    "CronJob": _cron_job,
    "DaemonSet": _workload,
    "Deployment": _workload,
    "EndpointSlice": _endpoint_slice,
    "Event": _event,
    "HorizontalPodAutoscaler": _autoscaler,
    "Ingress": _ingress,
    "Job": _job,
    "Namespace": _namespace,
    "NetworkPolicy": _network_policy,
    "Node": _node,
    "PersistentVolume": _volume,
    "PersistentVolumeClaim": _claim,
    "Pod": _pod,
    "PodDisruptionBudget": _budget,
    "ReplicaSet": _replica_set,
    "ResourceQuota": _quota,
    "Rollout": _argo_rollout,
    "Service": _service,
    "StatefulSet": _workload,
}
