from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_executor.domain.errors import Ambiguous, NotFound, Refused
from interlock_executor.targets.kubernetes.images import Image
from tests.executor.targets.kubernetes.writes.cases import (
    IMAGE,
    make_budget,
    make_cronjob,
    make_hpa,
    make_node,
)

DIGEST = "sha256:" + "ab" * 32


@pytest.fixture
def app(namespace):
    return {"namespace": namespace, "name": "app"}


@settings(derandomize=True, deadline=None)
@given(
    repository=st.sampled_from(["app", "team/app", "localhost:5000/app", "registry.example:443/a/b"]),
    tag=st.none() | st.from_regex(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,9}", fullmatch=True),
    digest=st.sampled_from([None, DIGEST]),
)
def test_an_image_comes_apart_as_it_was_put_together(repository, tag, digest):
    assert Image.parse(str(Image(repository, tag, digest))) == Image(repository, tag, digest)


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet"])
async def test_other_kinds_restart_and_change_and_roll_back(kind, cluster, namespace, writes, app):
    cluster.make(kind, namespace, "app")
    old = {pod["metadata"]["uid"] for pod in cluster.pods(namespace, "app")}

    restart = await writes.do("k8s.restart", **app)
    assert (restart.args.kind, (await restart.health()).state) == (kind, "healthy")
    assert not old & {pod["metadata"]["uid"] for pod in cluster.pods(namespace, "app")}

    assert (await (await writes.do("k8s.set_image", **app, tag="2.0.0")).health()).state == "healthy"
    await writes.do("release.rollback", **app)
    assert cluster.container(namespace, "app", kind)["image"] == f"{IMAGE}:1.0.0"


async def test_a_statefulset_scales_and_a_daemonset_cannot(cluster, namespace, writes, app):
    cluster.make("StatefulSet", namespace, "app")
    cluster.make("DaemonSet", namespace, "agent", wait=False)

    assert (await (await writes.do("k8s.scale", **app, replicas=2)).health()).state == "healthy"
    assert len(cluster.pods(namespace, "app")) == 2
    with pytest.raises(Refused, match="no replica count"):
        await writes.plan("k8s.scale", namespace=namespace, name="agent", replicas=2)


@pytest.mark.parametrize(
    ("others", "chosen"),
    [
        ({"proxy": "registry.example/proxy:1", "app": f"{IMAGE}:1"}, "app"),
        ({"worker": f"{IMAGE}:1", "app": f"{IMAGE}:1"}, "app"),
        ({"istio-proxy": "registry.example/proxy:1", "web": f"{IMAGE}:1"}, "web"),
        ({"proxy": "registry.example/proxy:1", "web": f"{IMAGE}:1"}, None),
    ],
)
async def test_a_container_is_chosen_only_if_it_is_plainly_the_main_one(
    others, chosen, cluster, namespace, writes, app
):
    containers = [{"name": name, "image": image} for name, image in others.items()]
    cluster.make("Deployment", namespace, "app", 0, containers=containers)
    with pytest.raises(NotFound, match="no container `typo`"):
        await writes.plan("k8s.set_image", **app, tag="2", container="typo")
    if not chosen:
        with pytest.raises(Ambiguous, match="Say which"):
            await writes.plan("k8s.set_image", **app, tag="2")

    await writes.do("k8s.set_image", **app, tag="2", container=None if chosen else containers[1]["name"])

    found = cluster.get("Deployment", namespace, "app")["spec"]["template"]["spec"]["containers"]
    assert [each["image"] for each in found] == [containers[0]["image"], f"{IMAGE}:2"]


async def test_a_new_tag_drops_the_digest_and_its_undo_pins_it_again(cluster, namespace, writes, app):
    pinned = f"registry.example:5000/app:1.0@{DIGEST}"
    cluster.make("Deployment", namespace, "app", image=pinned)

    write = await writes.do("k8s.set_image", **app, tag="1.1")
    assert "pinned by digest" in write.warnings
    assert cluster.container(namespace, "app")["image"] == "registry.example:5000/app:1.1"

    await writes.undo(write)
    assert cluster.container(namespace, "app")["image"] == pinned


