"""Gathers every action. The brain's tools, the policy's names and the reference derive from this."""

from typing import Any

from interlock_contracts.actions import (
    activity,
    candidates,
    configuration,
    inventory,
    kubernetes,
    questions,
    redis,
    releases,
    repairs,
    runbooks,
)
from interlock_contracts.actions.base import Read, Write

READS: dict[str, Read[Any, Any]] = {}
WRITES: dict[str, Write[Any]] = {}


def add(*entries: Read[Any, Any] | Write[Any]) -> None:
    for entry in entries:
        if entry.name in READS or entry.name in WRITES:
            raise ValueError(f"The catalogue already has an action named {entry.name}.")
        if isinstance(entry, Read):
            READS[entry.name] = entry
        else:
            WRITES[entry.name] = entry


def askable_writes() -> dict[str, Write[Any]]:
    """The writes that a person or a rule may ask for. The others run only as an undo, or in a runbook."""
    return {name: write for name, write in WRITES.items() if not (write.undo_only or write.runbook_only)}


for _module in (
    inventory,
    candidates,
    kubernetes,
    questions,
    repairs,
    redis,
    releases,
    configuration,
    runbooks,
    activity,
):
    add(*[entry for entry in vars(_module).values() if isinstance(entry, Read | Write)])
