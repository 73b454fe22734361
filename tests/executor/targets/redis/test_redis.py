"""The Redis target by itself, on the real Redis and PostgreSQL."""

import asyncio
import json
import pickle
import re
import time
from pathlib import Path

import psutil
import pytest
from redis import Redis

from interlock_executor.domain.errors import Ambiguous, NotFound, Refused, Stale, Unavailable, Uncertain
from interlock_executor.domain.handler import Landed
from interlock_executor.store.redis_journal import Journal
from interlock_executor.targets.redis import client, families

LOCK = "lock:nightly-reindex"


async def test_a_listing_gives_the_true_total_and_a_bounded_sample(cache):
    listed = await cache.read("redis.list_keys", pattern="hotel:price:*")
    assert (listed.total, len(listed.keys), listed.cut) == (500, 200, True)
    assert listed.keys[:2] == ["hotel:price:1", "hotel:price:2"]


async def test_inspect_samples_each_type_within_bounds(cache, redis):
    redis.set("t:string", "x " * 500_000, ex=100)
    redis.sadd("t:set", *range(1000))
    redis.zadd("t:zset", {"a": 1.5})
    redis.xadd("t:stream", {"a": "b"})
    redis.hset("t:hash", "huge", "x" * 1_000_000)
    keys = ["t:string", "t:set", "t:zset", "t:stream", "t:hash", "queue:refunds", "t:absent"]
    seen = [await cache.read("redis.inspect", key=key) for key in keys]
    assert [(d.type, d.length, len(d.sample), d.cut) for d in seen] == [
        ("string", 1_000_000, 1, True),
        ("set", 1000, 20, True),
        ("zset", 1, 1, False),
        ("stream", 1, 1, False),
        ("hash", 1, 0, True),
        ("list", 1200, 20, True),
        (None, None, 0, False),
    ]
    assert max(len(details.model_dump_json()) for details in seen) < 12_000


async def test_inspect_hides_credentials_and_shows_the_rest(cache, redis):
    secret = "canary7Zq81xcanary7Zq81x"
    redis.hset("user:1", mapping={"name": "Ana", "password": secret})
    redis.hset("session:1", mapping={"name": "Ana", "id": secret})
    redis.set("config", json.dumps({"name": "Ana", "apiKey": secret}))
    redis.set("straddling", f"Ana {' ' * 470}postgres://a:{secret}@db")
    redis.set("auth:token:42", secret)
    redis.sadd("api_keys", secret)
    redis.set("pickled", pickle.dumps({"password": secret}))
    for key in ("user:1", "session:1", "config", "straddling", "auth:token:42", "api_keys", "pickled"):
        shown = str((await cache.read("redis.inspect", key=key)).sample)
        assert "canary" not in shown
        assert ("Ana" in shown) == (key in ("user:1", "session:1", "config", "straddling"))


async def test_binary_keys_and_values_are_listed_deleted_and_restored(cache, redis):
    key, value = b"bin:\xff\x00\\x41\n", bytes(range(256))
    redis.set(key, value, ex=1000)
    [spelt] = (await cache.read("redis.list_keys", pattern=r"bin:\xff*")).keys
    deletion = await cache.do("redis.delete", keys=[spelt])
    assert not redis.exists(key)
    await cache.undo(*deletion)
    assert redis.get(key) == value
    assert 900 < redis.ttl(key) <= 1000


async def test_a_star_in_a_key_is_not_a_pattern(cache, redis):
    redis.mset({"a*": 1, "a[b]": 1, "ab": 1})
    await cache.do("redis.delete", keys=["a*", "a[b]"])
    assert redis.keys("a*") == [b"ab"]


async def test_a_list_or_a_pattern_given_as_one_key_is_pointed_out(cache):
    for key, hint in (("hotel:price:1,hotel:price:2", "comma"), ("hotel:*", "redis.delete_matching")):
        _, action = await cache.plan("redis.delete", keys=[key])
        assert hint in str(action.assessment.preview.warnings)


