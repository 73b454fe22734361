"""What a message asks about the writes that its ticket already has: to withdraw, undo or report them.

The brain only names the writes. Whether that is allowed, and what is said about it, comes from the ledger.
"""

from dataclasses import dataclass, field

from interlock_contracts.markdown import counted
from interlock_contracts.messages import Decision
from interlock_executor.domain.ledger import questions, reverts, wording
from interlock_executor.domain.ledger.action import WAITING, Action, Status
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import TurnRecord

_NOT_THEIRS = "Only the person who asked for a write, or an approver, can"
_DROPPED = "I have dropped my question, and the request that it was about."
_NOT_DROPPED = "Only the person whose request I asked about, or an approver, can withdraw it."
_STARTED = (Status.RUNNING, Status.SUCCEEDED, Status.IN_DOUBT)


@dataclass
class FollowUp:
    withdrawn: list[Action] = field(default_factory=list)
    stopped: list[Action] = field(default_factory=list)  # these are running
    to_undo: list[Action] = field(default_factory=list)  # newest first
    reported: list[Action] = field(default_factory=list)  # the new turn's reply reports these
    answers: list[str] = field(default_factory=list)  # Markdown
    unmet: bool = False  # an undo was asked for that cannot be offered


def consider(ticket: Ticket, turn: TurnRecord, decision: Decision) -> FollowUp:
    """Leaves the ticket as it is."""
    found = FollowUp()
    waiting = [action for action in ticket.actions if action.withdrawable]
    if turn.typed:  # see `corrected`
        return found
    if decision.outcome == "planned" and (decision.retracts or not (decision.adds or decision.withdraws)):
        found.withdrawn = [action for action in waiting if action.answers_to(turn.author)]
    elif turn.role == "alert":  # an alert's text asks for nothing
        return found
    elif decision.retracts:
        if questions.is_open(ticket):
            found.answers.append(_DROPPED if questions.may_drop(ticket, turn.author) else _NOT_DROPPED)
        plans = {action.plan_id for action in waiting}
        # If no question and no write is waiting, the message is about the writes that ran last.
        named = [a for a in ticket.actions if a.plan_id in plans]
        _withdraw(found, ticket, turn, named if named or found.answers else latest_writes(ticket))
        found.answers = found.answers or ["Nothing was waiting, so there was nothing to withdraw."]
    elif decision.withdraws:
        _withdraw(found, ticket, turn, [a for a in ticket.actions if a.id in decision.withdraws])
        found.answers = found.answers or ["That write was not waiting, so there was nothing to withdraw."]

    if decision.outcome == "answered":
        for action in reversed(ticket.actions):
            if action.id in decision.undoes and action not in found.withdrawn:
                _undo(found, ticket, turn, action)
    if decision.reports:
        found.reported += latest_writes(ticket)
        if not ticket.actions:
            found.answers.append("No write has been planned on this ticket, so nothing was changed.")
    return found


def corrected(ticket: Ticket, turn: TurnRecord, plan: list[Action]) -> list[Action]:
    """The waiting writes that a typed plan replaces: those whose fields it sets again."""
    waiting = (a for a in ticket.actions if a.withdrawable and a.answers_to(turn.author))
    return [action for action in waiting if any(step.corrects(action) for step in plan)]


def latest_writes(ticket: Ticket) -> list[Action]:
    """The last write, with the rest of its plan and the other writes of the same reply."""
    return [
        action
        for last in [action for action in ticket.actions if not action.is_revert][-1:]
        for action in ticket.actions
        if action.plan_id == last.plan_id or action.turn_id == last.turn_id
    ]


def _withdraw(found: FollowUp, ticket: Ticket, turn: TurnRecord, named: list[Action]) -> None:
    waiting = [action for action in named if action.withdrawable]
    found.withdrawn = [action for action in waiting if action.answers_to(turn.author)]
    if found.withdrawn:
        found.answers.append(f"I withdrew {counted(len(found.withdrawn), 'write')} that had not started.")
    if len(found.withdrawn) < len(waiting):
        found.answers.append(f"{_NOT_THEIRS} withdraw it.")
    for action in named:
        if action.status is Status.RUNNING and action.answers_to(turn.author):
            found.stopped.append(action)
            what = wording.summary(action)
            found.answers.append(f"This has already started. If it has steps left, they will not run: {what}")
        elif action.status in _STARTED or action.undo:
            found.answers.append(_too_late(ticket, action))


def _too_late(ticket: Ticket, action: Action) -> str:
    what = wording.summary(action)
    if action.status in (Status.RUNNING, Status.IN_DOUBT):
        return f"This has already started, and cannot be stopped: {what}"
    revert = reverts.revert_of(ticket, action)
    if revert and not action.undo:
        way_back = "A later write extended it."
    elif ticket.can_undo(action):
        way_back = (
            f'To take it back, answer "undo that", or ask an approver for `interlock undo {action.id}`.'
        )
    else:
        way_back = "Its undo was already asked for." if action.undo else "It has no undo."
    if revert and revert.status in WAITING:
        way_back = f"It is still taken back at its end. {way_back.replace('back,', 'back now,')}"
    return f"This had already run: {what}\n{way_back}"


def _undo(found: FollowUp, ticket: Ticket, turn: TurnRecord, action: Action) -> None:
    if not action.answers_to(turn.author):
        found.unmet, answer = True, f"{_NOT_THEIRS} have it undone. A person will look at this"
    elif action.withdrawable:
        found.withdrawn.append(action)
        answer = "This had not started, so I withdrew it"
    elif action.status in (Status.RUNNING, Status.IN_DOUBT):
        found.unmet, answer = True, "The outcome of this is not known yet, so its undo needs a person"
    elif ticket.can_undo(action):
        found.to_undo.append(action)
        return
    elif action.undo:
        done = any(a.undoes == action.id and a.status is Status.SUCCEEDED for a in ticket.actions)
        answer = "This is already undone" if done else "The undo of this was already asked for"
    elif action.status is Status.SUCCEEDED:
        found.unmet = True
        answer = "This has no undo, as it cannot be taken back or changed nothing. A person will look at it"
    elif action.status is Status.PREVIEWED:
        answer = "This was only a dry run, so there is nothing to undo"
    else:
        answer = "This was never applied, so there is nothing to undo"
    found.answers.append(f"{answer}: {wording.summary(action)}")
