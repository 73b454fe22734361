"""The repairs and the sets that a pasted kubectl command may ask for. Anything more than that is None."""

import json
import re
from contextlib import suppress
from typing import Any

from interlock_contracts.actions.repairs import RESIZE_VOLUME, SET_PROBE, SET_QUOTA, SET_SELECTOR
from interlock_contracts.values import JsonObject

Parsed = tuple[str, JsonObject]  # a write, and what it is given

FAILED_PODS = re.compile(r"status\.phase==?Failed")
# What is piped into the usual way to clear them.
CLEARS_EVICTED = re.compile(
    r"grep (-i )?[Ee]victed \| awk \{ ?print \$1 ?\} \| "
    r"xargs (-r )?kubectl( -n \S+)? delete po(ds?)?( -n \S+)?"
)

_LABEL = re.compile(r"([\w./-]+)(!=|==?)([\w.-]+)")
_PROBE_FIELDS = {
    "initialDelaySeconds": "initial_delay_seconds",
    "timeoutSeconds": "timeout_seconds",
    "periodSeconds": "period_seconds",
    "failureThreshold": "failure_threshold",
    "httpGet/path": "path",
    "httpGet/port": "port",
    "tcpSocket/port": "port",
    "grpc/port": "port",
}
_OF_A_PROBE = re.compile(r"/spec/template/spec/containers/([^/]+)/(liveness|readiness|startup)Probe/(.+)")


def members(kind: str, selector: str | None) -> str | None:
    """The words for what `--all` or `--selector` takes in."""
    labels = selector.split(",") if selector is not None else []
    if not all(map(_LABEL.fullmatch, labels)):
        return None
    return " ".join([f"all {kind.lower()}s", *(["labelled", *labels] if labels else [])])


def selector(expression: str) -> JsonObject | None:
    """Of `kubectl set selector`, which replaces the whole."""
    labels = [_LABEL.fullmatch(label) for label in expression.split(",")]
    pairs: JsonObject = {label[1]: label[3] for label in labels if label and label[2] != "!="}
    return {"selector": pairs} if len(pairs) == len(labels) else None


def patch(kind: str, text: str, style: str) -> Parsed | None:
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        parsed = json.loads(text)
        if style != "json":
            return _repair(kind, _fields(parsed, "", merges_lists=style != "merge"))
        match parsed:
            case [{"op": "replace", "path": "/spec/selector", "value": dict(labels)}] if kind == "Service":
                return SET_SELECTOR.name, {"selector": labels}
        # An operation that sets an object also removes what that leaves out.
        if all(op["op"] in ("replace", "add") and isinstance(op["value"], str | int) for op in parsed):
            return _repair(kind, {op["path"]: op["value"] for op in parsed})
    return None


def _fields(part: Any, path: str, *, merges_lists: bool) -> JsonObject:
    """Each value of a merge patch, by its JSON pointer. A container's name stands for its index."""
    if isinstance(part, list) and merges_lists:
        part = {item.pop("name"): item for item in part}
    if not isinstance(part, dict) or not part:
        return {path: part}
    below = (
        _fields(value, f"{path}/{key.replace('/', '~1')}", merges_lists=merges_lists)
        for key, value in part.items()
    )
    return {pointer: value for fields in below for pointer, value in fields.items()}


def _repair(kind: str, fields: JsonObject) -> Parsed | None:
    def under(path: str) -> JsonObject | None:
        own = {key.removeprefix(path): value for key, value in fields.items() if key.startswith(path)}
        is_all = own and len(own) == len(fields) and not any("/" in key for key in own)
        return {key.replace("~1", "/"): value for key, value in own.items()} if is_all else None

    if kind == "Service" and (labels := under("/spec/selector/")):
        are_labels = all(isinstance(value, str | None) for value in labels.values())
        return (SET_SELECTOR.name, {"labels": labels, "merges": True}) if are_labels else None
    if kind == "ResourceQuota" and (hard := under("/spec/hard/")):
        return SET_QUOTA.name, {"hard": hard}
    if kind == "PersistentVolumeClaim" and [*fields] == ["/spec/resources/requests/storage"]:
        return RESIZE_VOLUME.name, {"size": fields["/spec/resources/requests/storage"]}
    found = [match for pointer in fields if (match := _OF_A_PROBE.fullmatch(pointer))]
    if (
        len(found) != len(fields)
        or len({match.group(1, 2) for match in found}) != 1
        or None in fields.values()
    ):
        return None
    settings = {_PROBE_FIELDS[match[3]]: fields[match[0]] for match in found}
    return SET_PROBE.name, {"container": found[0][1], "probe": found[0][2], **settings}
