"""Applies a turn's Decision to its ticket. The brain's output is checked here, and grants no right."""

from functools import partial

from interlock_contracts.messages import Decision, TraceEntry
from interlock_contracts.values import MAX_PLAN
from interlock_executor.domain.errors import Invalid, Missing, Unavailable
from interlock_executor.domain.ledger import escalation, follow_ups, questions, turn_lifecycle, withdrawal
from interlock_executor.domain.ledger.action import WAITING, Action, Status
from interlock_executor.domain.ledger.confirmation import says_yes
from interlock_executor.domain.ledger.follow_ups import FollowUp
from interlock_executor.domain.ledger.plan import (
    REPLAY_WAITS,
    UNCLEAR_REQUESTER,
    UNDO_WAITS,
    Step,
    Terms,
    enter,
)
from interlock_executor.domain.ledger.record import BRAIN, EXECUTOR, AuditEntry
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import STILL_WAITING, TurnRecord
from interlock_executor.domain.redaction import redact
from interlock_executor.domain.requests import write_arguments
from interlock_executor.pipeline.planning import AssumptionChanged, Planner
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.store.audit import AuditLog
from interlock_executor.targets.runbooks.expansion import expanded
from interlock_executor.targets.runbooks.folder import Runbooks


class Decider:
    def __init__(self, tickets: Tickets, audit: AuditLog, planner: Planner, runbooks: Runbooks) -> None:
        self._tickets = tickets
        self._audit = audit
        self._planner = planner
        self._runbooks = runbooks

    async def from_brain(self, decision: Decision) -> None:
        try:
            await self._tickets.change(decision.ticket_id, partial(self._take, decision, typed=False))
        except Missing:
            data = {"turn": str(decision.turn_id), "why": "there is no such ticket"}
            await self._audit.record(AuditEntry(kind="decision.ignored", actor=BRAIN, data=data))

    async def from_typed_turn(self, turn: TurnRecord) -> None:
        """Typed writes need no brain. They become a Decision here, and then take the same path."""
        assert turn.requests
        names = [request.name for request in turn.requests]
        decision = Decision(
            ticket_id=turn.ticket_id,
            turn_id=turn.id,
            outcome="planned",
            intent=names[0] if len(names) == 1 else "compound",
            confidence=1,
            plan=turn.requests,
            trace=[
                TraceEntry(
                    node="typed", agent=EXECUTOR, duration_ms=0, decisions=names, output_fields=["plan"]
                )
            ],
        )
        await self._tickets.change(turn.ticket_id, partial(self._take, decision, typed=True))

    async def _take(self, decision: Decision, ticket: Ticket, *, typed: bool) -> None:
        turn = ticket.open_turn
        if not turn or turn.id != decision.turn_id or turn.typed != typed or turn.deadline <= ticket.now:
            why = "the turn is not open"
            ticket.audit(
                "decision.ignored", EXECUTOR if typed else BRAIN, turn=str(decision.turn_id), why=why
            )
            return
        if decision.outcome == "postponed":
            turn_lifecycle.postpone(ticket, turn, decision.reply)
            return
        objection = _objection(ticket, turn, decision)
        try:
            decision = decision if objection else expanded(decision, self._runbooks)
        except Invalid as error:
            objection = str(error)
        if objection:
            ticket.audit("decision.refused", BRAIN, turn=str(turn.id), why=objection)
            reply = f"The plan was refused, so this ticket needs a person. {objection}"
            decision = _escalated(decision, "refused_plan", reply)
        if decision.intent == "remark" and ticket.in_trouble and not decision.retracts:
            decision = _escalated(decision, STILL_WAITING, "Noted. This ticket still waits for a person.")

        follow_up = follow_ups.consider(ticket, turn, decision)
        terms = _terms(ticket, turn, decision, follow_up)
        undos = [action.undo for action in follow_up.to_undo if action.undo]
        try:
            plan = await self._planner.draft(
                ticket, decision.plan if decision.outcome == "planned" else undos, terms
            )
        except Unavailable as outage:
            turn_lifecycle.postpone(ticket, turn, f"Waiting for a target. {redact(str(outage))}")
            return
        except AssumptionChanged:
            turn_lifecycle.postpone(
                ticket, turn, "The target changed while this was planned, so it is planned again."
            )
            return

        if typed and _is_being_changed(ticket, plan):
            turn_lifecycle.postpone(ticket, turn, "Waiting for an earlier write on the same target.")
            return
        if typed and turn.role != "alert":
            follow_up.withdrawn = follow_ups.corrected(ticket, turn, [step.action for step in plan])

        _record(ticket, turn, decision, follow_up)
        enter(ticket, plan, terms)
        turn.shows_plan = _shows_plan(ticket, turn, decision)
        if typed and turn.role == "alert":
            turn_lifecycle.diagnose(ticket, turn)


def _is_being_changed(ticket: Ticket, plan: list[Step]) -> bool:
    """True if a preview of this plan is about to go stale."""
    running = {action.target_id for action in ticket.actions if action.status is Status.RUNNING}
    return any(step.action.target_id in running for step in plan)