async def test_a_cache_entry_may_be_refreshed_and_a_key_with_no_ttl_may_not(cache, redis):
    live, live_action = await cache.plan("redis.delete", keys=["hotel:price:1"])
    lock, lock_action = await cache.plan("redis.delete", keys=[LOCK, "hotel:price:2"])
    redis.set("hotel:price:1", "moved", ex=50)
    redis.set(LOCK, "another holder")
    await live.apply(live_action)
    with pytest.raises(Stale):
        await lock.apply(lock_action)
    assert [redis.exists(key) for key in ("hotel:price:1", "hotel:price:2", LOCK)] == [0, 1, 1]


LOCKS = {
    "named as one": ("lock:payout", "worker-A", "worker-B", 600),
    "in camel case": ("cache:warmLock", '{"a": 1}', '{"a": 2}', 600),
    "with no telling name": ("payout:run", "worker-A", "worker-B", 600),
    "with its owner in JSON": ("payout:run", '{"owner": "A"}', '{"owner": "B"}', 600),
    "with a process id": ("payout:run", 4711, 4712, 600),
    "with the same value": ("mutex:payout", 1, 1, 600),
    "with a random token": ("payout:run", "f3a9c1d27be04c55", "0b7e55aa91c2d3f4", 600),
    "with no telling name, and the same value": ("payout:run", "running", "running", 600),
    "with its owner in long JSON": (
        "payout:run",
        *(json.dumps({"owner": o, "x": "x" * 300}) for o in "AB"),
        600,
    ),
    "under the cache's prefix, with its owner": ("cache:warmup", '{"owner": "A"}', '{"owner": "B"}', 600),
    "under the cache's prefix, saying that it is held": ("cache:warmup", "locked", "locked", 600),
    "with no TTL": ("payout:run", "worker-A", "worker-B", None),
}


@pytest.mark.parametrize(("key", "first", "second", "ttl"), LOCKS.values(), ids=LOCKS)
async def test_a_lock_with_a_new_holder_is_left_by_every_write(cache, redis, key, first, second, ttl):
    redis.set(key, first, ex=ttl and ttl - 1)
    plans = [
        await cache.plan("redis.delete", keys=[key, "hotel:price:1"]),
        await cache.plan("redis.delete_matching", pattern=f"{key[:-1]}*"),
        await cache.plan("redis.expire", key=key, seconds=1),
    ]
    redis.set(key, second, ex=ttl)
    for handler, action in plans:
        assert "new holder" in action.assessment.preview.warnings[-1]
        with pytest.raises(Stale):
            await handler.apply(action)
    assert (redis.get(key), redis.exists("hotel:price:1")) == (str(second).encode(), 1)
    assert redis.ttl(key) == pytest.approx(ttl or -1, rel=0.1)

    await cache.do("redis.delete", keys=[key])
    assert not redis.exists(key)


async def test_a_hash_that_names_its_owner_is_not_taken_for_cache(cache, redis):
    for key, field in (("payout:run", "owner"), ("payout:totals", "sum")):
        redis.hset(key, field, "A")
        redis.expire(key, 600)
    handler, action = await cache.plan("redis.delete_matching", pattern="payout:*")
    redis.hset("payout:run", "owner", "B")
    redis.hset("payout:totals", "sum", "B")
    await handler.apply(action)
    assert redis.keys("payout:*") == [b"payout:run"]


@pytest.mark.parametrize("key", ["lock:payout", "cache:page"])
async def test_a_key_that_was_previewed_as_absent_is_never_touched(cache, redis, key):
    plans = [
        await cache.plan("redis.delete", keys=[key]),
        await cache.plan("redis.expire", key=key, seconds=1),
    ]
    redis.set(key, "worker-B", ex=600)
    for handler, action in plans:
        with pytest.raises(Stale, match=key):
            await handler.apply(action)
    assert redis.ttl(key) > 500


async def test_a_renewed_lock_and_a_counter_that_went_up_are_still_deleted(cache, redis):
    redis.set("lock:payout", "worker-A", ex=60)
    redis.set("tries:ana", 3, ex=60)
    handler, action = await cache.plan("redis.delete", keys=["lock:payout", "tries:ana"])
    redis.expire("lock:payout", 600)
    redis.incr("tries:ana")
    await handler.apply(action)
    assert redis.exists("lock:payout", "tries:ana") == 0


