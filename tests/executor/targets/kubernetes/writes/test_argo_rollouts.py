"""Writes to an Argo Rollout. Its controller does not run here: the tests write its status."""

import pytest

from interlock_executor.domain.errors import Refused
from interlock_executor.domain.handler import Landed
from tests.support.custom_kinds import defined, make_rollout, report


@pytest.fixture(scope="module", autouse=True)
def _definition(cluster):
    with defined(cluster, "Rollout"):
        yield


async def test_a_rollout_is_scaled_and_never_the_deployment_behind_it(writes, cluster, namespace):
    make_rollout(cluster, namespace, "bff", template_from="bff")
    bff = {"namespace": namespace, "name": "bff"}

    done = await writes.do("k8s.scale", replicas=3, **bff)

    assert (cluster.replicas(namespace, "bff", "Rollout"), cluster.replicas(namespace, "bff")) == (3, 0)
    assert (await done.handler.verify(done.action)).state == "pending"
    report(cluster, namespace, "bff", "Paused")
    assert (await done.health()).state == "healthy"
    await writes.undo(done)
    assert cluster.replicas(namespace, "bff", "Rollout") == 2
    with pytest.raises(Refused, match="only lends its pod template"):
        await writes.plan("k8s.scale", kind="Deployment", replicas=3, **bff)
    with pytest.raises(Refused, match="is an Argo Rollout"):
        await writes.plan("k8s.set_image", tag="2", **bff)


@pytest.mark.parametrize("template_from", [None, "bff-template"])
async def test_a_rollout_is_restarted_once_and_keeps_its_template(
    writes,
    cluster,
    namespace,
    template_from,
):
    make_rollout(cluster, namespace, "bff", template_from=template_from)
    before = cluster.get("Rollout", namespace, "bff")["spec"]
    restart = await writes.plan("k8s.restart", namespace=namespace, name="bff")
    assert await restart.landed() is Landed.NO

    await restart.apply()
    after = cluster.get("Rollout", namespace, "bff")
    await restart.apply()

    assert cluster.get("Rollout", namespace, "bff") == after
    assert after["spec"] == before | {"restartAt": after["spec"]["restartAt"]}
    report(cluster, namespace, "bff")
    assert (await restart.handler.verify(restart.action)).state == "pending"
    report(cluster, namespace, "bff", restartedAt=after["spec"]["restartAt"])
    assert (await restart.health()).state == "healthy"
    report(cluster, namespace, "bff", "Degraded")
    assert (await restart.health()).state == "unhealthy"
