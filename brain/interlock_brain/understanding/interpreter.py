"""From a tagging to a Reading: a plain plan, a likely one, a question, or the reason for a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from interlock_brain.reading import DIAGNOSE, Reading, Task
from interlock_brain.understanding import guards, timing
from interlock_brain.understanding.asking import errand, further_wish
from interlock_brain.understanding.binding import bound
from interlock_brain.understanding.corrections import corrected
from interlock_brain.understanding.frames import COMPLAINT, Frame, Kind, Tagging
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.obstacles import SURE, obstacle
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.recall import frame_of
from interlock_brain.understanding.resolution import Resolved, resolve
from interlock_brain.understanding.second_reader import SecondReader
from interlock_contracts.actions.kubernetes import DESCRIBE
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code

_PLAIN = 0.85  # the tagger's own confidence, below which nothing is plain


@dataclass(frozen=True)
class Interpreter:
    labels: Labels
    second_reader: SecondReader

    def read(self, tagging: Tagging, scene: Scene, last: Sequence[Task] = ()) -> Reading:
        """`last` is the thread's last request, whose target "it" may mean, and whose environment binds."""
        if found := obstacle(tagging, self.labels):
            return self._handed_over(found, tagging, scene)
        final = corrected(tagging.frames)
        if isinstance(final, Objection):
            return self._handed_over(final, tagging, scene)
        tagging = replace(tagging, frames=final.frames)
        known = _requests([frame for frame in tagging.frames if frame.label in self.labels.actions])
        resolved = resolve(known, tagging.marks, scene, self.labels, [frame_of(task, scene) for task in last])
        tasks = bound(resolved.tasks, last, scene.inventory)
        writes = any(frame.label in WRITES for frame in known)
        # A later message may ask for something and be a reply as well.
        odds = sum(
            tagging.odds.get(kind, 0) for kind in (Kind.REQUEST if writes else Kind.QUESTION, Kind.REPLY)
        )
        reading = Reading(tasks=tasks, resumes=resolved.uses_earlier, confidence=min(1, odds))
        if lacking := next((task.unanswered for task in reading.tasks if task.unanswered), None):
            says = f"It asks about {code(lacking)}."
            return reading.model_copy(update={"obstacle": "unanswered", "understood": says})
        if why := next((task.unsupported for task in reading.tasks if task.unsupported), None):
            return reading.model_copy(update={"tasks": [], "obstacle": "unsupported", "understood": why})
        if not writes:
            asked = next(filter(None, map(errand, known)), None) or further_wish(known, scene.passage.words)
            unmet = {"obstacle": "unsupported", "understood": f"It speaks of {code(asked)}."} if asked else {}
            return reading.model_copy(update=unmet)
        unused = [frame for frame in tagging.frames if frame not in known]
        resolved.doubts += [*final.doubts, *(f"I am not acting on {frame.quoted}." for frame in unused)]
        return timing.checked(self._guarded(reading, resolved, tagging, scene), resolved.frames)

    def _handed_over(self, found: Objection, tagging: Tagging, scene: Scene) -> Reading:
        """Reads are harmless, so the person who takes over gets what can be found out."""
        looks = dict.fromkeys(self.labels.other_questions, DESCRIBE.name) | {COMPLAINT: DIAGNOSE}
        frames = [
            replace(frame, label=looks[frame.label], confidence=1, odds={}) if frame.label in looks else frame
            for frame in tagging.frames
            if frame.label in {*self.labels.reads, *looks} and found.obstacle != "out_of_scope"
        ]
        return Reading(
            tasks=[task for task in resolve(frames, tagging.marks, scene, self.labels).tasks if not task.gap],
            obstacle=found.obstacle,
            understood=found.says,
            confidence=tagging.odds[tagging.kind],
        )

    def _guarded(self, reading: Reading, resolved: Resolved, tagging: Tagging, scene: Scene) -> Reading:
        writes = [frame for frame in resolved.frames if frame.label in WRITES]
        review = [doubt for task in reading.tasks if task.intent in WRITES for doubt in task.doubts]
        review += resolved.doubts
        notes = []
        for frame in writes:
            case = guards.Case(frame, self.labels.actions[frame.label], resolved.frames, tagging.marks, scene)
            for name, objection in guards.objections(case):
                notes.append(f"guard {name} fired")
                if objection.obstacle:
                    stop = {"obstacle": objection.obstacle, "understood": objection.says}
                    return reading.model_copy(update={"tasks": [], "notes": notes, **stop})
                review.append(objection.says)
        if not scene.passage.whole:
            review.append("This message is long, and I did not read the middle of it.")
        if not review and min(reading.confidence, *(frame.confidence for frame in writes)) < _PLAIN:
            review.append(f"I am not certain that I have read {writes[0].quoted} rightly.")
        if not review:
            left_over = self.second_reader.objection(writes, tagging.marks, scene.passage)
            notes.append("guard a_word_left_over fired" if left_over else "the second reader agrees")
            review += [left_over.says] if left_over else []
        return reading.model_copy(update={"review": list(dict.fromkeys(review)), "notes": notes})


def _requests(frames: list[Frame]) -> list[Frame]:
    """Without those that only stand beside a request: "keep it empty", "please do both"."""
    frames = [frame for frame in frames if frame.words[0].lower not in guards.KEEPING] or frames
    return [f for f in frames if f.marks or f.confidence > SURE or _is_about_it(f)] or frames


def _is_about_it(frame: Frame) -> bool:
    """True for "delete that one", and not for "do that"."""
    return frame.label in WRITES and frame.has("it", "that", "them") and not frame.has("do", "apply", "make")
