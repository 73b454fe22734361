import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest
import yaml
from aiohttp import web

from interlock_executor.domain.errors import NotFound, Refused, Unavailable, Uncertain
from interlock_executor.targets.kubernetes import connection, login_plugin
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Conflict, Disruptive, Expired, Forbidden, Invalid
from interlock_executor.targets.kubernetes.settings import ClusterSettings

SCALE = ("Deployment", "payments", "checkout", {"spec": {"replicas": 9}})


@pytest.fixture
async def connect():
    made = []

    def connect(kubeconfig, **settings):
        made.append(Cluster("sandbox", ClusterSettings(kubeconfig=kubeconfig, **settings)))
        return made[-1]

    yield connect
    for client in made:
        await client.connection.close()


@pytest.fixture
def client(connect, services):
    return connect(services.executor_kubeconfig)


@pytest.fixture
def token(services):
    return yaml.safe_load(services.executor_kubeconfig.read_text())["users"][0]["user"]["token"]


@pytest.fixture
def faulty(connect, kubeconfig_with):
    """A client of a server on loopback that fails as the real one cannot be made to, and its requests."""

    @asynccontextmanager
    async def serve(answer):
        requests = []

        async def handle(request):
            requests.append(request.method)
            return await answer(request)

        runner = web.ServerRunner(web.Server(handle, handler_cancellation=True))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        try:
            yield connect(kubeconfig_with({}, f"http://127.0.0.1:{runner.addresses[0][1]}")), requests
        finally:
            await runner.cleanup()

    return serve


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def fail(request):
    return web.json_response({"message": "etcdserver: request timed out"}, status=500)


async def test_a_dry_run_shows_the_change_and_makes_none(client, cluster):
    would_be = await client.patch(*SCALE, dry_run=True)

    assert would_be["spec"]["replicas"] == 9
    assert cluster.replicas("payments", "checkout") == 4


async def test_each_refusal_has_its_own_error(client, cluster):
    with pytest.raises(NotFound, match="no Deployment `nope` in `payments`"):
        await client.get("Deployment", "payments", "nope")
    with pytest.raises(Conflict):
        await client.patch(*SCALE[:3], {"metadata": {"resourceVersion": "1"}}, dry_run=True)
    with pytest.raises(Forbidden, match="`patch` on `ingresses` in `payments`"):
        await client.patch("Ingress", "payments", "checkout", {}, dry_run=True)
    uid = cluster.get("Pod", "hotels", "hotels-db-0")["metadata"]["uid"]
    with pytest.raises(Disruptive, match="hotels-db"):
        await client.evict("hotels", "hotels-db-0", uid, dry_run=True)


async def test_an_unknown_field_is_refused_without_quoting_the_object(client, cluster, namespace):
    env = {"env": [{"name": "COLOUR", "value": "canary-4471"}]}
    cluster.make("Deployment", namespace, "web", 0, container=env)

    with pytest.raises(Invalid, match="replikas") as refusal:
        await client.patch("Deployment", namespace, "web", {"spec": {"replikas": 2}}, style="merge")

    assert "canary" not in str(refusal.value)


async def test_a_list_is_whole_across_pages(client, cluster, monkeypatch):
    monkeypatch.setattr("interlock_executor.targets.kubernetes.client.PAGE", 2)

    listed = [pod["metadata"]["name"] async for pod in client.each("Pod", "hotels")]

    assert listed == [pod["metadata"]["name"] for pod in cluster.list("Pod", "hotels")]


@pytest.mark.parametrize("answer", [hang_up, fail])
async def test_a_write_that_may_have_arrived_is_uncertain_and_sent_once(faulty, answer):
    async with faulty(answer) as (client, requests):
        with pytest.raises(Uncertain):
            await client.patch(*SCALE)
        assert requests == ["PATCH"]
        with pytest.raises(Unavailable):
            await client.patch(*SCALE, dry_run=True)


async def test_a_write_that_never_left_is_unavailable(faulty):
    async with faulty(fail) as (client, _):
        pass

    with pytest.raises(Unavailable, match="cannot be reached"):
        await client.patch(*SCALE)


async def test_a_read_is_tried_again(faulty):
    async def fail_once(request):
        return await fail(request) if len(requests) == 1 else web.json_response({"gitVersion": "v1"})

    async with faulty(fail_once) as (client, requests):
        assert await client.version() == "v1"


async def test_a_watch_tells_when_the_server_has_forgotten_its_place(faulty):
    async def too_old(request):
        return web.Response(text=json.dumps({"type": "ERROR", "object": {"code": 410}}) + "\n")

    async with faulty(too_old) as (client, _):
        with pytest.raises(Expired):
            await anext(client.watch("Pod", None, "1"))


async def test_nothing_waits_for_a_cluster_known_to_be_silent(faulty, monkeypatch):
    monkeypatch.setattr(connection, "PROBE_SECONDS", 0.1)
    awake = asyncio.Event()

    async def asleep(request):
        await awake.wait()
        return web.json_response({"gitVersion": "v1"})

    async with faulty(asleep) as (client, requests):
        await client.connection.probe()
        with pytest.raises(Unavailable, match="timed out"):
            await client.patch(*SCALE)
        assert "PATCH" not in requests

        awake.set()
        monkeypatch.undo()
        await client.connection.probe()
        assert await client.version() == "v1"


