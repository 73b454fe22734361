"""A real Redis Cluster: three primaries, and a replica of the first."""

import asyncio
import os
import signal

import pytest
from redis import RedisCluster

from interlock_executor.domain.errors import PartlyApplied, Stale, Unavailable, Uncertain
from interlock_executor.domain.handler import Landed
from interlock_executor.targets.redis.server import Link
from tests.support.redis_servers import PASSWORD, Servers

CARTS = [f"cart:{n}" for n in range(300)]


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("cluster")) as servers:
        yield servers.cluster()


@pytest.fixture
def shards(nodes):
    return [node for node in nodes if node.is_primary()]


@pytest.fixture
def keys(nodes, shards):
    """A client of the whole cluster, which holds the carts."""
    with RedisCluster("127.0.0.1", nodes[1].port, password=PASSWORD, socket_timeout=30) as client:
        for shard in shards:
            shard.flushall()
        with client.pipeline() as pipeline:
            for key in CARTS:
                pipeline.set(key, '{"items": 1}', ex=1000)
            pipeline.execute()
        yield client


@pytest.fixture
async def cluster(connect, nodes, keys):
    return await connect(main=nodes[3].url)  # any node will do, a replica too


def held(shards):
    return [shard.dbsize() for shard in shards]


async def test_counts_and_searches_cover_every_shard(cluster, shards, keys):
    keys.rpush("queue:mail", *range(5000))
    keys.hset("flags", "gift_wrap", "0")
    for shard in shards:
        shard.config_set("slowlog-log-slower-than", 0)
        shard.slowlog_reset()
        shard.keys("cart:*")
        shard.config_set("slowlog-log-slower-than", -1)

    info, biggest = await cluster.read("redis.info"), await cluster.read("redis.biggest")
    found = await cluster.connector.find("turn on gift_wrap, and drop cart 7 and cart 8")

    assert all(held(shards))
    assert (await cluster.read("redis.list_keys", pattern="cart:*")).total == 300
    assert (info.keys, info.facts["shards"], info.facts["connected_slaves"]) == (302, "3", "1")
    assert (biggest.measured, biggest.keys[0].key, biggest.prefixes[0].count) == (302, "queue:mail", 300)
    assert [each.command for each in (await cluster.read("redis.slowlog")).commands].count("KEYS") == 3
    assert (await cluster.read("redis.inspect", key="queue:mail")).length == 5000
    assert {"cart:7", "cart:8"} <= {each.key for each in found.keys}
    assert [flag.field for flag in found.flags] == ["gift_wrap"]


async def test_a_delete_and_its_undo_reach_every_shard(cluster, shards, keys):
    keys.set("cart:lock", "worker-A")
    before = held(shards)

    handler, action = await cluster.do("redis.delete_matching", pattern="cart:*")
    assert (held(shards), await handler.landed(action)) == ([0, 0, 0], Landed.YES)
    assert (await handler.verify(action)).detail == "Nothing is left."

    await cluster.undo(handler, action)
    assert (held(shards), keys.get("cart:lock"), keys.ttl("cart:7") > 900) == (before, b"worker-A", True)


async def test_writes_to_one_key_go_to_its_shard(cluster, keys):
    for key in ("a", "b", "c"):  # one on each
        keys.hset(key, mapping={"x": "1", "y": "2"})
        changes = [
            await cluster.do("redis.set", key=key, field="x", value="0"),
            await cluster.do("redis.remove_members", key=key, members=["y"]),
            await cluster.do("redis.expire", key=key, seconds=600),
        ]
        assert (keys.hgetall(key), keys.ttl(key) > 0) == ({b"x": b"0"}, True)
        for change in changes:
            await cluster.undo(*change)
        assert (keys.hgetall(key), keys.ttl(key)) == ({b"x": b"1", b"y": b"2"}, -1)


async def test_a_delete_that_one_shard_refuses_says_so_and_its_undo_takes_back_only_what_it_did(
    cluster, shards, keys
):
    before, last = held(shards), shards[2]
    handler, action = await cluster.plan("redis.delete_matching", pattern="cart:*")
    last.run("ACL", "SETUSER", "default", "-unlink")
    try:
        with pytest.raises(PartlyApplied, match=f"{300 - before[2]} of 300 keys were deleted.*{last.port}"):
            await handler.apply(action)
    finally:
        last.run("ACL", "SETUSER", "default", "+unlink")
    assert held(shards) == [0, 0, before[2]]

    keys.delete(last.randomkey())
    await cluster.undo(handler, action)
    assert held(shards) == [*before[:2], before[2] - 1]


async def test_an_undo_that_one_shard_refuses_says_so_and_can_be_finished(cluster, shards):
    before, deletion = held(shards), await cluster.do("redis.delete", keys=CARTS)
    shards[1].config_set("maxmemory", 1)
    try:
        with pytest.raises(PartlyApplied, match=r"of 300 keys were put back.*is full"):
            await cluster.undo(*deletion)
    finally:
        shards[1].config_set("maxmemory", 0)
    assert held(shards) == [before[0], 0, before[2]]

    await cluster.undo(*deletion)
    assert held(shards) == before


