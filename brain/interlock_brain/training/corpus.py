"""Reads the marked tickets, and carries each mark over to the words that the tagger will see."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from uuid import UUID

import yaml

from interlock_brain.packs import PACKS
from interlock_brain.understanding.frames import CHANGE, FOLLOW_UPS, HOLDS, OTHER, Kind, Role
from interlock_brain.understanding.names import Names
from interlock_brain.understanding.passage import passage_of
from interlock_brain.understanding.words import Word, parts
from interlock_contracts.actions.inventory import Found, FoundKey, Inventory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import Post

FOLDERS = [Path(__file__).with_name("corpus"), *(pack.folder / "corpus" for pack in PACKS)]

_SPAN = re.compile(r"\[\[([\w.]+): ?(.*?)\]\](?!\])", re.S)
_ARGUMENT = re.compile(r"\{([tspcfvox+-]):([^{}]+)\}")
_KINDS = {"workloads": "Deployment", "cronjobs": "CronJob", "pods": "Pod", "nodes": "Node"}


@dataclass(frozen=True)
class Example:
    line: str
    words: list[Word]
    labels: list[str]  # of each word; "" outside every mark
    roles: list[Role] | None  # None: this ticket's arguments are not marked
    kind: Kind


@dataclass(frozen=True)
class _Place:
    """Where a run of letters stands among the marks. Two marks never share a number."""

    label: tuple[int, str] = (0, "")
    role: tuple[int, Role] = (0, Role.NONE)


def companies() -> dict[str, dict[str, list[str]]]:
    listed: dict[str, dict[str, list[str]]] = yaml.load(
        (FOLDERS[0] / "companies.yaml").read_text(encoding="utf-8"), yaml.BaseLoader
    )
    return listed


def examples() -> Iterator[Example]:
    listed = companies()
    live = {name: Names(_inventory(company)) for name, company in listed.items()}
    for path in (path for folder in FOLDERS for path in sorted(folder.glob("*.txt"))):
        company = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("@company "):
                company = line.split()[1]
            elif found := example(line, live[company], "unmarked_arguments" not in listed[company]):
                yield found


def _inventory(company: dict[str, list[str]]) -> Inventory:
    objects = [
        Found(cluster="", kind=kind, name=name, containers=company.get("containers", []))
        for group, kind in (_KINDS | {"namespaces": "Namespace"}).items()
        for name in company.get(group, [])
    ]
    return Inventory(
        objects=objects,
        keys=[FoundKey(instance="", key=key) for key in company.get("keys", [])],
        clusters=company.get("clusters", []),
        instances=company.get("instances", []),
    )


def example(line: str, names: Names, has_roles: bool) -> Example | None:
    """None if a mark stands in words that the tagger never sees, such as a quote."""
    is_reply = line.startswith(">> ")
    marked = line.removeprefix(">> ").replace("\\n", "\n")
    first, newline, rest = _ARGUMENT.sub(r"\2", _SPAN.sub(r"\2", marked)).partition("\n")
    subject, _, body = first.partition(" || ") if " || " in first else ("", "", first)
    post = Post(id=UUID(int=0), subject=subject, body=body + newline + rest)
    words = passage_of(post, names, is_reply=is_reply).words
    runs = list(_runs(marked))
    places = _aligned(words, runs)
    if not words or {place.label[1] for _, place in runs} - {place.label[1] for place in places} - {""}:
        return None
    labels, roles = [place.label[1] for place in places], [place.role[1] for place in places]
    return Example(line, words, labels, roles if has_roles else None, _kind({*labels}, {*roles}, is_reply))


def _runs(marked: str) -> Iterator[tuple[str, _Place]]:
    spans = _SPAN.split(marked)  # unmarked words, a label, its words, unmarked words, ...
    count = 0
    for at, text in enumerate(spans):
        label = (at, spans[at - 1]) if at % 3 == 2 else (0, "")
        pieces = _ARGUMENT.split(text) if at % 3 != 1 else []
        for inner, piece in enumerate(pieces):
            count += 1
            role = (count, Role(pieces[inner - 1])) if inner % 3 == 2 else (0, Role.NONE)
            yield from ((run, _Place(label, role)) for run in parts(piece) if inner % 3 != 1)


def _aligned(words: list[Word], runs: list[tuple[str, _Place]]) -> list[_Place]:
    """Markup is gone from the words, so they are found in the line by their letters alone."""
    own = [(at, run) for at, word in enumerate(words) for run in parts(word.text)]
    matcher = SequenceMatcher(None, [run for _, run in own], [run for run, _ in runs], autojunk=False)
    found: dict[int, _Place] = {}
    for left, right, length in matcher.get_matching_blocks():
        for step in range(length):
            at, place = own[left + step][0], runs[right + step][1]
            known = found.get(at, _Place())
            found[at] = _Place(max(known.label, place.label), max(known.role, place.role))

    def between(at: int) -> _Place:
        """Punctuation belongs to a mark that goes on after it."""
        before = found.get(max((other for other in found if other < at), default=-1), _Place())
        after = found.get(min((other for other in found if other > at), default=-1), _Place())
        label = before.label if before.label == after.label else _Place().label
        return _Place(label, before.role if before.role == after.role else _Place().role)

    return [found.get(at) or between(at) for at in range(len(words))]


def _kind(labels: set[str], roles: set[Role], is_reply: bool) -> Kind:
    writes = labels & WRITES.keys()
    holds = labels & (HOLDS - {"retraction"} if is_reply else HOLDS)
    if holds - {"later"}:
        return Kind.TALK
    if CHANGE in labels or (writes and (OTHER in labels or Role.EXTRA in roles)):
        return Kind.CHANGE
    if holds:
        return Kind.TIMED
    if writes:
        return Kind.SET if Role.SET in roles else Kind.REQUEST
    if labels - FOLLOW_UPS - HOLDS - {OTHER, ""}:
        return Kind.QUESTION
    if OTHER in labels:
        return Kind.OTHER
    return Kind.REPLY if is_reply else Kind.TALK
