"""Changing a part of one key: setting a value, removing members, and putting either back."""

import hmac
import json
from abc import abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from typing import cast

from interlock_contracts.actions import redis as redis_actions
from interlock_contracts.actions.redis import PUT_BACK, REMOVE_MEMBERS, SET_VALUE
from interlock_contracts.markdown import code, counted, duration, listed
from interlock_contracts.messages import ActionRequest
from interlock_contracts.switches import form_of
from interlock_executor.domain.assessment import Assessment, Change, Facts, Preview
from interlock_executor.domain.errors import NotFound, Refused, Stale
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.store.redis_journal import Snapshot
from interlock_executor.targets.redis.keys import key_bytes, key_text
from interlock_executor.targets.redis.live import LENGTH_COMMANDS, LiveKey, inspect_keys, now_ms
from interlock_executor.targets.redis.parts import COLLECTIONS, WHOLE, Part, Parts, commands_for, read_parts
from interlock_executor.targets.redis.server import Command, Keyspace
from interlock_executor.targets.redis.values import shown, why_not_shown
from interlock_executor.targets.redis.writing import A, RedisWrite, Transaction

_SHOWN_CHANGES = 20
_YEAR = 24 * 366  # hours


@dataclass(frozen=True)
class Edit:
    """Some parts of a key, as they are now and as they are to be."""

    key: bytes
    kind: str
    live: LiveKey | None
    old: Parts
    new: Parts
    expiry: int = 0  # for a key that is made again, in Unix milliseconds

    @property
    def changes(self) -> Parts:
        return {name: part for name, part in self.new.items() if part != self.old[name]}

    @property
    def replaced(self) -> Parts:
        """The old state of what changes."""
        return {name: self.old[name] for name in self.changes}

    def field(self, name: str) -> bytes | None:
        return name.encode() if self.kind == "hash" else None

    def text(self, name: str, part: Part | None) -> str | None:
        if part is None or self.kind in ("set", "zset"):  # a score is left out, since it may move at any time
            return part and "a member"
        return shown(self.key, self.field(name), part.value)

    def state(self, parts: Parts) -> bytes:
        has_values = self.kind in ("string", "hash")
        return repr(
            [(name, part and (part.value if has_values else b"")) for name, part in parts.items()]
        ).encode()

    def snapshot(self, instance: str) -> Snapshot:
        parts = {
            name: old and [b64encode(old.value).decode(), old.expiry] for name, old in self.replaced.items()
        }
        expiry = sum(self.live.expiry) // 2 if self.live and self.live.expiry else 0
        # A timed revert may be weeks away. What the preview shows anyway is no worse for being kept.
        is_shown = all(
            not old or (len(old.value) < 500 and not why_not_shown(self.key, self.field(name), old.value))
            for name, old in self.replaced.items()
        )
        dump = json.dumps([self.kind, parts]).encode()
        return Snapshot(instance, [self.key], [expiry], [dump], least_hours=_YEAR if is_shown else 0)


def _stored(snapshot: Snapshot) -> tuple[str, Parts]:
    kind, parts = json.loads(snapshot.dumps[0])
    return kind, {name: old and Part(b64decode(old[0]), old[1]) for name, old in parts.items()}


def _is_a(found: LiveKey) -> str:
    return f"{code(key_text(found.key))} is a {code(found.type)}"


