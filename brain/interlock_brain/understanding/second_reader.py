"""Decides only whether a plan is plain. It never blocks one: what it cannot vouch for goes to the requester.

Each request must match a sentence template word for word, with the very words that the tagger took for its
arguments. The rest of the ticket must be harmless to a linear model.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, groupby
from pathlib import Path

import yaml
from hassil import Intents, TextSlotList, recognize_all

from interlock_brain.understanding.adapter import TRAINED
from interlock_brain.understanding.clauses import ClauseModel, clauses
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.pack import Pack
from interlock_brain.understanding.passage import Passage
from interlock_brain.understanding.words import (
    LAYOUT,
    TARGETS,
    VALUES,
    Hint,
    Word,
    fold,
    is_a_variable,
    parts,
    squashed,
    typed,
    wordset,
)
from interlock_contracts.markdown import code, listed

_TEMPLATES = "templates.yaml"
_DETAIL = "detail"  # the templates of a clause that only gives an argument, such as a form's field
_MOST_CLAUSES = 6  # of a request
_LONGEST = 30  # words of a request
_MOST_HOLDING = 0.4  # the odds above which a clause is not harmless
_ROLES = {role.name.lower(): role for role in Role if role} | {"version": Role.VALUE, "name": Role.TARGET}
_LISTS = {
    "target": TARGETS,
    "place": {Hint.PLACE},
    "container": {Hint.CONTAINER, Hint.WORKLOAD},
    "version": {Hint.VERSION},
    "name": {Hint.NAME},  # a target of a kind that has no hint, such as a ConfigMap
    "field": {Hint.CAPITALS, Hint.NAME},  # its pack holds it against the live names
    **dict.fromkeys(("value", "more", "less", "old"), VALUES),
}
_NAMES = TARGETS | {Hint.CONTAINER, Hint.PLACE}
_NUMBERS = wordset("zero one two three four five six seven eight nine ten twelve fifteen twenty")
# The net under the linear model: beside any of these, nothing is plain.
_RESERVATIONS = re.compile(
    r"\b(unless|until|till|once|provided|assuming|except|excluding|only|instead|rather|wait|hold|pending|yet|maybe"
    r"|perhaps|might|actually|cancel|ignore|disregard|nvm|mind|leave|skip|meant?|example|hypothetically|draft|runbook"
    r"|approv\w+|reject\w*|denied|declined|vetoed|withdrawn|cancell?ed|dry|dry[_-]run|keep|stay|joke|kidding|typo|oops|sorry|tonight|tomorrow|later|temporar\w+"
    r"|tmrw|next time|postponed|duplicate of|you( will|'ll)|(i|we)( will|'ll) (?!watch|monitor|check)\w+"
    r"|don't|dont|do not|if(?! (you|possible))|myself)\b"
    r"|^((and|but|thanks|please) )?(just|also|after|when|whenever|before|as (soon|long) as|should|from"
    r"|(every|each) (?!run|pod|request)\w+|t-\d|(in|at|for) (\d|an? |about|the next))"
)
_SET_ASIDE_IN_ERROR = re.compile(
    r"\b(tonight|tomorrow|not before|only (after|if|when|once)|dry[ _-]?run|hold off|wait (for|until))\b",
    re.I,
)
_ASKING = wordset("can could would will mind chance please pls plz")
# The fields of a form that say nothing of what to do.
_ABOUT_THE_TICKET = wordset("""
    reason why summary description context background details priority severity risk impact urgency requester
    requested reporter from team owner ticket incident justification issue problem symptom symptoms request
