"""A person replays a dead letter, once, or discards it."""

from uuid import UUID

from interlock_executor.domain.errors import WrongState
from interlock_executor.domain.identity import Identity, Role
from interlock_executor.domain.ledger import turn_lifecycle
from interlock_executor.domain.ledger.dead_letter import DeadLetter
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.pipeline.held_notes import expect_to_send
from interlock_executor.pipeline.planning import Planner
from interlock_executor.pipeline.retrying import plan_again
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.store import dead_letters
from interlock_executor.store.database import Database

_DEALT_WITH = "This dead letter has already been replayed or discarded."


class DeadLetters:
    def __init__(self, database: Database, tickets: Tickets, planner: Planner) -> None:
        self._database = database
        self._tickets = tickets
        self._planner = planner

    async def replay(self, person: Identity, letter_id: UUID) -> Ticket:
        person.require(Role.APPROVER)
        found = await dead_letters.get(self._database, letter_id)
        if found.ticket_id is None:
            raise WrongState("This message belongs to no ticket, so there is nothing to replay. Discard it.")

        async def change(ticket: Ticket) -> None:
            letter = _take(ticket, letter_id, person, "replayed")
            letter.replayed = True
            if letter.kind == "action":
                assert letter.subject_id
                await plan_again(self._planner, ticket, ticket.action(letter.subject_id))
            elif letter.kind == "note":
                _replay_note(ticket, letter, person)
            else:
                _replay_turn(ticket, letter)

        return await self._tickets.change(found.ticket_id, change)

    async def discard(self, person: Identity, letter_id: UUID) -> None:
        person.require(Role.APPROVER)
        found = await dead_letters.get(self._database, letter_id)

        def change(ticket: Ticket) -> None:
            _take(ticket, letter_id, person, "discarded").discarded = True

        if found.ticket_id:
            await self._tickets.change(found.ticket_id, change)
        elif not await dead_letters.discard_malformed(self._database, letter_id, person.name):
            raise WrongState(_DEALT_WITH)


def _take(ticket: Ticket, letter_id: UUID, person: Identity, verb: str) -> DeadLetter:
    letter = next(letter for letter in ticket.dead_letters if letter.id == letter_id)
    if letter.replayed or letter.discarded:
        raise WrongState(_DEALT_WITH)
    ticket.audit(f"dead_letter.{verb}", person.name, dead_letter=str(letter_id))
    return letter


def _replay_note(ticket: Ticket, letter: DeadLetter, person: Identity) -> None:
    assert letter.subject_id
    expect_to_send(ticket)
    note = ticket.note(letter.subject_id)
    note.released_by = person.name
    note.queue(ticket.now)


def _replay_turn(ticket: Ticket, letter: DeadLetter) -> None:
    dead = next((turn for turn in ticket.burst if turn.id == letter.subject_id), None)
    if dead is None:
        raise WrongState("The ticket has had a newer message since. Discard this, and ask again if need be.")
    turn = turn_lifecycle.receive(ticket, dead.message, replays=dead.id)
    turn.authors, turn.mode = dead.authors, turn.mode.at_most(dead.mode)
