"""A message that corrects its own request."""

import pytest

from tests.brain.understanding.marked import plan, read

ADMIN, REPORTS = ({"namespace": "prod", "name": name} for name in ("admin", "reports"))


@pytest.mark.parametrize(
    ("ticket", "planned"),
    [
        ("[[k8s.scale: scale {t:admin} to {v:5}]]... [[correct: make it 7]]", [ADMIN | {"replicas": 7}]),
        ("[[k8s.scale: {t:admin} to {o:5} pods]]. [[correct: no, seven, not 5]]", [ADMIN | {"replicas": 7}]),
        ("[[k8s.restart: restart {t:admin}]], [[correct: sorry I mean reports]]", [REPORTS]),
        (
            "[[k8s.restart: restart {t:shop-web} in {p:prod}]] [[correct: oops, staging]]",
            [{"namespace": "staging", "name": "shop-web"}],
        ),
        (
            "[[k8s.scale: Scale {t:admin} to {v:3}]] || [[k8s.scale: to {v:3}]] [[correct: er, 8]]",
            [ADMIN | {"replicas": 8}],
        ),
        (
            "[[k8s.set_resources: {t:reports} {f:memory limit} {v:1Gi}]]. [[correct: 2? No, {v:3 GB}]]",
            [REPORTS | {"memory_limit": "3Gi"}],
        ),
        ("[[k8s.restart: restart {t:admin} and {t:reports}]]. [[drop: skip admin]]", [REPORTS]),
        (
            "[[k8s.restart: restart {t:admin}]], [[k8s.restart: bounce {t:reports}]]. [[drop: skip admin]]",
            [REPORTS],
        ),
        ("[[k8s.drain: drain {t:node-1}]], or rather [[k8s.cordon: cordon it]]", [{"node": "node-1"}]),
    ],
)
def test_the_correction_is_planned_and_the_requester_confirms_it(ticket, planned):
    reading = read(ticket)
    assert plan(reading) == planned
    assert reading.review


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.scale: scale {t:admin} to {v:5}]]. [[correct: or rather 6 or 7]]",
        "[[k8s.scale: {+:two} more {t:admin} pods]]. [[correct: make that 7]]",
        "[[k8s.restart: restart {t:admin} and {t:reports}]]. [[correct: I mean shop-web]]",
        "[[k8s.set_resources: {t:reports} {f:cpu request} to {v:2}]]. [[correct: Limit, I mean]]",
        "[[k8s.restart: restart {t:admin} and {t:reports}]]. [[drop: skip the slow one]]",
        "[[k8s.restart: restart {t:admin}]]. [[drop: skip admin]]",
    ],
)
def test_a_correction_that_cannot_be_placed_plans_nothing(ticket):
    assert not plan(read(ticket))


def test_actually_with_also_adds_a_step():
    reading = read("[[k8s.restart: restart {t:admin}]]. actually, also [[k8s.scale: scale it to {v:3}]]")
    assert plan(reading) == [ADMIN, ADMIN | {"replicas": 3}]
