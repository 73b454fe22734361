"""One object in depth, with its pods and what it depends on: the evidence for a diagnosis.

Fields are picked one by one, so that env values and the data of a ConfigMap have no way in.
"""

import asyncio
from collections.abc import Iterator
from itertools import islice

from interlock_contracts.actions.kubernetes import Condition, Container, ContainerState, Description, Pod
from interlock_executor.common.text import shorten
from interlock_executor.targets.kubernetes import argo, health
from interlock_executor.targets.kubernetes.entries import Entry, entry_of
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.kinds import (
    WITH_ROLLOUTS,
    Object,
    containers_of,
    pod_template,
    template_source,
)
from interlock_executor.targets.kubernetes.managers import TITLES, manager
from interlock_executor.targets.kubernetes.selectors import pod_selector, selects
from interlock_executor.targets.kubernetes.view import View, newest_first, unhealthy_first, worst_first

PODS_SHOWN = 20
RELATED_SHOWN = 20  # of each kind
ITEMS_SHOWN = 60  # labels, annotations, env names, words of a command

# Tools that apply a manifest keep a copy of it in an annotation, env values and all.
_MANIFEST_KEYS = ("applied", "original")
_MANIFEST_FIELDS = ('"env"', '"data"', '"spec"', "env:\n", "data:\n", "spec:\n")


async def describe(view: View, obj: Object) -> Description:
    obj = await argo.completed(view.cluster, obj)
    (entry,) = await view.judged([entry_of(obj)])
    pods = await _pods(view, entry, obj)
    shown = [obj] if entry.kind == "Pod" else await _fetch(view, pods[:PODS_SHOWN])
    related = await _related(view, entry, obj, shown)
    hpas = [each for each in related.get("HorizontalPodAutoscaler", []) if each.owner_kind == entry.kind]
    controller = manager(obj) or ("keda" if "keda" in map(manager, await _fetch(view, hpas)) else None)
    rollout = health.rollout(obj) if entry.kind in WITH_ROLLOUTS else None
    labels, annotations = obj["metadata"].get("labels", {}), annotations_of(obj)
    containers = containers_of(obj)
    lists = [labels, annotations, *(c.get("env", []) for c in containers), *map(_command, containers)]
    return Description(
        cluster=view.cluster.name,
        row=entry.row(),
        replicas=rollout.desired if rollout else None,
        ready=rollout.ready if rollout else None,
        containers=[_container(container) for container in containers],
        conditions=conditions_of(obj),
        labels=dict(islice(labels.items(), ITEMS_SHOWN)),
        annotations=dict(islice(annotations.items(), ITEMS_SHOWN)),
        managed_by=TITLES[controller] if controller else None,
        pods=[_pod(pod) for pod in shown],
        total_pods=len(pods),
        related=[each.row() for entries in related.values() for each in entries[:RELATED_SHOWN]],
        details={name: shorten(", ".join(values), 1000) for name, values in _details(obj).items() if values},
        unseen=sorted(view.unseen),
        cut=len(pods) > PODS_SHOWN
        or any(len(entries) > RELATED_SHOWN for entries in related.values())
        or any(len(items) > ITEMS_SHOWN for items in lists),
    )


async def _fetch(view: View, entries: list[Entry]) -> list[Object]:
    gets = (view.cluster.get_or_none(entry.kind, entry.namespace, entry.name) for entry in entries)
    try:
        return [obj for obj in await asyncio.gather(*gets) if obj]
    except Forbidden:
        view.unseen.add(entries[0].kind)
        return []


async def _pods(view: View, entry: Entry, obj: Object) -> list[Entry]:
    match entry.kind:
        case "Pod":
            return [entry]
        case "Deployment" | "StatefulSet" | "DaemonSet" | "Rollout" | "Job" | "CronJob":
            return await view.pods(entry)
        case "Node":
            return worst_first(pod for pod in await view.visible("Pod", None) if pod.node == entry.name)
        case "Namespace":
            return worst_first(await view.visible("Pod", entry.name))
        case "Service" | "PodDisruptionBudget" | "ReplicaSet" if (selector := pod_selector(obj)) is not None:
            try:
                selected = view.cluster.each("Pod", entry.namespace, labels=selector)
                return worst_first([entry_of(pod) async for pod in selected])
            except Forbidden:
                view.unseen.add("Pod")
    return []


