"""Deleting keys, by name or by pattern, and putting them back from the snapshot."""

from collections.abc import Callable

from interlock_contracts.actions import redis as redis_actions
from interlock_contracts.actions.redis import DELETE_KEYS, DELETE_MATCHING, RESTORE
from interlock_contracts.markdown import code, counted
from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Facts, Preview
from interlock_executor.domain.errors import Refused, Stale
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.store.redis_journal import Snapshot
from interlock_executor.targets.redis.keys import MAX_KEYS, key_bytes, key_text
from interlock_executor.targets.redis.live import MAX_SNAPSHOT, LiveKey, inspect_keys, now_ms
from interlock_executor.targets.redis.policy import keys_of
from interlock_executor.targets.redis.server import Command, Keyspace
from interlock_executor.targets.redis.writing import A, RedisWrite, Transaction, named, unless_atomic

SHOWN_CHANGES = 20

_KEPT = "The snapshot is kept: once a key is out of the way, ask for the undo again."


def _changes(states: list[tuple[bytes, str | None, str | None]]) -> list[Change]:
    changes = [Change(path=key_text(key), before=old, after=new) for key, old, new in states[:SHOWN_CHANGES]]
    if rest := states[SHOWN_CHANGES:]:
        _, old, new = rest[0]
        changes.append(
            Change(path=f"and {len(rest)} more", before=old and "present", after=new and "present")
        )
    return changes


def _fits_a_snapshot(live: list[LiveKey], slack: float = 1) -> bool:
    return sum(found.size for found in live) <= MAX_SNAPSHOT * slack


def _preview(summary: str, live: list[LiveKey], warnings: list[str], rule: list[str]) -> Preview:
    if not live:
        warnings = [*warnings, "This changes nothing."]
    if lasting := [found.key for found in live if found.ttl_ms is None]:
        warnings = [
            *warnings,
            f"No TTL on {named(lasting)}: it may be a lock or data, not a cache.",
        ]
    if not _fits_a_snapshot(live):
        warnings = [*warnings, f"There is no undo: a snapshot holds at most {MAX_SNAPSHOT // 2**20} MiB."]
    return Preview(
        summary=summary, changes=_changes([(f.key, f.type, None) for f in live]), warnings=warnings + rule
    )


class _Deletion(RedisWrite[A]):
    commands = ("UNLINK KEY", "RESTORE KEY 0 none")
    done = "deleted"

    async def prepare(self, link: Keyspace, action: Approved[A], live: list[LiveKey]) -> Transaction:
        if not live:
            return Transaction([])
        keys = [found.key for found in live]
        unlink: list[Command] = [("UNLINK", *keys)]
        if action.assessment.memo["too_large"]:
            return Transaction(unlink)
        if not _fits_a_snapshot(live, slack=2):
            raise Stale("The keys have grown too large for the undo that the preview offered. Ask again.")
        dumps = await link.ask(*(("DUMP", key) for key in keys))
        kept = [(found, dump) for found, dump in zip(live, dumps, strict=True) if dump]
        snapshot = Snapshot(
            instance=self.instances.pick(action.args.instance).name,
            keys=[found.key for found, _ in kept],
            expiries=[found.expiry[0] if found.expiry else 0 for found, _ in kept],
            dumps=[dump for _, dump in kept],
        )
        return Transaction(unlink, snapshot)

    async def verify(self, action: Approved[A]) -> Health:
        # Whoever uses a key may make it again at once: that is what a cache or a lock is for.
        keys = await self.previewed(action)
        there = await self.instances.pick(action.args.instance).ask(*(("EXISTS", key) for key in keys))
        present = [key for key, exists in zip(keys, there, strict=True) if exists]
        if not present:
            return Health(state="healthy", detail="Nothing is left.")
        if not (snapshot := await self.journal.snapshot(action.id)):
            return Health(
                state="healthy", detail=f"{counted(len(present), 'key')} written since the preview."
            )
        left = sorted(set(present) - set(snapshot.keys))
        back = len(present) - len(left)
        sentences = [
            *([f"Written since the preview, and left alone: {named(left)}."] if left else []),
            *([f"{counted(back, 'key')} made again since."] if back else []),
        ]
        return Health(state="healthy", detail=" ".join(sentences))

    def undo(self, action: Approved[A]) -> ActionRequest | None:
        if action.assessment.memo["too_large"] or not keys_of(action.assessment.target):
            return None
        return ActionRequest(
            name=RESTORE.name, args={"instance": action.args.instance, "action_id": str(action.id)}
        )


class DeleteKeys(_Deletion[redis_actions.OnKeys]):
    write = DELETE_KEYS

    async def candidates(self, args: redis_actions.OnKeys) -> list[bytes]:
        return list(dict.fromkeys(map(key_bytes, args.keys)))

    async def assess(self, args: redis_actions.OnKeys) -> Assessment:
        instance, keys = self.instances.pick(args.instance), await self.candidates(args)
        live = await inspect_keys(instance, keys)
        basis = await self.basis(instance, live)
        memo, rule = await self.remember(instance, keys, live)
        present = {found.key for found in live}
        absent = [key for key in keys if key not in present]
        warnings = [f"Not there now: {named(absent)}."] if absent else []
        warnings += await unless_atomic(instance, keys)
        if any(b"*" in key for key in absent):
            warnings.append(f"A `*` in a key is literal. For a pattern, use {code(DELETE_MATCHING.name)}.")
        if any(b"," in key for key in absent):
            warnings.append("A comma in a key is literal. Give each key by itself.")
        return Assessment(
            target=await self.resource(instance, keys),
            preview=_preview(f"Delete {named(keys)} from Redis {code(instance.name)}", live, warnings, rule),
            basis=basis,
            facts=Facts(keys=len(keys)),
            memo=memo | {"too_large": not _fits_a_snapshot(live)},
        )


