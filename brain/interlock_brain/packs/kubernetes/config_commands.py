"""The values that `kubectl set env` and `kubectl patch configmap` would set. None if they do more."""

import json
import re
from contextlib import suppress

import yaml

from interlock_contracts.assignments import assignments
from interlock_contracts.values import JsonObject

_EXPANDED = re.compile(r"\$\w")  # by the requester's shell, to something that only it knows


def variables(words: list[str]) -> JsonObject | None:
    found: JsonObject = {}
    for word in words:
        if not (entries := assignments(word)) or entries.keys() & found.keys() or _EXPANDED.search(word):
            return None
        found |= entries
    return found or None


def patched_values(patch: str, style: str) -> JsonObject | None:
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        match json.loads(patch) if patch.lstrip().startswith('{"') else yaml.safe_load(patch):
            case {"data": dict(data), **rest} if not rest and style != "json":
                is_text = all(isinstance(k, str) and isinstance(v, str | None) for k, v in data.items())
                return data if data and is_text else None
            case list(steps) if style == "json":
                entries: JsonObject = dict(filter(None, map(_step, steps)))
                return entries if steps and len(entries) == len(steps) else None
    return None


def _step(step: object) -> tuple[str, str | None] | None:
    match step:
        case {"op": "add" | "replace", "path": str(path), "value": str(value)}:
            return (key[1], value) if (key := re.fullmatch(r"/data/([-.\w]+)", path)) else None
        case {"op": "remove", "path": str(path)}:
            return (key[1], None) if (key := re.fullmatch(r"/data/([-.\w]+)", path)) else None
    return None
