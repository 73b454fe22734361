"""Variables and ConfigMaps on a real API server: where a value comes from, and promise 9."""

import pytest

from interlock_executor.domain.errors import Refused, Stale

CANARY = "canary-4471"
ARGO = {"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"}}


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def from_key(name, config_map, key, **more):
    return {"name": name, "valueFrom": {"configMapKeyRef": {"name": config_map, "key": key, **more}}}


def whole(config_map, **more):
    return {"configMapRef": {"name": config_map}, **more}


class Shop:
    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace

    def args(self, name="web"):
        return {"namespace": self.namespace, "name": name}

    def config_map(self, name, data, metadata=None, **more):
        metadata = self.args(name) | (metadata or {})
        self.cluster.create({"kind": "ConfigMap", "metadata": metadata, "data": data, **more})

    def workload(self, name="web", metadata=None, volumes=(), **container):
        fields = {"metadata": metadata, "container": container, "volumes": list(volumes)}
        self.cluster.make("Deployment", self.namespace, name, 0, wait=False, **fields)

    def mounting(self, name, config_map, **mount):
        volumes = [{"name": "settings", "configMap": {"name": config_map}}]
        self.workload(
            name, volumes=volumes, volumeMounts=[{"name": "settings", "mountPath": "/etc/a", **mount}]
        )

    @property
    def env(self):
        return self.cluster.container(self.namespace, "web").get("env", [])


@pytest.fixture
def shop(cluster, namespace):
    return Shop(cluster, namespace)


async def test_a_read_follows_the_kubelets_precedence(shop, writes):
    shop.config_map("base", {"A": "base", "B": "base", "C": "base", "POOL": "5"})
    shop.config_map("later", {"B": "later", "C": "later"})
    shop.workload(
        envFrom=[
            whole("base"),
            whole("later"),
            whole("base", prefix="DB_"),
            {"secretRef": {"name": "s"}, "prefix": "DB_"},
        ],
        env=[*env(C="own"), from_key("D", "later", "B"), from_key("A", "later", "absent", optional=True)],
    )

    config = await writes.read("k8s.config", **shop.args())

    found = {
        each.key: (each.value, each.config_map, each.config_key, each.unread) for each in config.settings
    }
    assert found["A"] == ("base", "base", "A", [])
    assert found["B"] == ("later", "later", "B", [])
    assert found["C"] == ("own", None, None, [])
    assert found["D"] == ("later", "later", "B", [])
    assert found["DB_POOL"] == ("5", "base", "POOL", ["Secret/s"])


@pytest.mark.parametrize(
    ("words", "fit", "keys"),
    [
        ("db_pool", "name", ["DB_POOL"]),
        ("database pool size", "words", ["DB_POOL"]),
        ("logging level", "words", ["LOG_LEVEL"]),
        ("timeout", "words", ["READ_TIMEOUT", "writeTimeoutMs"]),
        ("connection pool", "word", ["DB_POOL"]),
        ("max heap", None, []),
    ],
)
async def test_a_setting_is_found_by_words(words, fit, keys, shop, writes):
    shop.workload(env=env(DB_POOL="1", LOG_LEVEL="1", MAX_JOBS="1", READ_TIMEOUT="1", writeTimeoutMs="1"))

    config = await writes.read("k8s.config", **shop.args(), setting=words)

    assert (config.fit, [each.key for each in config.settings]) == (fit, keys)


async def test_a_credential_is_neither_shown_nor_set_by_any_of_its_names(shop, writes):
    shop.config_map("settings", {"p": CANARY, "url": f"amqp://{CANARY}@mq"}, binaryData={"blob": "AA=="})
    secret = {"name": "MODE", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}
    shop.workload(
        env=[*env(DB_USER=CANARY, LINK=f"{CANARY}$(MODE)"), secret, from_key("DB_PASSWORD", "settings", "p")]
    )

    for name in ("web", "settings"):
        config = await writes.read("k8s.config", **shop.args(name))
        assert all(each.hidden for each in config.settings)
        assert CANARY not in config.model_dump_json()
    attempts = [("k8s.set_env", "web", "variables", name) for name in ("DB_USER", "LINK", "MODE")]
    attempts += [("k8s.set_config", "settings", "values", key) for key in ("p", "url", "blob")]
    for action, name, argument, key in attempts:
        for value in ("1", None):
            with pytest.raises(Refused, match="neither shown nor set") as refusal:
                await writes.plan(action, **shop.args(name), **{argument: {key: value}})
            assert CANARY not in str(refusal.value)


async def test_a_credential_that_arrives_after_the_preview_is_not_quoted(shop, writes, cluster):
    shop.workload(env=env(URL="amqp://mq"))
    planned = await writes.plan("k8s.set_env", **shop.args(), variables={"URL": "amqp://mq2"})
    cluster.set_container(shop.namespace, "web", env=env(URL=f"amqp://{CANARY}@mq"))

    with pytest.raises(Stale) as stale:
        await planned.apply()

    assert CANARY not in str(stale.value)


async def test_variables_keep_their_order_and_the_undo_restores_each(shop, writes):
    before = env(A="1", B="$(A)", C="3", D="$(C)", E="")
    shop.workload(env=before)

    done = await writes.do("k8s.set_env", **shop.args(), variables={"C": 30, "NEW": True, "A": "", "E": None})

    assert shop.env == [*env(NEW="true"), {"name": "A"}, *env(B="$(A)", C="30", D="$(C)")]
    await writes.undo(done)
    assert shop.env == [{"name": "E"}, *before[:-1]]


