"""The `k8s.*` reads. Each gives true totals and a bounded result, with what is unhealthy first."""

import re
from collections import Counter
from collections.abc import Sequence
from heapq import nsmallest
from typing import Any, get_args

from interlock_contracts.actions.kubernetes import (
    CLUSTER_INFO,
    DESCRIBE,
    EVENTS,
    LIST,
    LOGS,
    ROLLOUT_STATUS,
    ClusterInfo,
    Describe,
    Description,
    Event,
    EventList,
    Events,
    InCluster,
    Kind,
    Listing,
    ListObjects,
    Log,
    Logs,
    OnWorkload,
    Rollout,
)
from interlock_contracts.markdown import code
from interlock_executor.domain.errors import NotFound, Refused
from interlock_executor.domain.reader import Reader, nothing_to_withhold
from interlock_executor.targets.kubernetes import custom, withholding
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.describe import describe
from interlock_executor.targets.kubernetes.entries import Entry
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.health import rollout
from interlock_executor.targets.kubernetes.kinds import RESOURCES, WITH_ROLLOUTS
from interlock_executor.targets.kubernetes.locate import locate
from interlock_executor.targets.kubernetes.logs import read_log
from interlock_executor.targets.kubernetes.scope import Scope
from interlock_executor.targets.kubernetes.selectors import parsed_selector
from interlock_executor.targets.kubernetes.view import View, unhealthy_first
from interlock_executor.targets.kubernetes.withholding import described_place, named_place

ROWS_SHOWN = 100
EVENTS_SHOWN = 40

# A bare name means what runs, before the Service or the HPA that is named after it.
_RUNNING = [(*WITH_ROLLOUTS, "CronJob"), ("Pod",), ("Job",)]
_OWNERS = [_RUNNING[0], ("Job",), ("Service",)]
_LIKELY = [*_RUNNING, ("Node",), ("Service",), ("Namespace",)]
_ANY = [*_LIKELY, [kind for kind in get_args(Kind) if not any(kind in tier for tier in _LIKELY)]]


async def _view(
    clusters: Clusters, cluster: str | None, namespace: str | None, node: str | None = None
) -> View:
    """Of the cluster that holds the namespace: a misspelt one is an error, and not an empty list."""
    for kind, name in (("Node", node), ("Namespace", namespace)):
        if name:
            try:
                index, _ = await locate(clusters.indexes.among(cluster), [[kind]], None, name)
                cluster = index.cluster.name
            except Forbidden:
                continue
    return View(clusters.indexes.one(cluster))


async def list_objects(clusters: Clusters, args: ListObjects) -> Listing:
    view, kind, entries = await (_built_in if args.kind in get_args(Kind) else _custom)(clusters, args)
    if args.environment:
        scope = Scope(clusters, args)
        entries = [entry for entry in entries if scope.holds(view.cluster.name, entry.home)]
    if args.status:
        entries = [entry for entry in entries if _has_status(entry, args.status)]
    unhealthy = [entry for entry in entries if not entry.healthy]
    matching = unhealthy if args.unhealthy else entries
    return Listing(
        cluster=view.cluster.name,
        kind=kind,
        rows=[entry.row() for entry in unhealthy_first(matching, ROWS_SHOWN)],
        total=len(entries),
        unhealthy=len(unhealthy),
        statuses=Counter(entry.status for entry in entries),
        unseen=sorted(view.unseen),
        cut=len(matching) > ROWS_SHOWN,
    )


