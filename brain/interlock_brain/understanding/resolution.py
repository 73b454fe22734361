"""From frames to tasks: completes each frame, has its pack resolve it, and puts the tasks in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from interlock_brain.reading import DIAGNOSE, SURVEY, Task
from interlock_brain.understanding import gathering, sequence
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.gathering import Choice
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.words import OBJECTS
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code
from interlock_contracts.values import MAX_REQUESTS

_INVESTIGATING = ("investigate", "diagnose", "troubleshoot", "rca")
_THEN = ("then", "afterwards", "finally")


@dataclass
class Resolved:
    tasks: list[Task] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)  # as they were completed
    doubts: list[str] = field(default_factory=list)
    uses_earlier: bool = False


def resolve(
    frames: list[Frame], loose: list[Mark], scene: Scene, labels: Labels, earlier: Sequence[Frame] = ()
) -> Resolved:
    """`earlier` are the last request's frames, whose target "it" may mean."""
    words, given = scene.passage.words, len(frames)
    if len(frames) == 1:
        frames = [gathering.with_rows(frames[0], loose, words)]
        loose = [mark for mark in loose if mark not in frames[0].marks]
    ordered = sequence.in_order(frames[: 2 * MAX_REQUESTS], words)
    frames = [_as_some_read(share, labels) for frame in ordered for share in gathering.split(frame)]
    resolved = Resolved(doubts=["I did not read all of its requests."] if len(ordered) < given else [])
    if ordered != sorted(ordered, key=lambda frame: frame.words[0].at):
        resolved.doubts.append("I have put the steps in another order than they are written in.")
    for at, frame in enumerate(frames):
        choices = _choices(frame, frames, loose, scene, labels, earlier)
        choice, tasks = _first_with_a_target(choices, scene, labels)
        resolved.frames.append(choice.frame)
        resolved.uses_earlier |= choice.is_earlier
        if _is_only_a_title(frame, tasks, frames):
            if frame.label in WRITES and (frame.marks or any(other.label != frame.label for other in frames)):
                resolved.doubts.append(f"I took the subject, {frame.quoted}, to be only a title.")
            continue
        since_last = words[frames[at - 1].words[-1].at : frame.words[-1].at] if at else []
        is_next = any(word.lower in _THEN for word in since_last) or frame.parsed
        is_next &= not frames[at - 1].words[0].line.subject
        if at and sequence.is_instead(since_last) and (old := sequence.replaced(resolved.tasks, tasks)):
            resolved.tasks.remove(old)
            resolved.doubts.append(f"I took {frame.quoted} to replace {code(old.words)}.")
        for task in tasks:
            doubted = task.model_copy(update={"doubts": [*task.doubts, *filter(None, [choice.doubt])]})
            sequence.add(
                resolved.tasks, doubted, corrects=sequence.is_correction(since_last), is_next=is_next
            )
    return resolved


def _as_some_read(frame: Frame, labels: Labels) -> Frame:
    """Doubt between two reads costs little, so a read is as sure as that it is a read at all."""
    if frame.label in WRITES or frame.parsed:
        return frame
    confidence = min(1, sum(frame.odds.get(label, 0) for label in labels.reads) or frame.confidence)
    names_one = any(word.hint in OBJECTS for word in frame.words)
    asks_why = frame.words[0].lower in ("why", "y") or frame.label == SURVEY or frame.has(*_INVESTIGATING)
    return replace(frame, confidence=confidence, label=DIAGNOSE if names_one and asks_why else frame.label)


def _choices(
    frame: Frame,
    frames: list[Frame],
    loose: list[Mark],
    scene: Scene,
    labels: Labels,
    earlier: Sequence[Frame],
) -> Iterator[Choice]:
    action = labels.actions[frame.label]
    *found, last = gathering.choices(frame, action, frames, loose, scene)
    yield from found
    bare, targets = last.frame, earlier[-1].marked(Role.TARGET) if earlier else []
    needs_one = action.on and (not action.may_lack_target or frame.has("it", "its"))
    if targets and needs_one and not bare.marked(Role.TARGET):
        place = {} if bare.marked(Role.PLACE) else gathering.place_of(earlier[-1])
        doubt = f"I took {frame.quoted} to be about {code(targets[0].text)}, from the last request."
        yield Choice(replace(bare, marks=[*bare.marks, *targets], given=bare.given | place), doubt, True)
    yield last


def _first_with_a_target(
    choices: Iterator[Choice], scene: Scene, labels: Labels
) -> tuple[Choice, list[Task]]:
    """If none finds one, the first choice has the question to ask."""
    tried = []
    for choice in choices:
        tried.append((choice, labels.tasks(choice.frame, scene)))
        if not any(map(sequence.lacks_target, tried[-1][1])):
            return tried[-1]
    return tried[0]


def _is_only_a_title(frame: Frame, tasks: list[Task], frames: list[Frame]) -> bool:
    """True for a subject line that sums up the requests below it."""
    body = [other for other in frames if not other.words[0].line.subject]
    if not (frame.words[0].line.subject and body):
        return False
    is_vague = any(task.gap or task.doubts for task in tasks)
    if frame.label in WRITES:
        return is_vague and any(other.label in WRITES for other in body)
    return is_vague or any(other.label == frame.label for other in body)
