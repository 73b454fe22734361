"""How `interlock eval` judges the times of a plan."""

import pytest

from interlock_brain.evaluation.cases import Case
from interlock_brain.evaluation.simulation import evaluate


@pytest.mark.parametrize(
    ("label", "planned", "right"),
    [
        (False, None, True),
        (False, "2026-03-02T01:00:00Z", False),
        (True, None, False),
        (True, "2026-03-02T01:00:00Z", True),
        ("02:00+01:00", "2026-03-02T01:00:00Z", True),
        ("02:00+01:00", "2026-03-02T02:00:00Z", False),
        ("PT2H", "2026-03-01T14:00:05Z", True),
        ("PT2H", "2026-03-01T15:00:00Z", False),
        ("PT2H", None, False),
    ],
)
def test_a_write_is_right_only_at_its_labelled_time(label, planned, right):
    case = Case(body="restart it", writes=[{"name": "k8s.restart", "run_at": label}])
    action = {"name": "k8s.restart", "args": {}, "run_at": planned, "revert_at": None}
    ticket = {"id": "1", "status": "previewed", "reply": "", "confidence": 1, "actions": [action]}
    result = evaluate(case, ticket | {"created_at": "2026-03-01T12:00:00Z"}, posts=1, unattended=False)
    assert result.right_plan is right
