"""Removes what is older than `retention` allows. The audit log holds no ticket text, so it stays whole."""

from datetime import timedelta

from pydantic import Field

from interlock_executor.common.sections import Section
from interlock_executor.domain.ledger.record import AuditEntry
from interlock_executor.store import audit
from interlock_executor.store.database import Database, Session

_BATCH = 500

_RAW_EVENTS = """
    DELETE FROM raw_events WHERE id = ANY (ARRAY(
        SELECT id FROM raw_events WHERE received_at < now() - %(age)s ORDER BY received_at LIMIT %(most)s
    ))
"""

# Of the malformed messages that belong to no ticket.
_EXCERPTS = """
    UPDATE dead_letters SET excerpt = '' WHERE id = ANY (ARRAY(
        SELECT id FROM dead_letters WHERE ticket_id IS NULL AND excerpt <> '' AND created_at < now() - %(age)s
        LIMIT %(most)s FOR UPDATE SKIP LOCKED
    ))
"""

# Raising the version makes a concurrent change start again, so it cannot write the text back.
_TICKETS = """
    WITH old AS (
        UPDATE tickets SET title = '', text_removed_at = now(), version = version + 1 WHERE id = ANY (ARRAY(
            SELECT id FROM tickets
            WHERE number > %(after)s AND updated_at < now() - %(age)s
              AND (text_removed_at IS NULL OR text_removed_at < updated_at)
              AND status NOT IN ('working', 'awaiting_approval', 'scheduled')
              AND NOT EXISTS (SELECT FROM notes WHERE ticket_id = tickets.id AND due_at IS NOT NULL)
            ORDER BY number LIMIT %(most)s FOR UPDATE SKIP LOCKED
        )) RETURNING id, number
    ), of_turns AS (
        UPDATE turns SET subject = '', body = '', reply = %(removed)s,
            decision = decision - '{trace,review,pending_request,dialog_stack}'::text[]
        WHERE ticket_id IN (SELECT id FROM old)
    ), of_notes AS (
        UPDATE notes SET text = '', status = CASE status WHEN 'held' THEN 'dropped' ELSE status END,
            reason = CASE status WHEN 'held' THEN %(removed)s ELSE reason END
        WHERE ticket_id IN (SELECT id FROM old)
    ), of_actions AS (
        UPDATE actions SET log = '' WHERE ticket_id IN (SELECT id FROM old) AND log <> ''
    ), of_dead_letters AS (
        -- Without its text, only a write can be replayed.
        UPDATE dead_letters SET excerpt = '', discarded = NOT replayed
        WHERE ticket_id IN (SELECT id FROM old) AND kind <> 'action'
    )
    SELECT number FROM old ORDER BY number
"""
_REMOVED = "The text of this ticket was removed, because of its age."


class Retention(Section):
    snapshot_hours: float = Field(24, gt=0)
    raw_event_days: float = Field(30, gt=0)
    ticket_text_days: float | None = Field(None, gt=0)


async def enforce(database: Database, retention: Retention) -> None:
    """One pass, in short transactions that each audit what they removed."""
    text_days = retention.ticket_text_days
    # A raw event holds its ticket's text too.
    raw_age = timedelta(days=min(retention.raw_event_days, text_days or retention.raw_event_days))
    await _clear(database, _RAW_EVENTS, raw_age, "raw_events")
    if text_days:
        await _clear(database, _EXCERPTS, timedelta(days=text_days), "excerpts")
        await _clear_tickets(database, timedelta(days=text_days))


async def _clear(database: Database, statement: str, age: timedelta, what: str) -> None:
    count = _BATCH
    while count == _BATCH:
        async with database.transaction() as session:
            count = await session.execute(statement, {"age": age, "most": _BATCH})
            await _audit(session, what, count)


async def _clear_tickets(database: Database, age: timedelta) -> None:
    after = 0
    while True:
        async with database.transaction() as session:
            batch = {"age": age, "after": after, "most": _BATCH, "removed": _REMOVED}
            cleared = await session.fetch(_TICKETS, batch)
            await _audit(session, "ticket_texts", len(cleared))
        if len(cleared) < _BATCH:
            return
        after = cleared[-1]["number"]


async def _audit(session: Session, what: str, count: int) -> None:
    if count:
        await audit.append(session, AuditEntry(kind="retention.removed", data={what: count}))
