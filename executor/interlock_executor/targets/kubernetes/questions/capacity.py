"""`k8s.capacity`: how many more pods the nodes and the quotas have room for, by requests and not by use."""

from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from interlock_contracts.actions.questions import Fit, NodeRoom, Room
from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Refused
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.kinds import Object, pod_template
from interlock_executor.targets.kubernetes.questions import placement
from interlock_executor.targets.kubernetes.scope import Scope
from interlock_executor.targets.kubernetes.selectors import selects
from interlock_executor.targets.kubernetes.writes import admission
from interlock_executor.targets.kubernetes.writes.base import controller, title
from interlock_executor.targets.kubernetes.writes.pod_resources import Amounts, amounts, of_pod, shown

NODES_SHOWN = 20
_SLOT = {"pods": Decimal(1)}


class _Pod(NamedTuple):
    """The little that is kept of each pod of the cluster."""

    node: str | None
    requests: Amounts
    is_alike: bool  # one of the workload's own or, with no workload, one of the place's
    containers: list[Object]  # only their names and resources


async def capacity(clusters: Clusters, args: Fit) -> Room:
    cluster, workload = await _subject(clusters, args)
    pods = await _pods(cluster, workload, args, Scope(clusters, args))
    template = pod_template(workload) if workload else _usual(pods)
    defaults = await admission.container_defaults(cluster, args.namespace) if args.namespace else []
    requests = {name: size for name, size in of_pod(template["spec"], defaults).requests.items() if size}

    by_node = defaultdict(list)
    for pod in pods:
        by_node[pod.node].append(pod)
    nodes = [
        _room_on(node, by_node[node["metadata"]["name"]], template, requests)
        async for node in cluster.each("Node")
    ]
    # Its pods that wait for a node get the first places.
    waiting = sum(pod.is_alike for pod in by_node[None]) if workload else 0
    in_quota, quota = await admission.room(cluster, args.namespace, template["spec"], defaults)
    replicas = workload["spec"]["replicas"] if workload else None
    unchecked = [*placement.unchecked(template), *([] if args.namespace else ["quotas"])]
    if workload and workload["spec"].get("volumeClaimTemplates"):
        unchecked.append("volumes")
    return Room(
        cluster=cluster.name,
        requests=_shown(requests),
        replicas=replicas,
        wanted=args.more if args.replicas is None else max(args.replicas - (replicas or 0), 0),
        on_nodes=max(sum(node.fits for node in nodes) - waiting, 0),
        in_quota=in_quota,
        quota=quota,
        nodes=sorted(nodes, key=lambda node: (-node.fits, node.name))[:NODES_SHOWN],
        total_nodes=len(nodes),
        unchecked=list(dict.fromkeys(unchecked)),
    )


async def _subject(clusters: Clusters, args: Fit) -> tuple[Cluster, Object | None]:
    workload = None
    if args.name and args.namespace:
        cluster, workload = await clusters.application(args.cluster, args.kind, args.namespace, args.name)
        if workload["kind"] == "DaemonSet":
            raise Refused(f"{title(workload)} runs one pod on each node, so only more nodes add pods.")
        if not pod_template(workload)["spec"]["containers"]:
            raise Refused(f"{title(workload)} has no pod template, so the size of its pods is unknown.")
    elif args.namespace:
        cluster = await clusters.holding(args.cluster, args.namespace)
    else:
        cluster = clusters.pick(args.cluster)
    if cluster.namespaces:
        raise Refused(
            f"Interlock sees only some namespaces of {code(cluster.name)}, so it cannot tell how full the "
            "nodes are. `kubectl describe nodes` shows that."
        )
    return cluster, workload


async def _pods(cluster: Cluster, workload: Object | None, args: Fit, scope: Scope) -> list[_Pod]:
    def is_alike(pod: Object) -> bool:
        namespace = pod["metadata"]["namespace"]
        if args.namespace not in (None, namespace) or not scope.holds(cluster.name, namespace):
            return False
        if workload:
            return selects(workload["spec"]["selector"], pod["metadata"].get("labels", {}))
        return (controller(pod) or {}).get("kind") != "DaemonSet"

    return [
        _Pod(
            pod["spec"].get("nodeName"),
            of_pod(pod["spec"], []).requests,
            is_alike(pod),
            [{"name": each["name"], "resources": each["resources"]} for each in pod["spec"]["containers"]],
        )
        async for pod in cluster.each("Pod")
        if pod["status"]["phase"] not in ("Succeeded", "Failed")
    ]


def _usual(pods: list[_Pod]) -> Object:
    """The template of a pod of the median size."""
    running = [pod for pod in pods if pod.node]
    by_size = sorted(
        [pod for pod in running if pod.is_alike] or running,
        key=lambda pod: (pod.requests.get("memory", 0), pod.requests.get("cpu", 0)),
    )
    return {"metadata": {}, "spec": {"containers": by_size[len(by_size) // 2].containers if by_size else []}}


def _room_on(node: Object, pods: list[_Pod], template: Object, requests: Amounts) -> NodeRoom:
    free = amounts(node["status"].get("allocatable"))
    for pod in pods:
        for name, size in (pod.requests | _SLOT).items():
            free[name] = max(free.get(name, Decimal(0)) - size, Decimal(0))
    fits, limit = min((int(free.get(name, 0) // size), name) for name, size in (requests | _SLOT).items())
    if why := placement.why_not(node, template["spec"]):
        fits, limit = 0, why
    elif why := placement.one_to_a_node(template):
        fits, limit = min((fits, limit), (0 if any(pod.is_alike for pod in pods) else 1, why))
    left = {name: free.get(name, Decimal(0)) for name in ("cpu", "memory", "pods", *requests)}
    left["memory"] -= left["memory"] % 2**20  # or it would be shown in bytes
    return NodeRoom(name=node["metadata"]["name"], fits=fits, limit=limit, free=_shown(left))


def _shown(sizes: Amounts) -> dict[str, str]:
    return {name: shown(name, size) for name, size in sorted(sizes.items())}
