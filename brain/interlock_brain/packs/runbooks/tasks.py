"""Makes the task that runs a runbook: in the place that the ticket names, or with its next question."""

from collections.abc import Iterator, Sequence

from interlock_brain.halts import Escalation
from interlock_brain.reading import Gap, Task, agent_for
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.pack import Action, Located, Scene, task_of
from interlock_brain.understanding.places import (
    PLACE_ARGUMENTS,
    Place,
    environments_of,
    is_only_production,
    places_in,
)
from interlock_brain.understanding.words import parts, squashed
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.actions.runbooks import LIST_RUNBOOKS, RUN_RUNBOOK, Parameter, Runbook, Step
from interlock_contracts.environments import usual_name
from interlock_contracts.markdown import code, listed
from interlock_contracts.placeholders import PLACEHOLDER, fill

_MOST_WORDS = 300  # characters of a request that a task keeps


def task_for(
    runbook: Runbook, given: dict[str, str], named: Sequence[str], words: str, inventory: Inventory
) -> Task | Objection:
    """`named` are the places that the requester names."""
    places = places_in(named, inventory)
    values = {
        p.name: v
        for p in runbook.parameters
        if (v := given.get(p.name) or _by_place(runbook, p, given, places, inventory))
    }
    steps = list(_placed_steps(runbook, values))
    if elsewhere := _elsewhere(runbook, steps, values, places, inventory):
        return Objection(elsewhere, "unsupported")
    missing = next((parameter for parameter in runbook.parameters if parameter.name not in values), None)
    unmatched = [place.typed for place in places if not place.names and place.typed not in values.values()]
    return Task(
        agent=agent_for(RUN_RUNBOOK.name),
        intent=RUN_RUNBOOK.name,
        args={"name": runbook.name, "parameters": {**values}},
        gap=_question(runbook, missing) if missing else None,
        doubts=[f"I know of no environment {code(word)}, so I took what there is." for word in unmatched],
        words=words[:_MOST_WORDS],
        places=list(named),
        confidence=1,
    )


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    """For a runbook that a model picked, or that a later message goes on from."""
    if action.label == LIST_RUNBOOKS.name:
        return [task_of(action.label, frame, Located())]
    name = next((mark.text for mark in frame.marked(Role.TARGET)), "")
    runbook = next((each for each in scene.inventory.runbooks if squashed(each.name) == squashed(name)), None)
    if runbook is None:
        raise Escalation("unclear", f"I know of no runbook {code(name)}. Ask again, in full.")
    said = frame.given.get("parameters")
    typed = said if isinstance(said, dict) else {}
    given = {p.name: value for p in runbook.parameters if (value := p.accept(str(typed.get(p.name, ""))))}
    answers = [mark.text for mark in frame.marked(Role.VALUE)]  # as Dialog reads "the second one"
    given |= {
        p.name: text
        for p in runbook.parameters
        for text in answers
        if p.name == frame.answers and text in p.choices
    }
    named = [mark.text for mark in frame.marked(Role.PLACE)]
    task = task_for(runbook, given, named, frame.text, scene.inventory)
    if isinstance(task, Objection):
        raise Escalation("unsupported", f"I am not starting {code(runbook.name)}. {task.says}")
    return [task.model_copy(update={"confidence": frame.confidence})]


def _question(runbook: Runbook, parameter: Parameter) -> Gap:
    about = f" ({code(parameter.description)})" if parameter.description else ""
    question = (
        f"Which {code(parameter.name)}{about} do you mean, for the runbook {code(runbook.name)}? "
        f"It must be {parameter.wanted}."
    )
    return Gap(argument=parameter.name, question=question, choices=parameter.choices)


def _placed_steps(runbook: Runbook, values: dict[str, str]) -> Iterator[Step]:
    """Each step with only its place, if that is known by now."""
    for step in runbook.steps:
        place = {name: step.args[name] for name in PLACE_ARGUMENTS if name in step.args}
        if {*PLACEHOLDER.findall(str(place))} <= values.keys():
            yield Step(name=step.name, args=fill(place, values.__getitem__))


def _by_place(
    runbook: Runbook, parameter: Parameter, given: dict[str, str], places: list[Place], inventory: Inventory
) -> str | None:
    """The one choice that puts the steps into the named environment: `shop-prod` for "in production"."""
    named = {name for place in places if place.sort == "environment" for name in place.names}
    fixed = list(_placed_steps(runbook, given))

    def fits(choice: str) -> bool:
        steps = [
            step for step in _placed_steps(runbook, given | {parameter.name: choice}) if step not in fixed
        ]
        return bool(steps) and all(environments_of(s.name, s.args, inventory) == named for s in steps)

    fitting = [choice for choice in parameter.choices if named and fits(choice)]
    return fitting[0] if len(fitting) == 1 else None


def _elsewhere(
    runbook: Runbook, steps: list[Step], values: dict[str, str], places: list[Place], inventory: Inventory
) -> str | None:
    """A write never leaves the place that the ticket names."""
    named = {name for place in places if place.sort == "environment" for name in place.names}
    reached = {str(value) for step in steps for value in step.args.values()}
    for step in steps if named else []:
        own = environments_of(step.name, step.args, inventory)
        if own and not (own & named and (len(own) == 1 or _is_pinned(step, inventory))):
            where = listed(sorted(own), "or")
            return f"The ticket says {listed(named)}, and its step {code(step.name)} acts in {where}."
        reached |= own
    own_words = {*parts(f"{runbook.name} {runbook.summary}")}
    for place in places:
        is_a_value = any(p.accept(place.typed) == values.get(p.name, "") for p in runbook.parameters)
        is_its_own = place.typed.lower() in own_words or (usual_name(place.typed) or "") in map(
            usual_name, own_words
        )
        is_open = len(steps) < len(runbook.steps) and not place.is_environment
        is_all_there_is = is_only_production(place, bool(inventory.environments))
        if not (place.names & reached or is_a_value or is_its_own or is_open or is_all_there_is):
            return f"The ticket says {code(place.typed)}, and the runbook does not act there."
    return None


def _is_pinned(step: Step, inventory: Inventory) -> bool:
    """False if the executor would have to choose its cluster or its Redis."""
    targets = inventory.instances if agent_for(step.name) == "redis" else inventory.clusters
    return len(targets) == 1 or bool(step.args.keys() & {"cluster", "instance"})
