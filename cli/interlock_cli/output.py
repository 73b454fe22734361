"""How commands print. Text from tickets and targets is never taken for markup or terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from rich.console import Console

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_NEEDS_A_PERSON = 3
_COLOURS = {"resolved": "green", "scheduled": "cyan", "previewed": "cyan", "escalated": "red"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@cache
def console() -> "Console":
    from rich.console import Console  # slow to import, and --json needs none of it

    # In a pipe, nothing is wrapped: names and ids stay whole for grep.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def printable(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def fail(message: str) -> NoReturn:
    typer.secho(printable(message), fg="red", err=True)
    raise SystemExit(1)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Column, Table

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else printable(cell) for cell in row))
    console().print(table)


def print_markdown(text: str) -> None:
    if sys.stdout.isatty():
        from rich.markdown import Markdown

        console().print(Markdown(printable(text), hyperlinks=False))
    else:
        print(printable(text))


def print_status(ticket: dict[str, Any]) -> None:
    status = typer.style(ticket["status"], fg=_COLOURS.get(ticket["status"], "yellow"), bold=True)
    typer.echo(f"\n{status}  {typer.style('ticket ' + ticket['id'], dim=True)}")


def print_ticket(ticket: dict[str, Any]) -> None:
    """Its reply, its status, and the command that comes next."""
    print_markdown(ticket["reply"] or "No answer yet.")
    print_status(ticket)
    for (who, name), run in groupby(ticket["actions"], itemgetter("waits_for", "name")):
        *others, last = run
        what = f"all {len(others) + 1} of {name}" if others else name
        if who == "requester":
            typer.echo(f"To confirm {what}: interlock confirm {last['id']}")
        elif who == "approver" and not others:
            typer.echo(f"To approve {name}: interlock approve {last['id']}")
    if ticket["waits_for"] == "approver" and sum(bool(a["waits_for"]) for a in ticket["actions"]) > 1:
        typer.echo(f"To approve all of them: interlock approve-plan {ticket['id']}")


def report(ticket: dict[str, Any], as_json: bool) -> None:
    """Print it, and exit with a code that says who is next."""
    (print_json if as_json else print_ticket)(ticket)
    if ticket["status"] == "working":
        fail("The ticket is stored, and still being worked on. `interlock doctor` says if a part is down.")
    if ticket["status"] in ("needs_info", "escalated"):
        raise typer.Exit(_NEEDS_A_PERSON)
