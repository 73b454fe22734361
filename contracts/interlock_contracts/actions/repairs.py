"""The `k8s.*` writes that mend a probe, a Service, a quota, a claim, a Job or a namespace's failed pods."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from interlock_contracts.actions.base import Write
from interlock_contracts.actions.kubernetes import ABSOLUTE, InCluster, OnContainer, OnObject
from interlock_contracts.values import Count, Name, Positive, as_text, in_any_case

Probe = Literal["liveness", "readiness", "startup"]
PROBE_SETTINGS = (
    "path",
    "port",
    "initial_delay_seconds",
    "timeout_seconds",
    "period_seconds",
    "failure_threshold",
)

_Key = Annotated[str, Field(max_length=317, pattern=r"^([a-z0-9.-]+/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$")]
_LabelValue = Annotated[
    str, Field(max_length=63, pattern=r"^([A-Za-z0-9]([\w.-]*[A-Za-z0-9])?)?$"), BeforeValidator(as_text)
]
_Quantity = Annotated[
    str,
    Field(max_length=24, pattern=r"^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE]|e[0-9]{1,2})?$"),
    BeforeValidator(lambda value: str(value) if isinstance(value, float) else as_text(value)),
]
_Port = (
    Annotated[Positive, Field(le=65535)]
    | Annotated[str, Field(max_length=15, pattern=r"^[a-z0-9-]*[a-z][a-z0-9-]*$")]
)


class SetProbe(OnContainer):
    probe: Annotated[Probe, in_any_case(Probe)]
    path: Annotated[str, Field(max_length=1000, pattern=r"^\S+$"), BeforeValidator(as_text)] | None = None
    port: _Port | None = Field(None, description="A number, or the name of a container's port.")
    initial_delay_seconds: Count | None = None
    timeout_seconds: Positive | None = None
    period_seconds: Positive | None = None
    failure_threshold: Positive | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        return self._needs_one_of(*PROBE_SETTINGS)


class SetSelector(OnObject):
    selector: dict[_Key, _LabelValue] = Field(
        min_length=1, max_length=50, description="All of its labels: one that is left out is removed."
    )


class SetQuota(OnObject):
    hard: dict[_Key, _Quantity | None] = Field(
        min_length=1, max_length=50, description="By resource, such as `limits.memory`. null removes one."
    )


class ResizeVolume(OnObject):
    size: _Quantity


class InNamespace(InCluster):
    namespace: Name


SET_PROBE = Write("k8s.set_probe", SetProbe, "Change a container's probe.", ABSOLUTE, "the old values")
SET_SELECTOR = Write(
    "k8s.set_selector", SetSelector, "Point a Service at other pods.", ABSOLUTE, "the old selector"
)
SET_QUOTA = Write("k8s.set_quota", SetQuota, "Set a ResourceQuota's amounts.", ABSOLUTE, "the old values")
RESIZE_VOLUME = Write("k8s.resize_volume", ResizeVolume, "Make a PersistentVolumeClaim larger.", ABSOLUTE)
DELETE_JOB = Write(
    "k8s.delete_job",
    OnObject,
    "Delete a Job, with its pods.",
    "pinned to the Job's UID",
    restricted_as=("k8s.delete_pod",),
)
CLEAN_PODS = Write(
    "k8s.clean_pods",
    InNamespace,
    "Delete a namespace's evicted and failed pods.",
    "pinned to pods' UIDs",
    restricted_as=("k8s.delete_pod",),
)