class DeleteMatching(_Deletion[redis_actions.OnPattern]):
    write = DELETE_MATCHING
    by_name = False

    async def candidates(self, args: redis_actions.OnPattern) -> list[bytes]:
        return (await self.instances.pick(args.instance).matching(args.pattern)).keys

    async def assess(self, args: redis_actions.OnPattern) -> Assessment:
        instance = self.instances.pick(args.instance)
        found = await instance.matching(args.pattern)
        keys = counted(found.total, "key")
        summary = f"Delete {keys} matching {code(args.pattern)} from Redis {code(instance.name)}"
        memo: JsonObject = {}
        if found.total > MAX_KEYS:
            # The policy denies this by its count. The target has no keys, so none could be deleted.
            preview, live = (
                Preview(summary=summary, warnings=[f"One write takes at most {MAX_KEYS} keys."]),
                [],
            )
        elif found.total > len(found.keys):
            raise Refused(
                "The names of these keys are too long to list in one write. Use a narrower pattern."
            )
        else:
            live, size = await inspect_keys(instance, found.keys), await instance.size()
            memo, rule = await self.remember(instance, [each.key for each in live], live)
            everything = ["That is every key of the database."] if 0 < size <= len(live) else []
            preview = _preview(summary, live, everything + await unless_atomic(instance, found.keys), rule)
        return Assessment(
            target=await self.resource(instance, [each.key for each in live], args.pattern),
            preview=preview,
            basis={},
            facts=Facts(keys=found.total),
            memo=memo | {"too_large": not _fits_a_snapshot(live)},
        )

    async def prepare(
        self, link: Keyspace, action: Approved[redis_actions.OnPattern], live: list[LiveKey]
    ) -> Transaction:
        if (action.assessment.facts.get("keys") or 0) > MAX_KEYS:
            raise Refused(f"One write takes at most {MAX_KEYS} keys. Use a narrower pattern.")
        return await super().prepare(link, action, live)


class Restore(RedisWrite[redis_actions.Restore]):
    write = RESTORE
    done = "put back"
    by_name = False

    async def candidates(self, args: redis_actions.Restore) -> list[bytes]:
        return (await self.snapshot(args)).keys

    async def assess(self, args: redis_actions.Restore) -> Assessment:
        instance, snapshot = self.instances.pick(args.instance), await self.snapshot(args)
        present = {found.key for found in await inspect_keys(instance, snapshot.keys)}
        now = await now_ms(instance)
        lapsed = {
            key for key, at in zip(snapshot.keys, snapshot.expiries, strict=True) if 0 < at <= now
        } - present
        keys = [key for key in snapshot.keys if key not in present and key not in lapsed]
        warnings = [
            *([f"Made again since, and left alone: {named(sorted(present))}."] if present else []),
            *([f"Would have expired by now, and left out: {named(sorted(lapsed))}."] if lapsed else []),
        ]
        if not keys:
            raise Refused(" ".join(["No key can be put back, so nothing was changed.", *warnings, _KEPT]))
        if present:
            warnings.append(_KEPT)
        warnings += await unless_atomic(instance, keys)
        deleted = await self.resource(instance, snapshot.keys)
        summary = f"Put back {named(keys)} in Redis {code(instance.name)}"
        return Assessment(
            target=(await self.resource(instance, keys)).model_copy(update={"id": deleted.id}),
            preview=Preview(
                summary=summary, changes=_changes([(k, None, "restored") for k in keys]), warnings=warnings
            ),
            basis={},
            facts=Facts(keys=len(keys)),
            partial=bool(present),
        )

    async def check(
        self, link: Keyspace, action: Approved[redis_actions.Restore], watch: Callable[[bytes], bool]
    ) -> tuple[list[LiveKey], bool]:
        return await inspect_keys(link, await self.previewed(action)), False  # RESTORE overwrites nothing

    async def prepare(
        self, link: Keyspace, action: Approved[redis_actions.Restore], live: list[LiveKey]
    ) -> Transaction:
        snapshot, now = await self.snapshot(action.args, with_values=True), await now_ms(link)
        present = {found.key for found in live}
        absent = set(await self.previewed(action)) - present
        saved = list(zip(snapshot.keys, snapshot.expiries, snapshot.dumps, strict=True))
        commands: list[Command] = [
            ("RESTORE", key, at, dump, "ABSTTL")
            for key, at, dump in saved
            if key in absent and not 0 < at <= now
        ]
        # Going on would use up the undo, and with it the only copy of these.
        if lasting := [key for key, at, _ in saved if key in present and not at]:
            raise Stale(f"Made again since the preview: {named(lasting)}. Nothing was changed. {_KEPT}")
        if not commands:
            raise Stale(f"Each key has expired or was made again, so nothing was changed. {_KEPT}")
        return Transaction(commands)

    async def verify(self, action: Approved[redis_actions.Restore]) -> Health:
        wanted, back = len(keys_of(action.assessment.target)), len(await self.inspect_again(action))
        return Health(
            state="unhealthy" if wanted and not back else "healthy",
            detail=f"{back} of {counted(wanted, 'key')} there now.",
        )
