"""Checks on a frame that asks for a write. Each is pure, covers one kind of mistake, and can only tighten.

A guard either stops the plan, or sends it to its requester to confirm.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from interlock_brain.reading import Obstacle
from interlock_brain.understanding.clauses import clauses
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.gathering import place_of
from interlock_brain.understanding.pack import Action, Scene
from interlock_brain.understanding.places import is_an_everyday_word, places_in
from interlock_brain.understanding.sets import is_a_set, is_only_its_pods, is_plural
from interlock_brain.understanding.slots import is_labelled_old
from interlock_brain.understanding.words import (
    OBJECTS,
    TARGETS,
    VALUES,
    Hint,
    Word,
    is_a_variable,
    parts,
    singular,
    wordset,
)
from interlock_contracts.markdown import code


@dataclass(frozen=True)
class Objection:
    says: str  # Markdown, for the requester
    obstacle: Obstacle | None = None  # None: the plan stands, if its requester confirms it


@dataclass(frozen=True)
class Case:
    frame: Frame
    action: Action
    frames: list[Frame]  # all of the ticket's, this one too
    loose: list[Mark]  # what the tagger marked outside them
    scene: Scene

    @property
    def words(self) -> list[Word]:
        return self.scene.passage.words

    @property
    def sentence(self) -> list[Word]:
        """The frame's words, and those around it up to the ends of its sentence."""
        ends = [word.at for word in self.words if _ends_sentence(word)]
        start = max((at for at in ends if at < self.frame.words[0].at), default=-1)
        return self.words[start + 1 : min((at for at in ends if at > self.frame.words[-1].at), default=None)]


_NEUTRAL = wordset("""
    the of new current requested desired target number no count it its s value total to and or back each per
    all both hard upper lower at up
""")
_OFTEN_IN_CAPITALS = wordset("cpu gpu pvc ram ttl hpa min max replica memory limit request")
_NOT_NOW = re.compile(
    r"(?<!before )(?<!by )(?<!since )(?<!of )(?<!for )(?<!last )(?<!from )"
    r"\b(tonight|tomorrow|overnight|later|next (week|month|\w+day)|at (TIME|midnight|noon))\b(?! 's)"
    r"|\b(every|each) (night|morning|evening|hour|week|weekend|month|\w*day)\b"
    r"|\b(until|till)\b(?! \d| further)|\bright after (?!that|this|it|you)"
)
_DUE = re.compile(
    r"(when|scheduled for|run at) ?[:=] (?!.*\b(now|asap|by|before)\b)"
    r".*(\d:\d\d|tonight|tomorrow|(?<!to)day\b)",
    re.I,
)
_REHEARSAL = re.compile(r"\b(dry[ _-]?run|simulate|pretend)\b")
_ONLY_A_REHEARSAL = re.compile(
    r"((as|just) a |in )?dry[ _-]?run( mode| only| first| please| [:=] (yes|true))?"
)
_EXCEPT = re.compile(r"\b(except|excluding|apart from|other than|but (not|keep|leave)|(older|newer) than)\b")
_SOME_OF = re.compile(
    r"\b((\d+|one|two|three|some|any|either|half|most|several|few|couple|rest|part) of|some|several|a few)\b"
)
_PART_OF_A_KEY = re.compile(
    r"\b((item|element|member|field|message)s? (of|in)"
    r"|(?!all|everything|ttl|expiry)\w+ (from|out of|off)) (the )?(\w+ (?=KEY (set|hash|list|queue)))?KEY"
)
_LONGEST_FIELD = 10  # words; a longer line is prose, whose numbers may be anything
_NEGATION = re.compile(r"(?<!why )\b(not|don'?t|never|no need (to|for)|anything but)( an?)?$")
KEEPING = wordset("keep leave")
_NAMING = OBJECTS | {Hint.PART, Hint.CONTAINER}
_SPARING = re.compile(
    r"^(but |just )?not\b|\b(leave|skip|except\w*|exclud\w+|keep|spare|touch\w*|stays?|alone)\b"
)


def a_negation(case: Case) -> Objection | None:
    start = case.frame.words[0].at
    if found := _NEGATION.search(_spoken(case.words[max(start - 4, 0) : start])):
        return Objection(f"It says {code(f'{found[0]} {case.frame.text}')}.", "not_a_request")
    if case.frame.words[0].lower in KEEPING and not case.action.slots.slots:
        return Objection(f"It says {case.frame.quoted}.", "not_a_request")
    return None


