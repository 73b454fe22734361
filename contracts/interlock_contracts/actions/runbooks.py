"""A team's own procedures: what a runbook is made of, and the actions that list and run one."""

import re
from typing import Annotated

from pydantic import Field

from interlock_contracts.actions.base import Arguments, Read, Write
from interlock_contracts.actions.kubernetes import OnContainer
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject, Name, Positive, Value

LONGEST_VALUE = 200  # characters of a parameter

_Text = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)]
_Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_.-]{0,252}$")]


class Parameter(Value):
    name: str
    description: str = ""
    pattern: str | None = None
    example: str | None = None
    choices: list[str] = []
    aliases: dict[str, str] = {}  # other words for the choices that name an environment, in lower case

    def accept(self, typed: str) -> str | None:
        """The value that this text stands for. None if it is not one of this parameter's."""
        text = typed.strip()
        if self.pattern is None:
            by_word = self.aliases | {choice.lower(): choice for choice in self.choices}
            return text if text in self.choices else by_word.get(text.lower())
        fits = 0 < len(text) <= LONGEST_VALUE and text.isprintable() and re.fullmatch(self.pattern, text)
        return text if fits else None

    @property
    def wanted(self) -> str:
        """Completes "It must be ...", in Markdown."""
        if self.pattern is None:
            return listed(self.choices, "or")
        example = f", such as {code(self.example)}" if self.example else ""
        return f"text that matches {code(self.pattern)}{example}"


class Step(Value):
    name: str
    args: JsonObject = {}  # "{parameter}" stands for its value


class Runbook(Value):
    name: str
    summary: str = ""
    examples: list[str] = []
    parameters: list[Parameter] = []
    steps: list[Step]


class RunbookList(Value):
    runbooks: list[Runbook]


class RunRunbook(Arguments):
    name: Name
    parameters: dict[str, _Text] = Field({}, max_length=20)


class RunTask(OnContainer):
    command: list[_Text] = Field(min_length=1, max_length=100)
    env: dict[_Variable, _Text] = Field({}, max_length=100)
    timeout_seconds: Positive = Field(3600, le=20 * 3600, description="An hour, if left out.")


LIST_RUNBOOKS = Read("runbook.list", Arguments, RunbookList, "List the runbooks, with their parameters.")
RUN_RUNBOOK = Write(
    "runbook.run",
    RunRunbook,
    "Run one of the team's runbooks. Each of its steps is a write of its own.",
    "each step's",
    "each step's",
)
RUN_TASK = Write(
    "k8s.run_task",
    RunTask,
    "Run a command once, as a Job from a workload's pod template.",
    "the Job is named after the action",
    restricted_as=("k8s.run_job",),
    runbook_only=True,
)