async def test_the_environment_gives_neither_a_kubeconfig_nor_a_proxy(
    connect, faulty, services, monkeypatch, tmp_path
):
    monkeypatch.setenv("KUBECONFIG", str(services.kubeconfig))
    with pytest.raises(Unavailable, match="credentials"):
        await connect(tmp_path / "absent").version()

    async with faulty(fail) as (proxy, requests):
        await proxy.connection.probe()
        requests.clear()
        monkeypatch.setenv(
            "HTTPS_PROXY",
            yaml.safe_load((tmp_path / "kubeconfig").read_text())["clusters"][0]["cluster"]["server"],
        )
        monkeypatch.setenv("NO_PROXY", "")
        assert await connect(services.executor_kubeconfig).version()
        assert requests == []


async def test_a_plugin_supplies_the_token(connect, kubeconfig_with, token):
    api = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": api, "kind": "ExecCredential", "status": {"token": token}})

    def plugin(script):
        return kubeconfig_with(
            {"exec": {"apiVersion": api, "command": sys.executable, "args": ["-c", script]}}
        )

    assert await connect(plugin(f"print({credential!r})")).get("Node", None, "node-1")
    with pytest.raises(Unavailable, match="neither a token"):
        await connect(plugin("raise SystemExit(1)")).get("Node", None, "node-1")


async def test_a_rotated_token_is_picked_up(start_reading, kubeconfig_with, token, tmp_path):
    (tmp_path / "token").write_text("expired")
    reading = start_reading(sandbox=ClusterSettings(kubeconfig=kubeconfig_with({"tokenFile": "token"})))
    with pytest.raises(Unavailable, match="does not accept"):
        await reading("k8s.cluster_info")

    (tmp_path / "token").write_text(f"{token}\n")

    await reading.until(lambda info: info.total_nodes == 3, "k8s.cluster_info")


async def test_a_broken_kubeconfig_is_not_quoted(connect, tmp_path):
    (tmp_path / "broken").write_text("users: [{token: canary-4471 : :")

    with pytest.raises(Unavailable, match="cannot be loaded") as error:
        await connect(tmp_path / "broken").version()

    assert "canary" not in str(error.value)


async def test_a_403_from_a_server_that_is_starting_is_an_outage(faulty):
    async def starting(request):
        refusal = {"message": 'User "x" cannot get resource "nodes"'}
        return web.json_response(refusal, status=500 if request.path == "/readyz" else 403)

    async with faulty(starting) as (client, _):
        with pytest.raises(Unavailable, match="is starting"):
            await client.get("Node", None, "node-1")


async def test_a_403_is_believed_only_if_it_lasts_though_the_server_says_that_it_is_ready(faulty):
    statuses = [403, 403, 200]

    async def answer(request):
        status = 200 if request.path == "/readyz" else statuses.pop(0) if statuses else 403
        return web.json_response({"message": 'User "x" cannot patch resource "deployments"'}, status=status)

    async with faulty(answer) as (client, requests):
        await client.patch(*SCALE)
        assert requests.count("PATCH") == 3
        for _ in range(2):
            requests.clear()
            with pytest.raises(Forbidden, match="lacks the permission `patch`"):
                await client.patch(*SCALE)
        assert requests.count("PATCH") == 1


async def test_impersonation_is_honoured(connect, kubeconfig_with, services, token):
    admin = {"token": services.passwords["kubernetes"], "as": "somebody"}
    with pytest.raises(Forbidden):
        await connect(kubeconfig_with(admin)).patch(*SCALE, dry_run=True)

    more = {"as-groups": ["a", "system:masters", "b"], "as-uid": "7", "as-user-extra": {"x.io/y": ["1", "2"]}}
    client = connect(kubeconfig_with(admin | more))
    review = ("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", None)
    async with client.connection.request(
        *review, body=b"{}", headers={"Content-Type": "application/json"}
    ) as sent:
        seen = (await sent.json())["status"]["userInfo"]
    assert (seen["username"], seen["uid"], seen["extra"]) == ("somebody", "7", more["as-user-extra"])
    assert set(seen["groups"]) >= set(more["as-groups"])

    with pytest.raises(Refused, match="cannot impersonate"):
        await connect(kubeconfig_with({"token": token, "as": "somebody"})).get("Node", None, "node-1")


@pytest.mark.parametrize(
    ("section", "fields", "named"),
    [
        ("user", {"auth-provider": {"name": "oidc"}}, "auth-provider"),
        ("user", {"as-groups": ["a"]}, "as-groups"),
        ("user", {"exec": {"command": "true", "interactiveMode": "Always"}}, "interactiveMode"),
        ("cluster", {"proxy-url": "socks5://127.0.0.1:1"}, "proxy-url"),
        ("context", {"invented": "x"}, "invented"),
    ],
)
async def test_a_field_that_is_not_honoured_is_refused_by_name(
    section, fields, named, connect, kubeconfig_with
):
    path = kubeconfig_with()
    config = yaml.safe_load(path.read_text())
    config[f"{section}s"][0][section] |= fields
    path.write_text(yaml.safe_dump(config))

    with pytest.raises(Unavailable, match=named):
        await connect(path).version()


async def test_a_plugin_that_hangs_is_ended_and_run_again(
    start_reading, kubeconfig_with, token, tmp_path, monkeypatch
):
    monkeypatch.setattr(login_plugin, "PLUGIN_SECONDS", 0.5)
    credential = json.dumps({"status": {"token": token}})
    script = f"if [ -e ran ]; then echo '{credential}'; else touch ran; sleep 600; fi"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]}
    reading = start_reading(sandbox=ClusterSettings(kubeconfig=kubeconfig_with({"exec": plugin})))
    with pytest.raises(Unavailable, match="did not end within"):
        await reading("k8s.cluster_info")

    await reading.until(lambda info: info.total_nodes == 3, "k8s.cluster_info")
