"""What all Kubernetes writes share: their target, their dry-run, their deadline and their permissions."""

import hashlib
import json
from collections.abc import Awaitable
from datetime import UTC, datetime
from typing import Any, ClassVar, NamedTuple, TypeVar

from interlock_contracts.actions.kubernetes import InCluster
from interlock_contracts.markdown import code
from interlock_executor.domain.assessment import Resource
from interlock_executor.domain.errors import Unavailable
from interlock_executor.domain.handler import Approved, Handler
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.kinds import RESOURCES, Object

K = TypeVar("K", bound=InCluster)

MARKER = "interlock.dev/action"


class Permission(NamedTuple):
    group: str
    resource: str
    verbs: tuple[str, ...]


def needs(verbs: str, *kinds: str) -> tuple[Permission, ...]:
    resources = (RESOURCES[kind] for kind in kinds)
    return tuple(Permission(resource.group, resource.plural, tuple(verbs.split())) for resource in resources)


class ClusterHandler(Handler[K]):
    watched = True
    permissions: ClassVar[tuple[Permission, ...]]  # `interlock rbac`, the chart and the doctor read these

    def __init__(self, clusters: Clusters) -> None:
        self.clusters = clusters


def resource_of(cluster: Cluster, kind: str, namespace: str | None, name: str) -> Resource:
    path = "/".join(filter(None, (cluster.name, namespace, kind, name)))
    return Resource(id=f"kubernetes:{path}", cluster=cluster.name, namespace=namespace, name=name)


def annotations(obj: Object) -> dict[str, str]:
    return obj.get("metadata", {}).get("annotations") or {}


def controller(obj: Object) -> Object | None:
    return next((ref for ref in obj["metadata"].get("ownerReferences", []) if ref.get("controller")), None)


def title(obj: Object) -> str:
    metadata = obj["metadata"]
    place = f" in {code(metadata['namespace'])}" if metadata.get("namespace") else ""
    return f"{obj['kind']} {code(metadata['name'])}{place}"


def fingerprint(template: Object) -> str:
    """Stands in for a template, which may hold secrets."""
    return hashlib.sha256(json.dumps(template, sort_keys=True).encode()).hexdigest()[:16]


async def try_dry_run(dry_run: Awaitable[object]) -> list[str]:
    """Returns a warning if the account lacks the permission. Any other refusal is raised."""
    try:
        await dry_run
    except Forbidden as error:
        return [without_dry_run(error)]
    return []


def without_dry_run(error: Forbidden) -> str:
    return f"This preview had no server-side dry-run, and the write would fail. {error}"


def overdue(action: Approved[Any]) -> bool:
    return datetime.now(UTC) >= action.deadline


def check_deadline(action: Approved[Any]) -> None:
    # Not a refusal: the next claim decides, by PostgreSQL's clock, whether the action has expired.
    if overdue(action):
        raise Unavailable("Its deadline passed before it could be sent.")
