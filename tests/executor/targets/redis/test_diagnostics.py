"""Queue lengths, one field, the slow log and the use of memory, on the real Redis."""

import pytest

from interlock_executor.domain.errors import Refused
from interlock_executor.targets.redis import memory
from tests.support.built_in import parse, withhold

NO_VAULT = parse("default: auto\nreads: [{name: vault, key_prefixes: ['vault:']}]")


async def test_a_listing_gives_the_length_of_each_queue(cache, redis):
    redis.zadd("queue:retry", {"a": 1, "b": 2})
    redis.set("queue:paused", 1)
    listed = await cache.read("redis.list_keys", pattern="queue:*")
    assert {each.key: each.length for each in listed.collections} == {"queue:refunds": 1200, "queue:retry": 2}


async def test_one_field_is_found_in_a_key_of_any_size(cache, redis):
    redis.hset("wide", mapping={f"f{n}": n for n in range(1000)})
    redis.sadd("members", *range(1000))
    asked = [("wide", "f777"), ("wide", "nope"), ("members", "777"), ("members", "nope")]
    found = [await cache.read("redis.inspect", key=key, field=field) for key, field in asked]
    assert [each.sample for each in found] == [["777"], [], [""], []]


async def test_the_slow_log_has_commands_and_keys_and_no_value(server, connect):
    redis = server("--slowlog-log-slower-than", "0")
    redis.slowlog_reset()
    redis.set("greeting", "canary")
    redis.hset("vault:1", "canary", "canary")
    redis.echo("canary")
    redis.eval("return 'canary'", 0)
    redis.publish("canary", "canary")
    redis.keys("user:*")
    redis.config_set("slowlog-log-slower-than", -1)

    found = await (await connect(cache=redis.url)).read("redis.slowlog")

    commands = {(each.command, each.key) for each in found.commands}
    assert {("SET", "greeting"), ("HSET", "vault:1"), ("KEYS", "user:*"), ("EVAL", None)} <= commands
    assert "canary" not in found.model_dump_json()
    assert found.commands[0].microseconds == max(each.microseconds for each in found.commands)
    withheld = withhold(found, [], NO_VAULT)
    assert ("vault" in withheld.model_dump_json(), withheld.total) == (False, found.total - 1)


async def test_the_largest_keys_and_prefixes_are_found(cache, redis, monkeypatch):
    redis.mset({f"vault:pages/{n}": "x" * 1000 for n in range(2000)})
    redis.set("report", "x" * 1_000_000)

    found = await cache.read("redis.biggest")

    assert (found.keys[0].key, found.keys[0].type, found.keys[0].memory_bytes >= 10**6) == (
        "report",
        "string",
        True,
    )
    assert (found.prefixes[0].prefix, found.prefixes[0].count) == ("vault:pages/", 2000)
    assert (found.measured, found.total, found.cut) == (redis.dbsize(), redis.dbsize(), False)
    withheld = withhold(found, [], NO_VAULT)
    assert ("vault" in withheld.model_dump_json(), withheld.total) == (False, found.total - 2000)

    monkeypatch.setattr(memory, "TIME_LIMIT", -1)
    assert (await cache.read("redis.biggest")).cut


async def test_a_server_without_memory_says_so_and_the_doctor_warns(server, connect):
    redis = server("--rename-command", "MEMORY", "")
    redis.set("a", 1)
    cache = await connect(cache=redis.url)
    with pytest.raises(Refused, match="refused `MEMORY`"):
        await cache.read("redis.biggest")
    assert [finding.state for finding in await cache.doctor()] == ["warning"]
