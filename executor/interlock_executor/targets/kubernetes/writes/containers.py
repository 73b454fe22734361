"""Writes to one container of a workload: its image, and its requests and limits."""

import math
import re
from dataclasses import replace
from typing import TypeVar

from interlock_contracts.actions.kubernetes import (
    SET_IMAGE,
    SET_RESOURCES,
    OnContainer,
    SetImage,
    SetResources,
)
from interlock_contracts.actions.releases import ROLLBACK, AtVersion
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Change, Facts
from interlock_executor.domain.errors import Ambiguous, NotFound
from interlock_executor.domain.handler import Approved
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.images import Image
from interlock_executor.targets.kubernetes.kinds import Object, containers_of, main_of
from interlock_executor.targets.kubernetes.policy import UNBOUNDED
from interlock_executor.targets.kubernetes.writes.base import title
from interlock_executor.targets.kubernetes.writes.patching import Edit, request
from interlock_executor.targets.kubernetes.writes.pod_resources import amount, comparable
from interlock_executor.targets.kubernetes.writes.workloads import TemplateHandler

C = TypeVar("C", bound=OnContainer)

_TOO_LITTLE_MEMORY = 6 * 2**20  # container runtimes refuse less


def _relatives(workload: Object, container: Object) -> list[str]:
    """The other containers that run an image from the same repository."""
    pod, repository = workload["spec"]["template"]["spec"], Image.parse(container["image"]).repository
    return [
        other["name"]
        for other in pod["containers"] + pod.get("initContainers", [])
        if other is not container and Image.parse(other["image"]).repository == repository
    ]


def pick_container(workload: Object, name: str | None) -> Object:
    """The named one, or else the main one."""
    by_name = {container["name"]: container for container in containers_of(workload)}
    names = listed(by_name)
    if name:
        if name not in by_name:
            raise NotFound(f"{title(workload)} has no container {code(name)}. It has {names}.")
        return by_name[name]
    if (main := main_of(workload)) is None:
        raise Ambiguous(f"{title(workload)} has several containers. Say which: {names}.")
    return by_name[main]


def whose(workload: Object, args: OnContainer) -> str:
    several = len(containers_of(workload)) > 1
    return f"the container {code(args.container)} of {title(workload)}" if several else title(workload)


def in_container(args: OnContainer, fields: Object) -> Object:
    return {"spec": {"template": {"spec": {"containers": [{"name": args.container, **fields}]}}}}


def container_path(args: OnContainer, field: str) -> str:
    return f"spec.template.spec.containers[{args.container}].{field}"


class ContainerHandler(TemplateHandler[C]):
    def complete(self, args: C, workload: Object) -> C:
        return args.model_copy(update={"container": pick_container(workload, args.container)["name"]})

    async def fetch(self, cluster: Cluster, args: C) -> Object:
        workload = await super().fetch(cluster, args)
        pick_container(workload, args.container)  # a patch for one that has gone would add it
        return workload


class ImageHandler(ContainerHandler[C]):
    aspect = "image"

    def values(self, args: C, obj: Object) -> JsonObject:
        return {"image": pick_container(obj, args.container)["image"]}

    def reverted(self, action: Approved[C], obj: Object) -> str | None:
        # A third image is the next deploy, not a controller putting things back.
        back = self.values(action.args, obj)["image"] == action.assessment.basis["image"]
        return super().reverted(action, obj) if back else None

    async def swap(self, cluster: Cluster, args: C, workload: Object, image: str, summary: str) -> Edit:
        """`summary` has a `{}` for the name of what is changed."""
        container = pick_container(workload, args.container)
        warnings = []
        if relatives := _relatives(workload, container):
            warnings.append(
                f"Other containers from the same repository stay as they are: {listed(relatives)}."
            )
        if Image.parse(image).version == "latest" and not Image.parse(image).digest:
            warnings.append("The tag `latest` may mean another image each time that it is pulled.")
        edit = Edit(
            summary=summary.replace("{}", whose(workload, args), 1),
            patch=in_container(args, {"image": image}),
            changes=[Change(path=container_path(args, "image"), before=container["image"], after=image)],
            after={"image": image},
            warnings=warnings,
        )
        return await self.rolling(cluster, workload, edit)


