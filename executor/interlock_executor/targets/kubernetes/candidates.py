"""`inventory.list`: every object of some kinds in a place. It asks the API server, so none is missing."""

from collections.abc import AsyncIterator, Iterator

from interlock_contracts.actions.candidates import CANDIDATES, Candidate, Candidates, ListCandidates
from interlock_executor.domain.reader import Reader
from interlock_executor.targets.environments import Survey
from interlock_executor.targets.kubernetes import withholding
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.find import found_of
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import RESOURCES, Object, pod_template
from interlock_executor.targets.kubernetes.selectors import pod_selector

MOST = 1000
_FEW_NAMESPACES = 10  # with more, one list of the whole cluster costs less

# The fields of a pod's spec that refer to an object, and where each has that object's name.
_REFERENCES = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef", "secretRef", "secretKeyRef"), ("name",)),
    "secret": ("secretName", "name"),
    "persistentVolumeClaim": ("claimName",),
}


async def list_candidates(clusters: Clusters, args: ListCandidates) -> Candidates:
    survey = clusters.environments.survey({name: each.namespaces for name, each in clusters.indexes.items()})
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
        uses=sorted(set(_references(template.get("spec")))),
        amounts=spec["resources"]["requests"] if is_claim else spec.get("hard", {}),
    )


def _references(part: object) -> Iterator[str]:
    if isinstance(part, list):
        for item in part:
            yield from _references(item)
    elif isinstance(part, dict):
        for field, value in part.items():
            if field in _REFERENCES and isinstance(value, dict):
                yield from (value[key] for key in _REFERENCES[field] if key in value)
            else:
                yield from _references(value)


READER = Reader(CANDIDATES, list_candidates, touches=withholding.named_place, withhold=withholding.candidates)
