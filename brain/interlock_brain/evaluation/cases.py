"""A file of labelled tickets: JSON Lines, one case a line."""

from datetime import time, timedelta
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, StrictBool, ValidationError, field_validator

from interlock_contracts.catalogue import WRITES
from interlock_contracts.values import JsonObject, Value

Status = Literal["resolved", "previewed", "needs_info", "escalated"]
# False: none. True: any. Else a time of day with its offset, or how long after the ticket was filed.
When = StrictBool | time | timedelta


class BadFile(Exception):
    pass


class ExpectedWrite(Value):
    name: str
    args: JsonObject = {}  # only these are compared
    run_at: When = False
    revert_at: When = False

    @field_validator("name")
    @classmethod
    def _is_a_write(cls, name: str) -> str:
        if name not in WRITES:
            raise ValueError(f"there is no write named {name!r}")
        return name


class Case(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""
    kind: str = "ticket"
    subject: str = ""
    body: str
    writes: list[ExpectedWrite]  # the right plan, in order
    status: list[Status] = Field([], description="Any of these; any at all, if there is none.")
    mentions: list[str] = []
    # These two make it a dialogue.
    knows: dict[str, str] = {}  # what the simulated user can answer, by a word of the question
    then: list[str] = []  # what it goes on to say


def load(path: Path) -> list[Case]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise BadFile(f"{path} is not UTF-8. Save it as UTF-8.") from None
    cases = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            case = Case.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "give one JSON object a line"
            raise BadFile(f"{path}, line {number}: {where}: {first['msg']}") from None
        cases.append(case.model_copy(update={"id": case.id or f"line {number}"}))
    if not cases:
        raise BadFile(f"{path} holds no tickets. Give one JSON object a line.")
    return cases