async def _built_in(clusters: Clusters, args: ListObjects) -> tuple[View, str, list[Entry]]:
    namespace = args.namespace if RESOURCES[args.kind].namespaced else None
    if args.owner:
        index, owner = await locate(clusters.indexes.among(args.cluster), _OWNERS, namespace, args.owner)
        view = View(index)
        entries = await _belonging(view, args.kind, owner)
    else:
        view = await _view(clusters, args.cluster, namespace, args.node)
        entries = await view.index.entries(args.kind, namespace)
    if args.labels:  # the index keeps no labels
        labelled = view.cluster.each(args.kind, namespace, labels=parsed_selector(args.labels))
        names = {(obj["metadata"].get("namespace"), obj["metadata"]["name"]) async for obj in labelled}
        entries = [entry for entry in entries if (entry.namespace, entry.name) in names]
    if args.node:
        entries = await _on_node(view, entries, args.node)
    return view, args.kind, await view.judged(entries)


async def _custom(clusters: Clusters, args: ListObjects) -> tuple[View, str, list[Entry]]:
    view = await _view(clusters, args.cluster, args.namespace)
    kind = await view.cluster.discovery.named(args.kind)
    if not kind.is_custom:  # by its plural or its short name
        return await _built_in(clusters, args.model_copy(update={"kind": kind.name}))
    if args.owner or args.node:
        raise Refused(f"A list of {code(kind.full_name)} cannot be narrowed to a workload or a node.")
    labels = parsed_selector(args.labels) if args.labels else None
    return view, kind.name, await custom.entries(view.cluster, kind, args.namespace, labels)


def _has_status(entry: Entry, wanted: str) -> bool:
    """By any word of its status, a column such as a Service's type, or how a container last ended."""
    cells = (value for value in entry.columns.values() if isinstance(value, str) and value[:1].isupper())
    own = {word.lower() for word in (*re.split("[,:]", entry.status), *cells, *entry.last_ends)}
    if entry.kind == "Pod":
        own.add("ready" if entry.healthy and entry.status == "Running" else "notready")
    return own.isdisjoint(wanted.removeprefix("!").lower().split(",")) == wanted.startswith("!")


async def describe_object(clusters: Clusters, args: Describe) -> Description:
    if args.kind and args.kind not in get_args(Kind):
        cluster = (await _view(clusters, args.cluster, args.namespace)).cluster
        kind = await cluster.discovery.named(args.kind)
        if kind.is_custom:
            return await custom.describe(cluster, kind, args.namespace, args.name)
        args = args.model_copy(update={"kind": kind.name})
    tiers: Sequence[Sequence[str]] = [[args.kind]] if args.kind else _ANY
    index, entry = await locate(clusters.indexes.among(args.cluster), tiers, args.namespace, args.name)
    return await describe(View(index), await index.cluster.get(entry.kind, entry.namespace, entry.name))


async def logs(clusters: Clusters, args: Logs) -> Log:
    index, entry = await locate(clusters.indexes.among(args.cluster), _RUNNING, args.namespace, args.name)
    view = View(index)
    for candidate in [entry] if entry.kind == "Pod" else await view.pods(entry):
        if pod := await index.cluster.get_or_none("Pod", args.namespace, candidate.name):
            return await read_log(index.cluster, pod, args)
    for kind in view.unseen:
        await index.entries(kind, args.namespace)  # raises, and names the permission
    raise NotFound(f"The {entry.kind} {code(entry.name)} has no pod now, and so no log.")


async def events(clusters: Clusters, args: Events) -> EventList:
    if args.name:
        events = await _events_about(clusters, args, args.name)
    else:
        view = await _view(clusters, args.cluster, args.namespace)
        events = await view.index.entries("Event", args.namespace)
    shown = nsmallest(EVENTS_SHOWN, events, key=lambda e: (e.healthy, -e.at.timestamp(), e.name))
    return EventList(
        events=[_event(entry) for entry in shown], total=len(events), cut=len(events) > len(shown)
    )