async def test_a_flush_takes_refreshed_entries_and_leaves_what_may_be_a_lock(cache, redis):
    for n, value in enumerate(("<p>old</p>", "worker-A", "short")):
        redis.set(f"page:{n}", value, ex=60)
    handler, action = await cache.plan("redis.delete_matching", pattern="page:*")
    redis.set("page:0", "<p>new</p>", ex=600)
    redis.set("page:1", "worker-B", ex=600)
    await handler.apply(action)
    assert redis.keys("page:*") == [b"page:1"]
    assert "left alone: `page:1`" in (await handler.verify(action)).detail


async def test_a_flush_gets_through_while_its_keys_keep_changing(wire, connect, redis):
    redis.mset({f"page:{n}": "old" for n in range(10)})
    wire.before_transaction = lambda: redis.set(f"page:{wire.transactions}", "new")
    await (await connect(cache=wire.url)).do("redis.delete_matching", pattern="page:*")
    assert sorted(redis.keys("page:*")) == [b"page:1", b"page:2"]


async def test_an_undo_whose_keys_came_back_after_its_preview_is_stale(cache, redis):
    handler, action = await cache.do("redis.delete", keys=["hotel:price:1"])
    restore, undo = await cache.plan("redis.restore", **handler.undo(action).args)
    redis.set("hotel:price:1", "new")
    with pytest.raises(Stale, match="snapshot is kept"):
        await restore.apply(undo)


async def test_the_undo_of_expire_gives_no_life_past_the_old_moment(cache, redis, eventually):
    redis.set("window", "open", px=1200)
    redis.set("clock", "open", px=1200)
    handler, action = await cache.do("redis.expire", key="window", seconds=3600)
    request = handler.undo(action)
    _, undo = await cache.plan(request.name, **request.args)
    eventually(lambda: not redis.exists("clock"))
    _, late = await cache.plan(request.name, **request.args)
    assert "removed at once" in str(late.assessment.preview.warnings)

    await handler.apply(undo)
    assert not redis.exists("window")
    with pytest.raises(Refused, match="is gone"):
        await cache.plan(request.name, **request.args)


async def test_a_server_without_memory_previews_deletes_and_restores(server, connect):
    url = server("--rename-command", "MEMORY", "").url
    cache = await connect(cache=url)
    with Redis.from_url(url, socket_timeout=30) as redis:
        redis.set("a:1", "x")
        redis.rpush("a:2", 1, 2)
        redis.setrange("large", 17 * 2**20, "x")
        deletion = await cache.do("redis.delete_matching", pattern="a:*")
        assert redis.keys("a:*") == []
        await cache.undo(*deletion)
        assert (redis.get("a:1"), redis.llen("a:2")) == (b"x", 2)
    _, large = await cache.plan("redis.delete", keys=["large"])
    assert "no undo" in str(large.assessment.preview.warnings)


async def test_the_manuals_permissions_work_on_another_database(account, connect, services):
    manual = (Path(__file__).parents[4] / "docs/actions.md").read_text()
    rights = " ".join(re.findall(r"`(\+[^`]+)`", manual)).split()
    cache = await connect(cache=f"{account(*rights)}/1")
    with Redis.from_url(f"{services.redis_url.rpartition('/')[0]}/1", socket_timeout=30) as other:
        other.set("only-here", "x", ex=60)
        await cache.undo(*await cache.do("redis.expire", key="only-here", seconds=600))
        await cache.undo(*await cache.do("redis.delete", keys=["only-here"]))
        await cache.undo(*await cache.do("redis.set", key="only-here", value="y"))
        other.zadd("ranks", {"a": 1})
        await cache.undo(*await cache.do("redis.remove_members", key="ranks", members=["a"]))
        assert (await cache.read("redis.biggest")).measured == 2
        await cache.read("redis.slowlog")
        assert (other.getdel("only-here"), other.zpopmin("ranks")) == (b"x", [(b"a", 1)])


