"""The `k8s.*` actions: their arguments, their results and their entries."""

from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from interlock_contracts.actions.base import Arguments, Read, Write
from interlock_contracts.markdown import counted
from interlock_contracts.values import (
    Count,
    Cpu,
    Memory,
    Name,
    Positive,
    Tag,
    TargetName,
    Value,
    WorkloadKind,
)

Kind = Literal[
    "ConfigMap",
    "CronJob",
    "DaemonSet",
    "Deployment",
    "EndpointSlice",
    "HorizontalPodAutoscaler",
    "Ingress",
    "Job",
    "Namespace",
    "NetworkPolicy",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "PodDisruptionBudget",
    "ReplicaSet",
    "ResourceQuota",
    "Rollout",
    "Service",
    "StatefulSet",
]


def _not_a_secret(kind: str) -> str:
    if kind.lower().partition(".")[0] in ("secret", "secrets"):
        raise ValueError("Interlock never reads a Secret")
    return kind


_SPELLINGS = {
    word.lower(): kind for kind in get_args(Kind) for word in (kind, counted(2, kind).removeprefix("2 "))
}


def _spelled(kind: object) -> object:
    return _SPELLINGS.get(kind.strip().lower(), kind.strip()) if isinstance(kind, str) else kind


# One of `Kind`, or a custom kind by any name that kubectl takes.
AnyKind = Annotated[
    str,
    Field(max_length=253, pattern=r"^[A-Za-z][A-Za-z0-9.-]*$"),
    BeforeValidator(_spelled),
    AfterValidator(_not_a_secret),
]
_LABEL = r"(![\w./-]+|[\w./-]+((==?|!=)[\w.-]*)?)"
LabelSelector = Annotated[str, Field(max_length=1000, pattern=rf"^{_LABEL}(,{_LABEL})*$")]


class InCluster(Arguments):
    cluster: TargetName | None = None


class OnNode(InCluster):
    node: Name


class OnObject(InCluster):
    namespace: Name
    name: Name


class OnWorkload(OnObject):
    kind: WorkloadKind | None = None


class OnContainer(OnWorkload):
    container: Name | None = None


class Scale(OnWorkload):
    replicas: Count


