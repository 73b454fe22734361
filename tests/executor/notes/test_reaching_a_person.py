"""Notices to the owning team, and approvals from Slack or from the ticket."""

from uuid import UUID

import pytest

from interlock_executor.domain.ledger import action_lifecycle
from interlock_executor.domain.ledger.action import Status
from tests.executor.sources.hooks import DEV, LEAD, STRANGER, Thread, press
from tests.failures.support import delete, file_writes, scale
from tests.support.waiting import eventually


def notices(install, channel, ticket, count=1):
    def found():
        about = [c for c in install.vendors.threads[channel] if ticket["id"] in c.text]
        return about if len(about) >= count else None

    return eventually(found)


def statuses(install, ticket):
    return [action["status"] for action in install.world.settled(ticket)["actions"]]


def make_reminders_due(install, ticket):
    install.world.sql(
        "UPDATE notes SET due_at = now() WHERE ticket_id = %s AND status = 'queued'", [ticket["id"]]
    )


def test_the_owning_team_approves_with_a_button_under_the_rules_of_the_api(copilot):
    _, ticket = copilot.ask("github", "scale fare-cache-warmer to 3")
    (notice,) = notices(copilot, "CFLIGHTS", ticket)
    deadline = ticket["actions"][0]["deadline"][:16].replace("T", " ")
    assert all(part in notice.text for part in ("fare-cache-warmer", "replicas", deadline))
    approve, _ = notice.sent["blocks"][1]["elements"]

    for somebody in (STRANGER, DEV):
        assert (
            "needs the role approver" in copilot.post(press(approve, somebody, notice.id)).json()["outcome"]
        )
    assert statuses(copilot, ticket) == ["awaiting_approval"]
    assert copilot.post(press(approve, LEAD, notice.id)).status_code == 200
    assert copilot.world.settled(ticket)["actions"][0]["approved_by"] == "lead"
    assert copilot.world.cluster.replicas("flights", "fare-cache-warmer") == 3
    eventually(lambda: any("lead approved" in c.text for c in copilot.vendors.threads[notice.id]))

    make_reminders_due(copilot, ticket)
    eventually(lambda: [note["status"] for note in copilot.notes(ticket, "approval")] == ["sent", "dropped"])


def test_a_list_of_writes_has_one_notice_whose_button_approves_it_all(copilot):
    world = copilot.world
    writes = [scale(2, name, "flights") for name in ("search-api", "fare-cache-warmer")]
    ticket = world.settled(file_writes(world.requester, *writes, scale(4)))
    (notice,) = notices(copilot, "CFLIGHTS", ticket)

    copilot.post(press(notice.sent["blocks"][1]["elements"][0], LEAD, notice.id))

    assert "search-api" in notice.text and "fare-cache-warmer" in notice.text
    assert statuses(copilot, ticket) == ["succeeded", "succeeded", "awaiting_approval"]  # another team's


def test_what_nobody_owns_goes_to_the_default_team_with_one_reminder(copilot):
    ticket = copilot.world.requester.do("k8s.scale", namespace="payments", name="checkout", replicas=9)
    (notice,) = notices(copilot, "platform", ticket)
    assert notice.sent["type"] == "note.approval"
    assert notice.sent["data"]["action"]["preview"] == ticket["actions"][0]["preview"]

    make_reminders_due(copilot, ticket)
    assert [n.sent["data"]["reminder"] for n in notices(copilot, "platform", ticket, 2)] == [False, True]
    assert len(copilot.notes(ticket, "approval")) == 2


def test_an_escalation_is_told_but_not_in_a_dry_run(install):
    quiet = install.world.requester.do("k8s.restart", namespace="kube-system", name="coredns")
    install.world.admin.set_mode("auto")
    told = install.world.requester.do("k8s.restart", namespace="kube-system", name="coredns")
    assert "Denied by policy" in notices(install, "platform", told)[0].text
    assert (quiet["status"], install.notes(quiet, "escalation")) == ("escalated", [])


async def test_a_write_in_doubt_is_told_once(copilot, peer):
    tickets, _ = peer
    ticket = copilot.world.requester.do("k8s.cordon", node="node-1")
    action_id = ticket["actions"][0]["id"]
    notices(copilot, "platform", ticket)
    await tickets.change(
        UUID(ticket["id"]), lambda t: action_lifecycle.stop(t, t.actions[0], Status.IN_DOUBT, "Cut off.")
    )
    assert f"interlock resolve {action_id}" in notices(copilot, "platform", ticket, 2)[1].text
    assert copilot.notes(ticket, "escalation") == []


def test_a_receipt_that_comes_back_under_an_approvers_name_is_no_command(copilot):
    thread, ticket = copilot.ask("github", "scale checkout to 10")
    copilot.post(thread.comment("/reject", DEV))
    (receipt,) = notices(copilot, thread.id, ticket)
    assert "ignored" in copilot.post(thread.comment(receipt.text, LEAD, receipt.id)).json()
    assert statuses(copilot, ticket) == ["awaiting_approval"]


