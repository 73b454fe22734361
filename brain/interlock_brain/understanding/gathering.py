"""Gives each frame the arguments that stand elsewhere: in a form's fields, a sentence or another frame."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from interlock_brain.reading import DIAGNOSE
from interlock_brain.understanding import sets
from interlock_brain.understanding.asking import said_to_be_well
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.names import describes
from interlock_brain.understanding.pack import Action, Scene
from interlock_brain.understanding.passage import is_scrap
from interlock_brain.understanding.places import PLACE_ARGUMENTS, is_an_everyday_word, places_in
from interlock_brain.understanding.prose import Line
from interlock_brain.understanding.words import TARGETS, VALUES, Hint, Word, cut, squashed, wordset
from interlock_contracts.catalogue import WRITES
from interlock_contracts.environments import usual_in
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject

_JOINTS = wordset(", and & + / ; plus or")
_OF_ONE_TARGET = (AMOUNTS, (Role.PLACE,), (Role.CONTAINER,))
_SORTS = wordset("job cron cronjob service app deployment worker pod pods")
_PRONOUNS = wordset("it them that this those these one ones him her both job key keys pod pods service node")


@dataclass(frozen=True)
class Choice:
    """One way to complete a frame. They are tried in order, until one finds its target."""

    frame: Frame
    doubt: str = ""
    is_earlier: bool = False  # its target is that of an earlier message


def split(frame: Frame) -> list[Frame]:
    """One frame for each target, where each has a value or a place of its own: "a to 3 and b to 5"."""
    frame = replace(frame, marks=[part for mark in frame.marks for part in _listed(mark)])
    targets = frame.marked(Role.TARGET)
    is_one_target = len({mark.text for mark in targets}) < 2 and len(frame.marked(Role.PLACE)) < 2
    if frame.parsed or len(targets) < 2 or is_one_target:
        return [frame]
    shares = _by_target(frame, targets)
    values = frame.marked(*AMOUNTS)
    if len(values) == len(targets) and values[0].words[0].at > targets[-1].words[0].at and _is_in_turn(frame):
        shares = [
            [*(m for m in share if m not in values), v] for share, v in zip(shares, values, strict=True)
        ]
    if not any(sum(bool(_with_role(share, roles)) for share in shares) > 1 for roles in _OF_ONE_TARGET):
        return [frame]
    for roles in (*_OF_ONE_TARGET, (Role.FIELD,)):
        own = [_with_role(share, roles) for share in shares]
        for at, share in enumerate(shares):
            # "a and b in prod" shares what follows, and "limit of a to 1Gi, b to 2Gi" what came before.
            before, after = own[:at][::-1], own[at:]
            nearest = before + after if roles == (Role.FIELD,) else after + before
            share += [] if own[at] else next(filter(None, nearest), [])
    others = [{word for mark in frame.marks if mark not in share for word in mark.words} for share in shares]
    return [
        replace(frame, marks=share, words=[word for word in frame.words if word not in foreign])
        for share, foreign in zip(shares, others, strict=True)
    ]


def _is_in_turn(frame: Frame) -> bool:
    return "respectively" in frame.words[-1].line.text.lower()


def with_rows(frame: Frame, loose: list[Mark], words: list[Word]) -> Frame:
    """A ticket's only request, if it names no target, is for each row of its table or list."""
    rows = [mark for mark in loose if mark.words[0].line.listed]
    targets = _with_role(rows, (Role.TARGET,))
    lines = {id(mark.words[0].line) for mark in targets}
    is_a_table = 1 < len(lines) == len(targets) and all(m.words[0].hint in TARGETS for m in targets)
    if frame.marked(Role.TARGET) or frame.parsed or not is_a_table:
        return frame
    own = [word for word in words if id(word.line) in lines or word in frame.words]
    return replace(frame, words=own, marks=[*frame.marks, *(m for m in rows if id(m.words[0].line) in lines)])


def _by_target(frame: Frame, targets: list[Mark]) -> list[list[Mark]]:
    """The frame's marks, cut at the last "and" or comma before each target."""
    apart = [word for word in frame.words if word.text != "/" or word.line.text[: word.start].endswith(" ")]
    joints = [word.at for word in apart if word.lower in _JOINTS or word.hint is Hint.BREAK]
    edges = [
        max((at for at in joints if left.words[-1].at < at < right.words[0].at), default=right.words[0].at)
        for left, right in pairwise(targets)
    ]
    spans = pairwise([-1, *edges, 10**9])
    return [[mark for mark in frame.marks if start <= mark.words[0].at < end] for start, end in spans]


