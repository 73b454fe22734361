"""A Kubernetes write lands once however often it is sent, and with no more rights than it declares."""

import asyncio

import pytest
import yaml

from interlock_executor.domain.errors import Ambiguous, Stale, Unavailable, Uncertain
from interlock_executor.domain.handler import Landed
from interlock_executor.targets.kubernetes.errors import Conflict, Forbidden
from tests.executor.targets.kubernetes.writes.cases import CASES, IMAGE
from tests.executor.targets.kubernetes.writes.driver import driving

ON_KUBERNETES = [name for name in CASES if not name.startswith("redis.")]
# These leave no marker by which a loser of a race could tell who won.
DELETIONS = ("k8s.delete_pod", "k8s.delete_job", "k8s.clean_pods")


@pytest.fixture
def account(cluster, services, namespace, tmp_path, eventually):
    """Makes the kubeconfig of an account that has these permissions and no others."""

    def make(permissions):
        rules = [
            {"apiGroups": [group], "resources": [of], "verbs": verbs} for group, of, verbs in permissions
        ]
        subject = {"kind": "ServiceAccount", "namespace": namespace, "name": "default"}
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": namespace}
        named = {"metadata": {"name": namespace}}
        cluster.create({"kind": "ClusterRole", **named, "rules": rules})
        cluster.create({"kind": "ClusterRoleBinding", **named, "roleRef": role, "subjects": [subject]})
        path = cluster.path("ServiceAccount", namespace, "default/token")
        token = cluster.request("POST", path, json={"spec": {}})["status"]["token"]
        review = {
            "resourceAttributes": {
                "group": rules[0]["apiGroups"][0],
                "resource": rules[0]["resources"][0],
                "verb": rules[0]["verbs"][0],
            }
        }
        eventually(
            lambda: cluster.request(
                "POST",
                "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                json={"spec": review},
                headers={"Authorization": f"Bearer {token}"},
            )["status"]["allowed"]
        )
        config = yaml.safe_load(services.executor_kubeconfig.read_text())
        config["users"][0]["user"]["token"] = token
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
        return tmp_path / "kubeconfig"

    yield make
    cluster.delete("ClusterRoleBinding", None, namespace)
    cluster.delete("ClusterRole", None, namespace)


@pytest.mark.parametrize("name", ON_KUBERNETES)
async def test_racing_and_repeated_requests_land_once_with_the_declared_permissions(
    name, cluster, namespace, writes, store, account, eventually
):
    case = CASES[name](cluster, None, namespace)
    async with driving(store, sandbox=account(writes.handlers[name].permissions)) as limited:
        write = await limited.plan(name, **case.args)
        assert "no server-side dry-run" not in write.warnings
        before = case.trace()

        write.start(seconds=-1)
        with pytest.raises(Unavailable, match="deadline"):
            await write.apply()
        assert await write.landed() is Landed.NO
        assert case.trace() == before

        write.action = None
        outcomes = await asyncio.gather(*(write.apply() for _ in range(3)), return_exceptions=True)
        assert all(each is write or (name in DELETIONS and type(each) is Stale) for each in outcomes)
        assert await write.landed() is Landed.YES
        assert (await write.health()).state == "healthy"
        if name == "k8s.run_job":  # Its history limit of 0 removes the Job once its end is noted.
            eventually(lambda: not case.look())
        else:
            eventually(lambda: case.after(case.look()))

        once = case.trace()
        await asyncio.gather(write.apply(), return_exceptions=name in DELETIONS)
        assert case.trace() == once


@pytest.mark.parametrize("name", ON_KUBERNETES)
async def test_a_read_only_account_previews_and_names_what_it_lacks(
    name, cluster, namespace, writes, store, account
):
    case = CASES[name](cluster, None, namespace)
    reading = [(group, of, ["get", "list"]) for group, of, _ in writes.handlers[name].permissions]
    async with driving(store, sandbox=account(reading)) as limited:
        write = await limited.plan(name, **case.args)
        assert write.preview.changes
        assert "no server-side dry-run" in write.warnings
        assert any(f"`{verb}` on" in write.warnings for verb in ("patch", "create", "delete"))
        with pytest.raises(Forbidden):
            await write.apply()

    case.move_basis()  # between the claim's check and the request
    with pytest.raises(Stale):
        await writes.handlers[name].apply(write.action)


