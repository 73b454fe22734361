"""Looking at tickets: in a list, one with its trace, in a conversation, or in the browser."""

import sys
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Annotated
from urllib.parse import urlencode
from uuid import UUID, uuid4

import typer

from interlock_cli.client import ApiError, Json, connect
from interlock_cli.options import Thread, TicketId
from interlock_cli.output import AsJson, console, fail, print_json, print_table, print_ticket, printable

app = typer.Typer()

_STATUSES = ["working", "awaiting_approval", "escalated", "needs_info", "scheduled", "previewed", "resolved"]
_PAGES = ["inbox", "scorecard", "dead-letters", "audit", "releases", "settings"]


@app.command(rich_help_panel="Tickets")
def tickets(
    search: Annotated[list[str] | None, typer.Argument(help="Words that a ticket must hold.")] = None,
    status: Annotated[str | None, typer.Option(autocompletion=lambda: _STATUSES, help="Only these.")] = None,
    source: Annotated[str | None, typer.Option(help="Only from here, such as jira.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many at most.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List tickets, newest first."""
    listed = connect("viewer").items(
        "/tickets",
        search=" ".join(search) if search else None,
        status=status and status.strip().lower().replace("-", "_"),
        source=source and source.strip().lower(),
        limit=min(limit, 200),
    )
    found = list(islice(listed, limit))
    if as_json:
        print_json(found)
    elif found:
        print_table(
            ("Ticket", "Status", "Filed", "Title"),
            (
                (
                    t["id"],
                    t["status"],
                    f"{datetime.fromisoformat(t['created_at']).astimezone():%b %d %H:%M}",
                    t["title"],
                )
                for t in found
            ),
        )
    else:
        print('No tickets were found. To file one: interlock ask "what is unhealthy?"')


@app.command(rich_help_panel="Tickets")
def show(ticket_id: TicketId, as_json: AsJson = False) -> None:
    """Print a ticket: its reply, its writes, and its trace as a tree."""
    found = connect("viewer").call("GET", f"/tickets/{ticket_id}")
    if as_json:
        print_json(found)
        return
    console().print(printable(f"{found['requester']}> {found['title']}\n"), style="bold")
    print_ticket(found)
    if found["trace"]:
        _print_trace(found)


def _print_trace(ticket: Json) -> None:
    from rich.text import Text
    from rich.tree import Tree

    verdict = f"{ticket['intent']}, confidence {ticket['confidence']:.3g} (threshold {ticket['threshold']:g})"
    tree = Tree(Text(printable(verdict), "bold"), guide_style="dim")
    for entry in ticket["trace"]:
        node = tree.add(Text.assemble(printable(entry["node"]), (f"  {entry['duration_ms']:.1f} ms", "dim")))
        if entry["skills_called"]:
            node.add(Text(printable(f"called {', '.join(entry['skills_called'])}"), "cyan"))
        for decision in entry["decisions"]:
            node.add(Text(printable(decision)))
    for action in ticket["actions"]:
        rule = f", by the rule {action['rule']}" if action["rule"] else ""
        tree.add(Text(printable(f"{action['name']} {action['id']}: {action['status']}{rule}"), "yellow"))
    if ticket["reason"]:
        tree.add(Text(printable(f"escalated: {ticket['reason']}"), "red"))
    console().print()
    console().print(tree)


@app.command(rich_help_panel="Tickets")
def chat(thread: Thread = None, as_json: AsJson = False) -> None:
    """Talk in one thread, a line a message. End with Ctrl-D."""
    client, thread = connect(), thread or f"chat-{uuid4().hex[:8]}"
    typing = sys.stdin.isatty()
    if typing:
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` its history and editing)
        typer.secho(f"Ctrl-D ends it. To come back: interlock chat --thread {thread}", dim=True, err=True)
    with suppress(EOFError):
        while (line := input("\nyou> " if typing else "").strip()).lower() not in ("exit", "quit"):
            if not line:
                continue
            try:
                (print_json if as_json else print_ticket)(client.file(120, body=line, thread=thread))
            except ApiError as error:
                if not typing:
                    raise
                typer.secho(printable(error), fg="red", err=True)


@app.command("open", rich_help_panel="Tickets")
def open_dashboard(
    page: Annotated[
        str, typer.Argument(autocompletion=lambda: _PAGES, help="A page, or a ticket's id.")
    ] = "inbox",
    print_only: Annotated[bool, typer.Option("--print", help="Only print the link.")] = False,
    as_json: AsJson = False,
) -> None:
    """Open the dashboard, signed in by a link that works once."""
    import webbrowser

    path = _path(page.strip().lower())
    link = connect("admin").call("POST", "/sign-in-links")
    if path:
        link["url"] += f"?{urlencode({'next': path})}"
    print_json(link) if as_json else print(link["url"])
    if not (print_only or as_json):
        webbrowser.open(link["url"])


def _path(page: str) -> str:
    if page in _PAGES:
        return "" if page == "inbox" else f"/{page}"
    try:
        return f"/tickets/{UUID(page)}"
    except ValueError:
        fail(f"There is no page {page!r}. Give a ticket's id, or one of {', '.join(_PAGES)}.")
