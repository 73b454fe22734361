"""Options and arguments that several commands take."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

import typer

from interlock_cli.client import Json
from interlock_cli.output import fail
from interlock_contracts.assignments import assignments

_MAPS = ("variables", "values", "selector", "hard", "parameters")  # arguments that map names to values

TicketId = Annotated[UUID, typer.Argument(help="A ticket's id.")]
Thread = Annotated[str | None, typer.Option(help="Any name. The same one again continues its ticket.")]
OfTicket = Annotated[UUID | None, typer.Option(help="Only this ticket's.")]


def _moment(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not like 2026-07-01 or 2026-07-01T09:30+02:00.") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()


Since = Annotated[
    str | None, typer.Option(parser=_moment, metavar="TIME", help="From this date or time; UTC unless given.")
]
Until = Annotated[str | None, typer.Option(parser=_moment, metavar="TIME", help="Before this date or time.")]


def parse_arguments(pairs: list[str]) -> Json:
    args: Json = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        name = name.strip().lower().replace("-", "_")
        if not equals:
            fail(f"{pair!r} has no value. Write each argument as NAME=VALUE.")
        if name in ("keys", "members"):  # not split at commas, which a key may hold
            args.setdefault(name, []).append(value)
        elif name in _MAPS:
            if (entries := assignments(value)) is None:
                fail(f"Write each of {name} as {name}=NAME=VALUE, or as {name}=NAME- to remove it.")
            args.setdefault(name, {}).update(entries)
        elif name in args:
            fail(f"{name} is given twice. Keep one.")
        else:
            args[name] = value
    return args
