"""The graph of a turn: classifier, gate, supervisor, specialists, the incident team and escalation."""

from functools import cache
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from interlock_brain import gate
from interlock_brain.engines import TicketView
from interlock_brain.halts import Escalation, Question
from interlock_brain.incident.team import incident_team
from interlock_brain.reading import DIAGNOSE, REMEMBERED_POSTS, SPECIALISTS, Gap, Memory, Task
from interlock_brain.specialist import carry_out_all
from interlock_brain.state import POP, State
from interlock_brain.understanding.recall import targets_of
from interlock_brain.work import Context, Step, Work, add_node
from interlock_contracts.actions.inventory import FIND, Find
from interlock_contracts.markdown import listed
from interlock_contracts.messages import ActionRequest, ReadError, Turn
from interlock_contracts.values import MAX_PLAN, MAX_REQUESTS, MAX_TEXT

MAX_ITERATIONS = MAX_REQUESTS


async def classify(state: State, work: Work) -> Step:
    memory = state["memory"]
    inventory = await work.read(FIND, Find(text=_names_may_be_in(work.turn, memory)))
    if isinstance(inventory, ReadError):
        raise Escalation(inventory.kind, inventory.message)
    classified = await work.engine.classify(TicketView(work.turn, inventory, memory), work.meter)
    for task in classified.reading.tasks[:MAX_REQUESTS]:
        work.note(f"{task.intent} for {task.agent}, confidence {task.confidence:.2f}")
    for note in classified.reading.notes[:MAX_REQUESTS]:
        work.note(note)
    update = {
        "inventory": inventory,
        "reading": classified.reading,
        "second_opinion": classified.second_opinion,
    }
    return Command(update=update, goto="gate")


def _names_may_be_in(turn: Turn, memory: Memory | None) -> str:
    """The post, and what it may refer to: "restart it", "the blue one"."""
    earlier = [post for post in turn.thread if post.role != "interlock"][-REMEMBERED_POSTS:]
    texts = [text for post in [turn.post, *reversed(earlier)] for text in (post.subject, post.body)]
    for task in memory.tasks if memory else []:
        texts += [task.words, *targets_of(task), *(task.gap.choices if task.gap else [])]
    return "\n".join(filter(None, texts))[: 2 * MAX_TEXT]


async def guard(state: State, work: Work) -> Step:
    reading, second, memory = state["reading"], state["second_opinion"], state["memory"]
    gate.check(work.turn, reading, state["inventory"])
    work.note(f"confidence {gate.confidence_of(reading):.2f}, threshold {work.turn.threshold:g}: passed")
    review = [*reading.review, *gate.unseen_namesakes(reading, state["inventory"])]
    if second:
        review += gate.check_model(work.turn, reading, second)
    draws_on = reading.draws_on

    if not reading.tasks:
        return _without_tasks(state, work)
    update: dict[str, Any] = {}
    if memory:
        # Whoever handles the tasks pushes itself again.
        update = {"dialog_stack": POP, "memory": None}
        # Either engine's word is enough, since resuming only adds authors and doubts.
        resumes = reading.resumes or (second is not None and second.resumes)
        agent = state["dialog_stack"][-1]
        work.note(f"{agent} resumes its request" if resumes else f"{agent} leaves the dialog stack")
        if resumes:
            review, draws_on = (
                [*(memory.review if memory.question else []), *review],
                [*memory.posts, *draws_on],
            )
        elif memory.question and not reading.retracts:
            left = listed(task.words for task in memory.tasks)
            update["messages"] = [AIMessage(f"I have dropped {left}, as my question about it has no answer.")]

    # A question comes first, so that no part of a request is done without the rest.
    gaps = [index for index, task in enumerate(reading.tasks) if task.gap]
    cursor = gaps[0] if gaps else 0
    update |= {
        "tasks": reading.tasks,
        "cursor": cursor,
        "by_model": second is not None,
        "review": list(dict.fromkeys(review)),
        "draws_on": list(dict.fromkeys(draws_on)),
    }
    if gaps and reading.obstacle:
        raise gate.escalation_for(reading)
    if gaps:
        return Command(update=update, goto="clarify")
    return Command(update=update, goto="supervisor" if len(reading.tasks) > 1 else reading.tasks[0].agent)


def _without_tasks(state: State, work: Work) -> Step:
    """The executor says what became of the ticket's writes, so only a remark is answered here."""
    reading, memory = state["reading"], state["memory"]
    if memory and (reading.retracts or reading.undoes):
        work.note(f"{state['dialog_stack'][-1]} leaves the dialog stack")
        return Command(update={"dialog_stack": POP, "memory": None}, goto=END)
    if reading.is_about_the_thread:
        return Command(goto=END)
    if memory and memory.question:
        work.note("a remark: the question stands")
        return Command(update={"question": memory.question.question}, goto=END)
    stands = reading.review and work.turn.waiting
    noted = 'To withdraw what waits, say "never mind".' if stands else "There is nothing here for me to do."
    return Command(update={"messages": [AIMessage(f"Noted. {noted}")]}, goto=END)


