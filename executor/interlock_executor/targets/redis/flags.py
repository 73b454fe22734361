"""Finds where the flags that a text names are kept, from the live keys.

A flag is a string, a field of a hash, a member of a set, or a hash of its own with a field that switches it.
"""

import re
from collections import Counter
from collections.abc import Mapping

from interlock_contracts.actions.inventory import FoundFlag
from interlock_contracts.switches import LONGEST, form_of
from interlock_executor.domain.redaction import why_hidden
from interlock_executor.targets.redis.client import Instance
from interlock_executor.targets.redis.keys import key_text
from interlock_executor.targets.redis.spelling import stem, words_of_name, words_of_text

# A key with such a word is searched even if the text does not name it.
STORE_WORDS = {
    *map(
        stem,
        ["flag", "flags", "feature", "toggle", "switch", "setting", "config", "experiment", "rollout", "ff"],
    )
}
MAX_STORES = 30
MAX_KEYS = 60  # of those that the text mentions
MAX_MEMBERS = 2000  # of a key that is searched
MAX_FLAGS = 50
SIBLINGS = 20  # members of a set that are tried as the names of keys
TIMEOUT = 2

_ABOUT_A_SWITCH = re.compile(
    r"flag|feature|toggl|switch|flip|turn|[ns]abl|activat|\b(off|true|false)\b"
    r"|\d ?%|percent|_\w{1,60} (back |to )?on\b",
    re.I,
)
_SWITCH_FIELD = re.compile(rb"(?:is_?)?(?:boolean|enabled?|active|on|value|state|status)", re.I)
_SHARE_FIELD = re.compile(rb"percent(?:age)?(?:_of_\w+)?|pct|rollout(?:_?percent(?:age)?|_?pct)?", re.I)
_SHARE = ("100", "0")

Form = tuple[str, str]


def is_about_a_switch(text: str) -> bool:
    return bool(_ABOUT_A_SWITCH.search(text))


async def find(
    instance: Instance, text: str, mentioned: Mapping[bytes, str], stores: Mapping[bytes, str]
) -> list[FoundFlag]:
    """Both mappings give the types of live keys."""
    types = dict([*mentioned.items()][:MAX_KEYS]) | dict(stores)
    if not types:
        return []
    search = _Search(instance, words_of_text(text))
    await search.strings([key for key, kind in types.items() if kind == "string"])
    members = await search.members(types)
    await search.hashes({key: names for key, names in members.items() if types[key] == "hash"})
    for key, names in members.items():
        if types[key] == "set" and (said := [*filter(search.is_said, names)]):
            await search.in_set(key, names, said)
    return [*search.found.values()][:MAX_FLAGS]


def _own_name(key: bytes) -> bytes:
    """`feature:new_checkout:enabled` gives `new_checkout`."""
    parts = [part for part in re.split(rb"[:/|]", key) if part and not _SWITCH_FIELD.fullmatch(part)]
    return parts[-1] if parts else key


