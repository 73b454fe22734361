"""`interlock recover`. Work that is open in a backup may have been done since, so it must not run again."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from interlock_executor.domain.identity import Identity, Role
from interlock_executor.domain.ledger import action_lifecycle, turn_lifecycle
from interlock_executor.domain.ledger.action import WAITING, Status
from interlock_executor.domain.ledger.record import AuditEntry
from interlock_executor.domain.ledger.ticket import Ticket
from interlock_executor.domain.mode import Mode
from interlock_executor.store import audit, controls, recovery
from interlock_executor.store.database import Database
from interlock_executor.store.tickets import TicketStore, retry_on_conflict

_RECOVER = Identity(name="recover", role=Role.ADMIN)
_PERHAPS_CANCELLED = "The database was restored, and this may have been cancelled after its backup was made."


@dataclass(frozen=True)
class Recovered:
    writes: int  # now in doubt
    turns: int  # now dead letters


async def recover(database_url: str) -> Recovered:
    """Safe to run again, if it was cut short."""
    counts = Counter[str]()
    async with Database(database_url) as database:
        await controls.set_mode(database, _RECOVER, Mode.DRY_RUN)
        store = TicketStore(database)
        for ticket_id in await recovery.tickets_with_open_work(database):
            counts.update(entry.kind for entry in (await _recover_ticket(store, ticket_id)).entries)
        found = Recovered(writes=counts["action.in_doubt"], turns=counts["turn.dead"])
        async with database.transaction() as session:
            await recovery.require_approval_for_replays(session)
            await audit.append(
                session, AuditEntry(kind="database.recovered", actor=_RECOVER.name, data=vars(found))
            )
    return found


@retry_on_conflict
async def _recover_ticket(store: TicketStore, ticket_id: UUID) -> Ticket:
    """Saves without `Tickets.update`, because a recovery must send no message and post no note."""
    ticket = await store.get(ticket_id)
    _doubt_what_is_open(ticket)
    if ticket.has_changes:
        ticket.prepare_to_save()
        await store.save(ticket)
    return ticket


def _doubt_what_is_open(ticket: Ticket) -> None:
    restored = "The database was restored, and this may have been done after its backup was made."
    # Last step first, or the first would skip those behind it, which are in doubt too.
    for action in reversed(ticket.actions):
        if action.status is Status.SCHEDULED and action.is_revert:
            continue  # It runs only if the target is still as its write left it.
        if action.status is Status.SCHEDULED and action.run_at and action.run_at > ticket.now:
            action_lifecycle.await_approval(ticket, action, _PERHAPS_CANCELLED)
            continue
        if action.status in WAITING:
            action.started_at = None  # so that it may share its target with others in doubt
        if action.status in WAITING or action.status is Status.RUNNING:
            action_lifecycle.stop(ticket, action, Status.IN_DOUBT, restored, _RECOVER.name)
    for turn in ticket.undecided:
        turn_lifecycle.give_up(ticket, turn, restored)
        turn.reply = f"This ticket needs a person. {restored} Look at its target before you replay it."
    for note in ticket.notes:
        if note.status in ("held", "queued"):
            note.unsure = True  # so that it is looked for before it is posted
