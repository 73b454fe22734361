"""Previews a write that did not run once more, with the steps that were skipped for it."""

from interlock_contracts.messages import ActionRequest
from interlock_executor.domain.errors import WrongState
from interlock_executor.domain.ledger import turn_lifecycle
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.plan import REPLAY_WAITS, Terms
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.pipeline.planning import Planner


async def plan_again(planner: Planner, ticket: Ticket, action: Action) -> None:
    """In the name of its authors, so that any approver but them may approve it."""
    if any(later.replays == action.id for later in ticket.actions):
        raise WrongState("It has already been previewed again. The new write is on the same ticket.")
    steps = [action, *(later for later in ticket.behind(action) if later.status is Status.SKIPPED)]
    authors = turn_lifecycle.distinct([author for step in steps for author in step.authors])
    undoes = [ticket.action(step.undoes) if step.undoes else None for step in steps]
    terms = Terms(authors, ticket.mode, REPLAY_WAITS, undoes, action.id, action.post_id)
    await planner.add(ticket, [_from_now(ticket, step) for step in steps], terms)
    for letter in ticket.dead_letters:
        if letter.subject_id == action.id and not letter.discarded:
            letter.replayed = True


def _from_now(ticket: Ticket, step: Action) -> ActionRequest:
    """A start that has passed becomes "once it is approved". An end stays where it was."""
    if step.revert_at and step.revert_at <= ticket.now:
        raise WrongState("The time for which it was wanted is over. Ask again, with a new end.")
    is_past = step.run_at and step.run_at <= ticket.now
    return step.request.model_copy(update={"run_at": None}) if is_past else step.request
