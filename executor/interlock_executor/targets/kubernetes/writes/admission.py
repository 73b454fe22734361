"""Refuses a write whose pods a LimitRange or a ResourceQuota would turn away.

Both are checked when a pod is made, so a workload's dry run passes. A dry run of the pod itself would need
the right to create any pod, so the checks are repeated here.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from interlock_contracts.markdown import code, counted
from interlock_executor.domain.errors import Refused
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.kinds import Object, pod_template
from interlock_executor.targets.kubernetes.writes.base import needs, title
from interlock_executor.targets.kubernetes.writes.pod_resources import (
    Amounts,
    Resources,
    amounts,
    of_containers,
    of_pod,
    shown,
)

PERMISSIONS = needs("list", "LimitRange", "ResourceQuota", "Pod")


@dataclass(frozen=True)
class NewPods:
    owner: Object  # a workload or a Job, as the write leaves it
    count: int  # how many pods it will have in the end
    replaces: bool = False  # its present pods give way to new ones
    surges: bool = False  # a new pod must start before any old one stops


async def check(cluster: Cluster, new: NewPods) -> list[str]:
    """Returns a warning if the account may not look."""
    namespace, spec = new.owner["metadata"]["namespace"], pod_template(new.owner)["spec"]
    try:
        ranges = [each async for each in cluster.each("LimitRange", namespace)]
        quotas = [each async for each in cluster.each("ResourceQuota", namespace)]
    except Forbidden as error:
        return [f"Its pods were not checked against LimitRanges and quotas. {error}"]
    defaults = _defaults(ranges)
    for limit_range in ranges:
        if fault := next(_range_faults(limit_range, spec, defaults), None):
            raise _refusal(limit_range, fault)
    present = await _present(cluster, new.owner) if quotas else []
    for quota in quotas:
        if fault := next(_quota_faults(quota, new, present, defaults), None):
            raise _refusal(quota, fault)
    return []


async def container_defaults(cluster: Cluster, namespace: str) -> list[Object]:
    return _defaults([each async for each in cluster.each("LimitRange", namespace)])


async def room(
    cluster: Cluster, namespace: str | None, spec: Object, defaults: list[Object]
) -> tuple[int, str] | tuple[None, None]:
    """How many more such pods the namespace's quotas allow, and the quota and resource that set this."""
    quotas = [each async for each in cluster.each("ResourceQuota", namespace)] if namespace else []
    each_pod, bounds = _usage(spec, defaults), []
    for quota in (each for each in quotas if _in_scope(each, spec, defaults)):
        used = amounts(quota.get("status", {}).get("used"))
        for name, hard in amounts(quota["spec"].get("hard")).items():
            which = f"{quota['metadata']['name']}: {name}"
            if any(_unset(name, spec, defaults)):
                bounds.append((0, f"{which}, which its containers do not set"))
            elif one := each_pod.get(name):
                bounds.append((max(int((hard - used.get(name, 0)) // one), 0), which))
    return min(bounds) if bounds else (None, None)


def _defaults(ranges: list[Object]) -> list[Object]:
    return [entry for each in ranges for entry in _entries(each) if entry["type"] == "Container"]


def _refusal(rule: Object, fault: str) -> Refused:
    return Refused(
        f"The {title(rule)} would refuse the new pods: {fault}. Ask for something that fits, or have the "
        f"{rule['kind']} changed first."
    )


async def _present(cluster: Cluster, owner: Object) -> list[Object]:
    """The specs of its pods that count against a quota now."""
    if not (selector := owner["spec"].get("selector")):
        return []
    pods = cluster.each("Pod", owner["metadata"]["namespace"], labels=selector)
    return [pod["spec"] async for pod in pods if pod["status"]["phase"] not in ("Succeeded", "Failed")]


def _entries(limit_range: Object) -> list[Object]:
    return list(limit_range["spec"].get("limits") or [])


def _range_faults(limit_range: Object, spec: Object, defaults: list[Object]) -> Iterator[str]:
    for entry in _entries(limit_range):
        if entry["type"] == "Container":
            for name, resources in of_containers(spec, defaults).items():
                yield from _bound_faults(entry, f"the container {code(name)}", resources)
        elif entry["type"] == "Pod":
            yield from _bound_faults(entry, "a pod", of_pod(spec, defaults))


def _bound_faults(entry: Object, who: str, has: Resources) -> Iterator[str]:
    def having(bound: str, resource: str) -> str:
        value = (has.limits if bound == "limit" else has.requests).get(resource)
        what = f"{code(resource)} {bound}"
        return f"{who} would have " + (
            f"no {what}" if value is None else f"a {what} of {code(shown(resource, value))}"
        )

    for resource, most in amounts(entry.get("max")).items():
        if resource not in has.limits or has.limits[resource] > most:
            yield f"{having('limit', resource)}, and the maximum is {code(entry['max'][resource])}"
        if has.requests.get(resource, 0) > most:
            yield f"{having('request', resource)}, and the maximum is {code(entry['max'][resource])}"
    for resource, least in amounts(entry.get("min")).items():
        if resource not in has.requests or has.requests[resource] < least:
            yield f"{having('request', resource)}, and the minimum is {code(entry['min'][resource])}"
    for resource, ratio in amounts(entry.get("maxLimitRequestRatio")).items():
        request, limit = has.requests.get(resource), has.limits.get(resource)
        if not request or not limit or limit > request * ratio:
            yield f"{having('limit', resource)}, and needs at most {shown('', ratio)} times its request"
    for resource, default in entry.get("default", {}).items():
        if has.requests.get(resource, 0) > has.limits[resource]:
            yield f"{having('request', resource)}, above the default limit of {code(default)}"


def _usage(spec: Object, defaults: list[Object]) -> Amounts:
    """One pod, by the names that a quota uses."""
    requests, limits = of_pod(spec, defaults)
    usage = {"pods": Decimal(1), "count/pods": Decimal(1)} | requests
    usage |= {f"requests.{resource}": value for resource, value in requests.items()}
    return usage | {f"limits.{resource}": value for resource, value in limits.items()}


def _unset(name: str, spec: Object, defaults: list[Object]) -> Iterator[str]:
    """The containers that lack a request or a limit which a quota counts, and so demands."""
    bound, _, resource = name.rpartition(".")
    if resource in ("cpu", "memory") and bound in ("", "requests", "limits") and "resources" not in spec:
        for container, has in of_containers(spec, defaults).items():
            if resource not in (has.limits if bound == "limits" else has.requests):
                yield container


def _quota_faults(
    quota: Object, new: NewPods, present: list[Object], defaults: list[Object]
) -> Iterator[str]:
    spec = pod_template(new.owner)["spec"]
    if not _in_scope(quota, spec, defaults):
        return
    each_pod, used = _usage(spec, defaults), amounts(quota.get("status", {}).get("used"))
    own = [_usage(pod, []) for pod in present if _in_scope(quota, pod, [])]
    for name, hard in amounts(quota["spec"].get("hard")).items():
        for container in _unset(name, spec, defaults):
            yield f"it counts {code(name)}, which the container {code(container)} would not set"
        if not (one := each_pod.get(name)):
            continue
        ours = sum((pod.get(name, 0) for pod in own), Decimal(0))
        now = max(used.get(name, Decimal(0)), ours)  # A new quota's status may not count them yet.
        if new.replaces:
            total = now - ours + new.count * one
        elif new.count > len(own):
            total = now + (new.count - len(own)) * one
        else:
            continue
        allows = f"and it allows {code(quota['spec']['hard'][name])}"
        if total > hard:
            reached = code(shown(name, total))
            yield f"with {counted(new.count, 'pod')}, {code(name)} would come to {reached}, {allows}"
        elif new.surges and now + one > hard:
            reached = code(shown(name, now + one))
            yield f"one must start before an old one stops, which takes {code(name)} to {reached}, {allows}"


def _in_scope(quota: Object, spec: Object, defaults: list[Object]) -> bool:
    terms = [{"scopeName": name, "operator": "Exists"} for name in quota["spec"].get("scopes", [])]
    terms += quota["spec"].get("scopeSelector", {}).get("matchExpressions", [])
    best_effort = not any(each.get(name) for each in of_pod(spec, defaults) for name in ("cpu", "memory"))
    priority = spec.get("priorityClassName")

    def holds(term: Object) -> bool:
        if term["scopeName"] == "PriorityClass":
            found = priority in term["values"] if term.get("values") else bool(priority)
            return found == (term["operator"] in ("In", "Exists"))
        return {
            "Terminating": "activeDeadlineSeconds" in spec,
            "NotTerminating": "activeDeadlineSeconds" not in spec,
            "BestEffort": best_effort,
            "NotBestEffort": not best_effort,
        }.get(term["scopeName"], False)

    return all(map(holds, terms))
