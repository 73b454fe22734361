"""Giving a key a time to live, and taking it away again."""

import time
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar, cast

from interlock_contracts.actions import redis as redis_actions
from interlock_contracts.actions.redis import EXPIRE, PERSIST
from interlock_contracts.markdown import code, duration
from interlock_contracts.messages import ActionRequest
from interlock_executor.domain.assessment import Assessment, Change, Facts, Preview
from interlock_executor.domain.errors import NotFound, Refused
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.targets.redis.keys import key_bytes
from interlock_executor.targets.redis.live import LiveKey, inspect_keys, now_ms
from interlock_executor.targets.redis.server import Keyspace
from interlock_executor.targets.redis.writing import RedisWrite, Transaction

K = TypeVar("K", bound=redis_actions.OnKey)

_SLACK = 5  # seconds by which a TTL that nobody touched may differ from our count


class ExpireUntil(redis_actions.Expire):
    """Only an undo has `until`: the catalogue does not, so nobody can ask for it."""

    until: float | None = None  # the old expiry, in Unix seconds by Redis's clock; it replaces `seconds`


def _is_undo(args: redis_actions.OnKey) -> bool:
    return not isinstance(args, redis_actions.Expire) or (
        isinstance(args, ExpireUntil) and args.until is not None
    )


async def _seconds(link: Keyspace, args: redis_actions.OnKey) -> int | None:
    """The TTL to set now. 0 removes the key."""
    if isinstance(args, ExpireUntil) and args.until is not None:
        return max(0, int(args.until - await now_ms(link) / 1000))  # rounded down: never past the old expiry
    return args.seconds if isinstance(args, redis_actions.Expire) else None


def _worded(seconds: int | None) -> str:
    return "none" if seconds is None else duration(seconds, units=4)


class _SetTtl(RedisWrite[K]):
    async def candidates(self, args: K) -> list[bytes]:
        return [key_bytes(args.key)]

    async def assess(self, args: K) -> Assessment:
        instance, key = self.instances.pick(args.instance), key_bytes(args.key)
        shard = (await instance.layout()).shard_of(key)
        live = await inspect_keys(shard, [key])
        basis = await self.basis(shard, live)
        memo, rule = await self.remember(shard, [key], live)
        new = await _seconds(shard, args)
        if not live and _is_undo(args):
            raise Refused(
                f"{code(args.key)} is gone, so its old expiry cannot be put back. Nothing was changed."
            )
        expiry = live[0].expiry if live else None
        old = round(live[0].ttl_ms / 1000) if live and live[0].ttl_ms is not None else None
        warnings = []
        if not live:
            warnings.append(f"There is no key {code(args.key)} now, so this changes nothing.")
        elif new == 0:
            warnings.append("Its old expiry has passed, so the key is removed at once. That has no undo.")
        elif old == new:
            warnings.append("This changes nothing.")
        elif old is None:
            warnings.append("The key has no TTL now. Once it has expired, no undo brings it back.")
        return Assessment(
            target=await self.resource(instance, [key]),
            preview=Preview(
                summary=f"Set the TTL of {code(args.key)} in Redis {code(instance.name)}: "
                f"{_worded(old)} → {_worded(new)}",
                changes=[Change(path="ttl_seconds", before=old, after=new)] if live else [],
                warnings=warnings + rule,
            ),
            basis=basis,
            facts=Facts(keys=1),
            memo=memo
            | {
                "existed": bool(live),
                "old_expiry": expiry[0] / 1000 if expiry else None,
                "removes": new == 0,
            },
        )

    async def prepare(self, link: Keyspace, action: Approved[K], live: list[LiveKey]) -> Transaction:
        if not live and action.assessment.memo["existed"]:
            raise NotFound(f"{code(action.args.key)} is gone since the preview, so its TTL was not set.")
        seconds = await _seconds(link, action.args)
        # A relative time is right because it is sent once, and it needs no agreement between clocks.
        return Transaction(
            [("PERSIST", f.key) if seconds is None else ("EXPIRE", f.key, seconds) for f in live]
        )

    async def verify(self, action: Approved[K]) -> Health:
        live, key = await self.inspect_again(action), code(action.args.key)
        if not live:
            return Health(state="healthy", detail=f"{key} is not there now.")
        ttl = None if live[0].ttl_ms is None else round(live[0].ttl_ms / 1000)
        # Another TTL only means that the cache was filled again.
        if (ttl is None) != (not isinstance(action.args, redis_actions.Expire)):
            return Health(
                state="unhealthy", detail=f"Something has set the TTL of {key} back, to {_worded(ttl)}."
            )
        return Health(state="healthy", detail=f"The TTL of {key} is {_worded(ttl)}.")

    def changed_since(self, done: Assessment, undo: Assessment, age: timedelta) -> list[str]:
        for left, found in zip(done.preview.changes, undo.preview.changes, strict=False):
            due = left.after - round(age.total_seconds()) if isinstance(left.after, int) else None
            now = found.before if isinstance(found.before, int) else None
            if due != now and (due is None or now is None or abs(due - now) > _SLACK):
                return [
                    f"its TTL was set to {_worded(cast(int | None, left.after))} and is now {_worded(now)}"
                ]
        return []


class Expire(_SetTtl[ExpireUntil]):
    write = replace(EXPIRE, arguments=ExpireUntil)
    commands = ("EXPIRE KEY 1", "PERSIST KEY")

    def undo(self, action: Approved[ExpireUntil]) -> ActionRequest | None:
        memo, args = action.assessment.memo, action.args.model_dump(exclude={"seconds", "until"})
        if not memo["existed"] or memo.get("removes"):
            return None
        if not isinstance(moment := memo["old_expiry"], int | float):
            return ActionRequest(name=PERSIST.name, args=args)
        left = max(1, round(moment - time.time()))
        return ActionRequest(name=EXPIRE.name, args={**args, "seconds": left, "until": moment})


class Persist(_SetTtl[redis_actions.OnKey]):
    write = PERSIST