""")


class SecondReader:
    def __init__(self, packs: Iterable[Pack], trained: Path = TRAINED) -> None:
        shared = _load(Path(__file__).with_name(_TEMPLATES))
        self._templates: dict[str, Intents] = {}
        for own in (shared, *(_load(pack.folder / _TEMPLATES) for pack in packs)):
            rules = shared["rules"] | own.get("rules", {})
            for label, sentences in own["sentences"].items():
                framed = [
                    s if label in (_DETAIL, "courtesy") else f"[<opening>] ({s}) [<closing>]"
                    for s in sentences
                ]
                intents = {label: {"data": [{"sentences": framed}]}}
                self._templates[label] = Intents.from_dict(
                    {"language": "en", "expansion_rules": rules, "intents": intents}
                )
        self._model = ClauseModel(trained)

    def objection(self, frames: list[Frame], loose: list[Mark], passage: Passage) -> Objection | None:
        """`frames` are the ticket's writes, with all their arguments. `loose` marks stand outside them."""
        cut = list(clauses(passage.words))
        read: set[Word] = set()
        for frame in frames:
            if not (words := self._request(frame, cut, passage)):
                return Objection(f"I am not certain of every word of {frame.quoted}.")
            read |= {*words}
            for role in (Role.TARGET, Role.PLACE):
                inside = {squashed(mark.text) for mark in frame.marked(role) if mark.words[0] in words}
                if (
                    len({squashed(mark.text) for mark in frame.marked(role)}) > max(len(inside), 1)
                    and not frame.parsed
                ):
                    return Objection(
                        f"I took {listed(m.text for m in frame.marked(role))} to belong together."
                    )
            for mark in (mark for mark in frame.marks if mark.words[0] not in words and not frame.parsed):
                clause = next((clause for clause in cut if mark.words[0] in clause), [])
                if self._matches(_DETAIL, clause, _arguments(frame, clause)):
                    read |= {*clause}
                elif mark.role not in (Role.FIELD, Role.OLD) and not _is_the_only_one(mark, passage):
                    return Objection(f"I took {code(mark.text)} from another part of the ticket.")
        first = min(word.at for word in read)
        marks = [mark for frame in frames for mark in frame.marks]
        for clause in (clause for clause in cut if clause[0] not in read and not self._is_courtesy(clause)):
            if _may_be_an_argument(clause, marks, loose) or not self._is_harmless(
                clause, clause[0].at > first
            ):
                return Objection(f"I am not certain that {code(typed(clause))} leaves the request as it is.")
        if passage.sign:
            return Objection(f"I am not certain what {code(passage.sign.strip())} means here.")
        if found := _SET_ASIDE_IN_ERROR.search(passage.aside):
            return Objection(f"I took the words {code(found[0])} to be quoted, and not yours.")
        return None

    def _request(self, frame: Frame, cut: list[list[Word]], passage: Passage) -> list[Word]:
        """The longest run of the frame's clauses that a template matches."""
        own = [clause for clause in cut if {*clause} & {*frame.words}][:_MOST_CLAUSES]
        runs = (passage.words[a[0].at : b[-1].at + 1] for a, b in combinations_with_replacement(own, 2))
        for words in sorted(runs, key=len, reverse=True):
            if frame.parsed and any(word.hint is Hint.PASTED for word in passage.words[words[-1].at :][:3]):
                break  # a command with its output has been run
            if words[-1].text == "?" and not any(word.lower in _ASKING for word in words):
                continue  # "admin restart?" may be a suggestion
            label, arguments = ("command", set()) if frame.parsed else (frame.label, _arguments(frame, words))
            if self._matches(label, words, arguments):
                return words
        return []

    def is_all_courtesy(self, passage: Passage) -> bool:
        return all(map(self._is_courtesy, clauses(passage.words)))

    def _is_courtesy(self, clause: list[Word]) -> bool:
        return self._matches("courtesy", clause, set())

    def _is_harmless(self, clause: list[Word], follows: bool) -> bool:
        is_reserved = _RESERVATIONS.search(
            " ".join(word.lower for word in clause if word.hint not in TARGETS)
        )
        is_a_refusal = len(clause) <= 3 and any(
            word.lower in ("no", "not", "never", "nope") for word in clause
        )
        return not (is_reserved or is_a_refusal) and self._model.holds_back(clause, follows) < _MOST_HOLDING

    def _matches(self, label: str, words: list[Word], arguments: set[tuple[Role, int]]) -> bool:
        if label not in self._templates or not 0 < len(words) <= _LONGEST:
            return False
        spoken = list(_spoken(words))
        lists = {
            name: TextSlotList.from_tuples(
                [
                    (text, word.at)
                    for text, word in spoken
                    if word.hint in hints or (hints is VALUES and text in _NUMBERS)
                ],
                allow_template=False,
            )
            for name, hints in _LISTS.items()
        }
        lists["target2"] = lists["target3"] = lists["target"]
        lists["value2"] = lists["value3"] = lists["value4"] = lists["value"]
        sentence = " ".join(text for text, _ in spoken)
        return any(
            {(_ROLES[e.name.rstrip("234")], e.value) for e in match.entities_list if e.name != "field"}
            == arguments
            for match in recognize_all(sentence, self._templates[label], slot_lists=dict(lists))
        )


