"""The `redis.*` actions: their arguments, their results and their entries."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from interlock_contracts.actions.base import Arguments, Read, Write
from interlock_contracts.values import Key, Positive, TargetName, Value


def _number_as_text(value: object) -> object:
    # Not floats or booleans: 1.10 would arrive as "1.1", and YAML's `on` as "True".
    return str(value) if type(value) is int else value


# Unlike a key, these have no escapes: they are sent as they are written.
Text = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$"), BeforeValidator(_number_as_text)]
Member = Annotated[
    str, Field(min_length=1, max_length=10_000, pattern=r"^[^\x00]+$"), BeforeValidator(_number_as_text)
]


class InRedis(Arguments):
    instance: TargetName | None = None


class OnKey(InRedis):
    key: Key


class OnKeys(InRedis):
    keys: list[Key] = Field(min_length=1, max_length=1000)


class OnPattern(InRedis):
    pattern: Key = Field(description="A Redis glob, such as `prefix:*`.")


class Expire(OnKey):
    seconds: Positive


class Inspect(OnKey):
    field: Member | None = Field(None, description="Look only at this field of a hash, or member of a set.")


class SetValue(OnKey):
    value: Text = Field(description="The new value, or the member to add to a set.")
    field: Member | None = Field(None, description="Of a hash.")
    type: Literal["string", "set"] | None = Field(
        None, description="What the key must be, or is made as. By default what it is, or a string."
    )

    @model_validator(mode="after")
    def _is_of_one_type(self) -> Self:
        if self.field and self.type:
            raise ValueError("a field belongs to a hash, so leave out the type")
        return self

    def named_values(self) -> Mapping[str, str | None]:
        return {f"{self.key}:{self.field}" if self.field else self.key: self.value}


class RemoveMembers(OnKey):
    members: list[Member] = Field(
        min_length=1, max_length=1000, description="Fields of a hash, or members of a set or a sorted set."
    )


class Restore(InRedis):
    action_id: str = Field(description="The action whose snapshot is put back.")


class KeyLength(Value):
    key: str
    type: str
    length: int


class KeyList(Value):
    instance: str
    pattern: str
    keys: list[str]
    total: int
    cut: bool = False
    collections: list[KeyLength] = []  # those of `keys` that are not strings, such as queues


class KeyDetails(Value):
    instance: str
    key: str
    exists: bool
    type: str | None = None
    ttl_seconds: int | None = None  # None: it never expires
    length: int | None = None  # bytes of a string, members of anything else
    memory_bytes: int | None = None
    sample: list[str] = []
    cut: bool = False
    field: str | None = (
        None  # the one that was asked for, if the key can have one; `sample` is then its value
    )


class RedisInfo(Value):
    instance: str
    keys: int
    facts: dict[str, str]  # a choice of INFO's fields, by their names there


class SlowCommand(Value):
    """With none of its values."""

    at: datetime
    microseconds: int
    command: str
    key: str | None = None  # its first key, or the pattern of KEYS
    client: str = ""


class SlowLog(Value):
    instance: str
    commands: list[SlowCommand]  # the slowest first
    total: int


class KeyMemory(Value):
    key: str
    type: str
    memory_bytes: int


class PrefixMemory(Value):
    prefix: str
    count: int
    memory_bytes: int


class MemoryUse(Value):
    instance: str
    keys: list[KeyMemory]  # the largest first
    prefixes: list[PrefixMemory]  # likewise
    measured: int  # keys
    total: int
    memory_bytes: int  # of those that were measured
    cut: bool = False


LIST_KEYS = Read("redis.list_keys", OnPattern, KeyList, "List and count the keys that match a pattern.")
INSPECT = Read("redis.inspect", Inspect, KeyDetails, "Show a key's type, TTL, size and a sample.")
REDIS_INFO = Read("redis.info", InRedis, RedisInfo, "Show memory, clients and the number of keys.")
SLOWLOG = Read(
    "redis.slowlog",
    InRedis,
    SlowLog,
    "Show the slowest recent commands, without their values.",
    restricted_as=(LIST_KEYS.name, REDIS_INFO.name),
)
BIGGEST = Read(
    "redis.biggest",
    InRedis,
    MemoryUse,
    "Show the keys and prefixes that take the most memory.",
    restricted_as=(LIST_KEYS.name, INSPECT.name),
)
_NEVER_RESENT = "never sent twice"
DELETE_KEYS = Write("redis.delete", OnKeys, "Delete named keys.", _NEVER_RESENT, "restore absent keys")
DELETE_MATCHING = Write(
    "redis.delete_matching",
    OnPattern,
    "Delete the keys that match a pattern.",
    _NEVER_RESENT,
    "restore absent keys",
)
EXPIRE = Write("redis.expire", Expire, "Set a key's time to live.", _NEVER_RESENT, "the old TTL")
SET_VALUE = Write(
    "redis.set",
    SetValue,
    "Set a string or a hash's field, or add a member to a set. The key keeps its TTL.",
    _NEVER_RESENT,
    "the old value",
    restricted_as=(DELETE_KEYS.name,),
)
REMOVE_MEMBERS = Write(
    "redis.remove_members",
    RemoveMembers,
    "Remove some fields or members of a key, and not the key.",
    _NEVER_RESENT,
    "put them back",
    restricted_as=(DELETE_KEYS.name,),
)
PUT_BACK = Write("redis.put_back", Restore, "Put back old values and members.", _NEVER_RESENT, undo_only=True)
PERSIST = Write("redis.persist", OnKey, "Take away a key's time to live.", _NEVER_RESENT, undo_only=True)
RESTORE = Write("redis.restore", Restore, "Put back deleted keys.", _NEVER_RESENT, undo_only=True)
