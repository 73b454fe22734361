"""Looks at keys as they are now: type, expiry and size."""

from dataclasses import dataclass, replace

from interlock_executor.targets.redis.server import Keyspace

MAX_SNAPSHOT = 16 * 2**20  # bytes of memory that the keys of one snapshot may take
LENGTH_COMMANDS = {
    "string": "STRLEN",
    "list": "LLEN",
    "hash": "HLEN",
    "set": "SCARD",
    "zset": "ZCARD",
    "stream": "XLEN",
}

_SMALLEST_MEMBER = 16  # bytes


@dataclass(frozen=True)
class LiveKey:
    """A key that exists."""

    key: bytes
    type: str
    size: int
    ttl_ms: int | None
    # The earliest and the latest that it may expire, in Unix milliseconds by Redis's clock.
    expiry: tuple[int, int] | None


def _ms(time: list[bytes]) -> int:
    return int(time[0]) * 1000 + int(time[1]) // 1000


async def now_ms(link: Keyspace) -> int:
    return _ms((await link.ask(("TIME",)))[0])


async def inspect_keys(link: Keyspace, keys: list[bytes]) -> list[LiveKey]:
    shares = (await link.split(keys)).items()  # each shard has its own clock
    found = {each.key: each for shard, own in shares for each in await _with_expiries(shard, own)}
    return await _with_sizes(link, [found[key] for key in keys if key in found])


async def _with_expiries(link: Keyspace, keys: list[bytes]) -> list[LiveKey]:
    found = []
    for start in range(0, len(keys), 1000):
        some = keys[start : start + 1000]
        before, *replies, after = await link.ask(
            ("TIME",), *((command, key) for key in some for command in ("TYPE", "PTTL")), ("TIME",)
        )
        for key, kind, ttl in zip(some, replies[::2], replies[1::2], strict=True):
            if ttl == -1 and kind != b"none":
                found.append(LiveKey(key, kind.decode(), 0, None, None))
            elif ttl >= 0 and kind != b"none":
                # Redis reads its clock for a TTL a moment before it does for TIME.
                expiry = (_ms(before) + ttl - 2, _ms(after) + ttl + 2)
                found.append(LiveKey(key, kind.decode(), 0, ttl, expiry))
    return found


async def _with_sizes(link: Keyspace, live: list[LiveKey]) -> list[LiveKey]:
    # Hosted services often disable MEMORY.
    sizes = await link.ask(*(("MEMORY", "USAGE", found.key) for found in live), strict=False)
    if unknown := [found for found, size in zip(live, sizes, strict=True) if size is None]:
        measured = iter(await _measure(link, unknown))
        sizes = [next(measured) if size is None else size for size in sizes]
    return [replace(found, size=size) for found, size in zip(live, sizes, strict=True)]


async def _measure(link: Keyspace, live: list[LiveKey]) -> list[int]:
    """A string's length, or that of a collection's dump. Nothing is fetched once a snapshot would be full."""
    lengths = await link.ask(*((LENGTH_COMMANDS.get(f.type, "EXISTS"), f.key) for f in live), strict=False)
    sizes = [
        (length or 0) * (1 if found.type == "string" else _SMALLEST_MEMBER)
        for found, length in zip(live, lengths, strict=True)
    ]
    collections = [index for index, found in enumerate(live) if found.type != "string"]
    for start in range(0, len(collections), 20):
        if sum(sizes) > MAX_SNAPSHOT:
            break
        some = collections[start : start + 20]
        for index, dump in zip(some, await link.ask(*(("DUMP", live[i].key) for i in some)), strict=True):
            sizes[index] = max(sizes[index], len(dump or b""))
    return sizes
