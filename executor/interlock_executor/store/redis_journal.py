"""What PostgreSQL keeps for Redis: whether each write was sent, and the snapshots for undo."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from uuid import UUID

from interlock_executor.domain.handler import Landed
from interlock_executor.store.database import Database
from interlock_executor.store.digests import DigestKey


@dataclass(frozen=True)
class Snapshot:
    instance: str
    keys: list[bytes]
    expiries: list[int]  # Unix milliseconds by Redis's clock; 0 is never
    dumps: list[bytes] = field(repr=False)
    least_hours: float = 0  # how long it is kept, if that is longer than the configured time

    def of(self, keys: Set[bytes]) -> "Snapshot":
        places = [place for place, key in enumerate(self.keys) if key in keys]
        return replace(
            self,
            keys=[self.keys[place] for place in places],
            expiries=[self.expiries[place] for place in places],
            dumps=[self.dumps[place] for place in places],
        )


class Journal:
    def __init__(self, database: Database, snapshot_hours: float) -> None:
        self._database = database
        self._snapshot_hours = snapshot_hours
        self.digest_key = DigestKey(database)

    async def begin(self, action_id: UUID, snapshot: Snapshot | None) -> bool:
        """Record that this write is about to be sent. False if another attempt already did: do not send."""
        async with self._database.transaction() as session:
            mine = await session.execute(
                "INSERT INTO redis_writes VALUES (%s) ON CONFLICT DO NOTHING", [action_id]
            )
            if mine and snapshot:
                await session.execute(
                    "INSERT INTO snapshots VALUES (%s, %s, %b, %b, %s, now() + %s * interval '1 hour')",
                    [
                        action_id,
                        snapshot.instance,
                        snapshot.keys,
                        snapshot.dumps,
                        snapshot.expiries,
                        max(self._snapshot_hours, snapshot.least_hours),
                    ],
                )
        return bool(mine)

    async def keep(self, action_id: UUID, snapshot: Snapshot) -> None:
        """Replace the snapshot of a write that reached only some of its keys."""
        await self._database.execute(
            "UPDATE snapshots SET keys = %b, dumps = %b, expiries = %s WHERE action_id = %s",
            [snapshot.keys, snapshot.dumps, snapshot.expiries, action_id],
        )

    async def applied(self, action_id: UUID) -> None:
        await self._database.execute(
            "UPDATE redis_writes SET applied = true WHERE action_id = %s", [action_id]
        )

    async def not_applied(self, action_id: UUID) -> None:
        await self._database.execute("DELETE FROM redis_writes WHERE action_id = %s", [action_id])

    async def landed(self, action_id: UUID) -> Landed:
        rows = await self._database.fetch(
            "SELECT applied FROM redis_writes WHERE action_id = %s", [action_id]
        )
        if not rows:
            return Landed.NO
        return Landed.YES if rows[0]["applied"] else Landed.UNKNOWABLE

    async def snapshot(self, action_id: UUID, *, with_values: bool = False) -> Snapshot | None:
        rows = await self._database.fetch(
            """SELECT instance, keys, expiries, CASE WHEN %s THEN dumps ELSE '{}' END AS dumps
               FROM snapshots WHERE action_id = %s AND expires_at > now()""",
            [with_values, action_id],
        )
        return Snapshot(**rows[0]) if rows else None

    async def sweep(self) -> None:
        await self._database.execute("DELETE FROM snapshots WHERE expires_at <= now()")
