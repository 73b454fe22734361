"""Lists and inspects keys, and registers every read. None needs more than a read-only account."""

from typing import Any

from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.actions.redis import (
    BIGGEST,
    INSPECT,
    LIST_KEYS,
    REDIS_INFO,
    SLOWLOG,
    InRedis,
    Inspect,
    KeyDetails,
    KeyLength,
    KeyList,
    OnPattern,
    RedisInfo,
)
from interlock_executor.domain.assessment import Resource
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.domain.reader import Reader, nothing_to_withhold
from interlock_executor.domain.redaction import redact
from interlock_executor.targets.redis import memory, slowlog
from interlock_executor.targets.redis.client import Instance
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.keys import key_bytes, key_text
from interlock_executor.targets.redis.live import LENGTH_COMMANDS
from interlock_executor.targets.redis.parts import COLLECTIONS, read_parts
from interlock_executor.targets.redis.policy import POLICY, allows
from interlock_executor.targets.redis.server import Command, Server
from interlock_executor.targets.redis.values import FETCHED, SHOWN, shown, shown_key

LISTED_KEYS = 200
SAMPLE = 20  # members
LARGE_MEMBER = 100_000  # bytes: members come whole, so a key whose average is larger gets no sample

_FACTS = (
    "redis_version",
    "role",
    "uptime_in_seconds",
    "used_memory_human",
    "used_memory_peak_human",
    "maxmemory_human",
    "maxmemory_policy",
    "mem_fragmentation_ratio",
    "connected_clients",
    "blocked_clients",
    "rejected_connections",
    "instantaneous_ops_per_sec",
    "keyspace_hits",
    "keyspace_misses",
    "expired_keys",
    "evicted_keys",
    "connected_slaves",
    "rdb_last_bgsave_status",
)


async def list_keys(redis: RedisConnector, args: OnPattern) -> KeyList:
    instance = redis.instances.pick(args.instance)
    found = await instance.matching(args.pattern)
    # Shorter first, so that :2 comes before :10.
    first = sorted(found.keys, key=lambda key: (key.rstrip(b"0123456789"), len(key)))[:LISTED_KEYS]
    keys = [*map(shown_key, first)]
    return KeyList(
        instance=instance.name,
        pattern=args.pattern,
        keys=keys,
        total=found.total,
        cut=found.total > len(keys),
        collections=await _lengths(instance, first),
    )


async def _lengths(instance: Instance, keys: list[bytes]) -> list[KeyLength]:
    kinds = await instance.ask(*(("TYPE", key) for key in keys), strict=False)
    typed = {key: kind.decode() for key, kind in zip(keys, kinds, strict=True) if kind and kind != b"string"}
    typed = {key: kind for key, kind in typed.items() if kind in LENGTH_COMMANDS}
    lengths = await instance.ask(*((LENGTH_COMMANDS[typed[key]], key) for key in typed), strict=False)
    return [
        KeyLength(key=shown_key(key), type=typed[key], length=length)
        for key, length in zip(typed, lengths, strict=True)
        if length
    ]


async def inspect(redis: RedisConnector, args: Inspect) -> KeyDetails:
    instance, key = redis.instances.pick(args.instance), key_bytes(args.key)
    raw_type, ttl = await instance.ask(("TYPE", key), ("TTL", key))
    if raw_type == b"none" or ttl == -2:
        return KeyDetails(instance=instance.name, key=args.key, exists=False)
    kind = raw_type.decode()
    measures: list[Command] = [("MEMORY", "USAGE", key), (LENGTH_COMMANDS.get(kind, "STRLEN"), key)]
    size, length = await instance.ask(*measures, strict=False)
    field = args.field if kind in COLLECTIONS else None
    members: list[tuple[bytes | None, bytes]] = []
    if field:
        parts = await read_parts(instance, key, kind, [field])
        members = [(field.encode(), part.value) for part in parts.values() if part]
    elif length and (size or 0) / length < LARGE_MEMBER:
        members = await _members(instance, key, kind)
    texts = [shown(key, name if kind != "zset" else None, value) for name, value in members]
    return KeyDetails(
        instance=instance.name,
        key=args.key,
        exists=True,
        type=kind,
        ttl_seconds=None if ttl < 0 else ttl,
        length=length,
        memory_bytes=size,
        sample=[
            text if name is None or field else f"{redact(key_text(name[:FETCHED]))[:SHOWN]}: {text}"
            for (name, _), text in zip(members, texts, strict=True)
        ],
        cut=any(len(value) > SHOWN for _, value in members)
        or (kind != "string" and not field and len(members) != length),
        field=field,
    )


