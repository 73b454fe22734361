"""A write that sets fields of one object: previewed by dry-run, and applied once.

The patch carries the action's id and the resourceVersion at which the basis was checked. So of any number of
requests for one action, however late they arrive, at most one lands, and the marker tells that it did.
"""

import asyncio
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, timedelta
from typing import Any, ClassVar, TypeVar, cast

from interlock_contracts.actions.base import Write
from interlock_contracts.actions.kubernetes import OnObject
from interlock_contracts.markdown import code
from interlock_contracts.messages import ActionRequest
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Facts, Owner, Preview, Resource
from interlock_executor.domain.errors import NotFound, Stale, TargetError, Unavailable
from interlock_executor.domain.handler import Approved, Health, Landed, changed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Conflict, Forbidden
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes import admission, field_managers
from interlock_executor.targets.kubernetes.writes.base import (
    MARKER,
    ClusterHandler,
    K,
    annotations,
    check_deadline,
    resource_of,
    title,
    without_dry_run,
)
from interlock_executor.targets.kubernetes.writes.owners import owner_of

N = TypeVar("N", bound=OnObject)

CONFLICTS = 10  # each is a status update between our read and our patch
NOTHING_CHANGES = "This changes nothing: it is so already."


@dataclass(frozen=True)
class Edit:
    summary: str
    patch: Object
    changes: list[Change]
    after: JsonObject  # what `values` should give once it is applied
    warnings: list[str] = field(default_factory=list)
    facts: Facts = field(default_factory=Facts)
    undo: ActionRequest | None = None
    resource: Resource | None = None  # if not the object that is patched


def request(write: Write[Any], args: K, **changed: object) -> ActionRequest:
    return ActionRequest(name=write.name, args=args.model_copy(update=changed).model_dump(exclude_none=True))


