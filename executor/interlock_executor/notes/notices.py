"""Adds a notice for the owning team, and one reminder, if the change that is being saved needs a person."""

from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby

from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject
from interlock_executor.domain.ledger import wording
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.lists import lists_in
from interlock_executor.domain.ledger.note import Note, NoteKind
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.mode import Mode
from interlock_executor.notes.settings import NoticeSettings

_HEADINGS = {
    "approval": "Approval needed",
    "in_doubt": "A write is in doubt",
    "escalation": "Needs a person",
    "diagnosis": "Alert",
}
_WHILE = {"approval": Status.AWAITING_APPROVAL, "in_doubt": Status.IN_DOUBT}


def add_notices(settings: NoticeSettings, ticket: Ticket) -> None:
    if ticket.mode is Mode.DRY_RUN:
        return
    happened = {(entry.kind, entry.action_id) for entry in ticket.entries}
    moved = [action for action in ticket.actions if (f"action.{action.status}", action.id) in happened]
    # A team hears once of its part of a set, and one button approves that.
    about: list[tuple[NoteKind, list[Action]]] = [
        ("approval", list(part))
        for each in lists_in(action for action in moved if action.waits_for == "approver")
        for _, part in groupby(each, partial(_owner, settings, ticket))
    ]
    about += [("in_doubt", [action]) for action in moved if action.status is Status.IN_DOUBT]
    turn = ticket.latest
    # A timed write may go wrong days after its ticket escalated for something else.
    missed = any(action.run_at and action.in_trouble for action in moved)
    if ("ticket.escalated", None) in happened or missed:
        about = about or [("escalation", [])]
    elif ("turn.decided", None) in happened and turn.role == "alert" and turn.reply:
        about.append(("diagnosis", []))
    for kind, actions in about:
        _notify(settings, ticket, kind, actions)


def still_matters(ticket: Ticket, note: Note) -> bool:
    if note.kind == "escalation":
        return ticket.status == "escalated" and ticket.latest.id == note.turn_id
    if note.kind not in _WHILE or not note.action_id:
        return True
    notices = [other for other in ticket.notes if other.kind in _WHILE]
    renewed = any(n.action_id == note.action_id and n.created_at > note.created_at for n in notices)
    return ticket.action(note.action_id).status is _WHILE[note.kind] and not renewed


def _notify(settings: NoticeSettings, ticket: Ticket, kind: NoteKind, actions: list[Action]) -> None:
    if not (name := _owner(settings, ticket, actions[0] if actions else None)):
        return
    team = settings.teams[name]
    if team.slack_channel:
        _add(settings, ticket, kind, actions, f"slack:{name}", {"channel": team.slack_channel})
    if team.webhook:  # A program reads it, and finds one write in each.
        for each in [[action] for action in actions] or [[]]:
            _add(settings, ticket, kind, each, f"webhook:{name}", {})


def _add(
    settings: NoticeSettings,
    ticket: Ticket,
    kind: NoteKind,
    actions: list[Action],
    destination: str,
    address: JsonObject,
) -> None:
    action = actions[0] if actions else None
    authors = action.authors if action else ticket.latest.authors
    asked_by = ", ".join(code(author.name) for author in authors[:5])
    lines = [
        f"**{_HEADINGS[kind]}:** {code(ticket.title)}",
        f"From {asked_by}, through {code(ticket.source)}.",
    ]
    delay = timedelta(minutes=settings.remind_after_minutes)
    if kind == "approval" and action and action.deadline:
        lines.append(f"It expires at {action.deadline:%Y-%m-%d %H:%M} UTC.")
        delay = min(delay, (action.deadline - ticket.now) / 2)
    parts = [wording.describe_all(ticket, actions), wording.doubts(ticket, actions)] if action else []
    text = "\n\n".join(filter(None, ["\n".join(lines), *(parts or [wording.reply(ticket)])]))

    about = {
        "address": address,
        "action_id": action and action.id,
        "told": [str(each.id) for each in actions],
    }
    ticket.add_note(kind, destination, text, **about)
    if kind != "diagnosis":
        reminder = ticket.add_note(kind, destination, f"Reminder. {text}", reminder=True, **about)
        reminder.queue(ticket.now + delay)


def _owner(settings: NoticeSettings, ticket: Ticket, action: Action | None) -> str | None:
    """The team that owns the target, or else the author's own, or else the default."""
    turn = ticket.latest
    namespaces, keys = [], []
    for write in [action] if action else [a for a in ticket.actions if a.turn_id == turn.id]:
        named = write.args.get("keys")
        namespaces.append(write.args.get("namespace"))
        keys += [
            write.args.get("key"),
            write.args.get("pattern"),
            *(named if isinstance(named, list) else []),
        ]
    if not action:
        namespaces += [subject.partition("/")[0] for subject in turn.subjects]
        keys += turn.subjects
    for name, team in settings.teams.items():
        owned = [(namespaces, team.namespaces), (keys, team.keys)]
        if any(
            fnmatchcase(str(it), glob) for things, globs in owned for it in things if it for glob in globs
        ):
            return name
    teams = [team for author in (action.authors if action else turn.authors) for team in author.teams]
    return next((team for team in teams if team in settings.teams), settings.default_team)
