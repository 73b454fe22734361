"""Claims an action and applies it, at most once. `running` is committed before anything is sent."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

import structlog

from interlock_contracts.markdown import code
from interlock_executor.common.tasks import keep_running
from interlock_executor.config.policy_file import PolicyFile
from interlock_executor.domain.assessment import Assessment
from interlock_executor.domain.errors import (
    DatabaseDown,
    NotFound,
    PartlyApplied,
    Refused,
    Stale,
    TargetError,
    Unavailable,
    Uncertain,
)
from interlock_executor.domain.handler import Approved, Handler, Landed
from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import NOTHING_CHANGED, Action, Status
from interlock_executor.domain.ledger.record import backoff
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.redaction import redact
from interlock_executor.pipeline.planning import judge, warn_of_protections
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.store.database import Database, Session, until_database_answers
from interlock_executor.store.history import must_wait

log = structlog.get_logger()

Move = Callable[[Ticket, Action], None]

_LONGEST_WRITE = 180  # seconds; a drain waits for disruption budgets
_ASK_AGAIN = "Ask again to see a new preview."
_LOOKING = "No answer came, so its outcome is being looked up."
_APPLIED = "applied"


def as_approved(handler: Handler[Any], action: Action) -> Approved[Any]:
    assert action.assessment and action.started_at and action.deadline
    args = handler.write.arguments.model_validate(action.args)
    return Approved(action.id, args, action.assessment, action.started_at, action.deadline)


def _end_as(status: Status, reason: object) -> Move:
    return partial(action_lifecycle.stop, status=status, reason=redact(str(reason)))


def _cancelled(action: Action) -> str:
    return f"It was cancelled by {code(action.cancelled_by)}."


def _what_changed(shown: Assessment, fresh: Assessment) -> str:
    if fresh.preview.summary != shown.preview.summary:
        return f"It would now be: {fresh.preview.summary.rstrip('.')}. {_ASK_AGAIN}"
    moved = [name for name in shown.basis | fresh.basis if shown.basis.get(name) != fresh.basis.get(name)]
    return f"Its {' and '.join(moved)} changed. {_ASK_AGAIN}"


def _retry_later(reason: object) -> Move:
    def move(ticket: Ticket, action: Action) -> None:
        assert action.deadline
        ttl = timedelta(seconds=ticket.controls.settings.action_ttl_seconds)
        action.reason = redact(str(reason))
        action_lifecycle.look_again(ticket, action, backoff(ticket.now - (action.deadline - ttl), 0.1, 5))

    return move


class Applier:
    def __init__(
        self, database: Database, tickets: Tickets, handlers: Mapping[str, Handler[Any]], policy: PolicyFile
    ) -> None:
        self._database = database
        self._tickets = tickets
        self._handlers = handlers
        self._policy = policy
        self._in_progress: set[UUID] = set()

    async def run(self, ticket: Ticket, action: Action) -> None:
        """A queued action whose turn has come."""
        handler = self._handlers[action.name]
        try:
            fresh = await handler.assess(handler.write.arguments.model_validate(action.args))
        except Unavailable as outage:
            await self._record(action, _retry_later(outage))
        except (NotFound, Stale) as gone:
            await self._record(action, _end_as(Status.STALE, gone))
        except Refused as refusal:
            await self._record(action, _end_as(Status.FAILED, refusal))
        except DatabaseDown:
            raise
        except Exception:
            log.exception("a write could not be checked", action=action.name)
            await self._record(
                action, _retry_later("The executor failed while it checked the target; its log says why.")
            )
        else:
            if claimed := await self._claim(ticket, action, fresh):
                await self._apply(ticket, claimed, first=True)

    async def recover(self, ticket: Ticket, action: Action) -> None:
        """A running action whose lease has ended: its executor died, or its answer was lost."""
        assert action.assessment and action.deadline
        if action.id in self._in_progress:  # This process still runs it, and records the outcome soon.
            return
        try:
            landed = await self._landed(action)
            done = await self._progress(action) if landed is Landed.NO else None
        except Unavailable as outage:
            lost = f"The answer was lost, and the target cannot be asked. {outage}"
            await self._record(
                action, _retry_later(lost) if ticket.now < action.deadline else _end_as(Status.IN_DOUBT, lost)
            )
            return
        if landed is Landed.YES:
            await self._record(action, self._succeed)
        elif landed is Landed.UNKNOWABLE:
            doubt = "Its answer was lost, and the target cannot tell whether it took effect."
            more = self._handlers[action.name].if_in_doubt(action.assessment)
            await self._record(action, _end_as(Status.IN_DOUBT, f"{doubt} {more}".strip()))
        elif claimed := await self._claim(
            ticket, action, action.assessment, done
        ):  # `apply` checks the basis
            await self._apply(ticket, claimed, first=False, done=done)

    async def _progress(self, action: Action) -> str | None:
        handler = self._handlers[action.name]
        try:
            return await handler.progress(as_approved(handler, action))
        except (Refused, Stale) as error:
            return f"It had begun, and how far it got could not be checked. {error}"

    async def _interruption(self, seen: Action) -> str | None:
        """Why a write that has begun may not take its next step."""
        ticket = await self._tickets.store.get(seen.ticket_id)
        action = ticket.action(seen.id)
        if (action.status, action.attempt) != (seen.status, seen.attempt):
            return "Another executor has taken it over."
        return await self._reason_to_stop(self._database, ticket, action)

    async def _reason_to_stop(
        self, session: Database | Session, ticket: Ticket, action: Action
    ) -> str | None:
        assert action.assessment and action.deadline
        if action.cancelled_by:
            return _cancelled(action)
        if action.deadline <= ticket.now:
            return "The action's deadline passed."
        verdict = await judge(
            session,
            self._policy.current,
            ticket,
            action,
            action.assessment,
            ticket.mode,
            ticket.before(action),
        )
        if verdict.effect == "auto" or (verdict.effect == "approve" and action.approved_by):
            return None
        if verdict.rule == "mode":
            return f"It was stopped, because the mode became {code(ticket.mode)}."
        return f"It was stopped by the policy: {verdict.reason}"

    async def _landed(self, action: Action) -> Landed:
        handler = self._handlers[action.name]
        try:
            return await handler.landed(as_approved(handler, action))
        except (Unavailable, DatabaseDown):
            raise
        except Exception as error:  # Even a bug in a handler must not leave it `running` for ever.
            log.warning(
                "no outcome for a write", error=repr(error), exc_info=not isinstance(error, TargetError)
            )
            return Landed.UNKNOWABLE

    async def _claim(
        self, then: Ticket, seen: Action, fresh: Assessment, done: str | None = None
    ) -> Action | None:
        """Commit the status `running`, if the write may still start. None if it may not.

        `then` and `seen` are the ticket and the action as they were before `fresh` was made.
        `done` is what an earlier attempt did. Such a write either goes on or fails.
        """
        claimed: Action | None = None

        async def claim(ticket: Ticket, session: Session) -> None:
            nonlocal claimed
            claimed, action = None, ticket.action(seen.id)
            # If a running action's lease was renewed meanwhile, its executor is still alive.
            renewed = action.status is Status.RUNNING and action.due_at != seen.due_at
            if renewed or (action.status, action.attempt) != (seen.status, seen.attempt):
                return
            if done and (why := await self._reason_to_stop(session, ticket, action)):
                self._stop_halfway(f"{done} {why}", ticket, action)
                return
            if obstacle := await self._obstacle(session, then, ticket, action, fresh):
                obstacle(ticket, action)
                return
            action.reason = ""
            action_lifecycle.start(ticket, action)
            claimed = action

        await self._tickets.update_under_claim_lock(then.id, claim)
        return claimed

    async def _obstacle(
        self, session: Session, then: Ticket, ticket: Ticket, action: Action, fresh: Assessment
    ) -> Move | None:
        """Check deadline, policy, other writes and basis again. If one blocks it, return the move to make."""
        assert action.assessment and action.deadline
        if action.cancelled_by:
            return _end_as(Status.SKIPPED, _cancelled(action))
        if action.deadline <= ticket.now:
            return action_lifecycle.expire
        verdict = await judge(
            session, self._policy.current, ticket, action, fresh, ticket.mode, ticket.before(action)
        )
        if verdict.effect != "approve" or not action.approved_by:
            action.rule = verdict.rule
        if verdict.effect == "deny":
            return _end_as(Status.DENIED, verdict.reason)
        if (
            verdict.effect == "dry_run" and action.run_at
        ):  # Its requester counts on it, so a person must know.
            return _end_as(Status.EXPIRED, f"It was due, and may not run. {verdict.reason}")
        if verdict.effect == "dry_run":
            return _end_as(Status.PREVIEWED, verdict.reason)
        if verdict.effect == "approve" and not action.approved_by:
            warn_of_protections(self._policy.current, ticket, action, fresh)
            return partial(action_lifecycle.await_approval, reason=verdict.reason)
        # An approval does not cover a rule that its preview did not name.
        if action.status is Status.QUEUED and (
            untold := warn_of_protections(self._policy.current, ticket, action, action.assessment)
        ):
            return partial(action_lifecycle.await_approval, reason=untold[0])
        if await must_wait(session, action, self._handlers[action.name].shared_fact, assessed_at=then.now):
            return _retry_later("Another write on its target is running, or in doubt.")
        if fresh.basis != action.assessment.basis:
            return _end_as(Status.STALE, _what_changed(action.assessment, fresh))
        return None

    async def _apply(self, ticket: Ticket, action: Action, *, first: bool, done: str | None = None) -> None:
        lease = ticket.controls.settings.lease_seconds
        heartbeat = asyncio.create_task(self._hold_lease(action, lease / 3))
        self._in_progress.add(action.id)
        try:
            outcome, move = await self._send(action, first=first, done=done)
            heartbeat.cancel()
            await self._record(action, move, outcome)
        finally:
            heartbeat.cancel()
            self._in_progress.discard(action.id)

    async def _hold_lease(self, action: Action, pause: float) -> None:
        await asyncio.sleep(pause)
        await keep_running("lease", lambda: self._record(action, action_lifecycle.renew), pause)

    async def _send(self, action: Action, *, first: bool, done: str | None) -> tuple[str, Move]:
        handler = self._handlers[action.name]
        approved = replace(as_approved(handler, action), interrupted=partial(self._interruption, action))
        try:
            async with asyncio.timeout(_LONGEST_WRITE):
                changed = await handler.apply(approved)
        except Unavailable as outage:
            # After a lost answer it stays running, since the first request may yet land.
            return "not sent", partial(self._put_back, outage) if first else _retry_later(outage)
        except Stale as change:
            if done:
                return "partly applied", partial(self._stop_halfway, f"{done} {change}")
            # Our own earlier request may have caused the change, if it arrived after we last checked.
            with suppress(Unavailable, DatabaseDown):
                landed = Landed.NO if first else await self._landed(action)
                if landed is Landed.YES:
                    return _APPLIED, self._succeed
                if landed is Landed.NO:
                    return "stale", _end_as(Status.STALE, change)
            return "no answer", _retry_later(_LOOKING)
        except PartlyApplied as refusal:
            return "partly applied", partial(self._stop_halfway, refusal)
        except Refused as refusal:
            if done:
                return "partly applied", partial(self._stop_halfway, f"{done} {refusal}")
            return "refused", _end_as(Status.FAILED, refusal)
        except Exception as error:
            # Whatever else went wrong, the request may have arrived. `recover` finds out.
            log.warning("no answer to a write", error=repr(error), exc_info=not isinstance(error, Uncertain))
            return "no answer", _retry_later(_LOOKING)
        if changed is False:
            return _APPLIED, partial(action_lifecycle.succeed, reason=NOTHING_CHANGED)
        return _APPLIED, self._succeed

    @staticmethod
    def _put_back(outage: Unavailable, ticket: Ticket, action: Action) -> None:
        action_lifecycle.put_back(ticket, action, redact(str(outage)))
        _retry_later(outage)(ticket, action)

    def _succeed(self, ticket: Ticket, action: Action) -> None:
        offer_undo(self._handlers[action.name], action)
        action_lifecycle.succeed(ticket, action)

    def _stop_halfway(self, reason: object, ticket: Ticket, action: Action) -> None:
        offer_undo(self._handlers[action.name], action)
        _end_as(Status.FAILED, reason)(ticket, action)

    @until_database_answers
    async def _record(self, seen: Action, move: Move, outcome: str | None = None) -> None:
        """Make the move, unless the action's status or attempt changed since we saw it."""

        def change(ticket: Ticket) -> None:
            action = ticket.action(seen.id)
            if (action.status, action.attempt) == (seen.status, seen.attempt):
                move(ticket, action)
            elif outcome:
                ticket.audit("action.late_result", action=action, attempt=seen.attempt, outcome=outcome)
                if outcome == _APPLIED and action.status not in (Status.RUNNING, Status.SUCCEEDED):
                    action.started_at, action.deadline = seen.started_at, seen.deadline
                    offer_undo(self._handlers[action.name], action)
                    action_lifecycle.succeed_late(ticket, action)

        await self._tickets.change(seen.ticket_id, change)


def offer_undo(handler: Handler[Any], action: Action) -> None:
    action.undo = handler.undo(as_approved(handler, action))