@pytest.mark.parametrize(("source", "replicas"), [("github", 7), ("zendesk", 8)])
def test_an_approver_answers_on_the_ticket(copilot, source, replicas):
    thread, ticket = copilot.ask(source, f"scale checkout to {replicas}")
    for text, by in [("/approve", STRANGER), ("/approve", DEV), ("/approve after the freeze", LEAD)]:
        assert "was refused" in copilot.post(thread.comment(text, by)).json()["outcome"]
    assert statuses(copilot, ticket) == ["awaiting_approval"]
    assert len(copilot.notes(ticket, "receipt")) == 2  # none for the stranger

    copilot.post(thread.comment("/approve\r\n", LEAD))
    assert statuses(copilot, ticket) == ["succeeded"]
    assert copilot.world.cluster.replicas("payments", "checkout") == replicas
    assert len(copilot.turns(ticket)) == 1


def test_nobody_approves_their_own_request_but_they_can_reject_it(copilot):
    thread, ticket = copilot.ask("jira", "scale checkout to 11", by=LEAD)
    assert "another approver" in copilot.post(thread.comment("/approve", LEAD)).json()["outcome"]
    copilot.post(thread.comment("/reject wrong service", LEAD))
    assert statuses(copilot, ticket) == ["rejected"]


def test_an_approval_does_not_pass_to_a_plan_that_replaced_the_one_read(copilot):
    thread, ticket = copilot.ask("slack", "scale checkout to 12")
    rejection = thread.comment("/reject", LEAD)
    copilot.post(rejection)
    ticket = copilot.file(thread.comment("scale checkout to 13"))
    copilot.post(rejection)  # delivered again
    reference = ticket["actions"][1]["id"][:8]
    assert reference in copilot.post(thread.comment("<@U0> /approve", LEAD)).json()["outcome"]
    assert statuses(copilot, ticket) == ["rejected", "awaiting_approval"]

    copilot.post(thread.comment(f"<@U0> /approve {reference}", LEAD))
    assert statuses(copilot, ticket) == ["rejected", "succeeded"]


@pytest.mark.parametrize(
    ("source", "replicas", "below"),
    [
        ("github", 14, "On Mon, 2 Mar 2026 at 10:00, interlock ***@***.***> wrote:\r\n\r\n> It waits.\r\n"),
        ("zendesk", 15, "A. Approver\nPlatform team"),
    ],
)
def test_an_approver_answers_by_mail(copilot, source, replicas, below):
    thread, ticket = copilot.ask(source, f"scale checkout to {replicas}")
    qualified = thread.comment(f"/approve\n\n{below}\n\nonly after the freeze", LEAD)
    assert "was refused" in copilot.post(qualified).json()["outcome"]

    copilot.post(thread.comment(f"/approve {ticket['actions'][0]['id'][:8]}\n\n{below}", LEAD))
    assert statuses(copilot, ticket) == ["succeeded"]
    assert copilot.world.cluster.replicas("payments", "checkout") == replicas


@pytest.mark.parametrize(
    ("source", "machine", "replicas"),
    [
        ("pagerduty", None, 16),
        ("pagerduty", {"id": "P1", "type": "service_reference"}, 18),
        ("zendesk", "-1", 19),
    ],
)
def test_a_machines_note_withdraws_nothing(copilot, source, machine, replicas):
    thread, ticket = copilot.ask(source, f"scale checkout to {replicas}")
    note = thread.comment("Runbook: https://wiki.example.com/cart", machine if source == "zendesk" else DEV)
    if source == "pagerduty":
        note.payload["event"]["agent"] = machine
    assert "ignored" in copilot.post(note).json()

    copilot.post(thread.comment("/approve", LEAD))
    assert (statuses(copilot, ticket), len(copilot.turns(ticket))) == (["succeeded"], 1)
    assert copilot.world.cluster.replicas("payments", "checkout") == replicas


@pytest.mark.parametrize("names_it", [False, True])
def test_one_approve_covers_a_whole_list(copilot, names_it):
    keys = [f"listed:{number}" for number in range(3)]
    copilot.world.redis.mset(dict.fromkeys(keys, "1"))
    thread = Thread("generic")
    event = thread.opened("")
    event.payload["actions"] = [delete(key) for key in keys]
    ticket = copilot.file(event)
    command = f"/approve all {ticket['actions'][0]['id'][:8]}"
    assert "3 writes, in this order" in ticket["reply"] and command in copilot.notes(ticket)[0]["text"]

    assert "was refused" in copilot.post(thread.comment(f"{command} but the last", LEAD)).json()["outcome"]
    copilot.post(thread.comment(command if names_it else "/approve", LEAD))

    assert (statuses(copilot, ticket), copilot.world.redis.exists(*keys)) == (["succeeded"] * 3, 0)