async def test_a_lock_taken_in_the_last_instant_is_not_deleted(wire, connect, redis):
    wire.before_transaction = lambda: redis.set(LOCK, "another holder")
    handler, action = await (await connect(cache=wire.url)).plan("redis.delete", keys=[LOCK])
    with pytest.raises(Stale):
        await handler.apply(action)
    assert (redis.get(LOCK), await handler.landed(action)) == (b"another holder", Landed.NO)


async def test_a_pattern_deletes_only_what_was_previewed_and_its_undo_overwrites_nothing(cache, redis):
    before = redis.get("hotel:price:3")
    handler, action = await cache.plan("redis.delete_matching", pattern="hotel:price:*")
    redis.set("hotel:price:new", 1)
    redis.delete("hotel:price:1")
    await handler.apply(action)
    assert redis.keys("hotel:price:*") == [b"hotel:price:new"]

    redis.set("hotel:price:2", "fresh")
    assert (await handler.verify(action)).state == "healthy"
    await cache.undo(handler, action)
    assert redis.mget("hotel:price:1", "hotel:price:2", "hotel:price:3") == [None, b"fresh", before]


async def test_a_key_with_a_credential_in_its_name_is_deleted_and_restored_without_storing_it(cache, redis):
    previewed, newer = (f"page:/reset?token={secret}" for secret in ("k3y-one-9f", "k3y-two-9f"))
    redis.mset({previewed: 1, "page:home": 2})
    handler, action = await cache.plan("redis.delete_matching", pattern="page:*")
    redis.set(newer, 3)

    await handler.apply(action)
    assert redis.keys("page:*") == [newer.encode()]
    _, restore = await cache.undo(handler, action)

    assert redis.mget(previewed, "page:home") == [b"1", b"2"]
    assert "k3y" not in f"{action.assessment.target} {restore.assessment.target}"


async def test_past_the_cap_the_count_is_true_and_nothing_is_deleted(cache, redis):
    redis.mset({f"many:{n}": 1 for n in range(10_050)})
    handler, action = await cache.plan("redis.delete_matching", pattern="many:*")
    with pytest.raises(Refused, match="narrower"):
        await handler.apply(action)
    assert action.assessment.facts.keys == len(redis.keys("many:*")) == 10_050


async def test_a_key_too_large_for_a_snapshot_is_previewed_as_having_no_undo(cache, redis):
    redis.setrange("large", 17 * 2**20, "x")
    handler, action = await cache.do("redis.delete", keys=["large"])
    assert "no undo" in str(action.assessment.preview.warnings)
    assert (redis.exists("large"), handler.undo(action)) == (0, None)


async def test_keys_can_be_deleted_from_a_redis_that_is_full(cache, redis):
    redis.config_set("maxmemory", 1)
    try:
        await cache.do("redis.delete", keys=[LOCK])
        await cache.do("redis.delete_matching", pattern="hotel:price:*")
    finally:
        redis.config_set("maxmemory", 0)
    assert redis.exists(LOCK, "hotel:price:1") == 0


async def test_a_full_redis_takes_what_frees_memory_and_refuses_the_rest_whole(cache, redis):
    deleted, deletion = await cache.do("redis.delete", keys=["hotel:price:1", "hotel:price:2"])
    refused = [
        await cache.plan("redis.restore", **deleted.undo(deletion).args),
        await cache.plan("redis.set", key="feature:flags", field="instalments", value="off"),
    ]
    redis.sadd("banned", "a", "b")
    redis.config_set("maxmemory", 1)
    try:
        await cache.do("redis.expire", key=LOCK, seconds=600)
        await cache.do("redis.remove_members", key="banned", members=["a"])
        for handler, action in refused:
            with pytest.raises(Refused, match="is full"):
                await handler.apply(action)
            assert await handler.landed(action) is Landed.NO
    finally:
        redis.config_set("maxmemory", 0)
    assert (redis.ttl(LOCK) > 0, redis.smembers("banned")) == (True, {b"b"})
    assert (redis.exists("hotel:price:1"), redis.hget("feature:flags", "instalments")) == (0, b"on")

    await cache.undo(deleted, deletion)
    assert redis.exists("hotel:price:1", "hotel:price:2") == 2