def _with_role(marks: list[Mark], roles: tuple[Role, ...]) -> list[Mark]:
    return [mark for mark in marks if mark.role in roles]


def _listed(mark: Mark) -> Iterator[Mark]:
    """The tagger may mark a list of names as one. A pronoun is no name."""
    first = mark.words[0]
    if mark.role is not Role.TARGET or len(mark.words) == 1:
        if mark.role is not Role.TARGET or first.lower not in _PRONOUNS or first.hint in TARGETS:
            yield mark
        return
    runs = [
        list(run)
        for is_joint, run in groupby(mark.words, lambda word: word.lower in (",", "and"))
        if not is_joint
    ]
    for run in runs:
        are_names = all(word.hint in TARGETS and not word.text.isalnum() for word in run)
        yield from (Mark(mark.role, part) for part in ([[word] for word in run] if are_names else [run]))


def choices(
    frame: Frame, action: Action, frames: list[Frame], loose: list[Mark], scene: Scene
) -> Iterator[Choice]:
    """`frames` are all that ask for something, and `loose` the marks outside them."""
    nearby = _nearby(frame, frames, loose)
    frame = _with_places(_with_values(frame, action, frames, nearby, scene), frames, nearby, loose, scene)
    if action.takes_sets and (whole := sets.gathered(frame, scene.passage.words, action)):
        yield Choice(whole)
        return
    own = frame.marked(Role.TARGET)
    is_a_name = any(word.hint not in (Hint.NONE, Hint.PART) for mark in own for word in mark.words)
    if own or not action.on:
        yield Choice(frame)
    if is_a_name or not action.on or (own and frame.parsed):
        return
    if frame.has("latter", "former") and len(named := _fitting(_named_before(frame, scene), action)) > 1:
        yield _guess(frame, [named[-1 if frame.has("latter") else -2]])
    well = said_to_be_well(scene.passage.words) if frame.label == DIAGNOSE else set()
    for marks in ([mark for mark in each if mark.words[0] not in well] for each in (nearby, loose)):
        if targets := _likeliest(fitting := _fitting(marks, action), frame):
            yield _guess(frame, targets) if own or len(fitting) > 1 else Choice(_aimed(frame, targets))
    is_lacking = not own and not action.may_lack_target
    if is_lacking and (containers := frame.marked(Role.CONTAINER)):  # often the workload's name as well
        yield Choice(_aimed(frame, [Mark(Role.TARGET, containers[0].words)]))
    for other in _neighbours(frame, frames):
        if (targets := _fitting(other.marks, action)) and all(
            describes(m.text, _texts(targets)) for m in own
        ):
            places = [] if frame.marked(Role.PLACE) else other.marked(Role.PLACE)
            yield Choice(replace(_aimed(frame, [*targets, *places]), given=frame.given or place_of(other)))
    # In a question, "the job" is the one that the ticket speaks of.
    is_generic = action.label not in WRITES and own and all(describes(mark.text, "") for mark in own)
    if is_lacking or (is_generic and not action.may_lack_target):
        if well:
            yield from _unmarked_targets(frame, action, [*loose, Mark(Role.OLD, [*well])], scene)
        yield from _unmarked_targets(frame, action, loose, scene)
    if not own:
        yield Choice(frame)


def _named_before(frame: Frame, scene: Scene) -> list[Mark]:
    return _hinted(scene.passage.words[: frame.words[0].at], set())


def _likeliest(targets: list[Mark], frame: Frame) -> list[Mark]:
    """Of several, those of its own sentence, else those of a list. "It" is never several."""
    first = frame.words[0]

    def is_beside(word: Word) -> bool:
        start, end = sorted((word.start, first.start))
        return word.line is first.line and not re.search(r"[.!?] ", first.line.text[start:end])

    beside = [mark for mark in targets if is_beside(mark.words[0])]
    targets = beside or [mark for mark in targets if mark.words[0].line.listed] or targets
    are_names = all(mark.words[0].hint in TARGETS for mark in targets)
    return [] if len(targets) > 1 and are_names and frame.has("it", "one") else targets


