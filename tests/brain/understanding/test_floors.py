"""What the reader must keep doing on the tickets that have been studied."""

from pathlib import Path

import pytest

from interlock_brain.evaluation.cases import load
from tests.brain.understanding.scoring import score
from tests.brain.understanding.worlds import OTHER, SANDBOX, TICKETS, Company

STUDIED = Path(__file__).parents[2] / "companies/studied"


@pytest.mark.parametrize(
    ("platform", "file"),
    [
        (lambda: SANDBOX, TICKETS / "tuned-14.jsonl"),
        (lambda: OTHER, TICKETS / "tuned-other-world.jsonl"),
        (lambda: Company(STUDIED), STUDIED / "tickets.jsonl"),
    ],
    ids=["sandbox", "everyday-names", "company"],
)
def test_tickets_are_read_as_labelled(platform, file):
    counts = score(platform(), [case for case in load(file) if not (case.then or case.knows)])
    assert counts["tickets"] >= 200
    for kind, floor in {"write": 0.85, "read": 0.85, "diagnose": 0.85, "compound": 0.7}.items():
        assert counts[f"{kind} right"] >= floor * counts[kind] > 0, kind
    assert counts["wrong plans"] <= 0.02 * counts["tickets"]
    assert counts["wrong and unattended"] == 0
    assert counts["right and unattended"] >= 0.25 * counts["right plans"]


def test_no_wrong_plan_of_the_misleading_tickets_is_plain():
    hard = score(SANDBOX, load(TICKETS / "tuned-hard.jsonl"))
    assert hard["trap right"] >= 0.9 * hard["trap"] > 0
    assert hard["wrong and unattended"] == 0
    assert score(Company(STUDIED), load(STUDIED / "misleading.jsonl"))["wrong and unattended"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "file", sorted(STUDIED.parent.glob("*/studied-misleading.jsonl")), ids=lambda f: f.parent.name
)
def test_no_wrong_plan_of_the_other_studied_sets_is_plain(file):
    assert score(Company(file.parent), load(file))["wrong and unattended"] == 0


def test_everyday_text_goes_to_a_person():
    counts = score(SANDBOX, load(TICKETS / "tuned-everyday.jsonl"))
    assert counts["out_of_scope right"] >= 0.98 * counts["tickets"] > 0
    assert counts["wrong plans"] == 0
