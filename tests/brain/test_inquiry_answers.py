"""Each question's answer is its first sentence, and what is no answer goes to a person."""

from datetime import UTC, datetime, timedelta

import pytest

from interlock_contracts.actions.kubernetes import Description, Listing, Row
from interlock_contracts.actions.questions import (
    Certificate,
    Certificates,
    Comparison,
    Counterparts,
    Match,
    Matches,
    NodeRoom,
    Placed,
    Room,
)
from tests.brain.turns import CART, Told, run, task

WHERE = {"cluster": "main", "kind": "Deployment", **CART}
SIDES = {"left": "staging", "right": "prod"}
NODE = NodeRoom(name="n", fits=9, limit="cpu", free={"cpu": "1", "memory": "1Gi", "pods": "9"})
ROOM = Room(cluster="main", requests={"cpu": "0.1"}, wanted=8, on_nodes=9, nodes=[NODE], total_nodes=1)
ENDS = datetime.now(UTC) + timedelta(days=3, minutes=55)  # the test may run long after this import


def pair(left, right, **more):
    placed = [Placed(**WHERE)]
    values = {"image": (left, right), "replicas": ("1", "4")}
    return Comparison(workloads=[Counterparts(name="cart", left=placed, right=placed, values=values)], **more)


def none_of(kind):
    return Listing(cluster="main", kind=kind, rows=[], total=0, unhealthy=0)


async def decision(intent, args, result, words="words"):
    return await run(Told(task(intent, args).model_copy(update={"words": words})), results={intent: result})


@pytest.mark.parametrize(
    ("intent", "args", "result", "start"),
    [
        (
            "k8s.list",
            {"labels": "a=b", "status": "Evicted"},
            none_of("Pod"),
            "There is no pod with `a=b` whose status is `Evicted`.",
        ),
        ("k8s.search", {"text": "1", "by": "tag"}, Matches(matches=[]), "No workload has the tag `1`."),
        (
            "k8s.search",
            {"text": "1", "by": "tag"},
            Matches(matches=[Match(**WHERE, found=["cart:1"])]),
            "1 Deployment has the tag `1`: `cart` in `shop`.",
        ),
        ("k8s.compare", SIDES, pair("cart:1", "cart:1"), "Yes, `staging` matches `prod`:"),
        (
            "k8s.compare",
            SIDES,
            pair("cart:2", "cart:1"),
            "No, `staging` does not match `prod`: `cart` runs `cart:2` in `staging` and `cart:1` in `prod`.",
        ),
        ("k8s.capacity", CART, ROOM, "Yes, 8 more pods of `cart` in `shop` fit: there is room for 9 more"),
        (
            "k8s.capacity",
            CART,
            ROOM.model_copy(update={"in_quota": 2, "quota": "team: pods"}),
            "No, 8 more pods of `cart` in `shop` do not fit: there is room for 2 more, limited by the quota",
        ),
        (
            "k8s.certificates",
            {"name": "cart"},
            Certificates(certificates=[Certificate(**WHERE, hosts=[], not_after=ENDS)]),
            f"The certificate `cart` in `shop` expires on {ENDS:%Y-%m-%d %H:%M} UTC, in 3 days.",
        ),
        (
            "k8s.certificates",
            {"days": 7},
            Certificates(certificates=[]),
            "No certificate of cert-manager expires within 7 days.",
        ),
    ],
)
async def test_the_answer_comes_first(intent, args, result, start):
    made = await decision(intent, args, result, "does it match, and is there room?")
    assert made.outcome == "answered"
    assert made.reply.startswith(start)


async def test_no_is_never_said_to_a_question_that_is_put_the_other_way_round():
    for words in ("is there any drift?", "does staging not match prod?", "is it out of sync?"):
        made = await decision("k8s.compare", SIDES, pair("cart:2", "cart:1"), words)
        assert made.reply.startswith("`staging` does not match")


@pytest.mark.parametrize(
    ("intent", "args", "result"),
    [
        ("k8s.list", {"kind": "Workflow", "status": "Huge"}, none_of("Workflow")),
        ("k8s.search", {"text": "kafka"}, Matches(matches=[])),
        ("k8s.search", {"text": "1", "by": "tag"}, Matches(matches=[], unseen=["Rollout"])),
        ("k8s.compare", SIDES, pair("cart:1", "cart:1", cut=True)),
        ("k8s.compare", SIDES, Comparison(workloads=[])),
        ("k8s.certificates", {"name": "other.example"}, Certificates(certificates=[])),
        ("k8s.certificates", {"days": 7}, Certificates(certificates=[], installed=False)),
    ],
)
async def test_finding_nothing_is_no_answer_where_the_thing_may_be_out_of_sight(intent, args, result):
    assert (await decision(intent, args, result)).outcome == "escalated"


@pytest.mark.parametrize(
    ("phase", "asks", "outcome"),
    [("Degraded", [], "answered"), ("Paused", ["progress"], "answered"), ("Paused", [], "escalated")],
)
async def test_a_paused_canary_explains_a_stuck_rollout_and_no_other_trouble(phase, asks, outcome):
    row = Row(kind="Rollout", **CART, healthy=False, status=phase)
    seen = Description(cluster="main", row=row, replicas=2, details={"phase": phase, "reason": "why"})
    made = await run(Told(task("diagnose", asks=asks)), results={"k8s.describe": seen})
    assert made.outcome == outcome
    assert f"Its update is `{phase}`: `why`." in made.reply
