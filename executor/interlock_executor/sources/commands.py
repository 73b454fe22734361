"""`/approve` and `/reject` in a ticket's thread, and the buttons under a notice or a preview."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Declined, Invalid, WrongState
from interlock_executor.domain.identity import Identity, Role
from interlock_executor.domain.ledger.action import Action, Status
from interlock_executor.domain.ledger.approval import approve, reject
from interlock_executor.domain.ledger.confirmation import confirm
from interlock_executor.domain.ledger.lists import lists_in, named
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.mail import own_lines

_COMMAND = re.compile(r"(?:@\S+\s+)?[`*]{0,2}/(approve|reject)\b(.*)", re.IGNORECASE | re.DOTALL)
_REFERENCE = re.compile(r"(all\s+)?([0-9a-f]{8}[-0-9a-f]*)(.*)", re.IGNORECASE | re.DOTALL)
_COURTESY = re.compile(r"(?:thanks|thank you|please|lgtm|ok|[^\w?])*", re.IGNORECASE)
# For each verb: the least role, what it does, and how that is told. "confirm" comes only from a button.
_VERBS = {
    "approve": (Role.APPROVER, approve, "approved"),
    "reject": (Role.APPROVER, reject, "rejected"),
    "confirm": (Role.REQUESTER, confirm, "confirmed"),
}


@dataclass(frozen=True)
class Command:
    verb: str
    which: str = ""  # the start of an action's id
    remark: str = ""
    whole: bool = False  # `/approve all ID`: that write's whole list
    shown: Collection[str] = ()  # of a button: the ids of the writes in its notice

    @classmethod
    def in_text(cls, body: str) -> Self | None:
        """A command counts only at the start of the author's own text, never in a quote."""
        own = "\n".join(line for line in body.splitlines() if not line.lstrip().startswith(">"))
        if not (found := _COMMAND.match(own.strip(" \t\n\xa0\ufeff\u200b"))):
            return None
        rest = found[2].lstrip(" \t\n\xa0`*")
        # With no id, a line break after the verb still ends the command's own line.
        whole, which, remark = given.groups() if (given := _REFERENCE.match(rest)) else ("", "", found[2])
        return cls(found[1].lower(), which.lower(), remark.rstrip(" \t\n\xa0`*"), bool(whole))

    def is_qualified(self, author: str) -> bool:
        """True if more follows the command than courtesy, a signature and earlier mail."""
        return not _COURTESY.fullmatch(" ".join(own_lines(f"/{self.remark}", author)))

    def execute(self, ticket: Ticket, person: Identity) -> tuple[bool, str]:
        """Whether it was carried out, and a sentence that says so or why not."""
        role, carry_out, done = _VERBS[self.verb]
        try:
            person.require(role)
            # "/approve after the freeze" is no approval. A reason to reject is welcome.
            if self.verb == "approve" and self.is_qualified(person.name):
                raise Invalid("Write `/approve` with the write's id and nothing else.")
            actions = self._actions(ticket)
            # The steps of a list share their authors and their deadline, so only the first can be refused.
            for action in actions if self.verb == "approve" else actions[:1]:
                carry_out(person, ticket, action)
        except Declined as refusal:
            ticket.audit("command.refused", person.name, command=self.verb, why=str(refusal))
            what = "confirmation" if self.verb == "confirm" else code(f"/{self.verb}")
            return False, f"The {what} of {code(person.name)} was refused. {refusal}"
        return True, f"{code(person.name)} {done} {code(named(actions))}."

    def _actions(self, ticket: Ticket) -> list[Action]:
        waiting = [action for action in ticket.actions if action.status is Status.AWAITING_APPROVAL]
        if self.which:
            action = next((each for each in ticket.actions if str(each.id).startswith(self.which)), None)
            if action is None:
                raise Invalid("This ticket has no write with that id.")
            whole = (each for run in lists_in(ticket.actions) if self.whole and action in run for each in run)
            meant = {*self.shown, *(str(each.id) for each in whole)}
            return [each for each in waiting if str(each.id) in meant] or [action]
        if not waiting:
            raise WrongState("Nothing on this ticket waits for approval.")
        # Otherwise a requester could swap the plan between an approver's reading and their answer.
        swapped = len({(action.plan_id, action.post_id) for action in ticket.actions}) > 1
        if len(lists := lists_in(waiting)) > 1 or (swapped and self.verb == "approve"):
            choices = " or ".join(code(f"/{self.verb} {named(each)}") for each in lists)
            raise Invalid(f"This ticket has had several writes, so say which: {choices}.")
        return waiting
