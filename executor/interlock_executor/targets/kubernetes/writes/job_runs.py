"""A Job that a write starts: its name, its health, and the finalizer that keeps it as proof that it ran."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from interlock_contracts.markdown import code
from interlock_executor.common.text import shorten
from interlock_executor.domain.errors import NotFound
from interlock_executor.domain.handler import Health
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.health import condition, job_status, pod_status
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.managers import INSTANCE
from interlock_executor.targets.kubernetes.writes.base import MARKER, annotations
from interlock_executor.targets.kubernetes.writes.verification import (
    is_leaving,
    pending,
    trouble,
    unhealthy,
    waiting_for_room,
)

FINALIZER = "interlock.dev/outcome"
WELL_STARTED = timedelta(minutes=4)  # within the time that the pipeline gives a verification
LONGEST_HOLD = timedelta(hours=23)  # the pipeline stops looking after a day

_TRACKING = (INSTANCE, "argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id")


def name_prefix(source: str) -> str:
    return source[:50].rstrip("-.") + "-"  # a Job's name has 63 characters at most


def job_name(source: str, action_id: UUID) -> str:
    return name_prefix(source) + action_id.hex[-12:]


def untracked(marks: dict[str, str]) -> dict[str, str]:
    """Argo CD prunes what carries its mark and is not in Git."""
    return {key: value for key, value in marks.items() if key not in _TRACKING}


async def job_of(cluster: Cluster, namespace: str, source: str, action_id: UUID) -> Object | None:
    job = await cluster.get_or_none("Job", namespace, job_name(source, action_id))
    return job if job and annotations(job).get(MARKER) == str(action_id) else None


def end_of(job: Object) -> Health | None:
    name = code(job["metadata"]["name"])
    if job_status(job) == "Complete":
        return Health(state="healthy", detail=f"The Job {name} completed.")
    if failure := condition(job, "Failed") or condition(job, "FailureTarget"):
        return unhealthy(
            f"The Job {name} failed: {code(shorten(failure.get('message') or failure['reason']))}"
        )
    return unhealthy(f"The Job {name} was deleted before it ended.") if is_leaving(job) else None


async def progress(cluster: Cluster, job: Object, age: timedelta) -> Health:
    name = code(job["metadata"]["name"])
    found = cluster.each("Pod", job["metadata"]["namespace"], labels=job["spec"]["selector"])
    pods = [pod async for pod in found if pod["status"]["phase"] != "Failed"]  # The Job may retry those.
    if fault := next(filter(None, map(trouble, pods)), None):
        return unhealthy(fault)
    if waiting := await waiting_for_room(cluster, pods):
        return waiting
    if (
        age > WELL_STARTED
        and any(pod_status(pod) == "Running" for pod in pods)
        and not job["status"].get("failed")
    ):
        detail = f"The Job {name} is still running, with no failure so far."
        return Health(state="healthy", detail=detail, finished=False)
    return pending(f"The Job {name} has not finished.")


def is_overdue(health: Health, age: timedelta) -> bool:
    """True if an alarm is due. No further check is then certain to come, so the Job must be released."""
    hold = {"pending": health.patience - timedelta(seconds=30), "healthy": LONGEST_HOLD}
    return age > hold.get(health.state, timedelta())


async def check_may_patch(cluster: Cluster, obj: Object, subresource: str | None = None) -> None:
    address = obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]
    with suppress(NotFound):  # The permission is checked before the object is looked up.
        await cluster.patch(*address, {}, subresource=subresource, dry_run=True)


async def release(cluster: Cluster, job: Object) -> None:
    metadata, patch = job["metadata"], {"metadata": {"$deleteFromPrimitiveList/finalizers": [FINALIZER]}}
    if FINALIZER in metadata.get("finalizers", []):
        with suppress(NotFound):
            await cluster.patch("Job", metadata["namespace"], metadata["name"], patch)
