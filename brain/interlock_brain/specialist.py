"""One task, from an engine's tool calls to an answer, a planned write or a question."""

from dataclasses import dataclass
from functools import partial

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from pydantic import ValidationError

from interlock_brain import gate, last_rollout, live_settings
from interlock_brain.engines import AgentView
from interlock_brain.halts import Escalation, Question
from interlock_brain.packs.kubernetes import lookups
from interlock_brain.reading import Gap, Task
from interlock_brain.resolve import look, resolve
from interlock_brain.tools import Ask, HandBack, tools_for
from interlock_brain.work import Work
from interlock_contracts.actions.configuration import CONFIG, SET_CONFIG, SET_ENV, UNDO_ROLLOUT
from interlock_contracts.actions.releases import ROLLBACK
from interlock_contracts.catalogue import READS, WRITES
from interlock_contracts.markdown import code, counted
from interlock_contracts.messages import ActionRequest, AgentSettings, ReadError
from interlock_contracts.validation import explain
from interlock_contracts.values import JsonObject, Value

MAX_STEPS = 6
MAX_CALLS = 5  # in one step
MAX_MISTAKES = 2


@dataclass(frozen=True)
class Mistake:
    """A step that cannot be carried out. The engine is told why, and may try again."""

    message: str


async def carry_out_all(task: Task, by_model: bool, work: Work) -> list[str | ActionRequest]:
    """One result for most tasks, and for a set one write for each member."""
    if task.unsupported:
        raise Escalation("unsupported", task.unsupported)
    tasks = await lookups.settled(task, partial(look, work))
    if tasks != [task]:
        work.note(f"looked up {counted(len(tasks), 'write')} for {task.intent}")
        work.doubts += [doubt for each in tasks for doubt in each.doubts]
    return [await carry_out(each, by_model, work, is_member=len(tasks) > 1) for each in tasks]


async def carry_out(
    task: Task, by_model: bool, work: Work, *, is_member: bool = False
) -> str | ActionRequest:
    """The worded answer to a read, or the write to add to the plan."""
    if task.when and task.when.gap:
        raise Question(task.when.gap)
    moments = task.when.on(work.turn.post.at.replace(microsecond=0)) if task.when else {}
    task, assumed = await _aimed(task, work)
    args, assumes = await resolve(task, work)
    task = task.model_copy(update={"args": args, "relative": [], "pod_of": None})
    settings = work.turn.agents.get(task.agent, AgentSettings())
    tools = tools_for(task.agent, task.intent)
    messages: list[AnyMessage] = []
    mistakes = 0

    for _ in range(MAX_STEPS):
        if is_member:  # A model could only repeat its arguments, and would be asked 200 times.
            step = AIMessage("", tool_calls=[{"name": tools[0].name, "args": task.args, "id": ""}])
        else:
            step = await work.engine.step(AgentView(task, settings, by_model, tools, messages), work.meter)
        if not step.tool_calls:
            return step.text
        calls = step.tool_calls[:MAX_CALLS]
        messages.append(step.model_copy(update={"tool_calls": calls}))
        for call in calls:
            result = await _call(call, task, work)
            if isinstance(result, ActionRequest):
                return result.model_copy(update={"assumes": assumed | assumes, **moments})
            if isinstance(result, Mistake):
                work.note(f"refused a tool call: {result.message}")
                if not by_model:  # it would only make the same call again
                    raise Escalation("invalid", result.message)
                if (mistakes := mistakes + 1) > MAX_MISTAKES:
                    raise Escalation("bad_tool_call", f"The {task.agent} agent went wrong. {result.message}")
                result = ReadError(kind="invalid", message=result.message)
            messages.append(ToolMessage("", tool_call_id=call["id"], name=call["name"], artifact=result))
    raise Escalation("step_budget", f"The {task.agent} agent had not finished after {MAX_STEPS} steps.")


async def _aimed(task: Task, work: Work) -> tuple[Task, JsonObject]:
    """Where only the live state tells which write is meant. No engine chooses that."""
    if task.intent in (SET_ENV.name, SET_CONFIG.name):
        return await live_settings.aimed(task, work)
    if task.intent == ROLLBACK.name:
        return await last_rollout.rollback(task, work), {}
    if task.intent == UNDO_ROLLOUT.name:
        await last_rollout.check_undo(task, work)
    elif task.intent == CONFIG.name:
        await live_settings.check_question(task, work)
    return task, {}


async def _call(call: ToolCall, task: Task, work: Work) -> Value | Mistake:
    tool = next((tool for tool in tools_for(task.agent, task.intent) if tool.name == call["name"]), None)
    if tool is None:
        return Mistake(f"There is no tool {code(call['name'][:100])} for this task.")
    try:
        arguments = tool.parse(call["args"])
    except ValidationError as error:
        return Mistake(f"Bad arguments for {code(tool.action)}: {code(explain(error.errors()))}.")
    if tool.action in READS:
        result: Value = await work.read(READS[tool.action], arguments)
        return result

    work.skills.append(tool.action)
    if isinstance(arguments, HandBack):
        raise Escalation("handed_back", arguments.reason)
    if isinstance(arguments, Ask):
        raise Question(Gap(argument=arguments.argument, question=arguments.question))
    # What the agent has read since cannot change the write: the classifier's arguments stand.
    asked = _dumped(WRITES[task.intent].arguments.model_validate(task.args))
    if differing := gate.differences(asked, _dumped(arguments)):
        return Mistake(f"The ticket did not ask for that {code(', '.join(differing))}.")
    work.note(f"planned {task.intent}")
    return ActionRequest(name=task.intent, args=asked)


def _dumped(arguments: Value) -> JsonObject:
    return arguments.model_dump(mode="json", exclude_none=True)
