"""One write, from its preview to its verification."""

from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment
from interlock_executor.domain.identity import Identity, Role
from interlock_executor.domain.ledger import subjects
from interlock_executor.domain.ledger.record import Record
from interlock_executor.domain.requests import RunbookStep


class Status(StrEnum):
    PREVIEWED = "previewed"
    AWAITING_APPROVAL = "awaiting_approval"
    SCHEDULED = "scheduled"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    DENIED = "denied"
    REJECTED = "rejected"
    SKIPPED = "skipped"
    STALE = "stale"
    EXPIRED = "expired"
    IN_DOUBT = "in_doubt"


WaitsFor = Literal["requester", "approver"]

NOTHING_CHANGED = "There turned out to be nothing to change."  # the reason of such a success

ALLOWED = {Status.SCHEDULED, Status.QUEUED}  # it waits, but for nobody
WAITING = {Status.AWAITING_APPROVAL, *ALLOWED}
TROUBLE = {Status.FAILED, Status.DENIED, Status.STALE, Status.EXPIRED}


class Action(Record):
    ticket_id: UUID
    turn_id: UUID  # the turn whose reply reports it: its own, or a later one that began while it was open
    post_id: UUID | None = None  # the turn that asked for it; None for an undo that no message asked for
    plan_id: UUID
    number: int
    name: str
    args: JsonObject
    authors: list[Identity]  # all limit it; the first is its requester, whose message led to it
    undoes: UUID | None = None
    replays: UUID | None = None
    runbook: str | None = None  # the one that it is a step of
    target_id: str | None = None
    assessment: Assessment | None = None  # None if it could not be previewed
    status: Status = Status.SKIPPED
    reason: str = ""
    rule: str | None = None
    approved_by: str | None = None
    confirmable: bool = False  # it awaits approval only because the reading is in doubt
    confirmed_by: str | None = None
    cancelled_by: str | None = None  # while it was running; it stops at its next step
    attempt: int = 0
    undo: ActionRequest | None = None  # what would take it back, if it took effect, even in part
    verified: bool | None = None
    health: str = ""
    log: str | None = None  # the end of what its work printed, as Markdown, once that has ended
    healthy_since: datetime | None = None  # the first of the latest looks that all found it healthy
    alarms: int = 0  # how often it was reported as unhealthy or unchecked
    dismissed: bool = False  # it was in trouble when its ticket was closed
    overwrites: bool = False  # an undo whose target has changed since the write that it takes back
    run_at: datetime | None = None
    revert_at: datetime | None = None
    timezone: str = "UTC"  # in which those two are shown
    created_at: datetime
    deadline: datetime | None = None  # for its approval, and then for its start
    due_at: datetime | None = None  # when the sweeper next looks at it; while it runs, the end of its lease
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def open(self) -> bool:
        return self.due_at is not None or self.status in WAITING or self.status is Status.IN_DOUBT

    @property
    def is_revert(self) -> bool:
        """True for the undo that ends a timed write."""
        return bool(self.undoes and self.run_at)

    @property
    def withdrawable(self) -> bool:
        """No message withdraws a revert: that would keep its write in force for longer than was allowed."""
        return self.status in WAITING and not self.is_revert

    @property
    def unchecked(self) -> bool:
        """True if it was applied, and its target could not be looked at in time."""
        return self.verified is None and self.alarms > 0

    @property
    def alarmed(self) -> bool:
        return self.verified is False or self.unchecked

    @property
    def in_trouble(self) -> bool:
        return self.status in TROUBLE or self.alarmed

    @property
    def undid_part(self) -> bool:
        return self.status is Status.SUCCEEDED and self.assessment is not None and self.assessment.partial

    @property
    def cleared(self) -> bool:
        """True if the next step may start: this one is verified and finished, or a person has checked it."""
        if self.status is not Status.SUCCEEDED or self.alarmed:
            return False
        return self.due_at is None or bool(self.verified and self.healthy_since)

    @property
    def paths(self) -> set[str]:
        return {change.path for change in self.assessment.preview.changes} if self.assessment else set()

    @property
    def changes_nothing(self) -> bool:
        return bool(self.assessment and all(c.before == c.after for c in self.assessment.preview.changes))

    @property
    def waits_for(self) -> WaitsFor | None:
        if self.status is not Status.AWAITING_APPROVAL:
            return None
        return "requester" if self.confirmable else "approver"

    @property
    def author_names(self) -> list[str]:
        return list(dict.fromkeys(author.name for author in self.authors))

    @property
    def request(self) -> ActionRequest:
        request = ActionRequest(
            id=self.id, name=self.name, args=self.args, run_at=self.run_at, revert_at=self.revert_at
        )
        return RunbookStep(**dict(request), runbook=self.runbook) if self.runbook else request

    def warn(self, *warnings: str) -> None:
        """Put these first among the warnings of its preview."""
        assert self.assessment
        preview = self.assessment.preview
        preview = preview.model_copy(update={"warnings": [*warnings, *preview.warnings]})
        self.assessment = self.assessment.model_copy(update={"preview": preview})

    def asked_by(self, person: Identity) -> bool:
        return any(author.name.casefold() == person.name.casefold() for author in self.authors)

    def confirmable_by(self, person: Identity) -> bool:
        """This grants a right, so unlike `asked_by` it takes only the requester, by their exact name."""
        return self.authors[0].name == person.name

    def answers_to(self, person: Identity) -> bool:
        """True if this person may withdraw it, or ask for its undo."""
        return self.asked_by(person) or person.is_at_least(Role.APPROVER)

    def needs_another_approver(self, person: Identity) -> bool:
        """Nobody approves their own request, except an undo chosen by id that overwrites no later work."""
        return self.asked_by(person) and not (self.undoes and self.post_id is None and not self.overwrites)

    def corrects(self, earlier: "Action") -> bool:
        """True if this sets every field that the earlier write would, on the same target."""
        same_fields = earlier.paths <= self.paths if earlier.paths else earlier.name == self.name
        return self.target_id is not None and self.target_id == earlier.target_id and same_fields

    def mends(self, troubled: "Action") -> bool:
        """True if this later write took it back, or did its work."""
        worked = self.status is Status.SUCCEEDED and not self.alarmed
        counts = worked or (self.status is Status.PREVIEWED and not troubled.started_at)
        return counts and self.is_aimed_at(troubled)

    def is_aimed_at(self, troubled: "Action") -> bool:
        """True if this later write would take it back, or do its work."""
        repeats = (self.name, self.args) == (troubled.name, troubled.args)
        if repeats or troubled.id in (self.undoes, self.replays) or self.corrects(troubled):
            return True
        # A write that could not be previewed has no target to compare, as when its name was misspelt.
        asked_again = self.name == troubled.name and any(map(troubled.asked_by, self.authors))
        return troubled.target_id is None and asked_again and subjects.are_alike(troubled.args, self.args)

    def for_audit(self) -> dict[str, object]:
        """The data of an audit entry: who asked, who approved, the rule, and the values before and after."""
        found = self.assessment
        return {
            "name": self.name,
            "args": self.args,
            "namespace": self.args.get("namespace"),
            "runbook": self.runbook,
            "asked_by": self.author_names,
            "approved_by": self.approved_by,
            "confirmed_by": self.confirmed_by,
            "waits_for": self.waits_for,
            "rule": self.rule,
            "reason": self.reason,
            "attempt": self.attempt,
            "changes": [change.model_dump() for change in found.preview.changes] if found else [],
            **self.model_dump(mode="json", include={"run_at", "revert_at"}, exclude_none=True),
        }


def reference(action: Action) -> str:
    """The short id by which a comment such as `/approve` names a write."""
    return str(action.id)[:8]
