"""Takes waiting steps out of their plans, and settles what each later step then waits for."""

from uuid import uuid4

from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import ALLOWED, Action, Status
from interlock_executor.domain.ledger.action_lifecycle import EARLIER_APPROVAL, EARLIER_CONFIRMATION, UNSURE
from interlock_executor.domain.ledger.ticket import Ticket

_PLAN_CHANGED = "An earlier step was withdrawn, so this would now run without it."


def withdraw(ticket: Ticket, actions: list[Action], reason: str, actor: str, *, is_plain: bool) -> None:
    """Skip these writes and no others. `is_plain` if the message surely asked for that and no more."""
    later = {step.id for action in actions for step in ticket.behind(action)}
    for action in actions:
        action.plan_id = uuid4()  # In its plan, it would block the steps after it.
        action_lifecycle.stop(ticket, action, Status.SKIPPED, reason, actor)
    for step in ticket.actions:
        if step.id not in later:
            continue
        # Whoever let it go saw it as part of the whole plan.
        if step.status in ALLOWED and step.approved_by:
            action_lifecycle.await_approval(ticket, step, _PLAN_CHANGED)
        elif step.status in ALLOWED and step.confirmed_by:
            action_lifecycle.await_confirmation(ticket, step, _PLAN_CHANGED)
        elif step.waits_for and step.reason in (EARLIER_APPROVAL, EARLIER_CONFIRMATION):
            _wait_for_its_own_needs(ticket, step, is_plain=is_plain)


def _wait_for_its_own_needs(ticket: Ticket, step: Action, *, is_plain: bool) -> None:
    """For a step that waited only because an earlier one did. Its claim asks the policy again."""
    earlier = ticket.before(step)
    if any(each.waits_for == "approver" for each in earlier):
        return
    if step.waits_for == "approver" and any(each.approved_by for each in earlier):
        return
    reading_is_known = any(turn.id == step.post_id for turn in ticket.turns)
    if ticket.doubts(step):
        action_lifecycle.await_confirmation(ticket, step, UNSURE)
    elif any(each.waits_for for each in earlier):
        action_lifecycle.await_confirmation(ticket, step, EARLIER_CONFIRMATION)
    elif is_plain and reading_is_known:
        action_lifecycle.queue(ticket, step, "")
    else:
        action_lifecycle.await_confirmation(ticket, step, _PLAN_CHANGED)
