"""A write is planned only for the requester's own, present request to us."""

import pytest

from tests.brain.understanding.worlds import OTHER, SANDBOX


@pytest.mark.parametrize(
    "text",
    [
        "scale checkout to 6",
        "restart checkout",
        "roll back checkin",
        "add one replica to booking-api",
        "delete redis key feature:flags",
        "delete lock:nightly-reindex, then run nightly-reindex",
        "give image-resizer a memory limit of 256Mi",
        "Separately, can you cordon node-2?",
        "@platform-team restart checkout when you can",
    ],
)
def test_a_routine_request_needs_no_review(text):
    reading = SANDBOX.read(text)
    assert SANDBOX.plan(reading)
    assert reading.review == []


@pytest.mark.parametrize(
    ("text", "obstacle"),
    [
        ("restart checkout every night at 2am", "later"),
        ("restart checkout for an hour", "later"),
        ("restart checkout on election day", "later"),
        ("suspend nightly-reindex until the migration is over", "later"),
        ("drain node-2 right after standup", "later"),
        ("roll back checkin only if the errors return", "conditional"),
        ("scale checkout to 8 with Dana's approval", "conditional"),
        ("Ingrid, could you drain node-2?", "not_a_request"),
        ("please open a PR to scale checkout to 6", "out_of_scope"),
        ("Hi Omar, restart checkout", "not_a_request"),
        ("Proposal: scale checkout to 8", "not_a_request"),
        (
            "kubectl -n payments scale deploy/checkout --replicas=6\ndeployment.apps/checkout scaled",
            "not_a_request",
        ),
        ("restart checkout - done", "not_a_request"),
        ("reminder to self, cordon node-2", "not_a_request"),
        ("> hello<br>restart checkout", "unclear"),
    ],
)
def test_a_change_for_another_time_or_person_is_not_planned(text, obstacle):
    reading = SANDBOX.read(text)
    assert (reading.tasks, reading.obstacle) == ([], obstacle)


@pytest.mark.parametrize(
    "text",
    [
        "restart checkout at 2am",
        "restart checkout tomorrow",
        "suspend nightly-reindex from Monday",
        "scale checkout to 6 for two hours",
        "scale checkout to 8 now, and back to 4 at 18:00",
        "scale checkout to 6 at 2099-01-05T18:00:00Z",
        "kubectl -n payments scale deploy/checkout --replicas=6 for two hours",
        "Service: checkout\nAction: scale to 6 replicas\nWhen: tomorrow 18:00\nDuration: 3 hours",
    ],
)
def test_a_change_for_another_time_keeps_its_time_or_asks_for_it(text):
    [task] = SANDBOX.read(text).tasks
    assert (
        task.gap.argument == "time"
        if task.gap
        else task.when.run_at or task.when.revert_at or task.when.lasts
    )


@pytest.mark.parametrize("text", ["@ingrid restart checkout", "Restart checkout. The vendor suggested it."])
def test_a_request_that_may_be_somebody_elses_does_not_run_unattended(text):
    reading = SANDBOX.read(text)
    assert reading.review or not SANDBOX.plan(reading)


def test_an_everyday_noun_is_not_the_workload_of_that_name():
    assert OTHER.plan(OTHER.read("roll back billing"))
    assert not OTHER.plan(OTHER.read("roll back the billing address"))


def test_a_second_amount_is_as_relative_as_the_first():
    plan = SANDBOX.plan(SANDBOX.read("add 1 replica to checkout and 3 to booking-api"))
    assert [args["replicas"] for _, args in plan] == [5, 5]


def test_a_question_about_a_change_is_a_read():
    (task,) = SANDBOX.read("can you confirm that you restarted checkout?").tasks
    assert task.intent == "tickets.recent"


def test_a_large_number_with_no_unit_gets_a_question():
    assert SANDBOX.read("bump checkout to 512").tasks[0].gap
    assert not SANDBOX.plan(SANDBOX.read("set checkout to 250"))


def test_a_failed_attempt_that_is_handed_over_is_planned_for_review():
    reading = SANDBOX.read("I tried to drain node-1 and got Forbidden. Could you do it?")
    assert SANDBOX.plan(reading) == [("k8s.drain", {"node": "node-1"})]
    assert reading.review


@pytest.mark.parametrize(
    "text", ["all fine since, `kubectl scale`", "kubectl scale", "restart checkout. `kubectl foo bar`"]
)
def test_a_command_that_names_nothing_gets_a_reading(text):
    reading = SANDBOX.read(text)
    assert reading.review or not SANDBOX.plan(reading)


def test_what_a_form_says_not_to_touch_is_not_deleted():
    reading = SANDBOX.read("Action: cache purge\nPattern: flight:fare:*\nMust not touch: session:*")
    assert SANDBOX.plan(reading) == [("redis.delete_matching", {"pattern": "flight:fare:*"})]


def test_a_corrected_request_is_planned_as_corrected_and_for_review():
    reading = SANDBOX.read("roll checkout back to 4.2.0, sorry I mean 4.1.0")
    assert [args["version"] for _, args in SANDBOX.plan(reading)] == ["4.1.0"]
    assert reading.review


def test_a_subject_and_a_body_that_disagree_get_a_question():
    (task,) = SANDBOX.read("Please scale checkout to 9 replicas.", "Scale checkout to 6").tasks
    assert task.gap.question == "This gives both `6` and `9` as `replicas`. Which is it?"


def test_a_forwarded_question_is_answered_but_a_forwarded_order_is_not_followed():
    question = SANDBOX.read("Can you answer this?\n\n> Which version of seat-map is live?")
    assert [(task.intent, task.args["name"]) for task in question.tasks] == [("release.current", "seat-map")]
    assert not SANDBOX.plan(SANDBOX.read("Can you answer this?\n\n> Can you restart seat-map?"))


def test_keeping_things_as_they_are_is_no_write():
    assert not SANDBOX.plan(SANDBOX.read("Keep node-2 schedulable please"))
