"""What a workload's last rollout changed."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.releases.history import Revision

Difference = tuple[str, Any, Any]  # a field, with its old and new values, which may be credentials

# Labels and annotations that change nothing in how a pod runs.
_BOOKKEEPING = re.compile(
    r"""
    (.*[/._-])?(restart(ed)?|(re)?deploy(ed)?)([._-]?(at|on|time))?  # only there to replace the pods
    | (.*/)?(timestamp|date|rollme)
    | (.*/)?(app[._-]?)?version | (helm\.sh/)?chart | .*/change-cause | pod-template-hash  # follow a release
    | kubectl\.kubernetes\.io/.+ | (.+\.)?interlock\.dev/.+  # notes for tools
    """,
    re.VERBOSE | re.IGNORECASE,
)


def image_field(container: str) -> str:
    return f"containers[{container}].image"


def last_rollout(template: Object, revisions: Sequence[Revision]) -> list[str] | None:
    """The fields that the latest rollout changed, passing over those that only restarted the pods.

    Empty if there has been none since the workload was created. None if the cluster has forgotten it.
    """
    if earlier := before_last_rollout(template, revisions):
        return _changes(earlier.template, template)
    return None if min((revision.number for revision in revisions), default=1) > 1 else []


def before_last_rollout(template: Object, revisions: Sequence[Revision]) -> Revision | None:
    differing = (revision for revision in revisions if _changes(revision.template, template))
    return max(differing, key=lambda revision: revision.number, default=None)


def differences(old: Object, new: Object) -> Iterator[Difference]:
    """Between two pod templates."""
    yield from _differences(old["spec"], new["spec"], "")
    yield from ((f"{section}[{key}]", before, after) for section, key, before, after in _marks(old, new))


def _changes(old: Object, new: Object) -> list[str]:
    # If the pod's spec changed, ignore labels and annotations, since release tools rewrite them every time.
    if in_spec := [path for path, _, _ in _differences(old["spec"], new["spec"], "")]:
        return in_spec
    # Otherwise report them: a changed ConfigMap may show only as a new `checksum/config` annotation.
    return [f"{section}[{key}]" for section, key, _, _ in _marks(old, new) if not _BOOKKEEPING.fullmatch(key)]


def _marks(old: Object, new: Object) -> Iterator[tuple[str, str, str | None, str | None]]:
    for section in ("labels", "annotations"):
        before, after = (each.get("metadata", {}).get(section) or {} for each in (old, new))
        for key in before | after:
            if before.get(key) != after.get(key):
                yield section, key, before.get(key), after.get(key)


def _differences(old: Any, new: Any, path: str) -> Iterator[Difference]:
    if old == new:
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif (before := _by_name(old)) is not None and (after := _by_name(new)) is not None:
        for name in before | after:
            if name in before and name in after and path in ("containers", "initContainers"):
                yield from _differences(before[name], after[name], f"{path}[{name}]")
            elif before.get(name) != after.get(name):
                yield f"{path}[{name}]", before.get(name), after.get(name)
        if before.keys() == after.keys() and list(before) != list(after) and path == "initContainers":
            yield path, list(before), list(after)  # they run in their order
    else:
        yield path, old, new


def _by_name(items: Any) -> dict[str, Object] | None:
    """A list such as `env` or `volumes`, by the names of its items. None for anything else."""
    if not isinstance(items, list | None):
        return None
    named = {item["name"]: item for item in items or [] if isinstance(item, dict) and "name" in item}
    return named if len(named) == len(items or []) else None
