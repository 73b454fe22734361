"""How a ticket's turn opens, is sent to the brain, waits and ends."""

from datetime import timedelta
from itertools import takewhile
from typing import Literal
from uuid import UUID, uuid4

from interlock_contracts.markdown import code
from interlock_contracts.messages import MAX_OVERTAKEN, Decision, Post, TicketAction, Turn
from interlock_contracts.values import MAX_PLAN
from interlock_executor.domain.errors import TooMany
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.dead_letter import Kind
from interlock_executor.domain.ledger.record import BRAIN, EXECUTOR, backoff
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import Message, TurnRecord

Ending = Literal["superseded", "cancelled", "dead"]

MAX_ATTEMPTS = 5
MAX_QUEUED = 1000  # turns on one ticket, since every change loads them all
MAX_POSTPONEMENT = timedelta(minutes=15)  # how long a turn waits for a target that is down
_NEW_MESSAGE = "A new message arrived before it started."
_EARLIER_POST = 4000  # characters of each that the brain is sent
_LATEST_WRITES = 2 * MAX_PLAN  # that the brain is sent


def distinct(people: list[Identity]) -> list[Identity]:
    return [person for place, person in enumerate(people) if person not in people[:place]]


def receive(ticket: Ticket, message: Message, *, replays: UUID | None = None) -> TurnRecord:
    """Add a turn for the message. It opens at once, or is queued behind those that came before."""
    if len(ticket.undecided) > MAX_QUEUED:
        raise TooMany(f"{MAX_QUEUED:,} messages already wait on this thread. Send it later, or on another.")
    turn = _add(ticket, message)
    turn.replays = replays
    if turn.in_words:  # Whoever let these writes go had not seen this message.
        for action in ticket.actions:
            if action.status is Status.QUEUED and (action.approved_by or action.confirmed_by):
                action_lifecycle.await_approval(ticket, action, _NEW_MESSAGE)
    open_next(ticket)
    turn.waited, ticket.closed_by = turn.status == "queued", None
    return turn


def open_next(ticket: Ticket) -> None:
    for turn in ticket.undecided:
        if turn.status == "queued":
            if (current := ticket.open_turn) and not _overtakes(ticket, turn, current):
                return
            _open(ticket, turn)


def _overtakes(ticket: Ticket, turn: TurnRecord, current: TurnRecord) -> bool:
    """True if the open turn can end with nothing lost, because the new one covers it."""
    if current.typed or current.replays:
        return False
    if current.role == "alert":  # The newer notification has all the alerts that still fire.
        return turn.role == "alert"
    return turn.in_words and not turn.replays and len(_overtaken(ticket, current)) < MAX_OVERTAKEN


def _overtaken(ticket: Ticket, turn: TurnRecord) -> list[TurnRecord]:
    """The superseded turns that the brain reads together with this one, newest first."""
    for dead in ticket.turns:
        if dead.id == turn.replays:
            return _overtaken(ticket, dead)
    earlier = (other for other in reversed(ticket.turns) if other.number < turn.number)
    return list(takewhile(lambda other: other.status == "superseded" and not other.typed, earlier))


def _open(ticket: Ticket, turn: TurnRecord) -> None:
    previous = ticket.latest if turn.number > 1 else None
    if previous:
        if _continues(previous, turn):
            turn.authors = distinct([*turn.authors, *previous.authors])
        turn.found_escalated = previous.escalated and not ticket.closed_by
        if previous.status == "open":
            end(ticket, previous, "superseded", turn.author.name)
    unreported = previous.id if previous and (turn.waited or previous.status == "superseded") else None
    for action in ticket.actions:
        # The new turn reports this write. Otherwise any comment would hide its outcome.
        if (action.open and action.verified is None) or action.turn_id == unreported:
            action.turn_id = turn.id
    turn.status, turn.deadline = "open", ticket.after(ticket.controls.settings.turn_ttl_seconds)
    send(ticket, turn)


