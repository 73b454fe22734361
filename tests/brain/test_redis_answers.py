"""A question about Redis is answered in the first sentence, and a model can ask for the Redis writes."""

from datetime import UTC, datetime

import pytest

from interlock_brain import packs
from interlock_brain.process import engine_for
from interlock_brain.settings import Settings
from interlock_contracts.actions.redis import (
    KeyDetails,
    KeyLength,
    KeyList,
    KeyMemory,
    MemoryUse,
    PrefixMemory,
    SlowCommand,
    SlowLog,
)
from tests.brain.scripted_model import ScriptedModel, proposal, reads_as
from tests.brain.turns import planned, run, task, turn
from tests.brain.understanding.test_redis_requests import LIVE

QUEUES = [KeyLength(key="q:a", type="list", length=2), KeyLength(key="q:b", type="list", length=40)]
SLOW = SlowCommand(at=datetime(2026, 1, 1, tzinfo=UTC), microseconds=52_100, command="KEYS", key="cart:*")
FLAGS = KeyDetails(instance="main", key="flags", exists=True, type="hash", length=3, field="gift_wrap")


@pytest.mark.parametrize(
    ("result", "first"),
    [
        (
            KeyList(instance="main", pattern="q:*", keys=["q:a", "q:b"], total=2, collections=QUEUES),
            "2 keys match `q:*` in `main`, with 42 items in all.\n\n- `q:b`: 40 items",
        ),
        (
            KeyDetails(instance="main", key="q:c", exists=False),
            "There is no key `q:c` in `main`, so as a queue it holds 0",
        ),
        (FLAGS.model_copy(update={"sample": ["on"]}), "`gift_wrap` in `flags` is `on`."),
        (FLAGS, "`flags` has no field `gift_wrap`."),
        (SlowLog(instance="main", commands=[], total=0), "The slow log of `main` is empty."),
        (
            SlowLog(instance="main", commands=[SLOW], total=3),
            "The slowest of the 3 commands in the slow log of `main` is `KEYS` on `cart:*`, which took",
        ),
        (
            MemoryUse(
                instance="main",
                keys=[KeyMemory(key="q:b", type="list", memory_bytes=2**20)],
                prefixes=[PrefixMemory(prefix="page:", count=900, memory_bytes=2**30)],
                measured=902,
                total=902,
                memory_bytes=2**31,
            ),
            "The largest key in `main` is `q:b`, a `list` of 1.0 MiB, but the 900 keys under `page:` take",
        ),
    ],
)
def test_the_answer_comes_first(result, first):
    assert packs.answer(task("redis.inspect", {}, asks=["length"]), result).startswith(first)


@pytest.mark.parametrize(
    ("text", "name", "said", "args"),
    [
        (
            "turn off gift_wrap in flags",
            "redis.set",
            {"field": "gift_wrap", "value": "off"},
            {"value": "False"},
        ),
        ("HDEL flags banner", "redis.remove_members", {"members": ["banner"]}, {}),
    ],
)
async def test_a_model_s_edit_is_resolved_against_the_live_keys(text, name, said, args):
    with ScriptedModel() as model:
        model.script(reads_as(proposal(name, key="flags", **said)))
        settings = Settings(amqp_url="amqp://unused", engine="llm", llm_base_url=model.url, llm_model="any")
        decision = await run(engine_for(settings), turn(text), {"inventory.find": LIVE})
    assert planned(decision) == [(name, {"key": "flags", **said, **args})], decision.reply
