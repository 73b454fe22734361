"""Running a runbook's command once, as a Job from a workload's pod template."""

import shlex
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from interlock_contracts.actions.kubernetes import LOGS
from interlock_contracts.actions.runbooks import RUN_TASK, RunTask
from interlock_contracts.markdown import code, listed
from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Preview
from interlock_executor.domain.errors import NotFound, Stale
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Conflict, Forbidden
from interlock_executor.targets.kubernetes.kinds import WORKLOADS, Object
from interlock_executor.targets.kubernetes.selectors import pod_selector, selects
from interlock_executor.targets.kubernetes.writes import admission, job_runs
from interlock_executor.targets.kubernetes.writes.base import (
    MARKER,
    ClusterHandler,
    check_deadline,
    fingerprint,
    needs,
    resource_of,
    title,
    try_dry_run,
)
from interlock_executor.targets.kubernetes.writes.containers import pick_container
from interlock_executor.targets.kubernetes.writes.task_pods import claims_of, task_template

# ReplicaSets stand for the Deployments, and for any other controller that makes them.
_SELECTING = ("Service", "ReplicaSet", "StatefulSet", "DaemonSet", "PodDisruptionBudget")
_KEPT = timedelta(days=7)  # a Job that has ended, for the sake of its log
_LOG_LINES = 20


class StartTask(ClusterHandler[RunTask]):
    write = RUN_TASK
    watched = False  # A Job that has ended stays so.
    permissions = (
        *needs("get", *WORKLOADS),
        *needs("list", *_SELECTING, "NetworkPolicy"),
        *needs("create get patch", "Job"),
        *admission.PERMISSIONS,
    )

    async def resolve(self, args: RunTask) -> RunTask:
        cluster, workload = await self.clusters.workload(args.cluster, args.kind, args.namespace, args.name)
        container = pick_container(workload, args.container)["name"]
        return args.model_copy(
            update={"cluster": cluster.name, "kind": workload["kind"], "container": container}
        )

    async def assess(self, args: RunTask) -> Assessment:
        cluster = self.clusters.pick(args.cluster)
        workload = await cluster.get(str(args.kind), args.namespace, args.name)
        job, basis = await _job(cluster, workload, args, uuid4()), _basis(workload, args)
        warnings = await _outside_network_policies(cluster, workload, job)
        if claims := claims_of(workload):
            warnings.append(f"The task does not get {listed(claims)}, which belongs to each replica.")
        warnings += await try_dry_run(_rehearse(cluster, job))
        warnings += await admission.check(cluster, admission.NewPods(job, 1))
        target, command = (
            resource_of(cluster, workload["kind"], args.namespace, args.name),
            shlex.join(args.command),
        )
        shown = {"command": command, "image": basis["image"]} | {f"env.{n}": v for n, v in args.env.items()}
        return Assessment(
            # The workload is not changed, so two different tasks of one workload are two targets.
            target=target.model_copy(update={"id": f"{target.id}/task/{fingerprint(args.model_dump())}"}),
            preview=Preview(
                summary=f"Run {code(command)} once, as a Job from the pod template of {title(workload)}.",
                changes=[Change(path=path, before=None, after=value) for path, value in shown.items()],
                warnings=warnings,
            ),
            basis=basis,
        )

    async def apply(self, action: Approved[RunTask]) -> None:
        args, cluster = action.args, self.clusters.pick(action.args.cluster)
        if await self._job_of(action):
            return
        workload = await cluster.get_or_none(str(args.kind), args.namespace, args.name)
        if workload is None or _basis(workload, args) != action.assessment.basis:
            raise Stale(f"The {args.kind} {code(args.name)} has changed since the preview.")
        job = await _job(cluster, workload, args, action.id)
        await job_runs.check_may_patch(cluster, job)
        check_deadline(action)
        try:
            await cluster.create("Job", args.namespace, job)
        except Conflict:
            if not await self._job_of(action):  # or else an earlier request got there first
                raise

    async def landed(self, action: Approved[RunTask]) -> Landed:
        return Landed.YES if await self._job_of(action) else Landed.NO

    async def verify(self, action: Approved[RunTask]) -> Health:
        args, cluster = action.args, self.clusters.pick(action.args.cluster)
        if (job := await self._job_of(action)) is None:
            raise NotFound("The Job was deleted before its end was seen.")
        age = datetime.now(UTC) - action.started_at
        end = await _success(cluster, job, args) or job_runs.end_of(job)
        health = end or await job_runs.progress(cluster, job, age)
        if end or job_runs.is_overdue(health, age):
            await job_runs.release(cluster, job)
        log = args.model_dump(include={"cluster", "namespace", "container"})
        log |= {"name": job["metadata"]["name"], "lines": _LOG_LINES}
        return end.model_copy(update={"log": ActionRequest(name=LOGS.name, args=log)}) if end else health

    async def let_go(self, action: Approved[RunTask]) -> None:
        if job := await self._job_of(action):
            await job_runs.release(self.clusters.pick(action.args.cluster), job)

    async def _job_of(self, action: Approved[RunTask]) -> Object | None:
        args = action.args
        return await job_runs.job_of(self.clusters.pick(args.cluster), args.namespace, args.name, action.id)


