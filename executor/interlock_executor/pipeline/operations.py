"""What people do to tickets and actions, through the API and the dashboard."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any
from uuid import UUID

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Forbidden, WrongState
from interlock_executor.domain.handler import Handler
from interlock_executor.domain.identity import Identity, Role
from interlock_executor.domain.ledger import action_lifecycle, reverts, turn_lifecycle
from interlock_executor.domain.ledger.action import WAITING, Action, Status
from interlock_executor.domain.ledger.approval import approve, expect_status, reject
from interlock_executor.domain.ledger.confirmation import confirm
from interlock_executor.domain.ledger.plan import UNDO_WAITS, Terms
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.pipeline.applying import offer_undo
from interlock_executor.pipeline.planning import Planner
from interlock_executor.pipeline.retrying import plan_again
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.pipeline.verifying import let_go


class Operations:
    """Each method returns the ticket as it was saved."""

    def __init__(self, tickets: Tickets, planner: Planner, handlers: Mapping[str, Handler[Any]]) -> None:
        self._tickets = tickets
        self._planner = planner
        self._handlers = handlers

    async def _as_approver(
        self, person: Identity, action_id: UUID, change: Callable[[Ticket, Action], Awaitable[None] | None]
    ) -> Ticket:
        person.require(Role.APPROVER)
        return await self._tickets.change_action(action_id, change)

    async def approve(self, person: Identity, action_id: UUID) -> Ticket:
        return await self._as_approver(person, action_id, partial(approve, person))

    async def approve_plan(self, person: Identity, ticket_id: UUID, shown: list[UUID]) -> Ticket:
        """All that awaits approval, or none of it."""
        person.require(Role.APPROVER)

        def change(ticket: Ticket) -> None:
            waiting = [action for action in ticket.actions if action.waits_for]
            if not waiting:
                raise WrongState("Nothing on this ticket waits for approval.")
            if {action.id for action in waiting} != set(shown):
                raise WrongState("Those are not exactly the writes that wait. Look at the ticket again.")
            for action in waiting:
                approve(person, ticket, action)

        return await self._tickets.change(ticket_id, change)

    async def confirm(self, person: Identity, action_id: UUID) -> Ticket:
        return await self._tickets.change_action(action_id, partial(confirm, person))

    async def reject(self, person: Identity, action_id: UUID) -> Ticket:
        return await self._as_approver(person, action_id, partial(reject, person))

    async def resolve(self, person: Identity, action_id: UUID, *, applied: bool) -> Ticket:
        def change(ticket: Ticket, action: Action) -> None:
            expect_status(action, Status.IN_DOUBT)
            ticket.audit("action.resolved", person.name, action, applied=applied)
            finding = f"{code(person.name)} found that it was {'' if applied else 'not '}applied."
            if applied:
                action.started_at = action.started_at or ticket.now  # a restored database may not know
                action.deadline = action.deadline or ticket.now
                offer_undo(self._handlers[action.name], action)
                action_lifecycle.succeed(ticket, action, finding, person.name)
                action.due_at = None  # A person has just checked the target, so skip verification.
                action_lifecycle.fail_skipped_step(ticket, action, action_lifecycle.GIVEN_UP)
            else:
                action_lifecycle.stop(ticket, action, Status.FAILED, finding, person.name)

        ticket = await self._as_approver(person, action_id, change)
        resolved = ticket.action(action_id)
        await let_go(self._handlers[resolved.name], ticket, resolved)
        return ticket

    async def undo(self, person: Identity, action_id: UUID) -> Ticket:
        async def change(ticket: Ticket, action: Action) -> None:
            if action.undo is None:
                expect_status(action, Status.SUCCEEDED)
                raise WrongState(
                    f"This {action.name} has no undo: it cannot be taken back, or changed nothing."
                )
            if not ticket.can_undo(action):
                raise WrongState("It already has an undo, on the same ticket.")
            ticket.audit("action.undo_requested", person.name, action)
            terms = Terms([person], ticket.mode, UNDO_WAITS, undoes=[action])
            await self._planner.add(ticket, [action.undo], terms)

        return await self._as_approver(person, action_id, change)

    async def retry(self, person: Identity, action_id: UUID) -> Ticket:
        person.require(Role.REQUESTER)

        async def change(ticket: Ticket, action: Action) -> None:
            if not action.answers_to(person):
                raise Forbidden("Only its author or an approver can retry a write.")
            expect_status(action, Status.STALE, Status.EXPIRED)
            ticket.audit("action.retried", person.name, action)
            await plan_again(self._planner, ticket, action)

        return await self._tickets.change_action(action_id, change)

    async def cancel(self, person: Identity, ticket_id: UUID) -> Ticket:
        person.require(Role.REQUESTER)

        def change(ticket: Ticket) -> None:
            if person.name != ticket.requester and not person.is_at_least(Role.APPROVER):
                raise Forbidden("Only its author or an approver can cancel a ticket.")
            self._end_what_waits(ticket, person, "cancelled")
            for action in ticket.actions:
                if action.status is Status.RUNNING:
                    action.cancelled_by = person.name
                elif action.status in WAITING and reverts.may_drop(
                    person, action
                ):  # Only reverts still wait.
                    reason = "The ticket was cancelled, so the change stays until somebody takes it back."
                    action_lifecycle.stop(ticket, action, Status.SKIPPED, reason, person.name)
                elif action.status in WAITING:
                    action.reason = reverts.KEPT

        return await self._tickets.change(ticket_id, change)

    async def close(self, person: Identity, ticket_id: UUID) -> Ticket:
        person.require(Role.APPROVER)

        def change(ticket: Ticket) -> None:
            for action in ticket.actions:
                if action.status in (Status.RUNNING, Status.IN_DOUBT):
                    raise WrongState(
                        f"Action {action.id} is {action.status}. Let it end, or resolve it, first."
                    )
            self._end_what_waits(ticket, person, "closed")
            ticket.close(person.name)

        return await self._tickets.change(ticket_id, change)

    @staticmethod
    def _end_what_waits(ticket: Ticket, person: Identity, verb: str) -> None:
        ticket.audit(f"ticket.{verb}", person.name)
        turn_lifecycle.cancel(ticket, f"The ticket was {verb}.", person.name)
        for action in ticket.actions:
            if action.withdrawable:
                action_lifecycle.stop(ticket, action, Status.SKIPPED, f"The ticket was {verb}.", person.name)
