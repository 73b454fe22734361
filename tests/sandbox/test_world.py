"""The seeded world, and that a reset brings it back."""

import json

import pytest
import yaml

from interlock_sandbox.world.survey import holds


def reason(pod):
    return pod["status"]["containerStatuses"][0]["state"].get("waiting", {}).get("reason")


def picture(cluster):
    """What a user would see, without the names and ids that Kubernetes makes up."""
    kinds = (
        "Namespace",
        "Deployment",
        "ReplicaSet",
        "StatefulSet",
        "CronJob",
        "Service",
        "Secret",
        "ConfigMap",
    )
    return {
        "objects": sorted(
            (
                kind,
                item["metadata"].get("namespace", ""),
                item["metadata"]["name"],
                item.get("spec", {}).get("replicas"),
            )
            for kind in (*kinds, "HorizontalPodAutoscaler", "PodDisruptionBudget", "CustomResourceDefinition")
            for item in cluster.list(kind)
        ),
        "pods": sorted(
            (
                p["metadata"]["namespace"],
                p["spec"]["containers"][0]["image"],
                p["status"]["phase"],
                holds(p, "Ready"),
            )
            for p in cluster.list("Pod")
        ),
        "nodes": [(n["metadata"]["labels"], n["spec"], holds(n, "Ready")) for n in cluster.list("Node")],
        "warnings": sorted({e["reason"] for e in cluster.list("Event", fieldSelector="type=Warning")}),
    }


@pytest.fixture
def seeded(sandbox, cluster):
    sandbox.reset_targets()
    yield picture(cluster)
    sandbox.reset_targets()


def test_the_broken_workloads_are_broken_as_told(seeded, cluster):
    assert [reason(pod) for pod in cluster.pods("flights", "checkin")] == ["ImagePullBackOff"] * 2
    [resizer] = cluster.pods("hotels", "image-resizer")
    assert reason(resizer) == "CrashLoopBackOff"
    assert resizer["status"]["containerStatuses"][0]["lastState"]["terminated"]["reason"] == "OOMKilled"
    [ledger] = cluster.pods("payments", "ledger")
    [event] = cluster.list(
        "Event", "payments", fieldSelector=f"involvedObject.uid={ledger['metadata']['uid']}"
    )[:1]
    assert "Insufficient cpu" in event["message"]
    [job] = cluster.list("Job", "hotels")
    assert holds(job, "Failed")
    assert job["metadata"]["ownerReferences"][0]["name"] == "nightly-reindex"
    [run] = cluster.pods("hotels", "nightly-reindex")
    assert "lock:nightly-reindex is held" in cluster.log("hotels", run["metadata"]["name"])
    assert seeded["warnings"] == ["BackOff", "BackoffLimitExceeded", "Failed", "FailedScheduling"]


def test_replica_sets_hold_the_release_history(seeded, cluster):
    history = {
        item["metadata"]["annotations"]["deployment.kubernetes.io/revision"]: (
            item["spec"]["template"]["spec"]["containers"][0]["image"].rpartition(":")[2],
            item["spec"]["replicas"],
            item["metadata"]["ownerReferences"][0]["name"],
        )
        for item in cluster.list("ReplicaSet", "payments", labelSelector="app=checkout")
    }
    assert history == {
        "1": ("4.1.0", 0, "checkout"),
        "2": ("4.2.0", 0, "checkout"),
        "3": ("4.2.1", 4, "checkout"),
    }


