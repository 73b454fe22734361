"""What a catalogue entry is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from pydantic import ConfigDict

from interlock_contracts.values import Value

TARGET_ARGUMENTS = ("name", "node", "key", "keys", "pattern", "owner")  # these say what is acted on

# The writes of 0.1.0. Never add to them: a policy's default and wildcards were written with these in mind.
_FIRST_WRITES = frozenset(
    {
        *("k8s.restart", "k8s.scale", "k8s.delete_pod", "k8s.cordon", "k8s.uncordon", "k8s.drain"),
        *("k8s.run_job", "k8s.suspend_job", "k8s.resume_job", "k8s.set_resources", "k8s.set_image"),
        *("k8s.set_autoscaler", "redis.delete", "redis.delete_matching", "redis.expire", "release.rollback"),
    }
)


class Arguments(Value):
    # A misspelt argument must not turn into a different write.
    model_config = ConfigDict(extra="forbid")

    def named_values(self) -> Mapping[str, str | None]:
        """The values that a write would set, by name. The executor refuses a credential among them."""
        return {}

    def _needs_one_of(self, *names: str) -> Self:
        if all(getattr(self, name) is None for name in names):
            raise ValueError(f"give at least one of {', '.join(names)}")
        return self


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Value)


@dataclass(frozen=True)
class Read(Generic[A, R]):
    name: str
    arguments: type[A]
    result: type[R]
    summary: str
    restricted_as: tuple[str, ...] = ()  # older reads that show the same: a rule on them binds this one too


@dataclass(frozen=True)
class Write(Generic[A]):
    name: str
    arguments: type[A]
    summary: str
    once: str  # why it takes effect at most once
    undo: str | None = None
    undo_only: bool = False  # nobody may ask for it, but as the undo of another write
    runbook_only: bool = False  # nobody may ask for it, but as a step of a runbook
    restricted_as: tuple[str, ...] = ()  # older writes whose work it does: their restrictions bind it too

    @property
    def opt_in(self) -> bool:
        """True if it waits for approval until a rule names it, so that an upgrade allows nothing."""
        return self.name not in _FIRST_WRITES and not self.undo_only
