"""Applies what a message takes back of its own request: "scale web to 5... actually make it 7"."""

from dataclasses import dataclass, field, replace

from interlock_brain.understanding.amounts import NUMBER_WORDS
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.words import TARGETS, VALUES, Hint, Word, squashed
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code


@dataclass
class Corrected:
    frames: list[Frame] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def corrected(frames: list[Frame]) -> Corrected | Objection:
    """A correction that cannot be placed stops the plan, as the request is then known to be wrong."""
    done = Corrected()
    for frame in frames:
        if frame.label not in ("correct", "drop") or not any(f.label in WRITES for f in done.frames):
            done.frames.append(frame)
            continue
        changed = (_replaced if frame.label == "correct" else _dropped)(done.frames, frame)
        if changed is None:
            return Objection(f"I could not tell what {frame.quoted} changes in the request.", "unclear")
        done.frames = changed
        done.doubts.append(f"I went by your correction, {code(frame.text)}.")
    return done


def _replaced(frames: list[Frame], correction: Frame) -> list[Frame] | None:
    """Its one new word takes the place of the last request's only argument of that sort."""
    last = next(frame for frame in reversed(frames) if frame.label in WRITES)
    said = {squashed(word.text) for frame in frames for word in frame.words}
    new = [word for word in correction.words if _role(word) and squashed(word.text) not in said]
    # Of several, the tagger picks: "the heap is 480, so say 768Mi".
    marked = {word for mark in correction.marks if mark.role is not Role.OLD for word in mark.words}
    new = [word for word in new if word in marked] or new
    if len(new) != 1 or last.parsed:
        return None
    role = _role(new[0])
    old = last.marked(role) or [mark for mark in last.marked(Role.OLD) if _role(mark.words[0]) is role]
    if len(old) != 1:
        return None
    words = next((mark.words for mark in correction.marks if new[0] in mark.words), new)

    def with_new(frame: Frame) -> Frame:
        """The subject may ask for it too."""
        outdated = [mark for mark in frame.marks if mark.text == old[0].text and frame.label == last.label]
        marks = [Mark(Role.OLD, mark.words) if mark in outdated else mark for mark in frame.marks]
        return replace(frame, marks=[*marks, Mark(role, words)]) if outdated else frame

    return [with_new(frame) for frame in frames]


def _dropped(frames: list[Frame], correction: Frame) -> list[Frame] | None:
    """Without the targets that it names, and without a request that has no other."""
    named = {squashed(word.text) for word in correction.words if word.hint in TARGETS}
    gone = [m for frame in frames for m in frame.marked(Role.TARGET) if squashed(m.text) in named]
    if len(gone) != len(named) or not gone:
        return None
    return [
        replace(frame, marks=[Mark(Role.OLD, m.words) if m in gone else m for m in frame.marks])
        for frame in frames
        if not (frame.marked(Role.TARGET) and {*frame.marked(Role.TARGET)} <= {*gone})
    ]


def _role(word: Word) -> Role:
    if word.hint in VALUES or word.lower in NUMBER_WORDS - {"one"}:
        return Role.VALUE
    return Role.TARGET if word.hint in TARGETS else Role.PLACE if word.hint is Hint.PLACE else Role.NONE
