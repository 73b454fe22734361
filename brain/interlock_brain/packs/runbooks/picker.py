"""Picks the runbook that a ticket asks for, with no training, or leaves the ticket to the other packs."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from interlock_brain.packs.runbooks import speech
from interlock_brain.packs.runbooks.encoder import Encoder
from interlock_brain.packs.runbooks.guards import objection
from interlock_brain.packs.runbooks.matching import Match
from interlock_brain.packs.runbooks.profile import profile_of
from interlock_brain.packs.runbooks.speech import SMALL, Mood
from interlock_brain.packs.runbooks.tasks import task_for
from interlock_brain.packs.runbooks.threads import Thread
from interlock_brain.packs.runbooks.times import timed, times_of, with_time_read
from interlock_brain.packs.runbooks.verbs import root
from interlock_brain.reading import Memory, Reading, Task, agent_for
from interlock_brain.understanding.clock import Clock
from interlock_brain.understanding.frames import HOLDS, Tagging
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.recall import targets_of
from interlock_brain.understanding.spelling import Spelling
from interlock_brain.understanding.words import TARGETS, Hint, parts, typed
from interlock_contracts.actions.runbooks import LIST_RUNBOOKS
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code, listed
from interlock_contracts.messages import Turn

_ENOUGH, _ENOUGH_FOR_A_COMPLAINT = 0.55, 0.7  # of `Match.score`
_WORTH_A_MENTION = 0.45
_MARGIN = 0.04  # by which the best runbook must beat the next
_LIKELY = 0.9  # the confidence of a pick that is not word for word
_WHICH_ARE_THERE = re.compile(
    r"(please |can you )?(what|which|list|show)( me| are)?( all)?( the| our| your)?( available)? runbooks"
    r"( (are|do|can|you|we|i|have|know|run|there|available|exist|please))*( [?.])?"
)


@dataclass(frozen=True)
class Picker:
    encoder: Encoder

    def __call__(
        self, read: Callable[[], Reading], tagging: Tagging, scene: Scene, turn: Turn, memory: Memory | None
    ) -> Reading:
        """`read` gives the reading of the other packs."""
        words = [word for word in scene.passage.words if word.text]
        if _WHICH_ARE_THERE.fullmatch(speech.spoken(words[:20])):
            name = LIST_RUNBOOKS.name
            task = Task(agent=agent_for(name), intent=name, words=typed(words), confidence=1)
            return Reading(tasks=[task], confidence=1)
        if not scene.inventory.runbooks or any(word.hint is Hint.COMMAND for word in words):
            return read()
        thread = Thread(turn, memory, tagging, scene)
        if resumed := thread.resumed(self.encoder):
            return resumed
        usual = thread.as_a_whole(read())
        if usual.undoes or usual.reports:
            return usual
        ranked = self._ranked(scene, usual, Clock.of(turn.post, turn))
        best = [
            match
            for score, match in ranked
            if score >= (_ENOUGH_FOR_A_COMPLAINT if match.is_a_complaint else _ENOUGH)
            and score > ranked[0][0] - _MARGIN
        ]
        if len(best) > 1:
            names = listed((match.profile.runbook.name for match in best), "or")
            says = f"It may ask for the runbook {names}. Name the one that you mean."
            return Reading(obstacle="unclear", understood=says, confidence=0.5)
        if best:
            return thread.joined(_reading(best[0], ranked[0][0], tagging, scene))
        return _with_a_mention(usual, *ranked[0]) if ranked else usual

    def _ranked(self, scene: Scene, usual: Reading, clock: Clock) -> list[tuple[float, Match]]:
        words = speech.whole_words(scene.passage)
        profiles = [*map(profile_of, scene.inventory.runbooks)]
        Spelling({word for each in profiles for word in each.topic}, self.encoder.is_word).mend(words, [])
        roots = {
            root(part) for word in words for part in (word.lower, *parts(word.lower)) if part not in SMALL
        }
        names = [
            word.text for word in words if not (word.text.isalpha() or word.is_mark or word.hint in TARGETS)
        ]
        profiles = [each for each in profiles if each.shares_a_word(roots, names)]
        if not profiles:
            return []
        clauses = speech.parse(words, {verb for profile in profiles for verb in profile.verbs})
        clauses = [with_time_read(clause, clock) for clause in clauses]
        matches = (Match(profile, clauses, scene.inventory, self.encoder) for profile in profiles)
        near = (match for match in matches if match.is_near())
        scored = ((m.score(), m) for m in near if _may_outrank(m, usual))
        return sorted(scored, key=lambda pair: -pair[0])


def _may_outrank(match: Match, usual: Reading) -> bool:
    """A plain write and a question stay what they are. A likely write gives way to a clear request."""
    if usual.obstacle or not usual.tasks or any(task.gap for task in usual.tasks) or match.is_word_for_word:
        return True
    if any(word.hint in TARGETS for word in match.strange) or _is_about_a_target(match, usual):
        return False  # It is about something that exists, and that the runbook does not touch.
    if any(task.intent in WRITES for task in usual.tasks):
        return bool(usual.review) and (match.has_its_very_verb or not match.lacks_a_value)
    return all(clause.mood is not Mood.QUESTION for clause in match.clauses)


def _is_about_a_target(match: Match, usual: Reading) -> bool:
    """As in "nightly-export failed, retry it". A name that is an everyday word may not be meant as one."""
    typed_out = {word.text for clause in match.clauses for word in clause.words if not word.text.isalpha()}
    named = typed_out.intersection(name for task in usual.tasks for name in targets_of(task))
    steps = str(match.profile.runbook.steps)
    return not (match.name or match.values.telling) and any(name not in steps for name in named)


def _with_a_mention(usual: Reading, score: float, match: Match) -> Reading:
    """The person who takes over is told of a near miss. It is then not so sure that no model need look."""
    name = match.profile.runbook.name
    usual = usual.model_copy(update={"notes": [*usual.notes, f"runbook {name} does not fit, at {score:.2f}"]})
    if not usual.obstacle or score < _WORTH_A_MENTION:
        return usual
    says = f"{usual.understood} The nearest runbook is {code(name)}: name it, if you mean that.".strip()
    return usual.model_copy(update={"understood": says, "confidence": min(usual.confidence, _LIKELY)})


def _reading(match: Match, score: float, tagging: Tagging, scene: Scene) -> Reading:
    runbook, words = match.profile.runbook, " ".join(typed(clause.words) for clause in match.asking)
    notes = [f"runbook {runbook.name} fits, at {score:.2f}"]
    places = match.places or [word.text for word in scene.earlier[-1:] if speech.names_a_place(word)]
    guard, task = objection(match, tagging) or (
        "another_environment",
        task_for(runbook, match.values.given, places, words, scene.inventory),
    )
    if isinstance(task, Objection):
        says = f"It is near the runbook {code(runbook.name)}. {task.says}"
        return Reading(
            obstacle=task.obstacle, understood=says, confidence=1, notes=[*notes, f"guard {guard} fired"]
        )
    task, passage = timed(task, next(iter(times_of(match.asking)), None)), scene.passage
    is_clean = passage.whole and not (passage.sign or passage.aside) and places == match.places
    is_held = task.when or any(frame.label in HOLDS for frame in tagging.frames)
    if match.is_word_for_word and is_clean and not (is_held or match.values.guessed or task.doubts):
        return Reading(tasks=[task], confidence=1, notes=notes)
    review = [f"I took {code(task.words)} to ask for the runbook {code(runbook.name)}.", *task.doubts]
    review += [f"I did not use {listed(word.text for word in match.strange)}."] if match.strange else []
    return Reading(tasks=[task], review=review, confidence=_LIKELY, notes=notes)