class SetResources(OnContainer):
    """The value `none` takes a request or a limit away."""

    memory_limit: Memory | Literal["none"] | None = None
    cpu_limit: Cpu | Literal["none"] | None = None
    memory_request: Memory | Literal["none"] | None = None
    cpu_request: Cpu | Literal["none"] | None = None

    @field_validator("memory_limit", "cpu_limit", "memory_request", "cpu_request", mode="wrap")
    @classmethod
    def _is_a_quantity(
        cls, value: object, check: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> object:
        try:
            return check(str(value) if isinstance(value, float) else value)
        except ValidationError:
            examples = "500m or 2" if str(info.field_name).startswith("cpu") else "512Mi or 2Gi"
            raise ValueError(f"give an amount such as {examples}, or none to take it away") from None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        return self._needs_one_of("memory_limit", "cpu_limit", "memory_request", "cpu_request")


class SetImage(OnContainer):
    tag: Tag


class SetAutoscaler(OnWorkload):
    min_replicas: Positive | None = None
    max_replicas: Positive | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        return self._needs_one_of("min_replicas", "max_replicas")


class InPlace(InCluster):
    namespace: Name | None = Field(None, description="Every namespace, if left out.")
    environment: TargetName | None = None


class ListObjects(InPlace):
    kind: AnyKind = Field("Pod", description="Also a custom kind.")
    owner: Name | None = Field(None, description="Only what belongs to this workload or CronJob.")
    node: Name | None = None
    unhealthy: bool = Field(False, description="Only what is unhealthy.")
    labels: LabelSelector | None = Field(None, description="Such as `app=web,tier!=db`.")
    status: str | None = Field(
        None,
        max_length=200,
        pattern=r"^!?[A-Za-z]+(,[A-Za-z]+)*$",
        description="Such as `Pending,Evicted` or `!Running`.",
    )


class Describe(InCluster):
    name: Name
    namespace: Name | None = None
    kind: AnyKind | None = None


class Logs(OnObject):
    """`name` is a pod, or a workload, Job or CronJob, whose least healthy pod is read."""

    container: Name | None = None
    since: Positive | None = Field(None, description="Seconds.")
    contains: str | None = Field(None, max_length=200)
    previous: bool = False
    lines: Positive = 50


class Events(InCluster):
    namespace: Name | None = None
    name: Name | None = Field(None, description="An object; its pods' events are included.")


class Row(Value):
    kind: str
    namespace: str | None = None
    name: str
    healthy: bool
    status: str  # as kubectl words it: Running, CrashLoopBackOff, NotReady, Bound
    owner: str | None = None
    columns: dict[str, str] = {}  # what `kubectl get -o wide` adds for this kind, by heading


class Listing(Value):
    cluster: str
    kind: str
    rows: list[Row]
    total: int  # of those that pass the filters: healthy or not, even if only the unhealthy were asked for
    unhealthy: int
    statuses: dict[str, int] = {}  # how many of the total have each
    unseen: list[str] = []  # kinds that bear on these rows' health, and that the account may not list
    cut: bool = False


class Container(Value):
    name: str
    image: str
    requests: dict[str, str] = {}
    limits: dict[str, str] = {}
    command: list[str] = []
    env: list[str] = []  # names only
    probes: dict[str, str] = {}


class ContainerState(Value):
    name: str
    ready: bool
    restarts: int
    reason: str | None = None
    message: str | None = None
    last_reason: str | None = None
    exit_code: int | None = None


class Condition(Value):
    type: str
    status: str
    reason: str | None = None
    message: str | None = None


class Pod(Value):
    name: str
    healthy: bool
    status: str
    node: str | None = None
    containers: list[ContainerState] = []
    conditions: list[Condition] = []


class Description(Value):
    cluster: str
    row: Row
    replicas: int | None = None
    ready: int | None = None
    containers: list[Container] = []
    conditions: list[Condition] = []
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    managed_by: str | None = None  # Argo CD, Flux, KEDA
    pods: list[Pod] = []  # its own, or those that it selects or runs
    total_pods: int = 0
    related: list[Row] = []  # its Services, HPA, PDBs, claims and Jobs (newest first)
    details: dict[str, str] = {}  # what else its kind has to say: taints, strategy, the names of its keys
    unseen: list[str] = []  # kinds that are left out, because the account may not list them
    cut: bool = False


class Log(Value):
    namespace: str
    pod: str
    container: str
    lines: list[str]
    total: int  # lines that matched
    previous: bool = False
    cut: bool = False


class Event(Value):
    type: str
    reason: str
    message: str
    kind: str
    namespace: str | None = None
    name: str
    count: int = 1
    at: datetime | None = None


class EventList(Value):
    events: list[Event]
    total: int
    cut: bool = False


class ClusterInfo(Value):
    cluster: str
    version: str
    nodes: list[Row]
    total_nodes: int
    namespaces: list[str]
    total_namespaces: int
    total_pods: int
    unseen: list[str] = []  # kinds that count as none here, because the account may not list them
    cut: bool = False


class Rollout(Value):
    kind: str
    namespace: str
    name: str
    desired: int
    updated: int
    ready: int
    complete: bool
    message: str


LIST = Read("k8s.list", ListObjects, Listing, "List the objects of one kind.")
DESCRIBE = Read("k8s.describe", Describe, Description, "Describe one object, with its pods.")
LOGS = Read("k8s.logs", Logs, Log, "Read the end of a pod's log.")
EVENTS = Read("k8s.events", Events, EventList, "List events, warnings first.")
CLUSTER_INFO = Read("k8s.cluster_info", InCluster, ClusterInfo, "Show version, nodes and namespaces.")
ROLLOUT_STATUS = Read("k8s.rollout_status", OnWorkload, Rollout, "Show how far a rollout has got.")
ABSOLUTE = "an absolute value, under a precondition"
RESTART = Write("k8s.restart", OnWorkload, "Restart a workload's pods.", "the stamp belongs to the action")
SCALE = Write("k8s.scale", Scale, "Set a workload's replica count.", ABSOLUTE, "the old count")
DELETE_POD = Write("k8s.delete_pod", OnObject, "Evict one pod.", "pinned to the pod's UID")
CORDON = Write("k8s.cordon", OnNode, "Keep new pods off a node.", ABSOLUTE, "uncordon")
UNCORDON = Write("k8s.uncordon", OnNode, "Let new pods onto a node.", ABSOLUTE, "cordon")
DRAIN = Write("k8s.drain", OnNode, "Cordon a node and evict its pods.", "pinned to pods' UIDs", "uncordon")
RUN_JOB = Write("k8s.run_job", OnObject, "Run a CronJob once, now.", "the Job is named after the action")
SUSPEND_JOB = Write("k8s.suspend_job", OnObject, "Suspend a CronJob.", ABSOLUTE, "resume")
RESUME_JOB = Write("k8s.resume_job", OnObject, "Resume a CronJob.", ABSOLUTE, "suspend")
SET_RESOURCES = Write(
    "k8s.set_resources", SetResources, "Set a container's requests or limits.", ABSOLUTE, "the old values"
)
SET_IMAGE = Write("k8s.set_image", SetImage, "Set a container's image tag.", ABSOLUTE, "the old tag")
SET_AUTOSCALER = Write(
    "k8s.set_autoscaler", SetAutoscaler, "Set the bounds of a workload's HPA.", ABSOLUTE, "the old bounds"
)
