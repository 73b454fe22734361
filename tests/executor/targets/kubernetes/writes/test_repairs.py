"""What is special to each repair. test_every_write.py and test_once.py hold them to the common promises."""

import pytest

from interlock_executor.domain.errors import NotFound, Refused
from tests.executor.targets.kubernetes.writes.cases import (
    make_claim,
    make_evicted_pod,
    make_job,
    make_quota,
    make_service,
)


async def test_a_probe_keeps_its_type_and_none_is_added(writes, cluster, namespace):
    container = {
        "livenessProbe": {"tcpSocket": {"port": "http"}},
        "ports": [{"name": "http", "containerPort": 80}],
    }
    cluster.make("Deployment", namespace, "app", container=container)
    app = {"namespace": namespace, "name": "app"}

    with pytest.raises(NotFound, match=r"no readiness probe .* It has `liveness`"):
        await writes.plan("k8s.set_probe", **app, probe="readiness", timeout_seconds=5)
    with pytest.raises(Refused, match="`tcpSocket`, which has no path"):
        await writes.plan("k8s.set_probe", **app, probe="liveness", path="/up")
    done = await writes.do("k8s.set_probe", **app, probe="Liveness", port="81")

    assert "declares `80` and `http`, and not `81`" in done.warnings
    assert cluster.container(namespace, "app")["livenessProbe"]["tcpSocket"] == {"port": 81}
    await writes.undo(done)
    assert cluster.container(namespace, "app")["livenessProbe"]["tcpSocket"] == {"port": "http"}


async def test_a_selector_that_fits_nothing_is_warned_of_and_unhealthy(writes, cluster, namespace):
    cluster.make("Deployment", namespace, "blue")
    make_service(cluster, namespace, "app", {"app": "blue"}, target="http")
    make_service(cluster, namespace, "outside", None)
    app = {"namespace": namespace, "name": "app"}

    with pytest.raises(Refused, match="selects no pods"):
        await writes.plan("k8s.set_selector", namespace=namespace, name="outside", selector={"app": "blue"})
    done = await writes.do("k8s.set_selector", **app, selector={"app": "bleu"})

    assert done.preview.summary.endswith("which selects no pod. Now it selects the pods of `blue`.")
    assert "would answer nothing" in done.warnings
    assert (await done.health()).state == "unhealthy"
    assert "no port named `http`" in (await writes.undo(done)).warnings


async def test_a_quota_under_its_use_warns_and_an_unknown_resource_is_refused(writes, cluster, namespace):
    make_service(cluster, namespace, "app", {"app": "app"})
    make_quota(cluster, namespace, "team", {"services": "5"})
    team = {"namespace": namespace, "name": "team"}

    assert (
        "`1` of `services` is in use"
        in (await writes.plan("k8s.set_quota", **team, hard={"services": 0})).warnings
    )
    with pytest.raises(Refused, match=r"limit\.memory"):
        await writes.plan("k8s.set_quota", **team, hard={"limit.memory": "1Gi"})


async def test_a_claim_only_grows_and_only_if_its_class_allows(writes, cluster, namespace):
    database = cluster.make("StatefulSet", namespace, "db", 0)["metadata"]
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": database["uid"]}
    make_claim(cluster, namespace, "data", ownerReferences=[owner | {"controller": True}])
    make_claim(cluster, namespace, "fixed", expandable=False)

    with pytest.raises(Refused, match="cannot shrink"):
        await writes.plan("k8s.resize_volume", namespace=namespace, name="data", size="10G")
    with pytest.raises(Refused, match="must support resize"):
        await writes.plan("k8s.resize_volume", namespace=namespace, name="fixed", size="20Gi")
    planned = await writes.plan("k8s.resize_volume", namespace=namespace, name="data", size="20Gi")

    assert planned.facts.owner is None
    assert "no undo" in planned.warnings


async def test_a_job_goes_by_its_cronjob_and_one_from_git_needs_approval(writes, cluster, namespace):
    make_job(cluster, namespace, "nightly-1", labels={"interlock.dev/cronjob": "nightly"})
    make_job(cluster, namespace, "migrate", labels={"kustomize.toolkit.fluxcd.io/name": "apps"})

    nightly = await writes.plan("k8s.delete_job", namespace=namespace, name="nightly-1")
    migrate = await writes.plan("k8s.delete_job", namespace=namespace, name="migrate")

    assert (nightly.assessment.target.get("name"), nightly.facts.owner) == ("nightly", None)
    assert "still running" in nightly.warnings
    assert not migrate.facts.owner.reverts and "may run it again" in migrate.warnings


async def test_only_the_failed_pods_that_were_previewed_go(writes, cluster, namespace):
    idle = await writes.plan("k8s.clean_pods", namespace=namespace)
    for name in ("first", "second"):
        make_evicted_pod(cluster, namespace, name)
    cluster.make_pod(namespace, "done", script={"state": "completed"}, restartPolicy="Never")
    planned = await writes.plan("k8s.clean_pods", namespace=namespace)
    make_evicted_pod(cluster, namespace, "late")
    cluster.delete("Pod", namespace, "first")

    assert await idle.handler.apply(idle.start()) is False
    await planned.apply()

    assert [change.path for change in planned.preview.changes] == ["pods[first]", "pods[second]"]
    assert [pod["metadata"]["name"] for pod in cluster.list("Pod", namespace)] == ["done", "late"]
    with pytest.raises(NotFound):
        await writes.plan("k8s.clean_pods", namespace="no-such-namespace")
