"""Later messages about a time: an answer, another time for a write that waits, or an extension."""

import re
from datetime import timedelta
from itertools import dropwhile
from uuid import UUID

from interlock_brain.reading import TIME, Memory, Reading, Task, When, agent_for
from interlock_brain.understanding import windows, zones
from interlock_brain.understanding.clock import Clock
from interlock_brain.understanding.moments import Point, Span, seconds_of, spoken
from interlock_brain.understanding.passage import Passage
from interlock_brain.understanding.words import typed, wordset
from interlock_contracts.actions.base import TARGET_ARGUMENTS
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code
from interlock_contracts.messages import TicketAction, Turn

_AROUND = wordset("""
    please pls thanks thx ok okay yes sorry actually no hi hey oh can could would you we i let's lets
    need have meant mean it that this them do make instead then the is be
""")
_MOVES = wordset("move push postpone delay reschedule change")
_KEEPS = wordset("extend keep leave prolong hold up running about scaled suspended cordoned scale-up")
_MORE = re.compile(r"(?:by |for )?(another |an extra |an additional |a further )?(.+?)( more| longer)?")
_ORDINALS = {"first": 0, "former": 0, "second": 1, "third": 2, "latter": -1, "last": -1}
_LONGEST = 25  # words


def retimed(passage: Passage, turn: Turn, memory: Memory | None, clock: Clock) -> Reading | None:
    """None unless the whole message is a time, with a few words around it."""
    if len(passage.words) > _LONGEST:
        return None
    text = typed(passage.words)
    if memory and memory.question:
        return _answered(text, memory, clock) if memory.question.argument == TIME else None
    latest = [a for a in turn.actions if not a.is_undo and a.status not in ("skipped", "denied", "rejected")]
    writes = [a for a in latest if a.name in WRITES and a.post_id == latest[-1].post_id]
    waiting = {write.id for write in turn.waiting}
    if writes and all(write.id in waiting for write in writes):
        return _moved(text, writes, clock)
    if writes and all(write.status == "succeeded" for write in writes):
        return _extended(text, [write for write in writes if WRITES[write.name].undo], turn, clock)
    return None


def with_lost_time_doubted(reading: Reading, turn: Turn) -> Reading:
    """ "Actually, scale it to 10" may well mean tonight still."""
    gone = [write for write in turn.waiting if reading.retracts or write.id in reading.withdraws]
    has_no_time = any(task.intent in WRITES and not task.when for task in reading.tasks)
    if has_no_time and any(write.run_at or write.revert_at for write in gone):
        doubt = "What this replaces had a time. This has none, so it runs at once and has no end."
        return reading.model_copy(update={"review": [*reading.review, doubt]})
    return reading


def _core(text: str, around: frozenset[str]) -> str:
    """Without the words at its edges that say nothing of the time."""
    text = re.sub(
        r"\b(in place|on) (?=for |until )|(?<=\w) one\b(?<!at one)(?<!until one)$", "", spoken(text)
    )
    words = list(dropwhile(around.__contains__, text.split()))
    while words and words[-1] in _AROUND:
        words.pop()
    return " ".join(words)


def _answered(text: str, memory: Memory, clock: Clock) -> Reading | None:
    asked = next(task.when for task in memory.tasks if task.gap)
    if not (asked and asked.gap and (span := _completed(_core(text, _AROUND), asked, clock))):
        return None
    when = clock.when(span, f"{asked.words}, {text}"[:200], asked.doubts)
    tasks = [
        task.model_copy(
            update={"when": when.model_copy(update={"way_back": task.when.way_back}), "gap": when.gap}
        )
        if task.when and task.when.gap == asked.gap and task.gap in (None, asked.gap)
        else task
        for task in memory.tasks
    ]
    return Reading(tasks=tasks, resumes=True, adds=True, review=when.doubts, confidence=1)


