"""The primary changes, by a Sentinel's doing or by hand. All the servers are real."""

import asyncio

import pytest

from interlock_executor.domain.errors import Refused, Unavailable
from interlock_executor.targets.redis.settings import RedisSettings
from tests.support.redis_servers import PASSWORD, Servers
from tests.support.waiting import eventually


@pytest.fixture
def servers(tmp_path):
    with Servers(tmp_path) as servers:
        yield servers


@pytest.fixture
def pair(servers):
    primary, replica = servers.pair()
    primary.set("flag", "1")
    eventually(lambda: replica.get("flag"))
    return primary, replica


async def until(condition):
    await asyncio.to_thread(eventually, condition)


async def apply_once_it_can(handler, action):
    """As the pipeline does, which tries a write again for as long as it was certainly not sent."""
    async with asyncio.timeout(60):
        while True:
            try:
                return await handler.apply(action)
            except Unavailable:
                await asyncio.sleep(0.1)


def url_of(sentinel, database=0):
    return f"redis://:{PASSWORD}@127.0.0.1:{sentinel.port}/{database}"


async def test_a_sentinel_leads_to_the_primary_and_to_its_successor(servers, pair, connect):
    primary, replica = pair
    cache = await connect(cache=url_of(servers.sentinel(main=primary)))
    handler, action = await cache.plan("redis.set", key="flag", value="0")
    assert (await cache.doctor())[0].state == "ok"

    primary.kill()
    await apply_once_it_can(handler, action)

    assert (replica.is_primary(), replica.get("flag")) == (True, b"0")
    await cache.undo(handler, action)
    assert replica.get("flag") == b"1"


async def test_a_write_never_goes_to_a_primary_that_the_sentinel_has_replaced(servers, pair, connect):
    primary, replica = pair
    sentinel = servers.sentinel(main=primary)
    handler, action = await (await connect(cache=url_of(sentinel))).plan("redis.delete", keys=["flag"])
    await until(
        lambda: b"ok" in b" ".join(x for each in sentinel.run("SENTINEL", "REPLICAS", "main") for x in each)
    )

    sentinel.run("SENTINEL", "FAILOVER", "main")
    await until(lambda: int(sentinel.run("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main")[1]) == replica.port)
    await apply_once_it_can(handler, action)

    assert not replica.exists("flag")


async def test_a_sentinel_of_several_primaries_needs_a_name_and_may_be_one_of_several(servers, connect):
    jobs, pages = (servers.start(password=PASSWORD) for _ in range(2))
    jobs.run("SET", "in-database-0", 1)
    gone, sentinel = (servers.sentinel(jobs=jobs, pages=pages) for _ in range(2))
    gone.kill()
    sentinel.run("ACL", "SETUSER", "default", ">its-own")
    own = {"sentinel_password": "its-own", "other_nodes": [f"127.0.0.1:{sentinel.port}"]}
    cache = await connect(
        unnamed=RedisSettings(url=url_of(sentinel), **own),
        first=RedisSettings(url=url_of(gone), master_name="jobs", **own),
        second=RedisSettings(url=url_of(gone, database=1), master_name="jobs", **own),
    )

    with pytest.raises(Refused, match=r"`jobs` and `pages`\. Name one primary as `master_name`"):
        await cache.read("redis.info", instance="unnamed")
    assert [(await cache.read("redis.info", instance=name)).keys for name in ("first", "second")] == [1, 0]


async def test_the_other_sentinels_are_asked_when_the_configured_one_is_gone(servers, pair, connect):
    primary, _ = pair
    first, _ = (servers.sentinel(main=primary) for _ in range(2))
    await until(lambda: first.run("SENTINEL", "SENTINELS", "main"))
    handler, action = await (await connect(cache=url_of(first))).plan("redis.delete", keys=["flag"])

    first.kill()
    await handler.apply(action)

    assert not primary.exists("flag")


async def test_a_primary_that_steps_down_is_followed_to_its_successor(pair, connect):
    primary, replica = pair
    handler, action = await (await connect(cache=primary.url)).plan("redis.delete", keys=["flag"])

    primary.run("FAILOVER")
    await until(replica.is_primary)
    await apply_once_it_can(handler, action)

    assert not replica.exists("flag")


async def test_the_replica_of_a_dead_primary_is_taken_once_it_is_promoted(pair, connect):
    primary, replica = pair
    handler, action = await (await connect(cache=primary.url)).plan("redis.delete", keys=["flag"])

    primary.kill()
    with pytest.raises(Unavailable):
        await handler.apply(action)
    replica.run("REPLICAOF", "NO", "ONE")
    await apply_once_it_can(handler, action)

    assert not replica.exists("flag")


async def test_a_name_that_is_pointed_at_the_new_primary_is_connected_to_again(pair, connect, wire):
    primary, replica = pair
    wire.port, wire.before_transaction = primary.port, lambda: None
    cache = await connect(cache=primary.url.replace(str(primary.port), str(wire.own_port)))
    handler, action = await cache.plan("redis.delete", keys=["flag"])

    replica.run("REPLICAOF", "NO", "ONE")
    wire.port = replica.port
    primary.run("REPLICAOF", "127.0.0.1", replica.port)
    await apply_once_it_can(handler, action)

    assert (replica.exists("flag"), wire.transactions) == (0, 1)


async def test_a_configured_replica_never_leads_to_its_primary(pair, connect):
    primary, replica = pair
    cache = await connect(cache=replica.url)

    assert (await cache.read("redis.inspect", key="flag")).exists
    with pytest.raises(Refused, match="read only replica"):
        await cache.do("redis.delete", keys=["flag"])
    assert primary.exists("flag")
    assert (await cache.doctor())[0].detail == "It is a read-only replica."
