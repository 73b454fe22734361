"""Conversations with the real brain, on the whole product, judged by the target."""

from uuid import uuid4

import pytest

from tests.support.waiting import eventually


@pytest.fixture
def say(world):
    thread = str(uuid4())
    world.admin.set_mode("auto")
    return lambda text: world.requester.ask(text, thread=thread)


def statuses(ticket):
    return [(action["name"], action["status"]) for action in ticket["actions"]]


def test_a_typo_waits_for_its_requester_and_a_yes_runs_it(world, say):
    asked = say("scale chekout to 6")
    assert (asked["status"], asked["actions"][0]["waits_for"]) == ("awaiting_approval", "requester")
    assert "`chekout`" in asked["review"][0]
    assert world.cluster.replicas("payments", "checkout") == 4
    assert statuses(say("yes")) == [("k8s.scale", "succeeded")]
    assert world.cluster.replicas("payments", "checkout") == 6


def test_undo_that_takes_back_the_scale_and_leaves_the_release_alone(world, say):
    image = world.cluster.container("payments", "checkout")["image"]
    say("scale checkout to 6")
    assert "Applied" in say("did it work?")["reply"]
    ticket = say("undo that")
    undo = ticket["actions"][-1]
    assert (undo["name"], undo["waits_for"]) == ("k8s.scale", "approver")
    world.approver.approve(undo)
    world.settled(ticket)
    assert world.cluster.replicas("payments", "checkout") == 4
    assert world.cluster.container("payments", "checkout")["image"] == image


def test_steps_are_added_and_withdrawn_one_by_one(world, say):
    world.admin.set_mode("copilot")
    say("restart booking-api")
    say("also scale checkout to 6")
    assert statuses(say("forget the restart")) == [
        ("k8s.restart", "skipped"),
        ("k8s.scale", "awaiting_approval"),
    ]
    stopped = say("never mind")
    assert (statuses(stopped)[1], bool(stopped["reply"])) == (("k8s.scale", "skipped"), True)
    assert world.cluster.replicas("payments", "checkout") == 4


def test_the_last_request_is_repeated_elsewhere_once_it_is_confirmed(world, say):
    say("scale search-api in flights to 5")
    assert say("same in hotels")["actions"][-1]["waits_for"] == "requester"
    assert world.cluster.replicas("hotels", "search-api") == 3
    say("yes")
    assert world.cluster.replicas("hotels", "search-api") == 5


def test_an_offered_fix_names_its_container_and_runs_as_offered(world, say, namespace):
    limits = {"resources": {"limits": {"memory": "64Mi"}}}
    world.cluster.make("Deployment", namespace, "media", container={"name": "encoder", **limits})
    uploader = {"name": "uploader", "image": "registry.example/uploader:1", **limits}
    fault = {"sandbox.interlock.dev/state": "oom", "sandbox.interlock.dev/container": "encoder"}
    template = {"metadata": {"annotations": fault}, "spec": {"containers": [uploader]}}
    world.cluster.patch("Deployment", namespace, "media", {"spec": {"template": template}}, "strategic-merge")
    fix = f"set the memory limit of the encoder container of media in {namespace} to 128Mi"
    eventually(lambda: fix in say(f"why is media in {namespace} crashing?")["reply"])

    world.admin.set_mode("dry_run")
    (pasted,) = world.requester.ask(fix)["actions"]
    world.admin.set_mode("auto")
    (accepted,) = say("do it")["actions"]
    assert (accepted["args"], accepted["waits_for"]) == (pasted["args"], "requester")
    say("yes")
    containers = world.cluster.get("Deployment", namespace, "media")["spec"]["template"]["spec"]["containers"]
    assert {c["name"]: c["resources"]["limits"]["memory"] for c in containers} == {
        "encoder": "128Mi",
        "uploader": "64Mi",
    }


def test_a_healthy_workload_answers_whether_anything_is_wrong(say):
    assert say("is anything wrong with checkout?")["status"] == "resolved"


def test_a_rollback_of_a_change_of_configuration_leaves_the_image_alone(world, say):
    image = world.cluster.container("payments", "checkout")["image"]
    world.cluster.set_container("payments", "checkout", env=[{"name": "DB_POOL", "value": "2"}])
    world.cluster.rolled_out("Deployment", "payments", "checkout")
    ticket = say("roll back checkout")
    assert [action["name"] for action in ticket["actions"]] == ["k8s.undo_rollout"]
    assert "DB_POOL" in ticket["reply"]
    assert world.cluster.container("payments", "checkout")["image"] == image


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("how much memory is checkout really using?", "4 of 4 replicas"),
        ("why is checkout slow?", "4 of 4 replicas"),
    ],
)
def test_what_was_not_answered_goes_to_a_person_with_what_was_found(say, text, found):
    ticket = say(text)
    assert ticket["status"] == "escalated"
    assert found in ticket["reply"]
