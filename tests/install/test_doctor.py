"""The doctor on the real servers. Only the model and the vendors are fakes, on loopback."""

import json

import pytest

from interlock_executor.app.doctor import brain, sources
from interlock_executor.targets.redis.doctor import examine_instance
from interlock_executor.targets.redis.settings import RedisSettings
from interlock_sandbox.parts.redis import connect
from tests.brain.scripted_model import Raw, ScriptedModel, dutiful, proposal, reads_as, says
from tests.install.tools import doctor
from tests.support.built_in import Settings, checkup, parse
from tests.support.commands import interlock

OPEN = parse("default: approve")


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def test_a_fresh_sandbox_is_well_and_the_doctor_changes_nothing(world):
    letters = world.sql("SELECT id FROM dead_letters")
    changes = world.redis.info("persistence")["rdb_changes_since_last_save"]

    said = interlock("doctor", env={"INTERLOCK_SANDBOX_DIR": world.sandbox.dir})

    states = {line.split()[1]: line.split()[0] for line in said.splitlines()}
    assert set(states.values()) == {"ok"}
    parts = {"database", "broker", "brain", "policy", "kubernetes:sandbox", "redis:cache", "source:jira"}
    assert parts <= states.keys()
    assert world.redis.info("persistence")["rdb_changes_since_last_save"] == changes
    assert world.sql("SELECT id FROM dead_letters") == letters


def test_each_of_several_faults_is_named_with_its_cure(world, eventually):
    world.state.policy.write_text("default: aprove\n")
    world.sandbox.kill("redis")
    world.sandbox.kill("brain")
    eventually(lambda: "brain" in world.viewer.get("/readyz").json()["down"])

    unwell = doctor(world.state, status=1)

    assert unwell.keys() == {"policy", "redis:cache", "brain"}
    assert "line 1" in unwell["policy"] and "interlock policy check" in unwell["policy"]
    assert "redis.cache.url" in unwell["redis:cache"]
    assert "Start `interlock brain`" in unwell["brain"]
    assert world.state.passwords["redis"] not in str(unwell)


def test_a_database_that_is_down_or_behind_is_named(world):
    [newest] = world.sql("SELECT max(migration_id) AS id FROM _yoyo_migration")
    rename = "UPDATE _yoyo_migration SET migration_id = %s WHERE migration_id = %s"
    world.sql(rename, ["aside", newest["id"]])
    try:
        behind = doctor(world.state, status=1)["database"]
    finally:
        world.sql(rename, [newest["id"], "aside"])
    assert newest["id"] in behind and "interlock migrate" in behind

    world.sandbox.kill("postgres")
    assert "Start PostgreSQL" in doctor(world.state, status=1)["database"]


def test_a_wrong_token_is_a_fault(world):
    env = {"INTERLOCK_URL": world.url, "INTERLOCK_TOKEN": "wrong"}
    assert "Cure: Set INTERLOCK_TOKEN" in interlock("doctor", env=env, status=1)


def test_the_brain_tries_each_agents_model(world, model, monkeypatch):
    def answer(request):
        if request["model"] == "locked":
            return Raw(401, json.dumps({"error": {"message": "The key sk-of-the-test is wrong."}}))
        return dutiful(request) if request["model"] == "able" else says("There are three nodes.")

    model.script(reads_as(proposal("k8s.list", kind="Node")), agent=[answer])
    world.sandbox.kill("brain")
    for name, value in {"BASE_URL": model.url, "MODEL": "able", "API_KEY": "sk-of-the-test"}.items():
        monkeypatch.setenv(f"INTERLOCK_LLM_{name}", value)
    world.sandbox.start("brain")
    try:
        agents = {"k8s": {"model": "chatty"}, "redis": {"model": "locked"}}
        assert world.admin.patch("/api/v1/settings", json={"agents": agents}).is_success
        found = world.viewer.get("/api/v1/doctor").json()
    finally:
        world.sandbox.kill("brain")

    by_part = {finding["part"]: finding for finding in found["findings"]}
    assert not found["ok"] and by_part["model:able"]["state"] == "ok"
    assert "where a tool call was needed" in by_part["model:chatty"]["detail"]
    assert "INTERLOCK_LLM_API_KEY" in by_part["model:locked"]["detail"]
    assert "sk-of-the-test" not in str(found)