@pytest.mark.parametrize("name", ["k8s.scale", "k8s.restart", "k8s.cordon"])
async def test_a_request_that_was_given_up_for_lost_cannot_land_later(name, cluster, namespace, writes):
    case = CASES[name](cluster, None, namespace)
    write = await writes.plan(name, **case.args)
    api, delayed = write.handler.clusters.pick(None), []
    send = api.patch

    async def delay(*request, dry_run=False):
        if dry_run or delayed:
            return await send(*request, dry_run=dry_run)
        delayed.extend(request)
        raise Uncertain("It is still on its way.")

    api.patch = delay
    with pytest.raises(Uncertain):
        await write.apply()
    assert await write.landed() is Landed.NO
    await write.apply()

    with pytest.raises(Conflict):
        await send(*delayed)


async def test_a_write_that_landed_is_not_sent_again_after_kubectl_rollout_undo(cluster, namespace, writes):
    first = cluster.make("Deployment", namespace, "app")
    write = await writes.do("k8s.set_image", namespace=namespace, name="app", tag="2.0.0")
    now = cluster.rolled_out("Deployment", namespace, "app")
    unmarked = {key: None for key in now["metadata"]["annotations"] if key.startswith("interlock.dev/")}
    undo = {"metadata": {"annotations": unmarked}, "spec": {"template": first["spec"]["template"]}}
    cluster.patch("Deployment", namespace, "app", undo)

    assert await write.landed() is Landed.YES
    await write.apply()
    assert cluster.container(namespace, "app")["image"] == f"{IMAGE}:1.0.0"
    assert "reverted" in (await write.health()).detail


async def test_nobody_can_tell_whether_it_landed_once_the_object_is_replaced(cluster, namespace, writes):
    cluster.make("Deployment", namespace, "app", 0)
    write = await writes.plan("k8s.scale", namespace=namespace, name="app", replicas=2)
    cluster.delete("Deployment", namespace, "app")
    cluster.make("Deployment", namespace, "app", 0)

    assert await write.landed() is Landed.UNKNOWABLE
    with pytest.raises(Stale, match="uid"):
        await write.apply()


async def test_the_steps_of_a_plan_do_not_make_each_other_stale(cluster, namespace, writes):
    app = CASES["release.rollback"](cluster, None, namespace).args
    steps = [
        await writes.plan("k8s.scale", **app, replicas=3),
        await writes.plan("release.rollback", **app),
        await writes.plan("k8s.set_resources", **app, memory_limit="1.2Gi"),
        await writes.plan("k8s.restart", **app),
        await writes.plan("k8s.set_resources", **app, cpu_limit="1"),
        await writes.plan("k8s.restart", **app),
    ]
    assert len({step.assessment.target.id for step in steps}) == 1

    for step in steps:
        assert not await step.is_stale()
        await step.apply()

    assert [(await step.health()).state for step in steps] == ["healthy"] * 6


async def test_with_two_clusters_a_write_must_say_which(cluster, services, namespace, store):
    cluster.make("Deployment", namespace, "app", 0)
    scale = {"namespace": namespace, "name": "app", "replicas": 1}
    async with driving(store, east=services.executor_kubeconfig, west=services.executor_kubeconfig) as both:
        with pytest.raises(Ambiguous, match=r"east.*west"):
            await both.plan("k8s.scale", **scale)
        east, west = [await both.plan("k8s.scale", **scale, cluster=name) for name in ("east", "west")]
        await west.apply()

    assert east.assessment.target.id != west.assessment.target.id
    assert west.handler.undo(west.action).args["cluster"] == "west"
