"""Sends a write whose keys lie in several slots of a Redis Cluster, which no one transaction can hold.

Every shard gets its share, whatever becomes of the others, and the outcome is kept for each key.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from interlock_executor.domain.errors import Stale, TargetError, Uncertain
from interlock_executor.targets.redis.client import key_of
from interlock_executor.targets.redis.server import Command, Link, OutOfMemory, Server, redirected
from interlock_executor.targets.redis.topology import Layout

_BATCH = 1000  # commands in one exchange


class Scatter:
    def __init__(self, layout: Layout, is_as_previewed: Callable[[Link, bytes], Awaitable[bool]]) -> None:
        self._layout = layout
        self._is_as_previewed = is_as_previewed
        self.changed: set[bytes] = set()
        self.failures: dict[bytes, TargetError] = {}

    async def send(self, commands: list[Command], watched: set[bytes]) -> None:
        """Each command has one key. That of a `watched` one is looked at again, in its own transaction."""
        shares: dict[Server, list[Command]] = defaultdict(list)
        for command in commands:
            shares[self._layout.shard_of(key_of(command))].append(command)
        await asyncio.gather(*(self._to_shard(shard, own, watched) for shard, own in shares.items()))

    async def _to_shard(self, shard: Server, commands: list[Command], watched: set[bytes]) -> None:
        free = [command for command in commands if key_of(command) not in watched]
        for start in range(0, len(free), _BATCH):
            await self._send_bare(shard, free[start : start + _BATCH])
        for command in commands:
            if key_of(command) in watched:
                await self._send_watched(shard, command)

    async def _send_bare(self, shard: Server, commands: list[Command], *, asking: bool = False) -> None:
        try:
            async with shard.link() as link:
                replies = await link.write(redirected(commands) if asking else commands)
        except TargetError as error:
            self._fail(commands, error)
            return
        replies = replies[1::2] if asking else replies
        # A command that was redirected did not run, so this is no second sending.
        moved = {} if asking else shard.redirections(replies)
        for server, places in moved.items():
            await self._send_bare(server, [commands[place] for place in places], asking=True)
        elsewhere = {place for places in moved.values() for place in places}
        for place, (command, reply) in enumerate(zip(commands, replies, strict=True)):
            if place not in elsewhere:
                self._record(shard, command, reply)

    async def _send_watched(self, shard: Server, command: Command) -> None:
        key = key_of(command)
        try:
            async with shard.link() as link:
                await link.ask(("UNWATCH",), ("WATCH", key))
                is_same = await self._is_as_previewed(link, key)
                results = await link.commit([command], watching=True) if is_same else None
        except OutOfMemory:
            await self._send_bare(shard, [command])  # a full Redis 7.0 takes no transaction
        except TargetError as error:
            self._fail([command], error)
        else:
            if results is None:
                self._fail([command], Stale("A key changed just before the write, and was left alone."))
            else:
                self._record(shard, command, results[0])

    def _record(self, shard: Server, command: Command, reply: Any) -> None:
        if is_failure(reply):
            self._fail([command], shard.refusal(command, reply))
        elif is_change(reply):
            self.changed.add(key_of(command))

    def _fail(self, commands: Iterable[Command], error: TargetError) -> None:
        self.failures |= dict.fromkeys(map(key_of, commands), error)

    @property
    def unanswered(self) -> set[bytes]:
        return {key for key, error in self.failures.items() if isinstance(error, Uncertain)}


def is_failure(reply: Any) -> bool:
    """RESTORE answers BUSYKEY for a key that was made again meanwhile, which is to be left alone."""
    return isinstance(reply, Exception) and not str(reply).startswith("BUSYKEY")


def is_change(reply: Any) -> bool:
    return bool(reply) and not isinstance(reply, Exception)
