"""Which of a ticket's writes some words refer to: "the restart", "checkout"."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from interlock_brain.reading import Task
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.places import PLACE_ARGUMENTS, environments_of, places_in
from interlock_brain.understanding.words import TARGETS, parts, singular, squashed, stem, wordset
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.messages import ActionRequest, TicketAction

Write = TypeVar("Write", Task, ActionRequest, TicketAction)

_SAY_NOTHING = wordset(
    "set a the k8s redis release job change step part one bit drop delete revert roll back undo"
)


def meant(
    writes: Sequence[Write], frames: Sequence[Frame], labels: Labels, inventory: Inventory
) -> list[Write]:
    """Those that the words fit best. All of them, if the words name neither an action nor a target."""
    words = [word for frame in frames for word in frame.words]
    targets = {word for frame in frames for mark in frame.marked(Role.TARGET) for word in mark.words}
    targets |= {word for word in words if word.hint in TARGETS}
    places = places_in((mark.text for frame in frames for mark in frame.marked(Role.PLACE)), inventory)
    places = [place for place in places if place.names]
    fields = {word for frame in frames for mark in frame.marked(Role.FIELD) for word in mark.words}
    said = {stem(word.lower) for word in words if word in fields or word.lower not in _SAY_NOTHING}
    said -= {stem(word.lower) for word in targets}

    def fit(name: str) -> int:
        """An action's own name counts for more than the words that it shares with others."""
        shared: Iterable[str] = labels.actions[name].words if name in labels.actions else ()
        return 2 * bool(said & {*map(stem, parts(name))}) + bool(said & {*map(stem, shared)})

    def is_on_target(write: Write) -> bool:
        values = squashed(" ".join(map(str, write.args.values())))
        return all(singular(part) in values for word in targets for part in parts(word.text))

    def is_in_place(write: Write) -> bool:
        own = {str(write.args.get(name)) for name in PLACE_ARGUMENTS} | environments_of(
            _name(write), write.args, inventory
        )
        return not places or any(place.names & own for place in places)

    best = max(map(fit, labels.actions)) if fields or not targets else 0
    fits = [(write, fit(_name(write))) for write in writes]
    top = max((score for _, score in fits), default=0)
    if best > 1 and not top:
        return []  # it names an action that is none of these
    return [write for write, score in fits if score == top and is_on_target(write) and is_in_place(write)]


def _name(write: Write) -> str:
    return write.intent if isinstance(write, Task) else write.name
