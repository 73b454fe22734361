"""Values, flags, members and keys in words, from a faultless tagger."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_brain.packs.redis import commands
from interlock_brain.reading import Memory
from interlock_contracts.actions.inventory import FoundFlag, FoundKey, Inventory, KeyFamily, KeyShape
from tests.brain.understanding.marked import COMPANY, plan, question, read

TYPES = {
    "string": "motd maintenance:on cache:users/41/profile cache:users/41/profile/photo "
    "cache:users/417/profile cache:users/41/settings cache:users/52/settings "
    "cache:orgs/41/profile :1:rates:7 :1:rates:1 "
    "ban:192.0.2.7 ban:192.0.2.70 celery-task-meta-1 web:sessions:a1 web:sessions:a2",
    "hash": "flags one_click dark_mode wizard limits",
    "set": "banned enabled_flags queues web:index:jo@example.org",
    "zset": "retry",
    "list": "celery queue:mail queue:mail:failed queue:default",
}
SESSIONS = {"web:index:jo@example.org": ["web:sessions:a1"]}
LIVE = Inventory(
    instances=["main"],
    keys=[
        FoundKey(instance="main", key=key, type=kind, refers_to=SESSIONS.get(key, []))
        for kind, keys in TYPES.items()
        for key in keys.split()
    ],
    families=[
        KeyFamily(instance="main", prefix=prefix, count=9)
        for prefix in ("cache:", "cache:users/", "queue:", "celery-task-meta-", "web:sessions:", ":1:rates:")
    ],
    shapes=[KeyShape(instance="main", pattern=f"cache:users/*/{part}") for part in ("profile", "settings")],
    flags=[
        FoundFlag(
            instance="main", name=name, key=key, field=field, on=on, off=off, in_set=key == "enabled_flags"
        )
        for name, key, field, on, off in [
            ("maintenance", "maintenance:on", None, "1", "0"),
            ("gift_wrap", "flags", "gift_wrap", "True", "False"),
            ("new_search", "flags", "new_search", "on", "off"),
            ("banner", "flags", "banner", None, None),
            ("one_click", "one_click", "boolean", "true", "false"),
            ("live_chat", "live_chat", "boolean", "true", "false"),
            ("dark_mode", "dark_mode", "percent", "100", "0"),
            ("wizard", "wizard", "boolean", "true", "false"),
            ("wizard", "wizard", "percent", "100", "0"),
            ("sepa", "enabled_flags", None, None, None),
        ]
    ],
)


def sets(key, value, field=None, **more):
    return {"key": key, "value": value, **({"field": field} if field else {}), **more}


def removes(key, *members):
    return {"key": key, "members": [*members]}


PLAIN = {
    "[[redis.set: turn {v:on} {t:maintenance:on}]]": [sets("maintenance:on", "1")],
    "[[redis.set: {v:disable} {f:gift_wrap} in {t:flags}]]": [sets("flags", "False", "gift_wrap")],
    "[[redis.set: turn {f:new_search} {v:off} in {t:flags}]]": [sets("flags", "off", "new_search")],
    "[[redis.set: set {t:motd} to {v:42}]]": [sets("motd", "42")],
    "[[redis.set: add {v:902} to the {t:banned} set]]": [sets("banned", "902", type="set")],
    "[[redis.remove_members: remove {f:gift_wrap} from {t:flags}]]": [removes("flags", "gift_wrap")],
    "[[redis.set: SET maintenance:on off]]": [sets("maintenance:on", "off")],
    '[[redis.set: redis-cli -c SET motd "Back at 5, sorry" KEEPTTL]]': [sets("motd", "Back at 5, sorry")],
    "[[redis.set: HSET flags a 1 b on]]": [sets("flags", "1", "a"), sets("flags", "on", "b")],
    "[[redis.set: SADD banned a1 b1]]": [sets("banned", "a1", type="set"), sets("banned", "b1", type="set")],
    "[[redis.remove_members: HDEL flags gift_wrap banner]]": [removes("flags", "gift_wrap", "banner")],
    "[[redis.remove_members: srem banned 7]]": [removes("banned", "7")],
    "[[redis.remove_members: ZREM retry job-1]]": [removes("retry", "job-1")],
}
LIKELY = {
    "[[redis.set: turn {v:off} the {t:gift wrap flag}]]": [sets("flags", "False", "gift_wrap")],
    "[[redis.set: enable {t:gift_wrap} in {t:flags}]]": [sets("flags", "True", "gift_wrap")],
    "[[redis.set: set {f:new_search} to {v:true} in {t:flags}]]": [sets("flags", "on", "new_search")],
    "[[redis.set: switch {t:maintenance} {v:off}]]": [sets("maintenance:on", "0")],
    "[[redis.set: turn {v:on} {t:live_chat}]]": [sets("live_chat", "true", "boolean")],
    "[[redis.set: roll {t:dark_mode} out to {v:50%}]]": [sets("dark_mode", "50", "percent")],
    "[[redis.set: {v:enable} the {t:wizard flag}]]": [sets("wizard", "true", "boolean")],
    "[[redis.set: {v:disable} the {t:wizard flag}]]": [
        sets("wizard", "false", "boolean"),
        sets("wizard", "0", "percent"),
    ],
    "[[redis.set: turn the {t:sepa flag} {v:off}]]": [removes("enabled_flags", "sepa")],
    "[[redis.set: turn {v:on} {f:wallet} in {t:enabled_flags}]]": [
        sets("enabled_flags", "wallet", type="set")
    ],
    "[[redis.set: turn {v:off} {t:gift_wrap} and {t:new_search}]]": [
        sets("flags", "False", "gift_wrap"),
        sets("flags", "off", "new_search"),
    ],
    "[[redis.set: set {f:gift_warp} to {v:1} in {t:flags}]]": [sets("flags", "1", "gift_warp")],
    '[[redis.set: set {t:motd} to "{v:We are back}!"]]': [sets("motd", "We are back!")],
    "[[redis.set: put {t:motd} back to {v:zero}]]": [sets("motd", "0")],
    "[[redis.remove_members: take {f:player 3007} out of {t:retry}]]": [removes("retry", "3007")],
    "[[redis.remove_members: remove the {t:gift_wrap flag}]]": [removes("flags", "gift_wrap")],
    "[[redis.delete: clear the {t:cached profile of user 41}]]": [{"keys": ["cache:users/41/profile"]}],
    "[[redis.delete: drop the {t:rates of 1}]]": [{"keys": [":1:rates:1"]}],
    "[[redis.delete: clear all {t:cached user profiles}]]": [{"pattern": "cache:users/*/profile"}],
    "[[redis.delete: clear {t:everything cached for user 41}]]": [{"pattern": "cache:users/41/*"}],
    "[[redis.delete: clear all the web session {t:keys}]]": [{"pattern": "web:sessions:*"}],
    "[[redis.delete: drop {t:any key starting with queue}:]]": [{"pattern": "queue:*"}],
    "[[redis.delete: of {t:queue:*} delete only {t:queue:default}]]": [{"keys": ["queue:default"]}],
    "[[redis.delete: unblock {t:192.0.2.7}]]": [{"keys": ["ban:192.0.2.7"]}],
    "[[redis.set: turn {v:off} {t:one_click}]]": [sets("one_click", "false", "boolean")],
    "[[redis.set: {v:turn on} the {f:gift_wrap} {v:flag}]]": [sets("flags", "True", "gift_wrap")],
    '[[redis.set: set {t:motd} to "{v:Back at 22:00}"]]': [sets("motd", "Back at 22:00")],
    "[[redis.delete: clear the users {t:cache}]]": [{"pattern": "cache:users/*"}],
    "[[redis.delete: clear all 7 {t:rates}]]": [{"pattern": ":1:rates:*"}],
    "[[redis.delete: delete {t:queue:*}]], not just queue:default": [{"pattern": "queue:*"}],
    "[[redis.delete: purge the {t:celery queue}]]": [{"keys": ["celery"]}],
    "[[redis.delete: clear the {t:sidekiq retry set}]]": [{"keys": ["retry"]}],
    "[[redis.delete: log out {t:jo@example.org}]]": [{"keys": ["web:sessions:a1"]}],
}


@pytest.mark.parametrize(("ticket", "writes"), (PLAIN | LIKELY).items())
def test_a_request_becomes_exactly_these_writes(ticket, writes):
    reading = read(ticket, LIVE, kind="request")
    assert plan(reading) == writes
    assert bool(reading.review) == (ticket in LIKELY), reading.review


@pytest.mark.parametrize(
    ("ticket", "argument"),
    [
        ("[[redis.set: toggle {t:gift_wrap}]]", "value"),
        ("[[redis.set: disable {t:gift_wrap} {v:on}]]", "value"),
        ("[[redis.set: turn {v:off} {f:banner} in {t:flags}]]", "value"),
        ("[[redis.set: roll {t:one_click} out to {v:25%}]]", "value"),
        ("[[redis.set: bump {t:motd} by {v:5}]]", "value"),
        ("[[redis.set: set {t:motd} back to the {v:previous} value]]", "value"),
        ("[[redis.set: set {t:limits} to {v:5}]]", "field"),
        ("[[redis.set: turn {v:on} {t:banned}]]", "field"),
        ("[[redis.set: turn {v:on} the {t:gift wrap button flag}]]", "key"),
        ("[[redis.remove_members: remove some from {t:banned}]]", "members"),
        ("[[redis.delete: clear the {t:cached profile of user 52}]]", "key"),
        ("[[redis.delete: delete her web session from the cache]]", "key"),
    ],
)
def test_what_is_not_certain_is_asked(ticket, argument):
    assert question(read(ticket, LIVE, kind="request")).argument == argument


@pytest.mark.parametrize(
    "ticket",
    [
        "[[redis.set: enable {t:one_click} for {v:clinic 88}]]",
        "[[redis.set: turn {v:on} {t:gift_wrap} for the beta testers]]",
        "[[redis.set: append {v:Gdansk} to {t:motd}]]",
        "[[redis.set: push {v:job-1} onto {t:celery}]]",
        "[[redis.set: set {t:banned} to {v:7}]]",
        "[[redis.set: set {t:cache:users/*} to {v:7}]]",
        "[[redis.remove_members: delete the {f:MailJob} entries from the {t:retry set}]]",
        "[[redis.remove_members: trim {f:everyone below rank 100} from {t:retry}]]",
        "[[redis.remove_members: drop {f:job-1} from {t:celery}]]",
        "[[redis.set: SET banned 7]]",
        "[[redis.set: SET motd hello EX 60]]",
        "[[redis.set: SETEX motd 60 hello]]",
        "[[redis.set: SADD motd 7]]",
        "[[redis.set: HSET flags a 1 b]]",
        "[[redis.set: redis-cli SET motd $TEXT]]",
        "[[redis.remove_members: SREM banned 7 after the release]]",
        "[[redis.remove_members: hdel gift_wrap from flags]]",
        "[[redis.slowlog: SLOWLOG RESET]]",
        "[[redis.set: enable {t:gift_wrap} {v:acme}]]",
        "[[redis.expire: take the {f:ttl} off {t:motd}]], not {v:24 hours}",
        "[[redis.delete: purge {t::1:rates:1} through {t::1:rates:7}]]",
        "[[redis.expire: please PEXPIRE {t:motd} {v:90000}]]",
    ],
)
def test_what_would_do_more_or_less_than_asked_goes_to_a_person(ticket):
    reading = read(ticket, LIVE, kind="request")
    assert (reading.obstacle, plan(reading)) == ("unsupported", None)


@pytest.mark.parametrize(
    ("ticket", "intent", "args"),
    [
        ("[[redis.inspect: how many tasks are waiting in {t:celery}?]]", "redis.inspect", {"key": "celery"}),
        (
            "[[redis.inspect: how long is the {t:sidekiq mail queue}?]]",
            "redis.inspect",
            {"key": "queue:mail"},
        ),
        ("[[redis.inspect: how long are the {t:queues}?]]", "redis.list_keys", {"pattern": "queue:*"}),
        ("[[redis.inspect: LLEN celery]]", "redis.inspect", {"key": "celery"}),
        ("[[redis.inspect: HGET flags banner]]", "redis.inspect", {"key": "flags", "field": "banner"}),
        (
            "[[redis.inspect: is {f:new_search} on in {t:flags}?]]",
            "redis.inspect",
            {"key": "flags", "field": "new_search"},
        ),
        (
            "[[redis.inspect: is the {t:gift wrap flag} on?]]",
            "redis.inspect",
            {"key": "flags", "field": "gift_wrap"},
        ),
        (
            "[[redis.inspect: is {f:9921} in {t:banned}?]]",
            "redis.inspect",
            {"key": "banned", "field": "9921"},
        ),
        ("[[redis.inspect: what is the {f:TTL} of {t:flags}?]]", "redis.inspect", {"key": "flags"}),
        ("[[redis.slowlog: SLOWLOG GET 10]]", "redis.slowlog", {}),
        ("[[redis.slowlog: any slow commands?]]", "redis.slowlog", {}),
        ("[[redis.info: what's using all the memory?]]", "redis.biggest", {}),
        ("[[redis.biggest: redis-cli --bigkeys]]", "redis.biggest", {}),
    ],
)
def test_a_question_finds_its_read(ticket, intent, args):
    reading = read(ticket, LIVE)
    assert (reading.obstacle, [(task.intent, task.args, task.gap) for task in reading.tasks]) == (
        None,
        [(intent, args, None)],
    )


BOTH = COMPANY.model_copy(
    update={
        "flags": [
            FoundFlag(instance=instance, name="gift_wrap", key="features", field="gift_wrap", on=on, off=off)
            for instance, on, off in [("prod-cache", "1", "0"), ("staging-cache", "yes", "no")]
        ]
    }
)


@pytest.mark.parametrize(
    ("ticket", "answer", "inventory", "write"),
    [
        (
            "[[redis.set: turn {v:off} {t:gift_wrap}]]",
            "{p:prod}",
            BOTH,
            sets("features", "0", "gift_wrap", instance="prod-cache"),
        ),
        (
            "[[redis.set: turn {v:off} {t:gift_wrap}]]",
            "{p:staging}",
            BOTH,
            sets("features", "no", "gift_wrap", instance="staging-cache"),
        ),
        ("[[redis.set: toggle {t:gift_wrap}]]", "{v:on}", LIVE, sets("flags", "True", "gift_wrap")),
        (
            "[[redis.set: turn {v:off} {f:banner} in {t:flags}]]",
            "{v:hidden}",
            LIVE,
            sets("flags", "hidden", "banner"),
        ),
        ("[[redis.set: set {t:limits} to {v:5}]]", "{f:daily}", LIVE, sets("limits", "5", "daily")),
        ("[[redis.remove_members: remove some from {t:banned}]]", "{v:77}", LIVE, removes("banned", "77")),
    ],
)
def test_an_answer_completes_the_request(ticket, answer, inventory, write):
    asked = read(ticket, inventory, kind="request")
    assert question(asked)
    assert plan(read(f">> [[answer: {answer}]]", inventory, Memory(tasks=asked.tasks, posts=[]))) == [write]


def test_an_environment_after_a_command_is_its_place_and_no_member():
    assert plan(read("[[redis.remove_members: HDEL features gift_wrap in staging]]", BOTH)) == [
        removes("features", "gift_wrap") | {"instance": "staging-cache"}
    ]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from(["SET", "HSET", "SADD", "HDEL", "SREM", "ZREM"]),
    st.lists(
        st.sampled_from(["k", "a:b", "1", "on", "in", "prod", "two words", "EX", "$X", "é"]), max_size=6
    ),
)
def test_a_parsed_edit_uses_each_of_its_words_and_adds_none(verb, words):
    frame = commands.parse(shlex.split(shlex.join([verb, *words])))
    if frame and frame.label != "change":
        used, has_place = [mark.text for mark in frame.marks], any(mark.role == "p" for mark in frame.marks)
        assert sorted(used) == sorted([*words[:-2], words[-1]] if has_place else words)
