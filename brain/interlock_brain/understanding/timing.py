"""Takes the words of a time out of a ticket, and gives each write its time. The rest is an ordinary request.

If a time is not understood in full, the tagging stays as it is, and its `later` frame stops the plan.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise, takewhile

from interlock_brain.reading import Reading, When
from interlock_brain.understanding.clock import WAY_BACK, Clock, as_an_end, merged
from interlock_brain.understanding.frames import AMOUNTS, HOLDS, LATER, Frame, Kind, Mark, Role, Tagging
from interlock_brain.understanding.moments import Span, spoken
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.words import LAYOUT, TARGETS, Hint, Word, squashed, typed, wordset
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code

_LONGEST = 16  # words of one time
_MOST_TIMES = 12
# Beside these words, a time means something else.
_BEFORE_IT = re.compile(
    r"\b(by|before|since|every|each|daily|nightly|weekly|ago|last|unless|if)$"
    r"|\b(not|don't|dont|never|wait|hold|park|postpone|defer|delay)\b"
)
_AFTER_IT = re.compile(r"^(daily|nightly|weekly|yesterday|last|ago|'s|before|after|or)\b|\b(every|each)\b")
_WINDOW = re.compile(r"\b(window|slot|planned)\b", re.I)  # for doing it, so its end is not the write's
_AROUND = wordset("and then but only just please pls")
_SOON = wordset("now immediately asap")


@dataclass(frozen=True)
class _Time:
    words: list[Word]
    span: Span
    doubt: str = ""


def with_times_read(tagging: Tagging, scene: Scene, clock: Clock) -> tuple[Tagging, Scene]:
    writes = [frame for frame in tagging.frames if frame.label in WRITES]
    later = [frame for frame in tagging.frames if frame.label == LATER]
    is_timed = tagging.kind is Kind.TIMED
    is_held = tagging.kind is Kind.TALK or (
        is_timed and any(f.label in HOLDS - {LATER} for f in tagging.frames)
    )
    if not writes or is_held or len(later) > _MOST_TIMES:
        return tagging, scene
    # In a plain request, a time that stands apart belongs to its reason.
    later = [frame for frame in later if is_timed or _adjoins_a_write(tagging, frame)]
    times = _times(tagging, writes, later, scene.passage.words, clock)
    gone = {word for time in times for word in time.words}
    left = [w for frame in later for w in frame.words if not (w in gone or w.is_mark or w.lower in _AROUND)]
    if left or not (later or any(time.span != Span(now=True) for time in times)):
        return tagging, scene
    is_turned = any(_is_turned(time, writes, gone, scene.passage.words) for time in times)
    if is_turned or not (timed := _assigned(_without(writes, gone, scene.passage.words), times, clock)):
        frames = [*tagging.frames, Frame(LATER, times[0].words, 1)]
        return Tagging({Kind.TIMED: 1}, frames, tagging.marks), scene

    gone |= {word for frame in later for word in frame.words}
    others = [frame for frame in tagging.frames if frame not in writes and not gone >= {*frame.words}]
    frames = sorted([*timed, *others], key=lambda frame: frame.words[0].at)
    loose = [mark for mark in tagging.marks if not gone & {*mark.words}]
    words = [word for word in scene.passage.words if word not in gone or any(word in f.words for f in others)]
    for at, word in enumerate(words):
        word.at = at
    odds = dict(tagging.odds)
    odds[Kind.REQUEST] = odds.get(Kind.REQUEST, 0) + odds.pop(Kind.TIMED, 0)
    return Tagging(odds, frames, loose), replace(scene, passage=replace(scene.passage, words=words))


def checked(reading: Reading, frames: list[Frame]) -> Reading:
    """The reading of these timed frames, in the order of its times, unless a time cannot be kept."""
    said = {frame.when.words for frame in frames if frame.when}
    writes = [task for task in reading.tasks if task.intent in WRITES]
    if not (said and writes):
        return reading
    # Two requests for one target are joined into one task, which has only one time.
    if said != {task.when.words if task.when else None for task in writes}:
        return _stopped(reading, "It gives several times for one target. Ask for each on its own.")
    for task in writes:
        span = Span.model_validate(task.when.said if task.when else {})
        if (span.end or span.lasts) and not WRITES[task.intent].undo:
            return _stopped(reading, f"{code(task.intent)} has no undo, so it cannot have an end.")
    at_once = datetime.min.replace(tzinfo=UTC)
    tasks = sorted(reading.tasks, key=lambda task: (task.when and task.when.run_at) or at_once)
    return reading.model_copy(update={"tasks": tasks})


def _stopped(reading: Reading, why: str) -> Reading:
    return Reading(obstacle="later", understood=why, confidence=reading.confidence)


def unread_time(tagging: Tagging) -> Frame | None:
    """A time beside a write that is still among the frames, since it was not understood."""
    return next(filter(partial(_adjoins_a_write, tagging), tagging.frames), None)


def _adjoins_a_write(tagging: Tagging, time: Frame) -> bool:
    """True if at most a comma or an "and" stands between them."""
    writes = (frame.words for frame in tagging.frames if frame.label in WRITES and time.label == LATER)
    return any(max(time.words[0].at - w[-1].at, w[0].at - time.words[-1].at) <= 2 for w in writes)


def _times(
    tagging: Tagging, writes: list[Frame], later: list[Frame], words: list[Word], clock: Clock
) -> list[_Time]:
    """The longest runs of words that are a time. The tagger says where to look, but not where one ends."""
    marked = {word for frame in later for word in frame.words}
    taken = {word for frame in writes for mark in frame.marks for word in mark.words}
    names = {
        word for word in words if word.hint in TARGETS and not word.text[0].isdigit()
    }  # 6:00-9:00 is no key
    taken |= {word for word in words if word.hint in LAYOUT | {Hint.COMMAND} or word in names} - marked
    # A time that it overlooked counts if it ends a request, right after an argument.
    writes = [frame for frame in writes if "seconds" not in WRITES[frame.label].arguments.model_fields]
    tails = {words[at] for frame in writes if frame.marks for at in _after(frame, words)}
    anywhere = {word for frame in writes for word in frame.words} if tagging.kind is Kind.TIMED else set()
    found: list[_Time] = []
    for seed in sorted(marked | tails | anywhere, key=lambda word: (word not in marked, word.at))[:200]:
        for run in _runs_around(seed, words, taken):
            is_marked = bool(marked & {*run})
            if not (is_marked or seed in anywhere or (run[0] is seed and _ends_clause(run[-1], words))):
                continue
            if (span := clock.span(typed(run))) and _is_the_writes(span, run, is_marked=is_marked):
                doubt = "" if is_marked else f"I took {code(typed(run))} to be the time for it."
                found.append(_Time(run, span, "" if span == Span(now=True) else doubt))
                taken |= {*run}
                break
    return sorted(found, key=lambda time: time.words[0].at)


def _is_the_writes(span: Span, run: list[Word], *, is_marked: bool) -> bool:
    """Not so "the release from Monday", nor the end of a maintenance window."""
    if span.end or span.lasts:
        return not (span.end and _WINDOW.search(run[0].line.text[max(run[0].start - 30, 0) : run[-1].end]))
    return is_marked or run[0].lower not in ("from", "of", "for", "the", "today")


def _is_turned(time: _Time, writes: list[Frame], times: set[Word], words: list[Word]) -> bool:
    """True if its clause makes it a deadline, a routine, the past, or the time not to do it."""
    arguments = {word for frame in writes for mark in frame.marks for word in mark.words}

    def beside(run: list[Word]) -> list[str]:
        free = takewhile(lambda word: not (word.is_mark or word in arguments or word in times), run)
        return [word.lower for word in free][:4]

    before = " ".join(reversed(beside(words[: time.words[0].at][::-1])))
    after = " ".join(beside(words[time.words[-1].at + 1 :])[:2])
    return time.span != Span(now=True) and bool(_BEFORE_IT.search(before) or _AFTER_IT.search(after))


def _after(frame: Frame, words: list[Word]) -> range:
    """Where the word after its last argument stands, also past a unit: "to 6 replicas for an hour"."""
    last = max(mark.words[-1].at for mark in frame.marks)
    has_unit = any(mark.words[-1].at == last for mark in frame.marked(*AMOUNTS))
    return range(last + 1, min(last + 2 + has_unit, len(words)))


def _runs_around(seed: Word, words: list[Word], taken: set[Word]) -> Iterator[list[Word]]:
    """Longest first."""
    if seed in taken or seed.is_mark:
        return
    first = last = seed.at
    while first > max(seed.at - _LONGEST // 2, 0) and words[first - 1] not in taken:
        first -= 1
    while last < min(seed.at + _LONGEST, len(words)) - 1 and words[last + 1] not in taken:
        last += 1
    runs = (words[a : b + 1] for a in range(first, seed.at + 1) for b in range(seed.at, last + 1))
    for run in sorted(runs, key=len, reverse=True):
        # Only "a.m." has a full stop inside a time.
        stops = [a for a, b in pairwise(run) if b.text in ".?!" and not a.lower.endswith(".m")]
        if not (stops or run[-1].is_mark or (run[0].is_mark and run[0].text != "@")):
            yield run


def _ends_clause(word: Word, words: list[Word]) -> bool:
    following = words[word.at + 1 : word.at + 2]
    return all(each.is_mark or each.lower in {*_AROUND, "so", "because", "thanks"} for each in following)


def _without(writes: list[Frame], gone: set[Word], words: list[Word]) -> list[Frame]:
    """The frames without the words of a time. One that a time cut in two is whole again."""
    frames: list[Frame] = []
    for frame in writes:
        own = [word for word in frame.words if word not in gone]
        while own and (own[-1].is_mark or own[-1].lower in _AROUND):
            own.pop()
        if not own:
            continue
        last = frames[-1] if frames else None
        between = words[last.words[-1].at + 1 : own[0].at] if last and last.label == frame.label else []
        is_cut = between and all(word in gone or word.text == "," for word in between)
        is_cut = is_cut and own[0].lower not in _AROUND and not frame.has("back")
        if last and is_cut and not {m.role for m in last.marks} & {m.role for m in frame.marks}:
            frames[-1] = replace(last, words=[*last.words, *own], marks=[*last.marks, *frame.marks])
        else:
            frames.append(replace(frame, words=own))
    return frames


def _assigned(writes: list[Frame], times: list[_Time], clock: Clock) -> list[Frame]:
    """The writes with their times. Empty if it is not clear which time is whose."""
    body = [frame for frame in writes if not frame.words[0].line.subject] or writes
    own: dict[Frame, list[_Time]] = {frame: [] for frame in body}
    for time in times if body else []:
        own[min(body, key=lambda frame: _distance(time, frame))].append(time)
    backs: dict[Frame, Frame] = {}
    for frame, following in pairwise(body):
        has_an_end = any(time.span.end or time.span.lasts for time in own.get(frame, []))
        if frame in own and _takes_back(following, frame) and len(own[following]) + has_an_end == 1:
            for end in own.pop(following):
                own[frame].append(replace(end, span=as_an_end(end.span, typed(end.words).lower(), clock.now)))
            backs[frame] = following
    stated = [found for found in own.values() if any(time.span != Span(now=True) for time in found)]
    timed: dict[Frame, When] = {}
    for frame, found in own.items():
        doubts = [time.doubt for time in found if time.doubt]
        doubts += [f"I took {backs[frame].quoted} to be the undo at its end."] if frame in backs else []
        if is_shared := not found and not frame.has(*_SOON):
            if len(stated) != 1:
                return []
            found = stated[0]
        said = " ".join(dict.fromkeys(typed(time.words) for time in found))
        if not (span := merged([time.span for time in found])):
            return []
        if is_shared:
            span = span if WRITES[frame.label].undo else span.model_copy(update={"end": None, "lasts": None})
            doubts.append(f"I took {code(said)} to be meant for every step that it can be.")
        timed[frame] = clock.when(span, said, doubts)
        if value := _value_to_return_to(found):
            others = [mark for mark in frame.marks if mark.role not in (*AMOUNTS, Role.OLD)]
            backs[frame] = replace(frame, marks=[*others, Mark(Role.VALUE, value)])
    frames = [replace(frame, when=when, way_back=backs.get(frame)) for frame, when in timed.items()]
    # A subject repeats a request of the body.
    titles = [frame for frame in writes if frame not in body]
    whens = {frame.label: frame.when for frame in reversed(frames)}
    return [*(replace(title, when=whens.get(title.label, frames[0].when)) for title in titles), *frames]


def _distance(time: _Time, frame: Frame) -> tuple[int, bool]:
    """In words. A time that is as near to two requests belongs to the one that it follows."""
    first, last = time.words[0].at, time.words[-1].at
    follows = first > frame.words[-1].at
    return max(first - frame.words[-1].at, frame.words[0].at - last, 0), not follows


def _takes_back(frame: Frame, earlier: Frame) -> bool:
    """True for "back to 3" and "resume it". The executor checks that it is the earlier write's undo."""
    if not (WRITES[frame.label].undo and WRITES[earlier.label].undo):
        return False
    for role in (Role.TARGET, Role.PLACE, Role.CONTAINER, Role.FIELD):
        named = {squashed(mark.text) for mark in frame.marked(role)} - {"it", "them"}
        if not named <= {squashed(mark.text) for mark in earlier.marked(role)}:
            return False
    has_values = bool(frame.marked(*AMOUNTS) or earlier.marked(*AMOUNTS))
    return frame.label == earlier.label if has_values else frame.label != earlier.label


def _value_to_return_to(times: list[_Time]) -> list[Word]:
    for time in times:
        if (back := WAY_BACK.fullmatch(spoken(typed(time.words)))) and back["value"]:
            values = [word for word in time.words if word.lower == back["value"]]
            return [] if back["value"] in ("normal", "usual") else values[:1]
    return []
