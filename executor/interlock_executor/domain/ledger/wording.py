"""A ticket's reply. What became of each write is worded from the ledger, never by a model."""

from datetime import timedelta
from itertools import groupby

from interlock_contracts.markdown import code, duration, listed
from interlock_contracts.timing import exactly
from interlock_executor.domain.ledger.action import NOTHING_CHANGED, Action, Status
from interlock_executor.domain.ledger.lists import lists_in
from interlock_executor.domain.ledger.ticket import Ticket

_HEADINGS = {
    Status.PREVIEWED: "Dry run, nothing changed",
    Status.AWAITING_APPROVAL: "Waiting for approval",
    Status.SCHEDULED: "Scheduled",
    Status.QUEUED: "About to run",
    Status.RUNNING: "Running",
    Status.SUCCEEDED: "Applied",
    Status.FAILED: "Failed",
    Status.DENIED: "Denied by policy",
    Status.REJECTED: "Rejected",
    Status.SKIPPED: "Skipped",
    Status.STALE: "Not applied, because the target changed after the preview",
    Status.EXPIRED: "Expired, not applied",
    Status.IN_DOUBT: "In doubt",
}
_STILL_TO_JUDGE = {Status.PREVIEWED, Status.AWAITING_APPROVAL}
_LATE = timedelta(seconds=30)
_CHANGES_SHOWN = 10
_DOUBTS_SHOWN = 10
_TOLD_SINGLY = 2  # writes of a list; more get one line each, so that a chat message holds them


def reply(ticket: Ticket) -> str:
    turn = ticket.latest
    troubles = {action.id for action in ticket.troubles}
    shown = [
        a for a in ticket.actions if a.turn_id == turn.id or a.status is Status.IN_DOUBT or a.id in troubles
    ]
    parts = [
        *dict.fromkeys(each.reply for each in ticket.burst),
        describe_all(ticket, shown),
    ]
    if turn.found_escalated and turn.outcome in ("planned", "answered") and not ticket.closed_by:
        parts.append("An earlier message on this ticket still waits for a person.")
    return "\n\n".join(filter(None, [*parts, doubts(ticket, shown), _how_to_confirm(ticket, shown)]))


def doubts(ticket: Ticket, actions: list[Action]) -> str:
    """Why the reading is not plain, for the writes that somebody has yet to judge."""
    sentences = [s for action in actions if action.status in _STILL_TO_JUDGE for s in ticket.doubts(action)]
    lines = [f"- {' '.join(sentence.split())}" for sentence in dict.fromkeys(sentences)]
    if len(lines) > _DOUBTS_SHOWN:
        lines[_DOUBTS_SHOWN:] = [f"- and {len(lines) - _DOUBTS_SHOWN} more"]
    return "\n".join(["**Check how I read this:**", *lines]) if lines else ""


def _how_to_confirm(ticket: Ticket, shown: list[Action]) -> str:
    if not (waiting := [action for action in shown if action.waits_for == "requester"]):
        return ""
    command = f"`interlock confirm {waiting[-1].id}`"
    if not ticket.thread:
        return f"If that is what you meant, say yes with {command}."
    if not ticket.latest.shows_plan:
        return f'That still waits to be confirmed. Answer "yes" to see it again, or run {command}.'
    names = list(dict.fromkeys(action.authors[0].name for action in waiting))
    who = "" if names == [ticket.latest.author.name] else f" That is for {listed(names)} to say."
    return f'If that is what you meant, answer "yes". If not, say what you meant, or "never mind".{who}'


def summary(action: Action) -> str:
    if action.assessment:
        return action.assessment.preview.summary + _moments(action)
    return " ".join([code(action.name), *(f"{name} {code(value)}" for name, value in action.args.items())])


def _moments(action: Action) -> str:
    start = f" Set for {exactly(action.run_at, action.timezone)}." if action.run_at else ""
    end = f" Until {exactly(action.revert_at, action.timezone)}, then undone." if action.revert_at else ""
    return start + end