class _Search:
    def __init__(self, instance: Instance, words: set[str]) -> None:
        self._instance = instance
        self._words = words
        self.found: dict[tuple[bytes, bytes, bytes | None], FoundFlag] = {}

    def is_said(self, name: bytes) -> bool:
        own = words_of_name(name.decode(errors="replace")) if len(name) <= 200 else set()
        return bool(own) and own <= self._words

    async def _ask(self, *commands: tuple[bytes | str | int, ...]) -> list[bytes]:
        replies = await self._instance.ask(*commands, strict=False, timeout=TIMEOUT)
        return [reply or b"" for reply in replies]

    def _add(self, name: bytes, key: bytes, field: bytes | None, form: Form | None, **more: bool) -> None:
        if why_hidden(key_text(key + (b":" + field if field else b"")), None):
            form = None
        on, off = form or (None, None)
        self.found[name, key, field] = FoundFlag(
            instance=self._instance.name,
            name=name.decode(errors="replace"),
            key=key_text(key),
            field=field and field.decode(errors="replace"),
            on=on,
            off=off,
            **more,
        )

    async def strings(self, keys: list[bytes]) -> None:
        keys = [key for key in keys if self.is_said(_own_name(key))]
        for key, start in zip(
            keys, await self._ask(*(("GETRANGE", key, 0, LONGEST) for key in keys)), strict=True
        ):
            if form := form_of(start):
                self._add(_own_name(key), key, None, form)

    async def members(self, types: Mapping[bytes, str]) -> dict[bytes, list[bytes]]:
        """The fields of each small hash, and the members of each small set."""
        keys = [key for key, kind in types.items() if kind in ("hash", "set")]
        lengths = await self._ask(*(("HLEN" if types[key] == "hash" else "SCARD", key) for key in keys))
        keys = [key for key, length in zip(keys, lengths, strict=True) if 0 < int(length or 0) <= MAX_MEMBERS]
        names = await self._instance.ask(
            *(("HKEYS", key) if types[key] == "hash" else ("SRANDMEMBER", key, MAX_MEMBERS) for key in keys),
            strict=False,
            timeout=TIMEOUT,
        )
        return {key: sorted(own or []) for key, own in zip(keys, names, strict=True)}

    async def _forms(self, fields: list[tuple[bytes, bytes]]) -> dict[tuple[bytes, bytes], Form | None]:
        """By key and field. A long value is no switch, and is not fetched."""
        lengths = await self._ask(*(("HSTRLEN", *each) for each in fields))
        short = [each for each, length in zip(fields, lengths, strict=True) if int(length or 0) <= LONGEST]
        values = dict(zip(short, await self._ask(*(("HGET", *each) for each in short)), strict=True))
        return {
            each: _SHARE if _SHARE_FIELD.fullmatch(each[1]) and value.isdigit() else form_of(value)
            for each in fields
            for value in [values.get(each, b"")]
        }

    async def _gates(self, hashes: Mapping[bytes, list[bytes]]) -> dict[tuple[bytes, bytes], Form]:
        """The fields that turn their own hash on, wholly or for a share."""
        is_gate = re.compile(b"%b|%b" % (_SWITCH_FIELD.pattern, _SHARE_FIELD.pattern), re.I).fullmatch
        forms = await self._forms(
            [(key, name) for key, names in hashes.items() for name in names if is_gate(name)]
        )
        return {each: form for each, form in forms.items() if form}

    async def hashes(self, hashes: Mapping[bytes, list[bytes]]) -> None:
        said = [(key, name) for key, names in hashes.items() for name in filter(self.is_said, names)]
        for (key, name), form in (await self._forms(said[:MAX_FLAGS])).items():
            self._add(name, key, name, form)
        gates = await self._gates(
            {key: names for key, names in hashes.items() if self.is_said(_own_name(key))}
        )
        counts = Counter(key for key, _ in gates)
        for (key, name), form in gates.items():
            self._add(_own_name(key), key, name, form, shares_key=len(hashes[key]) > counts[key])

    async def in_set(self, key: bytes, names: list[bytes], said: list[bytes]) -> None:
        """A set whose members have hashes of their own only lists flags. One that is off may have none."""
        said, prefix = said[:MAX_FLAGS], key[: key.rfind(b":") + 1]
        tried = [prefix + name for name in dict.fromkeys([*said, *names[:SIBLINGS]])]
        kinds = dict(zip(tried, await self._ask(*(("TYPE", each) for each in tried)), strict=True))
        siblings = await self.members({each: "hash" for each, kind in kinds.items() if kind == b"hash"})
        gates = await self._gates(siblings)
        await self.hashes({each: own for each, own in siblings.items() if each[len(prefix) :] in said})
        usual = Counter((field, form) for (_, field), form in gates.items() if form != _SHARE).most_common(1)
        for name in said:
            if not gates:
                self._add(name, key, None, None, in_set=True)
            elif usual and kinds[prefix + name] == b"none":
                [((field, form), _)] = usual
                self._add(name, prefix + name, field, form)
