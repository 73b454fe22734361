"""`inventory.list`: every object of some kinds in a place. It asks the API server, so none is missing."""

from interlock_contracts.actions.candidates import CANDIDATES, Candidate, Candidates, ListCandidates
from interlock_executor.domain.reader import Reader
from interlock_executor.targets.environments import Survey
from interlock_executor.targets.kubernetes import argo, withholding
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.find import found_of
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import Object, pod_template, references
from interlock_executor.targets.kubernetes.scope import Scope
from interlock_executor.targets.kubernetes.selectors import pod_selector

MOST = 1000


async def list_candidates(clusters: Clusters, args: ListCandidates) -> Candidates:
    scope, found = Scope(clusters, args), list[Candidate]()
    async for index, obj in scope.objects([*dict.fromkeys(args.kinds)], failed_pods=args.failed):
        candidate = _candidate(index, await argo.completed(index.cluster, obj), scope.survey)
        # A Deployment behind a `workloadRef` is no application: its Rollout is.
        if "deletionTimestamp" not in obj["metadata"] and not candidate.template_of:
            found.append(candidate)
        if len(found) > MOST:
            return Candidates(objects=found[:MOST], cut=True)
    return Candidates(objects=found)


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
