"""Sends the turns and actions of a ticket that was just saved.

A send that fails needs no retry here: its row still has a `due_at`, and the sweeper sends it again.
"""

import asyncio
from contextvars import Context, copy_context
from functools import partial
from typing import NamedTuple

from interlock_contracts import topology
from interlock_contracts.messages import ActionDue
from interlock_executor.common.tasks import Tasks
from interlock_executor.domain.ledger import turn_lifecycle
from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import TurnRecord
from interlock_executor.pipeline.broker import Broker


class TypedTurn(NamedTuple):
    turn: TurnRecord
    context: Context  # of the request that filed it, so that its trace continues


class Outbox:
    def __init__(self, broker: Broker, tasks: Tasks, timezone: str) -> None:
        self._timezone = timezone
        self._broker = broker
        self._tasks = tasks
        self.typed_turns = asyncio.Queue[TypedTurn]()  # These need no brain, so they stay in this process.

    def send(self, ticket: Ticket) -> None:
        """Does not wait for the broker."""
        for record in ticket.outgoing:
            if isinstance(record, Action):
                self._tasks.start(partial(self._send_action, ticket, record))
            elif record.typed:
                self.typed_turns.put_nowait(TypedTurn(record, copy_context()))
            else:
                self._tasks.start(partial(self._send_turn, ticket, record))

    async def _send_turn(self, ticket: Ticket, turn: TurnRecord) -> None:
        message = turn_lifecycle.for_brain(ticket, turn, self._timezone)
        await self._broker.send(topology.TURNS, message, turn.deadline - ticket.now, turn.traceparent)

    async def _send_action(self, ticket: Ticket, action: Action) -> None:
        assert action.deadline
        message, ttl = ActionDue(id=action.id, attempt=action.attempt), action.deadline - ticket.now
        await self._broker.send(topology.ACTIONS, message, ttl, ticket.latest.traceparent)