def another_time(case: Case) -> Objection | None:
    """A time that `timing` did not take. Only in the request's last clause and right after it.

    A reason may speak of any time, and so may a value in quotes.
    """
    if any(slot.argument == "seconds" for slot in case.action.slots.slots):
        return None  # there a time is the value
    own = [case.frame.words, *clauses(case.frame.words)][-1]
    own = [word for word in own if word.line.text[: word.start].count('"') % 2 == 0] or own[:1]
    after = [word for word in case.sentence if own[-1].at < word.at <= own[-1].at + 3]
    found = _NOT_NOW.search(_spoken([*own, *after]))
    if found and found.start() <= len(_spoken(own)) + 1:
        return Objection(f"It says {code(found[0].replace('TIME', 'a set time'))}.", "later")
    lines = (word.line.text for word in case.words if word.start == 0 and not word.is_mark)
    if field := next(filter(None, map(_DUE.match, lines)), None):
        return Objection(f"It says {code(field.string[:100])}.", "later")
    return None


def another_setting(case: Case) -> Objection | None:
    """A variable, a pool size or a heap is no replica count or memory limit. A member is not its key."""
    frame, action = case.frame, case.action
    marked = {word for mark in frame.marks for word in mark.words}
    foreign = [word.text for word in frame.words if is_a_variable(word) and word not in marked]
    for mark in frame.marked(Role.FIELD):
        said = {singular(part) for word in mark.words for part in parts(word.lower)}
        in_capitals = mark.words[0].hint is Hint.CAPITALS and said - _OFTEN_IN_CAPITALS
        if said - action.words - _NEUTRAL or in_capitals or any(map(is_a_variable, mark.words)):
            foreign.insert(0, mark.text)
    if foreign and not action.any_field and (action.slots.slots or frame.marked(Role.FIELD)):
        return Objection(f"It is about {code(foreign[0])}, which I cannot change.", "unsupported")
    return None


def a_set(case: Case) -> Objection | None:
    """A set is acted on whole or not at all. But "all" beside a named target is about its pods."""
    frame, action = case.frame, case.action
    targets = frame.marked(Role.TARGET)
    gathered = [mark for mark in targets if is_a_set(mark.text) and Hint.PATTERN not in action.on]
    left = [m for m in frame.marked(Role.SET) if is_plural(m) and not is_only_its_pods(m, frame)]
    if left := left or ([] if action.takes_sets else gathered):
        return Objection(
            f"It asks to {action.does}, for {code(left[0].text)}, which I cannot list.", "unsupported"
        )
    if gathered and (some := _SOME_OF.search(_spoken(frame.words))):
        return Objection(f"It says {code(some[0])}, and not which.", "unclear")
    used = {word for each in case.frames for mark in each.marks for word in mark.words}
    for clause in clauses(case.words) if gathered else []:
        spared = [word for word in clause if word.hint in _NAMING and word not in used]
        if spared and _SPARING.search(_spoken(clause)):
            return Objection(f"I cannot tell whether {code(spared[0].text)} is in the set.", "unclear")
    return None


def a_qualifier(case: Case) -> Objection | None:
    """A dry run, or a run for one customer, is not the whole job."""
    extra = (mark.text for mark in case.frame.marked(Role.EXTRA))
    if words := next(extra, None) or _rehearsal(case) or _exception(case):
        says = f"It asks to {case.action.does}, with {code(words)}, which I cannot honour."
        return Objection(says, "unsupported")
    return None


def _rehearsal(case: Case) -> str | None:
    """In the request, beside a command, or as a clause of its own. A reason may tell of an earlier one."""
    words = case.words if case.frame.parsed else case.frame.words
    if case.action.any_field:  # DRY_RUN may be the variable to set. A command's flags have been parsed.
        names = {word for mark in case.frame.marked(Role.FIELD) for word in mark.words}
        words = [word for word in words if word not in names and word.hint is not Hint.COMMAND]
    found = _REHEARSAL.search(_spoken(words))
    alone = (_ONLY_A_REHEARSAL.fullmatch(_spoken(clause)) for clause in clauses(case.words))
    return found[0] if found else "dry run" if any(alone) else None


def _exception(case: Case) -> str | None:
    """ "Delete a, but not b" is in order. "Delete a:*, but not a:b" cannot be done."""
    frame, sentence = case.frame, _spoken(case.sentence)
    if Hint.PATTERN not in case.action.on:
        return None
    patterns = [
        word.text for mark in frame.marked(Role.TARGET) for word in mark.words if word.hint is Hint.PATTERN
    ]
    kept = [mark.text for mark in frame.marked(Role.OLD)]
    if matched := [key for key in kept if any(fnmatchcase(key, pattern) for pattern in patterns)]:
        return f"not {matched[0]}"
    found = _EXCEPT.search(sentence) if "PATTERN" in sentence or not kept else None
    return found[0] if found else None


