"""Reads the entries of an argument that maps names to values, as kubectl writes them."""

import json
from contextlib import suppress


def assignments(text: str) -> dict[str, str | None] | None:
    """`NAME=value`, `NAME-` to remove one, or a JSON object of several. None if it is none of these."""
    if text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(text))
        return None
    name, equals, value = text.partition("=")
    if equals:
        return {name.strip(): value}
    return {name.strip()[:-1]: None} if name.strip().endswith("-") else None
