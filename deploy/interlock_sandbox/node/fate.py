"""What becomes of a container, judged from its pod's spec and annotations alone."""

import re
from dataclasses import dataclass
from enum import StrEnum

from interlock_sandbox.kube import Json
from interlock_sandbox.world.apps import REGISTRY

ANNOTATION = "sandbox.interlock.dev"

_UNITS = {"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_UNITS |= {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


class Outcome(StrEnum):
    """Each is also a value of the annotation `sandbox.interlock.dev/state`."""

    RUNNING = "running"
    PROBE_FAILING = "probe-failing"
    CRASH = "crash"
    OOM = "oom"
    IMAGE_PULL = "image-pull"
    COMPLETED = "completed"
    CREATING = "creating"
    CONFIG_ERROR = "config-error"


@dataclass(frozen=True)
class Fate:
    outcome: Outcome
    message: str = ""


@dataclass(frozen=True)
class Need:
    """A ConfigMap or Secret, or one key of it, without which a container cannot start."""

    kind: str
    name: str
    key: str | None = None
    volume: str | None = None

    def unmet(self, found: Json | None, namespace: str) -> Fate | None:
        missing = f'{self.kind.lower()} "{self.name}" not found'
        if found is None and self.volume:
            return Fate(Outcome.CREATING, f'MountVolume.SetUp failed for volume "{self.volume}" : {missing}')
        if found is None:
            return Fate(Outcome.CONFIG_ERROR, missing)
        if self.key and self.key not in found.get("data", {}):
            return Fate(
                Outcome.CONFIG_ERROR, f"couldn't find key {self.key} in {self.kind} {namespace}/{self.name}"
            )
        return None


def annotation(pod: Json, name: str) -> str | None:
    value: str | None = pod["metadata"].get("annotations", {}).get(f"{ANNOTATION}/{name}")
    return value


def program(container: Json) -> str:
    """Which of the company's programs it runs, if any."""
    match = re.fullmatch(rf"{re.escape(REGISTRY)}/([^:@]+).*", container["image"])
    return match[1] if match else ""


def needs(pod: Json, container: Json) -> list[Need]:
    references = [
        (kind, source.get(field), source.get("name"))
        for sources, fields in (
            (pod["spec"].get("volumes", []), ("configMap", "secret")),
            (container.get("envFrom", []), ("configMapRef", "secretRef")),
            (
                [env.get("valueFrom", {}) for env in container.get("env", [])],
                ("configMapKeyRef", "secretKeyRef"),
            ),
        )
        for source in sources
        for kind, field in zip(("ConfigMap", "Secret"), fields, strict=True)
    ]
    return [
        Need(kind, reference.get("name") or reference.get("secretName"), reference.get("key"), volume)
        for kind, reference, volume in references
        if reference and not reference.get("optional")
    ]


def scripted(pod: Json, container: Json) -> Fate | None:
    state = annotation(pod, "state")
    if state in list(Outcome) and annotation(pod, "container") in (None, container["name"]):
        return Fate(Outcome(str(state)))
    return None


def natural(pod: Json, container: Json) -> Fate:
    if container["image"] == f"{REGISTRY}/checkin:2.4.0":
        return Fate(Outcome.IMAGE_PULL)
    if program(container) == "image-resizer" and _memory_limit(container) < 128 * 2**20:
        return Fate(Outcome.OOM)
    in_a_job = any(owner["kind"] == "Job" for owner in pod["metadata"].get("ownerReferences", []))
    return Fate(Outcome.COMPLETED if in_a_job else Outcome.RUNNING)


def _memory_limit(container: Json) -> float:
    return size(container.get("resources", {}).get("limits", {}).get("memory", ""))


def size(quantity: str) -> float:
    # The API server has put the quantity in canonical form. A unit that is not listed is far above any need.
    match = re.fullmatch(r"(\d+(?:e\d+)?)(\w*)", quantity)
    return float(match[1]) * _UNITS[match[2]] if match and match[2] in _UNITS else float("inf")
