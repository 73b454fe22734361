"""A company's world.yaml: its format and defaults, and what the executor would find in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

import yaml
from kubernetes.utils import parse_quantity
from pydantic import BaseModel, model_validator

from interlock_contracts.actions.inventory import Found, FoundFlag, FoundKey, Inventory, KeyFamily
from interlock_contracts.switches import form_of
from interlock_executor.targets.environments import Environments, EnvironmentSettings, Survey
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.redis.families import Families
from interlock_executor.targets.redis.keys import key_text
from interlock_sandbox.kube import Json
from interlock_sandbox.world.manifests import NODES
from tests.companies import manifests

BUILT_IN = ("default", "kube-node-lease", "kube-public", "kube-system")
_DEFAULTS = {"memory": ("512Mi", "128Mi"), "cpu": ("500m", "100m")}  # limit, request


class _Loader(yaml.SafeLoader):
    """Keeps scalars as written, so that the tag 1.10 does not become 1.1."""


for _type in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_type}", _Loader.construct_scalar)


class _Part(BaseModel):
    """Unknown fields are ignored, since they may hold anchors. A null means the default."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Json) -> Json:
        return {name: value for name, value in fields.items() if value is not None}


class Container(_Part):
    name: str
    image: str
    tags: list[str] = ["latest"]  # oldest first
    memory_limit: str | None = None
    cpu_limit: str | None = None
    memory_request: str | None = None
    cpu_request: str | None = None
    env: dict[str, str | None] = {}
    env_from: list[str] = []  # ConfigMaps of the company's objects.yaml
    probes: list[Literal["liveness", "readiness", "startup"]] = []

    def resources(self) -> Json:
        """Kubernetes refuses a request above its limit, so a default gives way to what is written."""
        limits, requests = {}, {}
        for name, (usual_limit, usual_request) in _DEFAULTS.items():
            request = getattr(self, f"{name}_request") or usual_request
            floor = [] if request == "none" else [request]
            limit = getattr(self, f"{name}_limit") or max([usual_limit, *floor], key=parse_quantity)
            if limit != "none":
                limits[name] = limit
            if floor:
                requests[name] = min(request, limits.get(name, request), key=parse_quantity)
        return {"limits": limits, "requests": requests}


class Fault(_Part):
    state: Literal["crash", "oom", "image-pull", "probe-failing"]
    container: str | None = None  # by default, all
    log: str | None = None


class Workload(_Part):
    namespace: str
    name: str
    kind: Literal["Deployment", "StatefulSet", "DaemonSet", "CronJob"] = "Deployment"
    replicas: int = 1
    labels: dict[str, str] = {}
    default_container: str | None = None
    hpa: tuple[int, int] | None = None
    schedule: str = "0 3 * * *"
    suspended: bool = False
    containers: list[Container]
    fault: Fault | None = None

    @model_validator(mode="after")
    def _as_it_would_run(self) -> Self:
        if self.fault and self.fault.container not in (None, *(c.name for c in self.containers)):
            raise ValueError(f"the fault of {self.name} names a container that it does not have")
        if not self.scalable:
            self.replicas, self.hpa = len(NODES) if self.kind == "DaemonSet" else 0, None
        if self.hpa:
            self.hpa = max(self.hpa[0], 1), self.hpa[1]
            if self.replicas:  # At zero, autoscaling is off.
                self.replicas = min(max(self.replicas, self.hpa[0]), self.hpa[1])
        return self

    @property
    def scalable(self) -> bool:
        return self.kind in ("Deployment", "StatefulSet")

    @property
    def releases(self) -> int:
        return max(len(container.tags) for container in self.containers)


class Keys(_Part):
    key: str
    count: int = 1
    ttl: int = 0  # 0 or less: none
    type: Literal["string", "list", "set", "zset", "hash"] = "string"
    size: int | None = None
    value: str | None = None  # of a string
    members: list[str] | dict[str, str] = []

    def names(self) -> list[str]:
        if self.type != "string" and not self.contents():  # Redis keeps no empty collection.
            return []
        return [self.key.replace("{n}", str(n)) for n in range(1, self.count + 1)]

    def contents(self) -> dict[str, str]:
        """The named members, filled up to `size`, each with the value that a hash would give it."""
        named = self.members if isinstance(self.members, dict) else dict.fromkeys(self.members, "1")
        size = (len(named) or 3) if self.size is None else self.size
        return named | {f"item-{n}": "1" for n in range(len(named) + 1, size + 1)}


