"""Resends, releases, expires, recovers, verifies and posts whatever is due. Every executor runs one."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import UUID

from interlock_contracts import topology
from interlock_executor.common.tasks import Tasks
from interlock_executor.domain.ledger import action_lifecycle, turn_lifecycle
from interlock_executor.domain.ledger.action import WAITING, Action, Status
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.pipeline.applying import Applier
from interlock_executor.pipeline.broker import Broker, BrokerDown
from interlock_executor.pipeline.delivery import NoteSender
from interlock_executor.pipeline.scheduling import Scheduler
from interlock_executor.pipeline.throttle import BACKLOG, Throttle
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.pipeline.verifying import Verifier
from interlock_executor.store import controls, due
from interlock_executor.store.database import Database, until_database_answers

# A queue that has only just emptied has handed its last messages to consumers, who need a moment.
_QUIET = {topology.TURNS: 2.0, topology.ACTIONS: 0.0}
_GRACE_LEASES = 10  # however often backlogs come, a lost turn is resent after this many


@dataclass
class Sweeper:
    database: Database
    broker: Broker
    tasks: Tasks
    throttle: Throttle
    tickets: Tickets
    scheduler: Scheduler
    applier: Applier
    verifier: Verifier
    sender: NoteSender

    def __post_init__(self) -> None:
        self._in_progress: set[UUID] = set()
        self._busy_at = dict.fromkeys(_QUIET, time.monotonic())
        self._backlog_at: float | None = None
        self._reconnected_at: datetime | None = None

    @until_database_answers
    async def after_reconnect(self) -> None:
        """The broker may have lost messages. Send them again now, and not when their leases end."""
        self._reconnected_at = await due.make_sent_messages_due(self.database)

    async def run_once(self) -> None:
        for record in await due.find(
            self.database,
            turns_idle=await self._is_idle(topology.TURNS),
            actions_idle=await self._is_idle(topology.ACTIONS),
            grace=await self._grace(),
            reconnected_at=self._reconnected_at,
            skip=self._in_progress,
        ):
            self._in_progress.add(record.record_id)
            self.tasks.start(partial(self._handle, *record))

    async def _grace(self) -> float:
        """Extra seconds before a resend. After a backlog, turns are overdue although a brain has them."""
        if self.throttle.backlog >= BACKLOG:
            self._backlog_at = time.monotonic()
        if self._backlog_at is not None:
            lease = (await controls.current(self.database)).settings.lease_seconds
            if time.monotonic() - self._backlog_at < lease:
                return float(_GRACE_LEASES * lease)
            self._backlog_at = None
        return 0.0

    async def _is_idle(self, queue: str) -> bool:
        with suppress(BrokerDown):
            waiting = (await self.broker.depth(queue)).messages
            if queue == topology.TURNS:
                self.throttle.backlog = waiting
            if not waiting:
                return time.monotonic() - self._busy_at[queue] >= _QUIET[queue]
        self._busy_at[queue] = time.monotonic()
        return False

    async def _handle(self, kind: str, record_id: UUID, ticket_id: UUID) -> None:
        try:
            if kind == "turn":
                await self.tickets.change(ticket_id, _turn_is_due)
            elif kind == "schedule":
                await self.scheduler.release(ticket_id)
            elif kind == "note":
                await self.sender.deliver(ticket_id, record_id)
            else:
                await self._action_is_due(record_id)
        finally:
            self._in_progress.discard(record_id)

    async def _action_is_due(self, action_id: UUID) -> None:
        ticket = await self.tickets.change_action(action_id, _resend_or_expire)
        action = ticket.action(action_id)
        if action.due_at and action.due_at <= ticket.now:
            if action.status is Status.RUNNING:
                await self.applier.recover(ticket, action)
            elif action.status is Status.SUCCEEDED:
                await self.verifier.verify(action)


def _turn_is_due(ticket: Ticket) -> None:
    if (turn := ticket.open_turn) and turn.due_at and turn.due_at <= ticket.now:
        if turn.deadline <= ticket.now:
            turn_lifecycle.give_up(ticket, turn, "Its time to live ran out before it was decided.")
        else:
            turn_lifecycle.resend(ticket, turn)


def _resend_or_expire(ticket: Ticket, action: Action) -> None:
    if action.status in WAITING and action.deadline and action.due_at and action.due_at <= ticket.now:
        if action.deadline <= ticket.now:
            action_lifecycle.expire(ticket, action)
        else:
            action_lifecycle.send(ticket, action)
