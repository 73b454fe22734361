"""The writes that came before one, as the policy and the claim need them."""

from datetime import datetime
from uuid import UUID

from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.policy.verdict import EarlierWrite
from interlock_executor.store.database import Database, Session


async def earlier_writes(session: Database | Session, action: Action) -> list[EarlierWrite]:
    """Of the last day: those on its target, those that went wrong, and all of the last hour.

    A revert is no repeat of the write that it ends, so that one is left out.
    """
    rows = await session.fetch(
        """
        SELECT * FROM (
            SELECT name AS action, target_id, started_at, approved_by IS NULL AS unattended,
                   status IN ('failed', 'in_doubt') OR verified IS FALSE AS failed
            FROM actions
            WHERE started_at > now() - interval '24 hours' AND id <> ALL(%(own)s)
              AND status IN ('running', 'succeeded', 'failed', 'in_doubt')
        ) AS started
        WHERE target_id = %(target)s OR failed OR started_at > now() - interval '1 hour'
        ORDER BY started_at DESC
        """,
        {"own": [action.id, *([action.undoes] if action.is_revert else [])], "target": action.target_id},
    )
    return [EarlierWrite(**row) for row in rows]


async def must_wait(session: Session, action: Action, shared_fact: str | None, assessed_at: datetime) -> bool:
    """True if another write holds its resource, or may have changed the shared fact since `assessed_at`."""
    assert action.assessment
    reports_fact = shared_fact is not None and action.assessment.facts.get(shared_fact) is not None
    return bool(
        await session.fetch(
            """
            SELECT FROM actions
            WHERE target_id = %(target)s AND status IN ('running', 'in_doubt') AND id <> %(id)s
            UNION ALL
            SELECT FROM actions
            WHERE %(reports_fact)s AND started_at > now() - interval '24 hours' AND id <> %(id)s
              AND assessment -> 'facts' ->> %(fact)s::text IS NOT NULL
              AND (status = 'running' OR ended_at >= %(assessed_at)s)
            """,
            {
                "id": action.id,
                "target": action.target_id,
                "reports_fact": reports_fact,
                "fact": shared_fact,
                "assessed_at": assessed_at,
            },
        )
    )


async def ticket_that_reverts(database: Database, action: Action) -> UUID | None:
    """Another ticket, if one has scheduled a revert on this write's target."""
    rows = await database.fetch(
        """
        SELECT ticket_id FROM actions
        WHERE status = 'scheduled' AND undoes IS NOT NULL AND target_id = %s AND ticket_id <> %s LIMIT 1
        """,
        [action.target_id, action.ticket_id],
    )
    return rows[0]["ticket_id"] if rows else None
