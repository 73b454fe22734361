"""The short version of `make chaos`, and the proof that it can fail."""

import pytest

from tests.chaos.run import WIPE, Plan, run
from tests.chaos.tally import Filed, broken_promises, tally


def test_nothing_is_lost_applied_twice_or_misreported_under_kills_and_a_wipe(world, namespace):
    world.admin.patch("/api/v1/settings", json={"lease_seconds": 5})
    victims = ["executor", "redis", "brain", "postgres", "executor-2", WIPE]
    plan = Plan(70, victims, targets=10, fleet=("executor", "executor-2", "brain"))

    counts = tally(run(world, namespace, plan))

    assert (counts["ended"], counts["applied twice"], counts["misreported"]) == (70, 0, 0)
    assert counts["with no person"] == 70 - counts["in doubt"] - counts["confirmed"] >= 60


def test_the_run_fails_when_the_claim_is_broken(world, namespace):
    plan = Plan(40, [], targets=8, fleet=("executor",), break_claim=True)

    counts = tally(run(world, namespace, plan))

    assert f"{counts['applied twice']} applied twice" in broken_promises(counts)


@pytest.mark.parametrize(
    ("moved", "ticket", "finding"),
    [
        (1, None, "1 lost"),
        (0, {"status": "working", "actions": []}, "1 lost"),
        (0, {"status": "resolved", "actions": [{"status": "succeeded"}]}, "1 misreported"),
        (1, {"status": "escalated", "actions": [{"status": "failed"}]}, "1 misreported"),
        (0, {"status": "resolved", "actions": []}, "under 99% ended with no person"),
    ],
)
def test_the_tally_names_each_broken_promise(moved, ticket, finding):
    filed = Filed("id", step=-1, before=3, after=3 - moved, ticket=ticket)

    assert finding in broken_promises(tally([filed]))
