"""Routes a later message to the agent on top of the dialog stack, which resumes its request or lets it go."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from interlock_brain.reading import TIME, Gap, Memory, Reading, Task
from interlock_brain.understanding import answering, guards, recall, sequence, withdrawing
from interlock_brain.understanding.binding import bound
from interlock_brain.understanding.frames import AMOUNTS, FOLLOW_UPS, HOLDS, Frame, Kind, Mark, Role, Tagging
from interlock_brain.understanding.interpreter import Interpreter
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.places import PLACE_ARGUMENTS
from interlock_brain.understanding.references import Write, meant
from interlock_brain.understanding.sets import is_a_set
from interlock_brain.understanding.words import squashed
from interlock_contracts.actions.configuration import UNDO_ROLLOUT
from interlock_contracts.actions.releases import ROLLBACK
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code
from interlock_contracts.messages import ActionRequest, TicketAction, Turn
from interlock_contracts.values import MAX_PLAN

_REPLACES = re.compile(
    r"\b(instead|i meant|(i'd|would) rather)\b"
    r"|^\W*((no|nope|wait) [,.!-]|actually\b)(?!.*\b(also|too|as well|one more)\b)"
    r"|^\W*(yes|yeah|yep|ok|okay|sure)\W+(but|only)\b"
    r"(?!.*\b(also|too|as well|same|first|before|after|then)\b)"
)
_ADDS = re.compile(r"\b(also|too|as well|same|likewise|ditto|again|repeat|both|and|plus|now|then|next)\b")
_NOT_HELPED = re.compile(
    r"(\bnot|n'?t|\bnothing) (\w+ )?(work|help|fix|solve|change|improve|answer|better|what i)"
    r"|\bno (change|difference|effect|luck|better|improvement)\b|\bworse\b|\bsame (error|problem|issue)"
    r"|\bstill (?!(\w+ )?(good|fine|ok|okay|healthy|up|works|working|stable)\b)|\bstill not\b"
)
_STOPS = re.compile(r"\b(nvm|never ?mind|cancel|stop|abort)\b")  # for when the tagger marks nothing
UNDO_AND_MORE = "It asks for an undo and for more. Ask for one at a time."
_LIKELY = 0.6
_OPTIONAL = ("kind", "container", "version")  # the executor fills these in
_NEVER_RAN = ("skipped", "denied", "rejected")


@dataclass(frozen=True)
class Dialog:
    """One later message, and all that it may refer to."""

    tagging: Tagging
    scene: Scene
    turn: Turn
    memory: Memory | None  # of the agent on top of the stack
    interpreter: Interpreter

    def read(self) -> Reading:
        reading = self._read()
        if self._is_not_helped(reading):
            return self._reading(obstacle="unanswered", understood="It says that this has not helped.")
        only_withdraws = (reading.retracts or reading.withdraws) and not (reading.tasks or reading.obstacle)
        if only_withdraws and not withdrawing.says_so(self._words, of_a_step=bool(self._frames("drop"))):
            return self._remark()
        return reading

    def _read(self) -> Reading:
        said = {frame.label for frame in self.tagging.frames}
        asking = [frame for frame in self.tagging.frames if frame.label in self.interpreter.labels.asking]
        if said & FOLLOW_UPS:  # "scale it back" is one request, though its verb may be tagged as another
            asking = [frame for frame in asking if frame.marks or frame.confidence > _LIKELY]
        if self._question and answering.is_word_for_word(self._question, self.scene):
            return self._answer()
        if self._words.replace(" ", "").strip(".!") == "+1":  # "me too", and not one replica more
            return self._reading(remark=True, confidence=1)
        is_held = self.tagging.kind in (Kind.TALK, Kind.TIMED)
        if said & {"later", "condition", "negated"} and (is_held or not asking):
            return self._held_back(said)
        if rollbacks := [f for f in self._frames("undo") if not self._written and f.has("roll", "rollback")]:
            frames = [
                replace(frame, label=ROLLBACK.name) for frame in rollbacks
            ]  # of what was last asked about
            return replace(self, tagging=replace(self.tagging, frames=frames))._new_request({ROLLBACK.name})
        if "undo" in said or (asking and all(map(self._means_undo, asking))):
            return self._undo(asking)
        if self._is_mixed(said, asking):
            mixed = self._unclear("It changes the last request and asks for more. Ask for one at a time.")
            return mixed.model_copy(update={"retracts": "correct" in said})
        if asking and not (self._question and all(map(self._repeats_the_request, asking))):
            return self._new_request(said)
        if self.tagging.frames and self.tagging.frames[-1].label == "retraction":  # not so "no, staging"
            return self._reading(retracts=True)
        if "drop" in said:
            return self._drop()
        if self._question and (asking or self._answers(said)):
            return self._answer()
        if said & {"correct", "answer", "same", "again"}:
            return self._once_more(corrects=bool(said & {"correct", "answer"}) or self._redirects)
        if "retraction" in said or (not said and _STOPS.search(self._words)):
            return self._reading(retracts=True)
        if "accept" in said and self.memory and self.memory.offer:
            doubt = "This is the fix that I offered. It comes from what I read, and not from your words."
            return self._reading(tasks=self.memory.offer, review=[doubt], resumes=True, adds=True)
        if said & {"progress", "accept"} and self.turn.actions and not self._question:
            return self._reading(reports=True)
        if self.tagging.kind in (Kind.REPLY, Kind.TALK):
            return self._remark()
        return self.interpreter.read(self.tagging, self.scene)

    @property
    def _question(self) -> Gap | None:
        return self.memory.question if self.memory else None

    @property
    def _words(self) -> str:
        return " ".join(word.lower for word in self.scene.passage.words)

    @property
    def _redirects(self) -> bool:
        """While the last request waits, "do it in staging" moves it. Or a "yes" would run both."""
        waiting = {write.id for write in self.turn.waiting}
        posts = self.memory.posts if self.memory else []
        waits = any(action.id in waiting and action.post_id in posts for action in self.turn.actions)
        replaces = _REPLACES.search(self._words) or not _ADDS.search(self._words)
        return bool(waits and replaces and any(mark.role is not Role.OLD for mark in self._marks))

    def _is_not_helped(self, reading: Reading) -> bool:
        """With nothing left to do or to withdraw, a mere "noted" would close the ticket."""
        is_open = self.turn.waiting or self._question or reading.tasks or reading.undoes or reading.obstacle
        only_asks = reading.reports and "?" in self._words
        return bool(_NOT_HELPED.search(self._words)) and not (is_open or only_asks)

    def _odds(self, *kinds: Kind) -> float:
        return sum(self.tagging.odds.get(kind, 0) for kind in kinds)

    def _reading(self, **fields: object) -> Reading:
        return Reading.model_validate({"confidence": self._odds(Kind.REPLY, Kind.REQUEST), **fields})

    def _frames(self, *labels: str) -> list[Frame]:
        return [frame for frame in self.tagging.frames if frame.label in labels]

    @property
    def _marks(self) -> list[Mark]:
        return [*(mark for frame in self.tagging.frames for mark in frame.marks), *self.tagging.marks]

    @property
    def _written(self) -> list[TicketAction]:
        return [a for a in self.turn.actions if not a.is_undo and a.status not in _NEVER_RAN]

    def _remark(self) -> Reading:
        """Anything but thanks may mean "hold on", so a write that has not started then needs an approver."""
        is_courtesy = self.interpreter.second_reader.is_all_courtesy(self.scene.passage)
        review = (
            []
            if is_courtesy or not self.turn.waiting
            else ["I am not certain what your last message means for this."]
        )
        return Reading(remark=True, review=review, confidence=self._odds(Kind.REPLY, Kind.TALK))

    def _meant(self, writes: Sequence[Write], frames: Sequence[Frame]) -> list[Write]:
        return meant(writes, frames, self.interpreter.labels, self.scene.inventory)

    def _held_back(self, said: set[str]) -> Reading:
        """Whatever waits must not run against these words, unless they are about something else."""
        held = self.interpreter.read(replace(self.tagging, odds={Kind.TALK: 1}), self.scene)
        is_about_it = not self.turn.waiting or self._meant(self.turn.waiting, self._frames(*HOLDS))
        stops = bool((self.turn.waiting or self._question) and is_about_it)
        if stops and not said & {"later", "condition"}:
            return self._reading(retracts=True)
        return held.model_copy(update={"retracts": stops})

    def _is_mixed(self, said: set[str], asking: list[Frame]) -> bool:
        """True if only a part of it could be taken, and the rest would be lost without a word."""
        corrects = any(frame.marked(*AMOUNTS) for frame in self._frames("correct"))
        is_another = any(
            not self.memory or frame.label not in {task.intent for task in self.memory.tasks}
            for frame in asking
        )
        only_reads = asking and not any(frame.label in WRITES for frame in asking)
        repeats = (
            said & {"again", "same"}
            and self.memory
            and any(task.intent in WRITES for task in self.memory.tasks)
        )
        return bool((corrects and (is_another or "drop" in said)) or (repeats and only_reads))

    def _stopped(self, tasks: list[Task]) -> Reading | None:
        """A short message, too, may ask for what the write cannot do."""
        marks = [mark for mark in self._marks if mark.role is not Role.OLD]
        for task in (task for task in tasks if task.intent in WRITES):
            frame = recall.changed(recall.frame_of(task, self.scene), marks, self.scene)
            case = guards.Case(frame, self.interpreter.labels.actions[task.intent], [frame], [], self.scene)
            if found := next(filter(None, (guard(case) for guard in guards.OF_A_FOLLOW_UP)), None):
                return self._reading(obstacle=found.obstacle, understood=found.says)
        return None

    def _means_undo(self, frame: Frame) -> bool:
        """After a write of this ticket, "revert that" and "scale it back" are about that write."""
        if not self._written or frame.marked(*AMOUNTS) or frame.parsed:
            return False
        if frame.label in (ROLLBACK.name, UNDO_ROLLOUT.name):
            return not (frame.marked(Role.TARGET) or self.tagging.marks)
        is_the_same = frame.label == self._written[-1].name and bool(self._meant(self._written[-1:], [frame]))
        return is_the_same and self.interpreter.labels.takes_values(frame.label) and frame.has("back")

    def _undo(self, asking: list[Frame]) -> Reading:
        if not all(map(self._means_undo, asking)):
            return self._unclear(UNDO_AND_MORE)
        if not (written := self._meant(self._written, self._frames("undo"))):
            return self._unclear("It asks for an undo, and this ticket has no such write.")
        said = {word.lower for frame in self.tagging.frames for word in frame.words}
        if not said & {"all", "everything"}:
            plan = [action for action in written if action.post_id == written[-1].post_id]
            asked = (
                name
                for task in (self.memory.tasks if self.memory else [])
                for name in recall.targets_of(task)
            )
            written = plan if said & {"both", "those"} or any(map(is_a_set, asked)) else plan[-1:]
        if len(written) > MAX_PLAN:
            return self._unclear(f"It asks to undo {len(written)} writes, and I take {MAX_PLAN} at most.")
        return self._reading(undoes=[action.id for action in written])

    def _unclear(self, understood: str) -> Reading:
        return self._reading(obstacle="unclear", understood=understood)

    def _drop(self) -> Reading:
        """If it is unclear which step is meant, none of them should run."""
        frames = self._frames("drop")
        if self.memory and self._question:
            dropped = self._meant(self.memory.tasks, frames)
            if left := [task for task in self.memory.tasks if dropped and task not in dropped]:
                doubt = "I left out the step that you withdrew."
                return self._reading(tasks=left, resumes=True, adds=True, review=[doubt])
        elif ids := [write.id for write in self._meant(self.turn.waiting, frames)]:
            return self._reading(withdraws=ids) if len(ids) <= MAX_PLAN else self._reading(retracts=True)
        elif ids := [write.id for write in self._meant(self._written, frames)]:
            return self._reading(withdraws=ids[-MAX_PLAN:])  # the executor says that it is too late
        return self._reading(retracts=True)

    def _repeats_the_request(self, frame: Frame) -> bool:
        """As "restart the flights one" does, in answer to "which namespace?"."""
        assert self.memory and self._question
        asked = next(task for task in self.memory.tasks if task.gap)
        own = {squashed(name) for name in [*recall.targets_of(asked), *self._question.choices]}
        named = {squashed(mark.text) for mark in frame.marked(Role.TARGET)}
        is_same = sequence.lacks_target(asked) or named <= own
        return is_same and not frame.parsed and asked.intent.startswith(frame.label)

    def _answers(self, said: set[str]) -> bool:
        assert self._question
        chosen = answering.chosen(self._question, self._marks, self.scene)
        return bool(chosen or self._marks or said & {"answer", "correct", "same"})

    def _answer(self) -> Reading:
        assert self.memory and self._question
        if self._question.argument == TIME:  # It was no time, or `retiming` would have taken it.
            return self._reading(tasks=self.memory.tasks, resumes=True)
        tasks = answering.answered(self.memory, self._marks, self.scene, self.interpreter.labels)
        review = [doubt for task in tasks if task.intent in WRITES for doubt in task.doubts]
        if answering.is_word_for_word(self._question, self.scene):
            return self._with_waiting(Reading(tasks=tasks, resumes=True, review=review, confidence=1))
        if stopped := self._stopped([task for task in self.memory.tasks if task.gap]):
            return stopped
        review.append("I took your last message as the answer to my question.")
        return self._with_waiting(self._reading(tasks=tasks, resumes=True, review=review))

    def _once_more(self, corrects: bool) -> Reading:
        """The last request again: as it was, in another place, on another target or with another value."""
        if not self.memory:
            return self._unclear("It refers to a request that I do not have.")
        marks, last = [mark for mark in self._marks if mark.role is not Role.OLD], self.memory.tasks
        if corrects and not marks:
            return self._reading(retracts=True)
        if not (changing := self._changing(last, marks, corrects)):
            return self._unclear("It gives a value, and the last request took none.")
        if stopped := self._stopped(changing):
            return stopped.model_copy(update={"retracts": corrects})
        waiting = {write.name for write in self.turn.waiting}
        tasks: list[Task] = []
        for task in last:
            frame = recall.changed(recall.frame_of(task, self.scene), marks, self.scene)
            # A step that a correction does not touch is planned again only if it has not run.
            untouched = [task] if corrects and task.intent in waiting else []
            for made in self.interpreter.labels.tasks(frame, self.scene) if task in changing else untouched:
                sequence.add(tasks, recall.like(task, made), corrects=True)
        doubt = (
            f"I took this to {'correct' if corrects else 'repeat'} the last request, {code(last[-1].words)}."
        )
        tasks = bound(tasks, last, self.scene.inventory)
        reading = self._with_waiting(self._reading(tasks=tasks, resumes=True, review=[doubt]))
        replaced = {action.id for action in self.turn.actions if action.post_id in self.memory.posts}
        withdraws = [write.id for write in self.turn.waiting if write.id in replaced]
        return reading.model_copy(update={"withdraws": withdraws}) if corrects else reading

    def _changing(self, last: list[Task], marks: list[Mark], corrects: bool) -> list[Task]:
        """A value is for one step, and so is a corrected target. A place is for all of them."""
        labels = self.interpreter.labels
        if any(mark.role in AMOUNTS for mark in marks):
            with_values = [task for task in last if labels.takes_values(task.intent)]
            return (self._meant(with_values, self.tagging.frames) or with_values)[-1:]
        if corrects and any(mark.role is Role.TARGET for mark in marks):
            old = {squashed(mark.text) for mark in self._marks if mark.role is Role.OLD}
            return [task for task in last if old & {*map(squashed, recall.targets_of(task))}] or last[-1:]
        return last

    def _new_request(self, said: set[str]) -> Reading:
        last = self.memory.tasks if self.memory else []
        # The environment of the last request helps to choose among namesakes.
        near = [place for task in last[-1:] for place in task.places]
        # What follows a request may correct that request, and not the thread's.
        start = next((f.words[0].at for f in self.tagging.frames if f.label in WRITES), math.inf)
        frames = [
            replace(f, near=near)
            for f in self.tagging.frames
            if f.label not in {*FOLLOW_UPS, "retraction"} or (f.label == "correct" and f.words[0].at > start)
        ]
        reading = self.interpreter.read(replace(self.tagging, frames=frames), self.scene, last)
        has_writes = any(task.intent in WRITES for task in reading.tasks)
        if "retraction" in said and withdrawing.says_so(self._words):
            return reading.model_copy(update={"retracts": True})
        if has_writes and "drop" not in said and _REPLACES.search(self._words):
            return reading.model_copy(update={"retracts": bool(self.turn.waiting)})
        reading = self._with_waiting(reading)
        dropped = self._meant(self.turn.waiting, self._frames("drop")) if "drop" in said else []
        update = {
            "withdraws": list(dict.fromkeys([*reading.withdraws, *(write.id for write in dropped)])),
            "review": [
                *reading.review,
                *(f"I am not acting on {f.quoted}." for f in self._frames("same", "again")),
            ],
        }
        return reading.model_copy(update=update)

    def _with_waiting(self, reading: Reading) -> Reading:
        """A new plan goes after the writes that wait, and replaces only the same write on the same target."""
        tasks = [task for task in reading.tasks if not task.gap]
        replaced = [write.id for write in self.turn.waiting if any(_replaces(task, write) for task in tasks)]
        return reading.model_copy(update={"adds": True, "withdraws": replaced})


def _replaces(task: Task, write: ActionRequest) -> bool:
    old = task.model_copy(update={"intent": write.name, "args": write.args})
    # A new CPU limit leaves a waiting memory limit alone.
    covered = {*task.args, *(r.argument for r in task.relative), *PLACE_ARGUMENTS, *_OPTIONAL}
    is_covered = all(name in covered or value is None for name, value in write.args.items())
    for name, entries in write.args.items():  # and a new variable leaves another alone
        if isinstance(entries, dict) and isinstance(new := task.args.get(name), dict):
            is_covered &= entries.keys() <= new.keys()
    return is_covered and sequence.is_same_target(old, task)
