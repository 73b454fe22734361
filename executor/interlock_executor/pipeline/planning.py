"""Turns requests into a plan in the ledger: resolved, previewed and judged, all before any of it runs."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import starmap
from typing import Any
from uuid import uuid4

from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import JsonObject
from interlock_executor.config.policy_file import PolicyFile
from interlock_executor.domain.assessment import Assessment, Preview
from interlock_executor.domain.errors import Refused, Stale
from interlock_executor.domain.handler import Handler
from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.ledger.plan import Step, Terms, enter
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.mode import Mode
from interlock_executor.domain.policy.model import Policy
from interlock_executor.domain.policy.side_effects import protections
from interlock_executor.domain.policy.verdict import Proposal, Verdict
from interlock_executor.domain.policy.writes import decide
from interlock_executor.domain.redaction import redact, redact_json
from interlock_executor.domain.requests import RunbookStep
from interlock_executor.pipeline.coalescer import Coalescer
from interlock_executor.pipeline.timing import Timing
from interlock_executor.store.database import Database, Session
from interlock_executor.store.history import earlier_writes

_PREVIEWS_AT_ONCE = 8  # One by one, a set in a distant cluster would outlast its lease.


class AssumptionChanged(Exception):
    """A relative amount was counted from a value that has since changed."""


class Planner:
    def __init__(
        self, database: Database, handlers: Mapping[str, Handler[Any]], policy: PolicyFile, timezone: str
    ) -> None:
        self._database = database
        self._handlers = handlers
        self._policy = policy
        self._timezone = timezone
        self._coalesce = Coalescer[tuple[JsonObject, Assessment | str]]()

    async def draft(self, ticket: Ticket, requests: list[ActionRequest], terms: Terms) -> list[Step]:
        """Leaves the ticket as it is. Raises Unavailable or AssumptionChanged if it is better tried again."""
        plan_id = uuid4()
        actions: list[Action] = []
        for place, request in enumerate(requests):
            undone = terms.undoes[place] if terms.undoes else None
            action = Action(
                ticket_id=ticket.id,
                turn_id=ticket.latest.id,
                post_id=terms.post_id,
                plan_id=plan_id,
                number=len(ticket.actions) + place + 1,
                name=request.name,
                args=request.args,
                authors=terms.authors,
                undoes=undone.id if undone else None,
                replays=terms.replays,
                # Steps run in order, so one without a time has that of the step before it.
                run_at=request.run_at or (actions[-1].run_at if actions else None),
                revert_at=request.revert_at,
                timezone=self._timezone,
                runbook=request.runbook if isinstance(request, RunbookStep) else None,
                created_at=ticket.now,
            )
            actions.append(action)
        steps = list(zip(actions, requests, strict=True))
        for start in range(0, len(steps), _PREVIEWS_AT_ONCE):
            await asyncio.gather(*starmap(self.preview, steps[start : start + _PREVIEWS_AT_ONCE]))
        plan: list[Step] = []
        for action in actions:
            verdict = None
            if found := action.assessment:
                if action.undoes:
                    self._warn_of_later_work(action, ticket.action(action.undoes))
                before = [*terms.after, *(step.action for step in plan)]
                verdict = await judge(
                    self._database, self._policy.current, ticket, action, found, terms.mode, before
                )
                timing = Timing(
                    self._database, self._policy.current, self._handlers[action.name], ticket, action
                )
                verdict = await timing.judged(verdict, terms.mode, before, request.way_back)
                action.rule = verdict.rule if verdict else None
                warn_of_protections(self._policy.current, ticket, action, found)
            plan.append(Step(action, verdict))
        return plan

    async def add(self, ticket: Ticket, requests: list[ActionRequest], terms: Terms) -> None:
        """Add an undo or a replay, which no turn asked for. This reopens a closed ticket."""
        enter(ticket, await self.draft(ticket, requests, terms), terms)
        ticket.closed_by = None

    def later_work(self, undo: Action, undone: Action, now: datetime) -> str:
        """What a previewed undo would overwrite that its write did not leave, if anything."""
        assert undo.assessment and undone.assessment
        age = now - (undone.started_at or undone.created_at)
        return redact(
            "; ".join(self._handlers[undone.name].changed_since(undone.assessment, undo.assessment, age))
        )

    def _warn_of_later_work(self, undo: Action, undone: Action) -> None:
        if moved := self.later_work(undo, undone, undo.created_at):
            undo.overwrites = True
            undo.warn(
                f"The target has changed since the write that this undoes: {moved}. "
                "This undo overwrites that, so a second person must approve it."
            )

    async def preview(self, action: Action, request: ActionRequest) -> Assessment | None:
        """Gives the action its assessment, or else the reason why it has none."""
        action.args, found = await self._coalesce(request, partial(self._assess, request))
        if isinstance(found, str):
            action.reason = found
            return None
        if any(found.basis.get(name, value) != value for name, value in request.assumes.items()):
            raise AssumptionChanged
        action.assessment, action.target_id = found, found.target.id
        return found

    async def _assess(self, request: ActionRequest) -> tuple[JsonObject, Assessment | str]:
        """The arguments, as far as they could be resolved, and their assessment or why there is none."""
        handler, resolved = self._handlers[request.name], request.args
        try:
            args = await handler.resolve(handler.write.arguments.model_validate(request.args))
            resolved = args.model_dump(mode="json", exclude_none=True)
            found = await handler.assess(args)
        except (Refused, Stale) as refusal:
            return resolved, redact(str(refusal))
        shown = Preview.model_validate(redact_json(found.preview.model_dump()))
        return resolved, found.model_copy(update={"preview": shown})


def warn_of_protections(policy: Policy, ticket: Ticket, action: Action, found: Assessment) -> list[str]:
    """Adds to the action's preview, since a handler does not know the policy. Returns what it added."""
    assert action.assessment
    preview = action.assessment.preview
    target = found.target.in_runbook(action.runbook)
    proposal = Proposal(action.name, target, found.facts, action.authors, ticket.mode, ticket.now)
    reasons = (verdict.reason for verdict in protections(proposal, policy))
    if new := [reason for reason in reasons if reason not in preview.warnings]:
        action.warn(*new)
    return new


async def judge(
    session: Database | Session,
    policy: Policy,
    ticket: Ticket,
    action: Action,
    found: Assessment,
    mode: Mode,
    before: list[Action],
) -> Verdict:
    """Ask the policy: when the action is planned, and again at its claim. `before` are its earlier steps."""
    start = max(ticket.now, action.run_at or ticket.now)  # Freezes and cooldowns count as they will then.

    def proposed(step: Action, assessment: Assessment) -> Proposal:
        target = assessment.target.in_runbook(step.runbook)
        return Proposal(step.name, target, assessment.facts, action.authors, mode, start)

    steps = [proposed(step, step.assessment) for step in before if step.assessment]
    earlier = await earlier_writes(session, action)
    ahead = sum(not (step.started_at or step.ended_at or step.approved_by) for step in before)
    return decide(replace(proposed(action, found), earlier=earlier, before=steps, ahead=ahead), policy)
