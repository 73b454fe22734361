"""A ticket is loaded, changed and saved as one: its state, its audit entries and what it must send."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from interlock_contracts.values import JsonObject
from interlock_executor.domain.errors import Missing
from interlock_executor.domain.ledger.action import TROUBLE, WAITING, Action, Status, WaitsFor
from interlock_executor.domain.ledger.controls import Controls
from interlock_executor.domain.ledger.dead_letter import DeadLetter, Kind
from interlock_executor.domain.ledger.note import Audience, Note, NoteKind
from interlock_executor.domain.ledger.record import EXECUTOR, AuditEntry, Record
from interlock_executor.domain.ledger.turn import TurnRecord
from interlock_executor.domain.mode import Mode

TicketStatus = Literal[
    "working", "awaiting_approval", "escalated", "needs_info", "scheduled", "previewed", "resolved"
]

TRIAL = "trial"  # the source of tickets that are a dry run whatever the mode
DASHBOARD = "dashboard"
OWN_SOURCES = ("api", DASHBOARD, TRIAL)  # their replies are read here, and not posted anywhere
_SEEN = 10_000  # more than the alerts that fit in one request
_NOT_APPLIED = TROUBLE | {Status.PREVIEWED, Status.REJECTED, Status.SKIPPED}


class RawEvent(Record):
    """An authentic webhook as it came, unredacted."""

    ticket_id: UUID | None = None
    source: str
    headers: dict[str, str]
    body: bytes = Field(repr=False)


class Ticket(Record):
    version: int = 0
    source: str
    thread: str | None = None
    address: JsonObject = {}  # where its source wants replies
    audience: Audience = Audience()
    seen: list[str] = []  # ids of the alerts and commands that it received, since these have no turn
    requester: str
    title: str
    status: TicketStatus = "working"
    waits_for: WaitsFor | None = None  # while it awaits approval: an approver, if any of its writes needs one
    intent: str | None = None
    confidence: float | None = None
    closed_by: str | None = None
    created_at: datetime
    updated_at: datetime

    # Loaded with it.
    now: datetime = Field(exclude=True)  # by PostgreSQL's clock
    controls: Controls = Field(exclude=True)
    turns: list[TurnRecord] = Field(default_factory=list, exclude=True)  # the latest few, and all queued
    actions: list[Action] = Field(default_factory=list, exclude=True)
    dead_letters: list[DeadLetter] = Field(default_factory=list, exclude=True)
    notes: list[Note] = Field(default_factory=list, exclude=True)

    # Committed with it.
    entries: list[AuditEntry] = Field(default_factory=list, exclude=True)
    raw_events: list[RawEvent] = Field(default_factory=list, exclude=True)
    # Sent after the commit. If that fails, the sweeper finds the row by its `due_at`.
    outgoing: list[TurnRecord | Action] = Field(default_factory=list, exclude=True)

    @property
    def latest(self) -> TurnRecord:
        """The turn that was opened last."""
        return next(turn for turn in reversed(self.turns) if turn.status != "queued")

    @property
    def undecided(self) -> list[TurnRecord]:
        """The open turn, and those queued behind it."""
        return [turn for turn in self.turns if turn.status in ("open", "queued")]

    @property
    def burst(self) -> list[TurnRecord]:
        """The latest turn, after those that it overtook or waited for. One reply answers them all."""
        turns = [turn for turn in self.turns if turn.status != "queued"]
        first = len(turns) - 1
        while first and (turns[first].waited or turns[first - 1].status == "superseded"):
            first -= 1
        return turns[first:]

    @property
    def open_turn(self) -> TurnRecord | None:
        return next((turn for turn in self.turns if turn.status == "open"), None)

    @property
    def last_read(self) -> TurnRecord:
        """The latest turn, leaving out each "yes" that the executor answered itself."""
        read = (turn for turn in reversed(self.turns) if not turn.by_executor and turn.status != "queued")
        return next(read, self.latest)

    @property
    def troubles(self) -> list[Action]:
        """The writes that went wrong, until later ones mend them or the ticket is closed.

        If one is done anew, the steps that were skipped because of it are still owed, and take its place.
        """
        found: dict[UUID, Action] = {}
        for action in self.actions:
            if not action.in_trouble or action.dismissed:
                continue
            if not (mending := self._mending(action)):
                found[action.id] = action
            elif all(later.undoes != action.id for later in mending):
                plan = (*self.before(action), *self.behind(action))
                found |= {a.id: a for a in plan if a.status is Status.SKIPPED and not self._mending(a)}
        return list(found.values())

    def _mending(self, action: Action) -> list[Action]:
        return [later for later in self.actions if later.number > action.number and later.mends(action)]

    @property
    def in_trouble(self) -> bool:
        """True if it needs a person. Its status may not show that while another write is waiting."""
        in_doubt = any(action.status is Status.IN_DOUBT for action in self.actions)
        return self.latest.escalated or in_doubt or bool(self.troubles)

    @property
    def mode(self) -> Mode:
        return Mode.DRY_RUN if self.source == TRIAL else self.controls.mode

    @property
    def has_changes(self) -> bool:
        return bool(self.entries or self.raw_events) or any(record.changed for record in self.records())

    def records(self) -> Iterator[Record]:
        yield from (self, *self.turns, *self.actions, *self.dead_letters, *self.notes)

    def after(self, seconds: float) -> datetime:
        return self.now + timedelta(seconds=seconds)

    def action(self, action_id: UUID) -> Action:
        for action in self.actions:
            if action.id == action_id:
                return action
        raise Missing(f"Ticket {self.id} has no action {action_id}.")

    def note(self, note_id: UUID) -> Note:
        for note in self.notes:
            if note.id == note_id:
                return note
        raise Missing(f"Ticket {self.id} has no note {note_id}.")

    def add_note(self, kind: NoteKind, destination: str, text: str, **more: Any) -> Note:
        note = Note(
            ticket_id=self.id,
            turn_id=self.latest.id,
            number=len(self.notes) + 1,
            kind=kind,
            destination=destination,
            text=text,
            created_at=self.now,
            **more,
        )
        note.queue(self.now)
        self.notes.append(note)
        return note

    def remember(self, *deliveries: str) -> None:
        self.seen = [*self.seen, *deliveries][-_SEEN:]

    def before(self, action: Action) -> list[Action]:
        return [a for a in self.actions if a.plan_id == action.plan_id and a.number < action.number]

    def behind(self, action: Action) -> list[Action]:
        return [a for a in self.actions if a.plan_id == action.plan_id and a.number > action.number]

    def doubts(self, action: Action) -> list[str]:
        """Why the reading that led to this write is not plain."""
        asked = next((turn for turn in self.turns if turn.id == action.post_id), None)
        return asked.decision.review if asked and asked.decision else []

    def can_undo(self, action: Action) -> bool:
        """A revert that waits is no obstacle: the write may be taken back sooner."""
        return action.undo is not None and all(
            a.status in _NOT_APPLIED or a.undid_part or (a.is_revert and a.status in WAITING)
            for a in self.actions
            if a.undoes == action.id
        )

    def audit(self, kind: str, actor: str = EXECUTOR, action: Action | None = None, **data: Any) -> None:
        if action:
            data = action.for_audit() | data
        self.entries.append(
            AuditEntry(
                kind=kind, actor=actor, ticket_id=self.id, action_id=action.id if action else None, data=data
            )
        )

    def add_dead_letter(self, kind: Kind, subject_id: UUID, reason: str, excerpt: str = "") -> None:
        letter = DeadLetter(
            ticket_id=self.id,
            kind=kind,
            subject_id=subject_id,
            reason=reason,
            excerpt=excerpt,
            created_at=self.now,
        )
        self.dead_letters.append(letter)
        self.audit("dead_letter.recorded", dead_letter=str(letter.id), of=kind, reason=reason)

    def close(self, actor: str) -> None:
        """Nothing that went wrong so far needs a person any more, and nothing is left to replay."""
        self.closed_by = actor
        for action in self.actions:
            if action.in_trouble:
                action.dismissed = True
        for letter in self.dead_letters:
            if not (letter.replayed or letter.discarded):
                letter.discarded = True
                self.audit("dead_letter.discarded", actor, dead_letter=str(letter.id))

    def prepare_to_save(self) -> None:
        """Raise the version, and recompute the derived fields such as `status`."""
        self.version += 1
        self.updated_at = self.now
        decision = self.latest.decision
        self.intent = decision.intent if decision else None
        self.confidence = decision.confidence if decision else None
        if (status := self._status()) != self.status:
            self.status = status
            self.audit(f"ticket.{status}")
        self.waits_for = None
        if status == "awaiting_approval":
            self.waits_for = "approver" if self._needs_approver else "requester"

    @property
    def _needs_approver(self) -> bool:
        return any(action.waits_for == "approver" for action in self.actions)

    def _needs_a_person_despite(self, status: Status) -> bool:
        """True if the ticket needs a person even if the writes that have this status go well."""
        waiting = [action for action in self.actions if action.status is status and not action.is_revert]
        return (
            self.latest.escalated
            or any(action.status is Status.IN_DOUBT for action in self.actions)
            or any(
                trouble.alarmed or not any(action.is_aimed_at(trouble) for action in waiting)
                for trouble in self.troubles
            )
        )

    def _status(self) -> TicketStatus:
        statuses = {action.status for action in self.actions}
        if self.undecided or Status.RUNNING in statuses or any(map(self.about_to_run, self.actions)):
            return "working"
        if Status.AWAITING_APPROVAL in statuses:
            # No approver hears of a wait for the requester, so it must not hide trouble.
            hides_trouble = not self._needs_approver and self._needs_a_person_despite(
                Status.AWAITING_APPROVAL
            )
            return "escalated" if hides_trouble else "awaiting_approval"
        if Status.IN_DOUBT in statuses:
            return "escalated"
        is_scheduled = Status.SCHEDULED in statuses
        if self.closed_by and not self.troubles:  # A revert outlives the closing, and may go wrong.
            return "scheduled" if is_scheduled else "resolved"
        turn = self.latest
        own = [action for action in self.actions if action.turn_id == turn.id]
        if self._needs_a_person_despite(Status.SCHEDULED):
            return "escalated"
        if next((t for t in reversed(self.burst) if not t.typed), turn).outcome == "needs_info":
            return "needs_info"
        if is_scheduled:
            return "scheduled"
        return "previewed" if any(a.status is Status.PREVIEWED for a in own) else "resolved"

    def about_to_run(self, action: Action) -> bool:
        return action.status is Status.QUEUED and not any(
            earlier.status in (Status.AWAITING_APPROVAL, Status.SCHEDULED) for earlier in self.before(action)
        )