async def test_a_shard_whose_answer_is_lost_leaves_it_in_doubt_and_is_not_asked_again(
    cluster, shards, monkeypatch
):
    write = Link.write

    async def losing(link, commands):
        replies = await write(link, commands)
        if link._server.address[1] == shards[0].port:
            raise Uncertain
        return replies

    monkeypatch.setattr(Link, "write", losing)
    handler, action = await cluster.plan("redis.delete", keys=CARTS)
    for _ in range(2):
        with pytest.raises(Uncertain):
            await handler.apply(action)

    assert await handler.landed(action) is Landed.UNKNOWABLE
    assert handler.if_in_doubt(action.assessment) == "Some keys may be deleted and others not."


async def test_a_lock_with_a_new_holder_is_left_even_in_the_last_instant(cluster, keys, monkeypatch):
    keys.set("lock:payout", "worker-A")
    handler, action = await cluster.plan("redis.delete", keys=[*CARTS[:5], "lock:payout"])
    keys.set("lock:payout", "worker-B")
    with pytest.raises(Stale):
        await handler.apply(action)
    assert keys.exists(*CARTS[:5]) == 5

    commit = Link.commit

    async def overtaken(link, commands, watching):
        keys.set("lock:payout", "worker-C")
        return await commit(link, commands, watching=watching)

    monkeypatch.setattr(Link, "commit", overtaken)
    with pytest.raises(PartlyApplied, match="Not deleted: `lock:payout`"):
        await cluster.do("redis.delete", keys=[*CARTS[:5], "lock:payout"])
    assert (keys.exists(*CARTS[:5]), keys.get("lock:payout")) == (0, b"worker-C")


async def test_keys_are_followed_while_their_slot_is_moved(cluster, shards, keys):
    source, target = shards[1:]
    key = source.randomkey()
    slot, ids = keys.keyslot(key), [shard.run("CLUSTER", "MYID") for shard in (source, target)]
    target.run("CLUSTER", "SETSLOT", slot, "IMPORTING", ids[0])
    source.run("CLUSTER", "SETSLOT", slot, "MIGRATING", ids[1])
    source.run("MIGRATE", "127.0.0.1", target.port, key, 0, 5000, "AUTH", PASSWORD)
    try:
        assert (await cluster.read("redis.inspect", key=key.decode())).exists
        await cluster.do("redis.delete_matching", pattern="cart:*")
        assert held(shards) == [0, 0, 0]
    finally:
        for shard in (source, target):
            shard.run("CLUSTER", "SETSLOT", slot, "STABLE")


async def test_a_shard_that_hangs_stops_counts_and_deletes_whole(cluster, shards, monkeypatch):
    handler, action = await cluster.plan("redis.delete_matching", pattern="cart:*")
    before = held(shards)
    os.kill(shards[2].process.pid, signal.SIGSTOP)
    try:
        assert (await cluster.connector.find("cart 7")).unavailable_instances == ["main"]
        for work in (handler.apply(action), cluster.read("redis.list_keys", pattern="*")):
            with pytest.raises(Unavailable, match=str(shards[2].port)):
                await work
    finally:
        os.kill(shards[2].process.pid, signal.SIGCONT)
    assert (held(shards), await handler.landed(action)) == (before, Landed.NO)


async def test_the_doctor_looks_at_every_shard(cluster, shards):
    assert "300 keys on 3 shards" in (await cluster.doctor())[0].detail
    shards[2].run("ACL", "SETUSER", "default", "-unlink")
    try:
        [finding] = await cluster.doctor()
    finally:
        shards[2].run("ACL", "SETUSER", "default", "+unlink")
    assert (finding.state, finding.detail) == ("fault", "Its user may not run UNLINK.")


async def test_a_write_finds_the_new_primary_of_a_shard(cluster, nodes, shards, eventually):
    handler, action = await cluster.plan("redis.delete_matching", pattern="cart:*")
    [replica] = (node for node in nodes if node not in shards)
    replica.run("CLUSTER", "FAILOVER")
    await asyncio.to_thread(eventually, replica.is_primary)

    await handler.apply(action)

    assert held([node for node in nodes if node.is_primary()]) == [0, 0, 0]


async def test_a_cluster_with_slots_that_no_node_serves_gives_no_count(server, connect):
    cache = await connect(shard=server("--cluster-enabled", "yes").url)
    with pytest.raises(Unavailable, match="slots have no node"):
        await cache.read("redis.list_keys", pattern="cart:*")
    assert "Redis Cluster" in (await cache.connector.faults())["redis:shard"]
    assert (await cache.connector.find("cart:1")).unavailable_instances == ["shard"]