def _escalated(decision: Decision, reason: str, reply: str) -> Decision:
    return decision.model_copy(update={"outcome": "escalated", "reason": reason, "reply": reply})


def _objection(ticket: Ticket, turn: TurnRecord, decision: Decision) -> str | None:
    asks_for_undo = decision.undoes and decision.outcome == "answered"
    if not (decision.outcome == "planned" or asks_for_undo):
        return None
    if decision.confidence < turn.threshold:
        return f"Its confidence, {decision.confidence:.2f}, is under the threshold of {turn.threshold:.2f}."
    if turn.role == "alert" and not turn.typed:
        return "Only a configured alert rule may turn an alert into a write."
    if asks_for_undo:
        known = {action.id for action in ticket.actions}
        return None if known.issuperset(decision.undoes) else "It undoes a write that is not of this ticket."
    if not decision.plan:
        return "It has no steps."
    if decision.undoes:
        return "It has both an undo and other writes. Ask for one at a time."
    staying = [a for a in ticket.actions if a.withdrawable and a.id not in decision.withdraws]
    if decision.adds and len(staying) + len(decision.plan) > MAX_PLAN:
        return f"With the writes that wait, it has more than {MAX_PLAN} steps."
    try:
        for request in decision.plan:
            write_arguments(request)
    except Invalid as error:
        return str(error)
    return None


def _terms(ticket: Ticket, turn: TurnRecord, decision: Decision, follow_up: FollowUp) -> Terms:
    drawn_on = [turn, *(earlier for earlier in ticket.turns if earlier.id in decision.draws_on)]
    return Terms(
        authors=turn_lifecycle.distinct([author for each in drawn_on for author in each.authors]),
        mode=ticket.mode.at_most(turn.mode),
        needs_approval=UNDO_WAITS if follow_up.to_undo else _why_an_approver(turn, decision, drawn_on),
        undoes=follow_up.to_undo,
        post_id=turn.id,
        needs_confirmation=bool(decision.review),
        after=_plan_to_join(ticket, turn, follow_up) if decision.adds else (),
    )


def _why_an_approver(turn: TurnRecord, decision: Decision, drawn_on: list[TurnRecord]) -> str | None:
    if any(each.replays for each in drawn_on):
        return REPLAY_WAITS
    # A request is one person's if they both began and completed it. An alert's text asks for nothing.
    asking = (each for each in drawn_on if each.role == "requester")
    first = min(asking, key=lambda each: each.number, default=turn)
    return UNCLEAR_REQUESTER if decision.review and first.author.name != turn.author.name else None


def _plan_to_join(ticket: Ticket, turn: TurnRecord, follow_up: FollowUp) -> list[Action]:
    """The steps of the latest plan that waits: the author's own, if there is one."""
    staying = [action for action in ticket.actions if action not in follow_up.withdrawn]
    # A step that joined a plan for tonight would wait until then too.
    timed = {action.plan_id for action in staying if action.run_at}
    waiting = [action for action in staying if action.status in WAITING and action.plan_id not in timed]
    own = [action for action in waiting if action.asked_by(turn.author)]
    return [action for last in (own or waiting)[-1:] for action in staying if action.plan_id == last.plan_id]


def _record(ticket: Ticket, turn: TurnRecord, decision: Decision, follow_up: FollowUp) -> None:
    reply = "\n\n".join(filter(None, [decision.reply, *follow_up.answers]))
    decision = decision.model_copy(update={"reply": reply})
    if turn.found_escalated and escalation.is_ended_by(ticket, turn, decision):
        turn.found_escalated = False
    if follow_up.unmet:
        decision = _escalated(decision, "no_undo", reply)
    turn_lifecycle.decide(ticket, turn, questions.keep_open(ticket, turn, decision))
    replaced = decision.outcome == "planned"
    why = "A newer request replaced it." if replaced else "The request was withdrawn."
    is_plain = decision.outcome == "answered" and not decision.review
    withdrawal.withdraw(ticket, follow_up.withdrawn, why, turn.author.name, is_plain=is_plain)
    for action in follow_up.stopped:
        action.cancelled_by = turn.author.name
    for action in follow_up.reported:
        action.turn_id = turn.id
    for action in follow_up.to_undo:
        ticket.audit("action.undo_requested", turn.author.name, action)


def _shows_plan(ticket: Ticket, turn: TurnRecord, decision: Decision) -> bool:
    """False if a "yes" to this reply could be about something else, such as a question or an offered fix."""
    shown = [action for action in ticket.actions if action.turn_id == turn.id]
    if decision.outcome == "needs_info" or not any(
        action.status in (Status.AWAITING_APPROVAL, Status.PREVIEWED) for action in shown
    ):
        return False
    if decision.outcome == "planned" or decision.withdraws or decision.undoes or decision.reports:
        return True
    # This "yes" confirmed nothing, so the preview is shown again for the next one.
    return any(action.waits_for == "requester" for action in shown) and says_yes(ticket, turn.message)