async def test_a_refused_broker_login_is_told_from_an_outage(services):
    [finding] = await brain.examine(services.amqp_url.replace(services.passwords["rabbitmq"], "wrong"), {})
    assert (finding.state, finding.detail) == ("fault", "RabbitMQ refuses the login.")


async def test_a_redis_user_needs_the_write_commands_only_if_the_policy_allows_writes(services):
    url = f"redis://reader:secret@127.0.0.1:{services.port('redis')}/0"
    with connect(services) as admin:
        admin.execute_command("ACL SETUSER reader on >secret ~session:* +@all -@write")
        try:
            [lacking] = await examine_instance("cache", RedisSettings(url=url), checkup(OPEN))
            closed = parse("default: auto\nrules: [{name: no, actions: ['redis.*'], effect: deny}]")
            [reading] = await examine_instance("cache", RedisSettings(url=url), checkup(closed))
            admin.execute_command(lacking.cure.split("`")[1].replace("SETUSER USER", "SETUSER reader"))
            [cured] = await examine_instance("cache", RedisSettings(url=url), checkup(OPEN))
        finally:
            admin.acl_deluser("reader")

    assert lacking.detail == (
        "Its user may not run UNLINK, RESTORE, EXPIRE, PERSIST, "
        "SET, HSET, SADD, HDEL, SREM, PEXPIREAT, ZREM, ZADD."
    )
    assert (lacking.state, reading.state, cured.state) == ("fault", "ok", "ok")


@pytest.mark.parametrize(("status", "state"), [(200, "ok"), (401, "fault")])
async def test_each_service_is_asked_about_its_login_and_gets_no_note(services, server, status, state):
    server.answer = lambda *_: (status, {"ok": True, "access_token": "granted"})
    logins = {
        "github": {"token": "t"},
        "jira": {"token": "t", "email": "a@example.com"},
        "zendesk": {"client_id": "i", "client_secret": "s"},
        "slack": {"token": "t"},
        "pagerduty": {"token": "t", "email": "a@example.com"},
    }
    settings = Settings(
        database_url=services.database_url,
        amqp_url=services.amqp_url,
        sources={
            n: {"secrets": ["s" * 32], "write_back": {"url": server.url, **v}} for n, v in logins.items()
        },
    )
    found = await sources.of_services(settings)

    assert {(finding.part, finding.state) for finding in found} == {(f"source:{n}", state) for n in logins}
    asked = {"/", "/rest/api/3/myself", "/oauth/tokens", "/auth.test", "/incidents?limit=1"}
    assert set(server.paths) == asked


def test_a_read_only_database_is_a_fault_until_new_connections_can_write(world, eventually):
    def file():
        return world.requester.post("/api/v1/tickets", json={"body": "list pods in hotels"})

    def readiness():
        return world.viewer.get("/readyz", params={"only": "database"})

    # As in a failover: a connection that was opened meanwhile stays read-only for as long as it lives.
    world.sql("ALTER ROLE interlock_executor SET default_transaction_read_only = on")
    try:
        world.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'interlock_executor'"
        )
        eventually(lambda: "read-only" in readiness().text)
        refused = file()
        assert (readiness().status_code, refused.status_code) == (503, 503)
        assert "read-only" in refused.text and "read-only" in doctor(world.state, status=1)["database"]
    finally:
        world.sql("ALTER ROLE interlock_executor RESET default_transaction_read_only")

    eventually(lambda: readiness().status_code == 200)
    assert file().status_code == 202
