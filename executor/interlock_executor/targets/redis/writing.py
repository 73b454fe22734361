"""What all Redis writes share: the check against the preview, and a transaction that is sent once."""

import hmac
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, ClassVar, TypeVar, cast
from uuid import UUID

from interlock_contracts.actions.redis import InRedis, Restore
from interlock_contracts.markdown import code, counted, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Resource
from interlock_executor.domain.errors import (
    DatabaseDown,
    NotFound,
    PartlyApplied,
    Refused,
    Stale,
    Unavailable,
    Uncertain,
)
from interlock_executor.domain.handler import Approved, Handler, Landed
from interlock_executor.domain.redaction import REDACTED, redact
from interlock_executor.store.redis_journal import Snapshot
from interlock_executor.targets.redis.client import Instance
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.keys import key_bytes, key_text
from interlock_executor.targets.redis.live import MAX_SNAPSHOT, LiveKey, inspect_keys
from interlock_executor.targets.redis.locks import CACHE_ENTRY, Mark, marks, named_as_lock, unchanged
from interlock_executor.targets.redis.policy import keys_of
from interlock_executor.targets.redis.scatter import Scatter, is_change, is_failure
from interlock_executor.targets.redis.server import Command, Keyspace, Link, OutOfMemory
from interlock_executor.targets.redis.topology import Layout

SHARED_COMMANDS = ("TIME", "EXISTS KEY", "PTTL KEY", "DUMP KEY", "WATCH KEY", "UNWATCH")

_TRIES = 3  # of a transaction that Redis did not run, because a watched key moved
_MOST_WATCHED = 1000  # keys of a write across slots, where each needs a transaction of its own
_ACROSS_SLOTS = "These keys lie in several slots of a Redis Cluster, so this is not all or nothing."

A = TypeVar("A", bound=InRedis)


@dataclass(frozen=True)
class Transaction:
    commands: list[Command]
    snapshot: Snapshot | None = None

    def key_by_key(self) -> list[Command]:
        """UNLINK is the one command here that takes several keys."""
        return [
            each
            for command in self.commands
            for each in ([("UNLINK", key) for key in command[1:]] if command[0] == "UNLINK" else [command])
        ]


def _digest(secret: bytes, key: bytes) -> str:
    return hmac.digest(secret, key, sha256).hex()[:32]


def _any_key(_: bytes) -> bool:
    return True


def _no_key(_: bytes) -> bool:
    return False


def _marks_then(action: Approved[A], places: dict[bytes, int]) -> dict[bytes, Mark]:
    stored = cast(list[Any] | None, action.assessment.memo.get("marks"))
    return {key: Mark(*stored[place]) for key, place in places.items() if stored and stored[place]}


async def unless_atomic(instance: Instance, keys: list[bytes]) -> list[str]:
    """The preview's warning, if these keys cannot share a transaction."""
    return [_ACROSS_SLOTS] if (await instance.layout()).is_across_slots(keys) else []


def named(keys: list[bytes]) -> str:
    return listed(map(key_text, keys)) if 0 < len(keys) <= 3 else counted(len(keys), "key")


