"""Going back to an earlier revision's whole pod template, as `kubectl rollout undo` does.

A template may hold credentials. So none is stored: the patch is made anew from the cluster's revision.
"""

from dataclasses import replace
from typing import Any

from interlock_contracts.actions.configuration import UNDO_ROLLOUT, UndoRollout
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Owner
from interlock_executor.domain.errors import NotFound, Refused, Unavailable
from interlock_executor.domain.handler import Approved
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.variables import why_kept_back
from interlock_executor.targets.kubernetes.writes.base import fingerprint, title
from interlock_executor.targets.kubernetes.writes.patching import Edit, request
from interlock_executor.targets.kubernetes.writes.workloads import RESTARTED_AT, TemplateHandler
from interlock_executor.targets.releases import tracking
from interlock_executor.targets.releases.connector import Releases
from interlock_executor.targets.releases.history import Revision
from interlock_executor.targets.releases.rollouts import before_last_rollout, differences

_NOT_SHOWN = "(not shown)"


def _template(template: Object, *without: str) -> Object:
    """Without what a controller adds to its copy."""
    metadata = {
        section: {key: value for key, value in marks.items() if key not in ("pod-template-hash", *without)}
        for section in ("labels", "annotations")
        for marks in [template["metadata"].get(section) or {}]
    }
    return {"metadata": metadata, "spec": template["spec"]}


def _substance(template: Object) -> Object:
    """A restart is no change of the template, so it leaves a waiting undo as it is."""
    return _template(template, RESTARTED_AT)


def _patch(revision: Revision) -> Object:
    return {"spec": {"template": {"$patch": "replace", **_template(revision.template)}}}


def _shown(path: str, value: Any) -> str | None:
    name = path.rpartition("[")[2][:-1] if path.endswith("]") else path.rpartition(".")[2]
    if isinstance(value, dict) and value.keys() <= {"name", "value"}:
        value = value.get("value", "")  # a variable
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)  # a command
    if value is None or path.endswith("].image"):
        return value and str(value)
    return _NOT_SHOWN if isinstance(value, dict | list) or why_kept_back(str(value), name) else str(value)


class UndoTemplate(TemplateHandler[UndoRollout]):
    write = UNDO_ROLLOUT
    aspect = "template"
    permissions = TemplateHandler.permissions + tracking.PERMISSIONS

    def __init__(self, releases: Releases) -> None:
        super().__init__(releases.clusters)

    async def resolve(self, args: UndoRollout) -> UndoRollout:
        args = await super().resolve(args)
        if args.revision:
            return args
        cluster = self.clusters.pick(args.cluster)
        workload = await self.fetch(cluster, args)
        revisions = await tracking.revisions_of(cluster, workload)
        if not (earlier := before_last_rollout(workload["spec"]["template"], revisions)):
            raise Refused(
                f"The cluster keeps no earlier revision of {title(workload)} that differs from the present "
                "one. Revert the change the way that it was deployed."
            )
        return args.model_copy(update={"revision": earlier.number})

    def values(self, args: UndoRollout, obj: Object) -> JsonObject:
        return {"pod template": fingerprint(_substance(obj["spec"]["template"]))}

    async def assess(self, args: UndoRollout) -> Assessment:
        found = await super().assess(args)
        return found.model_copy(update={"memo": found.memo | {"patch": {}}})

    async def edit(self, cluster: Cluster, args: UndoRollout, obj: Object) -> Edit:
        if obj["spec"].get("paused"):
            raise Refused(f"{title(obj)} is paused, so going back would replace no pod. Resume it first.")
        revisions, now = await tracking.revisions_of(cluster, obj), _substance(obj["spec"]["template"])
        wanted = _numbered(revisions, args, obj)
        live = max((each.number for each in revisions if _substance(each.template) == now), default=None)
        if live is None:
            raise Unavailable(f"{title(obj)} is being deployed this very moment. Ask again.")
        changed = list(differences(now, _substance(wanted.template)))
        restores = f", which restores {listed(path for path, _, _ in changed)}" if changed else ""
        edit = Edit(
            summary=f"Roll {title(obj)} from revision {live} back to revision {wanted.number}{restores}.",
            patch=_patch(wanted),
            changes=[
                Change(path=_full_path(path), before=_shown(path, old), after=_shown(path, new))
                for path, old, new in changed
            ],
            after={"pod template": fingerprint(_substance(wanted.template))},
            warnings=["This changes only the pod template: ConfigMaps, Secrets and data stay as they are."],
            undo=request(self.write, args, revision=live),
        )
        return await self.rolling(cluster, obj, edit)

    async def owner(self, cluster: Cluster, obj: Object, edit: Edit) -> Owner | None:
        # An owner's advice quotes the patch.
        quotable = {"spec": {"template": "as it was in that revision"}}
        return await super().owner(cluster, obj, replace(edit, patch=quotable))

    async def patch_of(self, cluster: Cluster, action: Approved[UndoRollout], obj: Object) -> Object:
        return _patch(_numbered(await tracking.revisions_of(cluster, obj), action.args, obj))

    def reverted(self, action: Approved[UndoRollout], obj: Object) -> str | None:
        # A third template is the next deploy, not a controller putting things back.
        back = self.values(action.args, obj).items() <= action.assessment.basis.items()
        return "the pod template is the one from before" if back and super().reverted(action, obj) else None


def _numbered(revisions: list[Revision], args: UndoRollout, workload: Object) -> Revision:
    if found := next((each for each in revisions if each.number == args.revision), None):
        return found
    kept = listed(sorted(each.number for each in revisions))
    raise NotFound(f"{title(workload)} has no revision {code(args.revision)}. The cluster keeps {kept}.")


def _full_path(path: str) -> str:
    """As the other writes name it, so that a plan cannot change one field twice."""
    return f"spec.template.{'metadata' if path.startswith(('labels[', 'annotations[')) else 'spec'}.{path}"