class _Edit(RedisWrite[A]):
    @abstractmethod
    async def edit(self, link: Keyspace, args: A, key: bytes, live: LiveKey | None) -> Edit:
        """Raises Refused if the key cannot take it."""

    @abstractmethod
    def summary(self, edit: Edit) -> str: ...

    async def warnings(self, link: Keyspace, edit: Edit) -> list[str]:
        return []

    async def _look(self, link: Keyspace, args: A) -> Edit:
        [key] = await self.candidates(args)
        return await self.edit(link, args, key, next(iter(await inspect_keys(link, [key])), None))

    async def _digest(self, edit: Edit, parts: Parts) -> str:
        return hmac.digest(
            await self.journal.digest_key(), edit.kind.encode() + edit.state(parts), sha256
        ).hex()

    async def assess(self, args: A) -> Assessment:
        instance = self.instances.pick(args.instance)
        edit = await self._look(instance, args)
        name = key_text(edit.key)
        changes = [
            Change(
                path=f"{name}[{part}]" if part != WHOLE else name,
                before=edit.text(part, edit.old[part]),
                after=edit.text(part, new),
            )
            for part, new in edit.changes.items()
        ]
        warnings = await self.warnings(instance, edit) if changes else ["This changes nothing."]
        return Assessment(
            target=await self.resource(instance, [edit.key]),
            preview=Preview(
                summary=f"{self.summary(edit)} in Redis {code(instance.name)}",
                changes=changes[:_SHOWN_CHANGES],
                warnings=warnings,
            ),
            basis={"value": await self._digest(edit, edit.old)},
            facts=Facts(keys=1),
            memo={
                "type": edit.kind,
                "parts": [*edit.changes],
                "found": await self._digest(edit, edit.replaced),
                "left": await self._digest(edit, edit.changes),
            },
        )

    def last_watch(self, action: Approved[A]) -> Callable[[bytes], bool]:
        """The other parts of a busy collection are always moving."""
        return lambda _: action.assessment.memo["type"] == "string"

    async def check(
        self, link: Keyspace, action: Approved[A], watch: Callable[[bytes], bool]
    ) -> tuple[list[LiveKey], bool]:
        if watched := [*filter(watch, await self.candidates(action.args))]:
            await link.ask(("WATCH", *watched))
        return [], bool(watched)  # `prepare` compares the parts, as it must read them anyway

    async def prepare(self, link: Keyspace, action: Approved[A], live: list[LiveKey]) -> Transaction:
        changed = "The key has changed since the preview, so nothing was changed."
        try:
            edit = await self._look(link, action.args)
        except Refused as refusal:
            raise Stale(f"{changed} {refusal}") from None
        if await self._digest(edit, edit.old) != action.assessment.basis["value"]:
            raise Stale(f"{changed} Ask again.")
        commands: list[Command] = [*commands_for(edit.key, edit.kind, edit.changes)]
        if commands and edit.expiry:
            commands.append(("PEXPIREAT", edit.key, edit.expiry))
        instance = self.instances.pick(action.args.instance).name
        return Transaction(commands, edit.snapshot(instance) if commands else None)

    def made_a_change(self, results: list[object]) -> bool:
        return bool(results)  # HSET answers 0 for a field that it replaced

    async def verify(self, action: Approved[A]) -> Health:
        instance, memo = self.instances.pick(action.args.instance), action.assessment.memo
        [key], kind = await self.candidates(action.args), str(memo["type"])
        live = next(iter(await inspect_keys(instance, [key])), None)
        if live and live.type != kind:
            return Health(state="unhealthy", detail=f"Something has written to it since: {_is_a(live)} now.")
        names = cast(list[str], memo["parts"])
        now = await read_parts(instance, key, kind, names) if names else {}
        digest = await self._digest(Edit(key, kind, live, now, now), now)
        if digest == memo["left"]:
            return Health(state="healthy", detail=f"{code(key_text(key))} is as previewed.")
        if digest == memo["found"]:
            return Health(state="unhealthy", detail=f"Something has set {code(key_text(key))} back.")
        # A counter that was reset goes up again, and a key with a TTL ends.
        return Health(state="healthy", detail=f"It was applied, and {code(key_text(key))} has changed since.")

    def undo(self, action: Approved[A]) -> ActionRequest | None:
        if self.write.undo_only or not action.assessment.preview.changes:
            return None
        return ActionRequest(
            name=PUT_BACK.name, args={"instance": action.args.instance, "action_id": str(action.id)}
        )

    def changed_since(self, done: Assessment, undo: Assessment, age: timedelta) -> list[str]:
        """By digest, since a preview hides some values, and leaves out what is already as it was."""
        if undo.basis["value"] == done.memo["left"]:
            return []
        return super().changed_since(done, undo, age) or ["the key has been written to"]