def _unmarked_targets(frame: Frame, action: Action, loose: list[Mark], scene: Scene) -> Iterator[Choice]:
    """The only live name in the request, else in the ticket, else in what it quotes."""
    ruled_out = {word for mark in [*frame.marks, *loose] if mark.role is Role.OLD for word in mark.words}
    for words in (frame.words, scene.passage.words, scene.passage.quoted):
        if len(targets := _fitting(_hinted(words, ruled_out), action)) == 1:
            yield _guess(frame, targets)
    # "Clear lock:invoices and run the job again."
    keys = [word for word in scene.passage.words if word.hint is Hint.KEY]
    inside = [
        word for key in keys for part in key.text.split(":") for word in scene.names.mark(cut(Line(part)))
    ]
    if len(targets := _fitting(_hinted(inside, set()), action)) == 1 and Hint.JOB in action.on:
        yield _guess(frame, targets)
    if action.label not in WRITES:  # a read does no harm, so a part of a name will do
        # First the word before "job" or "service", which is surely a name.
        before = {word for word, after in pairwise(scene.passage.words) if after.lower in _SORTS}
        for word in sorted(set(scene.passage.words) - ruled_out, key=lambda w: (w not in before, w.at)):
            if word.hint in (Hint.PART, Hint.CONTAINER) or (word in frame.words and word.hint is Hint.NAME):
                yield Choice(_aimed(frame, [Mark(Role.TARGET, [word])]))


def _texts(marks: list[Mark]) -> str:
    return " ".join(mark.text for mark in marks)


def _aimed(frame: Frame, targets: list[Mark]) -> Frame:
    return replace(frame, marks=[*(mark for mark in frame.marks if mark.role is not Role.TARGET), *targets])


def _guess(frame: Frame, targets: list[Mark]) -> Choice:
    named = " and ".join(code(mark.text) for mark in targets)
    return Choice(_aimed(frame, targets), f"I took {code(frame.text)} to be about {named}.")


def place_of(frame: Frame) -> JsonObject:
    return {name: value for name, value in frame.given.items() if name in PLACE_ARGUMENTS}


def _hinted(words: list[Word], ruled_out: set[Word]) -> list[Mark]:
    runs = groupby(words, key=lambda word: word.hint if word not in ruled_out else Hint.NONE)
    return [Mark(Role.TARGET, list(run)) for hint, run in runs if hint in TARGETS]


def _fitting(marks: list[Mark], action: Action) -> list[Mark]:
    """The distinct targets that the action could act on. A live name outranks a description."""
    targets = {
        squashed(part.text): part for mark in marks if mark.role is Role.TARGET for part in _listed(mark)
    }
    on = action.on | ({Hint.POD} if Hint.WORKLOAD in action.on else set())
    hints = {mark: {word.hint for word in mark.words} & TARGETS for mark in targets.values()}
    return [mark for mark in hints if hints[mark] & on] or [mark for mark in hints if not hints[mark]]


def _neighbours(frame: Frame, frames: list[Frame]) -> list[Frame]:
    """The nearest before it first: "restart web and scale it"."""
    start = frame.words[0].at
    return [
        *reversed([f for f in frames if f.words[0].at < start]),
        *(f for f in frames if f.words[0].at > start),
    ]


def _nearby(frame: Frame, frames: list[Frame], loose: list[Mark]) -> list[Mark]:
    """The loose marks on its own line, else those that no other frame stands closer to."""
    others = [
        other
        for other in frames
        if other.words[0].at != frame.words[0].at and not other.words[0].line.subject
    ]
    start = max((other.words[-1].at for other in others if other.words[0].at < frame.words[0].at), default=-1)
    end = min((other.words[0].at for other in others if other.words[0].at > frame.words[0].at), default=10**9)
    nearby = []
    for role in Role:
        marks = [mark for mark in loose if mark.role is role and start < mark.words[0].at < end]
        own_line = [mark for mark in marks if mark.words[0].line is frame.words[0].line]
        before = [mark for mark in own_line or marks if mark.words[0].at < frame.words[0].at]
        nearby += (before or own_line or marks) if others else marks
    return nearby


