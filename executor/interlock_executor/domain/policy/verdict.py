"""What goes into the policy's decision on a write, and what comes out."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from interlock_contracts.values import Value
from interlock_executor.domain.assessment import Facts, Resource
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.mode import Mode

Effect = Literal["deny", "dry_run", "approve", "auto"]


@dataclass(frozen=True)
class EarlierWrite:
    """A write that was started in the last 24 hours."""

    action: str
    target_id: str
    started_at: datetime
    unattended: bool
    failed: bool  # it failed, is in doubt, or turned out unhealthy


@dataclass(frozen=True)
class Proposal:
    action: str
    resource: Resource
    facts: Facts
    authors: list[Identity]  # the plan has the least authority of any of them
    mode: Mode
    now: datetime
    earlier: list[EarlierWrite] = field(default_factory=list)  # newest first
    before: list["Proposal"] = field(default_factory=list)  # the steps before it in its plan
    ahead: int = 0  # how many of those have yet to start, with no approval

    @property
    def in_a_runbook(self) -> bool:
        return self.resource.get("runbook") is not None


class Verdict(Value):
    effect: Effect
    rule: str
    reason: str  # one line of Markdown
