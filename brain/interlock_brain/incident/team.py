"""The team as a subgraph: a lead sends out probes, and investigators hand leads to each other."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Send

from interlock_brain.engines import AgentView
from interlock_brain.halts import Escalation, Postponement
from interlock_brain.incident import causes, leads, report
from interlock_brain.incident.evidence import Case, Evidence, Probe, broken, merge_evidence, survey_probes
from interlock_brain.reading import SURVEY, Task
from interlock_brain.state import Assignment, Finding, Handoff, Report, Subject
from interlock_brain.work import Context, Step, Work, add_node
from interlock_contracts.actions.kubernetes import Describe, Events
from interlock_contracts.messages import AgentSettings, ReadError

MAX_HOPS = 4
MAX_CASES = 12  # a survey lists all that is broken, and looks for the cause of this many

_INVESTIGATORS = ("release_investigator", "redis_investigator")


class Incident(Assignment, Report, total=False):
    evidence: Annotated[Evidence, merge_evidence]
    followed: list[Handoff]
    hops: int


def _task(state: Incident) -> Task:
    return state["tasks"][state["cursor"]]


def _sweep(state: Incident) -> list[Probe]:
    """A survey's first probes, in every cluster that it covers."""
    if (task := _task(state)).intent != SURVEY:
        return []
    scope, inventory = (
        Events.model_validate({k: task.args.get(k) for k in ("cluster", "namespace")}),
        state["inventory"],
    )
    everywhere: list[str | None] = list(dict.fromkeys([*inventory.clusters, *inventory.unavailable_clusters]))
    clusters = [scope.cluster] if scope.cluster or not everywhere else everywhere
    return [probe for cluster in clusters for probe in survey_probes(cluster, scope.namespace)]


def _cases(state: Incident) -> list[Case]:
    """What the ticket is about, then what that has led to."""
    if sweep := _sweep(state):
        subjects = list(broken(state["evidence"], sweep))[:MAX_CASES]
    else:
        subjects = [Subject(**Describe.model_validate(_task(state).args).model_dump())]
    subjects += [handoff.about for handoff in state.get("followed", []) if handoff.agent == "k8s"]
    return [Case(subject, state["evidence"]) for subject in dict.fromkeys(subjects)]


async def lead(state: Incident, work: Work) -> Step:
    """Sends out every probe that the evidence so far calls for, until there is none."""
    wanted = _sweep(state)
    history = not wanted
    wanted += [probe for case in _cases(state) for probe in case.probes(history=history)]
    if probes := [probe for probe in dict.fromkeys(wanted) if probe not in state["evidence"]]:
        work.note(f"sends out {len(probes)} probes")
        return Command(goto=[Send("probe", probe) for probe in probes])
    work.note("the evidence is in")
    return Command(goto="k8s_investigator")


async def look(probe: Probe, work: Work) -> Step:
    try:
        seen = await work.try_read(probe.read, probe.arguments)
    except Postponement as silence:
        seen = ReadError(kind="unavailable", message=silence.reply)
    work.note(f"{probe.what}: {seen.kind if isinstance(seen, ReadError) else 'seen'}")
    return Command(update={"evidence": {probe: seen}}, goto="incident_lead")


async def investigate_cluster(state: Incident, work: Work) -> Step:
    found = [finding for case in _cases(state) for finding in causes.findings(case)]
    return _hand_off(state, found, [], work)


async def follow(
    agent: str, inquire: Callable[[Case, Subject, Work], Awaitable[Finding]], state: Incident, work: Work
) -> Step:
    mine = [(subject, h) for subject, h in _open(state["findings"], state["followed"]) if h.agent == agent]
    found = [
        await inquire(Case(subject, state["evidence"]), handoff.about, work) for subject, handoff in mine
    ]
    return _hand_off(state, found, [handoff for _, handoff in mine], work)


def _open(findings: list[Finding], followed: list[Handoff]) -> list[tuple[Subject, Handoff]]:
    return list(dict.fromkeys((f.subject, h) for f in findings for h in f.handoffs if h not in followed))


def _hand_off(state: Incident, found: list[Finding], done: list[Handoff], work: Work) -> Step:
    """Shares an investigator's findings, and passes straight to whoever has an open lead."""
    followed, hops = [*state.get("followed", []), *done], state.get("hops", 0)
    waiting = [handoff for _, handoff in _open([*state["findings"], *found], followed)]
    goto = "incident_report"
    if waiting and hops == MAX_HOPS:
        work.note(f"stops after {MAX_HOPS} handoffs")
    elif waiting:
        # Other workloads last, so that the cap never costs the ticket's own subject a lead.
        first = min(waiting, key=lambda handoff: handoff.agent == "k8s")
        work.note(f"hands {first.about} to {first.agent}")
        goto, hops = f"{first.agent}_investigator", hops + 1
        if first.agent == "k8s":
            goto, followed = "incident_lead", [*followed, *waiting]
    return Command(update={"findings": found, "followed": followed, "hops": hops}, goto=goto)


async def conclude(state: Incident, work: Work) -> Step:
    task, findings, evidence = _task(state), state["findings"], state["evidence"]
    halt = None
    if sweep := _sweep(state):
        if all(isinstance(failure := evidence[probe], ReadError) for probe in sweep):
            raise _halt_for(failure)
        text = report.survey(task.args.get("namespace"), sweep, broken(evidence, sweep), evidence, findings)
    else:
        case = _cases(state)[0]
        if (seen := case.description) is None:
            raise _halt_for(case.failure)
        text = report.diagnosis(case, seen, findings, str(work.turn.ticket_id))
        # Somebody sees a fault, so "its pods are ready" is no answer.
        is_answered = "health" in task.asks and seen.row.healthy
        is_answered |= "progress" in task.asks and (seen.row.kind, seen.row.status) == ("Rollout", "Paused")
        if not (is_answered or report.causes_of(case.subject, findings)):
            halt = Escalation("cause_not_found", "I have no cause to give.")
    settings = work.turn.agents.get("incident", AgentSettings())
    try:
        answer = await work.engine.step(AgentView(task, settings, state["by_model"], report=text), work.meter)
    except Escalation as failed:
        answer, halt = AIMessage(text), failed  # the person still gets the report
    update = {"messages": [answer], "cursor": state["cursor"] + 1}
    return Command(update={**update, "halt": halt} if halt else update, goto=END)


def _halt_for(failure: object) -> Escalation | Postponement:
    assert isinstance(failure, ReadError)
    if failure.kind == "unavailable":
        return Postponement(failure.message)
    return Escalation(failure.kind, failure.message)


def incident_team() -> CompiledStateGraph[Incident, Context, Assignment, Report]:
    team = StateGraph(Incident, context_schema=Context, input_schema=Assignment, output_schema=Report)
    peers = (*_INVESTIGATORS, "incident_lead", "incident_report")
    team.add_edge(START, "incident_lead")
    add_node(team, "incident_lead", lead, agent="incident", to=("probe", "k8s_investigator"))
    add_node(team, "probe", look, agent="incident", to=("incident_lead",))
    add_node(team, "k8s_investigator", investigate_cluster, agent="k8s", to=peers)
    for agent, inquire in (("release", leads.last_release), ("redis", leads.key_in_the_way)):
        name = f"{agent}_investigator"
        others = tuple(peer for peer in peers if peer != name)
        add_node(team, name, partial(follow, agent, inquire), agent=agent, to=others, on_halt=END)
    add_node(team, "incident_report", conclude, agent="incident", to=(END,), on_halt=END)
    return team.compile()
