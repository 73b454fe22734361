"""What the readiness probe, the metrics and the doctor ask the database."""

from interlock_contracts.values import Value
from interlock_executor.domain.errors import DatabaseDown
from interlock_executor.domain.mode import Mode
from interlock_executor.store.database import READ_ONLY, Database
from interlock_executor.store.schema import MIGRATIONS

NO_ANSWER = "PostgreSQL does not answer."


class Totals(Value):
    mode: Mode
    actions_in_doubt: int
    open_dead_letters: int
    unchained_entries: int
    oldest_turn_seconds: float
    tickets: dict[str, int]  # by status, counted up to 10,000


class Server(Value):
    version: str
    tls: bool
    read_only: bool
    can_rewrite_audit: bool
    missing_migrations: list[str]


async def fault(database: Database) -> str | None:
    """Why a ticket could not be stored now."""
    try:
        [row] = await database.fetch(
            "SELECT current_setting('transaction_read_only')::boolean AS read_only FROM controls"
        )
    except DatabaseDown:
        return NO_ANSWER
    if not row["read_only"]:
        return None
    await database.reconnect()
    return f"{READ_ONLY}."


async def totals(database: Database) -> Totals:
    [row] = await database.fetch("""
        SELECT (SELECT mode FROM controls),
               (SELECT count(*) FROM actions WHERE status = 'in_doubt') AS actions_in_doubt,
               (SELECT count(*) FROM dead_letters WHERE NOT (replayed OR discarded)) AS open_dead_letters,
               (SELECT count(*) FROM audit_unchained) AS unchained_entries,
               (SELECT coalesce(extract(epoch FROM now() - min(created_at)), 0) FROM turns
                WHERE due_at IS NOT NULL
               ) AS oldest_turn_seconds,
               (SELECT json_object_agg(wanted, (
                    SELECT count(*) FROM (SELECT FROM tickets WHERE status = wanted LIMIT 10000) AS found
                )) FROM unnest('{working,awaiting_approval,escalated,needs_info,scheduled}'::text[]) AS wanted
               ) AS tickets
    """)
    return Totals.model_validate(row)


async def server(database: Database) -> Server:
    [row] = await database.fetch("""
        SELECT current_setting('server_version') AS version,
               current_setting('transaction_read_only')::boolean AS read_only,
               has_table_privilege('audit', 'UPDATE, DELETE') AS can_rewrite_audit,
               array(SELECT migration_id FROM _yoyo_migration) AS applied,
               EXISTS (SELECT FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl) AS tls
    """)
    missing = {file.stem for file in MIGRATIONS.glob("*.sql")} - set(row["applied"])
    return Server(**row, missing_migrations=sorted(missing))