def stamp(action: Approved[Any]) -> str:
    """Sorts as time does."""
    return action.started_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class PatchHandler(ClusterHandler[K]):
    aspect: ClassVar[str]  # shared by the writes that set the same fields

    @abstractmethod
    async def fetch(self, cluster: Cluster, args: K) -> Object:
        """The live object to patch."""

    @abstractmethod
    def values(self, args: K, obj: Object) -> JsonObject:
        """The fields that the preview rests on, and no others: steps of one plan must not go stale."""

    @abstractmethod
    async def edit(self, cluster: Cluster, args: K, obj: Object) -> Edit: ...

    async def settled(self, cluster: Cluster, action: Approved[K], obj: Object) -> Health:
        return Health(state="healthy", detail="The change is in force.")

    async def owner(self, cluster: Cluster, obj: Object, edit: Edit) -> Owner | None:
        return edit.facts.owner or await owner_of(cluster, obj, edit.patch)

    async def new_pods(
        self, cluster: Cluster, args: K, obj: Object, result: Object
    ) -> admission.NewPods | None:
        """The pods that the write would start. `result` is `obj` as the write leaves it."""
        return None

    async def assess(self, args: K) -> Assessment:
        cluster = self.clusters.pick(args.cluster)
        obj = await self.fetch(cluster, args)
        edit = await self.edit(cluster, args, obj)
        try:
            result, notes = await cluster.patch(*_address(obj), edit.patch, dry_run=True), []
        except Forbidden as error:
            result, notes = _merged(obj, edit.patch), [without_dry_run(error)]
        # An admission webhook may store other values, for instance by rounding them.
        stored = self.values(args, result)
        after = {key: stored.get(key, value) for key, value in edit.after.items()}
        if adjusted := _differences(edit.after, after):
            notes.append(f"The cluster adjusts this change as it stores it: {adjusted}.")
        idle = after == self.values(args, obj)
        owner = await self.owner(cluster, obj, edit)
        if owner and not owner.reverts:
            notes.append(owner.advice)
        denied = owner and owner.reverts
        if not idle and not denied and (pods := await self.new_pods(cluster, args, obj, result)):
            notes += await admission.check(cluster, pods)
        warnings = [NOTHING_CHANGES] if idle else edit.warnings
        return Assessment(
            target=edit.resource or resource_of(cluster, *_address(obj)),
            preview=Preview(summary=edit.summary, changes=edit.changes, warnings=warnings + notes),
            basis=self._basis(args, obj),
            facts=edit.facts.model_copy(update={"owner": owner}),
            memo={
                "patch": edit.patch,
                "after": after,
                "taken": field_managers.taken(obj, result),
                "undo": edit.undo.model_dump(include={"name", "args"}) if edit.undo and not idle else None,
            },
        )

    async def apply(self, action: Approved[K]) -> None:
        cluster = self.clusters.pick(action.args.cluster)
        for attempt in range(CONFLICTS):
            try:
                obj = await self.fetch(cluster, action.args)
                if await self._marked(cluster, action, obj):
                    return
                self._check_basis(action, obj)
                patch = await self.patch_for(cluster, action, obj)
                check_deadline(action)
                await self._hand_back(cluster, action, await cluster.patch(*_address(obj), patch))
                return
            except Conflict:
                await asyncio.sleep(0.05 * attempt)  # a rollout updates the status in bursts
            except NotFound as error:
                raise Stale(str(error)) from error
        raise Unavailable(f"{title(obj)} is changing too fast to be patched. Ask again shortly.")

    async def patch_for(self, cluster: Cluster, action: Approved[K], obj: Object) -> Object:
        marks = {MARKER: str(action.id), self._changed_at: stamp(action)}
        metadata = {"resourceVersion": obj["metadata"]["resourceVersion"], "annotations": marks}
        return await self.patch_of(cluster, action, obj) | {"metadata": metadata}

    async def patch_of(self, cluster: Cluster, action: Approved[K], obj: Object) -> Object:
        """The patch that was previewed. Override this if it may not be stored."""
        return cast(Object, action.assessment.memo["patch"])

    async def landed(self, action: Approved[K]) -> Landed:
        cluster = self.clusters.pick(action.args.cluster)
        obj = await self._same_object(cluster, action)
        if obj is None:
            return Landed.UNKNOWABLE  # the marker, if there was one, went with it
        return Landed.YES if await self._marked(cluster, action, obj) else Landed.NO

    async def verify(self, action: Approved[K]) -> Health:
        cluster = self.clusters.pick(action.args.cluster)
        obj = await self._same_object(cluster, action)
        if obj is None:
            raise NotFound("What was changed has since been deleted.")
        if annotations(obj).get(MARKER) == str(action.id):
            await self._hand_back(cluster, action, obj)
        replaced = annotations(obj).get(self._changed_at, "") > stamp(action)
        if not replaced and (reverted := self.reverted(action, obj)):
            return Health(state="unhealthy", detail=f"Something reverted the change: {reverted}.")
        health = await self.settled(cluster, action, obj)
        if not replaced:
            # If somebody has deployed over it, good health is to their credit.
            after, now = cast(JsonObject, action.assessment.memo["after"]), self.values(action.args, obj)
            moved = any(now.get(key, value) != value for key, value in after.items())
            return health.model_copy(update={"overtaken": moved})
        detail = f"A later action changed it again. {health.detail}"
        if health.state == "unhealthy":
            raise Stale(detail)
        return health.model_copy(update={"detail": detail, "overtaken": True})

    def reverted(self, action: Approved[K], obj: Object) -> str | None:
        return _differences(cast(JsonObject, action.assessment.memo["after"]), self.values(action.args, obj))

    def undo(self, action: Approved[K]) -> ActionRequest | None:
        undo = action.assessment.memo.get("undo")
        return ActionRequest.model_validate(undo) if undo else None

    def changed_since(self, done: Assessment, undo: Assessment, age: timedelta) -> list[str]:
        if undo.basis["uid"] != done.basis["uid"]:
            return ["it was deleted and made again"]
        left = cast(JsonObject, done.memo["after"])
        return [changed(key, left[key], now) for key, now in undo.basis.items() if left.get(key, now) != now]

    @property
    def _changed_at(self) -> str:
        return f"interlock.dev/{self.aspect}-changed-at"

    async def _hand_back(self, cluster: Cluster, action: Approved[K], obj: Object) -> None:
        with suppress(TargetError):  # The write has landed, and each check of its health tries this again.
            await field_managers.hand_back(
                cluster, obj, cast(Object, action.assessment.memo.get("taken", {}))
            )

    def _basis(self, args: K, obj: Object) -> JsonObject:
        return {"uid": obj["metadata"]["uid"], **self.values(args, obj)}

    def _check_basis(self, action: Approved[K], obj: Object) -> None:
        now = self._basis(action.args, obj)  # What a basis says of other objects is checked at the claim.
        if moved := _differences({key: action.assessment.basis.get(key) for key in now}, now):
            raise Stale(f"{title(obj)} has changed since the preview: {moved}.")

    async def _same_object(self, cluster: Cluster, action: Approved[K]) -> Object | None:
        try:
            obj = await self.fetch(cluster, action.args)
        except NotFound:
            return None
        return obj if obj["metadata"]["uid"] == action.assessment.basis["uid"] else None

    async def _marked(self, cluster: Cluster, action: Approved[K], obj: Object) -> bool:
        bearers = [obj]
        if obj["kind"] == "Deployment":
            # `kubectl rollout undo` replaces a Deployment's annotations, but its ReplicaSet keeps a copy.
            sets = cluster.each("ReplicaSet", obj["metadata"]["namespace"], labels=obj["spec"]["selector"])
            bearers += [each async for each in sets]
        return any(annotations(each).get(MARKER) == str(action.id) for each in bearers)


class ObjectHandler(PatchHandler[N]):
    """Patches the object that the arguments name."""

    kind: ClassVar[str]

    async def resolve(self, args: N) -> N:
        cluster, _ = await self.clusters.locate(args.cluster, [self.kind], args.namespace, args.name)
        return args.model_copy(update={"cluster": cluster.name})

    async def fetch(self, cluster: Cluster, args: N) -> Object:
        return await cluster.get(self.kind, args.namespace, args.name)


def _address(obj: Object) -> tuple[str, str | None, str]:
    return obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]


def _merged(live: Any, patch: Any) -> Any:
    """A strategic merge, for an account that may not ask for a dry run. Lists are merged by name."""
    if isinstance(patch, dict) and patch.get("$patch") == "replace":
        return patch
    if isinstance(patch, dict):
        merged = (live or {}) | {key: _merged((live or {}).get(key), value) for key, value in patch.items()}
        return {key: value for key, value in merged.items() if value is not None}
    if isinstance(patch, list):
        old, new = ({item["name"]: item for item in items or []} for items in (live, patch))
        kept = (name for name in old | new if new.get(name, {}).get("$patch") != "delete")
        return [_merged(old.get(name), new[name]) if name in new else old[name] for name in kept]
    return patch


def _differences(expected: JsonObject, found: JsonObject) -> str | None:
    def shown(value: object) -> str:
        return "unset" if value is None else code(value)

    moved = [
        f"{key} is {shown(found.get(key))}, not {shown(value)}"
        for key, value in expected.items()
        if found.get(key) != value
    ]
    return "; ".join(moved) or None