class World(_Part):
    clusters: dict[str, list[str]] = {}  # without any: one named `sandbox`, which sees every namespace
    environments: dict[str, EnvironmentSettings] = {}
    timezone: str = "UTC"
    workloads: list[Workload] = []
    redis: dict[str, list[Keys]] = {}

    @model_validator(mode="after")
    def _has_one_home_for_each(self) -> Self:
        listed = [namespace for namespaces in self.clusters.values() for namespace in namespaces]
        if len(listed) != len(set(listed)) or not all(self.clusters.values()):
            raise ValueError("give each cluster some namespaces, and each namespace to one cluster only")
        if listed and (homeless := {each.namespace for each in self.workloads} - set(listed)):
            raise ValueError(f"add these namespaces to a cluster: {', '.join(sorted(homeless))}")
        return self

    def layout(self) -> dict[str, frozenset[str]]:
        """The namespaces that the executor sees in each cluster."""
        clusters = self.clusters or {"sandbox": [*BUILT_IN, *(each.namespace for each in self.workloads)]}
        return {name: frozenset(namespaces) for name, namespaces in clusters.items()}

    def keys(self, instance: str) -> dict[str, Keys]:
        return {name: keys for keys in self.redis[instance] for name in keys.names()}


def load(path: Path | str) -> World:
    return World.model_validate(yaml.load(Path(path).read_text("utf-8"), _Loader))


def inventory(world: World) -> Inventory:
    """All that `inventory.find` could give for some text, but for pods and Jobs with generated names."""
    layout = world.layout()
    survey = Environments(world.environments, world.redis).survey(layout)
    return Inventory(
        objects=[found for cluster in layout for found in _objects(world, cluster, survey)],
        keys=[
            FoundKey(instance=instance, key=key_text(key.encode()), type=keys.type)
            for instance in world.redis
            for key, keys in world.keys(instance).items()
        ],
        flags=[flag for instance in world.redis for flag in _flags(world, instance)],
        families=[family for instance in world.redis for family in _families(world, instance)],
        clusters=list(layout),
        instances=list(world.redis),
        environments=survey.environments,
    )


def _objects(world: World, cluster: str, survey: Survey) -> list[Found]:
    def found(manifest: Json, autoscaled: bool = False) -> Found:
        metadata = {**manifest["metadata"], "creationTimestamp": "2000-01-01T00:00:00Z"}
        entry = entry_of({**manifest, "metadata": metadata})
        return Found(
            cluster=cluster,
            kind=entry.kind,
            namespace=entry.namespace,
            name=entry.name,
            owner=entry.owner,
            containers=list(entry.containers),
            autoscaled=autoscaled,
            environments=survey.of(cluster, entry.home),
            labels=list(entry.labels),
            images=list(entry.images),
            default_container=entry.default_container,
        )

    namespaces = survey.layout[cluster]
    workloads = [each for each in world.workloads if each.namespace in namespaces]
    return [
        *(found(manifests.workload(each), autoscaled=bool(each.hpa)) for each in workloads),
        *(found(pod) for each in workloads for pod in manifests.named_pods(each)),
        *(Found(cluster=cluster, kind="Node", name=n, environments=survey.of(cluster, None)) for n in NODES),
        *(
            Found(cluster=cluster, kind="Namespace", name=name, environments=survey.of(cluster, name))
            for name in sorted(namespaces)
        ),
        *map(found, manifests.services(workloads)),
        *map(found, manifests.autoscalers(workloads)),
    ]


def _flags(world: World, instance: str) -> Iterator[FoundFlag]:
    """The named fields of each hash, and members of each set."""
    for keys in (each for each in world.redis[instance] if each.type in ("hash", "set")):
        for name in keys.members:
            place = FoundFlag(instance=instance, name=name, key=keys.key, in_set=keys.type == "set")
            on, off = form_of(keys.contents()[name].encode()) or (None, None)
            yield place if place.in_set else place.model_copy(update={"field": name, "on": on, "off": off})


def _families(world: World, instance: str) -> list[KeyFamily]:
    index = Families()
    index.add(key.encode() for key in world.keys(instance))
    # The executor only ever asks by text, so there is no public way to list them.
    by_word, _ = index._indexes()
    return [
        KeyFamily(instance=instance, prefix=key_text(prefix), count=index._families[prefix].count)
        for prefix in sorted({prefix for prefixes in by_word.values() for prefix in prefixes})
    ]