def a_part_of_a_key(case: Case) -> Objection | None:
    """A member or a field is not its key, whatever the tagger took it for."""
    frame = case.frame
    if Hint.PATTERN not in case.action.on:
        return None
    keys = {word.text for word in frame.words if word.hint is Hint.KEY}
    others = {word.text for word in frame.words if word.hint is not Hint.KEY and not word.text.isalpha()}
    names_one = any(flag.key in keys and flag.name in others for flag in case.scene.inventory.flags)
    if names_one or _PART_OF_A_KEY.search(_spoken(frame.words)):
        advice = "To remove a field or a member, say `remove NAME from KEY`."
        return Objection(f"{frame.quoted} seems to be about a part of a key. {advice}", "unsupported")
    return None


def a_stray_flag(case: Case) -> Objection | None:
    """A flag that stands beside a command, as on the next line, was meant as a part of it."""
    for word in case.words if case.frame.parsed else []:
        if word.line.text[: word.start].endswith("--") or re.fullmatch(r"-[a-zA-Z]+", word.text):
            return Objection(f"I could not tell which command {code(word.text)} belongs to.", "unclear")
    return None


def an_argument_left_over(case: Case) -> Objection | None:
    """A value that no step took may belong to one that was missed, and half a plan is a wrong one."""
    lines = {word.line for frame in case.frames for word in frame.words}
    taken = {mark.text for frame in case.frames for mark in frame.marks}
    for mark in (mark for mark in case.loose if mark.role in AMOUNTS and mark.text not in taken):
        line = mark.words[0].line
        is_prose = line not in lines and not line.listed and len(line.text.split()) > _LONGEST_FIELD
        if mark.words[0].hint in VALUES and not (is_prose or is_labelled_old(mark)):
            return Objection(f"I could not tell what {code(mark.text)} is for.", "unclear")
    return None


def another_environment(case: Case) -> Objection | None:
    """The ticket mentions an environment that the request is not bound to."""
    frame, scene = case.frame, case.scene
    own = [mark.text for mark in frame.marked(Role.PLACE, Role.OLD)] + [*map(str, place_of(frame).values())]
    mentions = [
        word
        for word in [*case.words, *scene.passage.quoted]
        if word.hint is Hint.PLACE and not (own and is_an_everyday_word(word))
    ]
    bound = [place.names for place in places_in(own, scene.inventory) if place.is_environment]
    for place in places_in(
        (word.text for word in [*mentions, *([] if own else scene.earlier)]), scene.inventory
    ):
        if place.is_environment and place.names not in bound:
            return Objection(f"The ticket also mentions {code(place.typed)}. Check the place.")
    return None


def a_value_left_over(case: Case) -> Objection | None:
    """A number or a name inside the request that no argument took."""
    used = {word for mark in case.frame.marks for word in mark.words}
    left = [word for word in case.frame.words if word.hint in VALUES | TARGETS and word not in used]
    fills_a_slot = len(left) == 1 and left[0].hint in VALUES and case.action.slots.slots
    return Objection(f"I did not use {code(left[0].text)}.") if left and not fills_a_slot else None


GUARDS: tuple[Callable[[Case], Objection | None], ...] = (
    a_negation,
    another_time,
    another_setting,
    a_set,
    a_qualifier,
    a_part_of_a_key,
    a_stray_flag,
    an_argument_left_over,
    another_environment,
    a_value_left_over,
)


# Those that suit a short later message, such as "again, for customer 41".
OF_A_FOLLOW_UP = (another_setting, a_set, a_qualifier)


def objections(case: Case) -> Iterator[tuple[str, Objection]]:
    """With the name of the guard, for the trace."""
    return ((guard.__name__, objection) for guard in GUARDS if (objection := guard(case)))


def _ends_sentence(word: Word) -> bool:
    return word.text in (".", "?", "!", "…") or word.hint in (Hint.BREAK, Hint.SUBJECT_END)


def _spoken(words: list[Word]) -> str:
    """Names are hidden, so that a workload called `dry-run-api` is no dry run."""
    return " ".join(word.hint.name if word.hint in TARGETS | {Hint.TIME} else word.lower for word in words)