class SetValue(_Edit[redis_actions.SetValue]):
    write = SET_VALUE
    commands = (
        "GET KEY",
        "SET KEY v",
        "HSET KEY f v",
        "SADD KEY m",
        "UNLINK KEY",
        "HDEL KEY f",
        "SREM KEY m",
        "PEXPIREAT KEY 1",
    )

    async def candidates(self, args: redis_actions.SetValue) -> list[bytes]:
        return [key_bytes(args.key)]

    async def edit(
        self, link: Keyspace, args: redis_actions.SetValue, key: bytes, live: LiveKey | None
    ) -> Edit:
        kind = "hash" if args.field else args.type or ("set" if live and live.type == "set" else "string")
        if live and live.type != kind:
            advice = {
                "hash": "Say which field.",
                "string": "It has no fields or members.",
                "set": "I can add a member to it.",
            }
            raise Refused(f"{_is_a(live)}. {advice.get(live.type, 'I set only strings, hashes and sets.')}")
        name = args.value if kind == "set" else args.field or WHOLE
        old = await read_parts(link, key, kind, [name])
        now = old[name]
        new = Part(b"") if kind == "set" else Part(args.value.encode(), now.expiry if now else 0)
        edit = Edit(key, kind, live, old, {name: new})
        if now and (reason := why_not_shown(key, edit.field(name), now.value)):
            raise Refused(f"I do not replace what {code(args.key)} holds: {reason}. A person must change it.")
        return edit

    def summary(self, edit: Edit) -> str:
        [(name, part)], key = edit.new.items(), code(key_text(edit.key))
        if edit.kind == "set":
            return f"Add {code(name)} to the set {key}"
        return f"Set {f'{code(name)} of ' if name else ''}{key} to {code(edit.text(name, part))}"

    async def warnings(self, link: Keyspace, edit: Edit) -> list[str]:
        [(name, new)] = edit.new.items()
        old, key = edit.old[name], code(key_text(edit.key))
        if not edit.live:
            return [f"There is no key {key} now. It is made as a {edit.kind}, with no TTL."]
        found = [f"{key} has no field {code(name)} now."] if edit.kind == "hash" and not old else []
        if old and new and (form := form_of(old.value)) and form_of(new.value) not in (None, form):
            found.append(f"It is written {listed(form, 'or')} now, so its readers may not understand this.")
        if edit.live.ttl_ms is not None:
            found.append(f"The key keeps its TTL, and expires in {duration(edit.live.ttl_ms / 1000)}.")
        return found


class RemoveMembers(_Edit[redis_actions.RemoveMembers]):
    write = REMOVE_MEMBERS
    commands = (
        "HDEL KEY f",
        "SREM KEY m",
        "ZREM KEY m",
        "HSET KEY f v",
        "SADD KEY m",
        "ZADD KEY 0 m",
        "PEXPIREAT KEY 1",
    )

    async def candidates(self, args: redis_actions.RemoveMembers) -> list[bytes]:
        return [key_bytes(args.key)]

    async def edit(
        self, link: Keyspace, args: redis_actions.RemoveMembers, key: bytes, live: LiveKey | None
    ) -> Edit:
        if not live:
            raise NotFound(f"There is no key {code(args.key)}. Check its name.")
        if live.type not in COLLECTIONS:
            raise Refused(f"{_is_a(live)}. I remove members only from a hash, a set or a sorted set.")
        old = await read_parts(link, key, live.type, [*dict.fromkeys(args.members)])
        # To call this done would hide a misspelt name, or one that only describes the members.
        if not any(old.values()):
            raise NotFound(
                f"{code(args.key)} does not hold {listed(old, 'or')}. Give each exactly as it is stored."
            )
        return Edit(key, live.type, live, old, dict.fromkeys(old))

    def summary(self, edit: Edit) -> str:
        return f"Remove {_named(edit)} from {code(key_text(edit.key))}"

    async def warnings(self, link: Keyspace, edit: Edit) -> list[str]:
        absent = [name for name, part in edit.old.items() if not part]
        [length] = await link.ask((LENGTH_COMMANDS[edit.kind], edit.key))
        return [
            *([f"Not there now: {listed(absent)}."] if absent else []),
            *(["That is all it holds, so Redis removes the key too."] if length == len(edit.changes) else []),
        ]


def _named(edit: Edit) -> str:
    names = [*(edit.changes or edit.new)]
    return (
        listed(names)
        if len(names) <= 3
        else counted(len(names), "field" if edit.kind == "hash" else "member")
    )


class PutBack(_Edit[redis_actions.Restore]):
    write = PUT_BACK

    async def candidates(self, args: redis_actions.Restore) -> list[bytes]:
        return (await self.snapshot(args)).keys

    async def edit(
        self, link: Keyspace, args: redis_actions.Restore, key: bytes, live: LiveKey | None
    ) -> Edit:
        snapshot = await self.snapshot(args, with_values=True)
        (kind, parts), [expiry] = _stored(snapshot), snapshot.expiries
        if live and live.type != kind:
            raise Refused(f"{_is_a(live)} now, so nothing can be put back.")
        if not live and 0 < expiry <= await now_ms(link):
            raise Refused(f"{code(key_text(key))} has expired, so there is nothing to put back.")
        old = await read_parts(link, key, kind, [*parts])
        # A member that is there again keeps its new score.
        new = {name: old[name] or part if kind == "zset" else part for name, part in parts.items()}
        return Edit(key, kind, live, old, new, expiry=0 if live else expiry)

    def summary(self, edit: Edit) -> str:
        key = code(key_text(edit.key))
        return f"Put {key if edit.kind == 'string' else f'{_named(edit)} of {key}'} back as it was"
