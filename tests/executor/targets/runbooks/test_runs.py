"""Runbooks through the HTTP API, on real targets. A typed request needs no brain."""

from contextlib import closing

import pytest
import yaml

from interlock_sandbox.parts import interlock
from interlock_sandbox.parts.redis import connect
from interlock_sandbox.sandbox import SERVICES
from tests.support.world import World

NAMED = {"name": "named", "actions": ["runbook.run", "k8s.run_task"], "effect": "auto"}
RUNBOOK = """\
name: unblock
summary: Let a partner back in.
parameters:
  partner: {pattern: '\\S+', example: acme}
  space: {pattern: "test-[a-f0-9]+"}
steps:
  - {name: redis.delete, args: {keys: ["limit:{partner}"]}}
  - {name: k8s.restart, args: {namespace: "{space}", name: app}}
  - name: k8s.run_task
    args: {namespace: "{space}", name: app, command: [bin/notify], env: {PARTNER: "{partner}"}}
"""


@pytest.fixture(scope="module")
def product(sandbox, cluster):
    state = sandbox.up([*SERVICES, "executor"])
    file = state.runbooks / "unblock.yaml"
    file.write_text(RUNBOOK)
    with connect(state) as redis, closing(World(sandbox, cluster, redis)) as product:
        product.admin.set_mode("auto")
        yield product
        product.admin.set_mode("dry_run")
    file.unlink()
    interlock.restore_policy(state)
    sandbox.reset_targets()


@pytest.fixture
def run(product, namespace):
    def run(*rules, script=None, partner="acme", **policy):
        product.cluster.make("Deployment", namespace, "app", script=script, wait=False)
        product.redis.set(f"limit:{partner}", 1)
        product.state.policy.write_text(yaml.safe_dump({"default": "auto", "rules": [*rules], **policy}))
        parameters = {"partner": partner, "space": namespace}
        return product.requester.do("runbook.run", name="unblock", parameters=parameters)

    return run


def ended(product, ticket, eventually):
    return eventually(
        lambda: (found := product.settled(ticket))["actions"][-1]["verified"] is not None and found
    )


def test_steps_run_in_turn_and_a_tasks_log_is_shown(product, run, namespace, eventually):
    ticket = ended(product, run(NAMED, script={"log": "told them"}, partner="$(HOME)"), eventually)

    assert [(a["name"], a["status"], a["runbook"]) for a in ticket["actions"]] == [
        (name, "succeeded", "unblock") for name in ("redis.delete", "k8s.restart", "k8s.run_task")
    ]
    assert ticket["status"] == "resolved"
    assert "Let a partner back in." in ticket["reply"] and "told them" in ticket["reply"]
    assert not product.redis.exists("limit:$(HOME)")
    [job] = product.cluster.list("Job", namespace)
    [container] = job["spec"]["template"]["spec"]["containers"]
    assert container["env"] == [{"name": "PARTNER", "value": "$$(HOME)"}]
    assert not job["metadata"].get("finalizers")
    assert ticket["actions"][0]["undoable"]


def test_a_limit_on_logs_holds_for_a_tasks_log(product, run, eventually):
    reads = [{"name": "no-logs", "actions": ["k8s.logs"]}]
    ticket = ended(product, run(NAMED, script={"log": "told them"}, reads=reads), eventually)

    assert ticket["actions"][-1]["verified"] and "no-logs" in ticket["reply"]
    assert "told them" not in str(ticket) + product.admin.get("/api/v1/audit").text


@pytest.mark.parametrize(
    ("rules", "statuses", "rule"),
    [
        ([], ["awaiting_approval"] * 3, "new-action"),
        ([NAMED | {"runbooks": ["another"]}], ["awaiting_approval"] * 3, "new-action"),
        (
            [NAMED, {"name": "no", "key_prefixes": ["limit:"], "effect": "deny"}],
            ["denied", "skipped", "skipped"],
            "no",
        ),
        ([NAMED, {"name": "no", "actions": ["runbook.*"], "effect": "deny"}], ["denied"] * 3, "no"),
        (
            [NAMED, {"name": "no", "runbooks": ["un*"], "namespaces": ["test-*"], "effect": "deny"}],
            ["skipped", "denied", "denied"],
            "named",
        ),
    ],
)
def test_the_policy_judges_the_runbook_and_each_step(rules, statuses, rule, product, run, namespace):
    actions = run(*rules)["actions"]

    assert [action["status"] for action in actions] == statuses
    assert actions[0]["rule"] in (rule, "default")
    assert product.redis.exists("limit:acme") and not product.cluster.list("Job", namespace)


def test_a_freeze_on_runbooks_holds_at_the_claim(product, run):
    ticket = run()
    freeze = {"name": "frozen", "actions": ["runbook.run"], "timezone": "UTC"}
    product.state.policy.write_text(yaml.safe_dump({"default": "auto", "freezes": [freeze]}))

    product.approver.approve(ticket["actions"][0])

    assert product.settled(ticket)["actions"][0]["status"] == "denied"
    assert product.redis.exists("limit:acme")


@pytest.mark.parametrize(
    ("name", "args", "why"),
    [
        ("k8s.run_task", {"namespace": "payments", "name": "checkout", "command": ["sh"]}, "Only a runbook"),
        ("runbook.run", {"name": "unblok"}, "Did you mean 'unblock'"),
        ("runbook.run", {"name": "unblock", "parameters": {"partner": "a b"}}, "such as `acme`"),
    ],
)
def test_a_bad_request_is_turned_down_at_once(name, args, why, product):
    response = product.admin.post("/api/v1/tickets", json={"actions": [{"name": name, "args": args}]})
    assert response.status_code == 422 and why in response.json()["detail"]


def test_a_runbook_is_hidden_with_what_its_steps_name(product):
    reads = [{"name": "private", "key_prefixes": ["limit:"]}]
    for policy, shown in ({}, True), ({"reads": reads}, False):
        product.state.policy.write_text(yaml.safe_dump({"default": "auto", **policy}))
        for read, args in ("runbook.list", {}), ("inventory.find", {"text": "hello"}):
            found = product.requester.post(f"/api/v1/reads/{read}", json=args).json()["runbooks"]
            assert ("unblock" in [runbook["name"] for runbook in found]) == shown


def test_the_doctor_names_a_broken_file(product):
    broken = product.state.runbooks / "broken.yaml"
    broken.write_text("name: broken\nsteps:\n  - name: k8s.reboot\n")
    try:
        assert "broken.yaml, line 3" in product.viewer.get("/api/v1/doctor").text
    finally:
        broken.unlink()
