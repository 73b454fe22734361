"""Setting a value and removing members, on the real Redis and PostgreSQL."""

import pickle

import pytest

from interlock_contracts.messages import ActionRequest
from interlock_executor.domain.errors import Invalid, NotFound, Refused, Stale, Uncertain
from interlock_executor.domain.requests import write_arguments

SECRET = "canary7Zq81xcanary7Zq81x"
EDITS = {
    "a string": ("redis.set", {"key": "t:string", "value": "a \\x41 `é`"}, "a \\x41 `é`".encode()),
    "a field": ("redis.set", {"key": "t:hash", "field": "a", "value": 0}, {b"a": b"0", b"b": b"2"}),
    "a new field": (
        "redis.set",
        {"key": "t:hash", "field": "c", "value": ""},
        {b"a": b"1", b"b": b"2", b"c": b""},
    ),
    "a new member": ("redis.set", {"key": "t:set", "value": "c"}, {b"a", b"b", b"c"}),
    "fields": ("redis.remove_members", {"key": "t:hash", "members": ["a", "z"]}, {b"b": b"2"}),
    "members": ("redis.remove_members", {"key": "t:set", "members": ["a"]}, {b"b"}),
    "scored members": ("redis.remove_members", {"key": "t:zset", "members": ["a"]}, [(b"b", 2)]),
    "every member": ("redis.remove_members", {"key": "t:zset", "members": ["a", "b"]}, None),
    "a new string": ("redis.set", {"key": "t:absent", "value": "1"}, b"1"),
    "a new set": ("redis.set", {"key": "t:absent", "value": "1", "type": "set"}, {b"1"}),
    "a new hash": ("redis.set", {"key": "t:absent", "field": "a", "value": "1"}, {b"a": b"1"}),
}


@pytest.fixture(autouse=True)
def _keys(redis):
    redis.set("t:string", "old")
    redis.hset("t:hash", mapping={"a": 1, "b": 2})
    redis.sadd("t:set", "a", "b")
    redis.zadd("t:zset", {"a": 0.1, "b": 2})
    for key in redis.keys("t:*"):
        redis.expire(key, 1000)


def content(redis, key):
    readers = {
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": lambda key: [tuple(pair) for pair in redis.zrange(key, 0, -1, withscores=True)],
    }
    return readers.get(redis.type(key), redis.get)(key)


@pytest.mark.parametrize(("name", "args", "after"), EDITS.values(), ids=EDITS)
async def test_an_edit_keeps_the_ttl_runs_once_and_is_undone(cache, redis, name, args, after):
    key = args["key"]
    before, expiry = content(redis, key), redis.pexpiretime(key)

    handler, action = await cache.plan(name, **args)
    assert content(redis, key) == before
    assert await handler.apply(action)
    assert content(redis, key) == after
    assert redis.pexpiretime(key) == (-2 if after is None else max(expiry, -1))
    assert "is as previewed" in (await handler.verify(action)).detail
    with pytest.raises(Uncertain):
        await handler.apply(action)

    put_back, undo = await cache.undo(handler, action)
    assert handler.changed_since(action.assessment, undo.assessment, None) == []
    assert (content(redis, key), (await put_back.verify(undo)).state) == (before, "healthy")
    assert redis.pexpiretime(key) == pytest.approx(expiry, abs=1000 * (after is None))


async def test_a_field_keeps_its_own_ttl(cache, redis):
    redis.hexpire("t:hash", 500, "a")
    [expiry] = redis.hpexpiretime("t:hash", "a")
    await cache.do("redis.set", key="t:hash", field="a", value="0")
    await cache.undo(*await cache.do("redis.remove_members", key="t:hash", members=["a"]))
    assert (redis.hget("t:hash", "a"), redis.hpexpiretime("t:hash", "a")) == (b"0", [expiry])


async def test_only_a_change_to_the_previewed_parts_makes_it_stale(cache, redis):
    going = [
        await cache.plan("redis.set", key="t:hash", field="a", value="0"),
        await cache.plan("redis.remove_members", key="t:zset", members=["a"]),
    ]
    stopped = [
        await cache.plan("redis.set", key="t:hash", field="b", value="0"),
        await cache.plan("redis.set", key="t:absent", value="0"),
        await cache.plan("redis.set", key="t:string", value="0"),
        await cache.plan("redis.remove_members", key="t:set", members=["a", "c"]),
    ]
    redis.hset("t:hash", "b", 3)
    redis.zincrby("t:zset", 1, "a")
    redis.sadd("t:absent", "x")
    redis.delete("t:string")
    redis.sadd("t:set", "c")

    for handler, action in going:
        await handler.apply(action)
    for handler, action in stopped:
        with pytest.raises(Stale):
            await handler.apply(action)
    assert [content(redis, f"t:{kind}") for kind in ("hash", "zset", "string", "set")] == [
        {b"a": b"0", b"b": b"3"},
        [(b"b", 2)],
        None,
        {b"a", b"b", b"c"},
    ]


