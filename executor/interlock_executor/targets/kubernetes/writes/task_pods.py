"""The pod of a task: a workload's template, without what would make it one of the workload's own pods."""

import re
from collections.abc import Iterable
from copy import deepcopy

from interlock_contracts.actions.runbooks import RunTask
from interlock_contracts.containers import is_sidecar
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.selectors import mentions
from interlock_executor.targets.kubernetes.writes.containers import pick_container
from interlock_executor.targets.kubernetes.writes.job_runs import untracked

_FOR_SERVING = (
    "args",
    "ports",
    "lifecycle",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "resizePolicy",
)
_AMONG_REPLICAS = ("hostname", "subdomain", "readinessGates", "topologySpreadConstraints")


def task_template(workload: Object, args: RunTask, selectors: Iterable[Object]) -> Object:
    """With a label that one of the `selectors` asks for, the pod would get traffic or count as a replica."""
    workload = deepcopy(workload)
    template, main = workload["spec"]["template"], pick_container(workload, args.container)
    spec, metadata = template["spec"], template.get("metadata", {})
    labels = untracked(metadata.get("labels", {}))
    for selector in (workload["spec"]["selector"], *selectors):
        labels = {key: value for key, value in labels.items() if not mentions(selector, key, value)}

    for field in _FOR_SERVING:
        main.pop(field, None)
    inherited = [variable for variable in main.get("env", []) if variable["name"] not in args.env]
    own = [{"name": name, "value": _literal(value)} for name, value in args.env.items()]
    main |= {"command": args.command, "env": inherited + own}

    # As an init container that restarts, a sidecar serves the task and ends with it.
    others = [each for each in spec["containers"] if each is not main]
    sidecars = [each | {"restartPolicy": "Always"} for each in others if is_sidecar(each["name"])]
    spec |= {"containers": [main], "initContainers": spec.get("initContainers", []) + sidecars}
    spec["restartPolicy"] = "Never"
    for field in _AMONG_REPLICAS:
        spec.pop(field, None)
    spec.get("affinity", {}).pop("podAntiAffinity", None)

    claims = claims_of(workload)
    for container in (main, *spec["initContainers"]):
        for field in {"volumeMounts", "volumeDevices"} & container.keys():
            container[field] = [mount for mount in container[field] if mount["name"] not in claims]
    return {"metadata": {"labels": labels, "annotations": metadata.get("annotations", {})}, "spec": spec}


def claims_of(workload: Object) -> list[str]:
    """A StatefulSet's volumes belong to its replicas, so a task has none of them."""
    return [claim["metadata"]["name"] for claim in workload["spec"].get("volumeClaimTemplates", [])]


def _literal(value: str) -> str:
    """The kubelet reads `$(NAME)` as another variable's value, and `$$` as one `$`."""
    return re.sub(r"\$(?=[$(])", "$$", value)
