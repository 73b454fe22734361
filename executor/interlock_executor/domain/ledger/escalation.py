"""When a new message takes the place of one that went to a person."""

from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import Decision
from interlock_executor.domain.identity import Role
from interlock_executor.domain.ledger import subjects
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.ledger.turn import TurnRecord

# It was understood and cannot be done, so another request on the same target does not stand for it.
_BEYOND_US = {"unsupported", "out_of_scope", "unanswered", "no_undo", "refused_plan", "too_many_requests"}
_NOT_UNDERSTOOD = {"unclear", "low_confidence", "language", "not_a_request"}


def is_ended_by(ticket: Ticket, turn: TurnRecord, decision: Decision) -> bool:
    """True if each message that still waits for a person is replayed, withdrawn or asked anew by this one."""
    replayed = {each.replays for each in ticket.turns}
    for earlier in (each for each in reversed(ticket.turns) if each.number < turn.number):
        waits = earlier.went_to_a_person and not earlier.by_executor and earlier.id not in replayed
        if waits and not _ends(ticket, earlier, turn, decision):
            return False
        if not earlier.found_escalated:
            return True
    return False  # The first of them is older than the turns that are loaded.


def _ends(ticket: Ticket, cause: TurnRecord, turn: TurnRecord, decision: Decision) -> bool:
    if turn.replays or cause in ticket.burst:  # Its author has not seen the answer.
        return False
    if turn.role == "alert":  # The newer notification has all the alerts that still fire.
        return cause.role == "alert"
    own = turn.author.name in {author.name for author in cause.authors}
    if decision.outcome == "planned":
        may = own or cause.role == "alert" or turn.author.is_at_least(Role.APPROVER)
        return may and _asks_anew(cause, decision)
    if decision.retracts:
        return own
    if decision.intent == "remark" or decision.withdraws or decision.undoes or decision.reports:
        return False
    # An answer or a question back can stand only for a message that may have asked for no more.
    was = cause.decision
    if not (own and was and was.reason in _NOT_UNDERSTOOD):
        return False
    return (was.intent not in WRITES or was.intent == decision.intent) and _asks_anew(cause, decision)


def _asks_anew(cause: TurnRecord, decision: Decision) -> bool:
    reason, intent = (cause.decision.reason, cause.decision.intent) if cause.decision else (None, None)
    same_action = intent in {decision.intent, *(request.name for request in decision.plan)}
    names = [subject.rpartition("/")[2] for subject in decision.subjects]
    names += [name for request in decision.plan for name in subjects.named_by(request.args)]
    text = "\n".join([cause.subject, cause.body, *cause.subjects])
    same_target = any(subjects.is_mentioned(name, text) for name in names)
    if reason in _BEYOND_US:
        return same_action and same_target
    if same_target or cause.id in decision.draws_on:
        return True
    # It named nothing that was recognised, and the reply asked for other words.
    return not cause.subjects and (reason == "unclear" or (reason in _NOT_UNDERSTOOD and same_action))
