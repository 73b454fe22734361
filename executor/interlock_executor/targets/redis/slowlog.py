"""The slow log of every shard. Of a command it keeps the name and the key, and never a value."""

import re
from datetime import UTC, datetime
from typing import Any

from interlock_contracts.actions.redis import InRedis, SlowCommand, SlowLog
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.policy import allows
from interlock_executor.targets.redis.server import Server
from interlock_executor.targets.redis.values import shown_key

FETCHED = 1024  # entries of one shard; it keeps 128 unless told otherwise
LISTED = 20

_CUT = re.compile(rb"\.\.\. \(\d+ more bytes\)$")


async def read(redis: RedisConnector, args: InRedis) -> SlowLog:
    instance = redis.instances.pick(args.instance)
    commands = [command for own in await instance.on_each_shard(_of_shard) for command in own]
    commands.sort(key=lambda command: -command.microseconds)
    return SlowLog(instance=instance.name, commands=commands[:LISTED], total=len(commands))


async def _of_shard(shard: Server) -> list[SlowCommand]:
    [entries] = await shard.ask(("SLOWLOG", "GET", FETCHED))
    names = [*{words[0].upper() for _, _, _, words, *_ in entries}]
    # Only the server knows which argument of a command is a key. If it does not say, none is shown.
    [known] = await shard.ask(("COMMAND", "INFO", *names), strict=False) if names else [None]
    key_places = {name: about[3] for name, about in zip(names, known or [], strict=False) if about}
    return [_command(entry, key_places | {b"KEYS": 1}) for entry in entries]


def _command(entry: list[Any], key_places: dict[bytes, int]) -> SlowCommand:
    _, at, microseconds, words, *more = entry
    name = words[0].upper()
    place = key_places.get(name, 0)
    client = (part.decode(errors="replace") for part in more[:2] if part and isinstance(part, bytes))
    return SlowCommand(
        at=datetime.fromtimestamp(at, UTC),
        microseconds=microseconds,
        command=shown_key(name),
        key=shown_key(_CUT.sub("…".encode(), words[place])) if 0 < place < len(words) else None,
        client=" ".join(client)[:200],
    )


def withhold(result: SlowLog, access: ReadAccess) -> SlowLog:
    commands = [each for each in result.commands if not each.key or allows(access, result.instance, each.key)]
    total = result.total - len(result.commands) + len(commands)
    return result.model_copy(update={"commands": commands, "total": total})
