"""Wherever an executor dies or loses its connection, the ledger tells the truth or says that it cannot."""

import asyncio
import json
import signal
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import yaml

from interlock_executor.pipeline.recovery import recover
from interlock_sandbox import certificates
from tests.chaos.fleet import Member, running
from tests.chaos.targets import CachedKey, made_again
from tests.executor.targets.kubernetes.writes.cases import make_cronjob
from tests.failures.proxy import Proxy
from tests.failures.support import audited, configure, delete, file_writes, scale, statuses
from tests.support.waiting import eventually
from tests.support.world import User

KEY = "hotel:price:1"
REAL_PATCH = rb"PATCH (?!\S*dryRun)"


@pytest.fixture(scope="module")
def _rig(sandbox, tmp_path_factory):
    """A rigged executor that reaches its targets through proxies."""
    state, folder = sandbox.state, tmp_path_factory.mktemp("rig")
    tls = certificates.client_context(state.certificates)
    with Proxy(state.port("apiserver"), tls) as kubernetes, Proxy(state.port("redis")) as redis:
        kubeconfig = yaml.safe_load(state.executor_kubeconfig.read_text())
        kubeconfig["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{kubernetes.port}"}
        (folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        config = yaml.safe_load(state.config.read_text())
        config["clusters"]["sandbox"]["kubeconfig"] = str(folder / "kubeconfig")
        config["redis"]["cache"]["url"] = state.redis_url.replace(
            f":{state.port('redis')}/", f":{redis.port}/"
        )
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        trap, script = folder / "trap", Path(__file__).with_name("rigged.py")
        executor = Member(
            state, "executor", script, INTERLOCK_CONFIG=str(folder / "config.yaml"), TRAP=str(trap)
        )
        yield SimpleNamespace(executor=executor, trap=trap, kubernetes=kubernetes, redis=redis)
        executor.kill()


@pytest.fixture
def rig(world, _rig):
    """It takes the place of the sandbox's executor, and keeps it from one test to the next."""
    _rig.trap.unlink(missing_ok=True)
    if "TRAP" not in psutil.Process(_rig.executor.process.pid).environ():
        _rig.executor.kill()
        _rig.executor.start()
    configure(world, "auto", lease_seconds=2)
    return _rig


@pytest.fixture
def deletions(world):
    """How often the key has been deleted. It is made again at once, so a second delete would show."""
    key = CachedKey(world.redis, KEY)
    world.redis.delete(KEY)
    with made_again(world.redis, key):
        yield lambda: key.reading() - 1


def set_trap(rig, step, number, writes=1):
    draft = rig.trap.with_suffix(".new")
    draft.write_text(json.dumps({"step": step, "writes": writes, "signal": number}))
    draft.replace(rig.trap)


def generation(world):
    return world.cluster.get("Deployment", "payments", "checkout")["metadata"]["generation"]


@pytest.mark.parametrize(
    ("step", "of_redis", "deleted"),
    [
        pytest.param("planned", "succeeded", 1, marks=pytest.mark.slow),
        ("delivered", "succeeded", 1),
        ("claimed", "succeeded", 1),
        ("about to send", "in_doubt", 0),
        ("sent", "in_doubt", 1),
        ("answered", "succeeded", 1),
        ("committed", "succeeded", 1),
    ],
)
def test_an_executor_killed_at_any_step_applies_each_write_at_most_once(
    world, rig, deletions, step, of_redis, deleted
):
    before = generation(world)
    set_trap(rig, step, signal.SIGKILL, writes=2)
    tickets = [file_writes(world.requester, write) for write in (scale(5), delete(KEY))]

    eventually(lambda: not rig.executor.process.pid)
    assert not rig.trap.exists()
    rig.executor.start()

    scaled, cleared = map(world.settled, tickets)
    assert (statuses(scaled), statuses(cleared)) == (["succeeded"], [of_redis])
    assert (world.cluster.replicas("payments", "checkout"), generation(world)) == (5, before + 1)
    assert deletions() == deleted
    assert len(audited(world, scaled["id"], "action.succeeded")) == 1


@pytest.mark.parametrize(("arrives", "requests"), [(True, 1), (False, 2)])
def test_a_kubernetes_write_whose_connection_is_cut_is_looked_up_and_only_then_resent(
    world, rig, arrives, requests
):
    before = generation(world)
    rig.kubernetes.cut(REAL_PATCH, arrives=arrives)

    ticket = world.settled(file_writes(world.requester, scale(5)))

    assert statuses(ticket) == ["succeeded"]
    assert (rig.kubernetes.seen, generation(world)) == (requests, before + 1)
    assert world.cluster.replicas("payments", "checkout") == 5


@pytest.mark.parametrize("arrives", [True, False])
def test_a_redis_write_whose_connection_is_cut_holds_its_target_until_a_person_resolves_it(
    world, rig, deletions, arrives
):
    rig.redis.cut(rb"UNLINK", arrives=arrives)

    ticket = world.settled(file_writes(world.requester, delete(KEY)))

    assert (ticket["status"], statuses(ticket)) == ("escalated", ["in_doubt"])
    second = file_writes(world.requester, delete(KEY))
    eventually(lambda: "in doubt" in world.viewer.get(f"/api/v1/tickets/{second}").json()["reply"])
    assert (rig.redis.seen, deletions()) == (1, arrives)

    found = world.approver.post(
        f"/api/v1/actions/{ticket['actions'][0]['id']}/resolve", json={"applied": arrives}
    )
    assert statuses(found.json()) == ["succeeded" if arrives else "failed"]
    assert statuses(world.settled(second)) == ["succeeded"]
    assert deletions() == arrives + 1


def test_the_step_after_one_in_doubt_is_still_owed_when_that_was_found_applied(world, rig):
    rig.redis.cut(rb"UNLINK", arrives=True)
    ticket = world.settled(file_writes(world.requester, delete(KEY), delete("hotel:price:2")))

    found = world.approver.post(
        f"/api/v1/actions/{ticket['actions'][0]['id']}/resolve", json={"applied": True}
    ).json()

    assert (found["status"], statuses(found)) == ("escalated", ["succeeded", "failed"])
    assert world.redis.exists("hotel:price:2")


def test_the_job_of_a_run_in_doubt_loses_its_finalizer_when_a_person_resolves_it(world, rig, namespace):
    make_cronjob(world.cluster, namespace, "report", {"state": "running"})
    set_trap(rig, "answered", signal.SIGKILL)
    run = {"name": "k8s.run_job", "args": {"namespace": namespace, "name": "report"}}
    ticket = file_writes(world.requester, run)
    eventually(lambda: not rig.executor.process.pid)
    asyncio.run(recover(world.state.database_url))
    rig.executor.start()
    [action] = world.settled(ticket)["actions"]
    assert (
        action["status"] == "in_doubt" and world.cluster.list("Job", namespace)[0]["metadata"]["finalizers"]
    )

    world.approver.post(f"/api/v1/actions/{action['id']}/resolve", json={"applied": True})

    assert "finalizers" not in world.cluster.list("Job", namespace)[0]["metadata"]


def test_a_frozen_executor_that_wakes_repeats_nothing_and_its_answer_ends_the_doubt(world, rig, deletions):
    before = generation(world)
    set_trap(rig, "about to send", signal.SIGSTOP, writes=2)
    tickets = [file_writes(world.requester, write) for write in (scale(5), delete(KEY))]
    eventually(lambda: not rig.trap.exists())

    with (
        running(Member(world.state, "executor-2")) as [other],
        User(other.url, world.state.tokens["viewer"]) as user,
    ):
        try:
            assert [statuses(user.settled(ticket)) for ticket in tickets] == [["succeeded"], ["in_doubt"]]
        finally:
            rig.executor.process.signal(signal.SIGCONT)
        [[_], [late]] = [eventually(lambda t=t: audited(world, t, "action.late_result")) for t in tickets]

    assert (generation(world), deletions()) == (before + 1, 1)
    assert (late["data"]["outcome"], statuses(world.settled(tickets[1]))) == ("applied", ["succeeded"])


def test_sigterm_finishes_the_writes_in_hand(world, rig, deletions):
    set_trap(rig, "about to send", signal.SIGTERM, writes=2)
    tickets = [file_writes(world.requester, write) for write in (scale(5), delete(KEY))]

    eventually(lambda: not rig.executor.process.pid)

    ended = world.sql("SELECT status FROM actions WHERE ticket_id = ANY(%s::uuid[])", [tickets])
    assert ended == [{"status": "succeeded"}] * 2
    assert (world.cluster.replicas("payments", "checkout"), deletions()) == (5, 1)
