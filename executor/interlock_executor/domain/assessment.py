"""What a handler finds out about a write before it runs. It is stored with the action."""

from typing import Any, Self

from pydantic import ConfigDict, JsonValue

from interlock_contracts.values import JsonObject, Value


class Change(Value):
    path: str
    before: JsonValue
    after: JsonValue


class Preview(Value):
    """What a person is shown. Summary and warnings are one line of Markdown each."""

    summary: str
    changes: list[Change] = []
    warnings: list[str] = []


class _Attributes(Value):
    """Takes any attributes. Each target chooses its own, and only that target's code interprets them."""

    model_config = ConfigDict(extra="allow")

    def get(self, attribute: str) -> Any:
        """None if it was not given."""
        return (self.model_extra or {}).get(attribute)


class Resource(_Attributes):
    """What a read or a write touches. The policy matches its attributes, such as `namespace`."""

    id: str = ""  # Only one write runs on an id at a time, and cooldowns count by it.

    def in_runbook(self, runbook: str | None) -> Self:
        """As a step of that runbook touches it."""
        return self.model_copy(update={"runbook": runbook}) if runbook else self


class Owner(Value):
    """A controller that manages what the write changes."""

    controller: str
    advice: str  # how to get the same result through that controller
    reverts: bool = True  # If False, the write lasts for now, and needs approval.


class Facts(_Attributes):
    """The state after a write, such as `replicas`. The policy's limits are checked against it."""

    owner: Owner | None = None


class Assessment(Value):
    """All that is found out before a write, with no change to its target."""

    target: Resource
    preview: Preview
    basis: JsonObject  # what the preview rests on: if a later assessment's differs, the action is stale
    facts: Facts = Facts()
    memo: JsonObject = {}  # whatever else apply, verify and undo need; never shown, never compared
    partial: bool = False  # of an undo: it leaves something out, so it may be asked for again