async def test_undo_restores_a_quantity_that_the_server_respelt(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app", 0, container={"resources": {"limits": {"memory": "1.2Gi"}}})
    before = cluster.container(namespace, "app")["resources"]

    write = await writes.do("k8s.set_resources", **app, memory_limit="2Gi")
    assert write.facts.memory_bytes == 2**31
    await writes.undo(write)

    assert cluster.container(namespace, "app")["resources"] == before


async def test_the_dry_run_refuses_a_request_above_the_limit_and_shows_no_env(
    cluster, namespace, writes, app
):
    container = {"env": [{"name": "KEY", "value": "canary"}], "resources": {"limits": {"memory": "64Mi"}}}
    cluster.make("Deployment", namespace, "app", 0, container=container)

    with pytest.raises(Refused, match="less than or equal to memory limit") as refusal:
        await writes.plan("k8s.set_resources", **app, memory_request="1Gi")

    assert "canary" not in str(refusal.value)
    for action, args in ("k8s.restart", {}), ("k8s.set_resources", {"cpu_limit": "1"}):
        assert "canary" not in (await writes.plan(action, **app, **args)).assessment.model_dump_json()


async def test_previews_warn_of_what_a_careful_person_would_notice(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app")
    make_budget(cluster, namespace, "app", 0, minAvailable=1)

    restart = await writes.plan("k8s.restart", **app)
    assert "single replica" in restart.warnings
    assert "`app-budget`" in restart.warnings
    assert "serves nothing" in (await writes.plan("k8s.scale", **app, replicas=0)).warnings
    assert "unit missing" in (await writes.plan("k8s.set_resources", **app, memory_limit="512")).warnings


async def test_a_change_of_nothing_says_so_replaces_no_pod_and_has_no_undo(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app", container={"resources": {"limits": {"cpu": "500m"}}})

    for action, args in {"k8s.scale": {"replicas": 1}, "k8s.set_resources": {"cpu_limit": "0.5"}}.items():
        write = await writes.do(action, **app, **args)
        assert "changes nothing" in write.warnings
        assert (await write.health()).state == "healthy"
        assert write.handler.undo(write.action) is None
    assert len(cluster.list("ReplicaSet", namespace)) == 1


HELD_BACK = [
    ("Deployment", {"paused": True}, "paused"),
    ("StatefulSet", {"updateStrategy": {"type": "OnDelete", "rollingUpdate": None}}, "OnDelete"),
    ("DaemonSet", {"updateStrategy": {"type": "OnDelete", "rollingUpdate": None}}, "OnDelete"),
    ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 1}}}, "partition"),
]


@pytest.mark.parametrize(("kind", "spec", "word"), HELD_BACK)
async def test_a_restart_that_would_replace_no_pod_is_refused(
    kind, spec, word, cluster, namespace, writes, app
):
    cluster.make(kind, namespace, "app", wait=False)
    before = cluster.patch(kind, namespace, "app", {"spec": spec})["spec"]

    with pytest.raises(Refused, match=f"would replace no pod.*{word}.*`k8s.delete_pod`"):
        await writes.do("k8s.restart", **app)

    assert cluster.get(kind, namespace, "app")["spec"] == before


@pytest.mark.parametrize(("kind", "spec", "word"), HELD_BACK)
async def test_an_image_that_reaches_no_pod_is_not_called_healthy(
    kind, spec, word, cluster, namespace, writes, app
):
    cluster.make(kind, namespace, "app")
    cluster.patch(kind, namespace, "app", {"spec": spec})

    write = await writes.do("k8s.set_image", **app, tag="2")

    health = await write.health()
    assert (health.state, word in health.detail, word in write.warnings) == ("unhealthy", True, True)
    assert (await writes.read("release.current", **app)).pods_behind
    assert (await (await writes.undo(write)).health()).state == "healthy"


async def test_an_image_that_reaches_only_some_pods_says_so(cluster, namespace, writes, app):
    cluster.make("StatefulSet", namespace, "app", 2)
    cluster.patch("StatefulSet", namespace, "app", {"spec": HELD_BACK[-1][1]})

    health = await (await writes.do("k8s.set_image", **app, tag="2")).health()

    assert (health.state, "keeps 1 pod from this change" in health.detail) == ("healthy", True)
    assert sorted(pod["spec"]["containers"][0]["image"][-1] for pod in cluster.pods(namespace, "app")) == [
        "0",
        "2",
    ]


@pytest.mark.parametrize(
    ("program", "action", "args", "cause"),
    [
        ("checkin", "k8s.set_image", {"tag": "2.4.0"}, "ImagePullBackOff"),
        ("image-resizer", "k8s.set_resources", {"memory_limit": "64Mi"}, "OOMKilled"),
        ("app", "k8s.set_resources", {"cpu_request": "999"}, "Unschedulable"),
    ],
)
async def test_sick_new_pods_are_blamed_on_the_change_and_not_on_its_undo(
    program, action, args, cause, cluster, namespace, writes, app
):
    cluster.make("Deployment", namespace, "app", 2, image=f"registry.example/{program}:1.0.0")

    write = await writes.do(action, **app, **args)
    health = await write.health()
    assert health.state == "unhealthy"
    assert cause in health.detail

    assert (await (await writes.undo(write)).health()).state == "healthy"


