"""Deleting a Job. The request names the Job's UID, so it can never hit one that is made again."""

from interlock_contracts.actions.kubernetes import OnObject
from interlock_contracts.actions.repairs import DELETE_JOB
from interlock_contracts.markdown import code, counted
from interlock_executor.domain.assessment import Assessment, Change, Facts, Owner, Preview
from interlock_executor.domain.errors import NotFound, Stale
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.errors import Conflict
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes.base import (
    ClusterHandler,
    check_deadline,
    needs,
    resource_of,
    title,
    try_dry_run,
)
from interlock_executor.targets.kubernetes.writes.owners import owner_of
from interlock_executor.targets.kubernetes.writes.verification import is_leaving, pending


async def _maker(cluster: Cluster, job: Object) -> Owner | None:
    """Whatever would make the Job again. That is often the purpose, so it only calls for approval."""
    if not (owner := await owner_of(cluster, job, {})):
        return None
    advice = f"A controller ({code(owner.controller)}) manages {title(job)}, and may run it again."
    return Owner(controller=owner.controller, advice=advice, reverts=False)


class DeleteJob(ClusterHandler[OnObject]):
    write = DELETE_JOB
    watched = False
    permissions = needs("get delete", "Job") + needs("list", "Pod")

    async def resolve(self, args: OnObject) -> OnObject:
        cluster, _ = await self.clusters.locate(args.cluster, ["Job"], args.namespace, args.name)
        return args.model_copy(update={"cluster": cluster.name})

    async def assess(self, args: OnObject) -> Assessment:
        cluster = self.clusters.pick(args.cluster)
        job = await cluster.get("Job", args.namespace, args.name)
        entry, uid = entry_of(job), job["metadata"]["uid"]
        cronjob = entry.owner if entry.owner_kind == "CronJob" else None
        maker = None if cronjob else await _maker(cluster, job)
        warnings = ["Its pods and their logs go with it, and there is no undo."]
        if active := job["status"].get("active"):
            warnings.insert(0, f"It is still running: this stops {counted(active, 'pod')} in mid-work.")
        warnings += [maker.advice] if maker else []
        warnings += await try_dry_run(cluster.delete("Job", args.namespace, args.name, uid, dry_run=True))
        target = resource_of(cluster, "Job", args.namespace, args.name)
        return Assessment(
            target=target.model_copy(update={"name": cronjob or args.name}),  # as a rule would name it
            preview=Preview(
                summary=f"Delete {title(job)}" + (f", of the CronJob {code(cronjob)}." if cronjob else "."),
                changes=[Change(path=f"jobs[{args.name}]", before=entry.status, after=None)],
                warnings=warnings,
            ),
            basis={"uid": uid},
            facts=Facts(owner=maker),
            memo={"selector": job["spec"]["selector"]},
        )

    async def apply(self, action: Approved[OnObject]) -> None:
        args, uid = action.args, str(action.assessment.basis["uid"])
        check_deadline(action)
        try:
            await self.clusters.pick(args.cluster).delete("Job", args.namespace, args.name, uid)
        except (NotFound, Conflict) as error:
            raise Stale(f"The Job {code(args.name)} that was previewed has already gone.") from error

    async def landed(self, action: Approved[OnObject]) -> Landed:
        job = await self._job(action)
        return Landed.NO if job and not is_leaving(job) else Landed.YES

    async def verify(self, action: Approved[OnObject]) -> Health:
        if await self._job(action):
            return pending("A finalizer still holds the Job.")
        selector = action.assessment.memo["selector"]
        assert isinstance(selector, dict)
        pods = self.clusters.pick(action.args.cluster).each("Pod", action.args.namespace, labels=selector)
        if left := len([pod async for pod in pods]):
            return pending(f"The Job has gone, and {counted(left, 'pod')} of it not yet.")
        return Health(state="healthy", detail="The Job and its pods have gone.")

    async def _job(self, action: Approved[OnObject]) -> Object | None:
        args = action.args
        job = await self.clusters.pick(args.cluster).get_or_none("Job", args.namespace, args.name)
        return job if job and job["metadata"]["uid"] == action.assessment.basis["uid"] else None
