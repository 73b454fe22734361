"""How well some words name a live object."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import TypeVar

from rapidfuzz.distance import OSA

from interlock_brain.understanding.names import unglued
from interlock_brain.understanding.words import parts, singular, squashed, wordset
from interlock_contracts.actions.inventory import Found

F = TypeVar("F", bound=Found)

# Words that say what sort of thing it is, or how it is doing, and need not be in its name.
_SORTS = wordset("""
    service svc deployment deploy app application pod workload statefulset sts daemonset ds container replica
    instance job cronjob cron cj task node host machine box microservice component hpa autoscaler release
    image process thing fleet schedule apps batch volume disk pvc pv claim rollout
""")
_KINDS_OF_APP = wordset("api worker server backend frontend ui consumer processor pool")
_FILLERS = wordset("""
    the our a an my that this those these it its s of for in on main k8s kubernetes new old current stuck
    broken bad failing failed wedged dead crashing hung unhealthy single one whole pending crashlooping frozen
    sick poor
""")
_SYNONYMS = {
    "database": "db",
    "postgres": "postgresql",
    "pg": "postgresql",
    "psql": "postgresql",
    "mongo": "mongodb",
}


class Fit(IntEnum):
    """The lower, the better."""

    EXACT = 0
    SPELLED = 1  # a plural, or "email" for `emailservice`
    PART = 2  # every word is a part of the name
    RUNS = 3  # by its labels, images and containers
    TYPO = 4
    SOME = 5  # only some of the words fit: good enough to offer, never to act on


def best(text: str, objects: Iterable[F]) -> tuple[Fit, list[F]]:
    fits = [(fit, found) for found in objects if (fit := _fit(text, found)) is not None]
    least = min((fit for fit, _ in fits), default=(Fit.SOME, 0))
    return least[0], [found for fit, found in fits if fit == least]


def is_only_a_sort(text: str) -> bool:
    """True for words such as "the pods", which name nothing."""
    return {*map(singular, parts(text))} <= _SORTS | _FILLERS | {"sidecar"}


def _fit(text: str, found: Found) -> tuple[Fit, int] | None:
    """The fit, and how many of the words it does not account for."""
    name = squashed(found.name)
    is_hyphenated = " " not in text  # then each part belongs to the name: `web-worker` is not `web`
    words = [
        part
        for word in text.split()
        for part in parts(word)
        if "-" in word or is_hyphenated or part not in _FILLERS
    ]
    telling = [word for word in words if is_hyphenated or singular(word) not in _SORTS]
    if name in (squashed(text), "".join(words)) or squashed(found.name.split(".")[0]) == squashed(text):
        return Fit.EXACT, 0
    if found.kind == "Pod":
        return (Fit.PART, 0) if any(len(w) == 5 and found.name.endswith(f"-{w}") for w in telling) else None
    if name == "".join(telling):
        return Fit.EXACT, 1
    own = {_stem(stem) for part in parts(found.name) for stem in (part, unglued(part))}
    said = [_stem(word) for word in telling]
    bare = [word for word in said if is_hyphenated or word not in _KINDS_OF_APP] or said
    if not said:
        return None
    if "".join(map(_stem, parts(found.name))) in ("".join(said), "".join(map(_stem, words))):
        return Fit.SPELLED, 0
    if "".join(said) == _stem(unglued(found.name)):
        return Fit.SPELLED, 1
    if _covered(said, own):
        return Fit.PART, sum(_stem(word) not in own for word in words if word not in _FILLERS) > 0
    runs = {_stem(part) for text in (*found.labels, *found.images, *found.containers) for part in parts(text)}
    near = {_stem(part) for part in parts(found.namespace or "")}
    if _covered(said, own | runs | near) and not _covered(said, near):
        return Fit.RUNS, sum(word not in own for word in said)
    if _covered(bare, own):
        return Fit.RUNS, 9
    if _covered(bare, own | runs):  # "the sidekiq workers"
        return Fit.RUNS, 10
    if (
        _is_typo("".join(telling), name)
        or "".join(said) == f"{name}er"
        or all(any(_is_akin(word, part) for part in own) for word in bare)
    ):
        return Fit.TYPO, 0
    missing = sum(word not in own | runs for word in bare)
    return (Fit.SOME, missing) if missing < len(bare) else None


def _stem(word: str) -> str:
    return _SYNONYMS.get(word) or singular(word)


def _covered(said: list[str], own: set[str]) -> bool:
    """Two words may be one part, as in "rate limiter"."""
    if not said:
        return True
    lengths = (length for length in (1, 2) if "".join(said[:length]) in own)
    return any(_covered(said[length:], own) for length in lengths)


def _is_typo(typed: str, name: str) -> bool:
    """`node-4` is no typo of `node-1`, nor `checkout2` of `checkout`."""
    if len(typed) < 4 or re.sub(r"\D", "", typed) != re.sub(r"\D", "", name) or typed[0] != name[0]:
        return False
    return OSA.distance(typed, name) <= (1 if len(name) < 10 else 2)


def _is_akin(word: str, part: str) -> bool:
    """The same word, mistyped or with another ending: "invoicing" and `invoice`."""
    endings = r"(ing|er|or|ion|e|ment|ed)$"
    is_form = min(len(word), len(part)) > 4 and re.sub(endings, "", word) == re.sub(endings, "", part)
    is_form |= len(part) > 3 and word.removesuffix("er") == part
    return word == part or is_form or (len(word) > 4 and _is_typo(word, part))
