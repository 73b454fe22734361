"""The same tickets on two installs side by side: one of the usual size, and one ten times as large."""

import asyncio
import math
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from uuid import UUID

from bench.report import Check, Figure, Result
from bench.rig import Rig, interleaved, open_rig, until, value
from bench.rows.bursts import MIX, real_tickets
from bench.rows.latency import SCALE
from interlock_sandbox.parts import redis
from tests.support.cluster import Cluster, pod_template

_USUAL = {"pods": 500, "keys": 100_000, "tickets": 10_000}
_PODS_A_NAMESPACE = 100
_TICKETS = {
    SCALE: ("previewed", "checkout"),
    "describe deployment checkout": ("resolved", "checkout"),
    "what is the ttl of hotel:price:17?": ("resolved", "hotel:price:17"),
}
_SET_KEYS = "for n = ARGV[1], ARGV[2] do redis.call('SET', 'family' .. n % 50 .. ':item:' .. n, n) end"


def _add_keys(rig: Rig, count: int) -> None:
    with redis.connect(rig.state) as client:
        for first in range(0, count, 10_000):
            client.eval(_SET_KEYS, 0, first, min(first + 10_000, count) - 1)


def _add_pods(cluster: Cluster, count: int) -> None:
    namespaces = [cluster.make_namespace() for _ in range(math.ceil(count / _PODS_A_NAMESPACE))]

    def make(number: int) -> None:
        app = f"service{number // 10}"
        pod = pod_template(app, nodeName=f"node-{number % 3 + 1}")
        pod["metadata"] |= {"namespace": namespaces[number // _PODS_A_NAMESPACE], "name": f"{app}-{number}"}
        cluster.create({"kind": "Pod", **pod})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(make, range(count)))


async def _add_tickets(rig: Rig, count: int) -> None:
    database = rig.database
    await real_tickets(rig, MIX).burst(len(MIX))
    originals = await value(
        database, "SELECT ARRAY(SELECT id FROM tickets ORDER BY number DESC LIMIT %s)", len(MIX)
    )
    copies = math.ceil((count - await value(database, "SELECT count(*) FROM tickets")) / len(MIX))
    await copy_tickets(rig, originals, copies)


async def copy_tickets(rig: Rig, originals: list[UUID], copies: int) -> None:
    """With their turns, actions and audit entries, which skip the chain."""
    database = rig.database
    async with database.transaction():
        await database.execute("SET LOCAL session_replication_role = replica")  # no triggers
        for table in ("tickets", "turns", "actions", "audit"):
            columns = await value(
                database,
                """
                SELECT json_object_agg(column_name, data_type) FROM information_schema.columns
                WHERE (table_schema, table_name, is_identity) = ('public', %s, 'NO')
                """,
                table,
            )
            copied = (
                f"md5({name}::text || now() || copy)::uuid" if kind == "uuid" or name == "delivery" else name
                for name, kind in columns.items()
            )
            await database.execute(
                f"""
                INSERT INTO {table} ({", ".join(columns)})
                SELECT {", ".join(copied)} FROM {table}, generate_series(1, %s::int) AS copy
                WHERE {"id" if table == "tickets" else "ticket_id"} = ANY(%s)
                """,
                [copies, originals],
            )


async def _grow(rig: Rig, times: int) -> None:
    pods, keys, tickets = (rig.scaled(times * count) for count in _USUAL.values())
    await _add_tickets(rig, tickets)
    await asyncio.to_thread(_add_keys, rig, keys)
    with closing(Cluster(rig.state)) as cluster:
        pending = partial(cluster.list, "Pod", fieldSelector="status.phase=Pending")
        seeded = len(pending())
        await asyncio.to_thread(_add_pods, cluster, pods)
        await until(lambda: asyncio.to_thread(lambda: len(pending()) <= seeded), 3)


async def ten_times(large: Rig) -> Result:
    result = Result()
    with tempfile.TemporaryDirectory(prefix="bench-") as directory:
        async with open_rig(Path(directory), large.scale, large.rounds) as usual:
            await asyncio.gather(_grow(usual, 1), _grow(large, 10))
            for text, ending in _TICKETS.items():
                jobs = (partial(rig.ask, text, *ending) for rig in (large, usual))
                figures = (Figure.of(taken, "ms") for taken in await interleaved(large.scaled(40), *jobs))
                result.checks.append(Check(f'"{text}" at ten times the size', *figures, at_most=1.5))
    return result
