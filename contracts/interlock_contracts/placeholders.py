"""Fills each `{name}` in the arguments of a runbook's step or an alert rule. A value always stays text."""

import re
from collections.abc import Callable

from pydantic import JsonValue

from interlock_contracts.values import JsonObject

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")

# The signs that mean more than themselves in an argument, and so get a backslash.
_SPECIAL = {"pattern": "\\*?[]", "key": "\\", "keys": "\\"}


def fill(args: JsonObject, value_of: Callable[[str], str]) -> JsonObject:
    """In one pass, so that a value which looks like a placeholder is not filled in turn."""

    def text(template: str, special: str) -> str:
        def escaped(found: re.Match[str]) -> str:
            return "".join(f"\\{sign}" if sign in special else sign for sign in value_of(found[1]))

        return PLACEHOLDER.sub(escaped, template)

    def filled(value: JsonValue, special: str) -> JsonValue:
        if isinstance(value, list):
            return [filled(item, special) for item in value]
        if isinstance(value, dict):
            return {text(key, special): filled(item, special) for key, item in value.items()}
        return text(value, special) if isinstance(value, str) else value

    return {name: filled(value, _SPECIAL.get(name, "")) for name, value in args.items()}
