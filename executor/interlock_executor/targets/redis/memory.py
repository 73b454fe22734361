"""What takes the memory: the largest keys, and the prefixes whose many keys add up."""

import heapq
import time
from collections import Counter
from dataclasses import dataclass, field

from interlock_contracts.actions.redis import InRedis, KeyMemory, MemoryUse, PrefixMemory
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.families import broad_prefix
from interlock_executor.targets.redis.keys import key_text
from interlock_executor.targets.redis.policy import allows
from interlock_executor.targets.redis.server import Server
from interlock_executor.targets.redis.values import shown_key

TIME_LIMIT = 20  # seconds; what is not measured by then is left out, and the answer says so
LISTED = 10
MAX_PREFIXES = 10_000


@dataclass
class _Tally:
    deadline: float
    largest: list[tuple[int, bytes]] = field(default_factory=list)
    sizes: Counter[bytes] = field(default_factory=Counter)  # by prefix
    counts: Counter[bytes] = field(default_factory=Counter)

    async def measure(self, shard: Server) -> bool:
        """False if the time ran out."""
        async for keys in shard.scan(count=1000):
            if time.monotonic() > self.deadline:
                return False
            # Not strict, since an account may be barred from some keys. If it measures none, say why.
            sizes = await shard.ask(*(("MEMORY", "USAGE", key) for key in keys), strict=False)
            if keys and not any(sizes) and not self.largest:
                await shard.ask(("MEMORY", "USAGE", keys[0]))
            self._add([(size, key) for size, key in zip(sizes, keys, strict=True) if size])
        return True

    def _add(self, measured: list[tuple[int, bytes]]) -> None:
        self.largest = heapq.nlargest(LISTED, {*self.largest, *measured})
        for size, key in measured:
            prefix = broad_prefix(key)
            prefix = prefix if prefix in self.sizes or len(self.sizes) < MAX_PREFIXES else b""
            self.sizes[prefix] += size
            self.counts[prefix] += 1


async def biggest(redis: RedisConnector, args: InRedis) -> MemoryUse:
    instance, tally = redis.instances.pick(args.instance), _Tally(time.monotonic() + TIME_LIMIT)
    await instance.discover()
    is_whole = all(await instance.on_each_shard(tally.measure))
    kinds = await instance.ask(*(("TYPE", key) for _, key in tally.largest))
    prefixes = [prefix for prefix, _ in tally.sizes.most_common() if prefix and tally.counts[prefix] > 1]
    return MemoryUse(
        instance=instance.name,
        keys=[
            KeyMemory(key=shown_key(key), type=kind.decode(), memory_bytes=size)
            for (size, key), kind in zip(tally.largest, kinds, strict=True)
        ],
        prefixes=[
            PrefixMemory(
                prefix=key_text(prefix), count=tally.counts[prefix], memory_bytes=tally.sizes[prefix]
            )
            for prefix in prefixes[:LISTED]
        ],
        measured=tally.counts.total(),
        total=await instance.size(),
        memory_bytes=tally.sizes.total(),
        cut=not is_whole,
    )


def withhold(result: MemoryUse, access: ReadAccess) -> MemoryUse:
    keys = [each for each in result.keys if allows(access, result.instance, each.key)]
    hidden = [each for each in result.prefixes if not allows(access, result.instance, each.prefix)]
    starts = tuple(each.prefix for each in hidden)
    others = [each for each in result.keys if each not in keys and not each.key.startswith(starts)]
    count = sum(each.count for each in hidden) + len(others)
    size = sum(each.memory_bytes for each in hidden) + sum(each.memory_bytes for each in others)
    return result.model_copy(
        update={
            "keys": keys,
            "prefixes": [each for each in result.prefixes if each not in hidden],
            "measured": result.measured - count,
            "total": result.total - count,
            "memory_bytes": result.memory_bytes - size,
        }
    )
