"""The reads that answer one question each, and the filters of a list."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_contracts.actions.kubernetes import ListObjects
from interlock_executor.domain.errors import NotFound, Refused
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.targets.environments import EnvironmentSettings
from interlock_executor.targets.kubernetes.images import Image
from interlock_executor.targets.kubernetes.questions.placement import one_to_a_node, why_not
from interlock_executor.targets.kubernetes.questions.search import has_image, has_tag
from interlock_executor.targets.kubernetes.selectors import parsed_selector, selects
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from tests.executor.targets.kubernetes.writes.cases import make_node
from tests.support.built_in import REGISTRY, parse
from tests.support.waiting import eventually


@pytest.fixture
async def reading(services, start_reading):
    travel = {"travel": EnvironmentSettings(aliases=["trips"], namespaces=["hotels", "flights"])}
    return await start_reading(
        travel, sandbox=ClusterSettings(kubeconfig=services.executor_kubeconfig)
    ).synced()


def without(namespace, read, result):
    policy = parse(f"default: auto\nreads: [{{name: one, actions: [k8s.list], namespaces: [{namespace}]}}]")
    return REGISTRY.readers[read].withhold(
        result, ReadAccess(policy, read, [Identity(name="bo", role="requester")])
    )


async def test_a_list_counts_by_label_status_and_environment(reading):
    async def total(**args):
        return (await reading("k8s.list", **args)).total

    assert await total(labels="app=search-api") == 5
    assert await total(labels="app=search-api", namespace="flights") == 2
    assert await total(labels="app,app!=checkout", namespace="payments") == 2
    assert await total(status="pending", namespace="payments") == 1
    assert await total(status="!Running", namespace="payments") == 1
    assert await total(status="OOMKilled") == 1
    assert await total(kind="deployments", environment="trips") == 8
    listing = await reading("k8s.list", labels="app=search-api")
    assert (listing.statuses, without("flights", "k8s.list", listing).statuses) == (
        {"Running": 5},
        {"Running": 3},
    )
    with pytest.raises(Refused, match="no environment `moon`"):
        await total(environment="moon")


_WORDS = st.sampled_from(["a", "b", "x.io/c"])
_TERMS = st.tuples(_WORDS, st.sampled_from(["=", "==", "!=", "", "!"]), st.sampled_from(["1", "2", ""]))


@settings(derandomize=True, deadline=None)
@given(st.lists(_TERMS, min_size=1, max_size=3), st.dictionaries(_WORDS, st.sampled_from(["1", "2", ""])))
def test_a_selector_means_what_kubectl_means(terms, labels):
    text = ",".join(
        f"{sign}{key}" if sign in ("", "!") else f"{key}{sign}{value}" for key, sign, value in terms
    )
    holds = (
        (key in labels if sign in ("", "!") else labels.get(key) == value) != sign.startswith("!")
        for key, sign, value in terms
    )
    assert selects(parsed_selector(ListObjects(labels=text).labels), labels) == all(holds)


@pytest.mark.parametrize(
    ("fits", "image", "yes", "no"),
    [
        (has_tag, "r.example/web:v1.2-alpine", "1.2 v1.2 alpine", "1 1.20 2 web latest"),
        (has_tag, "r.example:5000/web", "latest", "5000"),
        (has_tag, "web:main-8f3a2c1d9@sha256:9be1c04aa", "8f3a2c1 sha256:9be1c04 main", "8f3a2c2"),
        (
            has_image,
            "redis:7.2.4",
            "redis redis:7 docker.io docker.io/library/redis 7.2.4",
            "red redis:6 7.2",
        ),
        (has_image, "gcr.io/istio/proxyv2:1.19.3", "istio/proxyv2:1.19 gcr.io", "docker.io proxyv2:1.1"),
    ],
)
def test_an_image_is_matched_by_whole_words(fits, image, yes, no):
    assert [text for text in f"{yes} {no}".split() if fits(Image.parse(image), text)] == yes.split()


async def test_a_search_finds_templates_and_the_pods_that_a_rollout_has_left(reading, cluster, namespace):
    env = {"env": [{"name": "MODE", "value": "hunted"}], "envFrom": [{"secretRef": {"name": "keys"}}]}
    cluster.make("Deployment", namespace, "idle", 0, container=env)
    cluster.make("Deployment", namespace, "web", image="registry.example/web:old")
    cluster.patch("Deployment", namespace, "web", {"spec": {"paused": True}})
    cluster.set_container(namespace, "web", image="registry.example/web:new")

    async def found(text, **args):
        return [(m.name, m.only_in_pods) for m in (await reading("k8s.search", text=text, **args)).matches]

    assert (await found("new"), await found("old", by="tag")) == ([("web", False)], [("web", True)])
    assert await found("keys", by="reference") == await found("mode") == [("idle", False)]
    assert await found("hunted") == await found("new", environment="travel") == []
    both = await reading("k8s.search", text="search-api", by="name")
    assert [each.namespace for each in without("hotels", "k8s.search", both).matches] == ["flights"]
    with pytest.raises(NotFound, match="no namespace `hotles`"):
        await found("new", namespace="hotles")


async def test_a_comparison_pairs_workloads_whatever_their_registry(reading, cluster, namespace):
    limits = {"resources": {"limits": {"memory": "0.25Gi"}}}
    cluster.make(
        "Deployment", namespace, "checkout-staging", 0, image="other.example/checkout:4.2.1", container=limits
    )
    cluster.make("Deployment", namespace, "ledger", 0, image="registry.example/ledger:6.0.0")

    result = await reading("k8s.compare", left=namespace, right="sandbox/payments")

    checkout, ledger, refunds = result.workloads
    assert [checkout.differs(each) for each in ("image", "memory limit", "replicas")] == [False, False, True]
    assert ledger.values["image"] == ("ledger:6.0.0", "ledger:5.0.0")
    assert (refunds.left, refunds.right[0].name) == ([], "refund-worker")
    assert without("payments", "k8s.compare", result).cut
    namesakes = await reading("k8s.compare", left="travel", right="hotels", name="search-api")
    assert [(w.name, bool(w.right)) for w in namesakes.workloads] == [
        ("flights/search-api", False),
        ("hotels/search-api", True),
    ]


async def test_room_is_what_the_nodes_and_the_quota_leave(reading, cluster, namespace):
    make_node(cluster, namespace)
    try:
        cluster.patch("Node", None, namespace, {"metadata": {"labels": {"pool": namespace}}})
        sizes = {"cpu": "1", "memory": "1Gi", "pods": "99"}
        cluster.patch("Node", None, f"{namespace}/status", {"status": {"allocatable": sizes}})
        size = {"resources": {"requests": {"cpu": "100m"}}}
        there = {"nodeSelector": {"pool": namespace}, "tolerations": [{"operator": "Exists"}]}
        cluster.make("Deployment", namespace, "web", 2, container=size, **there)
        web = {"namespace": namespace, "name": "web"}

        room = await reading("k8s.capacity", replicas=12, **web)
        assert (room.wanted, room.fits, room.in_quota) == (10, 8, None)
        assert [node.limit for node in room.nodes] == ["cpu", *["node selector"] * 3]

        quota = {"metadata": {"namespace": namespace, "name": "team"}, "spec": {"hard": {"pods": "5"}}}
        cluster.create({"kind": "ResourceQuota", **quota})
        eventually(
            lambda: cluster.get("ResourceQuota", namespace, "team")["status"].get("used") == {"pods": "2"}
        )
        room = await reading("k8s.capacity", more=20, **web)
        assert (room.fits, room.quota) == (3, "team: pods")

        cluster.patch("Node", None, namespace, {"spec": {"unschedulable": True}})
        assert (await reading("k8s.capacity", **web)).fits == 0
    finally:
        cluster.delete("Node", None, namespace)
    assert (await reading("k8s.capacity", namespace="payments", name="ledger")).fits == 0
    assert (await reading("k8s.capacity", namespace="payments")).requests == {"cpu": "0.05", "memory": "32Mi"}


def _affinity(kind, terms):
    return {"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


def _on_zone(operator):
    expression = {"key": "zone", "operator": operator, "values": ["3"]}
    return _affinity("nodeAffinity", {"nodeSelectorTerms": [{"matchExpressions": [expression]}]})


@pytest.mark.parametrize(
    ("effect", "pod", "why"),
    [
        ("NoSchedule", {}, "taint gpu"),
        ("NoExecute", {"tolerations": [{"key": "gpu", "value": "no"}]}, "taint gpu"),
        ("NoSchedule", {"tolerations": [{"key": "gpu", "value": "yes"}]}, None),
        ("NoSchedule", {"tolerations": [{"operator": "Exists"}]}, None),
        ("PreferNoSchedule", _on_zone("In"), "node affinity"),
        ("PreferNoSchedule", _on_zone("Lt"), None),
    ],
)
def test_taints_and_affinity_rule_a_node_out(effect, pod, why):
    node = {
        "metadata": {"name": "n", "labels": {"zone": "2"}},
        "spec": {"taints": [{"key": "gpu", "value": "yes", "effect": effect}]},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    }
    assert why_not(node, pod) == why


def test_pods_that_keep_apart_go_one_to_a_node():
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}}
    spec = {"containers": [], **_affinity("podAntiAffinity", [term])}
    assert one_to_a_node({"metadata": {"labels": {"app": "web"}}, "spec": spec}) == "anti-affinity"
    assert one_to_a_node({"metadata": {"labels": {"app": "db"}}, "spec": spec}) is None
