"""`inventory.list`: every object of some kinds in a place. It asks the API server, so none is missing."""

from collections.abc import AsyncIterator

from interlock_contracts.actions.candidates import CANDIDATES, Candidate, Candidates, ListCandidates
from interlock_executor.domain.reader import Reader
from interlock_executor.targets.environments import Survey
from interlock_executor.targets.kubernetes import withholding
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.find import found_of
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import RESOURCES, Object, pod_template, references
from interlock_executor.targets.kubernetes.selectors import pod_selector

MOST = 1000
_FEW_NAMESPACES = 10  # with more, one list of the whole cluster costs less


async def list_candidates(clusters: Clusters, args: ListCandidates) -> Candidates:
    survey = clusters.survey()
    found: list[Candidate] = []
    for index in clusters.indexes.among(args.cluster):
        async for obj in _objects(index, args, survey):
            candidate = _candidate(index, obj, survey)
            if args.environment in (None, *candidate.environments):
                found.append(candidate)
            if len(found) > MOST:
                return Candidates(objects=found[:MOST], cut=True)
    return Candidates(objects=found)


async def _objects(index: Index, args: ListCandidates, survey: Survey) -> AsyncIterator[Object]:
    scopes = _scopes(index, args, survey)
    for kind in dict.fromkeys(args.kinds):
        fields = {"status.phase": "Failed"} if args.failed and kind == "Pod" else None
        for scope in scopes if RESOURCES[kind].namespaced else [None] * bool(scopes):
            async for obj in index.cluster.each(kind, scope, fields=fields):
                if "deletionTimestamp" not in obj["metadata"]:
                    yield obj


def _scopes(index: Index, args: ListCandidates, survey: Survey) -> list[str | None]:
    """The namespaces to list; None is all of them."""
    cluster = index.cluster
    if args.namespace:
        is_elsewhere = cluster.namespaces and args.namespace not in cluster.namespaces and not args.cluster
        return [] if is_elsewhere else [args.namespace]
    # A cluster that has never been reached may hold a part of any environment.
    if not args.environment or (index.fault and not index.namespaces):
        return [None]
    inside = [name for name in sorted(index.namespaces) if args.environment in survey.of(cluster.name, name)]
    return [None] if len(inside) > _FEW_NAMESPACES else [*inside]


def _candidate(index: Index, obj: Object, survey: Survey) -> Candidate:
    entry, spec, template = entry_of(obj), obj.get("spec", {}), pod_template(obj)
    is_claim = obj["kind"] == "PersistentVolumeClaim"
    return Candidate(
        **dict(found_of(index, entry, survey)),
        healthy=entry.healthy,
        status=entry.status,
        node=entry.node,
        own_labels=obj["metadata"].get("labels", {}),
        pod_labels=template.get("metadata", {}).get("labels") or {},
        selector=((pod_selector(obj) if spec else None) or {}).get("matchLabels", {}),
        uses=sorted(set(references(template.get("spec")))),
        amounts=spec["resources"]["requests"] if is_claim else spec.get("hard", {}),
    )


READER = Reader(CANDIDATES, list_candidates, touches=withholding.named_place, withhold=withholding.candidates)