async def test_a_value_that_is_set_back_is_unhealthy_and_later_work_is_named_by_the_undo(cache, redis):
    handler, action = await cache.do("redis.set", key="t:string", value="new")
    redis.set("t:string", "old")
    assert (await handler.verify(action)).state == "unhealthy"

    redis.set("t:string", "newer")
    _, undo = await cache.plan("redis.put_back", **handler.undo(action).args)
    assert handler.changed_since(action.assessment, undo.assessment, None) == [
        "`t:string` was left as `new` and is now `newer`"
    ]


async def test_an_undo_brings_back_no_key_that_has_expired(cache, redis, eventually):
    handler, action = await cache.plan("redis.set", key="t:string", value="new")
    redis.pexpire("t:string", 1500)
    await handler.apply(action)
    eventually(lambda: not redis.exists("t:string"))
    with pytest.raises(Refused, match="has expired"):
        await cache.undo(handler, action)


async def test_the_same_value_changes_nothing_and_another_form_of_a_switch_is_pointed_out(cache):
    handler, action = await cache.plan("redis.set", key="t:hash", field="a", value="1")
    assert (await handler.apply(action), handler.undo(action)) == (False, None)
    _, action = await cache.plan("redis.set", key="t:hash", field="a", value="off")
    assert "written `1` or `0` now" in action.assessment.preview.warnings[0]


@pytest.mark.parametrize(
    ("name", "args", "says"),
    [
        ("redis.set", {"key": "t:hash", "value": "1"}, "Say which field"),
        ("redis.set", {"key": "t:zset", "value": "1"}, "only strings, hashes and sets"),
        ("redis.set", {"key": "queue:refunds", "value": "1"}, "is a `list`"),
        ("redis.set", {"key": "t:string", "field": "a", "value": "1"}, "no fields"),
        ("redis.set", {"key": "t:string", "type": "set", "value": "1"}, "no fields or members"),
        ("redis.set", {"key": "t:set", "type": "string", "value": "1"}, "is a `set`"),
        ("redis.remove_members", {"key": "queue:refunds", "members": ["1"]}, "only from a hash"),
        ("redis.remove_members", {"key": "t:set", "members": ["A"]}, "does not hold `A`"),
        ("redis.remove_members", {"key": "t:absent", "members": ["a"]}, "no key"),
    ],
)
async def test_what_does_not_fit_the_key_is_refused(cache, name, args, says):
    with pytest.raises(Refused, match=says):
        await cache.plan(name, **args)


@pytest.mark.parametrize(
    "args",
    [
        {"key": "partner:api_token", "value": "abc"},
        {"key": "config", "field": "db_password", "value": "abc"},
        {"key": "config", "field": "smtp_user", "value": "mailer"},
        {"key": "config", "field": "upstream", "value": "postgres://app@db/app"},
        {"key": "motd", "value": SECRET},
    ],
)
def test_a_credential_is_never_set(args):
    with pytest.raises(Invalid, match="A person must change it") as refusal:
        write_arguments(ActionRequest(name="redis.set", args=args))
    assert args["value"] not in str(refusal.value)


async def test_a_credential_is_never_replaced_or_shown_but_can_be_removed_and_put_back(cache, redis):
    hidden = {
        "upstream": f"redis://:{SECRET}@db",
        "plain": SECRET,
        "user": "canary",
        "blob": pickle.dumps(SECRET),
    }
    redis.hset("config", mapping=hidden)
    before, seen = redis.hgetall("config"), [await cache.read("redis.inspect", key="config")]
    for field in hidden:
        with pytest.raises(Refused, match="do not replace") as refusal:
            await cache.plan("redis.set", key="config", field=field, value="1")
        seen += [refusal.value, await cache.read("redis.inspect", key="config", field=field)]

    handler, removal = await cache.do("redis.remove_members", key="config", members=[*hidden])
    assert not redis.exists("config")
    _, undo = await cache.undo(handler, removal)

    assert redis.hgetall("config") == before
    assert "canary" not in str([*seen, removal, undo, handler.undo(removal)])


async def test_only_what_the_preview_showed_is_kept_past_the_time_of_a_snapshot(connect, redis):
    cache = await connect(snapshot_hours=1e-12)
    redis.hset("t:hash", "token", SECRET)
    await cache.undo(*await cache.do("redis.set", key="t:string", value="new"))
    with pytest.raises(NotFound, match="expired"):
        await cache.undo(*await cache.do("redis.remove_members", key="t:hash", members=["token"]))