async def test_a_variable_from_a_config_map_is_changed_there_or_overridden_with_a_warning(shop, writes):
    shop.config_map("settings", {"pool": "5", "LEVEL": "info"})
    shop.workload(env=[from_key("POOL", "settings", "pool")], envFrom=[whole("settings")])

    for variables in ({"POOL": "6"}, {"LEVEL": None}):
        with pytest.raises(Refused, match=r"of the ConfigMap `settings`. Change it there"):
            await writes.plan("k8s.set_env", **shop.args(), variables=variables)
    done = await writes.do("k8s.set_env", **shop.args(), variables={"LEVEL": "debug"})

    assert "overrides the key `LEVEL`" in done.warnings
    assert "then comes from the key `LEVEL`" in (await writes.undo(done)).warnings


async def test_a_preview_says_who_uses_a_config_map_and_who_needs_a_restart(shop, writes):
    shop.config_map("settings", {"POOL": "5", "other": "1"})
    shop.workload("web", envFrom=[whole("settings"), {"secretRef": {"name": "s"}}])
    shop.workload("own", envFrom=[whole("settings")], env=env(POOL="1"))
    shop.workload("strict", env=[from_key("SIZE", "settings", "POOL")])
    shop.workload(
        "watched", {"annotations": {"reloader.stakater.com/auto": "true"}}, envFrom=[whole("settings")]
    )
    shop.mounting("files", "settings")
    shop.mounting("one-file", "settings", subPath="POOL")
    shop.workload("stranger")

    planned = await writes.plan("k8s.set_config", **shop.args("settings"), values={"POOL": None})

    for said in (
        "`one-file`, `strict` and `web` uses this ConfigMap, and needs a restart",
        "`files` uses this ConfigMap, and gets a new file",
        "`own` uses this ConfigMap, and is not affected",
        "`watched` uses this ConfigMap, and is restarted by Reloader",
        "No new pod of `strict` can start without `POOL`",
        "`web` also takes variables from `Secret/s`",
    ):
        assert said in planned.warnings
    assert "stranger" not in planned.warnings
    assert not await planned.is_stale()
    shop.workload("newcomer", envFrom=[whole("settings")])
    assert await planned.is_stale()


async def test_an_immutable_config_map_is_refused_with_the_way_that_works(shop, writes):
    shop.config_map("settings", {"POOL": "5"}, immutable=True)

    with pytest.raises(Refused, match=r"immutable.*new name"):
        await writes.plan("k8s.set_config", **shop.args("settings"), values={"POOL": "6"})


async def test_what_argo_cd_owns_has_its_patch_in_the_advice(shop, writes):
    shop.config_map("settings", {"name": "a"}, ARGO)
    shop.workload(metadata=ARGO)

    for planned in (
        await writes.plan("k8s.set_config", **shop.args("settings"), values={"name": "b"}),
        await writes.plan("k8s.set_env", **shop.args(), variables={"NEW": "b"}),
    ):
        assert planned.facts.owner.reverts
        assert '"b"' in planned.facts.owner.advice


def test_a_credential_is_turned_away_before_it_is_stored(world):
    for variables in ({"DB_USER": CANARY}, {"GREETING": f"{CANARY} $(DB_PASSWORD)"}):
        args = {"namespace": "payments", "name": "checkout", "variables": variables}
        body = {"body": "typed", "actions": [{"name": "k8s.set_env", "args": args}]}
        response = world.requester.post("/api/v1/tickets", json=body)
        assert (response.status_code, CANARY in response.text) == (422, False)


def test_a_ticket_sets_a_variable_and_roll_back_takes_that_back(world):
    def pool():
        return world.cluster.container("payments", "refund-worker")["env"][0]["value"]

    world.admin.set_mode("auto")
    for words, action, after in (
        ("set DB_POOL to 20 on refund-worker", "k8s.set_env", "20"),
        ("roll back refund-worker", "k8s.undo_rollout", "10"),
    ):
        ticket = world.requester.ask(words)
        [planned] = ticket["actions"]
        assert (planned["name"], planned["waits_for"]) == (action, "approver")
        world.approver.approve(planned)
        assert (world.settled(ticket)["actions"][0]["status"], pool()) == ("succeeded", after)
        world.cluster.rolled_out("Deployment", "payments", "refund-worker")


def test_a_rule_on_a_workload_also_protects_it_from_its_config_map(world, eventually):
    policy = world.state.policy
    policy.write_text(
        "default: auto\nrules:\n"
        "  - {name: settings, actions: [k8s.set_config], effect: auto}\n"
        "  - {name: hands-off, names: [refund-worker], effect: deny}\n"
    )
    world.admin.set_mode("auto")
    args = {"namespace": "payments", "name": "refund-worker-config", "values": {"BATCH_SIZE": "60"}}

    def protected():
        [action] = world.requester.do("k8s.set_config", **args)["actions"]
        assert (action["status"], action["rule"]) == ("awaiting_approval", "hands-off")
        return True

    eventually(protected)  # once the policy has been read again
