"""Adds a reply for the ticket's own thread, if the change that is being saved has news for it."""

from datetime import timedelta
from uuid import UUID

from interlock_contracts.markdown import code
from interlock_executor.domain.ledger import wording
from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.ledger.lists import lists_in, named
from interlock_executor.domain.ledger.note import Note
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import TurnRecord
from interlock_executor.domain.mode import Mode

DRY_RUN = "In `dry_run` nothing is sent."
COPILOT = "In `copilot` a person sends each reply."

# Two bots could answer each other for ever. After this many replies in this time, the next is held.
_LOOP_REPLIES, _LOOP_WINDOW = 20, timedelta(minutes=10)


def add_reply(ticket: Ticket) -> None:
    if not ticket.entries or (ticket.status == "working" and not _has_new_answer(ticket)):
        return
    turn = ticket.latest
    actions = {_state(action): action for action in ticket.actions if action.turn_id == turn.id}
    news = {f"{turn.id}:{turn.status}", *actions}.difference(*(note.told for note in ticket.notes))
    if not news or not _worded(ticket, actions, news):
        return

    def add(told: set[str], *, private: bool) -> Note:
        text = _worded(ticket, actions, told)
        address = ticket.audience.restrict(ticket.address)
        note = ticket.add_note(
            "reply", ticket.source, text, address=address, told=sorted(told), private=private
        )
        note.action_id = _to_confirm(ticket, actions) if _is_whole(ticket, told) else None
        return note

    audience = ticket.audience
    # Use the stricter of the present mode and the one in which the message arrived.
    mode = ticket.mode.at_most(turn.mode)
    if mode is Mode.DRY_RUN:
        add(news, private=audience.privately).stop("dropped", DRY_RUN)
        return
    reported: list[TurnRecord | Action] = [*ticket.burst, *actions.values(), *ticket.troubles]
    askers = [turn.author, *(author for record in reported for author in record.authors)]
    known = all(author.known for author in askers)
    looping = _is_looping(ticket)
    automatic = not looping and len(audience.restrictions) < 2
    if audience.privately and known and automatic:
        add(news, private=True)
        return
    if not (why := _why_held(ticket, mode, known=known, looping=looping)):
        add(news, private=False)
        return

    if audience.private_notes and (known or not audience.from_staff) and automatic:
        add(news, private=True)
    # Keep one held draft for each turn: the new one replaces the older ones, and includes their news.
    for draft in ticket.notes:
        if draft.status == "held" and draft.turn_id == turn.id:
            draft.stop("dropped", "A newer draft replaced it.")
            news |= set(draft.told)
    held = add(news, private=audience.privately)
    held.stop("held", why)
    ticket.audit("note.held", note=str(held.id), why=why)


def _has_new_answer(ticket: Ticket) -> bool:
    """True if a question was just answered. That must not wait for a plan, which can take hours."""
    decided = any(entry.kind == "turn.decided" for entry in ticket.entries)
    return (
        decided and not ticket.undecided and ticket.latest.outcome != "planned" and ticket.intent != "remark"
    )


def _state(action: Action) -> str:
    """A key that changes whenever there is something new to report about the write."""
    status = "awaiting_confirmation" if action.waits_for == "requester" else action.status
    return f"{action.id}:{status}:{action.verified}" + (f":{action.alarms}" if action.alarms else "")


def _to_confirm(ticket: Ticket, actions: dict[str, Action]) -> UUID | None:
    """The write whose confirmation covers the preview: the last one, of the latest author if there is one."""
    waiting = [action for action in actions.values() if action.waits_for == "requester"]
    own = [action for action in waiting if action.confirmable_by(ticket.latest.author)]
    return (own or waiting)[-1].id if waiting else None


def _is_whole(ticket: Ticket, told: set[str]) -> bool:
    turn = ticket.latest
    # People talk to each other in a thread, and a remark needs no answer there.
    remark = ticket.intent == "remark" and not (turn.shows_plan or (turn.decision and turn.decision.retracts))
    answers_others = any(earlier.reply for earlier in ticket.burst[:-1])
    return f"{turn.id}:{turn.status}" in told and (answers_others or not remark)


def _why_held(ticket: Ticket, mode: Mode, *, known: bool, looping: bool) -> str | None:
    if not known:
        return "The configuration does not know its author."
    if len(ticket.audience.restrictions) > 1:
        return "It answers comments that were restricted to different people. It would go to the first's."
    if ticket.audience.strangers:
        return "The configuration does not know who opened this thread, or who else reads it."
    if looping:
        return f"This thread has had {_LOOP_REPLIES} replies in a few minutes."
    return COPILOT if mode is Mode.COPILOT else None


def _is_looping(ticket: Ticket) -> bool:
    since = ticket.now - _LOOP_WINDOW
    return (
        len({n.turn_id for n in ticket.notes if n.kind == "reply" and n.created_at > since}) >= _LOOP_REPLIES
    )


def _worded(ticket: Ticket, actions: dict[str, Action], told: set[str]) -> str:
    """The whole reply the first time, and after that only the writes that have moved."""
    moved = [action for key, action in actions.items() if key in told]
    whole = _is_whole(ticket, told)
    parts = [wording.reply(ticket) if whole else wording.describe_all(ticket, moved)]
    waiting = [action for action in (actions.values() if whole else moved) if action.waits_for == "approver"]
    if waiting:
        lists = lists_in(waiting)
        commands = ", ".join(code(f"/approve {named(each)}") for each in lists)
        order = ", one after the other" if len(lists) > 1 else ""
        parts.append(f"An approver can answer here with {commands}{order}, or likewise with `/reject`.")
    return "\n\n".join(filter(None, parts))
