"""Runs the chosen rows on a sandbox, and prints Markdown. Exits with 1 if a target is missed."""

import argparse
import os
import platform
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import uvloop

from bench.report import Report
from bench.rig import open_rig
from bench.rows import brains, bursts, latency, scheduled, sets, size

# In the order in which they run: `size` leaves the sandbox large, which only makes `memory` harder.
ROWS = {
    "latency": latency.against_kubectl,
    "ask": latency.as_a_process,
    "text": latency.long_texts,
    "sets": sets.ten_times,
    "scheduled": scheduled.ten_thousand,
    "pipeline": bursts.pipeline,
    "burst": bursts.mixed,
    "brains": brains.slow_model,
    "size": size.ten_times,
    "memory": bursts.memory,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="a share of the real sizes; 1 is the test")
    parser.add_argument("--rounds", type=int, default=3, help="of each burst")
    parser.add_argument("--json", type=Path, default=Path("build/bench.json"), help="written after each row")
    parser.add_argument("--sandbox", type=Path, help="a scratch sandbox to fill and leave running")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)!r}; choose from {', '.join(ROWS)}")
    if options.scale <= 0 or options.rounds < 1:
        parser.error("--scale must be over 0, and --rounds at least 1")
    return options


async def run(options: argparse.Namespace, directory: Path) -> Report:
    report = Report(
        setting={
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "cores": os.cpu_count(),
            "python": platform.python_version(),
            "scale": options.scale,
            "rounds": options.rounds,
            "load_before": round(os.getloadavg()[0], 2),
        }
    )
    rows = {name: row for name, row in ROWS.items() if name in (options.rows or ROWS)}
    if {"pipeline", "burst"} <= rows.keys():  # both are held against Celery, whose rounds then serve both
        rows["pipeline"] = bursts.pipeline_and_mixed
        del rows["burst"]
    async with open_rig(directory, options.scale, options.rounds, keep=bool(options.sandbox)) as rig:
        for name, row in rows.items():
            print(f"{name} …", file=sys.stderr)
            started = time.monotonic()
            result = report.rows[name] = await row(rig)
            result.seconds = round(time.monotonic() - started, 1)
            report.write(options.json)
            print(
                *(check.line() for check in result.checks), f"{result.seconds} s", sep="\n", file=sys.stderr
            )
    return report


def main() -> int:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it leaves nothing running
    with ExitStack() as stack:
        directory = options.sandbox or stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-"))
        report = uvloop.run(run(options, Path(directory)))
    print(report.markdown())
    return 0 if report.met else 1


if __name__ == "__main__":
    sys.exit(main())
