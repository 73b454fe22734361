"""What an engine makes of a turn: the tasks that it asks for, and what could not be accounted for."""

import math
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal
from uuid import UUID

from interlock_contracts.timing import Timed, Undo
from interlock_contracts.values import JsonObject, Value

Specialist = Literal["k8s", "redis", "release", "incident"]
SPECIALISTS: tuple[Specialist, ...] = ("k8s", "redis", "release")

DIAGNOSE = "diagnose"  # why is this one thing broken?
SURVEY = "survey"  # what is unhealthy, in a namespace or everywhere?

REMEMBERED_POSTS = 4  # earlier posts whose names and places a later one may rest on

# What a read should answer before any table. Each is a hint: a read that cannot answer one ignores it.
# Of a write, they say what the words named, such as the "image" or a "config_map".
Ask = Literal[
    # of a list
    "count",
    "unhealthy",
    "statuses",
    # of a workload, a CronJob or a node
    "health",
    "replicas",
    "memory_limit",
    "memory_request",
    "cpu_limit",
    "cpu_request",
    "image",
    "restarts",
    "node",
    "autoscaler",
    "budget",
    "progress",
    "managed_by",
    "schedule",
    "last_run",
    "labels",
    "env",
    "probes",
    # of a setting
    "config_map",
    "command",  # it was pasted, so its names and values are meant letter for letter
    # of a key, or of Redis
    "exists",
    "type",
    "ttl",
    "length",
    "value",
    "memory",
    "clients",
    # of a release
    "version",
    "previous",
    "author",
    "when",
    "commit",
    "notes",
]


class Relative(Value):
    """An argument that is counted from its live value: new = live * times + plus.

    For `version`, `plus=-2` is two releases back. For memory, `plus` is in MiB; for CPU, in millicores.
    """

    argument: str
    times: float = 1
    plus: float = 0

    def of(self, live: float | Decimal) -> int:
        """Rounded up, so that half of three replicas leaves two, and half of one leaves one."""
        return math.ceil(round(float(live) * self.times + self.plus, 6))


class Gap(Value):
    """What a task lacks, and the one question that would fill it."""

    argument: str
    question: str
    choices: list[str] = []
    has_value: bool = False  # one was given and could not be used, so no other words may close this gap


TIME = "time"  # the argument of a question about when


class When(Timed):
    """The time of a write. It has a gap while its words could mean several moments, or none."""

    words: str
    said: JsonObject = {}  # what they say, for an answer to complete
    lasts: int | None = None  # seconds until the end, for a write that starts at once
    way_back: Undo | None = None
    gap: Gap | None = None
    doubts: list[str] = []

    def on(self, now: datetime) -> dict[str, object]:
        """The fields of a request that is planned at this moment."""
        end = now + timedelta(seconds=self.lasts) if self.lasts else self.revert_at
        return {"run_at": self.run_at, "revert_at": end, "way_back": self.way_back}


class Task(Value):
    agent: Specialist
    intent: str  # a name of the catalogue, DIAGNOSE or SURVEY
    args: JsonObject = {}  # the catalogue's arguments, with live names; DIAGNOSE has those of k8s.describe
    relative: list[Relative] = []
    directions: dict[str, int] = {}  # of an absolute argument: 1 if it is said to go up, and -1 if down
    pod_of: str | None = None  # the owner of the pod, claim or Job that is meant, which is looked up
    asks: list[Ask] = []
    unanswered: str | None = None  # words of a question that its read cannot answer
    unsupported: str | None = None  # why a write cannot do what its words ask, as a sentence
    when: When | None = None
    gap: Gap | None = None
    doubts: list[str] = []  # Markdown sentences on what was assumed
    words: str  # the requester's own words that asked for it
    # Its target and its places as they were typed, for an answer to complete.
    target: str | None = None
    places: list[str] = []
    placed: bool = False  # the requester has said where, in words, in a command or in an answer
    confidence: float


class Memory(Value):
    """The last request, which a later message may answer, correct or repeat. The executor keeps it."""

    tasks: list[Task]
    posts: list[UUID]
    review: list[str] = []  # an answer does not clear the doubts about the request itself
    offer: list[Task] = []  # the fix that a diagnosis offered

    @property
    def question(self) -> Gap | None:
        return next((task.gap for task in self.tasks if task.gap), None)


Obstacle = Literal[
    "out_of_scope",
    "unsupported",
    "unanswered",
    "language",
    "later",
    "conditional",
    "not_a_request",
    "unclear",
]


class Reading(Value):
    tasks: list[Task] = []  # in the order to do them
    review: list[str] = []  # Markdown sentences on why it is not plain
    obstacle: Obstacle | None = None  # why a person must take it, though there may be reads to do first
    understood: str = ""  # Markdown, for that person
    notes: list[str] = []  # for the trace: the guards that fired, and where a reply was routed
    remark: bool = False  # thanks, or a comment that asks for nothing
    resumes: bool = False  # `tasks` are the remembered ones, answered, corrected or repeated
    draws_on: list[UUID] = []  # earlier posts that the tasks rest on
    # What it asks of the ticket's earlier writes. `Decision` has the same fields.
    adds: bool = False
    retracts: bool = False
    withdraws: list[UUID] = []
    undoes: list[UUID] = []
    reports: bool = False
    confidence: float

    @property
    def is_about_the_thread(self) -> bool:
        return bool(self.retracts or self.withdraws or self.undoes or self.reports)


def agent_for(intent: str) -> Specialist:
    if intent in (DIAGNOSE, SURVEY):
        return "incident"
    return next((agent for agent in SPECIALISTS if intent.startswith(f"{agent}.")), "k8s")
