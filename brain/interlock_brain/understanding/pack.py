"""What a target's pack gives the reader: its actions, and how to find what they act on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from interlock_brain.reading import Gap, Task, agent_for
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.names import Names
from interlock_brain.understanding.passage import Passage
from interlock_brain.understanding.places import PLACE_ARGUMENTS
from interlock_brain.understanding.slots import Slots
from interlock_brain.understanding.words import OBJECTS, Hint, Word
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import Post
from interlock_contracts.values import JsonObject, Value

_MOST_WORDS = 300  # characters of a request that a task keeps


@dataclass(frozen=True)
class Action:
    """A label of the corpus that the catalogue can serve."""

    label: str
    does: str = ""  # of a write: completes "This asks to ..."
    on: frozenset[Hint] = frozenset()  # the sorts of thing that it acts on
    slots: Slots = field(default_factory=Slots)
    # The words that may call the action, or what it sets. A request that sets anything else is not this one.
    words: frozenset[str] = frozenset()
    may_lack_target: bool = False  # as a list does, which then covers a whole namespace
    any_field: bool = False  # what it sets may have any name, as a variable may

    @property
    def takes_sets(self) -> bool:
        return self.label in WRITES and bool(self.on & OBJECTS)


@dataclass(frozen=True)
class Scene:
    """All that a frame is resolved against."""

    passage: Passage
    names: Names
    earlier: Sequence[Word] = ()  # the places that the thread's earlier messages mention

    @property
    def inventory(self) -> Inventory:
        return self.names.inventory


@dataclass(frozen=True)
class Located:
    """One thing to act on, or the question that would find it."""

    args: JsonObject = field(default_factory=dict)
    gap: Gap | None = None
    doubts: tuple[str, ...] = ()
    typed: str = ""  # the words for it, where a frame has several targets


@dataclass(frozen=True)
class Pack:
    folder: Path  # holds `corpus/` and `templates.yaml`
    actions: Iterable[Action]
    tasks: Callable[[Action, Frame, Scene], list[Task]]
    answers: Mapping[type[Value], Callable[[Task, Any], str]]
    # The frame of a pasted command, from its shell words. None if it is not this pack's.
    command: Callable[[list[str]], Frame | None] = lambda _: None
    # The frames that an alert's labels lead to.
    alert: Callable[[Post, Names], list[Frame]] = lambda *_: []
    # Actions of the catalogue that the corpus does not tell from another: the label of each.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Questions that are understood, and that the catalogue cannot answer: what each asks for.
    other_questions: Mapping[str, str] = field(default_factory=dict)


def task_of(intent: str, frame: Frame, located: Located, action: Action | None = None, **fields: Any) -> Task:
    """With an action, the frame's values fill its slots. A question about the target comes first."""
    filled = (action.slots if action else Slots()).fill(frame)
    return Task(
        agent=agent_for(intent),
        intent=intent,
        args=located.args | filled.args,
        relative=filled.relative,
        directions=filled.directions,
        gap=located.gap or filled.gap,
        doubts=[*located.doubts, *filled.doubts],
        target=(located.typed or next((m.text for m in frame.marked(Role.TARGET)), ""))[:_MOST_WORDS] or None,
        places=[mark.text[:_MOST_WORDS] for mark in frame.marked(Role.PLACE)],
        placed=bool(frame.marked(Role.PLACE) or frame.given.keys() & {*PLACE_ARGUMENTS}),
        words=frame.text[:_MOST_WORDS],
        confidence=frame.confidence,
        **fields,
    )
