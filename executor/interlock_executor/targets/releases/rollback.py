"""Going back to a release, which is a change of one image."""

from dataclasses import replace

from interlock_contracts.actions.releases import ROLLBACK, AtVersion
from interlock_contracts.markdown import code, listed
from interlock_executor.domain.errors import Refused
from interlock_executor.domain.handler import Approved
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.images import Image
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes.base import title
from interlock_executor.targets.kubernetes.writes.containers import ImageHandler, pick_container
from interlock_executor.targets.kubernetes.writes.patching import Edit, request
from interlock_executor.targets.releases import tracking
from interlock_executor.targets.releases.connector import Releases
from interlock_executor.targets.releases.rollouts import image_field, last_rollout
from interlock_executor.targets.releases.tracking import timeline_of


async def _images_of_last_rollout(cluster: Cluster, workload: Object) -> list[str] | None:
    """As `last_rollout`, but refuses a change that no choice of container would take back."""
    changed = last_rollout(workload["spec"]["template"], await tracking.revisions_of(cluster, workload))
    if changed and changed not in ([image_field(name)] for name in tracking.images(workload)):
        raise _not_only_the_image(workload, changed)
    return changed


async def refusal(cluster: Cluster, workload: Object) -> str | None:
    """Why a rollback with no version would not take the last rollout back."""
    try:
        await _images_of_last_rollout(cluster, workload)
    except Refused as refused:
        return str(refused)
    return None


def _not_only_the_image(workload: Object, changed: list[str]) -> Refused:
    return Refused(
        f"The last rollout of {title(workload)} changed {listed(changed)}. A rollback changes only one "
        "container's image, so it would not take that rollout back. `k8s.undo_rollout` does. "
        "To change only the image, name a version."
    )


class Rollback(ImageHandler[AtVersion]):
    write = ROLLBACK
    permissions = ImageHandler.permissions + tracking.PERMISSIONS

    def __init__(self, releases: Releases) -> None:
        super().__init__(releases.clusters)
        self._database = releases.database

    async def resolve(self, args: AtVersion) -> AtVersion:
        cluster, workload = await self.clusters.workload(args.cluster, args.kind, args.namespace, args.name)
        whose = title(workload)
        changed = [] if args.version else await _images_of_last_rollout(cluster, workload)
        container = pick_container(workload, args.container)["name"]
        if changed and changed != [image_field(container)]:
            raise _not_only_the_image(workload, changed)
        timeline, _ = await timeline_of(self._database, cluster, workload, container)
        release = timeline.named(args.version, whose) if args.version else timeline.previous(whose)
        version = timeline.name_of(release)
        if changed is None:
            raise Refused(
                f"The cluster no longer keeps the revision before the last change to {whose}, so I cannot "
                f"tell whether that changed only the image. To go back to {code(version)}, name that version."
            )
        return args.model_copy(
            update={
                "cluster": cluster.name,
                "kind": workload["kind"],
                "container": container,
                "version": version,
            }
        )

    async def edit(self, cluster: Cluster, args: AtVersion, obj: Object) -> Edit:
        timeline, live = await timeline_of(self._database, cluster, obj, args.container)
        release = timeline.named(str(args.version), title(obj))
        elsewhere = Image.parse(release.image).repository != Image.parse(live.image).repository
        # Otherwise anybody who may post a release could get any image deployed.
        if elsewhere and release.evidence == "posted":
            raise Refused(
                f"The release {code(release.version)} is {code(release.image)}, from a repository that "
                f"{title(obj)} was never seen to run. Deploy it the usual way."
            )
        warnings = ["A rollback changes images only: configuration, environment and data stay as they are."]
        if release.rolled_back:
            warnings.append(f"{code(release.version)} was itself rolled back.")
        if release.released_at is None:
            warnings.append(f"CI announced {code(release.version)}, but it has never run here.")
        forward = release.released_at is None or release.released_at > (
            live.released_at or release.released_at
        )
        verb = "Roll forward" if forward else "Roll back"
        summary = f"{verb} {{}} from {code(live.version)} to {code(release.version)}."
        edit = await self.swap(cluster, args, obj, release.image, summary)
        undo = request(self.write, args, version=timeline.name_of(live))
        return replace(edit, warnings=warnings + edit.warnings, undo=undo)

    def specifics(self, action: Approved[AtVersion], patch: Object) -> Object:
        [container] = patch["spec"]["template"]["spec"]["containers"]
        patch["metadata"]["annotations"][tracking.ROLLED_BACK_TO] = container["image"]
        return patch
