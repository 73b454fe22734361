"""Takes the time off the end of a request for a runbook. Any other mention of a time is left to a guard."""

from collections.abc import Sequence
from dataclasses import replace

from interlock_brain.packs.runbooks.speech import TIME_WORDS, Clause, Mood, spoken
from interlock_brain.reading import Task, When
from interlock_brain.understanding.clock import Clock
from interlock_brain.understanding.words import typed, wordset

_LONGEST = 8  # words of a time
# After one of these it is a deadline, a routine, the past, or the time that the work is about.
_TURNS_IT = wordset("by before since every each last not of from for than")
_OPENS_IT = wordset("at on in for until till tonight tomorrow this next")


def with_time_read(clause: Clause, clock: Clock) -> Clause:
    words = clause.words
    if clause.mood is not Mood.ORDER or not TIME_WORDS.search(spoken(words)):
        return clause
    for at in range(max(len(words) - _LONGEST, 1), len(words)):
        rest, time = words[:at], words[at:]
        may_be_a_time = time[0].lower in _OPENS_IT and TIME_WORDS.search(spoken(time))
        if may_be_a_time and rest[-1].lower not in _TURNS_IT and (span := clock.span(typed(time))):
            return replace(clause, words=rest, when=clock.when(span, typed(time)))
    return clause


def times_of(clauses: Sequence[Clause]) -> list[When]:
    return list({clause.when.words: clause.when for clause in clauses if clause.when}.values())


def timed(task: Task, when: When | None) -> Task:
    if when is None:
        return task
    return task.model_copy(
        update={"when": when, "gap": task.gap or when.gap, "doubts": [*task.doubts, *when.doubts]}
    )
