"""Why a ticket goes to a person, by the tagger's word, and what that person is told was understood."""

from interlock_brain.reading import Obstacle
from interlock_brain.understanding.frames import CHANGE, COMPLAINT, HOLDS, OTHER, Frame, Kind, Role, Tagging
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.timing import unread_time
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code

SURE = 0.9  # of a ticket's kind: enough to outweigh a frame that says otherwise
_HELD: dict[str, Obstacle] = {"later": "later", "condition": "conditional"}


def obstacle(tagging: Tagging, labels: Labels) -> Objection | None:
    def first(*wanted: str) -> Frame | None:
        return next((frame for frame in tagging.frames if frame.label in wanted), None)

    kind, write, task = tagging.kind, first(*WRITES), first(*labels.actions)
    is_sure = task and kind is (Kind.REQUEST if write else Kind.QUESTION) and tagging.odds[kind] > SURE
    # A write's requester is told what was left out. An answer would close the ticket with that unmet.
    outweighs = is_sure and write
    hold = first(*_HELD) or first(*HOLDS)
    if time := unread_time(tagging):
        return Objection(f"It says {time.quoted}.", "later")
    if hold and (kind in (Kind.TALK, Kind.TIMED) or (write and not is_sure)):
        return Objection(f"It says {hold.quoted}.", _HELD.get(hold.label, "not_a_request"))
    if kind in (Kind.TALK, Kind.TIMED):
        return Objection("", "not_a_request" if kind is Kind.TALK else "later")
    if (change := first(CHANGE)) and (change.parsed or not outweighs):
        flags = [f" I do not understand {code(m.text)}." for m in change.marked(Role.EXTRA) if change.parsed]
        return Objection(f"It asks to make a change: {change.quoted}.{''.join(flags)}", "unsupported")
    if (other := first(OTHER)) and not outweighs:
        says = f"It also asks: {other.quoted}." if task else ""
        return Objection(says, "unsupported" if write or is_sure else "out_of_scope")
    if kind in (Kind.CHANGE, Kind.SET):
        does = labels.actions[write.label].does if write else ""
        says = f"{write.quoted} sounds like a request to {does}, and is not quite that." if write else ""
        return Objection(says, "unsupported")
    if question := first(*labels.other_questions):
        about = labels.other_questions[question.label]
        return Objection(f"It asks for {about}." if about else f"It asks: {question.quoted}.", "unanswered")
    if not task and first(COMPLAINT):
        return Objection("It reports a fault, and asks for no change that I can make.", "unanswered")
    if kind is Kind.OTHER or not task:
        return Objection("", "out_of_scope" if kind is Kind.OTHER else "unclear")
    if write and kind is Kind.QUESTION:
        return Objection("It is worded as a question.", "not_a_request")
    return None
