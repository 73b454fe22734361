"""The `release.*` reads. Each is about one workload."""

from typing import Any

from interlock_contracts.actions.kubernetes import OnContainer, OnWorkload
from interlock_contracts.actions.releases import (
    CURRENT_RELEASE,
    LAST_ROLLOUT,
    RELEASE_DIFF,
    RELEASE_HISTORY,
    SHOW_RELEASE,
    AtVersion,
    BetweenVersions,
    LastRollout,
    Release,
    ReleaseDiff,
    ReleaseHistory,
)
from interlock_executor.common.text import shorten
from interlock_executor.domain.reader import Reader, nothing_to_withhold
from interlock_executor.store.releases import Row
from interlock_executor.targets.kubernetes.health import rollout
from interlock_executor.targets.kubernetes.withholding import named_place
from interlock_executor.targets.kubernetes.writes.base import title
from interlock_executor.targets.releases.connector import Releases
from interlock_executor.targets.releases.history import Timeline
from interlock_executor.targets.releases.rollback import refusal
from interlock_executor.targets.releases.rollouts import image_field, last_rollout
from interlock_executor.targets.releases.tracking import images, revisions_of, timeline_of

SHOWN = 25


async def _timeline(releases: Releases, args: OnContainer) -> tuple[Timeline, Row, str]:
    cluster, workload = await releases.clusters.workload(args.cluster, args.kind, args.namespace, args.name)
    return *await timeline_of(releases.database, cluster, workload, args.container), title(workload)


async def _current(releases: Releases, args: OnContainer) -> Release:
    cluster, workload = await releases.clusters.workload(args.cluster, args.kind, args.namespace, args.name)
    _, live = await timeline_of(releases.database, cluster, workload, args.container)
    progress = rollout(workload)
    return _release(args, live).model_copy(
        update={"pods_behind": max(progress.desired - progress.updated, 0)}
    )


async def _show(releases: Releases, args: AtVersion) -> Release:
    timeline, live, whose = await _timeline(releases, args)
    return _release(args, timeline.named(args.version, whose) if args.version else live)


async def _history(releases: Releases, args: OnContainer) -> ReleaseHistory:
    cluster, workload = await releases.clusters.workload(args.cluster, args.kind, args.namespace, args.name)
    timeline, _ = await timeline_of(releases.database, cluster, workload, args.container)
    rows = timeline.rows
    return ReleaseHistory(
        releases=[_release(args, row, brief=True) for row in rows[:SHOWN]],
        earlier=[timeline.name_of(row) for row in timeline.earlier[:SHOWN]],
        refusal=await refusal(cluster, workload),
        total=len(rows),
        cut=len(rows) > SHOWN,
    )


async def _diff(releases: Releases, args: BetweenVersions) -> ReleaseDiff:
    timeline, live, whose = await _timeline(releases, args)
    new = timeline.named(args.new, whose) if args.new else live
    old = timeline.named(args.old, whose) if args.old else timeline.previous(whose, new)
    return ReleaseDiff(
        old=_release(args, old),
        new=_release(args, new),
        between=[_release(args, row, brief=True) for row in timeline.between(old, new)[:SHOWN]],
    )


async def _last_rollout(releases: Releases, args: OnWorkload) -> LastRollout:
    cluster, workload = await releases.clusters.workload(args.cluster, args.kind, args.namespace, args.name)
    changed = last_rollout(workload["spec"]["template"], await revisions_of(cluster, workload)) or []
    container = next((name for name in images(workload) if changed == [image_field(name)]), None)
    return LastRollout(changed=changed, image_of=container)


def _release(args: OnContainer, row: Row, *, brief: bool = False) -> Release:
    notes = shorten(row.notes) if brief and row.notes else row.notes
    return Release.model_validate(
        vars(row) | {"namespace": args.namespace, "name": args.name, "notes": notes}
    )


READERS: list[Reader[Releases, Any, Any]] = [
    Reader(CURRENT_RELEASE, _current, touches=named_place, withhold=nothing_to_withhold),
    Reader(SHOW_RELEASE, _show, touches=named_place, withhold=nothing_to_withhold),
    Reader(RELEASE_HISTORY, _history, touches=named_place, withhold=nothing_to_withhold),
    Reader(RELEASE_DIFF, _diff, touches=named_place, withhold=nothing_to_withhold),
    Reader(LAST_ROLLOUT, _last_rollout, touches=named_place, withhold=nothing_to_withhold),
]
