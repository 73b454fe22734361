"""When a write starts, and when it is taken back."""

from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from interlock_contracts.values import JsonObject, Value

Moment = Annotated[
    AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))
]


class Timed(Value):
    run_at: Moment | None = Field(None, description="When it starts, as RFC 3339. Default: at once.")
    revert_at: Moment | None = Field(None, description="When its undo runs, as RFC 3339. Default: never.")


class Undo(Value):
    """How a requester says that a write ends, as in "back to 3". Only the arguments that they gave."""

    name: str = Field(max_length=100)
    args: JsonObject = {}


def exactly(moment: datetime, timezone: str) -> str:
    """Such as "Mon 2030-01-07 02:00 CET". The zone's abbreviation tells the two 02:30 of autumn apart."""
    local = moment.astimezone(ZoneInfo(timezone))
    return f"{local:%a %Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {local:%Z}"
