"""The same tickets on two installs side by side, of which one holds 10,000 scheduled writes."""

import tempfile
from functools import partial
from pathlib import Path

from bench.report import Check, Figure, Result
from bench.rig import Rig, Unsound, interleaved, open_rig, value
from bench.rows.latency import LIST
from bench.rows.size import copy_tickets

_SCHEDULED = 10_000
# The write is claimed and applied, on the target of the scheduled ones. It leaves the count as it was seeded.
_TICKETS = {LIST: "booking-api", "scale checkout to 4": "Applied"}


async def _schedule(rig: Rig, count: int) -> None:
    await rig.ask("scale checkout to 6 in 3 hours", "scheduled")
    original = await value(rig.database, "SELECT id FROM tickets ORDER BY number DESC LIMIT 1")
    await copy_tickets(rig, [original], count - 1)
    if await value(rig.database, "SELECT count(*) FROM actions WHERE status = 'scheduled'") != count:
        raise Unsound("The writes were not all scheduled.")


async def ten_thousand(usual: Rig) -> Result:
    result, count = Result(), usual.scaled(_SCHEDULED)
    with tempfile.TemporaryDirectory(prefix="bench-") as directory:
        async with open_rig(Path(directory), usual.scale, usual.rounds) as full:
            for rig in (full, usual):
                await rig.database.execute("UPDATE controls SET mode = 'auto'")
            await _schedule(full, count)
            for text, saying in _TICKETS.items():
                jobs = (partial(rig.ask, text, "resolved", saying) for rig in (full, usual))
                figures = (Figure.of(taken, "ms") for taken in await interleaved(usual.scaled(40), *jobs))
                result.checks.append(
                    Check(f'"{text}" beside {count:,} scheduled writes', *figures, at_most=1.2)
                )
    await usual.database.execute("UPDATE controls SET mode = 'dry_run'")
    return result
