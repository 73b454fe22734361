"""How an action moves from one status to the next, and what that means for the rest of its plan."""

from datetime import timedelta

from interlock_executor.domain.ledger.action import ALLOWED, WAITING, Action, Status
from interlock_executor.domain.ledger.record import EXECUTOR
from interlock_executor.domain.ledger.ticket import Ticket

EARLIER_APPROVAL = "An earlier step needs approval."
EARLIER_CONFIRMATION = "An earlier step needs confirmation."
GIVEN_UP = "It was given up while the step before had no answer."
UNSURE = "I am not sure that I understood the request."


def _move(
    ticket: Ticket, action: Action, status: Status, reason: str, actor: str, *, confirmable: bool = False
) -> None:
    action.status, action.reason, action.due_at, action.confirmable = status, reason, None, confirmable
    ticket.audit(f"action.{status}", actor, action)


def await_approval(ticket: Ticket, action: Action, reason: str) -> None:
    """If one write needs approval, so do all after it."""
    later = [
        step
        for step in ticket.behind(action)
        if step.waits_for == "requester" or (step.status in ALLOWED and not step.approved_by)
    ]
    for step in (action, *later):
        step.approved_by = None
        why = reason if step is action else EARLIER_APPROVAL
        _move(ticket, step, Status.AWAITING_APPROVAL, why, EXECUTOR)
        _wait_for_a_person(ticket, step)


def await_confirmation(ticket: Ticket, action: Action, reason: str) -> None:
    _move(ticket, action, Status.AWAITING_APPROVAL, reason, EXECUTOR, confirmable=True)
    _wait_for_a_person(ticket, action)


def _wait_for_a_person(ticket: Ticket, action: Action) -> None:
    """A yes must come before the moment that the preview showed."""
    start = action.run_at if action.run_at and action.run_at > ticket.now else None
    usual = ticket.after(ticket.controls.settings.approval_ttl_seconds)
    action.deadline = action.due_at = min(filter(None, (usual, start, action.revert_at)))


def queue(ticket: Ticket, action: Action, reason: str) -> None:
    """`ordering.advance` releases it once it is next. Before its `run_at` it is only scheduled."""
    early = action.run_at and action.run_at > ticket.now
    _move(ticket, action, Status.SCHEDULED if early else Status.QUEUED, reason, EXECUTOR)
    action.deadline, action.due_at = None, action.run_at if early else None


def schedule(ticket: Ticket, action: Action) -> None:
    """For a revert, which is previewed when it is due, even if that is now."""
    _move(ticket, action, Status.SCHEDULED, "", EXECUTOR)
    action.due_at = action.run_at


def send(ticket: Ticket, action: Action) -> None:
    action.attempt += 1
    look_again(ticket, action, timedelta(seconds=ticket.controls.settings.lease_seconds))
    ticket.outgoing.append(action)


def look_again(ticket: Ticket, action: Action, delay: timedelta) -> None:
    action.due_at = ticket.now + delay
    if action.status is Status.QUEUED and action.deadline:
        action.due_at = min(action.due_at, action.deadline)


def start(ticket: Ticket, action: Action) -> None:
    """Claim the action. The new attempt number invalidates every earlier message and result."""
    action.attempt += 1
    action.started_at = action.started_at or ticket.now
    _move(ticket, action, Status.RUNNING, action.reason, EXECUTOR)
    renew(ticket, action)


def renew(ticket: Ticket, action: Action) -> None:
    action.due_at = ticket.after(ticket.controls.settings.lease_seconds)


def put_back(ticket: Ticket, action: Action, reason: str) -> None:
    """For a write that certainly did not reach its target."""
    action.started_at = None
    _move(ticket, action, Status.QUEUED, reason, EXECUTOR)


def succeed(ticket: Ticket, action: Action, reason: str = "", actor: str = EXECUTOR) -> None:
    _move(ticket, action, Status.SUCCEEDED, reason, actor)
    action.ended_at = action.due_at = ticket.now  # due for its verification


def succeed_late(ticket: Ticket, action: Action) -> None:
    """If the target reports success after our lease ended, record that result."""
    succeed(ticket, action, "The target's answer came late: it was applied after all.")
    for letter in ticket.dead_letters:
        if letter.subject_id == action.id and not letter.replayed:
            letter.discarded = True
    for later in ticket.actions:
        if later.replays == action.id and later.status in WAITING:
            stop(ticket, later, Status.SKIPPED, "The write that it replays was applied after all.")
    fail_skipped_step(ticket, action, GIVEN_UP)


def fail_skipped_step(ticket: Ticket, action: Action, reason: str) -> None:
    """For a write that turned out well after its plan was given up. The half-done plan needs a person."""
    for following in ticket.behind(action)[:1]:
        if following.status is Status.SKIPPED:
            following.turn_id = ticket.latest.id
            stop(ticket, following, Status.FAILED, reason)


def stop(ticket: Ticket, action: Action, status: Status, reason: str, actor: str = EXECUTOR) -> None:
    """End an action without success, and skip the rest of its plan."""
    _move(ticket, action, status, reason, actor)
    action.ended_at = ticket.now
    for later in ticket.behind(action):
        if later.status not in WAITING:
            continue
        if status in (Status.PREVIEWED, Status.SKIPPED):
            _move(ticket, later, status, reason, actor)
        else:
            _move(ticket, later, Status.SKIPPED, "An earlier step did not succeed.", actor)
        later.ended_at = ticket.now


def expire(ticket: Ticket, action: Action) -> None:
    # Expire the first overdue step. A dead letter for a later one could be replayed out of order.
    overdue = (
        a for a in ticket.before(action) if a.status in WAITING and a.deadline and a.deadline <= ticket.now
    )
    action = next(overdue, action)
    if action.status is Status.AWAITING_APPROVAL:
        reason = f"Nobody {'confirmed' if action.confirmable else 'approved'} it in time."
    elif action.status is Status.SCHEDULED:
        reason = f"It could not start on time, and I do not run it late. {action.reason}".strip()
    else:
        reason = f"Its deadline passed before it could start. {action.reason}".strip()
    stop(ticket, action, Status.EXPIRED, reason)
    ticket.add_dead_letter("action", action.id, reason)
