"""Gathers the words that describe a set into one target, such as "all cronjobs except db-backup".

A task keeps that phrase as its name, until its pack has listed the members.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, takewhile

from interlock_brain.understanding.frames import AMOUNTS, CHANGE, Frame, Kind, Mark, Role, Tagging
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.pack import Action
from interlock_brain.understanding.words import (
    LAYOUT,
    OBJECTS,
    VALUES,
    Hint,
    Word,
    parts,
    phrase,
    singular,
    typed,
    wordset,
)
from interlock_contracts.catalogue import WRITES

EXCEPT = " except "
ALL = wordset("all every each both everything anything whatever")

_ARTICLES = wordset("the our of my its their")
_ITS_PODS = ALL | _ARTICLES | wordset("pod replica instance")
# After a set, each of these begins words that narrow it.
_NARROWING = wordset("""
    that which whose where with without use uses using mounting reading named called matching labelled labeled
    tagged starting beginning ending running owned belonging managed older newer under
""")
_PREPOSITIONS = wordset("in on from across of for")
_EXCEPTING = wordset("except excepting excluding exception exceptions apart aside besides minus")
_EXCEPTING_AFTER_A_SET = _EXCEPTING | wordset("but other not")
_AROUND_AN_EXCEPTION = _ARTICLES | wordset("for from than leave keep skip don't dont do touch alone out all")
_JOINTS = wordset(", and or & + plus")
_ENDS = wordset(
    "to so because since as please pls thanks then need needs now asap until till hold : ; ( ) - …"
)


def is_a_set(target: str) -> bool:
    first, _, rest = target.lower().partition(" ")
    return "*" in target or (first in ALL and (bool(rest) or first.endswith("thing")))


def is_plural(mark: Mark) -> bool:
    return "*" in mark.text or any(word in ALL or singular(word) != word for word in parts(mark.text))


def is_only_its_pods(mark: Mark, frame: Frame) -> bool:
    """As in "all pods of web" and "both web deployments", and not in "everything but web"."""
    said = {*map(singular, parts(mark.text))}
    if not said <= _ITS_PODS | ({"deployment"} if frame.has("both") else set()):
        return False
    targets = [target.words[0].at for target in frame.marked(Role.TARGET) if not is_a_set(target.text)]
    start, end = mark.words[-1].at, min((at for at in targets if at > mark.words[-1].at), default=0)
    between = {word.lower for word in frame.words if start < word.at < end and word.hint is not Hint.PLACE}
    return bool(targets) and between <= _PREPOSITIONS | _ARTICLES and not frame.has(*_EXCEPTING)


def as_a_request(tagging: Tagging, labels: Labels) -> Tagging:
    """A set is asked for like any write. If none of its words were found, the ticket stays a person's."""
    writes = [frame for frame in tagging.frames if frame.label in WRITES]
    marks = [*tagging.marks, *(mark for frame in writes for mark in frame.marks)]
    is_found = any(m.role is Role.SET or is_a_set(m.text) for m in marks) or any(map(_quantified, writes))
    needs_none = any(
        frame.label in labels.actions and labels.actions[frame.label].may_lack_target for frame in writes
    )
    if tagging.kind is Kind.SET and not (is_found or needs_none):
        return tagging
    # To the tagger, "apart from X" may make it less than the whole action. For a set it is in order.
    extras = {mark.words[0].lower for mark in marks if mark.role is Role.EXTRA}
    excepts = is_found and extras and extras <= _EXCEPTING_AFTER_A_SET
    is_change = not excepts or any(frame.label == CHANGE for frame in tagging.frames)
    odds = dict(tagging.odds)
    more = odds.pop(Kind.SET, 0) + (0 if is_change else odds.pop(Kind.CHANGE, 0))
    return replace(tagging, odds=odds | {Kind.REQUEST: odds.get(Kind.REQUEST, 0) + more})


def gathered(frame: Frame, words: list[Word], action: Action) -> Frame | None:
    """The frame with one target for each of its sets. None if it has no set."""
    targets = frame.marked(Role.TARGET)
    sets = [mark for mark in frame.marked(Role.SET) if _is_several(mark, frame, action)]
    # Beside a set, a stray mark is none of its own: "every" may be that of "every night".
    sets = [mark for mark in sets if is_plural(mark) and mark.text.lower() not in ("every", "each")] or sets
    sets += [mark for mark in targets if is_a_set(mark.text) or mark in _quantified(frame)]
    if not sets or frame.parsed:
        return None
    sentence = _sentence(sets[0].words[0], words)
    own = [_until_an_exception([*mark.words, *_narrowing(mark, frame, sentence)]) for mark in sets]
    own = [run for run in own if not any(run and run[0] in other[1:] for other in own)]
    kept_out = list(_exceptions(frame, sentence, sets[0]))
    excepted = {word for run in kept_out for word in run}
    used = {word for run in (*own, *(mark.words for mark in sets)) for word in run} | excepted
    # A name beside a set describes it ("all workers of billing"), unless "and" makes it a target too.
    beside = (mark for mark in targets if mark.words[0] not in used and not _is_joined(mark, sets[0], words))
    own[0] += [word for mark in beside for word in mark.words]
    used |= {*own[0]}

    marks = [
        mark for mark in frame.marks if used.isdisjoint(mark.words) or mark.role in (*AMOUNTS, Role.FIELD)
    ]
    marks += [Mark(Role.PLACE, [word]) for run in own for word in run if word.hint is Hint.PLACE]
    suffix = EXCEPT + ", ".join(dict.fromkeys(map(typed, kept_out))) if kept_out else ""
    marks += [Mark(Role.TARGET, phrase(_worded(run) + suffix)) for run in own]
    return replace(frame, marks=[*marks, Mark(Role.NONE, sorted(used, key=lambda word: word.at))])


