"""Checks a write's health after it is applied. Each check is short, and the sweeper starts the next."""

from collections.abc import Mapping
from typing import Any

import structlog

from interlock_contracts.markdown import block
from interlock_contracts.messages import ActionRequest
from interlock_executor.domain.errors import DatabaseDown, Forbidden, NotFound, Stale, TargetError
from interlock_executor.domain.handler import Handler, Health
from interlock_executor.domain.ledger import verification
from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.redaction import redact
from interlock_executor.pipeline.applying import as_approved
from interlock_executor.pipeline.reads import Reads
from interlock_executor.pipeline.tickets import Tickets

log = structlog.get_logger()


class Verifier:
    def __init__(self, tickets: Tickets, handlers: Mapping[str, Handler[Any]], reads: Reads) -> None:
        self._tickets = tickets
        self._handlers = handlers
        self._reads = reads

    async def verify(self, seen: Action) -> None:
        handler = self._handlers[seen.name]
        try:
            health = await handler.verify(as_approved(handler, seen))
        except (NotFound, Stale) as error:
            # A workload that was healthy and is then removed is no fault of this write.
            health = Health(
                state="pending" if seen.verified else "unhealthy", detail=str(error), overtaken=True
            )
        except TargetError as error:
            health = Health(state="unknown", detail=str(error))
        except DatabaseDown:
            raise
        except Exception:
            log.exception("a write could not be verified", action=seen.name)
            health = Health(state="unknown", detail="The executor failed on the check; its log says why.")
        health = health.model_copy(update={"detail": redact(health.detail)})
        printed = await self._log(seen, health.log) if health.log and seen.log is None else seen.log

        def change(ticket: Ticket) -> None:
            action = ticket.action(seen.id)
            if action.due_at == seen.due_at:
                action.log = printed
                verification.record(ticket, action, health, watched=handler.watched)

        ticket = await self._tickets.change(seen.ticket_id, change)
        if ticket.action(seen.id).due_at is None:
            await let_go(handler, ticket, seen)

    async def _log(self, action: Action, read: ActionRequest) -> str:
        """Read as if its authors had asked for it, so the limits on reads hold."""
        try:
            lines = (await self._reads.run(read, action.authors, action.ticket_id))["lines"]
        except (Forbidden, TargetError) as error:
            return f"Its log is not shown. {redact(str(error))}"
        assert isinstance(lines, list)
        return block("\n".join(map(str, lines))) if lines else "It printed nothing."


async def let_go(handler: Handler[Any], ticket: Ticket, action: Action) -> None:
    """For a write that is checked no further."""
    # A restored database may not know that it started.
    times = {"started_at": action.started_at or ticket.now, "deadline": action.deadline or ticket.now}
    try:
        await handler.let_go(as_approved(handler, action.model_copy(update=times)))
    except TargetError as error:
        log.warning("a write may still hold its target", action_id=action.id, error=redact(str(error)))