def test_each_fault_has_its_cure(seeded, cluster, redis, eventually):
    cluster.set_container("flights", "checkin", image="registry.example/checkin:2.3.1")
    cluster.set_container("hotels", "image-resizer", resources={"limits": {"memory": "128Mi"}})
    redis.delete("lock:nightly-reindex")
    spec = cluster.get("CronJob", "hotels", "nightly-reindex")["spec"]["jobTemplate"]["spec"]
    cluster.create({"kind": "Job", "metadata": {"namespace": "hotels", "name": "again"}, "spec": spec})

    assert cluster.rolled_out("Deployment", "flights", "checkin")["status"]["readyReplicas"] == 2
    assert cluster.rolled_out("Deployment", "hotels", "image-resizer")["status"]["readyReplicas"] == 1
    eventually(lambda: holds(cluster.get("Job", "hotels", "again"), "Complete"))


def test_a_reset_undoes_what_users_added_changed_and_deleted(seeded, sandbox, cluster, redis, eventually):
    untouched = cluster.get("Deployment", "hotels", "booking-api")["metadata"]["uid"]
    theirs = cluster.make_namespace()
    cluster.make("Deployment", theirs, "web", 3)
    cluster.make("DaemonSet", "default", "agent")
    stuck = {"namespace": theirs, "name": "stuck", "finalizers": ["example.com/never"]}
    cluster.create({"kind": "ConfigMap", "metadata": stuck})
    cluster.create({"kind": "Secret", "metadata": {"namespace": "hotels", "name": "extra"}})
    cluster.scale("payments", "checkout", 9)
    cluster.set_container("hotels", "search-api", image="registry.example/search-api:8.0.0")
    cluster.patch(
        "Node", None, "node-1", {"metadata": {"labels": {"a": "b"}}, "spec": {"unschedulable": True}}
    )
    cluster.patch(
        "Node", None, "node-2/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    )
    cluster.delete("Namespace", None, "flights")
    cluster.delete("CronJob", "hotels", "nightly-reindex")
    cluster.delete("Pod", "hotels", "hotels-db-0")
    cluster.delete("HorizontalPodAutoscaler", "hotels", "pricing-worker")
    redis.set("mine", 1)
    redis.delete("lock:nightly-reindex", "queue:refunds")

    sandbox.reset_targets()

    assert picture(cluster) == seeded
    assert cluster.get("Deployment", "hotels", "booking-api")["metadata"]["uid"] == untouched
    assert (redis.dbsize(), redis.llen("queue:refunds"), redis.ttl("lock:nightly-reindex")) == (528, 1200, -1)


@pytest.mark.parametrize(
    ("verb", "group", "resource", "allowed"),
    [
        ("list", "", "pods", True),
        ("patch", "apps", "deployments", True),
        ("get", "", "secrets", False),
        ("delete", "apps", "deployments", False),
        ("create", "", "pods", False),
    ],
)
def test_the_executor_may_do_its_job_and_no_more(services, cluster, verb, group, resource, allowed):
    token = yaml.safe_load(services.executor_kubeconfig.read_text())["users"][0]["user"]["token"]
    review = cluster.request(
        "POST",
        "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        headers={"Authorization": f"Bearer {token}"},
        json={"spec": {"resourceAttributes": {"verb": verb, "group": group, "resource": resource}}},
    )
    assert review["status"]["allowed"] is allowed


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_nodes_have_room_for_5000_pods_and_a_reset_clears_them(seeded, sandbox, cluster):
    size = {"resources": {"requests": {"cpu": "50m", "memory": "32Mi"}}}
    cluster.make("Deployment", "hotels", "crowd", 5000, wait=False, container=size)
    cluster.rolled_out("Deployment", "hotels", "crowd", timeout=900)

    sandbox.reset_targets()

    assert picture(cluster) == seeded


@pytest.mark.slow
def test_a_sandbox_of_an_earlier_edition_is_left_as_it_is_until_a_reset(sandbox, cluster):
    def seeded():
        return cluster.get("Deployment", "payments", "refund-worker")["metadata"]["uid"]

    path, before = sandbox.dir / "data" / "seeded-cluster.json", seeded()
    path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "edition"}))

    sandbox.up(["kubernetes"])
    assert seeded() == before
    sandbox.reset_targets()
    assert seeded() != before
