"""The end of a timed write. Its revert is its undo, scheduled in the commit that records the write."""

from uuid import uuid4

from interlock_executor.domain.assessment import Assessment, Preview
from interlock_executor.domain.identity import Identity, Role
from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import WAITING, Action, Status
from interlock_executor.domain.ledger.ticket import Ticket

KEPT = "Its write was approved only with this end, so only another approver can drop it."
_ENDED = ("action.succeeded", "action.failed")  # A write that failed halfway has an undo too.


def follow(ticket: Ticket) -> None:
    """Schedule, move or drop reverts, for the writes that ended in the change that is being saved."""
    for action_id in [entry.action_id for entry in ticket.entries if entry.kind in _ENDED]:
        assert action_id
        write = ticket.action(action_id)
        succeeded = write.status is Status.SUCCEEDED
        if write.undoes and succeeded and not write.undid_part:
            for other in _undos(ticket, ticket.action(write.undoes)):
                _drop(ticket, other, "Its write has already been taken back.")
        origin = write
        if succeeded and (earlier := extended(ticket, write)):
            origin, write.undo, earlier.undo = earlier, earlier.undo, None
            earlier.revert_at = write.revert_at
            _drop(ticket, revert_of(ticket, earlier), "A later request replaced this end.")
        if write.revert_at and write.undo and not revert_of(ticket, write):
            _schedule(ticket, write, origin)


def revert_of(ticket: Ticket, write: Action) -> Action | None:
    return next((undo for undo in _undos(ticket, write) if undo.is_revert), None)


def extended(ticket: Ticket, write: Action) -> Action | None:
    """The earlier write whose undo this one takes over, since it asks for the same with another end."""
    alike = (
        earlier
        for earlier in reversed(ticket.actions)
        if earlier.number < write.number
        and (earlier.name, earlier.target_id) == (write.name, write.target_id)
    )
    earlier = next((each for each in alike if not each.undoes and ticket.can_undo(each)), None)
    if not (earlier and earlier.assessment and write.assessment) or write.undoes:
        return None
    revert = revert_of(ticket, earlier)
    end = revert.run_at if revert and revert.status in WAITING else None
    if write.changes_nothing:
        return earlier if write.args == earlier.args and (write.revert_at or end) else None
    # A new value that outlasts the old one goes back to what was there before both.
    left = {change.path: change.after for change in earlier.assessment.preview.changes}
    found = {change.path: change.before for change in write.assessment.preview.changes}
    return earlier if end and write.revert_at and write.revert_at >= end and left == found else None


def may_drop(person: Identity, revert: Action) -> bool:
    """Without its revert a write lasts for good, so this takes the authority that such a write would."""
    return not revert.approved_by or (person.is_at_least(Role.APPROVER) and not revert.asked_by(person))


def _undos(ticket: Ticket, write: Action) -> list[Action]:
    return [action for action in ticket.actions if action.undoes == write.id]


def _drop(ticket: Ticket, undo: Action | None, reason: str) -> None:
    if undo and undo.status in WAITING:
        undo.plan_id = uuid4()  # or the steps after it would be skipped too
        action_lifecycle.stop(ticket, undo, Status.SKIPPED, reason)


def _schedule(ticket: Ticket, write: Action, origin: Action) -> None:
    """It gets a plan of its own, so that one revert which cannot run holds back no other."""
    assert write.undo and write.assessment and origin.assessment
    replaced = revert_of(ticket, origin)
    summary = f"Undo the change: {origin.assessment.preview.summary}"
    if replaced and replaced.assessment:
        summary = replaced.assessment.preview.summary
    revert = Action(
        ticket_id=ticket.id,
        turn_id=ticket.latest.id,
        post_id=write.post_id,
        plan_id=uuid4(),
        number=len(ticket.actions) + 1,
        name=write.undo.name,
        args=write.undo.args,
        authors=write.authors,
        approved_by=write.approved_by,
        rule=write.rule,
        undoes=write.id,
        target_id=write.target_id,
        # The real preview is made when it is due.
        assessment=Assessment(target=write.assessment.target, preview=Preview(summary=summary), basis={}),
        run_at=write.revert_at,
        timezone=write.timezone,
        created_at=ticket.now,
    )
    ticket.actions.append(revert)
    action_lifecycle.schedule(ticket, revert)