async def test_an_expired_snapshot_restores_nothing_and_is_swept(connect):
    cache = await connect(snapshot_hours=1e-12)
    handler, action = await cache.do("redis.delete", keys=[LOCK])
    with pytest.raises(NotFound, match="expired"):
        await cache.undo(handler, action)
    await Journal(connect.database, 1).sweep()
    assert await connect.database.fetch("SELECT 1 FROM snapshots") == []
    assert await handler.landed(action) is Landed.YES


@pytest.mark.parametrize("key", [LOCK, "hotel:price:1"])
async def test_the_undo_of_expire_brings_the_old_ttl_back(cache, redis, key):
    before = redis.ttl(key)
    change = await cache.do("redis.expire", key=key, seconds=600)
    assert 500 < redis.ttl(key) <= 600
    await cache.undo(*change)
    assert redis.ttl(key) == pytest.approx(before, rel=0.01)


async def test_a_ttl_that_something_takes_away_again_is_unhealthy(cache, redis):
    handler, action = await cache.do("redis.expire", key=LOCK, seconds=600)
    assert (await handler.verify(action)).state == "healthy"
    redis.persist(LOCK)
    assert (await handler.verify(action)).state == "unhealthy"


async def test_a_write_whose_answer_is_lost_is_never_sent_again(wire, connect, redis):
    handler, action = await (await connect(cache=wire.url)).plan("redis.delete", keys=["hotel:price:1"])
    assert await handler.landed(action) is Landed.NO
    with pytest.raises(Uncertain):
        await handler.apply(action)
    assert (redis.exists("hotel:price:1"), await handler.landed(action)) == (0, Landed.UNKNOWABLE)

    redis.set("hotel:price:1", "made again", ex=100)
    with pytest.raises(Uncertain):
        await handler.apply(action)
    assert (wire.transactions, redis.get("hotel:price:1")) == (1, b"made again")


async def test_a_write_that_an_earlier_attempt_made_is_not_reported_as_stale(cache):
    handler, action = await cache.do("redis.delete", keys=[LOCK])
    with pytest.raises(Uncertain):
        await handler.apply(action)
    assert await handler.landed(action) is Landed.YES


async def test_a_hung_instance_fails_fast_holds_up_no_other_and_comes_back(wire, connect, services):
    cache = await connect(hung=wire.url, well=services.redis_url)
    handler, action = await cache.plan("redis.delete", instance="hung", keys=[LOCK])
    wire.silent = True
    faults, _ = await asyncio.gather(cache.connector.faults(), cache.connector.find(LOCK))
    assert faults == {"redis:hung": "It is not answering.", "redis:well": None}
    with pytest.raises(Unavailable):
        await asyncio.wait_for(handler.apply(action), client.TIMEOUT - 1)
    found = await cache.connector.find(LOCK)
    assert (found.unavailable_instances, found.keys[0].instance) == (["hung"], "well")
    with pytest.raises(Ambiguous, match="`hung`, `well`"):
        await cache.read("redis.info")

    wire.silent = False
    assert (await cache.connector.faults())["redis:hung"] is None
    assert (await cache.read("redis.inspect", instance="hung", key=LOCK)).exists


async def test_a_read_only_account_reads_and_previews_and_is_told_what_it_lacks(account, connect, redis):
    cache = await connect(cache=account("+@read", "+info", "+time"))
    assert (await cache.read("redis.info")).keys == redis.dbsize()
    assert (await cache.read("redis.inspect", key="feature:flags")).sample
    handler, action = await cache.plan("redis.delete", keys=[LOCK])
    with pytest.raises(Refused, match="lacks a permission"):
        await handler.apply(action)
    assert redis.exists(LOCK)


async def test_the_documented_permissions_are_enough_and_a_missing_one_is_named(account, connect, redis):
    rights = [
        "+@read",
        "+info",
        "+time",
        "-keys",
        "+unlink",
        "+expire",
        "+persist",
        "+restore",
        "+multi",
        "+exec",
        "+watch",
        "+unwatch",
    ]
    cache = await connect(cache=account(*rights))
    await cache.undo(*await cache.do("redis.delete_matching", pattern="lock:*"))
    await cache.undo(*await cache.do("redis.expire", key=LOCK, seconds=100))
    account(*rights, "-unlink")
    with pytest.raises(Refused, match="`UNLINK`"):
        await cache.do("redis.delete", keys=[LOCK])
    assert redis.ttl(LOCK) == -1


