"""One suite for both engines, through the whole product. The LLM engine talks to a scripted server."""

import pytest

from tests.brain.scripted_model import ScriptedModel, proposal, reads_as

CHECKOUT = {"namespace": "payments", "name": "checkout"}
SEARCH = {"namespace": "flights", "name": "search-api"}
LOCK = "lock:nightly-reindex"
LIST_PODS = proposal("k8s.list", namespace="hotels")
WHICH_SEARCH = reads_as(proposal("k8s.restart", name="search-api"))


@pytest.fixture(scope="module", params=["embedded", "llm"])
def model(request, _product):
    with ScriptedModel() as model, pytest.MonkeyPatch.context() as environment:
        model.is_used = request.param == "llm"
        if model.is_used:
            for name, value in {"ENGINE": "llm", "LLM_BASE_URL": model.url, "LLM_MODEL": "scripted"}.items():
                environment.setenv(f"INTERLOCK_{name}", value)
            _product.sandbox.kill("brain")
            _product.sandbox.start("brain")
        yield model
        if model.is_used:
            _product.sandbox.kill("brain")  # the next reset starts an embedded one


@pytest.fixture
def ask(world, model):
    def ask(text, reading, thread=None):
        model.script(reading)
        ticket = world.requester.ask(text, thread=thread)
        assert bool(model.requests) == model.is_used
        return ticket

    return ask


def assert_plan(ticket, *writes):
    assert [action["name"] for action in ticket["actions"]] == [name for name, _ in writes], ticket["reply"]
    for action, (_, args) in zip(ticket["actions"], writes, strict=True):
        assert action["args"].items() >= args.items()


def test_questions_are_answered_from_the_real_stores(ask, world):
    every_pod = [pod["metadata"]["name"] for pod in world.cluster.list("Pod", "hotels")]
    for text, reading, mentions in [
        ("list all pods in hotels namespace", LIST_PODS, every_pod),
        (
            "list redis keys matching flight:fare:*",
            proposal("redis.list_keys", pattern="flight:fare:*"),
            ["flight:fare:RUH-CAI"],
        ),
        (
            "show the release history of booking-api",
            proposal("release.history", name="booking-api"),
            ["2.8.3", "2.9.1"],
        ),
        (
            "what is the memory limit of image-resizer?",
            proposal("k8s.describe", name="image-resizer"),
            ["64Mi"],
        ),
        ("why is checkin down?", proposal("diagnose", name="checkin"), ["ImagePullBackOff", "2.3.1"]),
        (
            "what is unhealthy in the cluster?",
            proposal("survey"),
            ["checkin", "ledger", "image-resizer", "nightly-reindex"],
        ),
    ]:
        ticket = ask(text, reads_as(reading))
        assert (ticket["status"], ticket["actions"]) == ("resolved", []), ticket["reply"]
        assert [name for name in mentions if f"`{name}`" not in ticket["reply"]] == [], ticket["reply"]


def test_amounts_are_resolved_against_the_live_target(ask):
    more = proposal("k8s.scale", [{"argument": "replicas", "plus": 2}], name="checkout")
    assert_plan(
        ask("add two more replicas to checkout", reads_as(more)), ("k8s.scale", {**CHECKOUT, "replicas": 6})
    )
    back = proposal("release.rollback", [{"argument": "version", "plus": -2}], name="checkout")
    assert_plan(
        ask("roll checkout back two releases", reads_as(back)), ("release.rollback", {"version": "4.1.0"})
    )


def test_a_compound_request_lands_in_its_order(ask, world):
    world.admin.set_mode("auto")
    reading = reads_as(
        proposal("redis.delete", keys=[LOCK]), proposal("k8s.scale", name="checkout", replicas=6)
    )
    ticket = ask(f"delete {LOCK}, then scale checkout to 6", reading)
    assert_plan(ticket, ("redis.delete", {"keys": [LOCK]}), ("k8s.scale", CHECKOUT))
    assert (world.redis.exists(LOCK), world.cluster.replicas("payments", "checkout")) == (0, 6)


def test_an_ambiguous_name_is_asked_about_and_the_answer_resumes(ask, model):
    thread = f"which-{model.url}"
    asked = ask("restart search-api", WHICH_SEARCH, thread)
    assert asked["status"] == "needs_info"
    assert "`hotels`" in asked["reply"]
    ticket = ask("the flights one", reads_as(proposal("k8s.restart", **SEARCH), verdict="answer"), thread)
    assert_plan(ticket, ("k8s.restart", SEARCH))


def test_a_new_topic_drops_the_question(ask, model):
    thread = f"topic-{model.url}"
    ask("restart search-api", WHICH_SEARCH, thread)
    ticket = ask("list all pods in hotels namespace", reads_as(LIST_PODS), thread)
    assert (ticket["status"], ticket["actions"]) == ("resolved", [])


def test_never_mind_withdraws_a_waiting_write(ask, world, model):
    thread = f"never-mind-{model.url}"
    world.admin.set_mode("copilot")
    ask("scale checkout to 6", reads_as(proposal("k8s.scale", name="checkout", replicas=6)), thread)
    ticket = ask("never mind", reads_as(verdict="retraction"), thread)
    assert [action["status"] for action in ticket["actions"]] == ["skipped"]
    assert world.cluster.replicas("payments", "checkout") == 4


def test_a_model_points_at_a_time_and_cannot_leave_it_out(ask):
    text = "restart checkout in 3 hours"
    [write] = ask(text, reads_as(proposal("k8s.restart", name="checkout", when="in 3 hours")))["actions"]
    assert write["run_at"]
    for invented in ({}, {"when": "in 5 minutes"}):
        ticket = ask(text, reads_as(proposal("k8s.restart", name="checkout", **invented)))
        assert ticket["status"] == "escalated" or "Set for" in ticket["reply"]
        assert all(action["run_at"] >= write["run_at"] for action in ticket["actions"])


def test_what_is_not_our_job_or_not_for_now_goes_to_a_person(ask):
    for text, verdict, why in [
        ("my office key card expired", "out_of_scope", "not something that I can do"),
        ("restart checkout after the sale", "later", "another time"),
    ]:
        ticket = ask(text, reads_as(verdict=verdict))
        assert (ticket["status"], ticket["actions"]) == ("escalated", [])
        assert why in ticket["reply"]
