"""What a target gives the executor. Each target's folder has a `target.py` with one `Target`."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from interlock_contracts.actions.base import Write
from interlock_contracts.actions.inventory import Inventory
from interlock_executor.common.sections import Section
from interlock_executor.domain.finding import Finding
from interlock_executor.domain.handler import Handler
from interlock_executor.domain.policy.model import Policy
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.domain.policy.targets import TargetPolicy
from interlock_executor.domain.reader import Reader
from interlock_executor.store.database import Database
from interlock_executor.store.retention import Retention
from interlock_executor.targets.environments import EnvironmentSettings


class Connector:
    """Holds the connections to all configured instances of one target. Its readers and handlers get it."""

    async def run(self) -> None:
        """Keep watches and indexes current, through any outage. When cancelled, close the connections."""
        await asyncio.Event().wait()

    async def faults(self) -> dict[str, str | None]:
        """For /readyz, within 2 s: each instance ("kubernetes:NAME"), with what is wrong or None."""
        return {}

    async def find(self, text: str) -> Inventory:
        """For `inventory.find`: the live names that a ticket's text may mean."""
        return Inventory()


C = TypeVar("C", bound=Connector)


@dataclass(frozen=True)
class Context:
    """What a connector may need besides its own settings."""

    database: Database
    environments: Mapping[str, EnvironmentSettings]
    retention: Retention
    runbooks: Path | None = None
    connectors: list[Connector] = field(default_factory=list)  # of the targets that are registered earlier

    def connector(self, kind: type[C]) -> C:
        return next(each for each in self.connectors if isinstance(each, kind))


@dataclass(frozen=True)
class ConfigSection:
    """A top-level key of the configuration, which maps each instance's name to its settings."""

    key: str
    model: type[Section]
    noun: str  # for one instance, such as "a cluster"


@dataclass(frozen=True)
class Checkup:
    """What the doctor's checks need to tell which permissions a target's account must have."""

    policy: Policy
    handlers: Sequence[type[Handler[Any]]]  # of all targets, since one may write through another's account


@dataclass(frozen=True, kw_only=True, eq=False)
class Target(Generic[C]):
    name: str
    config: ConfigSection | None = None
    connect: Callable[[Mapping[str, Any], Context], C]  # takes its section; must not do I/O
    policy: TargetPolicy
    readers: Sequence[Reader[C, Any, Any]] = ()
    handlers: Sequence[type[Handler[Any]]] = ()
    expanded: Sequence[Write[Any]] = ()  # writes that become others before they are planned: no handler
    doctor: Callable[[C, Checkup], Awaitable[list[Finding]]] | None = None  # must change nothing
    # Needed if the connector has `find`: takes this target's denied names out of an inventory.
    withhold_names: Callable[[Inventory, ReadAccess], Inventory] | None = None