async def _related(view: View, entry: Entry, obj: Object, pods: list[Object]) -> dict[str, list[Entry]]:
    related: dict[str, list[Entry]] = {}

    async def named(kind: str, names: set[str]) -> None:
        if names:
            related[kind] = [e for e in await view.visible(kind, entry.namespace) if e.name in names]

    if template := pod_template(obj):
        labels = template.get("metadata", {}).get("labels", {})
        for kind in ("Service", "PodDisruptionBudget"):
            related[kind] = [
                e for e in await view.visible(kind, entry.namespace) if selects(e.selector, labels)
            ]
        volumes = [volume for pod in (template, *pods) for volume in pod["spec"].get("volumes", [])]
        claims = {v["persistentVolumeClaim"]["claimName"] for v in volumes if "persistentVolumeClaim" in v}
        await named("PersistentVolumeClaim", claims)
    if entry.kind in WITH_ROLLOUTS:
        kind = "HorizontalPodAutoscaler"
        related[kind] = (await view.children(kind, [entry]))[entry]
    if entry.kind == "Namespace" or (template and entry.kind != "Pod" and not (entry.healthy and pods)):
        quotas = await view.visible("ResourceQuota", entry.namespace or entry.name)
        related["ResourceQuota"] = [q for q in quotas if not q.healthy or entry.kind == "Namespace"]
    if entry.kind == "Ingress":
        await named("Service", {service for _, service in _routes(obj["spec"])})
    if entry.owner and entry.owner_kind in (*WITH_ROLLOUTS, "CronJob", "Job"):
        await named(entry.owner_kind, {entry.owner})
    related = {kind: unhealthy_first(await view.judged(found), len(found)) for kind, found in related.items()}
    if entry.kind == "CronJob":
        related["Job"] = newest_first((await view.children("Job", [entry]))[entry])
    return related


def annotations_of(obj: Object) -> dict[str, str]:
    return {
        key: shorten(value)
        for key, value in obj["metadata"].get("annotations", {}).items()
        if not any(word in key for word in _MANIFEST_KEYS) and not any(f in value for f in _MANIFEST_FIELDS)
    }


def conditions_of(obj: Object) -> list[Condition]:
    return [
        Condition(type=each["type"], status=each["status"], reason=each.get("reason"), message=_message(each))
        for each in (obj.get("status", {}).get("conditions") or [])[:ITEMS_SHOWN]
    ]


def _message(state: Object) -> str | None:
    return shorten(state["message"]) if state.get("message") else None


def _command(container: Object) -> list[str]:
    return [*container.get("command", []), *container.get("args", [])]


def _container(container: Object) -> Container:
    resources = container.get("resources", {})
    return Container(
        name=container["name"],
        image=shorten(container.get("image", "")),
        requests=resources.get("requests", {}),
        limits=resources.get("limits", {}),
        command=[shorten(word) for word in _command(container)[:ITEMS_SHOWN]],
        env=[variable["name"] for variable in container.get("env", [])[:ITEMS_SHOWN]],
        probes={
            name: shorten(_probe(probe))
            for name in ("startup", "liveness", "readiness")
            if (probe := container.get(f"{name}Probe"))
        },
    )


