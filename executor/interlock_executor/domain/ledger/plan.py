"""Adds a previewed and judged plan to its ticket, and gives each step its first status."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from uuid import UUID

from interlock_contracts.markdown import code
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.mode import Mode
from interlock_executor.domain.policy.verdict import Verdict

UNDO_WAITS = "An undo waits for approval."
REPLAY_WAITS = "A replay waits for approval."
UNCLEAR_REQUESTER = (
    "I am not sure that I understood the request, and it rests on messages from several people, "
    "so none of them can confirm it alone."
)
_SKIPPED = (Status.SKIPPED, "Another step of the plan cannot go ahead.")


@dataclass(frozen=True)
class Terms:
    """Who a plan is made for, under which mode, and what it must wait for."""

    authors: list[Identity]
    mode: Mode
    needs_approval: str | None = None  # why an approver must see it, whatever the policy allows
    undoes: Sequence[Action | None] = ()  # for each step, the write that it takes back
    replays: UUID | None = None
    post_id: UUID | None = None
    needs_confirmation: bool = False  # the reading is not plain
    after: Sequence[Action] = ()  # the plan that it is added to


@dataclass(frozen=True)
class Step:
    action: Action
    verdict: Verdict | None  # None if it could not be previewed or timed, and then its reason says why


def enter(ticket: Ticket, plan: list[Step], terms: Terms) -> None:
    """Give every step of a drafted plan its first status."""
    ticket.actions.extend(step.action for step in plan)
    obstacles = {step.action.id: found for step in plan if (found := _obstacle(step, plan, terms))}
    verdicts = [step.verdict for step in plan if step.verdict]
    dry_run = next((verdict for verdict in verdicts if verdict.effect == "dry_run"), None)
    if obstacles or dry_run:
        rest = (Status.PREVIEWED, dry_run.reason) if dry_run and not obstacles else _SKIPPED
        for step in plan:
            action_lifecycle.stop(ticket, step.action, *obstacles.get(step.action.id, rest))
        return

    # Join the earlier plan only now, so that steps that were stopped above do not stop that plan too.
    for step in plan if terms.after else ():
        step.action.plan_id = terms.after[0].plan_id
    for step, verdict in zip(plan, verdicts, strict=True):
        earlier = {action.waits_for for action in ticket.before(step.action)}
        if why := verdict.reason if verdict.effect == "approve" else terms.needs_approval:
            action_lifecycle.await_approval(ticket, step.action, why)
        elif "approver" in earlier:
            action_lifecycle.await_approval(ticket, step.action, action_lifecycle.EARLIER_APPROVAL)
        elif terms.needs_confirmation:
            action_lifecycle.await_confirmation(ticket, step.action, action_lifecycle.UNSURE)
        elif "requester" in earlier:
            action_lifecycle.await_confirmation(ticket, step.action, action_lifecycle.EARLIER_CONFIRMATION)
        else:
            action_lifecycle.queue(ticket, step.action, "")


def _obstacle(step: Step, plan: list[Step], terms: Terms) -> tuple[Status, str] | None:
    if step.verdict is None:
        return Status.FAILED, step.action.reason
    if step.verdict.effect == "deny":
        return Status.DENIED, step.verdict.reason
    # Each step was previewed against the present state, so a second change to a field has a wrong preview.
    unapplied = [action for action in terms.after if action.status is not Status.SUCCEEDED]
    before = takewhile(lambda other: other is not step, plan)
    for earlier in (*unapplied, *(other.action for other in before)):
        if earlier.target_id == step.action.target_id and (twice := earlier.paths & step.action.paths):
            return Status.FAILED, f"The plan changes {code(min(twice))} twice. Ask for one change at a time."
    return None
