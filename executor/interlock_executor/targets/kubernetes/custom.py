"""Lists and describes a kind that Interlock knows only from discovery.

Any field of such an object may hold a credential. So it shows no variables or other free-form settings at
all, and of the rest only short values that pass the filter for named values.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from interlock_contracts.actions.kubernetes import Description
from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Ambiguous, NotFound
from interlock_executor.domain.redaction import why_hidden
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.describe import ITEMS_SHOWN, annotations_of, conditions_of
from interlock_executor.targets.kubernetes.discovery import ServedKind
from interlock_executor.targets.kubernetes.entries import Entry
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.managers import TITLES, manager

_LONGEST_VALUE = 120
_FREE_FORM = re.compile(
    r"(?i)env(s|ironment|vars|iron)?$|(?<!meta)data$|values?(object)?$|var(iable)?s$|param(eter)?s$|substitute"
    r"|conf(ig|iguration)?s?$|properties$|settings$|headers$|arg(ument)?s$|command$|script$|patch|template"
)
_READY = ("Ready", "Available", "Healthy", "Synced", "Accepted", "Programmed", "Established", "Succeeded")
_BAD = re.compile(r"(?i)fail|error|degraded|unhealthy|notready|invalid|missing|lost|faulted")

Path = tuple[str, ...]


async def entries(
    cluster: Cluster, kind: ServedKind, namespace: str | None, labels: Object | None = None
) -> list[Entry]:
    return [_entry(kind, *row) async for row in cluster.rows(kind, namespace, labels=labels)]


async def describe(cluster: Cluster, kind: ServedKind, namespace: str | None, name: str) -> Description:
    rows = [row async for row in cluster.rows(kind, namespace, name=name)]
    if not rows:
        place = f" in {code(namespace)}" if namespace and kind.resource.namespaced else ""
        raise NotFound(f"There is no {kind.name} {code(name)}{place}. Check the name.")
    if len(rows) > 1:
        homes = ", ".join(code(obj["metadata"]["namespace"]) for obj, _ in rows[:10])
        raise Ambiguous(f"There is a {code(name)} in {homes}. Say which namespace.")
    obj, cells = rows[0]
    fields = {".".join(path): value for path, value in _fields(obj) if _may_show(path, value)}
    controller = manager(obj)
    return Description(
        cluster=cluster.name,
        row=_entry(kind, obj, cells).row(),
        conditions=conditions_of({"status": {"conditions": _conditions(obj)}}),
        labels=dict(islice(obj["metadata"].get("labels", {}).items(), ITEMS_SHOWN)),
        annotations={
            key: value
            for key, value in islice(annotations_of(obj).items(), ITEMS_SHOWN)
            if not why_hidden(key, value)
        },
        managed_by=TITLES[controller] if controller else None,
        details=dict(islice(fields.items(), ITEMS_SHOWN)),
        cut=len(fields) > ITEMS_SHOWN,
    )


def _entry(kind: ServedKind, obj: Object, cells: dict[str, object]) -> Entry:
    metadata = obj["metadata"]
    at = datetime.fromisoformat(metadata["creationTimestamp"])
    # A column does not say which field it shows, so its value is compared with those that are hidden.
    hidden, shown = set[str](), {"True", "False"}
    for path, value in _fields(obj):
        (shown if _may_show(path, value) else hidden).add(value)
    hidden = {value for value in hidden - shown if len(value) > 3}
    columns: dict[str, str | datetime] = {
        heading.upper(): text
        for heading, cell in cells.items()
        if heading not in ("Name", "Age", "Created At")
        and isinstance(cell, str | int | float)
        and _may_show((heading,), text := str(cell))
        and not any(value in text for value in hidden)
    }
    healthy, status = _state(obj)
    return Entry(
        kind.name, metadata.get("namespace"), metadata["name"], at, healthy, status, columns | {"AGE": at}
    )


def _status(obj: Object) -> Object:
    return status if isinstance(status := obj.get("status"), dict) else {}


def _conditions(obj: Object) -> list[Object]:
    """Those that have the usual form. No schema promises it."""
    found = _status(obj).get("conditions")
    return [
        {key: str(value) for key, value in each.items() if value is not None}
        for each in (found if isinstance(found, list) else [])
        if isinstance(each, dict) and each.get("type") and each.get("status") is not None
    ]


def _state(obj: Object) -> tuple[bool, str]:
    """By convention, a condition such as Ready says whether it works. Failing that, a phase does."""
    status, conditions = _status(obj), {each["type"]: each for each in _conditions(obj)}
    if main := next((conditions[name] for name in _READY if name in conditions), None):
        holds = main["status"] == "True"
        return holds, main["type"] if holds else f"Not{main['type']}"
    health = status.get("health")
    words = [
        health.get("status") if isinstance(health, dict) else health,
        *map(status.get, ("phase", "state")),
    ]
    word = next((word for word in words if isinstance(word, str) and word.isalpha()), "NoStatus")
    return not _BAD.search(word), word


def _fields(obj: Object) -> Iterator[tuple[Path, str]]:
    def walk(path: Path, part: object) -> Iterator[tuple[Path, str]]:
        if isinstance(part, dict | list):
            for key, item in part.items() if isinstance(part, dict) else enumerate(part):
                yield from walk((*path, str(key)), item)
        elif part is not None and path[:2] != ("status", "conditions"):
            yield path, str(part)

    for name, part in obj.items():
        if name not in ("apiVersion", "kind", "metadata"):
            yield from walk((name,), part)


def _may_show(path: Path, value: str) -> bool:
    names = [part for part in path if not part.isdecimal()]
    return not (
        len(value) > _LONGEST_VALUE
        or "\n" in value
        or any(map(_FREE_FORM.search, names))
        or why_hidden(":".join(names), value)
    )
