"""The parts of a key: a string's value, a hash's fields, a set's members. How each is read and written."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from interlock_executor.domain.errors import Refused
from interlock_executor.targets.redis.live import MAX_SNAPSHOT
from interlock_executor.targets.redis.server import Command, Keyspace

COLLECTIONS = ("hash", "set", "zset")
WHOLE = ""  # the name of a string's only part

_REMOVE = {"hash": "HDEL", "set": "SREM", "zset": "ZREM"}


class Part(NamedTuple):
    value: bytes  # of a sorted set's member, its score; of a set's, nothing
    expiry: int = 0  # a hash's field may have its own, in Unix milliseconds


Parts = Mapping[str, Part | None]  # by name; None is absent


async def read_parts(link: Keyspace, key: bytes, kind: str, names: list[str]) -> Parts:
    """The key must be of this type, or absent."""
    if kind == "set":
        present = await link.ask(*(("SISMEMBER", key, name) for name in names))
        return {name: Part(b"") if is_in else None for name, is_in in zip(names, present, strict=True)}
    expiries = [0] * len(names)
    if kind == "zset":
        values = await link.ask(*(("ZSCORE", key, name) for name in names))
    elif kind == "hash":
        _check_size(await link.ask(*(("HSTRLEN", key, name) for name in names)))
        values = await link.ask(*(("HGET", key, name) for name in names))
        [own] = await link.ask(("HPEXPIRETIME", key, "FIELDS", len(names), *names), strict=False)  # since 7.4
        expiries = own or expiries
    else:
        _check_size(await link.ask(("STRLEN", key)))
        values = await link.ask(("GET", key))
    return {
        name: None if value is None else Part(value, max(expiry, 0))
        for name, value, expiry in zip(names, values, expiries, strict=True)
    }


def _check_size(lengths: list[int]) -> None:
    if sum(lengths) > MAX_SNAPSHOT:
        raise Refused(f"That is over the {MAX_SNAPSHOT // 2**20} MiB that I read of a key. Use `redis-cli`.")


def commands_for(key: bytes, kind: str, parts: Parts) -> Iterator[Command]:
    """They leave the key's TTL as it is."""
    if gone := [name for name, part in parts.items() if part is None]:
        yield ("UNLINK", key) if kind == "string" else (_REMOVE[kind], key, *gone)
    for name, part in parts.items():
        if part is None:
            continue
        match kind:
            case "string":
                yield "SET", key, part.value, "KEEPTTL"
            case "set":
                yield "SADD", key, name
            case "zset":
                yield "ZADD", key, part.value, name
            case _:
                yield "HSET", key, name, part.value
                if part.expiry:  # which HSET has just cleared
                    yield "HPEXPIREAT", key, part.expiry, "FIELDS", 1, name
