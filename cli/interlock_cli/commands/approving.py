"""What a person does with a ticket or an action that waits for them."""

from typing import Annotated
from uuid import UUID

import typer

from interlock_cli.client import connect
from interlock_cli.options import TicketId
from interlock_cli.output import AsJson, print_json, print_ticket, printable, report
from interlock_contracts.markdown import counted

app = typer.Typer()

ActionId = Annotated[UUID, typer.Argument(help="An action's id.")]


def _post(path: str, as_json: bool, body: object = None) -> None:
    (print_json if as_json else print_ticket)(connect("approver").call("POST", path, body))


@app.command(rich_help_panel="Approvals")
def approve(action_id: ActionId, as_json: AsJson = False) -> None:
    """Approve a write as it was previewed, and print what became of it."""
    client = connect("approver")
    report(client.settled(client.call("POST", f"/actions/{action_id}/approve")["id"]), as_json)


@app.command(rich_help_panel="Approvals")
def approve_plan(
    ticket_id: TicketId,
    action_ids: Annotated[
        list[UUID] | None,
        typer.Argument(help="The writes that you saw waiting. Default: show them, and ask."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Approve all the writes that wait on a ticket, or none of them."""
    client = connect("approver")
    shown = [str(action_id) for action_id in action_ids or []]
    if not shown:
        waiting = [a for a in client.settled(str(ticket_id), 0)["actions"] if a["waits_for"]]
        for action in waiting:
            for line in (action["preview"]["summary"], *action["preview"]["warnings"]):
                typer.echo(printable(line), err=True)
            for change in action["preview"]["changes"]:
                typer.echo(printable("  {path}: {before} → {after}".format_map(change)), err=True)
        if shown := [action["id"] for action in waiting]:
            typer.confirm(f"Approve {counted(len(shown), 'write')}?", abort=True, err=True)
    client.call("POST", f"/tickets/{ticket_id}/approve", {"actions": shown})
    report(client.settled(str(ticket_id)), as_json)


@app.command(rich_help_panel="Tickets")
def retry(action_id: ActionId, as_json: AsJson = False) -> None:
    """Preview a stale or expired write again, with the steps after it. It then waits for approval."""
    report(connect().call("POST", f"/actions/{action_id}/retry"), as_json)


@app.command(rich_help_panel="Tickets")
def confirm(action_id: ActionId, as_json: AsJson = False) -> None:
    """Say that a previewed write, and your steps before it, are what you meant."""
    client = connect()
    report(client.settled(client.call("POST", f"/actions/{action_id}/confirm")["id"]), as_json)


@app.command(rich_help_panel="Approvals")
def reject(action_id: ActionId, as_json: AsJson = False) -> None:
    """Reject a write, and the rest of its plan."""
    _post(f"/actions/{action_id}/reject", as_json)


@app.command(rich_help_panel="Approvals")
def undo(action_id: ActionId, as_json: AsJson = False) -> None:
    """Preview the undo of a write. It then waits for approval, which you may give."""
    _post(f"/actions/{action_id}/undo", as_json)


@app.command(rich_help_panel="Approvals")
def resolve(
    action_id: ActionId,
    applied: Annotated[bool, typer.Option("--applied/--not-applied", prompt="Did it take effect?")],
    as_json: AsJson = False,
) -> None:
    """Say what you found at the target of a write that is in doubt."""
    _post(f"/actions/{action_id}/resolve", as_json, {"applied": applied})


@app.command(rich_help_panel="Tickets")
def cancel(ticket_id: TicketId, as_json: AsJson = False) -> None:
    """End a ticket's open turn, skip its writes that have not started, and stop a drain."""
    _post(f"/tickets/{ticket_id}/cancel", as_json)


@app.command(rich_help_panel="Tickets")
def close(ticket_id: TicketId, as_json: AsJson = False) -> None:
    """Mark a ticket as dealt with."""
    _post(f"/tickets/{ticket_id}/close", as_json)