def _with_values(
    frame: Frame, action: Action, frames: list[Frame], nearby: list[Mark], scene: Scene
) -> Frame:
    wanted = {Role.OLD, Role.EXTRA, Role.SET} | (set() if frame.marked(Role.CONTAINER) else {Role.CONTAINER})
    words = frame.words
    lacks_value = not (frame.marked(*AMOUNTS) or frame.given)
    if lacks_value or len(action.slots.slots) > 1:
        wanted |= (
            {Role.FIELD} if action.label in WRITES and not action.slots.slots else {*AMOUNTS, Role.FIELD}
        )
    marks = [*frame.marks, *(m for m in nearby if m.role in wanted and (lacks_value or _goes_on(m, frame)))]
    if action.slots.slots and lacks_value:
        # The subject, or the same request in other words, may give it.
        twins = [other for other in frames if other.label == frame.label and other.words[0].line.subject]
        if scrap := [word for word in scene.passage.words if is_scrap(word.line)]:
            marks = [mark for mark in marks if mark.words[0] not in scrap or mark.role not in wanted]
            marks += [Mark(Role.VALUE, [word]) for word in scrap if word.hint in VALUES]
            words = [*words, *scrap]
        elif not any(mark.role in AMOUNTS for mark in marks):
            marks += [mark for other in twins for mark in other.marked(*AMOUNTS, Role.FIELD)]
    return replace(frame, words=words, marks=sorted(dict.fromkeys(marks), key=lambda mark: mark.words[0].at))


def _goes_on(mark: Mark, frame: Frame) -> bool:
    """A request that has values takes more only from the list that it stands in, or that follows it."""
    first = mark.words[0]
    is_listed = first.line.listed or (
        first.at > frame.words[-1].at and first.line is not frame.words[-1].line
    )
    is_its_label = mark.role is Role.FIELD and first.line is frame.words[0].line and first.start == 0
    return is_listed or is_its_label or mark.role not in (*AMOUNTS, Role.FIELD)


def _with_places(
    frame: Frame, frames: list[Frame], nearby: list[Mark], loose: list[Mark], scene: Scene
) -> Frame:
    """A named environment binds every step that has no place of its own. A namespace only guides."""

    def is_environment(mark: Mark) -> bool:
        return any(place.sort != "namespace" for place in places_in([mark.text], scene.inventory))

    def is_unknown_word(mark: Mark) -> bool:
        is_known = any(place.names for place in places_in([mark.text], scene.inventory))
        return not is_known and is_an_everyday_word(mark.words[0])

    frame = replace(frame, marks=[*frame.marks, *_overlooked_places(frame)])
    own = frame.marked(Role.PLACE)
    near, far = (
        [mark for mark in marks if mark.role is Role.PLACE and not is_unknown_word(mark)]
        for marks in (nearby, loose)
    )
    names = [mark.words[0].at for mark in [*frame.marks, *nearby] if mark.role is Role.TARGET]
    # Of several, one that stands right by the name is the name's.
    near = [mark for mark in near if mark.words[-1].at + 1 in names] or near
    others = [mark for other in _neighbours(frame, frames) for mark in other.marked(Role.PLACE)]
    if any(map(is_environment, own)):
        taken = []
    elif own:
        taken = [*filter(is_environment, near or far)]
    else:
        is_alone = all(
            other.label == frame.label and other.words[0].line.subject for other in _neighbours(frame, frames)
        )
        binding = [
            [*filter(lambda m: is_alone or is_environment(m), marks)] for marks in (near, far, others[:1])
        ]
        taken = next(filter(None, binding), [])
    return replace(
        frame,
        marks=[*frame.marks, *taken],
        near=[
            *frame.near,
            *(m.text for m in [*near, *far, *others]),
            *_unmarked_places(frame, names, loose, scene),
        ],
    )


def _overlooked_places(frame: Frame) -> Iterator[Mark]:
    """ "In staging" and "from staging-cache" bind, though the tagger did not mark them."""
    marked = {word for mark in frame.marks for word in mark.words}
    for before, word in pairwise(frame.words):
        is_a_place = word.hint in (Hint.PLACE, Hint.NAME) and usual_in(word.lower)
        if is_a_place and word not in marked and before.lower in ("in", "on", "from"):
            yield Mark(Role.PLACE, [word])


def _unmarked_places(frame: Frame, names: list[int], loose: list[Mark], scene: Scene) -> list[str]:
    """The word before a name, and the ticket's only namespace, may choose among namesakes."""
    marked = {word for mark in [*frame.marks, *loose] for word in mark.words}
    words = [word for word in scene.passage.words if word not in marked and not word.is_mark]
    spaces = places_in((word.text for word in words if word.hint is Hint.PLACE), scene.inventory)
    only = [place.typed for place in spaces if len(spaces) == 1 and place.sort == "namespace"]
    return [*(word.text for word in words if word.at + 1 in names and not frame.parsed), *only]
