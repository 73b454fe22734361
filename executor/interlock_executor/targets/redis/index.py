"""Keeps one instance's key families fresh in the background, and looks up what a text mentions."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from interlock_contracts.actions.inventory import FoundKey, Inventory, KeyFamily, KeyShape
from interlock_executor.domain.errors import Refused, Unavailable
from interlock_executor.targets.redis import flags
from interlock_executor.targets.redis.client import Instance
from interlock_executor.targets.redis.families import Families
from interlock_executor.targets.redis.keys import key_text
from interlock_executor.targets.redis.server import Command

SMALL_INSTANCE = 5000  # keys: few enough to scan while a ticket waits
FIND_TIMEOUT = 2  # each ticket asks, also one that has nothing to do with Redis
MAX_FOUND = 200
MAX_INDEXES = 5  # sets of one text whose members are looked for in the names of other keys
MAX_REFERENCES = 20  # members of such a set
SHORTEST_ID = 12  # a shorter member may stand in a key by chance
REST = 4  # a background scan sleeps this many times as long as it works


class KeyIndex:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._families = Families()
        self._stores: list[bytes] | None = None  # the keys that are named as if they held flags
        self._size: int | None = None  # when it was last scanned
        self._scanned_at = self._hurried_at = float("-inf")

    async def refresh(self) -> None:
        size = await self._instance.size()
        if self._is_due(size):
            await self._scan(size)

    def _is_due(self, size: int) -> bool:
        """The larger the instance, the rarer its scans: for a million keys, one in 200 s at most."""
        if self._size is None or abs(size - self._size) > self._size / 2:
            return True
        pause = size / SMALL_INSTANCE
        return time.monotonic() - self._scanned_at > (pause if size != self._size else 10 * max(1, pause))

    async def _scan(self, size: int) -> None:
        families, started = Families(), time.monotonic()
        async for batch in self._instance.scan():
            working = time.monotonic()
            families.add(batch)
            if size > SMALL_INSTANCE:
                await asyncio.sleep(REST * (time.monotonic() - working))
        if started > self._scanned_at:
            self._families, self._stores, self._size, self._scanned_at = families, None, size, started

    async def find(self, text: str) -> Inventory:
        name = self._instance.name
        try:
            async with asyncio.timeout(FIND_TIMEOUT + 1):  # the first look for its primaries, at most
                await self._instance.layout()
            mentions = self._families.mentioned_in(text)
            size = await self._quick_size()
            # Keys made a moment ago count. On a live cache, only one ticket a second waits for them.
            if (
                size not in (None, self._size)
                and size <= SMALL_INSTANCE
                and time.monotonic() > self._hurried_at + 1
            ):
                self._hurried_at = float("inf")
                try:
                    with suppress(Refused):
                        await self._scan(size)
                finally:
                    self._hurried_at = time.monotonic()
                mentions = self._families.mentioned_in(text)
            found = await self._types(mentions.keys)
            types = dict(islice(found.items(), MAX_FOUND))
            referred = await self._referred_to(types)
            stores = await self._types(self._flag_stores()) if flags.is_about_a_switch(text) else {}
            named = await flags.find(self._instance, text, types, stores)
        except (Refused, Unavailable, TimeoutError):
            return Inventory(instances=[name], unavailable_instances=[name])
        return Inventory(
            instances=[name],
            keys=[
                FoundKey(instance=name, key=key_text(key), type=kind, refers_to=referred.get(key, []))
                for key, kind in types.items()
            ],
            families=[
                KeyFamily(instance=name, prefix=key_text(p), count=n) for p, n in mentions.families.items()
            ],
            shapes=[KeyShape(instance=name, pattern=key_text(pattern)) for pattern in mentions.patterns],
            flags=named,
            cut=mentions.cut or len(found) > MAX_FOUND,
        )

    async def _quick_size(self) -> Any:
        """None if the account may not ask."""
        sizes = await self._instance.on_each_shard(
            lambda shard: shard.ask(("DBSIZE",), strict=False, timeout=FIND_TIMEOUT)
        )
        return None if [None] in sizes else sum(size for [size] in sizes)

    async def _ask(self, commands: Iterable[Command]) -> list[Any]:
        """Not strict: an account may be barred from some keys, and a ticket's words are any keys at all."""
        return await self._instance.ask(*commands, strict=False, timeout=FIND_TIMEOUT)

    async def _types(self, keys: list[bytes]) -> dict[bytes, str]:
        """Of those that exist."""
        kinds = await self._ask(("TYPE", key) for key in keys)
        return {
            key: kind.decode() for key, kind in zip(keys, kinds, strict=True) if kind not in (None, b"none")
        }

    def _flag_stores(self) -> list[bytes]:
        if self._stores is None:
            self._stores = self._families.named_like(flags.STORE_WORDS)[: flags.MAX_STORES]
        return self._stores

    async def _referred_to(self, types: dict[bytes, str]) -> dict[bytes, list[str]]:
        """For each small set, the keys that have its members as their ids: a user's sessions, say."""
        sets = [key for key, kind in types.items() if kind == "set"][:MAX_INDEXES]
        samples = await self._ask(("SRANDMEMBER", key, MAX_REFERENCES + 1) for key in sets)
        referred = {}
        for key, members in zip(sets, samples, strict=True):
            ids = [member for member in members or [] if SHORTEST_ID <= len(member) <= 100]
            if ids and len(ids) == len(members) <= MAX_REFERENCES:
                guesses = {guess for id_ in ids for guess in self._families.holding(id_)} - {key}
                referred[key] = [*map(key_text, await self._types(sorted(guesses)))][:MAX_FOUND]
        return referred
