"""Starts whatever is next on a ticket. It runs before every save, so no change can leave work waiting."""

from interlock_executor.domain.ledger import action_lifecycle, reverts, turn_lifecycle
from interlock_executor.domain.ledger.action import WAITING, Action, Status
from interlock_executor.domain.ledger.ticket import Ticket

NOT_VERIFIED = "An earlier step was not verified as healthy."


def advance(ticket: Ticket) -> None:
    turn_lifecycle.open_next(ticket)
    reverts.follow(ticket)
    unread = any(turn.in_words for turn in ticket.undecided)
    for action in ticket.actions:
        if action.status in WAITING and any(earlier.alarmed for earlier in ticket.before(action)):
            action.turn_id = ticket.latest.id
            action_lifecycle.stop(ticket, action, Status.SKIPPED, NOT_VERIFIED)
        elif action.status is not Status.QUEUED:
            continue
        elif unread and not action.approved_by:
            _hold(action, "It waits until a newer message has been read.")
        elif action.deadline:  # already released
            continue
        elif action.revert_at and action.revert_at <= ticket.now:
            action_lifecycle.expire(ticket, action)
        elif why := _why_not_next(ticket, action):
            _hold(action, why)
        else:
            action.reason = ""
            usual = ticket.after(ticket.controls.settings.action_ttl_seconds)
            action.deadline = min(usual, action.revert_at or usual)
            action_lifecycle.send(ticket, action)


def _hold(action: Action, reason: str) -> None:
    if action.deadline:  # The new attempt number voids the message that was sent.
        action.attempt += 1
        action.deadline = action.due_at = None
    if action.reason != reason:
        action.reason = reason


def _why_not_next(ticket: Ticket, action: Action) -> str | None:
    if not all(earlier.cleared for earlier in ticket.before(action)):
        return "It waits until the step before it is verified."
    earlier_requests = (a for a in ticket.actions if a.number < action.number and a.plan_id != action.plan_id)
    if not action.undoes and any(
        a.status is Status.RUNNING or ticket.about_to_run(a) for a in earlier_requests
    ):
        return "It waits for an earlier request on this ticket."
    return None
