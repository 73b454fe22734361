"""Each of these answers with the action's ticket."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, StrictBool

from interlock_executor.web.access import Approver, Requester, TheExecutor
from interlock_executor.web.api.views import TicketView

router = APIRouter(prefix="/actions/{action_id}", tags=["actions"])


class Finding(BaseModel):
    applied: StrictBool


@router.post("/approve")
async def approve(executor: TheExecutor, person: Approver, action_id: UUID) -> TicketView:
    return TicketView.of(await executor.operations.approve(person, action_id))


@router.post("/confirm")
async def confirm(executor: TheExecutor, person: Requester, action_id: UUID) -> TicketView:
    """Its author says that the reading is right. It also covers their earlier steps of the same plan."""
    return TicketView.of(await executor.operations.confirm(person, action_id))


@router.post("/reject")
async def reject(executor: TheExecutor, person: Approver, action_id: UUID) -> TicketView:
    return TicketView.of(await executor.operations.reject(person, action_id))


@router.post("/undo")
async def undo(executor: TheExecutor, person: Approver, action_id: UUID) -> TicketView:
    return TicketView.of(await executor.operations.undo(person, action_id))


@router.post("/retry")
async def retry(executor: TheExecutor, person: Requester, action_id: UUID) -> TicketView:
    """Previews a stale or expired write again, with the steps after it. It then waits for approval."""
    return TicketView.of(await executor.operations.retry(person, action_id))


@router.post("/resolve")
async def resolve(executor: TheExecutor, person: Approver, action_id: UUID, finding: Finding) -> TicketView:
    return TicketView.of(await executor.operations.resolve(person, action_id, applied=finding.applied))