def _lateness(action: Action) -> str:
    late = action.started_at - action.run_at if action.started_at and action.run_at else timedelta()
    return f"It started {duration(late.total_seconds())} after that time." if late > _LATE else ""


def describe_all(ticket: Ticket, actions: list[Action]) -> str:
    parts = []
    for alike in (list(run) for each in lists_in(actions) for _, run in groupby(each, _heading)):
        is_long = len(alike) > _TOLD_SINGLY and not alike[0].runbook
        parts += [_describe_list(ticket, alike)] if is_long else [describe(ticket, each) for each in alike]
    return "\n\n".join(parts)


def _describe_list(ticket: Ticket, actions: list[Action]) -> str:
    """Every member, and then once what holds for all of them."""
    details = [_details(ticket, action, brief=True) for action in actions]
    if actions[0].status in _STILL_TO_JUDGE and len({action.rule for action in actions}) == 1:
        # One rule gave every reason, and they differ only in their target's name.
        reasons = {f"- {action.reason}" for action in actions}
        details = [[f"- {actions[0].reason}" if line in reasons else line for line in own] for own in details]
    shared = [line for line in details[0] if all(line in own for own in details)]
    lines = [f"**{_heading(actions[0])}:** {len(actions)} writes, in this order."]
    for action, own in zip(actions, details, strict=True):
        lines.append(" ".join([f"- {summary(action)}", *(line[2:] for line in own if line not in shared)]))
    return "\n".join([*lines, *(["", "For each of them:", *shared] if shared else [])])


def _heading(action: Action) -> str:
    if action.reason == NOTHING_CHANGED:
        return "Nothing changed"
    return "Waiting for confirmation" if action.waits_for == "requester" else _HEADINGS[action.status]


def describe(ticket: Ticket, action: Action) -> str:
    lines = [f"**{_heading(action)}:** {summary(action)}", *_details(ticket, action)]
    return "\n\n".join(filter(None, ["\n".join(lines), action.log]))


def _details(ticket: Ticket, action: Action, *, brief: bool = False) -> list[str]:
    """`brief` leaves out a write's only change, which its summary tells."""
    lines = []
    if action.assessment and action.status in (*_STILL_TO_JUDGE, Status.SCHEDULED):
        preview = action.assessment.preview
        lines += [
            f"- {code(change.path)}: {_value(change.before)} → {_value(change.after)}"
            for change in preview.changes[:_CHANGES_SHOWN]
            if not brief or len(preview.changes) > 1
        ]
        if len(preview.changes) > _CHANGES_SHOWN:
            lines.append("- and more")  # No number: the preview's list may be cut. The summary has it.
        lines += [f"- Warning: {warning}" for warning in preview.warnings]
    elif action.assessment and action.status is Status.SUCCEEDED:
        # In `auto` nobody saw the preview, so repeat its warnings. One may say that nothing changed.
        lines += [f"- The preview warned: {warning}" for warning in action.assessment.preview.warnings]
    lines += [
        f"- {sentence}"
        for sentence in (action.reason, _lateness(action), _result(ticket, action))
        if sentence
    ]
    return lines


def _value(value: object) -> str:
    return "none" if value is None else code(str(value).lower() if isinstance(value, bool) else value)


def _result(ticket: Ticket, action: Action) -> str:
    if action.status is Status.IN_DOUBT:
        return f"Look at the target, then say what you found: `interlock resolve {action.id}`."
    if action.status is Status.SCHEDULED and not action.is_revert:
        return f"To call it off: `interlock cancel {ticket.id}`."
    undo = f"To take it back: `interlock undo {action.id}`." if ticket.can_undo(action) else ""
    if action.status is not Status.SUCCEEDED:
        return undo  # of a write that stopped halfway
    if action.unchecked:
        return f"**Its health could not be checked.** {action.health} Look at the target."
    if action.verified is None:
        return "Its health is being checked." if action.due_at else ""
    if action.verified:
        return f"Verified{' after all' if action.alarms else ''}. {action.health}"
    return f"**It did not turn out healthy.** {action.health} {undo}".rstrip()
