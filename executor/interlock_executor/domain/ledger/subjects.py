"""Whether two requests are about the same thing, where no preview can tell."""

import re
from difflib import SequenceMatcher

from interlock_contracts.actions.base import TARGET_ARGUMENTS
from interlock_contracts.values import JsonObject

_PLACE_ARGUMENTS = ("cluster", "instance", "namespace")
_ALIKE = 0.8


def named_by(args: JsonObject) -> list[str]:
    given = (args[name] for name in TARGET_ARGUMENTS if args.get(name))
    return [str(name) for value in given for name in (value if isinstance(value, list) else [value])]


def is_mentioned(name: str, text: str) -> bool:
    """`refund-worker` is mentioned in "the refund worker", and `refund` is not in "refund-worker"."""
    spelled = r"[\W_]?".join(re.findall(r"[^\W_]+", name))
    return bool(spelled and re.search(rf"(?<![\w-]){spelled}(?![\w-])", text, re.IGNORECASE))


def are_alike(first: JsonObject, later: JsonObject) -> bool:
    """True if the later arguments name the same target, or correct its spelling."""
    named = (name for name in (*_PLACE_ARGUMENTS, *TARGET_ARGUMENTS) if first.get(name))
    return all(_is_respelt(str(first[name]), str(later.get(name, ""))) for name in named)


def _is_respelt(first: str, later: str) -> bool:
    same_numbers = re.findall(r"\d+", first) == re.findall(r"\d+", later)
    return first == later or (
        same_numbers and SequenceMatcher(None, first[:300], later[:300]).ratio() >= _ALIKE
    )
