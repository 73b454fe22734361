import json
from typing import get_args

import pytest

from interlock_contracts.actions.kubernetes import Kind
from interlock_executor.domain.errors import NotFound
from interlock_executor.targets.kubernetes import reads
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.health import pod_is_healthy, pod_status
from interlock_executor.targets.kubernetes.kinds import RESOURCES
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from tests.support.cluster import pod_template

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def make(cluster, kind, namespace, name, **fields):
    return cluster.create({"kind": kind, "metadata": {"namespace": namespace, "name": name}, **fields})


def statuses(rows):
    return {(row.kind, row.name): (row.healthy, row.status) for row in rows}


async def test_a_list_has_every_pod_with_the_unhealthy_first(reading, cluster):
    listing = await reading("k8s.list", namespace="payments")

    pods = {pod["metadata"]["name"] for pod in cluster.list("Pod", "payments")}
    assert {row.name for row in listing.rows} == pods
    assert (listing.total, listing.unhealthy, listing.cut) == (6, 1, False)
    assert (listing.rows[0].owner, listing.rows[0].status) == ("ledger", "Pending")
    assert list(listing.rows[1].columns) == ["READY", "RESTARTS", "AGE", "IP", "NODE"]


async def test_a_cut_list_says_so_and_keeps_true_totals(reading, monkeypatch):
    monkeypatch.setattr(reads, "ROWS_SHOWN", 2)

    listing = await reading("k8s.list", namespace="payments")

    assert (len(listing.rows), listing.total, listing.cut) == (2, 6, True)
    assert not listing.rows[0].healthy


async def test_only_what_is_broken_is_unhealthy(reading):
    rows = []
    for kind in ("Deployment", "StatefulSet", "CronJob", "Service", "Node", "HorizontalPodAutoscaler"):
        rows += (await reading("k8s.list", kind=kind, unhealthy=True)).rows

    assert {(row.kind, row.name): row.status for row in rows} == {
        ("Deployment", "checkin"): "ImagePullBackOff",
        ("Deployment", "image-resizer"): "CrashLoopBackOff",
        ("Deployment", "ledger"): "Pending",
        ("CronJob", "nightly-reindex"): "LastJobFailed",
        **{("Service", name): "NoEndpoints" for name in ("checkin", "image-resizer", "ledger")},
    }


async def test_a_list_narrows_to_an_owner_or_a_node(reading):
    assert (await reading("k8s.list", owner="checkout")).total == 4
    assert (await reading("k8s.list", owner="nightly-reindex")).rows[0].status == "Error"
    assert (await reading("k8s.list", owner="hotels-db", kind="PodDisruptionBudget")).total == 1
    on_node = await reading("k8s.list", node="node-3")
    assert {row.columns["NODE"] for row in on_node.rows} == {"node-3"}
    assert (await reading("k8s.list", kind="StatefulSet", node="node-1")).total == 0


async def test_a_misspelt_namespace_is_an_error_and_not_an_empty_list(reading):
    with pytest.raises(NotFound, match="Closest: `hotels`"):
        await reading("k8s.list", namespace="hotles")


async def test_every_kind_is_listed_and_described(reading, cluster, namespace):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    volume = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadOnlyMany"], "hostPath": {"path": "/data"}}
    cluster.make("DaemonSet", namespace, "web", wait=False)
    make(cluster, "Ingress", namespace, "web", spec={"defaultBackend": backend})
    make(cluster, "NetworkPolicy", namespace, "web", spec={"podSelector": {}})
    make(cluster, "PersistentVolumeClaim", namespace, "web", spec=CLAIM)
    make(cluster, "ResourceQuota", namespace, "web", spec={"hard": {"services.loadbalancers": "0"}})
    make(cluster, "PersistentVolume", None, namespace, spec=volume)
    try:
        for kind in (kind for kind in get_args(Kind) if not RESOURCES[kind].optional):
            listing = await reading.until(lambda listing: listing.rows, "k8s.list", kind=kind)
            row = listing.rows[-1]
            described = await reading("k8s.describe", kind=kind, namespace=row.namespace, name=row.name)
            assert (described.row.kind, described.row.name) == (kind, row.name)
            assert "AGE" in row.columns
    finally:
        cluster.delete("PersistentVolume", None, namespace)


