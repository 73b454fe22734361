"""A ticket as the API shows it."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import Field

from interlock_contracts.messages import TraceEntry
from interlock_contracts.values import JsonObject, Value
from interlock_executor.domain.assessment import Preview
from interlock_executor.domain.ledger import wording
from interlock_executor.domain.ledger.action import WAITING, Action, Status, WaitsFor
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.store.listings import TicketSummary


class ActionView(Value):
    id: UUID
    name: str
    args: JsonObject
    status: Status
    waits_for: WaitsFor | None = Field(description="`requester` if only the reading needs confirming.")
    reason: str
    preview: Preview
    verified: bool | None
    health: str = Field(description="What the verification saw.")
    rule: str | None = Field(description="The rule of the policy that decided.")
    asked_by: list[str]
    approved_by: str | None
    confirmed_by: str | None
    deadline: datetime | None = Field(description="For its approval, or for its start.")
    run_at: datetime | None
    revert_at: datetime | None = Field(description="When its undo runs.")
    undoable: bool
    undoes: UUID | None
    runbook: str | None = Field(description="The runbook that it is a step of.")

    @classmethod
    def of(cls, ticket: Ticket, action: Action) -> Self:
        preview = action.assessment.preview if action.assessment else Preview(summary="")
        return cls.model_validate(
            dict(action)
            | {
                "preview": preview.model_copy(update={"summary": wording.summary(action)}),
                "asked_by": action.author_names,
                "waits_for": action.waits_for,
                "deadline": action.deadline if action.status in WAITING else None,
                "undoable": ticket.can_undo(action),
            }
        )


class TicketView(TicketSummary):
    reply: str = Field(description="Markdown.")
    actions: list[ActionView]
    trace: list[TraceEntry]
    threshold: float
    reason: str | None = Field(description="Why the latest turn was escalated, as a category.")
    review: list[str] = Field(description="Why the reading is not plain, as sentences in Markdown.")

    @classmethod
    def of(cls, ticket: Ticket) -> Self:
        decision = ticket.latest.decision
        doubts = [doubt for action in ticket.actions if action.waits_for for doubt in ticket.doubts(action)]
        return cls.model_validate(
            dict(ticket)
            | {
                "reply": wording.reply(ticket),
                "actions": [ActionView.of(ticket, action) for action in ticket.actions],
                "trace": decision.trace if decision else [],
                "threshold": ticket.latest.threshold,
                "reason": decision.reason if decision else None,
                "review": list(dict.fromkeys([*doubts, *(decision.review if decision else [])])),
            }
        )
