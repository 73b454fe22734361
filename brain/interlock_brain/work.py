"""What a node works with: the turn, reads through the executor, and its own entry of the trace."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from langgraph.graph import StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from interlock_brain.engines import Engine, Meter, Spent
from interlock_brain.halts import Halt, Postponement, TurnClosed
from interlock_contracts.actions.base import A, R, Read
from interlock_contracts.messages import ActionRequest, ActionResult, ReadError, TraceEntry, Turn

Reader = Callable[[ActionRequest], Awaitable[ActionResult]]
Step = Command[str]


@dataclass(frozen=True)
class Context:
    """The same for every node of a turn."""

    turn: Turn
    engine: Engine
    reader: Reader
    spent: Spent = field(default_factory=Spent)


class Work:
    """One node's share of a turn."""

    def __init__(self, context: Context) -> None:
        self.turn = context.turn
        self.engine = context.engine
        self.meter = Meter(context.spent)
        self.skills: list[str] = []
        self.doubts: list[str] = []  # what a live read made it assume, so that the plan is not plain
        self._reader = context.reader

    def note(self, decision: str) -> None:
        self.meter.decisions.append(decision)

    async def try_read(self, read: Read[A, R], arguments: A) -> R | ReadError:
        self.skills.append(read.name)
        args = arguments.model_dump(mode="json", exclude_defaults=True)
        result = await self._reader(ActionRequest(name=read.name, args=args))
        if result.error is None:
            return read.result.model_validate(result.data)
        if result.error.kind == "closed":
            raise TurnClosed
        return result.error

    async def read(self, read: Read[A, R], arguments: A) -> R | ReadError:
        """A read that the turn cannot do without: if its target is down, the turn is postponed."""
        result = await self.try_read(read, arguments)
        if isinstance(result, ReadError) and result.kind == "unavailable":
            raise Postponement(result.message)
        return result


def add_node(
    graph: StateGraph[Any, Context, Any, Any],
    name: str,
    run: Callable[[Any, Work], Awaitable[Step]],
    *,
    to: tuple[str, ...],
    agent: str | None = None,
    on_halt: str | None = None,
) -> None:
    """Add a node that leaves an entry in the trace, also when it halts the turn."""

    async def node(state: Any, runtime: Runtime[Context]) -> Step:
        work, started = Work(runtime.context), time.perf_counter()
        try:
            step = await run(state, work)
        except Halt as halt:
            if on_halt is None:
                raise
            work.note(f"{halt.outcome}: {halt.reason}")
            step = Command(update={"halt": halt}, goto=on_halt)
        update = step.update or {}
        entry = TraceEntry(
            node=name,
            agent=agent or name,
            duration_ms=round((time.perf_counter() - started) * 1000, 2),
            skills_called=work.skills,
            decisions=work.meter.decisions,
            output_fields=list(update),
            model_calls=work.meter.calls,
        )
        return replace(step, update={**update, "trace": [entry]})

    graph.add_node(name, node, destinations=(*to, on_halt) if on_halt else to)
