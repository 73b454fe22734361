"""What a pod would meet when it is made, and what a webhook does to a write."""

import pytest

from interlock_executor.domain.errors import PartlyApplied, Refused
from interlock_executor.targets.kubernetes.writes import admission, drain
from tests.executor.targets.kubernetes.writes.cases import make_cronjob, make_node
from tests.executor.targets.kubernetes.writes.webhook import admission_webhook
from tests.support.cluster import pod_template

SIZE = {"resources": {"limits": {"memory": "512Mi"}, "requests": {"memory": "256Mi"}}}


@pytest.fixture
def app(namespace):
    return {"namespace": namespace, "name": "app"}


@pytest.fixture
def quota(cluster, namespace, eventually):
    def make(hard, **spec):
        metadata = {"namespace": namespace, "name": "share"}
        cluster.create({"kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard, **spec}})
        eventually(lambda: cluster.get("ResourceQuota", namespace, "share")["status"].get("used"))

    return make


@pytest.mark.parametrize(
    ("entry", "refused", "fits"),
    [
        ({"max": {"memory": "1Gi"}}, {"memory_limit": "2Gi"}, {"memory_limit": "1Gi"}),
        ({"min": {"memory": "128Mi"}}, {"memory_request": "64Mi"}, {"memory_request": "128Mi"}),
        ({"maxLimitRequestRatio": {"memory": "3"}}, {"memory_limit": "1Gi"}, {"memory_limit": "768Mi"}),
        ({"default": {"cpu": "500m"}}, {"cpu_request": "1"}, {"cpu_request": "500m"}),
        ({"type": "Pod", "max": {"memory": "1Gi"}}, {"memory_limit": "none"}, {"memory_limit": "1Gi"}),
    ],
)
async def test_a_limit_range_refuses_in_the_preview(entry, refused, fits, cluster, namespace, writes, app):
    before = cluster.make("Deployment", namespace, "app", container=SIZE)
    limits = {"limits": [{"type": "Container", **entry}]}
    cluster.create(
        {"kind": "LimitRange", "metadata": {"namespace": namespace, "name": "most"}, "spec": limits}
    )

    with pytest.raises(Refused, match="LimitRange `most`"):
        await writes.do("k8s.set_resources", **app, **refused)

    assert cluster.get("Deployment", namespace, "app")["spec"] == before["spec"]
    assert (await (await writes.do("k8s.set_resources", **app, **fits)).health()).state == "healthy"


def test_a_quota_whose_status_lags_still_counts_the_workloads_own_pods():
    template = pod_template("app", container=SIZE)
    new = admission.NewPods({"kind": "Deployment", "spec": {"template": template}}, 3)
    lagging = {"spec": {"hard": {"limits.memory": "1Gi"}}, "status": {"used": {"limits.memory": "0"}}}

    assert list(admission._quota_faults(lagging, new, [template["spec"]], []))


async def test_a_quota_counts_the_pods_that_a_write_adds_or_replaces(cluster, namespace, writes, app, quota):
    cluster.make("Deployment", namespace, "app", 2, container=SIZE)
    make_cronjob(cluster, namespace, "unsized")
    quota({"limits.memory": "1Gi"})

    for action, args in (
        ("k8s.scale", {"replicas": 3}),
        ("k8s.set_resources", {"memory_limit": "600Mi"}),
        ("k8s.set_resources", {"memory_limit": "none"}),
        ("k8s.restart", {}),  # no room for the first new pod
        ("k8s.run_job", {"name": "unsized"}),
    ):
        with pytest.raises(Refused, match="ResourceQuota `share`"):
            await writes.plan(action, **app | args)

    await writes.plan("k8s.scale", **app, replicas=1)
    cluster.patch(
        "Deployment", namespace, "app", {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}}
    )
    await writes.plan("k8s.restart", **app)


async def test_a_healthy_pod_that_could_not_be_replaced_is_not_evicted(cluster, namespace, writes, quota):
    cluster.make("StatefulSet", namespace, "db")
    quota({"limits.memory": "1Gi"})

    with pytest.raises(Refused, match="ResourceQuota `share`"):
        await writes.do("k8s.delete_pod", namespace=namespace, name="db-0")

    assert cluster.pods(namespace, "db")


async def test_a_quota_of_another_scope_refuses_nothing(cluster, namespace, writes, app, quota):
    cluster.make("Deployment", namespace, "app", 0, container=SIZE)
    quota({"pods": "0"}, scopes=["BestEffort"])

    assert (await (await writes.do("k8s.scale", **app, replicas=1)).health()).state == "healthy"


async def test_a_webhooks_rounding_is_previewed_and_is_no_revert(cluster, services, namespace, writes, app):
    def round_up(request):
        if request["object"]["spec"]["replicas"] != 3:
            return {}
        return {"patch": [{"op": "replace", "path": "/spec/replicas", "value": 4}]}

    cluster.make("Deployment", namespace, "app")
    rule = {"apiGroups": ["apps"], "resources": ["deployments"], "operations": ["UPDATE"]}

    def probe():
        cluster.scale(namespace, "app", 1)

    with admission_webhook(cluster, services, namespace, rule, round_up, probe):
        write = await writes.do("k8s.scale", **app, replicas=3)

    assert "replicas is `4`, not `3`" in write.warnings
    assert (await write.health()).state == "healthy"
    assert cluster.replicas(namespace, "app") == 4


async def test_a_drain_is_refused_if_a_pod_could_not_be_replaced(cluster, namespace, writes):
    make_node(cluster, namespace)
    cluster.make("Deployment", namespace, "app", container=SIZE, nodeName=namespace)
    limits = {"limits": [{"type": "Container", "max": {"memory": "300Mi"}}]}
    cluster.create(
        {"kind": "LimitRange", "metadata": {"namespace": namespace, "name": "most"}, "spec": limits}
    )

    with pytest.raises(Refused, match=r"Deployment `app`.*LimitRange `most`"):
        await writes.do("k8s.drain", node=namespace)

    assert cluster.pods(namespace, "app") and not cluster.get("Node", None, namespace)["spec"].get(
        "unschedulable"
    )


async def test_a_drain_tries_again_goes_on_and_names_what_a_webhook_keeps(
    cluster, services, namespace, writes, monkeypatch
):
    monkeypatch.setattr(drain, "EVICTION_TIMEOUT", 3)
    answers = {
        "a-held": [429] * 99,
        "b-broken": [500] * 99,
        "c-denied": [403] * 99,
        "d-later": [429],
        "e-free": [],
    }

    def guard(request):
        codes = [] if request["dryRun"] else answers[request["name"]]
        return {"allowed": False, "status": {"code": codes.pop(), "message": "not now"}} if codes else {}

    def probe():
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "e-free"}}
        cluster.request(
            "POST", cluster.path("Pod", namespace, "e-free/eviction"), json=eviction, params={"dryRun": "All"}
        )

    make_node(cluster, namespace)
    for name in answers:
        cluster.make_pod(namespace, name, nodeName=namespace)
    rule = {"apiGroups": [""], "resources": ["pods/eviction"], "operations": ["CREATE"]}

    with (
        admission_webhook(cluster, services, namespace, rule, guard, probe),
        pytest.raises(PartlyApplied) as end,
    ):
        await writes.do("k8s.drain", node=namespace)

    left = [name for name in answers if cluster.pods(namespace, name)]
    assert left == ["a-held", "b-broken", "c-denied"]
    assert all(words in str(end.value) for words in [*left, "2 of 5 pods", "not now"])