class RedisWrite(Handler[A]):
    # What it and its undo send besides `SHARED_COMMANDS`, for the doctor. `KEY` stands for a key.
    commands: ClassVar[tuple[str, ...]] = ()
    done = "changed"  # what becomes of its keys
    by_name = True  # False if its keys come from a pattern or a snapshot

    def __init__(self, redis: RedisConnector) -> None:
        self.instances = redis.instances
        self.journal = redis.journal

    @abstractmethod
    async def prepare(self, link: Keyspace, action: Approved[A], live: list[LiveKey]) -> Transaction:
        """The commands to send, given those of the previewed keys that exist now."""

    @abstractmethod
    async def candidates(self, args: A) -> list[bytes]:
        """The keys that the arguments stand for now."""

    async def resolve(self, args: A) -> A:
        return args.model_copy(update={"instance": self.instances.pick(args.instance).name})

    async def resource(self, instance: Instance, keys: list[bytes], pattern: str | None = None) -> Resource:
        names = await self._names(keys)
        what = pattern or " ".join(sorted(names))
        if len(what) > 200:  # the id goes into an index
            what = f"{what[:100]}… {sha256(what.encode()).hexdigest()[:32]}"
        return Resource(
            id=f"redis/{instance.name}/{what}", instance=instance.name, keys=names, pattern=pattern
        )

    async def _names(self, keys: list[bytes]) -> list[str]:
        """The key names to store. One that holds a credential is redacted, and a digest keeps it unique."""
        secret = await self.journal.digest_key()
        names = (redact(key_text(key)) for key in keys)
        return [
            f"{name} {_digest(secret, key)}" if REDACTED in name else name
            for key, name in zip(keys, names, strict=True)
        ]

    async def snapshot(self, args: Restore, *, with_values: bool = False) -> Snapshot:
        """What an undo puts back."""
        try:
            action_id = UUID(args.action_id)
        except ValueError:
            raise NotFound(f"{code(args.action_id)} is not the id of an action.") from None
        snapshot = await self.journal.snapshot(action_id, with_values=with_values)
        if snapshot is None or snapshot.instance != self.instances.pick(args.instance).name:
            raise NotFound(
                "There is nothing to put back: that action changed no key, or its snapshot has expired."
            )
        return snapshot

    async def previewed(self, action: Approved[A]) -> list[bytes]:
        return list(await self._positions(action))

    async def _positions(self, action: Approved[A]) -> dict[bytes, int]:
        """The previewed keys, each with its place among the stored names."""
        names = keys_of(action.assessment.target)
        found = {key_bytes(name): place for place, name in enumerate(names) if REDACTED not in name}
        # By the digest alone, since a later release may redact the name differently.
        if hidden := {name[-32:]: place for place, name in enumerate(names) if REDACTED in name}:
            secret = await self.journal.digest_key()
            for key in await self.candidates(action.args):
                if (place := hidden.get(_digest(secret, key))) is not None:
                    found[key] = place
        return found

    async def remember(
        self, link: Keyspace, keys: list[bytes], live: list[LiveKey]
    ) -> tuple[JsonObject, list[str]]:
        """The memo of what each key is now, and the preview's sentence on which changes matter."""
        found = await marks(link, live, await self.journal.digest_key())
        entries = [key for key, mark in found.items() if mark == CACHE_ENTRY]
        strict = [key for key in found if found[key] != CACHE_ENTRY and (self.by_name or named_as_lock(key))]
        spared = found.keys() - {*entries, *strict}
        absent = [key for key in keys if key not in found]
        rules = {
            "a change to {} stops it, in case of a lock with a new holder": strict,
            "if somebody makes {}, that stops it": absent,
            "any of {} that changes is left alone, in case of a lock with a new holder": sorted(spared),
            "a refresh of {}, taken for cache, does not stop it": entries,
        }
        said = "; ".join(rule.format(named(some)) for rule, some in rules.items() if some)
        memo: JsonObject = {"marks": [[*found[key]] if key in found else None for key in keys]}
        return memo, [f"Until this runs, {said}."] if said else []

    async def basis(self, link: Keyspace, live: list[LiveKey]) -> JsonObject:
        """A digest of the keys without a TTL. Such a key is a lock or a flag, so a new value matters."""
        lasting = [found for found in live if found.ttl_ms is None and self.by_name]
        if not lasting:
            return {}
        digest = hmac.new(
            await self.journal.digest_key(), repr([(f.key, f.type) for f in lasting]).encode(), sha256
        )
        room = MAX_SNAPSHOT
        small = [f for f in sorted(lasting, key=lambda f: f.size) if (room := room - f.size) >= 0]
        for dump in await link.ask(*(("DUMP", key) for key in sorted(found.key for found in small))):
            digest.update(sha256(dump or b"").digest())
        return {"values": digest.hexdigest()}

    async def apply(self, action: Approved[A]) -> bool:
        instance = self.instances.pick(action.args.instance)
        layout, keys = await instance.discover(), await self.previewed(action)
        if layout.is_across_slots(keys):
            return await self._apply_across_slots(instance, layout, action)
        async with layout.shard_of(keys[0] if keys else b"").link() as link:
            for tries_left in reversed(range(_TRIES)):
                try:
                    results = await self._try(
                        link, action, _any_key if tries_left else self.last_watch(action)
                    )
                except OutOfMemory:
                    # A full Redis 7.0 takes no transaction, which is just when keys must be deleted.
                    results = await self._try(link, action, _no_key)
                if results is not None:
                    break
            else:
                raise Stale("A key changed just before the write, so nothing was changed. Ask again.")
        with suppress(DatabaseDown):
            await self.journal.applied(action.id)
        if errors := [*filter(is_failure, results)]:
            raise Refused(
                f"Redis refused {counted(len(errors), 'key')} of {len(results)}, and changed any others: "
                f"{code(str(errors[0])[:200])}"
            )
        return self.made_a_change(results)

    def made_a_change(self, results: list[object]) -> bool:
        return any(map(is_change, results))

    def last_watch(self, action: Approved[A]) -> Callable[[bytes], bool]:
        """Some key of a busy cache is always moving, so a pattern's last try watches only the locks."""
        return _any_key if self.by_name else named_as_lock

    async def _apply_across_slots(self, instance: Instance, layout: Layout, action: Approved[A]) -> bool:
        """Every key is checked before any is sent, so a shard that is down stops it whole."""
        then, secret = _marks_then(action, await self._positions(action)), await self.journal.digest_key()
        watched = {key for key, mark in then.items() if mark != CACHE_ENTRY}
        if len(watched) > _MOST_WATCHED:
            watched = {*filter(named_as_lock, watched)}

        async def is_as_previewed(link: Link, key: bytes) -> bool:
            live = await inspect_keys(link, [key])
            now = await marks(link, live, secret)
            return all(unchanged(then[key], found, now[key]) for found in live)

        transaction, _ = await self._begin(instance, action, _no_key)
        scatter, commands = Scatter(layout, is_as_previewed), transaction.key_by_key()
        await scatter.send(commands, watched)
        if not scatter.failures:
            with suppress(DatabaseDown):
                await self.journal.applied(action.id)
            return bool(scatter.changed)
        if not (scatter.changed or scatter.unanswered):
            with suppress(DatabaseDown):
                await self.journal.not_applied(action.id)
            raise next(iter(scatter.failures.values()))
        if transaction.snapshot:  # The undo must not bring back a key that somebody else deletes later.
            with suppress(DatabaseDown):
                await self.journal.keep(
                    action.id, transaction.snapshot.of(scatter.changed | scatter.unanswered)
                )
        if scatter.unanswered:
            raise Uncertain(f"No answer came for {counted(len(scatter.unanswered), 'key')}.")
        reasons = " ".join([*dict.fromkeys(map(str, scatter.failures.values()))][:3])
        raise PartlyApplied(
            f"It succeeded only in part: {len(scatter.changed)} of {len(commands)} keys were {self.done}. "
            f"Not {self.done}: {named(sorted(scatter.failures))}. {reasons} Ask again for the rest."
        )

    async def _begin(
        self, link: Keyspace, action: Approved[A], watch: Callable[[bytes], bool]
    ) -> tuple[Transaction, bool]:
        """Check, and record that the write is about to be sent. Gives it, and whether a key is watched."""
        try:
            live, watching = await self.check(link, action, watch)
            transaction = await self.prepare(link, action, live)
            mine = await self.journal.begin(action.id, transaction.snapshot)
        except (NotFound, Stale):
            # An earlier attempt at this write may have changed the keys. If so, it is in doubt, not stale.
            if await self.journal.landed(action.id) is Landed.NO:
                raise
            mine = False
        except DatabaseDown:
            raise Unavailable("PostgreSQL did not answer, so the write was not sent.") from None
        if not mine:
            raise Uncertain("An earlier attempt may have sent this write, so it is not sent again.")
        return transaction, watching

    async def _try(self, link: Link, action: Approved[A], watch: Callable[[bytes], bool]) -> list[Any] | None:
        """Check and send. None if a watched key moved in between, so that Redis ran nothing."""
        await link.ask(("UNWATCH",))  # The connection may still watch keys for a write that was given up.
        transaction, watching = await self._begin(link, action, watch)
        try:
            results = await link.commit(transaction.commands, watching=watching)
        except (Refused, Unavailable):
            with suppress(DatabaseDown):
                await self.journal.not_applied(action.id)
            raise
        if results is None:
            try:
                await self.journal.not_applied(action.id)
            except DatabaseDown:
                raise Stale(
                    "A key changed just before the write, so nothing was changed. Ask again."
                ) from None
        return results

    async def check(
        self, link: Keyspace, action: Approved[A], watch: Callable[[bytes], bool]
    ) -> tuple[list[LiveKey], bool]:
        """The keys that are still as previewed, and whether any is watched. Raises Stale if it must stop."""
        places = await self._positions(action)
        then = _marks_then(action, places)
        if watched := [key for key in places if then.get(key) != CACHE_ENTRY and watch(key)]:
            await link.ask(("WATCH", *watched))
        live = await inspect_keys(link, list(places))
        if await self.basis(link, live) != action.assessment.basis:
            raise Stale("A key with no TTL has changed since the preview, so nothing was changed. Ask again.")
        now = await marks(link, live, await self.journal.digest_key())
        if (
            "marks" not in action.assessment.memo
        ):  # 0.1.0 recorded only the basis, which has the named keys with no TTL.
            known = [f for f in live if not named_as_lock(f.key) or (self.by_name and f.ttl_ms is None)]
            then = {found.key: now[found.key] for found in known}
        same = [f for f in live if f.key in then and unchanged(then[f.key], f, now[f.key])]
        changed = sorted(now.keys() - {found.key for found in same})
        if stoppers := [key for key in changed if self.by_name or named_as_lock(key) or not same]:
            raise Stale(
                f"Somebody has written {named(stoppers)} since the preview. A lock may have a new holder, "
                "so nothing was changed. Ask again."
            )
        return same, bool(watched)

    async def landed(self, action: Approved[A]) -> Landed:
        return await self.journal.landed(action.id)

    def if_in_doubt(self, shown: Assessment) -> str:
        return (
            f"Some keys may be {self.done} and others not." if _ACROSS_SLOTS in shown.preview.warnings else ""
        )

    async def inspect_again(self, action: Approved[A]) -> list[LiveKey]:
        return await inspect_keys(self.instances.pick(action.args.instance), await self.previewed(action))
