"""Both engines: the embedded one answers what it is sure of, and the model gets the rest."""

from langchain_core.messages import AIMessage

from interlock_brain.engines import AgentView, Classified, Meter, TicketView
from interlock_brain.engines.llm import LlmEngine
from interlock_brain.gate import confidence_of, is_surely_unsupported
from interlock_brain.reading import Reading


def _is_sure(reading: Reading, threshold: float) -> bool:
    if reading.obstacle:
        # No model can lift these: nothing runs at a time that is not understood, or on a condition.
        return reading.obstacle in ("later", "conditional") or is_surely_unsupported(reading)
    understood = bool(reading.tasks) or reading.remark or reading.is_about_the_thread
    return understood and confidence_of(reading) >= threshold


class CascadeEngine:
    def __init__(self, llm: LlmEngine) -> None:
        self._embedded = llm.embedded
        self._llm = llm

    async def classify(self, view: TicketView, meter: Meter) -> Classified:
        first = await self._embedded.classify(view, meter)
        if _is_sure(first.reading, view.turn.threshold):
            return first
        meter.decisions.append("the embedded engine is not sure, so the model reads the ticket")
        return await self._llm.reread(view, first.reading, meter)

    async def step(self, view: AgentView, meter: Meter) -> AIMessage:
        return await (self._llm if view.by_model else self._embedded).step(view, meter)
