"""Running a CronJob now.

The Job belongs to its CronJob, whose history limit may delete it the moment that it ends. Yet it is the only
proof that the write ran, and how. So a finalizer holds it until that is noted on the CronJob.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID, uuid4

from interlock_contracts.actions.kubernetes import RUN_JOB, OnObject
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Preview
from interlock_executor.domain.errors import NotFound, Refused, Stale, TargetError, Unavailable
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.entries import CRONJOB_LABEL
from interlock_executor.targets.kubernetes.errors import Conflict
from interlock_executor.targets.kubernetes.health import job_status
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes import admission, job_runs
from interlock_executor.targets.kubernetes.writes.base import (
    MARKER,
    Permission,
    annotations,
    check_deadline,
    controller,
    fingerprint,
    needs,
    resource_of,
    title,
    try_dry_run,
)
from interlock_executor.targets.kubernetes.writes.cronjobs import CronJobHandler
from interlock_executor.targets.kubernetes.writes.patching import CONFLICTS

RUNS = "interlock.dev/runs"  # on the CronJob: by action, the end of its Job, or null if that was not seen
RUNS_KEPT = 20


class RunJob(CronJobHandler):
    write = RUN_JOB
    permissions = (
        *needs("get patch", "CronJob"),
        Permission("batch", "cronjobs/status", ("patch",)),
        *needs("create get list patch", "Job"),
        *admission.PERMISSIONS,
    )

    async def assess(self, args: OnObject) -> Assessment:
        cluster = self.clusters.pick(args.cluster)
        cronjob = await cluster.get("CronJob", args.namespace, args.name)
        job = _job(cronjob, uuid4())
        running = await _overlapping(cluster, cronjob, job)
        warnings = [f"This run would overlap with {listed(running)}."] if running else []
        if cronjob["spec"].get("suspend"):
            warnings.append("The CronJob is suspended. This runs it once all the same.")
        elif cronjob["spec"].get("concurrencyPolicy") == "Replace":
            warnings.append("If a scheduled run falls due before this one ends, it replaces this one.")
        warnings += await try_dry_run(_rehearse(cluster, cronjob, job))
        at_once = min(job["spec"].get("parallelism", 1), job["spec"].get("completions") or 10**6)
        warnings += await admission.check(cluster, admission.NewPods(job, at_once))
        return Assessment(
            target=resource_of(cluster, "CronJob", args.namespace, args.name),
            preview=Preview(
                summary=f"Run {title(cronjob)} once, now.",
                changes=[
                    Change(path="jobs", before=None, after=f"a new Job, {job_runs.name_prefix(args.name)}…")
                ],
                warnings=warnings,
            ),
            basis=_basis(cronjob),
        )

    async def apply(self, action: Approved[OnObject]) -> None:
        args, cluster = action.args, self.clusters.pick(action.args.cluster)
        # The Job first: it is noted on the CronJob before it can go.
        if await self._job_of(action):
            return
        cronjob = await self._cronjob_of(action)
        if cronjob and str(action.id) in _runs(cronjob):
            return
        if cronjob is None or _basis(cronjob) != action.assessment.basis:
            raise Stale(f"The CronJob {code(args.name)} has changed since the preview.")
        job = _job(cronjob, action.id)
        await _overlapping(cluster, cronjob, job)
        await _check_rights(cluster, cronjob, job)
        check_deadline(action)
        try:
            job = await cluster.create("Job", args.namespace, job)
        except Conflict:
            if not await self._job_of(action):  # or else an earlier request got there first
                raise
        else:
            with suppress(TargetError):  # The Job exists, and each check of its health tries this again.
                await _count_as_active(cluster, cronjob, job)

    async def landed(self, action: Approved[OnObject]) -> Landed:
        if await self._job_of(action):
            return Landed.YES
        if (cronjob := await self._cronjob_of(action)) is None:
            return Landed.UNKNOWABLE  # its Jobs went with it
        return Landed.YES if str(action.id) in _runs(cronjob) else Landed.NO

    async def verify(self, action: Approved[OnObject]) -> Health:
        cluster = self.clusters.pick(action.args.cluster)
        job, cronjob = await self._job_of(action), await self._cronjob_of(action)
        if job is None:
            if cronjob and (end := _runs(cronjob).get(str(action.id))):
                return Health.model_validate(end)
            raise NotFound("The Job was deleted before its end was seen.")
        age, end = datetime.now(UTC) - action.started_at, job_runs.end_of(job)
        health = end or await job_runs.progress(cluster, job, age)
        if cronjob and not end:
            await _count_as_active(cluster, cronjob, job)
        if end or job_runs.is_overdue(health, age):
            await _let_go(cluster, cronjob, job, end)
        return health

    async def let_go(self, action: Approved[OnObject]) -> None:
        job = await self._job_of(action)
        if job and job_runs.FINALIZER in job["metadata"].get("finalizers", []):
            cluster = self.clusters.pick(action.args.cluster)
            await _let_go(cluster, await self._cronjob_of(action), job, job_runs.end_of(job))

    async def _cronjob_of(self, action: Approved[OnObject]) -> Object | None:
        args = action.args
        found = await self.clusters.pick(args.cluster).get_or_none("CronJob", args.namespace, args.name)
        return found if found and found["metadata"]["uid"] == action.assessment.basis["uid"] else None

    async def _job_of(self, action: Approved[OnObject]) -> Object | None:
        args = action.args
        return await job_runs.job_of(self.clusters.pick(args.cluster), args.namespace, args.name, action.id)


async def _overlapping(cluster: Cluster, cronjob: Object, new: Object) -> list[str]:
    """Its runs that have not ended. Kubernetes checks `concurrencyPolicy` only for a scheduled run."""
    metadata = cronjob["metadata"]
    running = [
        job["metadata"]["name"]
        async for job in cluster.each("Job", metadata["namespace"])
        if job_status(job) in ("Running", "Suspended")
        and job["metadata"]["name"] != new["metadata"]["name"]
        and (
            (controller(job) or {}).get("uid") == metadata["uid"]
            or job["metadata"].get("labels", {}).get(CRONJOB_LABEL) == metadata["name"]
        )
    ]
    if running and cronjob["spec"].get("concurrencyPolicy") in ("Forbid", "Replace"):
        raise Refused(
            f"The `concurrencyPolicy` of {title(cronjob)} allows one run at a time, and "
            f"{listed(running)} is still going. Ask again when it has ended."
        )
    return running


async def _rehearse(cluster: Cluster, cronjob: Object, job: Object) -> None:
    await cluster.create("Job", job["metadata"]["namespace"], job, dry_run=True)
    await _check_rights(cluster, cronjob, job)


async def _check_rights(cluster: Cluster, cronjob: Object, job: Object) -> None:
    """Without these, the finalizer could never be taken off."""
    for obj, subresource in (cronjob, None), (cronjob, "status"), (job, None):
        await job_runs.check_may_patch(cluster, obj, subresource)


async def _count_as_active(cluster: Cluster, cronjob: Object, job: Object) -> None:
    """A scheduled run heeds only the Jobs in `status.active`. The controller takes ours out when it ends."""
    reference = {"apiVersion": "batch/v1", "kind": "Job"}
    reference |= {key: job["metadata"][key] for key in ("namespace", "name", "uid")}

    def patch_for(live: Object) -> Object | None:
        active = live.get("status", {}).get("active", [])
        if any(each["uid"] == reference["uid"] for each in active):
            return None
        return {"status": {"active": [*active, reference]}}

    if controller(job):
        await _update(cluster, cronjob, patch_for, "status")


async def _let_go(cluster: Cluster, cronjob: Object | None, job: Object, end: Health | None) -> None:
    action_id, outcome = annotations(job)[MARKER], end and end.model_dump(include={"state", "detail"})

    def patch_for(live: Object) -> Object | None:
        if (runs := _runs(live)).get(action_id, "absent") == outcome:
            return None
        latest = list((runs | {action_id: outcome}).items())[-RUNS_KEPT:]
        return {"metadata": {"annotations": {RUNS: json.dumps(dict(latest))}}}

    if cronjob:
        await _update(cluster, cronjob, patch_for)
    await job_runs.release(cluster, job)


async def _update(
    cluster: Cluster,
    cronjob: Object,
    patch_for: Callable[[Object], Object | None],
    subresource: str | None = None,
) -> None:
    for attempt in range(CONFLICTS):
        if (patch := patch_for(cronjob)) is None:
            return
        patch.setdefault("metadata", {})["resourceVersion"] = cronjob["metadata"]["resourceVersion"]
        try:
            await cluster.patch(*_address(cronjob), patch, style="merge", subresource=subresource)
            return
        except Conflict:
            await asyncio.sleep(0.05 * attempt)
            cronjob = await cluster.get(*_address(cronjob))
    raise Unavailable(f"{title(cronjob)} is changing too fast to be patched.")


def _address(obj: Object) -> tuple[str, str, str]:
    return obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]


def _runs(cronjob: Object) -> Object:
    with suppress(ValueError):
        if isinstance(runs := json.loads(annotations(cronjob).get(RUNS, "{}")), dict):
            return runs
    return {}


def _basis(cronjob: Object) -> JsonObject:
    return {"uid": cronjob["metadata"]["uid"], "job template": fingerprint(cronjob["spec"]["jobTemplate"])}


def _job(cronjob: Object, action_id: UUID) -> Object:
    template, (_, namespace, name) = cronjob["spec"]["jobTemplate"], _address(cronjob)
    marks = {MARKER: str(action_id), "cronjob.kubernetes.io/instantiate": "manual"}
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "uid": cronjob["metadata"]["uid"]}
    return {
        "kind": "Job",
        "metadata": {
            "namespace": namespace,
            "name": job_runs.job_name(name, action_id),
            "labels": job_runs.untracked(template.get("metadata", {}).get("labels", {}))
            | {CRONJOB_LABEL: name},
            "annotations": job_runs.untracked(annotations(template)) | marks,
            "ownerReferences": [owner | {"controller": True}],
            "finalizers": [job_runs.FINALIZER],
        },
        "spec": template["spec"],
    }
