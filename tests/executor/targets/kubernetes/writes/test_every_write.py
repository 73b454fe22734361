"""The promises of a write, for the whole catalogue, through the HTTP API and on real targets."""

from contextlib import closing

import pytest

from interlock_contracts.catalogue import WRITES, askable_writes
from interlock_sandbox.parts.redis import connect
from interlock_sandbox.sandbox import SERVICES
from tests.executor.targets.kubernetes.writes.cases import CASES
from tests.support.world import World

ASKABLE = [name for name in askable_writes() if name != "runbook.run"]  # It has tests of its own.


@pytest.fixture(scope="module")
def product(sandbox, cluster):
    """A typed write needs no brain. Every case has targets of its own, so there is no reset between them."""
    state = sandbox.up([*SERVICES, "executor"])
    with connect(state) as redis, closing(World(sandbox, cluster, redis)) as product:
        yield product
        product.admin.set_mode("dry_run")
    sandbox.reset_targets()


@pytest.fixture
def make(product, namespace):
    return lambda name: CASES[name](product.cluster, product.redis, namespace)


def approved(product, ticket):
    """The latest action, once it has been approved and has ended."""
    action = ticket["actions"][-1]
    assert action["status"] == "awaiting_approval", action
    product.approver.approve(action)
    return product.settled(ticket)["actions"][-1]


def undone(product, ticket, action):
    response = product.approver.post(f"/api/v1/actions/{action['id']}/undo")
    assert response.is_success, response.text
    return approved(product, product.settled(ticket))


def verdict(product, ticket, eventually):
    def checked():
        found = product.settled(ticket)
        return found["actions"][-1]["verified"] is not None and found

    return eventually(checked)


@pytest.mark.parametrize("name", ASKABLE)
def test_a_write_is_previewed_survives_a_status_change_applies_once_and_is_undone(
    name, product, make, eventually
):
    case = make(name)
    if name == "k8s.run_job":  # or its Job would be gone before it is counted
        product.cluster.patch(
            "CronJob", case.args["namespace"], "app", {"spec": {"successfulJobsHistoryLimit": 1}}
        )
    before, untouched = case.look(), case.trace()

    product.admin.set_mode("dry_run")
    [previewed] = product.requester.do(name, **case.args)["actions"]
    product.admin.set_mode("copilot")
    ticket = product.requester.do(name, **case.args)
    assert previewed["status"] == "previewed", previewed
    assert previewed["preview"]["changes"]
    assert case.trace() == untouched

    case.move_status()
    action = approved(product, ticket)
    assert action["status"] == "succeeded", action
    assert product.approver.post(f"/api/v1/actions/{action['id']}/approve").status_code == 409
    eventually(lambda: case.after(case.look()))

    if WRITES[name].undo:
        assert undone(product, ticket, action)["status"] == "succeeded"
        assert case.look() == before
    else:
        assert product.approver.post(f"/api/v1/actions/{action['id']}/undo").status_code == 409


@pytest.mark.parametrize("name", ASKABLE)
def test_a_write_goes_stale_when_its_basis_moves(name, product, make):
    case = make(name)
    product.admin.set_mode("copilot")
    ticket = product.requester.do(name, **case.args)

    case.move_basis()
    moved = case.look()

    assert approved(product, ticket)["status"] == "stale"
    assert product.settled(ticket)["status"] == "escalated"
    assert ticket["actions"][0]["id"] not in str(case.trace())
    assert case.look() == moved


def test_a_pattern_deletes_only_the_keys_that_were_previewed(product, make):
    case = make("redis.delete_matching")
    product.admin.set_mode("copilot")
    ticket = product.requester.do("redis.delete_matching", **case.args)
    late = case.args["pattern"].replace("*", "late")
    product.redis.set(late, "1")

    assert approved(product, ticket)["status"] == "succeeded"
    assert case.after(case.look())
    assert product.redis.exists(late)


def test_a_change_that_turns_out_unhealthy_escalates_and_its_undo_heals(product, namespace, eventually):
    product.cluster.make("Deployment", namespace, "app", 2, image="registry.example/checkin:2.3.1")
    product.admin.set_mode("auto")

    ticket = product.requester.do("k8s.set_image", namespace=namespace, name="app", tag="2.4.0")

    ticket = verdict(product, ticket, eventually)
    [action] = ticket["actions"]
    assert (ticket["status"], action["status"], action["verified"]) == ("escalated", "succeeded", False)
    assert "ImagePullBackOff" in ticket["reply"]
    assert "undo" in ticket["reply"].lower()
    undone(product, ticket, action)
    assert verdict(product, ticket, eventually)["actions"][-1]["verified"] is True


def test_a_change_that_is_reverted_escalates(product, make, namespace, eventually):
    case = make("k8s.scale")
    product.admin.set_mode("auto")
    ticket = product.requester.do("k8s.scale", **case.args)

    product.cluster.scale(namespace, "app", 2)

    eventually(lambda: product.settled(ticket)["status"] == "escalated")
    assert "reverted" in product.settled(ticket)["reply"]


@pytest.mark.parametrize(
    ("name", "args", "advice"),
    [
        ("k8s.scale", {"namespace": "hotels", "name": "pricing-worker", "replicas": 5}, "`min_replicas=5`"),
        (
            "k8s.scale",
            {"namespace": "flights", "name": "seat-map", "replicas": 5},
            '{"spec": {"replicas": 5}}',
        ),
        ("release.rollback", {"namespace": "flights", "name": "seat-map"}, "registry.example/seat-map:1.1.0"),
    ],
)
def test_what_a_controller_owns_is_denied_with_the_way_that_works(name, args, advice, product):
    before = product.cluster.get("Deployment", args["namespace"], args["name"])["spec"]
    product.admin.set_mode("auto")

    [action] = product.requester.do(name, **args)["actions"]

    assert action["status"] == "denied"
    assert advice in action["reason"]
    assert product.cluster.get("Deployment", args["namespace"], args["name"])["spec"] == before