async def info(redis: RedisConnector, args: InRedis) -> RedisInfo:
    instance = redis.instances.pick(args.instance)
    keys, shards = await instance.size(), await instance.on_each_shard(Server.info)
    facts = {name: _over_all(name, shards) for name in _FACTS if all(name in shard for shard in shards)}
    if (await instance.layout()).is_cluster:
        facts["shards"] = str(len(shards))
    return RedisInfo(instance=instance.name, keys=keys, facts=facts)


def _over_all(fact: str, shards: list[dict[str, str]]) -> str:
    """Counts and sizes add up. Of anything else, each value is given."""
    values = [shard[fact] for shard in shards]
    if len(shards) > 1 and fact.endswith("_human"):
        return f"{sum(int(shard[fact.removesuffix('_human')]) for shard in shards) / 2**20:.2f}M"
    if fact != "uptime_in_seconds" and all(map(str.isdecimal, values)):
        return str(sum(map(int, values)))
    return ", ".join(dict.fromkeys(values))


async def _members(instance: Instance, key: bytes, kind: str) -> list[tuple[bytes | None, bytes]]:
    """The first few values, each with its field or score if it has one."""

    async def ask(*command: bytes | str | int) -> Any:
        return (await instance.ask(command))[0]

    match kind:
        case "string":
            return [(None, await ask("GETRANGE", key, 0, FETCHED))]
        case "list":
            return [(None, item) for item in await ask("LRANGE", key, 0, SAMPLE - 1)]
        case "set":
            return [(None, item) for item in sorted(await ask("SRANDMEMBER", key, SAMPLE))]
        case "zset":
            flat = await ask("ZRANGE", key, 0, SAMPLE - 1, "WITHSCORES")
            return list(zip(flat[1::2], flat[::2], strict=True))
        case "hash":
            _, flat = await ask("HSCAN", key, 0, "COUNT", 2 * SAMPLE)
        case _:
            flat = [
                part for _, entry in await ask("XRANGE", key, "-", "+", "COUNT", SAMPLE) for part in entry
            ]
    return list(zip(flat[::2], flat[1::2], strict=True))[:SAMPLE]


def _named_keys(args: InRedis) -> list[Resource]:
    return [POLICY.resource_of(dict(args))]


def _withhold_keys(result: KeyList, access: ReadAccess) -> KeyList:
    keys = [key for key in result.keys if allows(access, result.instance, key)]
    collections = [each for each in result.collections if each.key in keys]
    total = result.total - len(result.keys) + len(keys)
    return result.model_copy(update={"keys": keys, "collections": collections, "total": total})


def withhold_names(result: Inventory, access: ReadAccess) -> Inventory:
    environments = [
        each.model_copy(update={"instances": [name for name in each.instances if allows(access, name)]})
        for each in result.environments
    ]
    keys = [
        each.model_copy(update={"refers_to": [k for k in each.refers_to if allows(access, each.instance, k)]})
        for each in result.keys
        if allows(access, each.instance, each.key)
    ]
    return result.model_copy(
        update={
            "keys": keys,
            "shapes": [each for each in result.shapes if allows(access, each.instance, each.pattern)],
            "flags": [each for each in result.flags if allows(access, each.instance, each.key)],
            "families": [each for each in result.families if allows(access, each.instance, each.prefix)],
            "environments": environments,
        }
    )


READERS: list[Reader[RedisConnector, Any, Any]] = [
    Reader(LIST_KEYS, list_keys, touches=_named_keys, withhold=_withhold_keys),
    Reader(INSPECT, inspect, touches=_named_keys, withhold=nothing_to_withhold),
    Reader(REDIS_INFO, info, touches=_named_keys, withhold=nothing_to_withhold),
    Reader(SLOWLOG, slowlog.read, touches=_named_keys, withhold=slowlog.withhold),
    Reader(BIGGEST, memory.biggest, touches=_named_keys, withhold=memory.withhold),
]
