"""Clearing away the evicted and failed pods that the preview listed, and no others.

They are evicted, which deletes a pod that has ended at once, whatever its disruption budget says. So the
account needs no right to delete pods.
"""

from contextlib import suppress
from typing import cast

from interlock_contracts.actions.repairs import CLEAN_PODS, InNamespace
from interlock_contracts.markdown import code, counted, listed
from interlock_executor.domain.assessment import Assessment, Change, Facts, Preview, Resource
from interlock_executor.domain.errors import NotFound, PartlyApplied, Refused, Stale, Unavailable, Uncertain
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.entries import Entry, entry_of
from interlock_executor.targets.kubernetes.errors import Conflict
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes.base import (
    ClusterHandler,
    Permission,
    check_deadline,
    needs,
    try_dry_run,
)
from interlock_executor.targets.kubernetes.writes.verification import is_leaving, pending

MOST = 2000
_BETWEEN_CHECKS = 50  # pods deleted before it asks again whether it may go on


async def _failed(cluster: Cluster, namespace: str) -> list[Object]:
    return [pod async for pod in cluster.each("Pod", namespace, fields={"status.phase": "Failed"})]


async def _known_as(cluster: Cluster, namespace: str, pods: list[Entry]) -> list[str]:
    """For each pod, the name that a rule of the policy would use. One list of Jobs serves them all."""
    cronjobs = {}
    if any(pod.owner_kind == "Job" for pod in pods):
        cronjobs = {
            job["metadata"]["name"]: entry_of(job).owner async for job in cluster.each("Job", namespace)
        }
    return [(pod.owner_kind == "Job" and cronjobs.get(pod.owner)) or pod.owner or pod.name for pod in pods]


def _previewed(action: Approved[InNamespace]) -> list[str]:
    return cast(list[str], action.assessment.memo["uids"])


def _progress(action: Approved[InNamespace], left: int) -> str:
    total = len(_previewed(action))
    return f"{total - left} of {counted(total, 'pod')} have gone. Ask again for the rest."


class CleanPods(ClusterHandler[InNamespace]):
    write = CLEAN_PODS
    watched = False
    permissions = (Permission("", "pods/eviction", ("create",)), *needs("list", "Pod", "Job"))

    async def resolve(self, args: InNamespace) -> InNamespace:
        cluster = await self.clusters.holding(args.cluster, args.namespace)
        return args.model_copy(update={"cluster": cluster.name})

    async def assess(self, args: InNamespace) -> Assessment:
        cluster, namespace = self.clusters.pick(args.cluster), args.namespace
        found = [pod for pod in await _failed(cluster, namespace) if not is_leaving(pod)]
        if len(found) > MOST:
            command = f"kubectl -n {namespace} delete pods --field-selector=status.phase=Failed"
            raise Refused(f"{len(found)} pods have failed, and I delete {MOST} at most. Run {code(command)}.")
        pods, uids = [*map(entry_of, found)], [pod["metadata"]["uid"] for pod in found]
        warnings = ["This changes nothing: no pod there has failed."]
        if pods:
            warnings = ["Their logs go with them, and there is no undo."]
            with suppress(NotFound, Conflict):
                warnings += await try_dry_run(cluster.evict(namespace, pods[0].name, uids[0], dry_run=True))
        names = await _known_as(cluster, namespace, pods)
        return Assessment(
            target=Resource(
                id=f"kubernetes:{cluster.name}/{namespace}/failed pods",
                cluster=cluster.name,
                namespace=namespace,
            ),
            preview=Preview(
                summary=f"Delete {counted(len(pods), 'evicted or failed pod')} in {code(namespace)}"
                + (f", of {listed(sorted(names))}." if pods else "."),
                changes=[Change(path=f"pods[{pod.name}]", before=pod.status, after=None) for pod in pods],
                warnings=warnings,
            ),
            basis={},  # Pods come and go, and its own progress must not make it stale. The UIDs bound it.
            facts=Facts(
                evicted_pods=[[namespace, p.name, name] for p, name in zip(pods, names, strict=True)]
            ),
            memo={"uids": uids},
        )

    async def apply(self, action: Approved[InNamespace]) -> bool:
        if not _previewed(action):
            return False
        if not (left := [pod for pod in await self._left(action) if not is_leaving(pod)]):
            raise Stale("The pods that were previewed have already gone.")
        cluster = self.clusters.pick(action.args.cluster)
        for done, metadata in enumerate(pod["metadata"] for pod in left):
            try:
                if done and not done % _BETWEEN_CHECKS and (reason := await action.interrupted()):
                    raise Refused(reason)
                check_deadline(action)
                with suppress(NotFound, Conflict):  # It has gone, and its name may be another pod's.
                    await cluster.evict(action.args.namespace, metadata["name"], metadata["uid"])
            except (Refused, Unavailable) as error:
                if not done:
                    raise
                # Either of these would claim that nothing was changed.
                halfway = PartlyApplied if isinstance(error, Refused) else Uncertain
                raise halfway(f"{_progress(action, len(left) - done)} {error}") from error
        return True

    async def landed(self, action: Approved[InNamespace]) -> Landed:
        return Landed.YES if all(map(is_leaving, await self._left(action))) else Landed.NO

    async def progress(self, action: Approved[InNamespace]) -> str | None:
        left = len(await self._left(action))
        return _progress(action, left) if left < len(_previewed(action)) else None

    async def verify(self, action: Approved[InNamespace]) -> Health:
        if left := await self._left(action):
            return pending(f"Still terminating: {listed(pod['metadata']['name'] for pod in left)}.")
        return Health(state="healthy", detail="The pods have gone.")

    async def _left(self, action: Approved[InNamespace]) -> list[Object]:
        uids = set(_previewed(action))
        failed = await _failed(self.clusters.pick(action.args.cluster), action.args.namespace)
        return [pod for pod in failed if pod["metadata"]["uid"] in uids]
