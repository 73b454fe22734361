"""Filing a ticket, in words or as a typed write."""

import sys
from typing import Annotated

import typer

from interlock_cli.client import connect
from interlock_cli.options import Thread, parse_arguments
from interlock_cli.output import AsJson, report

app = typer.Typer()

_TIME = "such as 2030-01-07T02:00+01:00."
Wait = Annotated[float, typer.Option(min=0, max=300, help="Seconds to wait for the answer.")]


@app.command(rich_help_panel="Tickets")
def ask(
    text: Annotated[list[str], typer.Argument(help="What you need, or - to read it from standard input.")],
    thread: Thread = None,
    wait: Wait = 120,
    as_json: AsJson = False,
) -> None:
    """File a ticket and print its answer. Exits with 3 if it needs a person."""
    body = sys.stdin.buffer.read().decode(errors="replace") if text == ["-"] else " ".join(text)
    report(connect().file(wait, body=body, thread=thread), as_json)


@app.command(rich_help_panel="Tickets")
def do(
    action: Annotated[str, typer.Argument(help="A write of the catalogue, such as k8s.scale.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(help="NAME=VALUE. Repeat keys=KEY, or variables=NAME=VALUE, for each one."),
    ] = None,
    run_at: Annotated[str | None, typer.Option(metavar="TIME", help=f"When it starts, {_TIME}")] = None,
    revert_at: Annotated[str | None, typer.Option(metavar="TIME", help=f"When it is undone, {_TIME}")] = None,
    thread: Thread = None,
    wait: Wait = 120,
    as_json: AsJson = False,
) -> None:
    """Ask for one write without the brain. Policy, preview and audit are the same."""
    request = {"name": action.strip().lower(), "args": parse_arguments(arguments or [])}
    request |= {
        name: at.strip() for name, at in (("run_at", run_at), ("revert_at", revert_at)) if at is not None
    }
    report(connect().file(wait, actions=[request], thread=thread), as_json)