async def test_describe_gives_the_evidence_of_a_crash(reading):
    described = await reading("k8s.describe", name="image-resizer")

    (state,) = described.pods[0].containers
    assert (state.reason, state.last_reason, state.exit_code) == ("CrashLoopBackOff", "OOMKilled", 137)
    assert described.containers[0].limits["memory"] == "64Mi"
    assert (described.replicas, described.ready, described.total_pods) == (1, 0, 1)
    assert statuses(described.related) == {("Service", "image-resizer"): (False, "NoEndpoints")}


async def test_describe_names_what_manages_and_surrounds_a_workload(reading, cluster, namespace):
    assert (await reading("k8s.describe", name="seat-map")).managed_by == "Argo CD"
    assert ("PodDisruptionBudget", "hotels-db") in statuses(
        (await reading("k8s.describe", name="hotels-db")).related
    )
    assert [row.status for row in (await reading("k8s.describe", name="nightly-reindex")).related] == [
        "Failed"
    ]

    cluster.make("Deployment", namespace, "web", 0)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    meta = {"namespace": namespace, "name": "keda-hpa-web", "labels": {"scaledobject.keda.sh/name": "web"}}
    spec = {"scaleTargetRef": target, "maxReplicas": 3}
    cluster.create({"kind": "HorizontalPodAutoscaler", "metadata": meta, "spec": spec})
    await reading.until(lambda d: d.managed_by == "KEDA", "k8s.describe", namespace=namespace, name="web")


async def test_describe_shows_an_unbound_claim_and_an_exhausted_quota(reading, cluster, namespace):
    make(cluster, "PersistentVolumeClaim", namespace, "data", spec=CLAIM)
    make(cluster, "ResourceQuota", namespace, "cap", spec={"hard": {"pods": "0"}})
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    cluster.make("Deployment", namespace, "web", wait=False, volumes=volumes)

    described = await reading.until(
        lambda d: d.row.status == "FailedCreate", "k8s.describe", namespace=namespace, name="web"
    )

    assert any("quota" in (condition.message or "") for condition in described.conditions)
    assert statuses(described.related) == {
        ("PersistentVolumeClaim", "data"): (False, "Pending"),
        ("ResourceQuota", "cap"): (False, "Exhausted"),
    }
    assert "quota" in (await reading("k8s.rollout_status", namespace=namespace, name="web")).message


async def test_a_node_that_is_not_ready_comes_first(reading, cluster):
    make(cluster, "Node", None, "zz-spare", spec={"unschedulable": True})
    try:
        info = await reading.until(lambda info: info.total_nodes == 4, "k8s.cluster_info")
    finally:
        cluster.delete("Node", None, "zz-spare")

    assert (info.nodes[0].name, info.nodes[0].status) == ("zz-spare", "NotReady,SchedulingDisabled")
    assert "hotels" in info.namespaces