def _remembered(state: State, work: Work, agent: str) -> dict[str, Any]:
    """Leaves an agent on the dialog stack, with the request that a later message may go on from."""
    # Only a diagnosis shows its fixes. "Do it" means the first, and its requester confirms the preview.
    about = {name for task in state["tasks"] if task.intent == DIAGNOSE for name in targets_of(task)}
    offers = [
        finding.offer for finding in state["findings"] if finding.offer and finding.subject.name in about
    ]
    offer = list(offers[0]) if offers else []
    posts = [*state["draws_on"], work.turn.post.id]
    memory = Memory(tasks=state["tasks"], posts=posts, review=state["review"], offer=offer)
    return {"memory": memory, "dialog_stack": agent}


async def supervise(state: State, work: Work) -> Step:
    """Hands out the parts of a compound request, one at a time and in their order."""
    tasks, cursor, iterations = state["tasks"], state["cursor"], state.get("iterations", 0)
    if state.get("halt"):
        return Command(goto="escalate")
    if cursor == len(tasks) and state["reading"].obstacle:
        raise gate.escalation_for(state["reading"])  # now that the person has the findings
    if cursor == len(tasks):
        work.note("every task is done")
        return Command(update=_remembered(state, work, tasks[-1].agent), goto=END)
    if iterations == MAX_ITERATIONS:
        raise Escalation("step_budget", f"The request was not done after {MAX_ITERATIONS} steps.")
    work.note(f"task {cursor + 1} of {len(tasks)}, {tasks[cursor].intent}, goes to {tasks[cursor].agent}")
    return Command(update={"iterations": iterations + 1}, goto=tasks[cursor].agent)


async def specialise(state: State, work: Work) -> Step:
    tasks, cursor = state["tasks"], state["cursor"]
    try:
        results = await carry_out_all(tasks[cursor], state["by_model"], work)
    except Question as question:
        return Command(update={"tasks": _with_gap(tasks, cursor, question.gap)}, goto="clarify")
    update: dict[str, Any]
    if writes := [result for result in results if isinstance(result, ActionRequest)]:
        if len(writes) > 1:  # a member may also be named, or be in another set
            writes = [write for write in writes if not any(gate.repeats(write, w) for w in state["plan"])]
        if len(state["plan"]) + len(writes) > MAX_PLAN:
            raise Escalation(
                "too_many_requests", f"This needs over {MAX_PLAN} writes. Ask for a part at a time."
            )
        update = {"plan": writes, "review": list(dict.fromkeys([*state["review"], *work.doubts]))}
    else:
        caveat = "As things stand before any change:\n\n" if state["plan"] else ""
        update = {"messages": [AIMessage(f"{caveat}{results[0]}", name=tasks[cursor].agent)]}
    if len(tasks) > 1 or state["reading"].obstacle:
        return Command(update={**update, "cursor": cursor + 1}, goto="supervisor")
    return Command(update=update | _remembered(state, work, tasks[cursor].agent), goto=END)


def _with_gap(tasks: list[Task], index: int, gap: Gap) -> list[Task]:
    return [task.model_copy(update={"gap": gap}) if i == index else task for i, task in enumerate(tasks)]


async def clarify(state: State, work: Work) -> Step:
    """Asks one question, and leaves the agent that needs the answer on the dialog stack."""
    task = state["tasks"][state["cursor"]]
    assert task.gap
    work.note(f"{task.agent} asks for {task.gap.argument}")
    return Command(update={"question": task.gap.question} | _remembered(state, work, task.agent), goto=END)


async def escalate(state: State, work: Work) -> Step:
    halt = state["halt"]
    work.note(f"{halt.outcome}: {halt.reason}")
    if halt.outcome == "postponed":
        return Command(goto=END)
    # After a diagnosis that ended with a person, "restart it" still has its meaning.
    if (
        (tasks := state.get("tasks"))
        and not gate.writes_of(state["reading"])
        and not any(t.gap for t in tasks)
    ):
        return Command(update=_remembered(state, work, tasks[-1].agent), goto=END)
    return Command(update={"dialog_stack": [], "memory": None}, goto=END)


@cache
def turn_graph() -> CompiledStateGraph[State, Context, State, State]:
    graph = StateGraph(State, context_schema=Context)
    agents = (*SPECIALISTS, "incident")
    graph.add_edge(START, "classifier")
    add_node(graph, "classifier", classify, to=("gate",), on_halt="escalate")
    add_node(graph, "gate", guard, to=("supervisor", *agents, "clarify", END), on_halt="escalate")
    add_node(graph, "supervisor", supervise, to=(*agents, END), on_halt="escalate")
    for agent in SPECIALISTS:
        add_node(graph, agent, specialise, to=("supervisor", "clarify", END), on_halt="escalate")
    graph.add_node("incident", incident_team())
    graph.add_edge("incident", "supervisor")
    add_node(graph, "clarify", clarify, to=(END,))
    add_node(graph, "escalate", escalate, to=(END,))
    return graph.compile()
