"""The little that is kept of each object: its row as `kubectl get` shows it, and how it relates to others."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from sys import intern
from typing import Any

from interlock_contracts.actions.kubernetes import Row
from interlock_executor.common.text import shorten
from interlock_executor.targets.kubernetes.columns import SUMMARIES, span
from interlock_executor.targets.kubernetes.images import Image
from interlock_executor.targets.kubernetes.kinds import (
    Object,
    containers_of,
    default_container,
    pod_template,
    template_source,
)
from interlock_executor.targets.kubernetes.selectors import pod_selector

CRONJOB_LABEL = "interlock.dev/cronjob"  # on a Job that was run by request

_HASH_LABELS = {"rollouts-pod-template-hash": "Rollout", "pod-template-hash": "Deployment"}
_NAMING_LABELS = (
    *("app", "k8s-app", "component", "tier", "role"),
    *(f"app.kubernetes.io/{name}" for name in ("name", "component", "instance", "part-of")),
)


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    kind: str
    namespace: str | None
    name: str
    at: datetime  # when it was created; of an Event, when it was last seen
    healthy: bool
    status: str
    columns: dict[str, str | datetime] = field(default_factory=dict)  # a time is shown as its age
    owner: str | None = None  # also what an HPA scales, an EndpointSlice serves or an Event is about
    owner_kind: str | None = None
    node: str | None = None
    containers: tuple[str, ...] = ()
    images: tuple[str, ...] = ()  # the last part of each container's repository
    default_container: str | None = None
    labels: tuple[str, ...] = ()  # values of the naming labels, its own and its pods'
    selector: Object | None = None  # of a Service or a PodDisruptionBudget
    template_source: str | None = None  # of an Argo Rollout: the Deployment that its `workloadRef` names
    last_ends: tuple[str, ...] = ()  # of a pod: why its containers last stopped

    @property
    def home(self) -> str | None:
        """The namespace that it is in, or is."""
        return self.name if self.kind == "Namespace" else self.namespace

    def row(self) -> Row:
        now = datetime.now(UTC)
        return Row(
            kind=self.kind,
            namespace=self.namespace,
            name=self.name,
            healthy=self.healthy,
            status=self.status,
            owner=self.owner,
            columns={
                heading: span(value, now) if isinstance(value, datetime) else value
                for heading, value in self.columns.items()
            },
        )


def _cell(value: object) -> str | datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "<none>" if value in (None, "") else shorten(str(value), 600)


def _owner(obj: Object) -> tuple[Any, Any]:
    """Kind and name. A Deployment's ReplicaSet is skipped: its name is the Deployment's and a hash."""
    labels = obj["metadata"].get("labels", {})
    match obj["kind"]:
        case "HorizontalPodAutoscaler":
            return obj["spec"]["scaleTargetRef"]["kind"], obj["spec"]["scaleTargetRef"]["name"]
        case "EndpointSlice":
            return "Service", labels.get("kubernetes.io/service-name")
        case "Event":
            kind, name = obj["involvedObject"].get("kind"), obj["involvedObject"].get("name", "")
            return kind, name.rsplit("-", 1)[0] if kind == "ReplicaSet" else name
        case "Job" if CRONJOB_LABEL in labels:
            return "CronJob", labels[CRONJOB_LABEL]
    for owner in obj["metadata"].get("ownerReferences", []):
        for label, kind in _HASH_LABELS.items():
            if owner["kind"] == "ReplicaSet" and label in labels:
                return kind, owner["name"].removesuffix(f"-{labels[label]}")
        if owner.get("controller") or owner["kind"] == "CronJob":
            return owner["kind"], owner["name"]
    return None, None


def _labels(obj: Object) -> tuple[str, ...]:
    sets = [each.get("metadata", {}).get("labels") or {} for each in (obj, pod_template(obj))]
    values = (labels[name] for labels in sets for name in _NAMING_LABELS if labels.get(name))
    return tuple(map(intern, dict.fromkeys(values)))  # thousands of pods share a few values


def _image_name(container: Object) -> str:
    return intern(Image.parse(container.get("image", "")).repository.rpartition("/")[2])


def _last_ends(status: Object) -> tuple[str, ...]:
    ends = (each.get("lastState", {}).get("terminated", {}) for each in status.get("containerStatuses", []))
    return tuple(intern(end["reason"]) for end in ends if end.get("reason"))


def entry_of(obj: Object) -> Entry:
    kind, metadata, spec = obj["kind"], obj["metadata"], obj.get("spec", {})
    healthy, status, columns = SUMMARIES[kind](obj, spec, obj.get("status", {}))
    last_seen = obj.get("series", {}).get("lastObservedTime") or obj.get("lastTimestamp")
    at = datetime.fromisoformat(last_seen or metadata["creationTimestamp"])
    owner_kind, owner = _owner(obj)
    return Entry(
        kind=kind,
        namespace=metadata.get("namespace"),
        name=metadata["name"],
        at=at,
        healthy=healthy,
        status=status,
        columns={heading: _cell(value) for heading, value in (columns | {"AGE": at}).items()},
        owner=owner,
        owner_kind=owner_kind,
        node=spec.get("nodeName"),
        containers=tuple(container["name"] for container in containers_of(obj)),
        images=tuple(map(_image_name, containers_of(obj))),
        default_container=default_container(obj),
        labels=_labels(obj),
        selector=pod_selector(obj) if kind in ("Service", "PodDisruptionBudget") else None,
        template_source=template_source(obj),
        last_ends=_last_ends(obj.get("status", {})),
    )
