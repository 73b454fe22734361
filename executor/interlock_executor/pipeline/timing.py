"""Checks the moments of a write while it is planned, so that one approval can cover its start and its end."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from interlock_contracts.markdown import code
from interlock_contracts.messages import ActionRequest
from interlock_contracts.timing import Undo, exactly
from interlock_executor.domain.handler import Approved, Handler
from interlock_executor.domain.ledger import reverts
from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.mode import Mode
from interlock_executor.domain.policy.model import Policy
from interlock_executor.domain.policy.verdict import Proposal, Verdict
from interlock_executor.domain.policy.writes import STRICTEST_FIRST, decide
from interlock_executor.store.database import Database
from interlock_executor.store.history import ticket_that_reverts

_JUST_NOW = timedelta(minutes=1)  # clocks differ, and a request takes a moment to arrive
_FURTHEST = timedelta(days=366)


@dataclass(frozen=True)
class Timing:
    database: Database
    policy: Policy
    handler: Handler[Any]
    ticket: Ticket
    write: Action  # previewed, and not yet on the ticket

    async def judged(
        self, verdict: Verdict, mode: Mode, before: list[Action], way_back: Undo | None
    ) -> Verdict | None:
        """The stricter of the verdicts on its start and its end. If None, the write's reason says why."""
        write = self.write
        earlier = reverts.extended(self.ticket, write)
        undo = earlier.undo if earlier else self._undo() if write.revert_at else None
        if (
            why := self._bad_moment(before)
            or await self._bad_end(earlier, undo)
            or _other_end(way_back, undo)
        ):
            write.reason = why
            return None
        if earlier:
            what = "moves the end of" if write.revert_at else "drops the end of"
            write.warn(f"This {what} the same change, which this ticket made earlier.")
        if not (write.revert_at and undo and write.assessment):
            return verdict
        facts = self.policy.targets[undo.name].estimate(undo.args).facts
        at_end = Proposal(undo.name, write.assessment.target, facts, write.authors, mode, write.revert_at)
        end = decide(at_end, self.policy)
        if STRICTEST_FIRST.index(end.effect) < STRICTEST_FIRST.index(verdict.effect):
            return end.model_copy(update={"reason": f"About its undo at the end: {end.reason}"})
        return verdict

    def _undo(self) -> ActionRequest | None:
        write, now = self.write, self.ticket.now
        assert write.assessment
        args = self.handler.write.arguments.model_validate(write.args)
        return self.handler.undo(Approved(write.id, args, write.assessment, now, now))

    def _bad_moment(self, before: list[Action]) -> str | None:
        write, now = self.write, self.ticket.now
        for moment, earliest in ((write.run_at, now - _JUST_NOW), (write.revert_at, now)):
            if moment and not earliest < moment < now + _FURTHEST:
                wrong = "has passed" if moment < now else "is more than a year away"
                return f"{exactly(moment, write.timezone)} {wrong}. Ask again with another time."
        if write.run_at and write.revert_at and write.revert_at <= write.run_at:
            return "It would end before it starts. Ask again with other times."
        if write.run_at and any(step.run_at and step.run_at > write.run_at for step in before):
            return "It is set for a time before an earlier step. Put the steps in the order of their times."
        return None

    async def _bad_end(self, earlier: Action | None, undo: ActionRequest | None) -> str | None:
        write = self.write
        if earlier and earlier.revert_at and write.run_at and write.run_at >= earlier.revert_at:
            return (
                "The same change is in force now, and ends before this starts. Ask again once it has ended."
            )
        if not write.revert_at or earlier:
            return None
        if other := await ticket_that_reverts(self.database, write):
            if write.changes_nothing:
                return (
                    f"It is so already, until ticket {code(other)} takes it back. Extend it on that ticket."
                )
            write.warn(f"Ticket {code(other)} has also scheduled a revert on this target.")
        if undo:
            return None
        if not write.changes_nothing:
            return "This change could not be undone, so it cannot have an end."
        write.warn("Since it changes nothing, nothing is taken back at its end.")
        return None


def _other_end(asked: Undo | None, undo: ActionRequest | None) -> str | None:
    if not asked:
        return None
    if not undo or undo.name != asked.name:
        return f"It ends with {code(asked.name)}, which is not its undo. Ask for that on its own."
    for name, value in asked.args.items():
        if undo.args.get(name) != value:
            return (
                f"At its end, {code(name)} can only go back to what it is now, {code(undo.args.get(name))}, "
                f"and not to {code(value)}. Ask again with that, or with no end."
            )
    return None
