"""Pointing a Service at other pods."""

from interlock_contracts.actions.repairs import SET_SELECTOR, SetSelector
from interlock_contracts.markdown import code, counted, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Change
from interlock_executor.domain.errors import Refused
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.health import condition
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.selectors import selector_text
from interlock_executor.targets.kubernetes.writes.base import needs, title
from interlock_executor.targets.kubernetes.writes.patching import Edit, ObjectHandler, request
from interlock_executor.targets.kubernetes.writes.verification import is_leaving, pending, unhealthy


def _text(selector: dict[str, str]) -> str:
    return selector_text({"matchLabels": dict(sorted(selector.items()))})


async def _selected(cluster: Cluster, namespace: str, selector: dict[str, str]) -> list[Object]:
    pods = cluster.each("Pod", namespace, labels={"matchLabels": selector})
    return [
        pod async for pod in pods if not is_leaving(pod) and pod["status"]["phase"] in ("Pending", "Running")
    ]


def _ready(pods: list[Object]) -> list[Object]:
    return [pod for pod in pods if condition(pod, "Ready")]


def _owners(pods: list[Object]) -> list[str]:
    return sorted({entry_of(pod).owner or pod["metadata"]["name"] for pod in pods})


def _warnings(service: Object, before: list[Object], after: list[Object]) -> list[str]:
    if not after:
        return ["No pod has these labels, so the Service would answer nothing."]
    warnings = []
    if not _ready(after):
        warnings.append("None of these pods is ready, so the Service would answer nothing.")
    elif len(_ready(after)) < len(_ready(before)):
        warnings.append(
            f"{counted(len(_ready(after)), 'ready pod')} would take over from {len(_ready(before))}."
        )
    ports = (port for pod in after for each in pod["spec"]["containers"] for port in each.get("ports", []))
    named = {port["targetPort"] for port in service["spec"].get("ports", [])} - {p.get("name") for p in ports}
    if lacking := sorted(name for name in named if isinstance(name, str)):
        warnings.append(f"These pods have no port named {listed(lacking, 'or')}, to which the Service sends.")
    return warnings


class Reselect(ObjectHandler[SetSelector]):
    write = SET_SELECTOR
    kind = "Service"
    aspect = "selector"
    permissions = needs("get patch", "Service") + needs("list", "Pod", "EndpointSlice")

    def values(self, args: SetSelector, obj: Object) -> JsonObject:
        return {"selector": _text(obj["spec"].get("selector") or {})}

    async def edit(self, cluster: Cluster, args: SetSelector, obj: Object) -> Edit:
        old, new = obj["spec"].get("selector"), args.selector
        if not old or obj["spec"]["type"] == "ExternalName":
            raise Refused(
                f"{title(obj)} selects no pods: it leads to endpoints or a name that somebody else keeps. "
                "Give it a selector in its manifest."
            )
        before, after = [await _selected(cluster, args.namespace, labels) for labels in (old, new)]
        now, then = (f"the pods of {listed(_owners(pods))}" if pods else "no pod" for pods in (before, after))
        return Edit(
            summary=f"Point {title(obj)} at {code(_text(new))}, which selects {then}. Now it selects {now}.",
            patch={"spec": {"selector": dict.fromkeys(old) | new}},
            changes=[Change(path="spec.selector", before=_text(old), after=_text(new))],
            after={"selector": _text(new)},
            warnings=_warnings(obj, before, after),
            undo=request(self.write, args, selector=old),
        )

    async def settled(self, cluster: Cluster, action: Approved[SetSelector], obj: Object) -> Health:
        args, selector = action.args, obj["spec"].get("selector")
        if not (selector and (pods := await _selected(cluster, args.namespace, selector))):
            return unhealthy("It selects no pod, so it answers nothing.")
        own = {"matchLabels": {"kubernetes.io/service-name": args.name}}
        serving = {
            endpoint.get("targetRef", {}).get("uid")
            async for each in cluster.each("EndpointSlice", args.namespace, labels=own)
            for endpoint in each.get("endpoints") or []
            # Pods that lack a named port are still listed, in a slice with no ports.
            if endpoint["conditions"].get("ready") and (each.get("ports") or not obj["spec"].get("ports"))
        }
        if not serving or not serving <= {pod["metadata"]["uid"] for pod in pods}:
            return pending("None of the pods that it selects takes its traffic yet.")
        return Health(
            state="healthy", detail=f"It sends its traffic to {counted(len(serving), 'ready pod')}."
        )