MENTIONS = {
    "delete `lock:nightly-reindex`.": LOCK,
    "drop **hotel:price:250**, please": "hotel:price:250",
    "user u-1007's session was stolen": "session:u-1007",
    "the cached rate of hotel 88": "hotel:price:88",
    "release the reindex lock": LOCK,
    "show the Feature Flags": "feature:flags",
    "reset Acme's rate limit": "ratelimit:partner:acme",
    "the dxb-lhr fare": "flight:fare:DXB-LHR",
    'delete "two words"': "two words",
    "alice's shopping cart": "shopping_cart.alice",
    "clear the hotel price keys": "hotel:price:",
    "which CACHED FARES are there?": "flight:fare:",
    "drop all sessions": "session:",
    "empty the shopping carts": "shopping_cart.",
    "flush cached queries": "v2/query/",
}


async def test_a_text_leads_to_the_keys_and_families_that_it_may_mean(cache, redis):
    await cache.connector.find("")
    redis.mset({"two words": 1, "v2/query/17": 1, "shopping_cart.alice": 1})
    redis.mset({f"shopping_cart.{letter * n}": 1 for letter in "abcd" for n in range(1, 20)})

    async def missed():
        found = {text: await cache.connector.find(text) for text in MENTIONS}
        names = {t: [k.key for k in f.keys] + [p.prefix for p in f.families] for t, f in found.items()}
        return [text for text, name in MENTIONS.items() if name not in names[text]]

    deadline = time.monotonic() + 10
    while await missed() and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    assert await missed() == []
    unrelated = await cache.connector.find("please restart checkout")
    assert (unrelated.keys, unrelated.families) == ([], [])


async def test_a_key_is_found_in_the_middle_of_a_long_paste(cache):
    noise = " ".join(f"12:{n}:00" for n in range(10_000))
    assert "hotel:price:7" in [
        k.key for k in (await cache.connector.find(f"{noise} hotel:price:7 {noise}")).keys
    ]


def test_a_flood_of_prefixes_crowds_out_no_other_family():
    index, letters = families.Families(), str.maketrans("0123456789", "abcdefghij")
    index.add(f"user:{str(n).translate(letters)}:cart".encode() for n in range(20_000))
    index.add([b"lock:backup"])
    mentions = index.mentioned_in("users and the backup lock")
    assert (mentions.families[b"user:"], mentions.families[b"lock:"]) == (20_000, 1)


@pytest.mark.slow
async def test_a_million_keys_give_true_totals_in_bounded_memory(connect, redis):
    for start in range(0, 1_000_000, 10_000):
        redis.mset({f"page:view:{n}": 1 for n in range(start, start + 10_000)})
    memory, started = psutil.Process().memory_info().rss, time.monotonic()
    cache = await connect()

    async def timed(what, work, times=1):
        began = time.monotonic()
        results = [await work() for _ in range(times)]
        print(f"{what}: {(time.monotonic() - began) / times * 1000:.1f} ms")
        return results[-1]

    while not (await cache.connector.find("page views")).families:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    print(f"index: {time.monotonic() - started:.1f} s")
    found = await timed(
        "find", lambda: cache.connector.find("drop the reindex lock and page view 765432"), 200
    )
    assert {LOCK, "page:view:765432"} <= {each.key for each in found.keys}
    assert (await timed("list", lambda: cache.read("redis.list_keys", pattern="page:*"))).total == 1_000_000
    deletion = await timed("delete", lambda: cache.do("redis.delete_matching", pattern="page:view:99????"))
    assert redis.exists("page:view:989999", "page:view:990000") == 1
    await timed("undo", lambda: cache.undo(*deletion))
    assert redis.exists("page:view:990000")
    grown = psutil.Process().memory_info().rss - memory
    print(f"memory: +{grown / 2**20:.0f} MiB")
    assert grown < 100 * 2**20
