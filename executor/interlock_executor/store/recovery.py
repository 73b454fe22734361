"""The queries of `interlock recover`."""

from uuid import UUID

from interlock_executor.store.database import Database, Session


async def tickets_with_open_work(database: Database) -> list[UUID]:
    rows = await database.fetch("""
        SELECT ticket_id FROM turns WHERE due_at IS NOT NULL
        UNION SELECT ticket_id FROM actions
              WHERE status IN ('awaiting_approval', 'scheduled', 'queued', 'running')
        UNION SELECT ticket_id FROM notes WHERE status IN ('held', 'queued') AND NOT unsure
    """)
    return [row["ticket_id"] for row in rows]


async def require_approval_for_replays(session: Session) -> None:
    """A dead turn may have been replayed since the backup, so a second replay must not write unattended."""
    await session.execute("UPDATE turns SET mode = 'copilot' WHERE status = 'dead' AND mode = 'auto'")
