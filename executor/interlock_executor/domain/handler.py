"""What the pipeline needs from a write. A new write is a catalogue entry and a `Handler`."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any, ClassVar, Generic, Literal
from uuid import UUID

from interlock_contracts.actions.base import A, Write
from interlock_contracts.markdown import code
from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import Value
from interlock_executor.domain.assessment import Assessment


async def _never() -> str | None:
    return None


@dataclass(frozen=True)
class Approved(Generic[A]):
    """A write with the assessment that was shown, whatever later ones found."""

    id: UUID
    args: A
    assessment: Assessment
    started_at: datetime  # of its first attempt, by PostgreSQL's clock
    deadline: datetime
    # A write of several steps asks this before each. It gives the reason to stop, if there is one.
    interrupted: Callable[[], Awaitable[str | None]] = _never


class Landed(Enum):
    YES = auto()
    NO = auto()  # Sending it again is safe, even if the first request is still on its way
    UNKNOWABLE = auto()


class Health(Value):
    """What one look at the target found. `unknown` means that the target could not be looked at."""

    state: Literal["healthy", "pending", "unhealthy", "unknown"]
    detail: str
    patience: timedelta = timedelta(minutes=5)  # how long after the write `pending` or `unknown` may last
    finished: bool = True  # False for healthy work that still runs, such as a Job: the next step waits
    overtaken: bool = False  # a later write changed the same fields, so good health takes back no alarm
    log: ActionRequest | None = None  # a read of the `lines` that ended work printed; the policy judges it


class Handler(ABC, Generic[A]):
    """Its methods raise only the subclasses of `TargetError`."""

    write: ClassVar[Write[Any]]
    # True if a controller may still revert or break the write. Verification then keeps watching for a while.
    watched: ClassVar[bool] = False
    # A fact that is counted across resources. Writes that report it run one at a time, so the count is right.
    shared_fact: ClassVar[str | None] = None

    @abstractmethod
    def __init__(self, connector: Any) -> None:
        """Takes its target's connector."""

    @abstractmethod
    async def resolve(self, args: A) -> A:
        """Fill in what was left open: cluster or instance, kind, container, version."""

    @abstractmethod
    async def assess(self, args: A) -> Assessment:
        """Preview resolved arguments against the live target."""

    @abstractmethod
    async def apply(self, action: Approved[A]) -> bool | None:
        """Make the change, if the basis still holds. Never retries a request that may have arrived.

        False says that there turned out to be nothing to change, and so nothing to undo.
        """

    async def landed(self, action: Approved[A]) -> Landed:
        """After a crash or a lost answer: did the write take effect?"""
        return Landed.UNKNOWABLE

    async def progress(self, action: Approved[A]) -> str | None:
        """What a write of several steps has done so far, if it began and has not `landed`."""
        return None

    def if_in_doubt(self, shown: Assessment) -> str:
        """What else a person should know if the outcome is lost, such as that it is not all or nothing."""
        return ""

    @abstractmethod
    async def verify(self, action: Approved[A]) -> Health:
        """Look once, without waiting: the pipeline asks again while the answer is `pending`.

        It also asks for a while after `healthy` if the write is `watched`, and after `unhealthy`.
        Raise NotFound or Stale for a problem that this write may not have caused: if it was verified
        before, it stays so. Any other error counts as `unknown`.
        """

    async def let_go(self, action: Approved[A]) -> None:
        """No further check will come: take off what was holding the target for one, such as a finalizer."""

    def undo(self, action: Approved[A]) -> ActionRequest | None:
        return None

    def changed_since(self, done: Assessment, undo: Assessment, age: timedelta) -> list[str]:
        """What an undo would overwrite that this write did not leave, as phrases in Markdown.

        `age` is the time since the write. Override it if two previews can show one value differently.
        """
        left = {change.path: change.after for change in done.preview.changes}
        return [
            changed(change.path, left[change.path], change.before)
            for change in undo.preview.changes
            if change.path in left and change.before != left[change.path]
        ]


def changed(field: str, left: object, now: object) -> str:
    """One phrase of `Handler.changed_since`."""
    was, found = ("unset" if value is None else code(value) for value in (left, now))
    return f"{code(field)} was left as {was} and is now {found}"
