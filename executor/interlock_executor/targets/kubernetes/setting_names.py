"""Which variables or keys some words may mean: "log level" is `LOG_LEVEL`, or `logging.level.root`."""

import re
from collections.abc import Collection
from typing import Literal

from interlock_executor.targets.kubernetes.mentions import singular

Fit = Literal["name", "words", "word"]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SHORT = {
    "database": "db",
    "connection": "conn",
    "maximum": "max",
    "minimum": "min",
    "logging": "log",
    "verbosity": "level",
    "option": "opt",
    "memory": "mem",
}
_SAME = {singular(long): singular(short) for long, short in _SHORT.items()}
# People add or drop these freely: the "pool size" is DB_POOL.
_FILLER = "the a of its for per size count number num value setting env environment var variable flag enabled"
_SAYS_LITTLE = frozenset(map(singular, _FILLER.split()))
# These qualify many unrelated settings, so one alone is no match.
_QUALIFIERS = frozenset(map(singular, ("max", "min", "limit", "default", "app", "mode")))


def best_matches(text: str, names: Collection[str]) -> tuple[Fit | None, set[str]]:
    said = _words(text)
    words = {name: _words(name) for name in names}
    tiers: list[tuple[Fit, set[str]]] = [
        ("name", {text.strip()} & {*names}),
        ("name", {name for name in names if name.lower() == text.strip().lower()}),
        ("words", {name for name in names if _letters(name) == _letters(text) or words[name] == said}),
        ("words", {name for name in names if said < words[name]}),
        ("words", {name for name in names if words[name] < said and words[name] - _QUALIFIERS}),
        ("word", {name for name in names if (said & words[name]) - _QUALIFIERS}),
    ]
    return next(((fit, found) for fit, found in tiers if found), (None, set()))


def _words(text: str) -> set[str]:
    words = {_SAME.get(word, word) for word in map(singular, map(str.lower, _WORD.findall(text)))}
    return words - _SAYS_LITTLE or words or {text}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
