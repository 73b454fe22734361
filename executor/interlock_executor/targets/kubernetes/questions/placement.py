"""The scheduler's rules for which nodes a pod may go to."""

from collections.abc import Iterator
from typing import Any

from interlock_executor.targets.kubernetes.health import condition
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.selectors import selects

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def why_not(node: Object, pod: Object) -> str | None:
    """Why a node takes no pod of this spec, however much room it has."""
    name, labels = node["metadata"]["name"], node["metadata"].get("labels", {})
    if node["spec"].get("unschedulable"):
        return "cordoned"
    if not condition(node, "Ready"):
        return "not ready"
    for taint in node["spec"].get("taints", []):
        tolerated = any(_tolerates(toleration, taint) for toleration in pod.get("tolerations", []))
        if taint["effect"] != "PreferNoSchedule" and not tolerated:
            return f"taint {taint['key']}"
    if pod.get("nodeName", name) != name or not pod.get("nodeSelector", {}).items() <= labels.items():
        return "node selector"
    terms = _required(pod, "nodeAffinity").get("nodeSelectorTerms")
    if terms and not any(_holds(term, labels | {"metadata.name": name}) for term in terms):
        return "node affinity"
    return None


def _required(pod: Object, affinity: str) -> Any:
    return (pod.get("affinity") or {}).get(affinity, {}).get(_REQUIRED) or {}


def _tolerates(toleration: Object, taint: Object) -> bool:
    any_value = toleration.get("operator") == "Exists"
    return (
        toleration.get("effect") in (None, "", taint["effect"])
        and toleration.get("key") in (None, "", taint["key"])
        and (any_value or toleration.get("value", "") == taint.get("value", ""))
    )


def _holds(term: Object, labels: dict[str, str]) -> bool:
    def holds(each: Object) -> bool:
        if each["operator"] not in ("Gt", "Lt"):
            return selects({"matchExpressions": [each]}, labels)
        value, bound = labels.get(each["key"], ""), int(each["values"][0])
        return value.isdecimal() and (int(value) > bound if each["operator"] == "Gt" else int(value) < bound)

    requirements = [*term.get("matchExpressions", []), *term.get("matchFields", [])]
    return bool(requirements) and all(map(holds, requirements))


def _keeps_apart(term: Object, template: Object) -> bool:
    is_own = selects(term.get("labelSelector"), template["metadata"].get("labels") or {})
    return is_own and term["topologyKey"] == "kubernetes.io/hostname"


def one_to_a_node(template: Object) -> str | None:
    """Why no two of these pods can share a node."""
    pod = template["spec"]
    if any(port.get("hostPort") for each in pod["containers"] for port in each.get("ports", [])):
        return "host port"
    terms = _required(pod, "podAntiAffinity")
    return "anti-affinity" if any(_keeps_apart(term, template) for term in terms) else None


def unchecked(template: Object) -> Iterator[str]:
    """Its rules that depend on where other pods and volumes are."""
    pod = template["spec"]
    terms = _required(pod, "podAntiAffinity")
    if _required(pod, "podAffinity") or not all(_keeps_apart(term, template) for term in terms):
        yield "pod affinity"
    if any(each["whenUnsatisfiable"] == "DoNotSchedule" for each in pod.get("topologySpreadConstraints", [])):
        yield "topology spread"
    if any("persistentVolumeClaim" in volume for volume in pod.get("volumes", [])):
        yield "volumes"