def _load(path: Path) -> dict[str, dict[str, str]]:
    loaded: dict[str, dict[str, str]] = yaml.safe_load(path.read_text(encoding="utf-8"))
    return loaded


def _fills_a_slot(word: Word) -> bool:
    return word.hint not in (Hint.NONE, Hint.PART) or word.lower in _NUMBERS


def _spoken(words: list[Word]) -> Iterator[tuple[str, Word]]:
    """The sentence as a template sees it. A name or a value with signs in it gets a stand-in."""
    signs = {"->": "to", "=>": "to", "-->": "to", "=": "to", "&": "and", "+": "plus", '"': "quote"}
    for hint, group in groupby(words, key=lambda word: word.hint):
        run = list(group)
        if hint in TARGETS and all(word.text.isalnum() for word in run):
            yield " ".join(word.lower for word in run), run[0]  # a name, spelled as words
            continue
        for word in run:
            if word.hint is Hint.COMMAND:
                yield "thecommand", word
            elif word.hint in TARGETS | VALUES | {Hint.PLACE, Hint.CONTAINER} and not word.text.isalpha():
                yield f"x{word.at}x", word
            elif word.text in signs or not word.is_mark:
                yield signs.get(word.text, fold(word.text)), word
            elif word.hint in LAYOUT or word.text not in ",.:?!/()[]-":
                yield "sign", word


def _arguments(frame: Frame, words: list[Word]) -> set[tuple[Role, int]]:
    """Those among the words, each by where it starts. A word such as "double" fills no slot."""
    firsts = ((mark.role, mark.words[0]) for mark in frame.marks if mark.role is not Role.FIELD)
    return {(role, word.at) for role, word in firsts if word in words and _fills_a_slot(word)}


def _may_be_an_argument(clause: list[Word], taken: list[Mark], loose: list[Mark]) -> bool:
    """A name on its own, a form's unknown field, or words that the tagger marked and no request took."""
    used = {word for mark in taken for word in mark.words}
    known = {part for mark in taken for part in (squashed(mark.text), *parts(mark.text))}
    spare = [word for word in clause if word not in used and squashed(word.text) not in known]
    is_a_name = len(clause) <= 3 and any(word.hint in _NAMES or is_a_variable(word) for word in spare)
    label = clause[: next((at for at, word in enumerate(clause[:4]) if word.text == ":"), 0)]
    is_a_field = label and label[0].start == 0 and not {word.lower for word in label} & _ABOUT_THE_TICKET
    is_a_field = is_a_field and not used & {*clause} and 1 < len(clause) - len(label) <= 4
    is_marked = any(mark.words[0] in spare for mark in loose if mark.role in (Role.CONTAINER, Role.EXTRA))
    return bool(is_a_name or is_a_field or is_marked)


def _is_the_only_one(mark: Mark, passage: Passage) -> bool:
    """A target or a place may stand anywhere, if the ticket names no other of its sort."""
    hint = mark.words[0].hint
    sorts = [{Hint.KEY, Hint.PATTERN}, {Hint.PLACE}, {Hint.NODE}, {Hint.WORKLOAD, Hint.JOB, Hint.POD}]
    sort = next((sort for sort in sorts if hint in sort), set())
    own = {squashed(mark.text), *parts(mark.text)}
    return bool(sort) and all(squashed(word.text) in own for word in passage.words if word.hint in sort)