def _basis(workload: Object, args: RunTask) -> JsonObject:
    """Not the whole template: an earlier step of the same runbook may restart it, or set a variable."""
    return {
        "uid": workload["metadata"]["uid"],
        "image": pick_container(workload, args.container)["image"],
        "service account": workload["spec"]["template"]["spec"].get("serviceAccountName"),
    }


async def _job(cluster: Cluster, workload: Object, args: RunTask, action_id: UUID) -> Object:
    selecting = [each for kind in _SELECTING async for each in cluster.each(kind, args.namespace)]
    template = task_template(workload, args, filter(None, map(pod_selector, selecting)))
    return {
        "kind": "Job",
        "metadata": {
            "namespace": args.namespace,
            "name": job_runs.job_name(args.name, action_id),
            "annotations": {MARKER: str(action_id)},
            "finalizers": [job_runs.FINALIZER],
        },
        "spec": {
            "template": template,
            "backoffLimit": 0,  # A second pod would run the command again.
            "activeDeadlineSeconds": args.timeout_seconds,
            "ttlSecondsAfterFinished": int(_KEPT.total_seconds()),
        },
    }


async def _rehearse(cluster: Cluster, job: Object) -> None:
    await cluster.create("Job", job["metadata"]["namespace"], job, dry_run=True)
    await job_runs.check_may_patch(cluster, job)


async def _outside_network_policies(cluster: Cluster, workload: Object, job: Object) -> list[str]:
    ours, theirs = (obj["spec"]["template"]["metadata"].get("labels", {}) for obj in (job, workload))
    try:
        policies = [each async for each in cluster.each("NetworkPolicy", job["metadata"]["namespace"])]
    except Forbidden as error:
        return [f"Its pod was not checked against NetworkPolicies. {error}"]
    return [
        f"The {title(policy)} selects the workload's pods, but not the task's, which lacks their labels."
        for policy in policies
        if selects(selector := policy["spec"].get("podSelector", {}), theirs) and not selects(selector, ours)
    ]


async def _success(cluster: Cluster, job: Object, args: RunTask) -> Health | None:
    """A sidecar that a mesh injects may keep the Job open after the command has ended."""
    async for pod in cluster.each("Pod", args.namespace, labels=job["spec"]["selector"]):
        for container in pod["status"].get("containerStatuses", []):
            ended = container.get("state", {}).get("terminated", {})
            if container["name"] == args.container and ended.get("exitCode") == 0:
                return Health(state="healthy", detail=f"The Job {code(job['metadata']['name'])} completed.")
    return None
