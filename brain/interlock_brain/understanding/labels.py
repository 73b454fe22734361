"""What each of the tagger's labels stands for, gathered from the packs."""

from collections.abc import Sequence
from dataclasses import replace

from interlock_brain.reading import Task
from interlock_brain.understanding.frames import AMOUNTS, CHANGE, COMPLAINT, OTHER, QUESTION, Frame, Role
from interlock_brain.understanding.pack import Action, Pack, Scene
from interlock_brain.understanding.places import PLACE_ARGUMENTS
from interlock_contracts.actions.base import TARGET_ARGUMENTS
from interlock_contracts.catalogue import WRITES
from interlock_contracts.timing import Undo

_WHERE = (*PLACE_ARGUMENTS, *TARGET_ARGUMENTS)


class Labels:
    def __init__(self, packs: Sequence[Pack]) -> None:
        self.packs = packs
        self.actions: dict[str, Action] = {}
        self.other_questions = {QUESTION: ""}
        self._pack_of: dict[str, Pack] = {}
        for pack in packs:
            own = {action.label: action for action in pack.actions}
            own |= {name: own[label] for name, label in pack.aliases.items()}
            self.actions |= own
            self._pack_of |= dict.fromkeys(own, pack)
            self.other_questions |= pack.other_questions
        self.reads = {*self.actions, COMPLAINT} - WRITES.keys()
        # Every label that asks for something, whether or not it can be had.
        self.asking = {*self.actions, *self.other_questions, CHANGE, COMPLAINT, OTHER}

    def tasks(self, frame: Frame, scene: Scene) -> list[Task]:
        """Has the frame's pack resolve it. The frame must have all the arguments that it will get."""
        tasks = self._pack_of[frame.label].tasks(self.actions[frame.label], frame, scene)
        return [self._timed(task, frame, scene) for task in tasks]

    def _timed(self, task: Task, frame: Frame, scene: Scene) -> Task:
        if not (when := frame.when):
            return task
        if back := frame.way_back:
            marks = [
                *(mark for mark in frame.marks if mark.role not in (*AMOUNTS, Role.OLD)),
                *back.marked(*AMOUNTS),
            ]
            made = self.tasks(
                replace(frame, label=back.label, words=back.words, marks=marks, when=None), scene
            )[0]
            values = {name: value for name, value in made.args.items() if task.args.get(name) != value}
            values = {name: value for name, value in values.items() if name not in _WHERE}
            unread = (
                [f"I took {back.quoted} to mean its undo."] if back.marked(*AMOUNTS) and not values else []
            )
            way_back = Undo(name=made.intent, args=values)
            when = when.model_copy(update={"way_back": way_back, "doubts": [*when.doubts, *unread]})
        update = {"when": when, "gap": task.gap or when.gap, "doubts": [*task.doubts, *when.doubts]}
        return task.model_copy(update=update)

    def takes_values(self, label: str) -> bool:
        return label in WRITES and label in self.actions and bool(self.actions[label].slots.slots)
