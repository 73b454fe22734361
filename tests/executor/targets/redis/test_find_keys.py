"""Keys as applications write them, found from the words of a ticket on the real Redis."""

from uuid import UUID

import pytest

from interlock_executor.targets.redis import ids
from interlock_executor.targets.redis.client import Instance
from interlock_executor.targets.redis.index import KeyIndex
from interlock_executor.targets.redis.settings import RedisSettings

EXACT = [
    ":1:vat_table",
    "accountRoles::77",
    "once_shop.tasks.send_receipts",
    "throttle::ban:192.0.2.9",
    "_token_:a",
    "backlog",
    "basket:[eu]:",
    "{tenant}:plan",
    "fn:total(3)",
]
DESCRIBED = {
    "the cached avatar for member 5120": "cache:members/5120/avatar",
    "the avatar of member 12": "cache:members/12/avatar",
    "unblock 192.0.2.17.": "throttle::88123:req/ip:192.0.2.17",
    "sign out kim@example.com": "login:kim@example.com:devices",
    "the mailDigest lock": "mutex:mailDigest",
    "the mail digest is stuck": "mutex:mailDigest",
    "the send_receipts lock": "once_shop.tasks.send_receipts",
    "the account roles of 77": "accountRoles::77",
    "the exports queue": "queue:exports",
    "Backlog is full": "backlog",
}
FAMILIES = {
    "all the page fragments": ":1:page.fragments.",
    "the rails cache": "cache:",
    "delete the keys with prefix basket:[eu]:": "basket:[eu]:",
}


@pytest.fixture
async def index(services, redis):
    keys = [*EXACT, *DESCRIBED.values(), "sales:weekly total", "basket:[eu]:1", "queue:default"]
    for n in range(200):
        keys += [f"cache:members/{5000 + n}/avatar", f"throttle::88123:req/ip:192.0.2.{n}", f"{n:032x}"]
        keys += [f"mutex:{UUID(int=n)}", f":1:page.fragments.{n}", f"login:u{n}@example.com:devices"]
    redis.mset(dict.fromkeys(keys, 1))
    instance = Instance("cache", RedisSettings(url=services.redis_url))
    yield KeyIndex(instance)
    await instance.close()


async def keys_in(index, text):
    return [each.key for each in (await index.find(text)).keys]


@pytest.mark.parametrize("names_fit", [True, False])
async def test_words_lead_to_keys_and_families(names_fit, index, monkeypatch):
    if not names_fit:
        monkeypatch.setattr(ids, "MAX_NAME_BYTES", 0)

    assert [text for text, key in DESCRIBED.items() if key not in await keys_in(index, text)] == []
    for text, prefix in FAMILIES.items():
        assert prefix in [family.prefix for family in (await index.find(text)).families], text
    assert await keys_in(index, "unblock 192.0.2.17") == ["throttle::88123:req/ip:192.0.2.17"]
    assert [shape.pattern for shape in (await index.find("all the avatars")).shapes] == [
        "cache:members/*/avatar"
    ]
    assert await keys_in(index, "scale checkout to 12") == []


async def test_a_key_of_any_shape_is_found_as_typed_even_if_it_is_not_indexed(index, redis):
    redis.mset({f"filler:{n}": 1 for n in range(5000)})  # too many to scan while a ticket waits

    for form in ("del {}", "del {}.", "del {}, thanks", "is `{}` set?", "del “{}”!", "del {}?"):
        assert [key for key in EXACT if key not in await keys_in(index, form.format(key))] == [], form
    for quoted in ("`%s`", '"%s".', "'%s'", "“%s”", "{{%s}}", '`redis-cli DEL "%s"`'):
        assert "sales:weekly total" in await keys_in(index, "drop " + quoted % "sales:weekly total"), quoted


async def test_a_typed_prefix_is_counted(index):
    [family, *_] = (await index.find("flush cache:members/5120/*")).families

    assert (family.prefix, family.count) == ("cache:members/5120/", 1)


async def test_a_text_is_never_a_pattern(index):
    assert await keys_in(index, r"(?P<1 [0-9]+ .*5120000 \1 12345\ *1* \x0a1234567") == []


FLAGS = {
    "turn off the gift wrap flag": [("toggles", "gift_wrap", "True", "False")],
    "gift_wrap on in prod": [("toggles", "gift_wrap", "True", "False")],
    "enable site:maintenance": [("site:maintenance", None, "1", "0")],
    "disable the fastPay feature": [("feature:fast_pay:enabled", None, '"yes"', '"no"')],
    "turn off one_click": [("one_click", "boolean", "true", "false")],
    "roll dark_mode out to 50%": [("dark_mode", "percentage_of_actors", "100", "0")],
    "turn on live_chat": [("live_chat", "boolean", "true", "false")],  # off, and so without a key
    "switch off the sepa flag": [("enabled_flags", None, None, None)],
    "turn the banner off": [("toggles", "banner", None, None)],
    "restart the gift service": [],
}


async def test_flags_are_found_with_the_form_of_their_values_and_never_a_value(index, redis):
    redis.hset("toggles", mapping={"gift_wrap": "False", "banner": "Sale ends soon"})
    redis.mset({"site:maintenance": 0, "feature:fast_pay:enabled": '"yes"'})
    redis.sadd("known_features", "one_click", "dark_mode", "live_chat")
    redis.hset("one_click", "boolean", "true")
    redis.hset("dark_mode", "percentage_of_actors", 25)
    redis.sadd("enabled_flags", "sepa", "wallet")

    found = {text: (await index.find(text)).flags for text in FLAGS}

    assert {text: [(f.key, f.field, f.on, f.off) for f in flags] for text, flags in found.items()} == FLAGS
    assert [text for text in FLAGS if any(flag.in_set for flag in found[text])] == [
        "switch off the sepa flag"
    ]


async def test_a_set_of_ids_leads_to_the_keys_that_have_them(index, redis):
    own, other = (f"web:sessions:{UUID(int=2**100 + n)}" for n in (1, 2))
    redis.mset({own: 1, other: 1})
    redis.sadd("web:index:jo@example.org", own.rpartition(":")[2])

    [found] = (each for each in (await index.find("log out jo@example.org")).keys if each.refers_to)

    assert (found.key, found.type, found.refers_to) == ("web:index:jo@example.org", "set", [own])