def _is_several(mark: Mark, frame: Frame, action: Action) -> bool:
    if not frame.marked(Role.TARGET):
        return True
    # To a write on pods, "all pods of web" is a set. To any other, it is `web`.
    is_its_pods = is_only_its_pods(mark, frame) and Hint.POD not in action.on
    is_elsewhere = mark.words[0] not in frame.words  # the guard `a_set` stops that
    return is_plural(mark) and not (is_its_pods or is_elsewhere)


def _quantified(frame: Frame) -> list[Mark]:
    """The tagger may leave out the "all" of "all the celery workers"."""

    def follows_all(mark: Mark) -> bool:
        before = [w.lower for w in frame.words if w.at < mark.words[0].at and w.lower not in _ARTICLES]
        return bool(before) and before[-1] in ("all", "every", "each")

    described = (mark for mark in frame.marked(Role.TARGET) if mark.words[0].hint not in OBJECTS)
    return [mark for mark in described if follows_all(mark)]


def _sentence(word: Word, words: list[Word]) -> list[Word]:
    runs = groupby(words, key=lambda other: other.text in (".", "?", "!") or other.hint in LAYOUT)
    return next((run for run in (list(run) for _, run in runs) if word in run), [word])


def _spare(frame: Frame, after: Word, sentence: list[Word]) -> list[Word]:
    """The words after one, without "in prod", and up to whatever else the frame sets."""
    rest = [word for word in sentence if word.at > after.at]
    for place in (m for m in frame.marks if m.role is Role.PLACE or m.words[0].hint is Hint.PLACE):
        lead = [w for w in rest if 0 < place.words[0].at - w.at <= 2 and w.lower in _PREPOSITIONS]
        rest = [w for w in rest if not (lead and lead[-1].at <= w.at <= place.words[-1].at)]
    others = {word for mark in frame.marked(*AMOUNTS, Role.FIELD) for word in mark.words}
    return list(takewhile(lambda word: word not in others and word.lower not in _ENDS, rest))


def _until_an_exception(words: list[Word]) -> list[Word]:
    return list(takewhile(lambda word: word.lower not in _EXCEPTING_AFTER_A_SET, words))


def _narrowing(mark: Mark, frame: Frame, sentence: list[Word]) -> list[Word]:
    """What the tagger left out of the mark: "that failed overnight", "on node-2"."""
    rest = list(
        takewhile(lambda word: word.lower not in (",", "and"), _spare(frame, mark.words[-1], sentence))
    )
    if not rest:
        return []
    inside = [word for word in rest if word in frame.words]
    if _NARROWING & {rest[0].lower, mark.words[-1].lower}:
        return inside if len(inside) > 1 else rest
    is_a_place = rest[0].lower in ("in", "on", "from") and len(inside) > 1
    return inside if is_a_place or mark.text.lower() in ("every", "each") else []


def _exceptions(frame: Frame, sentence: list[Word], first: Mark) -> Iterator[list[Word]]:
    """What the tagger marked as ruled out, and whatever else follows a word such as "except"."""
    has_a_place = bool(frame.marked(Role.PLACE))
    marked = [[*mark.words] for mark in frame.marked(Role.OLD)]
    # An old value is none, and nor is the "not prod" of "in staging, not prod".
    yield from (
        run
        for run in marked
        if run[0].hint not in VALUES
        and not (has_a_place and run[0].hint is Hint.PLACE and _is_an_aside(run[0]))
    )
    for word in sentence:
        is_after = word.at > first.words[0].at
        if word.lower not in (_EXCEPTING_AFTER_A_SET if is_after else _EXCEPTING):
            continue
        rest = _spare(frame, word, sentence)
        if not is_after:  # "Except for billing, restart everything"
            rest = list(takewhile(lambda other: other.text != ",", rest))
        runs = list(_names_in(rest, frame))
        if not (marked or runs):
            yield [word]  # which fits nothing, so that the exception is not lost
        yield from (run for run in runs if not any({*run} & {*other} for other in marked))


def _names_in(words: list[Word], frame: Frame) -> Iterator[list[Word]]:
    """The entries of "a, b and the c ones", up to what follows it: ", it is busy"."""
    joint = ""
    for is_joint, group in groupby(words, lambda word: word.lower in _EXCEPTING_AFTER_A_SET | _JOINTS):
        run = list(group)
        if is_joint:
            joint = run[-1].lower
        elif entry := [word for word in run if word.lower not in _AROUND_AN_EXCEPTION]:
            is_prose = joint == "," or (joint in _JOINTS and entry[0] not in frame.words)
            if is_prose and not entry[0].hint:
                return
            yield entry


def _is_an_aside(place: Word) -> bool:
    return not _EXCEPTING & {*parts(place.line.text[: place.start])}


def _is_joined(target: Mark, first: Mark, words: list[Word]) -> bool:
    start, end = sorted((target.words[0].at, first.words[0].at))
    return any(word.lower in _JOINTS for word in words[start:end])


def _worded(words: list[Word]) -> str:
    own = (word for word in words if word.hint is not Hint.PLACE)
    runs = groupby(enumerate(own), lambda pair: pair[1].at - pair[0])
    text = " ".join(typed([word for _, word in run]) for _, run in runs)
    text = re.sub(r"( (of|in|on|the)|,)+$", "", text)
    return text if is_a_set(text) else "everything" if text.lower() in ALL | {""} else f"all {text}"
