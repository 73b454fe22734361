"""What sounds like a write and is none, read by the real tagger."""

import pytest

from tests.brain.understanding.worlds import SANDBOX

RESTART = [("k8s.restart", {"namespace": "payments", "name": "checkout"})]


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("run nightly-reindex for customer 8812 only", "8812"),
        ("do a dry run of nightly-reindex", "dry run"),
        ("Increase the LimitRange to 2Gi for checkout", "LimitRange"),
    ],
)
def test_a_change_that_is_not_in_the_catalogue_goes_to_a_person_who_is_told_what_it_is(text, understood):
    reading = SANDBOX.read(text)
    assert (reading.obstacle, reading.tasks) == ("unsupported", [])
    assert understood in reading.understood


@pytest.mark.parametrize(
    "text",
    [
        "set WORKERS to 8 on checkout",
        "raise the connection pool of checkout to 15",
        "increase the JVM heap of ledger to 2g",
    ],
)
def test_a_setting_is_no_replica_count_or_memory_limit(text):
    assert [task.intent for task in SANDBOX.read(text).tasks] == ["k8s.set_env"]


@pytest.mark.parametrize(
    "body",
    [
        "Service: checkout\nRollback plan: roll back to the previous version",
        "### Service\ncheckout\n\n### Backout\n1. Scale checkout to 2\n2. Restart ledger",
        "It is checkout.\n\n**Is this a breaking change?**\n\n[ ] Yes\n[x] No",
        "Service: checkout\n- [x] Restart ledger\n- [ ] Drain node-1",
    ],
)
def test_the_other_parts_of_a_form_ask_for_nothing(body):
    assert SANDBOX.plan(SANDBOX.read(body, "Restart checkout")) == RESTART


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("Checkout hangs", "**Steps to reproduce**\n1. Restart checkout\n2. Open the page"),
        ("", "should we restart checkout?"),
        ("", "how do I scale checkout to 6?"),
        ("", "was checkout rolled back?"),
    ],
)
def test_a_report_or_a_question_plans_nothing(subject, body):
    assert SANDBOX.plan(SANDBOX.read(body, subject)) == []


def test_only_the_ticked_box_of_a_row_counts():
    reading = SANDBOX.read("Namespace: [ ] hotels [x] flights\nService: search-api\nAction: restart")
    assert SANDBOX.plan(reading) == [("k8s.restart", {"namespace": "flights", "name": "search-api"})]


@pytest.mark.parametrize(
    "subject", ["Hello", "Help needed!", "Ops request", "Quick question", "(no subject)"]
)
def test_a_subject_that_says_nothing_changes_nothing(subject):
    assert SANDBOX.read("scale checkout to 6", subject).tasks == SANDBOX.read("scale checkout to 6").tasks
