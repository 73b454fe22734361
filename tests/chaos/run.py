"""One run: a fleet, traffic through it, and kills while tickets are in flight."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tests.chaos.fleet import Member, running
from tests.chaos.targets import CachedKey, Workload, made_again
from tests.chaos.traffic import PATIENCE, Traffic, through_outages
from tests.support.waiting import eventually

BROKEN_CLAIM = Path(__file__).with_name("broken_claim.py")
WIPE = "rabbitmq, with its data"
FLEET = ("executor", "executor-2", "brain", "brain-2", "brain-3")

# Executors most often, since they do the writing.
_ODDS = {"executor": 7, "executor-2": 7, "brain": 1, "brain-2": 1, "brain-3": 1}
_ODDS |= {"postgres": 3, "redis": 2, "rabbitmq": 1, "kubernetes": 1}


@dataclass(frozen=True)
class Plan:
    tickets: int
    victims: list[str]
    seed: int = 1
    targets: int = 32
    fleet: tuple[str, ...] = FLEET
    break_claim: bool = False


def victims(seed, kills):
    """Each part at least once if there are kills enough, and one wipe of the broker besides."""
    dice = random.Random(seed)
    chosen = [WIPE, *_ODDS, *dice.choices(list(_ODDS), list(_ODDS.values()), k=kills)][: kills + 1]
    dice.shuffle(chosen)
    return chosen


def run(world, namespace, plan, say=lambda _: None):
    """Every ticket that was accepted, with what became of it and of its target."""
    world.admin.set_mode("auto")
    workloads = [Workload(world.cluster, namespace, f"worker-{n:02}") for n in range(plan.targets // 2)]
    keys = [CachedKey(world.redis, f"{namespace}:page:{n}") for n in range(plan.targets // 2)]
    targets = workloads + keys
    fleet = {
        name: Member(world.state, name, BROKEN_CLAIM if plan.break_claim and "executor" in name else None)
        for name in plan.fleet
    }
    traffic = Traffic(world.state, [member.url for name, member in fleet.items() if "executor" in name])
    with made_again(world.redis, *keys), running(*fleet.values()), contextlib.closing(traffic.http):
        with ThreadPoolExecutor(len(targets)) as pool:
            lanes = [pool.submit(traffic.lane, target) for target in targets]
            try:
                _disturb(world.sandbox, fleet, traffic, lanes, plan, say)
            finally:
                traffic.stop(len(lanes))
        say("Waiting for the last writes and their verification")
        # With a broken claim only the targets' counts matter, so no verdict is worth a long wait.
        with contextlib.suppress(AssertionError):  # whatever is still open then counts as lost
            eventually(lambda: _all_quiet(world), 20 if plan.break_claim else PATIENCE)
        for target, lane in zip(targets, lanes, strict=True):
            if last := lane.result():
                last.after = through_outages(target.reading)()
        for filed in traffic.filed:
            filed.ticket = traffic.call("GET", f"/tickets/{filed.id}")
        assert traffic.call("GET", "/audit/verify")["ok"]
    return traffic.filed


def _all_quiet(world):
    """Every write has had its verdict, and no ticket is working."""
    time.sleep(0.5)
    return not world.sql("""
        SELECT 1 FROM tickets WHERE status = 'working'
        UNION ALL SELECT 1 FROM actions WHERE due_at IS NOT NULL AND verified IS NULL LIMIT 1
    """)


def _disturb(sandbox, fleet, traffic, lanes, plan, say):
    """Tickets are let in by shares, and each kill falls within its own share, however slow the machine."""

    def await_filed(count):
        def reached():
            for lane in lanes:
                if lane.done():
                    raise RuntimeError("A lane has failed") from lane.exception()
            return len(traffic.filed) >= count

        eventually(reached, 2 * PATIENCE)

    dice, share = random.Random(plan.seed), plan.tickets // (len(plan.victims) + 1)
    for number, victim in enumerate(plan.victims):
        if victim in fleet:
            fleet[victim].start()  # it may still be starting, from its last kill
        traffic.allow(share)
        await_filed(number * share + dice.randint(share // 2, share))
        time.sleep(dice.uniform(0, 0.3))
        say(f"{len(traffic.filed):5} tickets in: killing {victim}")
        if victim in fleet:
            fleet[victim].kill()
            fleet[victim].spawn()
        elif victim == WIPE:
            sandbox.wipe_broker()
        else:
            # The API server alone: without the simulated node, workloads would truly be unhealthy.
            sandbox.processes(victim)[0].kill()
            sandbox.start(victim)
    traffic.allow(plan.tickets - share * len(plan.victims))
    await_filed(plan.tickets)
