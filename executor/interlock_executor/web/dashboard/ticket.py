"""A ticket's page, and what a person can do from it. `Operations` checks each role."""

from itertools import groupby
from typing import Annotated, Literal
from uuid import UUID, uuid4

from fastapi import APIRouter, Form, Response
from fastapi.responses import PlainTextResponse

from interlock_executor.domain.errors import Missing
from interlock_executor.store import marks
from interlock_executor.store.marks import Verdict
from interlock_executor.web.api.views import ActionView, TicketView
from interlock_executor.web.dashboard.inbox import can_continue
from interlock_executor.web.dashboard.visit import PageRoute, Visit, redirect

router = APIRouter(route_class=PageRoute)


@router.get("/tickets/{ticket_id}")
async def show_ticket(visit: Visit, ticket_id: UUID) -> Response:
    ticket = await visit.executor.tickets.store.get(ticket_id)
    view = TicketView.of(ticket)
    # A write whose turn is too old to be shown goes with the first that is.
    actions: dict[UUID, list[ActionView]] = {turn.id: [] for turn in ticket.turns}
    for action, shown in zip(ticket.actions, view.actions, strict=True):
        actions.get(action.turn_id, actions[ticket.turns[0].id]).append(shown)
    return await visit.page(
        "ticket.html",
        actions=actions,
        ticket=ticket,
        view=view,
        # A node that comes several times in a row ran in parallel.
        stages=[list(nodes) for _, nodes in groupby(view.trace, lambda entry: entry.node)],
        markable=marks.can_be_marked(ticket),
        mark=await marks.of_turn(visit.executor.database, ticket.last_read.id),
        can_continue=can_continue(ticket),
        form_id=uuid4(),
    )


@router.get("/tickets/{ticket_id}/messages/{number}")
async def show_whole_message(visit: Visit, ticket_id: UUID, number: int) -> Response:
    for turn in (await visit.executor.tickets.store.get(ticket_id)).turns:
        if turn.number == number:
            return PlainTextResponse(turn.body)
    raise Missing(f"Message {number} is not among this ticket's latest.")


@router.post("/tickets/{ticket_id}/mark")
async def mark_ticket(
    visit: Visit,
    ticket_id: UUID,
    turn_id: Annotated[UUID, Form()],
    back: Annotated[str, Form()],
    verdict: Annotated[Verdict | None, Form()] = None,
) -> Response:
    ticket = await visit.executor.tickets.store.get(ticket_id)
    await marks.put(visit.executor.database, visit.person, ticket, turn_id, verdict)
    return redirect(back)


@router.post("/tickets/{ticket_id}/approve")
async def approve_plan(visit: Visit, ticket_id: UUID, shown: Annotated[list[UUID], Form()]) -> Response:
    await visit.executor.operations.approve_plan(visit.person, ticket_id, shown)
    return redirect(f"/tickets/{ticket_id}")


@router.post("/tickets/{ticket_id}/{verb}")
async def end_ticket(visit: Visit, ticket_id: UUID, verb: Literal["cancel", "close"]) -> Response:
    operations = visit.executor.operations
    await {"cancel": operations.cancel, "close": operations.close}[verb](visit.person, ticket_id)
    return redirect(f"/tickets/{ticket_id}")


@router.post("/actions/{action_id}/resolve")
async def resolve_action(visit: Visit, action_id: UUID, applied: Annotated[bool, Form()]) -> Response:
    ticket = await visit.executor.operations.resolve(visit.person, action_id, applied=applied)
    return redirect(f"/tickets/{ticket.id}")


@router.post("/actions/{action_id}/{verb}")
async def decide_action(
    visit: Visit, action_id: UUID, verb: Literal["approve", "confirm", "reject", "retry", "undo"]
) -> Response:
    operations = visit.executor.operations
    decide = {
        "approve": operations.approve,
        "confirm": operations.confirm,
        "reject": operations.reject,
        "retry": operations.retry,
        "undo": operations.undo,
    }[verb]
    return redirect(f"/tickets/{(await decide(visit.person, action_id)).id}")


@router.post("/notes/{note_id}/send")
async def send_note(visit: Visit, note_id: UUID) -> Response:
    # Not a Form parameter, which would take a note edited down to nothing for one that was not edited.
    edited = (await visit.request.form()).get("body")
    ticket = await visit.executor.held_notes.send(
        visit.person, note_id, None if edited is None else str(edited)
    )
    return redirect(f"/tickets/{ticket.id}")


@router.post("/notes/{note_id}/drop")
async def drop_note(visit: Visit, note_id: UUID) -> Response:
    return redirect(f"/tickets/{(await visit.executor.held_notes.drop(visit.person, note_id)).id}")
