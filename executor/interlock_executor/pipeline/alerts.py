"""What a notification does to its alert group's ticket. Only an alert that has just begun opens a turn."""

from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import MAX_REQUESTS
from interlock_executor.common.text import shorten
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.ledger import action_lifecycle, turn_lifecycle
from interlock_executor.domain.ledger.action import WAITING, Status
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import Message
from interlock_executor.sources.alerts import AlertSource
from interlock_executor.sources.source import Alert, AlertGroup, Ignored, digest

_RULE = "alert-rule:"


_SHOWN = 10  # alerts in a ticket's text


_RESOLVED = "The alert has resolved."


Writes = dict[str, tuple[Identity, ActionRequest]]


def text_of(group: AlertGroup) -> str:
    firing = [alert for alert in group.alerts if alert.firing]
    parts = [
        "\n".join(
            f"{name[:100]} = {shorten(' '.join(value.split()), 1000)}"
            for name, value in [*alert.labels.items(), *alert.annotations.items()][:40]
            if value and not name.startswith("__")
        )
        for alert in firing[:_SHOWN]
    ]
    if (more := len(firing) - _SHOWN) > 0:
        parts.append(f"And {more} more.")
    return "\n\n".join(parts) or _RESOLVED


def take(source: AlertSource, group: AlertGroup, ticket: Ticket, message: Message) -> None:
    seen = set(ticket.seen)
    # A retry can arrive after the notice that its alert has resolved.
    firing = [alert for alert in group.alerts if alert.firing and f"{alert.id}:resolved" not in seen]
    begun = [alert for alert in firing if alert.id not in seen]
    ended = [alert for alert in group.alerts if not alert.firing and f"{alert.id}:resolved" not in seen]
    if not (ticket.turns or begun):
        raise Ignored("The alert resolved before it had a ticket.")
    if not (begun or ended):
        return
    ticket.remember(*(alert.id for alert in begun), *(f"{alert.id}:resolved" for alert in ended))

    # Two alerts can ask for the same write. Keyed by rule and arguments, it is planned only once.
    continuing = _writes(source, [alert for alert in firing if alert.id in seen])
    new = _writes(source, begun, ticket)
    if ended and ticket.turns:
        ticket.audit("alert.resolved", message.author.name, alerts=len(ended), firing=len(firing))
        over = not firing and not group.partial
        _withdraw(ticket, message.author, continuing | new, over=over)
    if begun:
        _open(ticket, message, {name: write for name, write in new.items() if name not in continuing})


def _writes(source: AlertSource, alerts: list[Alert], report_to: Ticket | None = None) -> Writes:
    writes: Writes = {}
    faults: dict[str, str] = {}
    for alert in alerts:
        if rule := next((rule for rule in source.rules if rule.matches(alert)), None):
            try:
                request = rule.request(alert)
            except Invalid as error:
                faults[rule.name] = str(error)
                continue
            name = f"{_RULE}{rule.name}/{digest(request.args)[:8]}"
            writes[name] = Identity(name=name, teams=rule.teams), request
    if report_to:
        for rule_name, why in faults.items():
            report_to.audit("alert.rule_failed", rule=rule_name, why=why)
    return writes


def _withdraw(ticket: Ticket, actor: Identity, wanted: Writes, *, over: bool) -> None:
    def lapsed(authors: list[Identity]) -> bool:
        return over or any(a.name.startswith(_RULE) and a.name not in wanted for a in authors)

    # If only diagnoses are undecided, let them finish: they change nothing, and explain what happened.
    if over and any(turn.typed or turn.role != "alert" for turn in ticket.undecided):
        turns = ticket.undecided
        turn_lifecycle.cancel(ticket, _RESOLVED, actor.name)
        for turn in turns:
            turn.reply = _RESOLVED
    for turn in ticket.undecided:
        if turn.typed and lapsed(turn.authors):
            turn_lifecycle.skip_typed_writes(ticket, turn, _RESOLVED, actor.name)
            if turn.status == "open":
                turn_lifecycle.end(ticket, turn, "cancelled", actor.name)
                turn.reply = _RESOLVED
            else:  # Turns end in order, so it keeps its place, as a diagnosis.
                turn.requests, turn.authors = None, [turn.author]
    for action in ticket.actions:
        if action.status in WAITING and not action.undoes and lapsed(action.authors):
            action_lifecycle.stop(ticket, action, Status.SKIPPED, _RESOLVED, actor.name)
    if over and not any(action.status in (Status.RUNNING, Status.IN_DOUBT) for action in ticket.actions):
        ticket.close(actor.name)


def _open(ticket: Ticket, message: Message, writes: Writes) -> None:
    if len(writes) > MAX_REQUESTS:
        ticket.audit(
            "alert.rule_failed", why=f"The rules ask for {len(writes)} writes; the limit is {MAX_REQUESTS}."
        )
        writes = {}
    requests = [request for _, request in writes.values()]
    turn = turn_lifecycle.receive(ticket, message.model_copy(update={"requests": requests or None}))
    turn.authors = [author for author, _ in writes.values()] or [message.author]