async def test_a_rollout_that_makes_no_progress_is_unhealthy(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app", wait=False, script={"state": "probe-failing"})
    cluster.patch("Deployment", namespace, "app", {"spec": {"progressDeadlineSeconds": 1}})

    assert "ProgressDeadlineExceeded" in (await (await writes.do("k8s.restart", **app)).health()).detail


async def test_only_an_outsider_reverts(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app")
    first = await writes.do("k8s.scale", **app, replicas=3)
    second = await writes.do("k8s.scale", **app, replicas=2)
    assert (await first.health()).state == "healthy"

    await writes.do("k8s.restart", **app)  # a later action, but on another field
    cluster.scale(namespace, "app", 1)

    assert (await second.health()).detail == "Something reverted the change: replicas is `1`, not `2`."


async def test_keda_is_named_as_the_owner_of_the_count_and_of_its_hpa(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app", 2)
    make_hpa(cluster, namespace, "app", labels={"scaledobject.keda.sh/name": "by-queue"})

    for action, args in {"k8s.scale": {"replicas": 3}, "k8s.set_autoscaler": {"min_replicas": 3}}.items():
        owner = (await writes.plan(action, **app, **args)).facts.owner
        assert owner.controller == "keda"
        assert "ScaledObject `by-queue`" in owner.advice


async def test_flux_owns_all_but_a_restart(cluster, namespace, writes, app):
    cluster.make(
        "Deployment", namespace, "app", 0, metadata={"labels": {"helm.toolkit.fluxcd.io/name": "app"}}
    )

    owner = (await writes.plan("k8s.set_image", **app, tag="2")).facts.owner

    assert owner.controller == "flux"
    assert f'"image": "{IMAGE}:2"' in owner.advice
    assert (await writes.plan("k8s.restart", **app)).facts.owner is None


async def test_autoscaler_bounds_need_an_hpa_and_an_order(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app", 2)
    with pytest.raises(NotFound, match="No HPA"):
        await writes.plan("k8s.set_autoscaler", **app, min_replicas=3)
    make_hpa(cluster, namespace, "app")
    with pytest.raises(Refused, match="above the maximum of 8"):
        await writes.plan("k8s.set_autoscaler", **app, min_replicas=9)
    facts = (await writes.plan("k8s.set_autoscaler", **app, min_replicas=1)).facts
    assert (facts.fewest_replicas, facts.replicas) == (1, 8)


async def test_runs_overlap_only_where_the_cronjob_allows_it(cluster, namespace, writes, app):
    make_cronjob(cluster, namespace, "app", script={"state": "running"})
    await writes.do("k8s.run_job", **app)
    assert "would overlap" in (await writes.plan("k8s.run_job", **app)).warnings

    cluster.patch("CronJob", namespace, "app", {"spec": {"concurrencyPolicy": "Forbid"}})

    with pytest.raises(Refused, match="one run at a time"):
        await writes.plan("k8s.run_job", **app)


async def test_the_next_deploy_is_no_revert(cluster, namespace, writes, app):
    cluster.make("Deployment", namespace, "app")
    write = await writes.do("k8s.set_image", **app, tag="2.0.0")

    cluster.set_container(namespace, "app", image=f"{IMAGE}:3.0.0")

    assert (await write.health()).state == "healthy"
    assert (await write.health()).overtaken


async def test_a_scale_up_waits_for_a_new_node(cluster, namespace, writes, app, eventually):
    place = {"nodeSelector": {"test": namespace}, "tolerations": [{"operator": "Exists"}]}
    cluster.make("Deployment", namespace, "app", 0, **place)
    write = await writes.do("k8s.scale", **app, replicas=1)
    eventually(
        lambda: (
            cluster.pods(namespace, "app")[0]["status"].get("conditions")
            if cluster.pods(namespace, "app")
            else None
        )
    )
    eventually(lambda: cluster.get("Deployment", namespace, "app")["status"].get("replicas"))

    waiting = await write.handler.verify(write.action)
    assert (waiting.state, waiting.patience) == ("pending", timedelta(minutes=15))
    assert "Unschedulable" in waiting.detail

    make_node(cluster, namespace)
    cluster.patch("Node", None, namespace, {"metadata": {"labels": {"test": namespace}}})
    assert (await write.health()).state == "healthy"


async def test_a_slow_rollout_is_given_time_for_each_pod(cluster, namespace, writes, app, eventually):
    cluster.make("Deployment", namespace, "app")
    cluster.patch("Deployment", namespace, "app", {"spec": {"minReadySeconds": 400}})
    write = await writes.do("k8s.set_image", **app, tag="2")
    eventually(lambda: cluster.get("Deployment", namespace, "app")["status"].get("readyReplicas") == 2)

    begun_long_ago = replace(write.action, started_at=write.action.started_at - timedelta(minutes=20))
    workload = cluster.get("Deployment", namespace, "app")
    health = await write.handler.settled(write.handler.clusters.pick(None), begun_long_ago, workload)

    assert health.state == "pending"
    assert health.patience > timedelta(minutes=30)
