"""Finds the turns, actions and notes whose `due_at` has come. Those rows are the outbox."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from interlock_executor.store.database import Database

_LIMIT = 200  # of each kind, in one call
# Tickets whose scheduled writes are released in one call. Others must get through while thousands are due.
_SCHEDULED_WHEN_IDLE, _SCHEDULED_WHEN_BUSY = 10, 1

_DUE = """
    (SELECT 'turn' AS kind, id AS record_id, ticket_id FROM turns
     WHERE due_at <= now() AND id <> ALL(%(skip)s)
       AND (%(turns_idle)s AND (due_at <= now() - make_interval(secs => %(grace)s)
                                OR due_at <= %(reconnected_at)s::timestamptz OR postponed_at IS NOT NULL)
            OR deadline <= now() OR requests IS NOT NULL)
     ORDER BY due_at LIMIT %(limit)s)
    UNION ALL
    (SELECT 'action', id, ticket_id FROM actions
     WHERE due_at <= now() AND id <> ALL(%(skip)s) AND status <> 'scheduled'
       AND (%(actions_idle)s OR deadline <= now() OR status <> 'queued')
     ORDER BY due_at LIMIT %(limit)s)
    UNION ALL
    (SELECT DISTINCT 'schedule', ticket_id, ticket_id FROM (
         SELECT ticket_id FROM actions
         WHERE due_at <= now() AND ticket_id <> ALL(%(skip)s) AND status = 'scheduled'
         ORDER BY due_at LIMIT %(scheduled)s
     ) AS first)
    UNION ALL
    (SELECT 'note', id, ticket_id FROM notes
     WHERE due_at <= now() AND id <> ALL(%(skip)s)
     ORDER BY due_at, position LIMIT %(limit)s)
"""


class Due(NamedTuple):
    kind: Literal["turn", "action", "schedule", "note"]
    record_id: UUID  # for a schedule, the ticket's
    ticket_id: UUID


async def find(
    database: Database,
    *,
    skip: Collection[UUID],
    turns_idle: bool,
    actions_idle: bool,
    grace: float,
    reconnected_at: datetime | None,
) -> list[Due]:
    """The records that are due, oldest first.

    While a queue is not idle, a message may still be waiting in it, so its record is left out until its
    deadline. A turn must also be `grace` seconds overdue, unless it was due before the broker reconnected.
    """
    parameters = {
        "skip": list(skip),
        "turns_idle": turns_idle,
        "actions_idle": actions_idle,
        "grace": grace,
        "reconnected_at": reconnected_at,
        "limit": _LIMIT,
        "scheduled": _SCHEDULED_WHEN_IDLE if actions_idle else _SCHEDULED_WHEN_BUSY,
    }
    return [Due(**row) for row in await database.fetch(_DUE, parameters)]


async def make_sent_messages_due(database: Database) -> datetime:
    """Make every open turn and queued action due now, without using up an attempt. Returns the time."""
    await database.execute("""
        UPDATE turns SET due_at = now(), unanswered = greatest(unanswered - 1, 0)
        WHERE id IN (SELECT id FROM turns WHERE due_at > now() FOR UPDATE SKIP LOCKED)
    """)
    await database.execute("""
        UPDATE actions SET due_at = now()
        WHERE id IN (
            SELECT id FROM actions WHERE due_at > now() AND status = 'queued' FOR UPDATE SKIP LOCKED
        )
    """)
    now: datetime = (await database.fetch("SELECT now()"))[0]["now"]
    return now
