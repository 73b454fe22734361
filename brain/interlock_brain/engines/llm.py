"""The engine that asks a model, over any OpenAI-compatible endpoint. Nothing that it says is trusted."""

import json
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import ValidationError

from interlock_brain import gate, packs
from interlock_brain.engines import AgentView, Classified, Meter, TicketView, prompts
from interlock_brain.engines.grounding import ground
from interlock_brain.engines.keyless import embedded_engine
from interlock_brain.engines.model import Model, Unusable
from interlock_brain.reading import Reading
from interlock_brain.settings import Settings
from interlock_brain.tools import ASK_REQUESTER, COMPLETE_OR_ESCALATE
from interlock_brain.wording import paragraphs, plain
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code
from interlock_contracts.messages import AgentSettings, ReadError
from interlock_contracts.validation import explain

T = TypeVar("T")

_MAX_PROSE = 2_000  # characters


class LlmEngine:
    def __init__(self, settings: Settings) -> None:
        self._model = Model(settings)
        self.embedded = embedded_engine(settings.base_model_dir)

    async def classify(self, view: TicketView, meter: Meter) -> Classified:
        first = await self.embedded.classify(view, meter)
        return await self.reread(view, first.reading, meter)

    async def reread(self, view: TicketView, first: Reading, meter: Meter) -> Classified:
        """The model's reading of a ticket, made without sight of the embedded engine's."""
        if _is_the_threads_business(first, view):
            return Classified(first)
        reading = await self.ask_classifier(
            view, partial(ground, view=view, reader=self.embedded.reader), meter
        )
        # Whoever wrote an earlier post may have had a hand in this, and so may not approve it.
        earlier = [post.id for post in view.turn.thread if post.role != "interlock"]
        draws_on = first.draws_on if gate.agree(reading, first) else earlier
        update = {"draws_on": draws_on, "adds": first.adds, "withdraws": first.withdraws}
        if gate.is_surely_unmet(first) and reading.tasks and not gate.writes_of(reading):
            # Or a read that happens to succeed would close the ticket.
            reading = reading.model_copy(update={"obstacle": first.obstacle, "understood": first.understood})
        return Classified(reading.model_copy(update=update), second_opinion=first)

    async def ask_classifier(
        self, view: TicketView, use: Callable[[prompts.Classification], T], meter: Meter
    ) -> T:
        """`use` may raise `Unusable`, and the model is then asked again."""
        return await self._model.ask(
            view.turn.agents.get("classifier", AgentSettings()),
            [SystemMessage(prompts.CLASSIFIER), HumanMessage(prompts.ticket(view))],
            lambda answer: use(_classification(answer)),
            meter,
            response_format=prompts.RESPONSE_FORMAT,
        )

    async def step(self, view: AgentView, meter: Meter) -> AIMessage:
        if view.report is not None:
            asked = f"{prompts.assignment(view.task)}\n\n{prompts.shortened(view.report, prompts.MAX_RESULT)}"
            told: list[AnyMessage] = [SystemMessage(prompts.INCIDENT), HumanMessage(asked)]
            return self._signed(await self._model.ask(view.settings, told, _prose, meter), view, view.report)
        told = [SystemMessage(prompts.specialist(view.task)), HumanMessage(prompts.assignment(view.task))]
        told += map(_with_result, view.messages)
        tools = [prompts.tool_schema(tool) for tool in view.tools]
        return await self._model.ask(view.settings, told, partial(self._step, view), meter, tools=tools)

    def _step(self, view: AgentView, answer: AIMessage) -> AIMessage:
        if answer.invalid_tool_calls:
            raise Unusable("called a tool with arguments that are not JSON")
        if answer.tool_calls:
            for index, call in enumerate(answer.tool_calls):
                call["id"] = call["id"] or f"call-{len(view.messages)}-{index}"
                call["args"] = {name: v for name, v in call["args"].items() if v not in (None, "")}
                if call["name"] in (ASK_REQUESTER.name, COMPLETE_OR_ESCALATE.name):
                    call["args"] |= {
                        name: plain(str(call["args"][name])[:_MAX_PROSE])
                        for name in ("question", "reason")
                        if name in call["args"]
                    }
            # The metadata holds the signatures that the provider wants back.
            return AIMessage("", tool_calls=answer.tool_calls, response_metadata=answer.response_metadata)
        words = _prose(answer)
        if view.task.intent in WRITES or not (evidence := _last_read(view)):
            raise Unusable("answered in prose where a tool call was needed")
        return self._signed(words, view, evidence)

    def _signed(self, words: str, view: AgentView, evidence: str) -> AIMessage:
        """A model may say anything, even that it changed something, so its words stand beside the facts."""
        signature = (
            f"That is how {code(self._model.name(view.settings))} puts it. It only read, and saw this:"
        )
        return AIMessage(paragraphs(f"> {plain(words[:_MAX_PROSE])}", signature, evidence))


def _is_the_threads_business(first: Reading, view: TicketView) -> bool:
    """An undo, a withdrawn step, a new time or "do it again" rests on what the model does not see."""
    repeats = first.resumes and not (view.memory and view.memory.question)
    retimes = view.turn.thread and any(task.when for task in first.tasks)
    return bool(retimes or first.undoes or first.reports or repeats or (first.withdraws and not first.tasks))


def _prose(answer: AIMessage) -> str:
    if not answer.text.strip():
        raise Unusable("gave an empty answer")
    return answer.text


def _classification(answer: AIMessage) -> prompts.Classification:
    """The one JSON object of an answer, which may have a fence or a sentence around it."""
    text = _prose(answer)
    try:
        return prompts.Classification.model_validate(json.loads(text[text.index("{") : text.rindex("}") + 1]))
    except ValidationError as error:
        raise Unusable(f"gave JSON of the wrong form: {code(explain(error.errors()))}") from None
    except ValueError:
        raise Unusable("answered in prose where JSON was needed") from None


def _with_result(message: AnyMessage) -> AnyMessage:
    if not isinstance(message, ToolMessage):
        return message
    content = prompts.shortened(message.artifact.model_dump_json(exclude_defaults=True), prompts.MAX_RESULT)
    return message.model_copy(update={"content": content})


def _last_read(view: AgentView) -> str | None:
    """The result of the agent's last read, as the embedded engine would word it."""
    calls = [call for m in view.messages if isinstance(m, AIMessage) for call in m.tool_calls]
    results = [m.artifact for m in view.messages if isinstance(m, ToolMessage)]
    for call, result in reversed(list(zip(calls, results, strict=True))):
        if not isinstance(result, ReadError):
            return packs.answer(view.task.model_copy(update={"args": call["args"]}), result)
        if result.kind == "not_found":
            return result.message
    return None
