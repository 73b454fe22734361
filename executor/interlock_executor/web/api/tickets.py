"""Filing a ticket, waiting for it, and ending it."""

import asyncio
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from interlock_executor.sources.request import TicketRequest
from interlock_executor.store import listings
from interlock_executor.store.listings import TicketFilter
from interlock_executor.store.paging import Page
from interlock_executor.targets.runbooks.expansion import expand
from interlock_executor.web.access import Approver, Requester, TheExecutor, Viewer, executor_of
from interlock_executor.web.api.views import TicketView

router = APIRouter(prefix="/tickets", tags=["tickets"])

_LONGEST_WAIT = 300


class Accepted(BaseModel):
    ticket_id: UUID


class Shown(BaseModel):
    actions: list[UUID] = Field(description="The writes that the approver saw waiting.")


@router.post("", status_code=202)
async def file_ticket(request: Request, person: Requester, ticket: TicketRequest) -> Accepted:
    request.app.state.rate_limit.count(person)
    executor, incoming = executor_of(request), ticket.incoming("api", person)
    expand(incoming.requests or [], executor.runbooks)  # so that a bad parameter is answered at once
    return Accepted(ticket_id=await executor.intake.receive(incoming))


@router.get("/{ticket_id}")
async def show_ticket(
    executor: TheExecutor,
    _: Viewer,
    ticket_id: UUID,
    wait: Annotated[float, Query(ge=0, description="Seconds to wait while it is `working`, up to 300.")] = 0,
) -> TicketView:
    return TicketView.of(await executor.waiters.settled(ticket_id, min(wait, _LONGEST_WAIT)))


@router.get("")
async def list_tickets(
    executor: TheExecutor, _: Viewer, wanted: Annotated[TicketFilter, Query()]
) -> Page[TicketView]:
    found = await listings.tickets(executor.database, wanted)
    tickets = await asyncio.gather(*(executor.tickets.store.get(summary.id) for summary in found.items))
    return Page(items=[TicketView.of(ticket) for ticket in tickets], next=found.next)


@router.post("/{ticket_id}/approve")
async def approve_plan(executor: TheExecutor, person: Approver, ticket_id: UUID, shown: Shown) -> TicketView:
    return TicketView.of(await executor.operations.approve_plan(person, ticket_id, shown.actions))


@router.post("/{ticket_id}/cancel")
async def cancel_ticket(executor: TheExecutor, person: Requester, ticket_id: UUID) -> TicketView:
    return TicketView.of(await executor.operations.cancel(person, ticket_id))


@router.post("/{ticket_id}/close")
async def close_ticket(executor: TheExecutor, person: Approver, ticket_id: UUID) -> TicketView:
    return TicketView.of(await executor.operations.close(person, ticket_id))
