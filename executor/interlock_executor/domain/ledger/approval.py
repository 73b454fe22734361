"""An approver approves or rejects a write."""

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Forbidden, WrongState
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.ledger import action_lifecycle, reverts
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.ticket import Ticket


def expect_status(action: Action, *statuses: Status) -> None:
    if action.status not in statuses:
        raise WrongState(f"The action is {action.status}, not {' or '.join(statuses)}.")


def approve(person: Identity, ticket: Ticket, action: Action) -> None:
    expect_status(action, Status.AWAITING_APPROVAL)
    if action.needs_another_approver(person):
        raise Forbidden("You asked for this write, so another approver must approve it.")
    if action.deadline and action.deadline <= ticket.now:
        raise WrongState("The time to approve it has passed. Replay its dead letter for a new preview.")
    action.approved_by = person.name
    ticket.audit("action.approved", person.name, action)
    action_lifecycle.queue(ticket, action, "")


def reject(person: Identity, ticket: Ticket, action: Action) -> None:
    expect_status(action, Status.AWAITING_APPROVAL, Status.SCHEDULED, Status.QUEUED)
    if action.is_revert and not reverts.may_drop(person, action):
        raise Forbidden(reverts.KEPT)
    action_lifecycle.stop(ticket, action, Status.REJECTED, f"Rejected by {code(person.name)}.", person.name)