class SetTag(ImageHandler[SetImage]):
    write = SET_IMAGE

    async def edit(self, cluster: Cluster, args: SetImage, obj: Object) -> Edit:
        old = Image.parse(pick_container(obj, args.container)["image"])
        # The kubelet prefers a digest to a tag, so a new tag must drop the old digest.
        new = old if old.version == args.tag else Image(old.repository, args.tag)
        summary = f"Change the image of {{}} from {code(old.version)} to {code(args.tag)}."
        edit = await self.swap(cluster, args, obj, str(new), summary)
        if not old.digest:
            return replace(edit, undo=request(self.write, args, tag=old.version))
        # `set_image` cannot restore a digest, so the undo is a rollback to that release.
        back = AtVersion(**args.model_dump(exclude={"tag"}), version=old.digest)
        unpinned = "The image is pinned by digest, and will no longer be."
        return replace(edit, warnings=[unpinned, *edit.warnings], undo=request(ROLLBACK, back))


def _askable(resource: str, quantity: str) -> str:
    """The API server stores `1.2Gi` as `1288490188800m`, which no argument accepts."""
    if re.fullmatch(r"\d+([KMGT]i|[kMGT])?" if resource == "memory" else r"\d+m?", quantity):
        return quantity
    return f"{amount(quantity):f}"


class Resize(ContainerHandler[SetResources]):
    write = SET_RESOURCES
    aspect = "resources"

    _FIELDS = {
        "memory_limit": ("limits", "memory"),
        "cpu_limit": ("limits", "cpu"),
        "memory_request": ("requests", "memory"),
        "cpu_request": ("requests", "cpu"),
    }

    def _asked(self, args: SetResources) -> dict[str, str | None]:
        given = args.model_dump(include=set(self._FIELDS), exclude_none=True)
        return {name: None if value == "none" else value for name, value in given.items()}

    def _stored(self, args: SetResources, workload: Object) -> dict[str, str | None]:
        resources = pick_container(workload, args.container).get("resources", {})
        fields = {name: self._FIELDS[name] for name in self._asked(args)}
        return {name: resources.get(bound, {}).get(resource) for name, (bound, resource) in fields.items()}

    def values(self, args: SetResources, obj: Object) -> JsonObject:
        return comparable(self._stored(args, obj))

    async def edit(self, cluster: Cluster, args: SetResources, obj: Object) -> Edit:
        asked, stored = self._asked(args), self._stored(args, obj)
        resources: Object = {}
        changes, phrases, warnings, memory, restored = [], [], [], [], {}
        for name, new in asked.items():
            (bound, resource), old, words = self._FIELDS[name], stored[name], name.replace("_", " ")
            resources.setdefault(bound, {})[resource] = new
            changes.append(
                Change(path=container_path(args, f"resources.{bound}.{resource}"), before=old, after=new)
            )
            phrases.append(f"{words} from {code(old or 'none')} to {code(new or 'none')}")
            restored[name] = _askable(resource, old) if old else "none"
            if bound == "limits" and old and not new:
                warnings.append(f"With no {words} it can take all that its node has.")
            if name == "memory_limit" and not new:
                memory.append(UNBOUNDED)  # so that removing the limit exceeds any `max_memory`
            if resource == "memory" and new:
                memory.append(math.ceil(amount(new)))
                if bound == "limits" and memory[-1] < _TOO_LITTLE_MEMORY:
                    warnings.append(
                        f"{code(new)} is {memory[-1]} bytes, too little to start. Is a unit missing?"
                    )
                elif bound == "limits" and old and amount(new) < amount(old):
                    warnings.append("A pod that needs more than the lower memory limit is killed.")
        edit = Edit(
            summary=f"For {whose(obj, args)}, change the {' and the '.join(phrases)}.",
            patch=in_container(args, {"resources": resources}),
            changes=changes,
            after=comparable(asked),
            warnings=warnings,
            facts=Facts(memory_bytes=max(memory, default=None)),
            undo=request(self.write, args, **restored),
        )
        return await self.rolling(cluster, obj, edit)