def _probe(probe: Object) -> str:
    probe = {
        "timeoutSeconds": 1,
        "periodSeconds": 10,
        "failureThreshold": 3,
    } | probe  # a Rollout has no defaults
    if http := probe.get("httpGet"):
        check = f"GET {http.get('path', '/')} on port {http['port']}"
    elif "exec" in probe:
        check = " ".join(["exec", *probe["exec"].get("command", [])])
    else:
        protocol = "grpc" if "grpc" in probe else "tcpSocket"
        check = f"{protocol} on port {probe[protocol]['port']}"
    return (
        f"{check} (delay={probe.get('initialDelaySeconds', 0)}s timeout={probe['timeoutSeconds']}s "
        f"period={probe['periodSeconds']}s failures={probe['failureThreshold']})"
    )


def _pod(pod: Object) -> Pod:
    status = pod.get("status", {})
    unfinished = [state for state in status.get("initContainerStatuses", []) if not state["ready"]]
    return Pod(
        name=pod["metadata"]["name"],
        healthy=health.pod_is_healthy(pod),
        status=health.pod_status(pod),
        node=pod["spec"].get("nodeName"),
        containers=[_state(state) for state in unfinished + status.get("containerStatuses", [])],
        conditions=[each for each in conditions_of(pod) if each.status != "True" or each.reason],
    )


def _state(container: Object) -> ContainerState:
    state = container.get("state", {})
    now = state.get("waiting") or state.get("terminated") or {}
    last = container.get("lastState", {}).get("terminated", {})
    return ContainerState(
        name=container["name"],
        ready=container["ready"],
        restarts=container["restartCount"],
        reason=now.get("reason"),
        message=_message(now),
        last_reason=last.get("reason"),
        exit_code=now.get("exitCode", last.get("exitCode")),
    )


def _routes(ingress: Object) -> Iterator[tuple[str, str]]:
    routes = [("*", ingress.get("defaultBackend", {}))] + [
        (rule.get("host", "*") + path.get("path", ""), path["backend"])
        for rule in ingress.get("rules", [])
        for path in rule.get("http", {}).get("paths", [])
    ]
    return ((route, backend["service"]["name"]) for route, backend in routes if "service" in backend)


def _mounted(part: object) -> Iterator[str]:
    """The ConfigMaps and Secrets that any part of a pod's spec refers to."""
    if isinstance(part, dict):
        for field, value in part.items():
            kind = (
                "ConfigMap"
                if field.startswith("configMap")
                else "Secret"
                if field.startswith("secret")
                else None
            )
            if kind and isinstance(value, dict):
                yield f"{kind}/{value.get('name') or value.get('secretName')}"
            else:
                yield from _mounted(value)
    elif isinstance(part, list):
        for item in part:
            yield from _mounted(item)


def _details(obj: Object) -> dict[str, list[str]]:
    def pairs(values: dict[str, str]) -> list[str]:
        return [f"{name}={value}" for name, value in values.items()]

    spec, pod = obj.get("spec", {}), pod_template(obj).get("spec", {})
    strategy, is_argo = spec.get("strategy") or spec.get("updateStrategy") or {}, obj["kind"] == "Rollout"
    return {
        # An Argo Rollout's strategy has no type, but one key: `canary` or `blueGreen`.
        "strategy": [
            *([strategy["type"]] if "type" in strategy else strategy),
            *pairs(strategy.get("rollingUpdate", {})),
        ],
        "phase": [health.argo_phase(obj)[0]] if is_argo else [],
        "reason": [*filter(None, [obj.get("status", {}).get("message")])] if is_argo else [],
        "template from": [f"Deployment/{source}"] if (source := template_source(obj)) else [],
        "init containers": [container["name"] for container in pod.get("initContainers", [])],
        "node selector": pairs(pod.get("nodeSelector", {})),
        "uses": sorted(set(_mounted(pod))),
        "taints": [f"{taint['key']}:{taint['effect']}" for taint in spec.get("taints", [])],
        "allocatable": pairs(obj.get("status", {}).get("allocatable", {})),
        "requests": pairs(spec.get("resources", {}).get("requests", {})),
        "routes": [" → ".join(route) for route in _routes(spec)] if obj["kind"] == "Ingress" else [],
        "entries": [*obj.get("data", {}), *obj.get("binaryData", {})],
    }
