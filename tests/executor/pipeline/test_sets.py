"""A set from its words to its last member, on the real cluster."""

import pytest

from tests.executor.targets.kubernetes.writes.cases import make_cronjob
from tests.failures.support import file_writes, interlock, statuses


def suspended(world, namespace):
    return [job["spec"]["suspend"] for job in world.cluster.list("CronJob", namespace)]


@pytest.mark.parametrize("way", ["yes", "confirm", "approve-plan"])
def test_one_word_covers_the_whole_set_and_no_later_member(world, namespace, way):
    for name in ("backup", "report", "sweep"):
        make_cronjob(world.cluster, namespace, name)
    world.admin.set_mode("copilot" if way == "approve-plan" else "auto")
    text = f"suspend all CronJobs in {namespace} except report"
    ticket = world.requester.ask(text, thread=namespace)
    ids = [action["id"] for action in ticket["actions"]]
    assert [action["args"]["name"] for action in ticket["actions"]] == ["backup", "sweep"]
    assert statuses(ticket) == ["awaiting_approval"] * 2
    make_cronjob(world.cluster, namespace, "young")

    if way == "yes":
        world.requester.ask("yes", thread=namespace)
    elif way == "confirm":
        interlock(world, "confirm", ids[-1], role="requester")
    else:
        interlock(world, "approve-plan", ticket["id"], *ids, role="approver")

    assert statuses(world.settled(ticket)) == ["succeeded"] * 2
    assert suspended(world, namespace) == [True, False, True, False]


def test_members_go_in_turn_and_stop_at_the_first_that_is_unhealthy(world, namespace):
    for name, program in (("app-a", "ledger"), ("app-b", "checkin"), ("app-c", "ledger")):
        world.cluster.make("Deployment", namespace, name, image=f"registry.example/{program}:2.3.1")
    world.admin.set_mode("auto")
    ticket = world.requester.ask(f"deploy 2.4.0 to app-* in {namespace}", thread=namespace)

    world.requester.ask("yes", thread=namespace)

    ticket = world.settled(ticket)
    assert (ticket["status"], statuses(ticket)) == ("escalated", ["succeeded", "succeeded", "skipped"])
    assert world.cluster.container(namespace, "app-c")["image"].endswith(":2.3.1")


def test_the_policy_judges_each_member_and_one_denial_stops_them_all(world):
    world.admin.set_mode("auto")

    ticket = world.requester.ask("scale all deployments in hotels to 3")

    denied = [action["args"]["name"] for action in ticket["actions"] if action["status"] == "denied"]
    assert (denied, {*statuses(ticket)}) == (["pricing-worker"], {"denied", "skipped"})
    assert world.cluster.replicas("hotels", "booking-api") == 2


def test_a_plan_holds_200_writes_and_no_more(world):
    writes = [{"name": "redis.delete", "args": {"keys": [f"hotel:price:{n}"]}} for n in range(1, 202)]

    ticket = world.settled(file_writes(world.requester, *writes[:200]))

    assert statuses(ticket) == ["previewed"] * 200
    assert all(f"`hotel:price:{n}`" in ticket["reply"] for n in range(1, 201))
    assert world.requester.post("/api/v1/tickets", json={"actions": writes}).status_code == 422
