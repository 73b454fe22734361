"""`k8s.undo_rollout` restores a whole pod template, and neither shows nor stores a credential in it."""

import pytest

from interlock_executor.domain.errors import NotFound, Refused
from tests.executor.targets.releases.test_last_rollout import KINDS, RESTART, App

CANARY = "canary-4471"


@pytest.fixture
def make(cluster, namespace):
    return lambda kind="Deployment": App(cluster, namespace, kind, {"name": "nginx", "image": "nginx:1"})


def pod_spec(app):
    return app.cluster.get(*app.address)["spec"]["template"]["spec"]


@pytest.mark.parametrize("kind", KINDS)
async def test_it_passes_over_a_restart_and_its_undo_rolls_forward(kind, make, writes):
    app = make(kind)
    app.roll_out(env=[{"name": "POOL", "value": "10"}, {"name": "DB_USER", "value": f"{CANARY}-a"}])
    good = pod_spec(app)
    app.roll_out("2", env=[{"name": "POOL", "value": "2"}, {"name": "DB_USER", "value": f"{CANARY}-b"}])
    app.roll_out(metadata=RESTART)
    bad = pod_spec(app)

    done = await writes.do("k8s.undo_rollout", **app.args)

    assert (done.args.revision, pod_spec(app)) == (2, good)
    assert (await done.health()).state == "healthy"
    shown = {
        change.path.rpartition("].")[2]: (change.before, change.after) for change in done.preview.changes
    }
    assert shown == {
        "env[POOL]": ("2", "10"),
        "env[DB_USER]": ("(not shown)", "(not shown)"),
        "image": ("registry.example/shop:2", "registry.example/shop:1"),
    }
    assert CANARY not in done.assessment.model_dump_json()
    await writes.undo(done)
    assert pod_spec(app) == bad


async def test_an_owners_advice_quotes_no_value(make, writes, cluster):
    app = make()
    app.roll_out(env=[{"name": "DB_USER", "value": CANARY}])
    app.roll_out("2")
    cluster.patch(*app.address, {"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}})

    planned = await writes.plan("k8s.undo_rollout", **app.args)

    assert planned.facts.owner.reverts
    assert CANARY not in planned.assessment.model_dump_json()


async def test_it_says_why_it_cannot_go_back(make, writes, cluster):
    app = make()
    with pytest.raises(Refused, match="no earlier revision"):
        await writes.plan("k8s.undo_rollout", **app.args)
    app.roll_out("2")
    with pytest.raises(NotFound, match="keeps `1` and `2`"):
        await writes.plan("k8s.undo_rollout", **app.args, revision=7)
    cluster.patch(*app.address, {"spec": {"paused": True}})
    with pytest.raises(Refused, match="paused"):
        await writes.plan("k8s.undo_rollout", **app.args)
