"""A chat model as the tagger: its proposals become frames, which are resolved like the embedded tagger's."""

import re

from pydantic import ValidationError

from interlock_brain.engines import TicketView
from interlock_brain.engines.model import Unusable
from interlock_brain.engines.prompts import INTENTS, VERDICTS, Classification, Proposal
from interlock_brain.reading import DIAGNOSE, SURVEY, Gap, Obstacle, Reading, Task
from interlock_brain.tools import ACTIONS
from interlock_brain.understanding.binding import bound
from interlock_brain.understanding.clock import Clock
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.names import Names
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.places import ENVIRONMENT, PLACE_ARGUMENTS, Place, places_in
from interlock_brain.understanding.prose import own_words
from interlock_brain.understanding.reader import Reader
from interlock_brain.understanding.timing import checked
from interlock_brain.understanding.words import parts, phrase
from interlock_contracts.actions.base import TARGET_ARGUMENTS, Arguments
from interlock_contracts.actions.kubernetes import Describe, Events
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code, listed
from interlock_contracts.validation import explain
from interlock_contracts.values import JsonObject

_ARGUMENTS: dict[str, type[Arguments]] = {
    **{name: tool.arguments for name, tool in ACTIONS.items()},
    DIAGNOSE: Describe,
    SURVEY: Events,
}
_COUNTABLE = re.compile(r"(min_|max_)?replicas|version|old|new|seconds|(memory|cpu)_(limit|request)")
_LOOSE_NAMES = (("name", "string_pattern_mismatch"), ("node", "string_pattern_mismatch"))
_OBSTACLES: dict[str, Obstacle] = {
    "change": "unsupported",
    "out_of_scope": "out_of_scope",
    "later": "later",
    "conditional": "conditional",
    "not_a_request": "not_a_request",
    "unclear": "unclear",
}


def ground(said: Classification, view: TicketView, reader: Reader) -> Reading:
    if said.verdict not in VERDICTS:
        raise Unusable("gave an unknown verdict")
    asks = said.verdict in ("request", "answer")
    obstacle = _OBSTACLES.get(said.verdict)
    if not (asks or obstacle or view.turn.thread):
        obstacle = "out_of_scope"  # a new ticket is never closed on a model's word that it asks nothing
    tagging, scene = reader.tag(view.turn.post, view.turn, Names(view.inventory))
    marks = [*tagging.marks, *(mark for frame in tagging.frames for mark in frame.marks)]
    frames = [_frame(proposal, said.confidence, marks, view) for proposal in said.tasks] if asks else []
    clock = Clock.of(view.turn.post, view.turn)
    for frame in frames:
        if (words := frame.given.pop("when", None)) and frame.label in WRITES:
            # The model only points at the words. The moments come from the same parser as ever.
            if not (_is_said(str(words), view) and (span := clock.span(str(words)))):
                return Reading(
                    obstacle="later", understood=f"It says {code(words)}.", confidence=said.confidence
                )
            frame.when = clock.when(span, str(words))
    tasks = [task for frame in frames for task in _tasks(frame, scene, reader)]
    reading = Reading(
        tasks=bound(tasks, view.memory.tasks if view.memory else [], view.inventory),
        review=[f"I did not use these words: {code(words)}." for words in said.unplaced],
        obstacle=obstacle,
        retracts=said.verdict == "retraction",
        remark=said.verdict == "remark",
        resumes=said.verdict == "answer" and bool(view.memory),
        confidence=said.confidence,
    )
    return checked(reading, frames)


def _tasks(frame: Frame, scene: Scene, reader: Reader) -> list[Task]:
    """One proposal is for one environment, so among several it is the requester who chooses."""
    places = places_in((mark.text for mark in frame.marked(Role.PLACE)), scene.inventory)
    tasks = reader.interpreter.labels.tasks(frame, scene)
    if len(environments := [place.typed for place in places if place.is_environment]) < 2:
        return tasks
    question = f"Which environment do you mean for {frame.quoted}: {listed(environments, 'or')}?"
    gap = Gap(argument=ENVIRONMENT, question=question, choices=environments)
    return [tasks[0].model_copy(update={"gap": gap})]


def _frame(proposal: Proposal, confidence: float, tagged: list[Mark], view: TicketView) -> Frame:
    args = _checked(proposal)
    targets = [args[name] for name in TARGET_ARGUMENTS if name in args]
    marks = [
        Mark(Role.TARGET, phrase(str(name)))
        for target in targets
        for name in (target if isinstance(target, list) else [target])
    ]
    marks += _places(
        [str(args[name]) for name in (*PLACE_ARGUMENTS, ENVIRONMENT) if name in args], tagged, view
    )
    given = {
        name: v
        for name, v in args.items()
        if name not in (*TARGET_ARGUMENTS, *PLACE_ARGUMENTS, "environment")
    }
    words = [*phrase(proposal.words or proposal.intent)]
    return Frame(proposal.intent, words, confidence, marks, given, [*proposal.relative], parsed=True)


def _places(proposed: list[str], tagged: list[Mark], view: TicketView) -> list[Mark]:
    """The model may pick only a place that the requester names, and cannot leave an environment out."""

    def of(*texts: str) -> list[Place]:
        return places_in(texts, view.inventory)

    ruled_out = {
        place.names for place in of(*(mark.text for mark in tagged if mark.role is Role.OLD)) if place.names
    }
    named = [
        text for text in proposed if _is_said(text, view) and not ruled_out & {p.names for p in of(text)}
    ]
    if not any(place.is_environment for place in of(*named)):
        named += [p.typed for p in of(*(m.text for m in tagged if m.role is Role.PLACE)) if p.is_environment]
    return [Mark(Role.PLACE, phrase(text)) for text in named]


def _checked(proposal: Proposal) -> JsonObject:
    """Its arguments, of the right types. The pack asks about one that is missing, or a loose name."""
    if proposal.intent not in INTENTS:
        raise Unusable("named an action that does not exist")
    model = _ARGUMENTS[proposal.intent]
    relative = {r.argument for r in proposal.relative}
    if not all(name in model.model_fields and _COUNTABLE.fullmatch(name) for name in relative):
        raise Unusable(f"gave a relative amount that {code(proposal.intent)} does not take")
    args = {name: value for name, value in proposal.args.items() if name not in relative}
    try:
        model.model_validate(
            {name: value for name, value in args.items() if name not in ("environment", "when")}
        )
    except ValidationError as error:
        # An error of no one field is a "give at least one of".
        wrong = [e for e in error.errors() if e["loc"] and e["type"] != "missing"]
        if wrong := [e for e in wrong if (e["loc"][0], e["type"]) not in _LOOSE_NAMES]:
            raise Unusable(
                f"gave bad arguments for {code(proposal.intent)}: {code(explain(wrong))}"
            ) from None
    return args


def _is_said(place: str, view: TicketView) -> bool:
    posts = [post for post in [*view.turn.thread, view.turn.post] if post.role != "interlock"]
    wanted = " ".join(parts(place)).removesuffix("s")
    return any(re.search(rf"\b{re.escape(wanted)}s?\b", " ".join(parts(own_words(post)))) for post in posts)
