"""One configured Redis, however many servers it has. Each command goes to the primary that holds its key."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Ambiguous, NotFound, Refused
from interlock_executor.targets.redis.keys import MAX_KEYS, pattern_bytes
from interlock_executor.targets.redis.server import TIMEOUT, Command, Keyspace, Server, Servers
from interlock_executor.targets.redis.settings import RedisSettings
from interlock_executor.targets.redis.topology import Layout, Topology, topology_of

SCAN_TIMEOUT = 45  # seconds for a whole pass over the keys
MAX_WILDCARDS = 8  # matching takes exponential time in them on older servers
MAX_NAME_BYTES = 4 * 2**20  # of the keys that one scan keeps

T = TypeVar("T")


@dataclass(frozen=True)
class Matches:
    keys: list[bytes]  # at most MAX_KEYS
    total: int


class Instance(Keyspace):
    def __init__(self, name: str, settings: RedisSettings) -> None:
        self.name = name
        self.settings = settings
        self._servers = Servers(name, settings.options())
        self._sentinel_logins = [Servers(name, options) for options in settings.sentinel_options()]
        self._topology: Topology | None = None
        self._layout: Layout | None = None

    async def layout(self) -> Layout:
        """As it was last found."""
        return self._layout or await self.discover()

    async def discover(self) -> Layout:
        """Find the primaries anew: every few seconds, and before each write and each count."""
        if not self._topology:
            found = await topology_of(self.settings, self._servers, self._sentinel_logins)
            self._topology = self._topology or found
        old, layout = self._layout, await self._topology.layout()
        self._layout = layout
        for former in {*(old or layout).shards} - {*layout.shards}:
            await former.close(in_use=False)
        return layout

    async def on_each_shard(self, work: Callable[[Server], Awaitable[T]]) -> list[T]:
        """If one shard fails, so does this: a part must never pass for the whole."""
        return await asyncio.gather(*map(work, (await self.layout()).shards))

    async def split(self, keys: list[bytes]) -> Mapping[Keyspace, list[bytes]]:
        layout = await self.layout()
        shares: dict[Keyspace, list[bytes]] = defaultdict(list)
        for key in keys:
            shares[layout.shard_of(key)].append(key)
        return shares

    async def ask(self, *commands: Command, strict: bool = True, timeout: float = TIMEOUT) -> list[Any]:
        if not commands:
            return []
        layout = await self.layout()
        if len(layout.shards) == 1:
            return await layout.shards[0].ask(*commands, strict=strict, timeout=timeout)
        places: dict[Server, list[int]] = defaultdict(list)
        for place, command in enumerate(commands):
            places[layout.shard_of(key_of(command))].append(place)
        replies: dict[int, Any] = {}

        async def ask(shard: Server) -> None:
            own = (commands[place] for place in places[shard])
            replies.update(
                zip(places[shard], await shard.ask(*own, strict=strict, timeout=timeout), strict=True)
            )

        await asyncio.gather(*map(ask, places))
        return [replies[place] for place in range(len(commands))]

    async def size(self) -> int:
        return sum(await self.on_each_shard(Server.size))

    async def scan(self, pattern: bytes = b"*", count: int = 2000) -> AsyncIterator[list[bytes]]:
        for shard in (await self.discover()).shards:
            async for batch in shard.scan(pattern, count):
                yield batch

    async def matching(self, pattern: str) -> Matches:
        if pattern.count("*") > MAX_WILDCARDS:
            raise Refused(f"A pattern can hold at most {MAX_WILDCARDS} wildcards. Use a simpler one.")
        kept: set[bytes] = set()
        others, room = 0, MAX_NAME_BYTES
        deadline = time.monotonic() + SCAN_TIMEOUT
        async for batch in self.scan(pattern_bytes(pattern), count=5000):
            if time.monotonic() > deadline:
                raise Refused(f"Redis {code(self.name)} has too many keys to search in {SCAN_TIMEOUT} s.")
            fresh = set(batch) - kept  # SCAN may repeat a key
            while fresh and len(kept) < MAX_KEYS and room > 0:
                kept.add(key := fresh.pop())
                room -= len(key)
            others += len(fresh)
        return Matches(sorted(kept), len(kept) + others)

    async def close(self) -> None:
        for servers in (self._servers, *self._sentinel_logins):
            await servers.close()


def key_of(command: Command) -> bytes:
    """Any shard will do for a command with no key."""
    return next((part for part in command if isinstance(part, bytes)), b"")


class Instances(dict[str, Instance]):
    def pick(self, name: str | None) -> Instance:
        if not self:
            raise NotFound("No Redis is configured. Add one under `redis` in the executor's configuration.")
        known = ", ".join(map(code, self))
        if name is None:
            if len(self) > 1:
                raise Ambiguous(f"Which Redis instance: {known}?")
            return next(iter(self.values()))
        if name not in self:
            raise NotFound(f"No Redis instance is named {code(name)}. There is: {known}.")
        return self[name]
