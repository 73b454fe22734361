"""A timed write starts and ends when its preview said, or a person hears why not."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.failures.support import configure, scale, statuses
from tests.support.commands import client
from tests.support.waiting import eventually

RESTART = {"name": "k8s.restart", "args": {"namespace": "payments", "name": "checkout"}}


def hours(count):
    return (datetime.now(UTC) + timedelta(hours=count)).isoformat()


def file(thread, *writes, by=None):
    world = thread.world
    return world.settled((by or world.requester).submit("", actions=list(writes), thread=thread.name))


def reaches(thread, ticket, *expected):
    def check():
        found = thread.world.settled(ticket)
        assert statuses(found) == list(expected), found["reply"]
        return found

    return eventually(check)


def make_due(thread, action, late=0):
    """Moves its moment to now, in place of waiting for it."""
    thread.world.sql(
        """
        WITH moved AS (
            UPDATE actions SET run_at = now() - make_interval(secs => %s), due_at = now() WHERE id = %s
            RETURNING ticket_id
        )
        UPDATE tickets SET version = version + 1 WHERE id IN (TABLE moved)
        """,
        [late, action["id"]],
    )


def post(user, path):
    return user.post(f"/api/v1{path}")


def test_one_approval_covers_the_start_and_the_end_through_a_crash(thread):
    world = thread.world
    world.admin.set_mode("copilot")
    start, end = hours(1), hours(2)
    [write] = (ticket := file(thread, scale(6) | {"run_at": start, "revert_at": end}))["actions"]
    assert datetime.fromisoformat(write["run_at"]) == datetime.fromisoformat(start)
    assert all(moment[:16].replace("T", " ") in write["preview"]["summary"] for moment in (start, end))
    assert write["deadline"] == write["run_at"]

    assert world.approver.approve(write)["status"] == "scheduled"
    assert thread.say("thanks", intent="remark")["status"] == "scheduled"
    assert thread.replicas()[0] == 4

    world.sandbox.kill("executor")
    make_due(thread, write, late=90)
    world.sandbox.up(["executor"])
    ticket = reaches(thread, ticket, "succeeded", "scheduled")
    assert (ticket["status"], thread.replicas()[0]) == ("scheduled", 6)
    assert "after that time" in ticket["reply"]
    revert = ticket["actions"][1]
    assert (revert["undoes"], revert["run_at"]) == (write["id"], write["revert_at"])

    make_due(thread, revert)
    assert reaches(thread, ticket, "succeeded", "succeeded")["status"] == "resolved"
    assert thread.replicas()[0] == 4


def test_it_runs_by_the_clock_and_its_own_cooldown_does_not_hold_the_revert(thread):
    now = datetime.now(UTC)
    moments = {"run_at": now + timedelta(seconds=1), "revert_at": now + timedelta(seconds=4)}
    policy = thread.world.state.config.with_name("policy.yaml")
    before = policy.read_text()
    policy.write_text("default: auto\ncooldowns: [{name: repeat, minutes: 10}]")
    try:
        ticket = file(thread, scale(6) | {name: at.isoformat() for name, at in moments.items()})
        reaches(thread, ticket, "succeeded", "succeeded")
    finally:
        policy.write_text(before)
    rows = thread.world.sql("SELECT * FROM actions WHERE ticket_id = %s ORDER BY number", [ticket["id"]])
    assert all(row["started_at"] >= at for row, at in zip(rows, moments.values(), strict=True))
    assert thread.replicas()[0] == 4


def test_a_revert_leaves_later_work_alone_until_somebody_retries_it(thread):
    world = thread.world
    ticket = file(thread, scale(6) | {"revert_at": hours(1)})
    assert post(world.approver, f"/tickets/{ticket['id']}/close").json()["status"] == "scheduled"
    world.cluster.scale("payments", "checkout", 8)

    make_due(thread, ticket["actions"][1])
    ticket = reaches(thread, ticket, "succeeded", "stale")
    assert (ticket["status"], thread.replicas()[0]) == ("escalated", 8)
    assert "`6` and is now `8`" in ticket["reply"]

    again = post(world.requester, f"/actions/{ticket['actions'][1]['id']}/retry").json()["actions"][2]
    assert "overwrites" in again["preview"]["warnings"][0]
    assert world.settled(world.approver.approve(again))["status"] == "resolved"
    assert thread.replicas()[0] == 4


@pytest.mark.parametrize(
    ("meanwhile", "status", "ticket_status"),
    [
        ("late", "expired", "escalated"),
        ("dry_run", "expired", "escalated"),
        ("copilot", "awaiting_approval", "awaiting_approval"),
        ("scaled", "stale", "escalated"),
    ],
)
def test_what_cannot_run_when_it_is_due_goes_to_a_person(thread, meanwhile, status, ticket_status):
    ticket = file(thread, scale(6) | {"run_at": hours(1)}, scale(2, "refund-worker"))
    assert statuses(ticket) == ["scheduled", "scheduled"]
    if meanwhile == "scaled":
        thread.world.cluster.scale("payments", "checkout", 5)
    elif meanwhile != "late":
        thread.world.admin.set_mode(meanwhile)

    make_due(thread, ticket["actions"][0], late=3600 if meanwhile == "late" else 0)

    rest = status if status == "awaiting_approval" else "skipped"
    assert reaches(thread, ticket, status, rest)["status"] == ticket_status
    assert thread.replicas() == (5 if meanwhile == "scaled" else 4, 1)


def test_a_freeze_counts_as_it_will_at_each_moment(thread):
    policy = thread.world.state.config.with_name("policy.yaml")
    before = policy.read_text()
    freeze = f"{{name: sale, timezone: UTC, from: '{hours(2)[:16]}', until: '{hours(4)[:16]}'}}"
    early = file(thread, scale(2, "refund-worker") | {"run_at": hours(1)})
    try:
        policy.write_text(f"default: auto\nfreezes: [{freeze}]")
        for moments in ({"run_at": hours(3)}, {"revert_at": hours(3)}):
            denied = thread.world.settled(thread.world.requester.submit("", actions=[scale(6) | moments]))
            assert (statuses(denied), denied["actions"][0]["rule"]) == (["denied"], "sale")
        policy.write_text("default: auto\nfreezes: [{name: sudden, timezone: UTC}]")
        make_due(thread, early["actions"][0])
        assert reaches(thread, early, "denied")["status"] == "escalated"
    finally:
        policy.write_text(before)
    assert thread.replicas() == (4, 1)


def test_an_extension_moves_the_end_only_once_it_is_approved(thread):
    world = thread.world
    file(thread, scale(6) | {"revert_at": hours(1)})
    world.admin.set_mode("copilot")
    elsewhere = world.settled(world.requester.submit("", actions=[scale(6) | {"revert_at": hours(3)}]))
    assert elsewhere["status"] == "escalated" and "Extend it on that ticket" in elsewhere["reply"]

    ticket = file(thread, scale(6) | {"revert_at": hours(3)})
    assert statuses(ticket) == ["succeeded", "scheduled", "awaiting_approval"]
    world.approver.approve(extension := ticket["actions"][2])

    revert = reaches(thread, ticket, "succeeded", "skipped", "succeeded", "scheduled")["actions"][3]
    assert (revert["run_at"], revert["args"]["replicas"]) == (extension["revert_at"], 4)
    make_due(thread, revert)
    reaches(thread, ticket, "succeeded", "skipped", "succeeded", "succeeded")
    assert thread.replicas()[0] == 4


def test_nobody_keeps_a_write_for_longer_than_it_was_approved(thread):
    world = thread.world
    world.admin.set_mode("copilot")
    ticket = file(thread, scale(6) | {"revert_at": hours(1)})
    world.approver.approve(ticket["actions"][0])
    reaches(thread, ticket, "succeeded", "scheduled")
    ticket = reaches(
        thread, file(thread, RESTART | {"run_at": hours(2)}), "succeeded", "scheduled", "awaiting_approval"
    )
    revert = ticket["actions"][1]

    thread.say("never mind", retracts=True)
    thread.say("forget the revert", withdraws=[revert["id"]])
    cancelled = post(world.requester, f"/tickets/{ticket['id']}/cancel").json()
    assert (cancelled["status"], statuses(cancelled)) == ("scheduled", ["succeeded", "scheduled", "skipped"])

    assert world.approver.reject(revert)["status"] == "resolved"


def test_an_undo_ends_it_sooner(thread):
    world = thread.world
    ticket = file(thread, scale(6) | {"revert_at": hours(1)})
    undo = post(world.approver, f"/actions/{ticket['actions'][0]['id']}/undo").json()["actions"][2]
    world.approver.approve(undo)
    assert reaches(thread, ticket, "succeeded", "skipped", "succeeded")["status"] == "resolved"
    assert thread.replicas()[0] == 4


def test_a_message_can_stop_a_scheduled_write_and_a_new_one_does_not_wait_for_it(thread):
    ticket = thread.say("scale it tonight", scale(6) | {"run_at": hours(1)})
    assert ticket["status"] == "scheduled"
    thread.say("also scale the worker", scale(2, "refund-worker"), adds=True)
    assert thread.replicas() == (4, 2)

    unread = thread.world.requester.submit("hmm, hold on", thread=thread.name)
    make_due(thread, ticket["actions"][0])
    eventually(lambda: "yet to be read" in thread.world.viewer.get(f"/api/v1/tickets/{unread}").text)
    assert statuses(thread.brain.answer(unread, outcome="escalated")) == ["awaiting_approval", "succeeded"]
    assert thread.replicas() == (4, 2)


def test_bad_moments_are_refused(thread):
    for write, why in [
        (RESTART | {"revert_at": hours(1)}, "has no undo"),
        (scale(6) | {"run_at": hours(2), "revert_at": hours(1)}, "must be later"),
        (scale(6) | {"run_at": "2031-01-01T02:00"}, "timezone"),
        (scale(6) | {"run_at": "tonight"}, "run_at"),
        (scale(6) | {"run_at": ""}, "run_at"),
        (scale(6) | {"run_at": "9999-12-31T23:59:59-12:00"}, "run_at"),
    ]:
        response = thread.world.requester.post("/api/v1/tickets", json={"actions": [write]})
        assert (response.status_code, why in response.text) == (422, True), response.text
    for moment, why in [(hours(-1), "has passed"), (hours(24 * 400), "more than a year")]:
        ticket = file(thread, scale(6) | {"run_at": moment})
        assert ticket["status"] == "escalated" and why in ticket["reply"]
    assert thread.replicas()[0] == 4


def test_a_retry_takes_the_later_steps_along_and_works_once(thread, colleague):
    world = thread.world
    configure(world, "copilot")
    ticket = file(thread, scale(6), scale(2, "refund-worker"), by=world.approver)
    first = ticket["actions"][0]["id"]
    assert post(world.approver, f"/actions/{first}/retry").status_code == 409
    world.cluster.scale("payments", "checkout", 5)
    client(world, "approve-plan", ticket["id"], role="admin", input="y\n", status=3)

    assert post(colleague, f"/actions/{first}/retry").status_code == 403
    assert "interlock approve-plan" in client(world, "retry", first, role="admin")
    assert post(world.admin, f"/actions/{first}/retry").status_code == 409
    again = world.settled(ticket)["actions"][2:]
    assert [action["asked_by"] for action in again] == [["approver"]] * 2
    shown = {"actions": [action["id"] for action in again]}
    assert world.approver.post(f"/api/v1/tickets/{ticket['id']}/approve", json=shown).status_code == 403
    world.admin.post(f"/api/v1/tickets/{ticket['id']}/approve", json=shown)
    assert (world.settled(ticket)["status"], thread.replicas()) == ("resolved", (6, 2))


def test_the_command_line_schedules_and_cancels(thread):
    arguments = ("namespace=payments", "name=checkout", "replicas=6", "--thread", thread.name)
    said = client(thread.world, "do", "k8s.scale", *arguments, "--run-at", hours(1))
    assert "**Scheduled:**" in said
    ticket = said.split("interlock cancel ")[1][:36]
    assert statuses(post(thread.world.requester, f"/tickets/{ticket}/cancel").json()) == ["skipped"]
