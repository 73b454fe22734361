"""The embedded engine behind the `Engine` interface: no key, and the same answer every time."""

import asyncio
from functools import cache
from pathlib import Path

from langchain_core.messages import AIMessage, ToolMessage

from interlock_brain import packs
from interlock_brain.engines import AgentView, Classified, Meter, TicketView
from interlock_brain.packs.runbooks.encoder import Encoder
from interlock_brain.packs.runbooks.picker import Picker
from interlock_brain.tools import ACTIONS, ASK_REQUESTER, COMPLETE_OR_ESCALATE, Tool
from interlock_brain.understanding.base_model import base_model
from interlock_brain.understanding.interpreter import Interpreter
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.reader import Reader
from interlock_brain.understanding.second_reader import SecondReader
from interlock_brain.understanding.tagger import Tagger
from interlock_contracts.messages import ReadError
from interlock_contracts.values import JsonObject

_LONG_TEXT = 600  # characters; reading more would hold up other turns and the broker's heartbeats
_CHOICES = ("container", "instance", "namespace", "kind", "cluster")


class EmbeddedEngine:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    async def classify(self, view: TicketView, meter: Meter) -> Classified:
        given = (view.turn, view.inventory, view.memory)
        if len(view.turn.post.body) > _LONG_TEXT:
            return Classified(await asyncio.to_thread(self.reader.read, *given))
        return Classified(self.reader.read(*given))

    async def step(self, view: AgentView, meter: Meter) -> AIMessage:
        if view.report is not None:
            return AIMessage(view.report)
        if not view.messages:
            return _call(ACTIONS[view.task.intent], view.task.args)
        last = view.messages[-1]
        assert isinstance(last, ToolMessage)
        match last.artifact:
            case ReadError(kind="not_found", message=message):
                return AIMessage(message)
            case ReadError(kind="ambiguous", message=message):
                argument = next((name for name in _CHOICES if name in message.lower()), "name")
                return _call(ASK_REQUESTER, {"argument": argument, "question": message})
            case ReadError(message=message):
                return _call(COMPLETE_OR_ESCALATE, {"reason": message})
        return AIMessage(packs.answer(view.task, last.artifact))


@cache
def embedded_engine(base_model_dir: Path | None) -> EmbeddedEngine:
    """One for the process, as its encoder is most of a brain's memory."""
    vocabulary = {word for pack in packs.PACKS for action in pack.actions for word in action.words}
    base = base_model(base_model_dir)
    tagger = Tagger(base, vocabulary)
    interpreter = Interpreter(Labels(packs.WITH_RUNBOOKS), SecondReader(packs.PACKS))
    picker = Picker(Encoder(base, tagger.pieces, tagger.embeddings))
    return EmbeddedEngine(Reader(tagger.tag, interpreter, picker))


def _call(tool: Tool, args: JsonObject) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool.name, "args": args, "id": tool.name}])
