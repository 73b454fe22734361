"""What Interlock posts elsewhere: a reply in the ticket's own thread, or a notice to a team."""

from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from interlock_contracts.values import JsonObject, Value
from interlock_executor.domain.ledger.record import Record

# A receipt answers `/approve` or a button. The last four are notices.
NoteKind = Literal["reply", "receipt", "approval", "in_doubt", "escalation", "diagnosis"]
NoteStatus = Literal["held", "queued", "sending", "sent", "dropped", "dead"]

DELIVERY_TIMEOUT = timedelta(hours=6)  # how long a note is retried before it becomes a dead letter


class Audience(Value):
    """Who reads the ticket's thread, as of its latest message."""

    strangers: bool = False  # somebody whom the configuration does not know opened it, or may have
    private_notes: bool = False  # it can have notes that only staff see
    from_staff: bool = False  # the message's author can see private notes
    privately: bool = False  # the message was itself a private note, or continues one
    restrictions: list[JsonObject] = []  # the roles or groups that it was restricted to, in the vendor's form

    def within(self, earlier: "Audience") -> "Audience":
        """For a reply that also answers an earlier message."""
        added = [each for each in self.restrictions if each not in earlier.restrictions]
        return self.model_copy(
            update={
                "privately": self.privately or earlier.privately,
                "private_notes": self.private_notes or earlier.private_notes,
                "restrictions": [*earlier.restrictions, *added],
            }
        )

    def restrict(self, address: JsonObject) -> JsonObject:
        """The address for a note to this audience. A note can have only one restriction."""
        return address | {"restricted_to": self.restrictions[0]} if self.restrictions else address


class Note(Record):
    ticket_id: UUID
    turn_id: UUID
    action_id: UUID | None = None  # what a notice is about, or the last write that a reply asks to confirm
    number: int
    kind: NoteKind
    reminder: bool = False
    destination: str  # a source's name, or "slack:TEAM" or "webhook:TEAM"
    address: JsonObject = {}  # the thread there
    private: bool = False
    text: str  # Markdown
    told: list[
        str
    ] = []  # of a reply, keys of its news, so that none is told twice; of a notice, its writes' ids
    status: NoteStatus = "queued"
    reason: str = ""  # why it is held, dropped, dead or late
    released_by: str | None = None
    attempt: int = 0
    unsure: bool = False  # an attempt may have got through, so the next one looks before it posts
    remote_id: str | None = None
    created_at: datetime
    deadline: datetime | None = None
    due_at: datetime | None = None  # while it is being sent, the end of its lease
    sent_at: datetime | None = None

    @property
    def marker(self) -> str:
        """Text that is posted with the note, by which a retry can tell that it already arrived."""
        return f"Interlock note {self.id.hex[:12]}"

    def queue(self, at: datetime) -> None:
        self.status, self.reason, self.due_at, self.deadline = "queued", "", at, at + DELIVERY_TIMEOUT

    def stop(self, status: NoteStatus, reason: str = "") -> None:
        self.status, self.reason, self.due_at = status, reason, None