async def test_a_run_by_request_counts_as_its_cronjobs_last(reading, cluster, namespace):
    job = {"template": pod_template("report", restartPolicy="Never")}
    make(
        cluster, "CronJob", namespace, "report", spec={"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job}}
    )
    meta = {"namespace": namespace, "name": "report-x", "labels": {"interlock.dev/cronjob": "report"}}
    cluster.create({"kind": "Job", "metadata": meta, "spec": job})

    described = await reading.until(
        lambda d: d.related and d.related[0].status == "Complete",
        "k8s.describe",
        namespace=namespace,
        name="report",
    )

    assert [(pod.healthy, pod.status) for pod in described.pods] == [(True, "Completed")]


async def test_env_values_and_config_data_are_in_no_result(reading, cluster, namespace):
    container = {
        "env": [{"name": "COLOUR", "value": "canary-1"}],
        "envFrom": [{"configMapRef": {"name": "settings"}}],
        "readinessProbe": {"httpGet": {"port": 80, "httpHeaders": [{"name": "X-Hue", "value": "canary-2"}]}},
    }
    copy = json.dumps({"spec": container})
    annotations = {
        "kubectl.kubernetes.io/last-applied-configuration": copy,
        "tool/copy": copy,
        "team": "blue",
    }
    make(cluster, "ConfigMap", namespace, "settings", data={"hue": "canary-3"})
    cluster.make("Deployment", namespace, "web", container=container, metadata={"annotations": annotations})

    web = await reading.until(lambda d: d.pods, "k8s.describe", namespace=namespace, name="web")
    pod = await reading("k8s.describe", namespace=namespace, name=web.pods[0].name)
    settings = await reading("k8s.describe", namespace=namespace, name="settings")

    assert (web.containers[0].env, web.annotations["team"]) == (["COLOUR"], "blue")
    assert (web.details["uses"], settings.details["entries"]) == ("ConfigMap/settings", "hue")
    assert not any("canary" in result.model_dump_json() for result in (web, pod, settings))


async def test_a_workloads_events_include_its_pods_with_warnings_first(reading):
    events = (await reading.until(lambda found: found.total > 2, "k8s.events", name="ledger")).events

    assert (events[0].reason, events[0].kind) == ("FailedScheduling", "Pod")
    assert {event.kind for event in events} == {"Pod", "ReplicaSet", "Deployment"}
    assert all(event.name.startswith("ledger") for event in events)


async def test_a_rollout_is_complete_only_when_every_replica_is_new_and_ready(reading):
    assert (await reading("k8s.rollout_status", namespace="hotels", name="hotels-db")).complete
    stuck = await reading("k8s.rollout_status", namespace="flights", name="checkin")
    assert (stuck.complete, stuck.desired, stuck.ready) == (False, 2, 0)


@pytest.mark.parametrize("verbs", [("get", "list", "watch"), ("get", "list")])
async def test_an_account_that_only_reads_one_namespace_runs_every_read(
    start_reading, account, cluster, namespace, verbs
):
    cluster.make("Deployment", namespace, "web", script={"log": "hello\n"})
    kubeconfig = account("pods/log", *(resource.plural for resource in RESOURCES.values()), verbs=verbs)
    reading = await start_reading(one=ClusterSettings(kubeconfig=kubeconfig, namespaces=[namespace])).synced()
    web = {"namespace": namespace, "name": "web"}

    assert await reading.names("web or checkout") == ["web", namespace]
    assert (await reading("k8s.list")).total == 1
    assert (await reading("k8s.describe", **web)).total_pods == 1
    assert (await reading("k8s.logs", **web)).lines == ["hello"]
    assert (await reading("k8s.rollout_status", **web)).complete
    await reading.until(lambda found: found.total, "k8s.events", **web)
    info = await reading("k8s.cluster_info")
    assert (info.namespaces, info.unseen) == ([namespace], ["Node"])
    with pytest.raises(Forbidden, match="`hotels` is not among"):
        await reading("k8s.list", namespace="hotels")


async def test_a_missing_permission_is_named(start_reading, account, cluster, namespace):
    cluster.make("Deployment", namespace, "web")
    kubeconfig = account("deployments", "pods")
    reading = await start_reading(one=ClusterSettings(kubeconfig=kubeconfig, namespaces=[namespace])).synced()

    assert "Service" in (await reading("k8s.describe", name="web")).unseen
    with pytest.raises(Forbidden, match=f"`get` on `pods/log` in `{namespace}`"):
        await reading("k8s.logs", namespace=namespace, name="web")
    with pytest.raises(Forbidden, match="`list` on `services`"):
        await reading("k8s.list", kind="Service")

    unscoped = start_reading(one=ClusterSettings(kubeconfig=kubeconfig))
    assert (await unscoped("inventory.find", text="web")).unavailable_clusters == ["one"]


def test_a_failing_init_container_is_the_pods_status():
    crashing = {"name": "migrate", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    waiting = {"name": "web", "state": {"waiting": {"reason": "PodInitializing"}}}
    status = {"phase": "Pending", "initContainerStatuses": [crashing], "containerStatuses": [waiting]}
    pod = {"metadata": {}, "spec": {}, "status": status}

    assert (pod_status(pod), pod_is_healthy(pod)) == ("Init:CrashLoopBackOff", False)
