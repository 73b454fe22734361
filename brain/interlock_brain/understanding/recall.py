"""Turns a remembered task back into a frame, with what a later message changes in it."""

from collections.abc import Sequence
from dataclasses import replace

from interlock_brain.reading import Task
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.places import PLACE_ARGUMENTS, places_in
from interlock_brain.understanding.prose import Line
from interlock_brain.understanding.words import cut, phrase
from interlock_contracts.actions.base import TARGET_ARGUMENTS


def targets_of(task: Task) -> list[str]:
    named = [task.pod_of, *(task.args.get(argument) for argument in TARGET_ARGUMENTS)]
    return [str(name) for value in named if value for name in (value if isinstance(value, list) else [value])]


def frame_of(task: Task, scene: Scene) -> Frame:
    marks = [Mark(Role.TARGET, phrase(name)) for name in targets_of(task)]
    if not marks and task.target and (typed := scene.names.mark(cut(Line(task.target)))):
        marks = [Mark(Role.TARGET, typed)]
    marks += [Mark(Role.PLACE, phrase(place)) for place in task.places]
    given = {name: value for name, value in task.args.items() if name not in TARGET_ARGUMENTS}
    answers = task.gap.argument if task.gap else ""
    words = [*phrase(task.words)]
    return Frame(
        task.intent,
        words,
        task.confidence,
        marks,
        given,
        [*task.relative],
        answers=answers,
        parsed=True,
        when=task.when,
    )


def changed(frame: Frame, marks: Sequence[Mark], scene: Scene) -> Frame:
    """New targets or places replace the old ones, which then only help to choose among namesakes."""
    roles = {mark.role for mark in marks}
    kept = [mark for mark in frame.marks if mark.role not in roles]
    given, near = dict(frame.given), [*frame.near]
    if roles & {Role.TARGET, Role.PLACE}:
        near += [str(given.pop(name)) for name in PLACE_ARGUMENTS if name in given]
        near += [mark.text for mark in frame.marked(Role.PLACE)]
    if Role.TARGET in roles:
        given = {name: value for name, value in given.items() if name not in ("kind", "container")}
        # Another target may be in another namespace, but never in another environment.
        spaces = {place.typed for place in places_in(near, scene.inventory) if place.sort == "namespace"}
        kept = [mark for mark in kept if mark.role is not Role.PLACE or mark.text not in spaces]
    values = [word for mark in marks if mark.role in (*AMOUNTS, Role.FIELD) for word in mark.words]
    words, is_exact = [*frame.words, *values], Role.TARGET not in roles
    return replace(frame, words=words, marks=[*kept, *marks], given=given, near=near, parsed=is_exact)


def like(old: Task, new: Task) -> Task:
    """The new task, asking what the old one asked."""
    return new.model_copy(update={"asks": old.asks or new.asks, "words": old.words})