def _add(ticket: Ticket, message: Message) -> TurnRecord:
    settings = ticket.controls.settings
    turn = TurnRecord(
        **dict(message),
        ticket_id=ticket.id,
        number=ticket.turns[-1].number + 1 if ticket.turns else 1,
        status="queued",
        authors=[message.author],
        mode=ticket.mode,
        threshold=settings.confidence_threshold,
        created_at=ticket.now,
        deadline=ticket.after(settings.turn_ttl_seconds),
    )
    ticket.turns.append(turn)
    ticket.audit("ticket.received", message.author.name, turn=str(turn.id), source=ticket.source)
    return turn


def answer_without_brain(ticket: Ticket, message: Message, reply: str) -> None:
    """The new turn takes over the last one's decision and writes, so the status and the dialog stay."""
    previous = ticket.latest
    assert previous.decision
    turn = _add(ticket, message)
    turn.status, turn.reply, turn.by_executor = "decided", reply, True
    turn.decision = previous.decision.model_copy(update={"turn_id": turn.id})
    turn.threshold, turn.found_escalated = previous.threshold, previous.found_escalated
    turn.shows_plan = previous.shows_plan
    for action in ticket.actions:
        if action.turn_id == previous.id:
            action.turn_id = turn.id
    ticket.audit("turn.answered", turn=str(turn.id))


def diagnose(ticket: Ticket, rule_turn: TurnRecord) -> None:
    """Open a turn to diagnose an alert that a rule has acted on. Its reply reports the rule's writes."""
    turn = receive(ticket, rule_turn.message.model_copy(update={"requests": None}))
    for action in ticket.actions:
        if action.turn_id == rule_turn.id and not turn.waited:
            action.turn_id = turn.id


def _continues(previous: TurnRecord, turn: TurnRecord) -> bool:
    """True if a plan for this message may use the previous one, whose authors then limit it too."""
    if turn.typed or previous.role == "alert":
        return False
    return previous.status == "open" or previous.outcome == "needs_info"


def send(ticket: Ticket, turn: TurnRecord) -> None:
    wait = ticket.controls.settings.lease_seconds * 2**turn.unanswered
    turn.attempt += 1
    turn.due_at = min(ticket.after(wait), turn.deadline)
    ticket.outgoing.append(turn)


def resend(ticket: Ticket, turn: TurnRecord) -> None:
    if not turn.postponed_at:
        turn.unanswered += 1
    if turn.unanswered >= MAX_ATTEMPTS:
        give_up(ticket, turn, f"It was sent {turn.attempt} times, and no decision came back.")
    else:
        send(ticket, turn)


def postpone(ticket: Ticket, turn: TurnRecord, why: str) -> None:
    if not turn.postponed_at:
        turn.postponed_at = ticket.now
        ticket.audit("turn.postponed", turn=str(turn.id))
    waited = ticket.now - turn.postponed_at
    if waited > MAX_POSTPONEMENT:
        give_up(ticket, turn, "A target that it needs stayed unavailable.")
        turn.reply += f"\n\n{why}"
    else:
        turn.reply = why
        turn.due_at = min(ticket.now + backoff(waited, 0.5, 10), turn.deadline)


def decide(ticket: Ticket, turn: TurnRecord, decision: Decision) -> None:
    turn.status, turn.due_at = "decided", None
    turn.reply, turn.subjects = decision.reply, decision.subjects
    turn.decision = decision.model_copy(update={"reply": "", "plan": []})
    ticket.audit(
        "turn.decided",
        EXECUTOR if turn.typed else BRAIN,
        turn=str(turn.id),
        **decision.model_dump(include={"outcome", "intent", "confidence", "reason"}),
    )
    if turn.went_to_a_person or decision.outcome == "needs_info" or (decision.review and not decision.plan):
        _doubt_held_writes(ticket, turn)


