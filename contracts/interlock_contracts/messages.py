"""What crosses the broker. A message of another `version` is not parsed: it becomes a dead letter."""

from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import UUID, uuid4

from pydantic import Field

from interlock_contracts.timing import Timed, Undo
from interlock_contracts.values import MAX_PLAN, JsonObject, Value

MAX_MESSAGE_BYTES = 4 * 2**20
MAX_REPLY = 100_000  # characters
MAX_OVERTAKEN = 4  # unanswered posts of people in `Turn.thread`; the brain must read them all

Label = Annotated[str, Field(max_length=100)]


class Message(Value):
    version: Literal[1] = 1


class Post(Value):
    """One entry of a ticket's thread, already redacted."""

    id: UUID
    role: Literal["requester", "alert", "interlock"] = "requester"
    subject: str = ""
    body: str
    answered: bool = False  # False in `Turn.thread` means that a newer post superseded its turn
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))  # when it arrived


class AgentSettings(Value):
    model: str | None = Field(None, min_length=1, max_length=200)  # None: the brain's own default
    temperature: float | None = Field(None, ge=0, le=2)  # None: not sent, since some models refuse any
    max_tokens: int = Field(1024, ge=1, le=1_000_000)


AGENTS = ("classifier", "k8s", "redis", "release", "incident")


class ActionRequest(Timed):
    id: UUID = Field(default_factory=uuid4)
    name: Label
    args: JsonObject = {}
    # What a relative amount was counted from, such as {"replicas": 4}. If it has moved, the turn runs again.
    assumes: JsonObject = {}
    way_back: Undo | None = None  # with `revert_at`: it is refused if its real undo is another


class TicketAction(Timed):
    """A write that the ticket already holds, whatever became of it."""

    id: UUID
    name: Label
    args: JsonObject = {}
    status: str
    post_id: UUID | None = None  # the message whose plan made it; None for an undo that no message asked for
    is_undo: bool = False


class Turn(Message):
    """All that the brain needs, since it stores nothing."""

    id: UUID
    ticket_id: UUID
    attempt: int = 1
    deadline: datetime
    post: Post
    thread: list[Post] = []  # oldest first, without `post`
    waiting: list[ActionRequest] = []  # the ticket's writes that have not started, without reverts
    actions: list[TicketAction] = []  # the ticket's latest writes, oldest first
    dialog_stack: list[str] = []
    pending_request: JsonObject | None = None
    agents: dict[str, AgentSettings] = {}
    threshold: float = 0.7
    timezone: str = "UTC"  # of a time that names no zone


class ReadRequest(Message):
    ticket_id: UUID
    turn_id: UUID
    request: ActionRequest


class ReadError(Value):
    # unavailable: worth another try later. closed: the turn is over, so drop it.
    kind: Literal["invalid", "not_found", "ambiguous", "denied", "refused", "unavailable", "closed"]
    message: str


class ActionResult(Message):
    request_id: UUID
    data: JsonObject | None = None
    error: ReadError | None = None


class TraceEntry(Value):
    node: Label
    agent: Label
    duration_ms: float
    skills_called: list[str] = []
    decisions: list[str] = []
    output_fields: list[str] = []
    model_calls: list[JsonObject] = []  # each: model, input_tokens, output_tokens, sent


class Decision(Message):
    """The one way for a write to leave the brain. Only the first Decision of a turn counts."""

    ticket_id: UUID
    turn_id: UUID
    # postponed: a target that the turn needs is down, so send the turn again later.
    outcome: Literal["answered", "planned", "needs_info", "escalated", "postponed"]
    intent: Label
    confidence: float = Field(ge=0, le=1)
    reply: str = Field("", max_length=MAX_REPLY)  # Markdown; the executor adds what became of each write
    reason: Label | None = None  # why it escalated, as a short category that reports can count
    plan: list[ActionRequest] = Field([], max_length=MAX_PLAN)
    review: list[str] = []  # Markdown sentences on why the reading is not plain: with any, the plan waits
    adds: bool = False  # the plan goes after the writes that wait, instead of replacing them
    retracts: bool = False  # withdraw all the writes that wait
    withdraws: list[UUID] = Field([], max_length=MAX_PLAN)  # withdraw only these; the others go on waiting
    undoes: list[UUID] = Field([], max_length=MAX_PLAN)  # with "answered": ask for the undo of these writes
    reports: bool = False  # the executor says what became of the ticket's latest writes
    draws_on: list[UUID] = []  # earlier posts that the plan rests on
    subjects: list[str] = Field([], max_length=50)  # what it was about: "namespace/name", a node, a key
    trace: list[TraceEntry] = Field([], max_length=500)
    dialog_stack: list[Label] = Field([], max_length=20)
    pending_request: JsonObject | None = None


class ActionDue(Message):
    """Says only which action to look at: the ledger holds the rest."""

    id: UUID
    attempt: int


class Event(Message):
    """An audit entry of the kinds `ticket.*` and `action.*`, for any subscriber. It may come twice."""

    id: int
    kind: str
    at: datetime
    actor: str
    ticket_id: UUID | None = None
    action_id: UUID | None = None
    data: JsonObject = {}
