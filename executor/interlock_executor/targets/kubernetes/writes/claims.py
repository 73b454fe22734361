"""Making a PersistentVolumeClaim larger. The API server checks that its storage class allows it."""

from datetime import timedelta

from interlock_contracts.actions.repairs import RESIZE_VOLUME, ResizeVolume
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject
from interlock_executor.common.text import shorten
from interlock_executor.domain.assessment import Change, Owner
from interlock_executor.domain.errors import Refused
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.health import condition
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes.base import needs, title
from interlock_executor.targets.kubernetes.writes.owners import owner_of
from interlock_executor.targets.kubernetes.writes.patching import Edit, ObjectHandler
from interlock_executor.targets.kubernetes.writes.pod_resources import amount, comparable
from interlock_executor.targets.kubernetes.writes.verification import unhealthy

GROWING = timedelta(minutes=15)  # a cloud's disk takes minutes
_ERRORS = ("ControllerResizeError", "NodeResizeError")


def _requested(claim: Object) -> str:
    return str(claim["spec"]["resources"]["requests"]["storage"])


def _capacity(claim: Object) -> str:
    return str(claim["status"].get("capacity", {}).get("storage", "0"))


class Expand(ObjectHandler[ResizeVolume]):
    write = RESIZE_VOLUME
    kind = "PersistentVolumeClaim"
    aspect = "size"
    permissions = needs("get patch", "PersistentVolumeClaim")

    def values(self, args: ResizeVolume, obj: Object) -> JsonObject:
        return comparable({"size": _requested(obj)})

    async def owner(self, cluster: Cluster, obj: Object, edit: Edit) -> Owner | None:
        # A StatefulSet or a pod owns a claim only so that it is deleted with them.
        references = obj["metadata"].get("ownerReferences", [])
        others = [each for each in references if each["kind"] not in ("StatefulSet", "Pod")]
        metadata = obj["metadata"] | {"ownerReferences": others}
        return await owner_of(cluster, obj | {"metadata": metadata}, edit.patch)

    async def edit(self, cluster: Cluster, args: ResizeVolume, obj: Object) -> Edit:
        old = _requested(obj)
        if amount(args.size) < amount(old):
            raise Refused(
                f"{title(obj)} asks for {code(old)}, and a volume cannot shrink. Give a larger size."
            )
        if obj["status"]["phase"] != "Bound":
            raise Refused(f"{title(obj)} has no volume to grow: it is {code(obj['status']['phase'])}.")
        warnings = ["A volume cannot shrink, so this has no undo."]
        if amount(args.size) <= amount(_capacity(obj)):
            warnings.append(f"Its volume already holds {code(_capacity(obj))}, so it gains no room.")
        return Edit(
            summary=f"Grow {title(obj)} from {code(old)} to {code(args.size)}.",
            patch={"spec": {"resources": {"requests": {"storage": args.size}}}},
            changes=[Change(path="spec.resources.requests.storage", before=old, after=args.size)],
            after=comparable({"size": args.size}),
            warnings=warnings,
        )

    async def settled(self, cluster: Cluster, action: Approved[ResizeVolume], obj: Object) -> Health:
        if amount(_capacity(obj)) >= amount(action.args.size):
            return Health(state="healthy", detail=f"Its volume holds {code(_capacity(obj))}.")
        error = next(filter(None, (condition(obj, name) for name in _ERRORS)), {})
        said = f" Its driver says: {code(shorten(error['message']))}" if error.get("message") else ""
        state = obj["status"].get("allocatedResourceStatuses", {}).get("storage", "")
        if state.endswith(("Infeasible", "Failed")):  # the driver has given up
            return unhealthy(f"Its volume cannot grow: {code(state)}.{said}")
        detail = f"Its volume still holds {code(_capacity(obj))}.{said}"
        if condition(obj, "FileSystemResizePending"):
            detail = "The disk has grown, and its file system has not. That may need a restart of its pod."
        return Health(state="pending", detail=detail, patience=GROWING)
