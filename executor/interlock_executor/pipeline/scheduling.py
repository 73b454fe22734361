"""Releases the scheduled writes whose moment has come. From there each is claimed like any other write."""

from datetime import timedelta
from uuid import UUID

import structlog

from interlock_executor.domain.errors import DatabaseDown, Unavailable
from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.record import backoff
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.redaction import redact
from interlock_executor.pipeline.planning import Planner
from interlock_executor.pipeline.tickets import Tickets

log = structlog.get_logger()

_REVERTS_AT_ONCE = 5  # of one ticket: each is previewed, and any other save makes all of them start again


class Scheduler:
    def __init__(self, tickets: Tickets, planner: Planner) -> None:
        self._tickets = tickets
        self._planner = planner

    async def release(self, ticket_id: UUID) -> None:
        async def change(ticket: Ticket) -> None:
            due = [a for a in ticket.actions if a.due_at and a.due_at <= ticket.now and a.run_at]
            due = [action for action in due if action.status is Status.SCHEDULED]
            # A plan is taken back from its last step to its first.
            reverts = [action for action in reversed(due) if action.is_revert][:_REVERTS_AT_ONCE]
            for action in [*reverts, *(action for action in due if not action.is_revert)]:
                if action.status is Status.SCHEDULED:  # or the step before it has just expired
                    await self._release(ticket, action)

        await self._tickets.change(ticket_id, change)

    async def _release(self, ticket: Ticket, action: Action) -> None:
        assert action.run_at
        action.turn_id = ticket.latest.id
        if ticket.now - action.run_at > timedelta(seconds=ticket.controls.settings.action_ttl_seconds):
            action_lifecycle.expire(ticket, action)
        elif any(turn.in_words for turn in ticket.undecided):
            _hold(ticket, action, "A newer message on its ticket has yet to be read.")
        elif not action.is_revert:
            action_lifecycle.queue(ticket, action, "")
        else:
            try:
                await self._preview_revert(ticket, action)
            except Unavailable as outage:
                _hold(ticket, action, redact(str(outage)))
            except DatabaseDown:
                raise
            except Exception:  # Even a bug in a handler must end with a person.
                log.exception("a revert could not be previewed", action=action.name)
                _hold(ticket, action, "The executor failed while it checked the target; its log says why.")

    async def _preview_revert(self, ticket: Ticket, revert: Action) -> None:
        assert revert.undoes
        if not (found := await self._planner.preview(revert, revert.request)):
            action_lifecycle.stop(ticket, revert, Status.STALE, revert.reason)
            return
        moved = self._planner.later_work(revert, ticket.action(revert.undoes), ticket.now)
        if moved or found.partial:
            since = moved or "not all of it can be put back"
            reason = f"I left it as it is, because it has changed since the write: {since}."
            action_lifecycle.stop(ticket, revert, Status.STALE, reason)
        else:
            action_lifecycle.queue(ticket, revert, "")


def _hold(ticket: Ticket, action: Action, reason: str) -> None:
    assert action.run_at
    action.reason = reason
    action_lifecycle.look_again(ticket, action, backoff(ticket.now - action.run_at, 0.5, 5))