async def _events_about(clusters: Clusters, args: Events, name: str) -> list[Entry]:
    try:
        index, entry = await locate(clusters.indexes.among(args.cluster), _ANY, args.namespace, name)
    except NotFound:
        # Events outlive their object, and may be all that is left of a pod.
        view = await _view(clusters, args.cluster, args.namespace)
        if events := await view.index.entries("Event", args.namespace, owner=name):
            return events
        raise
    if entry.kind == "Namespace":
        return await index.entries("Event", name)
    view = View(index)
    family = [entry, *await view.pods(entry)]
    for kind in ("Job", "HorizontalPodAutoscaler"):
        family += (await view.children(kind, [entry]))[entry]
    subjects = {(each.kind, each.name) for each in family} | {("ReplicaSet", name)}
    events = await index.entries("Event", entry.namespace, owner={name for _, name in subjects})
    return [event for event in events if (event.owner_kind, event.owner) in subjects]


async def cluster_info(clusters: Clusters, args: InCluster) -> ClusterInfo:
    view = View(clusters.indexes.one(args.cluster))
    version = await view.cluster.version()
    nodes = await view.judged(await view.visible("Node", None))
    namespaces = sorted(entry.name for entry in await view.visible("Namespace", None))
    return ClusterInfo(
        cluster=view.cluster.name,
        version=version,
        nodes=[node.row() for node in unhealthy_first(nodes, ROWS_SHOWN)],
        total_nodes=len(nodes),
        namespaces=namespaces[:ROWS_SHOWN],
        total_namespaces=len(namespaces),
        total_pods=len(await view.visible("Pod", None)),
        unseen=sorted(view.unseen),
        cut=max(len(nodes), len(namespaces)) > ROWS_SHOWN,
    )


async def rollout_status(clusters: Clusters, args: OnWorkload) -> Rollout:
    kinds = [args.kind] if args.kind else WITH_ROLLOUTS
    index, entry = await locate(clusters.indexes.among(args.cluster), [kinds], args.namespace, args.name)
    return rollout(await index.cluster.get(entry.kind, args.namespace, args.name))


async def _belonging(view: View, kind: str, owner: Entry) -> list[Entry]:
    if kind == owner.kind:
        return [owner]
    if kind in ("Service", "PodDisruptionBudget", "PersistentVolumeClaim"):
        description = await describe(view, await view.cluster.get(owner.kind, owner.namespace, owner.name))
        related = {row.name for row in description.related if row.kind == kind}
        return [entry for entry in await view.index.entries(kind, owner.namespace) if entry.name in related]
    owners = {owner.name}
    if kind == "Pod" and owner.kind == "CronJob":
        owners = {job.name for job in await view.index.entries("Job", owner.namespace, owner=owners)}
    return await view.index.entries(kind, owner.namespace, owner=owners)


async def _on_node(view: View, entries: list[Entry], node: str) -> list[Entry]:
    """The node itself, the pods that run there, and whatever owns one."""
    there: set[tuple[str | None, ...]] = {("Node", None, node)}
    for pod in await view.index.entries("Pod"):
        if pod.node == node:
            there |= {("Pod", pod.namespace, pod.name), (pod.owner_kind, pod.namespace, pod.owner)}
    return [entry for entry in entries if (entry.kind, entry.namespace, entry.name) in there]


def _event(entry: Entry) -> Event:
    return Event(
        type=entry.status,
        reason=str(entry.columns["REASON"]),
        message=str(entry.columns["MESSAGE"]),
        kind=entry.owner_kind or "",
        namespace=entry.namespace,
        name=str(entry.columns["OBJECT"]),
        count=int(str(entry.columns["COUNT"])),
        at=entry.at,
    )


READERS: list[Reader[Clusters, Any, Any]] = [
    Reader(LIST, list_objects, touches=named_place, withhold=withholding.listing),
    Reader(DESCRIBE, describe_object, touches=described_place, withhold=withholding.description),
    Reader(LOGS, logs, touches=named_place, withhold=nothing_to_withhold),
    Reader(EVENTS, events, touches=named_place, withhold=withholding.events),
    Reader(CLUSTER_INFO, cluster_info, touches=named_place, withhold=withholding.cluster_info),
    Reader(ROLLOUT_STATUS, rollout_status, touches=named_place, withhold=nothing_to_withhold),
]