def _completed(answer: str, asked: When, clock: Clock) -> Span | None:
    assert asked.gap
    span, choices = Span.model_validate(asked.said), asked.gap.choices
    options = {windows.label(each, clock.home): each for each in windows.windows(span, clock.now, clock.home)}
    picked = [choice for choice in choices if answer and {*answer.split()} <= {*spoken(choice).split()}]
    if -len(choices) <= (place := _ORDINALS.get(answer, len(choices))) < len(choices):
        picked = [choices[place]]
    if len(picked) == 1 and picked[0] in options:
        start, end = (moment and Point(moment=moment) for moment in options[picked[0]])
        return Span(start=start, end=end)
    if not (given := clock.span(answer, bare=True)):
        return None
    if given.end or given.lasts:
        start = given.start or (None if given.now else span.start)
        return given.model_copy(update={"start": start, "zone": given.zone or span.zone})
    if not given.start:
        return span.model_copy(update={"start": None, "now": True})
    side = "start" if windows.start_is_open(span, clock.now, clock.home) else "end"
    # A new day replaces all that was said of the old one. An hour alone only completes it.
    old: Point = getattr(span, side) or Point()
    new = given.start.model_dump(exclude_unset=True)
    kept = (
        old.model_dump(include={"hour", "minute", "exact"})
        if "days" in new
        else old.model_dump(exclude={"moment"})
    )
    zone = given.zone if zones.zone(given.zone, clock.home) is not clock.home else span.zone
    return span.model_copy(update={side: Point(**kept | new), "zone": zone})


def _moved(text: str, writes: list[TicketAction], clock: Clock) -> Reading | None:
    """ "Actually, at 7pm" for writes that have not started. One with an end keeps its length."""
    core = re.sub(r"^(back )?to ", "", _core(text, _AROUND | _MOVES))
    is_a_move = bool({*spoken(text).split()} & (_MOVES - {"change"}))
    start, end = writes[0].run_at, writes[0].revert_at
    if any((write.run_at, write.revert_at) != (start, end) for write in writes):
        return None
    if is_a_move:
        core = re.sub(r"^until ", "", core)
    if is_a_move and start and (delay := seconds_of(re.sub(r"^(back )?(by |for )?", "", core))):
        span: Span | None = Span(start=Point(moment=start + timedelta(seconds=delay)))
    else:
        span = clock.span(core) or (clock.span(f"for {core}") if end else None)
    if not span or (span.now and not start) or core == "today":
        return None
    if start and not (span.start or span.now):
        span = span.model_copy(update={"start": Point(moment=start)})
    if end and not (span.end or span.lasts):
        span = span.model_copy(update={"lasts": round((end - (start or clock.now)).total_seconds())})
    when = clock.when(span, text, [f"I took {code(text)} as the new time for what was waiting."])
    return _again([(write, when) for write in writes], withdraws=[write.id for write in writes])


def _extended(text: str, writes: list[TicketAction], turn: Turn, clock: Clock) -> Reading | None:
    """ "Another hour" and "keep it until 9pm": the same writes again, with another end."""
    ends = [a.run_at for a in turn.actions if a.is_undo and a.status == "scheduled"]
    names = {
        str(write.args[name]).lower() for write in writes for name in TARGET_ARGUMENTS if name in write.args
    }
    core = _core(text, _AROUND | _KEEPS | names)
    more = _MORE.fullmatch(core)
    is_more = more and (
        more[1] or more[3] or " more " in core or core.startswith("by ") or "extend" in text.lower()
    )
    length = more and is_more and (seconds_of(more[2]) or seconds_of(f"one {more[2]}"))
    span = clock.span(re.sub(r"^to ", "until ", core))
    if not writes or not (length or (span and not span.start and (span.end or span.lasts))):
        return None
    doubts = [f"I took {code(text)} as a new end for the last change."]
    timed = []
    for write in writes:
        if length and not (write.revert_at and write.revert_at in ends):
            return None
        if length and write.revert_at:
            span = Span(end=Point(moment=write.revert_at + timedelta(seconds=length)))
        assert span
        timed.append((write, clock.when(span, text, doubts)))
    return _again(timed, withdraws=[])


def _again(timed: list[tuple[TicketAction, When]], withdraws: list[UUID]) -> Reading:
    tasks = [
        Task(
            agent=agent_for(write.name),
            intent=write.name,
            args=write.args,
            words=when.words,
            when=when,
            gap=when.gap,
            placed=True,
            confidence=1,
        )
        for write, when in timed
    ]
    posts = [write.post_id for write, _ in timed[:1] if write.post_id]
    review = timed[0][1].doubts
    return Reading(tasks=tasks, adds=True, withdraws=withdraws, draws_on=posts, review=review, confidence=1)