def _doubt_held_writes(ticket: Ticket, turn: TurnRecord) -> None:
    """A message that was not understood may have meant "stop", so a person decides on what it held back."""
    for action in ticket.actions if turn.in_words else ():
        is_held = action.status is Status.QUEUED and not action.approved_by
        if is_held or (action.status is Status.SCHEDULED and not action.is_revert):
            action_lifecycle.await_approval(ticket, action, _NEW_MESSAGE)


def end(ticket: Ticket, turn: TurnRecord, status: Ending, actor: str = EXECUTOR) -> None:
    turn.status, turn.due_at = status, None
    turn.reply = f"Cancelled by {code(actor)}." if status == "cancelled" else ""
    ticket.audit(f"turn.{status}", actor, turn=str(turn.id))
    ticket.outgoing = [record for record in ticket.outgoing if record is not turn]


def cancel(ticket: Ticket, reason: str, actor: str) -> None:
    """End the open turn and all that are queued."""
    turns = ticket.undecided
    for turn in turns:
        end(ticket, turn, "cancelled", actor)
    for turn in turns:
        skip_typed_writes(ticket, turn, reason, actor)


def skip_typed_writes(ticket: Ticket, turn: TurnRecord, reason: str, actor: str = EXECUTOR) -> None:
    """Show each write of a turn that will never be planned."""
    for request in turn.requests or []:
        action = Action(
            ticket_id=ticket.id,
            turn_id=ticket.latest.id,
            post_id=turn.id,
            plan_id=uuid4(),
            number=len(ticket.actions) + 1,
            name=request.name,
            args=request.args,
            authors=turn.authors,
            created_at=ticket.now,
        )
        ticket.actions.append(action)
        action_lifecycle.stop(ticket, action, Status.SKIPPED, reason, actor)


def give_up(ticket: Ticket, turn: TurnRecord, reason: str, kind: Kind = "turn", excerpt: str = "") -> None:
    end(ticket, turn, "dead")
    turn.reply = f"This ticket could not be handled, and needs a person. {reason} Nothing was changed for it."
    ticket.add_dead_letter(kind, turn.id, reason, excerpt)
    skip_typed_writes(ticket, turn, reason)
    _doubt_held_writes(ticket, turn)


def for_brain(ticket: Ticket, turn: TurnRecord, timezone: str) -> Turn:
    thread: list[Post] = []
    last: Decision | None = None
    unanswered = {earlier.id for earlier in _overtaken(ticket, turn)}
    for earlier in ticket.turns:
        if earlier.number >= turn.number:
            break
        answered = earlier.id not in unanswered
        body = earlier.body[:_EARLIER_POST] if answered else earlier.body
        thread.append(
            Post(
                id=earlier.id,
                role=earlier.role,
                subject=earlier.subject,
                body=body,
                answered=answered,
                at=earlier.created_at,
            )
        )
        if earlier.reply:
            thread.append(
                Post(id=earlier.id, role="interlock", body=earlier.reply[:_EARLIER_POST], answered=True)
            )
        # A typed write that waited was sent before any question was asked, so it leaves the dialog as it is.
        if earlier.status not in ("superseded", "dead") and not (earlier.typed and earlier.waited):
            last = earlier.decision
    return Turn(
        id=turn.id,
        ticket_id=ticket.id,
        attempt=turn.attempt,
        deadline=turn.deadline,
        post=Post(id=turn.id, role=turn.role, subject=turn.subject, body=turn.body, at=turn.created_at),
        thread=thread,
        waiting=[action.request for action in ticket.actions if action.withdrawable],
        actions=[
            TicketAction(
                id=action.id,
                name=action.name,
                args=action.args,
                status=action.status,
                post_id=action.post_id,
                is_undo=action.undoes is not None,
                run_at=action.run_at,
                revert_at=action.revert_at,
            )
            for action in ticket.actions[-_LATEST_WRITES:]
        ],
        dialog_stack=last.dialog_stack if last else [],
        pending_request=last.pending_request if last else None,
        agents=ticket.controls.settings.agents,
        threshold=turn.threshold,
        timezone=timezone,
    )
