"""A later message about a runbook: the answer to its question, a correction, a repetition or its undo."""

import re
from dataclasses import dataclass
from uuid import UUID

from interlock_brain.packs.runbooks import speech
from interlock_brain.packs.runbooks.encoder import Encoder
from interlock_brain.packs.runbooks.guards import objection
from interlock_brain.packs.runbooks.matching import Answer
from interlock_brain.packs.runbooks.profile import profile_of
from interlock_brain.packs.runbooks.tasks import task_for
from interlock_brain.packs.runbooks.times import timed
from interlock_brain.reading import TIME, Memory, Reading, Task
from interlock_brain.understanding.frames import Tagging
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.prose import Line
from interlock_brain.understanding.words import cut
from interlock_contracts.actions.runbooks import LONGEST_VALUE, RUN_RUNBOOK
from interlock_contracts.markdown import code
from interlock_contracts.messages import Turn

_INSTEAD = re.compile(r"\b(instead|meant|rather)\b|^\W*(no|nope|sorry|actually)\b")
_OTHER_BUSINESS = {"undo", "drop", "progress", "remark"}


@dataclass(frozen=True)
class Thread:
    turn: Turn
    memory: Memory | None
    tagging: Tagging
    scene: Scene

    @property
    def last(self) -> Task | None:
        """The last request, if that was for a runbook."""
        tasks = self.memory.tasks if self.memory else []
        return tasks[0] if len(tasks) == 1 and tasks[0].intent == RUN_RUNBOOK.name else None

    @property
    def _labels(self) -> set[str]:
        return {frame.label for frame in self.tagging.frames}

    @property
    def _corrects(self) -> bool:
        return bool(_INSTEAD.search(speech.spoken(self.scene.passage.words)))

    def _steps(self, *statuses: str) -> list[UUID]:
        """Of the last request."""
        posts = self.memory.posts[-1:] if self.memory else []
        return [
            a.id for a in self.turn.actions if a.post_id in posts and not a.is_undo and a.status in statuses
        ]

    @property
    def _waiting(self) -> list[UUID]:
        return self._steps(
            *(a.status for a in self.turn.actions if a.id in {w.id for w in self.turn.waiting})
        )

    def resumed(self, encoder: Encoder) -> Reading | None:
        """The last runbook again, with the values that this message gives. None if it gives none."""
        last, inventory = self.last, self.scene.inventory
        if last and last.gap and last.gap.argument == TIME:
            return None
        runbook = next((each for each in inventory.runbooks if last and each.name == last.args["name"]), None)
        if not (last and runbook) or not (
            last.gap or self._corrects or self._labels & {"correct", "same", "answer"}
        ):
            return None
        # Alone, a value such as ORD-1234 was set aside as the number of a ticket.
        words = (
            speech.whole_words(self.scene.passage)
            or cut(Line(self.turn.post.body.strip()[:LONGEST_VALUE]))[:1]
        )
        clauses = speech.parse(words)
        answer = Answer(
            profile_of(runbook), clauses, inventory, encoder, last.gap.argument if last.gap else None
        )
        if not (answer.asking and (answer.values.given or answer.values.several or answer.places)):
            return None
        if self._labels & _OTHER_BUSINESS and not answer.is_word_for_word and answer.may_be_any_word:
            return None
        old = last.args["parameters"]
        assert isinstance(old, dict)
        # A new place chooses anew among the choices that are places.
        stale = {
            p.name for p in runbook.parameters if answer.places and p.choices and answer.profile.is_a_place(p)
        }
        given = {name: str(value) for name, value in old.items() if name not in stale} | answer.values.given
        corrects = not last.gap and (self._corrects or not self._labels & {"same", "again"})
        withdraws = self._waiting if corrects else []
        found = objection(answer, self.tagging)
        task = (
            found[1]
            if found
            else task_for(runbook, given, answer.places or last.places, last.words, inventory)
        )
        if isinstance(task, Objection):
            return Reading(
                obstacle=task.obstacle, understood=task.says, retracts=bool(withdraws), confidence=1
            )
        task = timed(task, last.when)
        review = [*task.doubts]
        if not last.gap:
            review.append(
                f"I took this to {'correct' if corrects else 'repeat'} the last request, {code(last.words)}."
            )
        elif not answer.is_word_for_word or answer.may_be_any_word:
            review.append("I took your last message as the answer to my question.")
        return Reading(
            tasks=[task], review=review, resumes=True, adds=True, withdraws=withdraws, confidence=1
        )

    def joined(self, reading: Reading) -> Reading:
        """A runbook goes after the writes that wait, unless it is in their place or is asked for twice."""
        if not self.scene.passage.is_reply:
            return reading
        if self._corrects and self.turn.waiting:
            return reading.model_copy(update={"retracts": True})
        repeats = self.last and [task.args for task in reading.tasks] == [self.last.args]
        return reading.model_copy(update={"adds": True, "withdraws": self._waiting if repeats else []})

    def as_a_whole(self, reading: Reading) -> Reading:
        """After a runbook, "undo that" and "tomorrow instead" are about the runbook, and not about a step."""
        waiting = [write.name for write in self.turn.waiting if write.id in self._waiting]
        is_moved = (
            reading.draws_on and waiting and [task.intent for task in reading.tasks if task.when] == waiting
        )
        if self.last and is_moved:
            return reading.model_copy(
                update={"tasks": [timed(self.last, reading.tasks[0].when)], "resumes": True}
            )
        steps = self._steps("succeeded", "awaiting_approval", "queued") if self.last else []
        names_a_step = any(frame.marks for frame in self.tagging.frames)
        is_about_it = reading.undoes and {*reading.undoes} <= {*steps} and not names_a_step
        return reading.model_copy(update={"undoes": steps}) if is_about_it else reading
