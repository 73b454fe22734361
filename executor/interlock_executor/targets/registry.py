"""The registered targets. The rest of the executor reaches them only through these two classes."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from interlock_contracts.actions.base import Arguments
from interlock_contracts.catalogue import READS, WRITES
from interlock_contracts.values import Value
from interlock_executor.domain.finding import Finding, warning
from interlock_executor.domain.policy.model import Policy, policy_model
from interlock_executor.targets import activity, inventory
from interlock_executor.targets.runbooks.target import TARGET as RUNBOOKS
from interlock_executor.targets.target import Checkup, Context, Target


class Registry:
    """What is known without a connection: the actions, the configuration's sections and the policy's keys."""

    def __init__(self, targets: Sequence[Target[Any]]) -> None:
        targets = [*targets, RUNBOOKS]
        self.targets = [*targets, inventory.across(targets), activity.TARGET]
        _check_against_catalogue(self.targets)
        _check_names(self.targets)
        self.sections = [target.config for target in targets if target.config]
        self.readers = {reader.read.name: reader for target in self.targets for reader in target.readers}
        self.handlers = {handler.write.name: handler for target in targets for handler in target.handlers}
        self.policy_model = policy_model(
            {name: target.policy for target in self.targets for name in _action_names(target)}
        )


def _action_names(target: Target[Any]) -> list[str]:
    writes = [*(handler.write for handler in target.handlers), *target.expanded]
    return [reader.read.name for reader in target.readers] + [write.name for write in writes]


def _check_names(targets: Sequence[Target[Any]]) -> None:
    for name, count in Counter(target.name for target in targets).items():
        if count > 1:
            raise ValueError(f"There is already a target named {name}. Choose another name.")


def _check_against_catalogue(targets: Sequence[Target[Any]]) -> None:
    served = Counter(name for target in targets for name in _action_names(target))
    for name in (*READS, *WRITES):
        if (count := served.pop(name, 0)) != 1:
            raise ValueError(f"{name} needs one reader or handler in its target's list, and has {count}.")
    if served:
        raise ValueError(f"{min(served)} is not in the catalogue. Add its entry.")


class Targets:
    """Each registered target with its connector."""

    def __init__(
        self, registry: Registry, sections: Mapping[str, Mapping[str, Any]], context: Context
    ) -> None:
        self.registry = registry
        self.connector = context.connector
        self._is_configured = any(sections.values())
        for target in registry.targets:
            settings = sections[target.config.key] if target.config else {}
            context.connectors.append(target.connect(settings, context))
        self.connected = list(zip(registry.targets, context.connectors, strict=True))
        self.handlers = {
            handler.write.name: handler(connector)
            for target, connector in self.connected
            for handler in target.handlers
        }
        self._connector_of_read = {
            reader.read.name: connector for target, connector in self.connected for reader in target.readers
        }

    async def read(self, name: str, arguments: Arguments) -> Value:
        """The whole result. The caller applies the policy."""
        result: Value = await self.registry.readers[name].run(self._connector_of_read[name], arguments)
        return result

    async def faults(self) -> dict[str, str | None]:
        found = await asyncio.gather(*(connector.faults() for _, connector in self.connected))
        return {part: fault for faults in found for part, fault in faults.items()}

    async def examine(self, policy: Policy) -> list[Finding]:
        """The doctor's findings on every target."""
        if not self._is_configured:
            nouns = " or ".join(section.noun for section in self.registry.sections)
            cure = f"Name {nouns} in the configuration: see docs/configuration.md."
            return [warning("targets", "There is nothing to read or change.", cure)]
        checkup = Checkup(policy, list(self.registry.handlers.values()))
        found = await asyncio.gather(
            *(target.doctor(connector, checkup) for target, connector in self.connected if target.doctor)
        )
        return [finding for findings in found for finding in findings]
