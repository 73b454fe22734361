"""The reads of a cluster that answer one question each: a search, a comparison, room, and certificates."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from interlock_contracts.actions.base import Arguments, Read
from interlock_contracts.actions.kubernetes import InPlace
from interlock_contracts.values import Count, Name, Positive, Value, WorkloadKind, as_text, in_any_case

SearchField = Literal["name", "tag", "image", "label", "annotation", "variable", "reference"]
Aspect = Literal["image", "replicas", "memory limit", "memory request", "CPU limit", "CPU request"]
_Words = Annotated[str, Field(min_length=1, max_length=400), BeforeValidator(as_text)]


class Search(InPlace):
    """A `reference` is the name of a ConfigMap, Secret, claim or service account. No value is searched."""

    text: _Words
    by: Annotated[SearchField, in_any_case(SearchField)] | None = Field(
        None,
        description="`name`, `tag`, `image`, `label`, `annotation`, `variable` or `reference`; else any.",
    )


class Compare(Arguments):
    """Each place is an environment, a cluster, a namespace, or `cluster/namespace`."""

    left: _Words
    right: _Words
    name: Name | None = Field(None, description="One workload; else all.")


class Fit(InPlace):
    """With no `name`, pods of the usual size in that place."""

    name: Name | None = None
    kind: WorkloadKind | None = None
    more: Positive | None = Field(None, description="Pods to add.")
    replicas: Count | None = Field(None, description="Or the count to reach.")

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.name and not self.namespace:
            raise ValueError("give the workload's namespace")
        if self.more and self.replicas is not None:
            raise ValueError("give `more` or `replicas`, not both")
        return self


class ListCertificates(InPlace):
    name: _Words | None = Field(None, description="A host, or words of a certificate's name.")
    days: Count | None = Field(None, description="Only those that expire within this many.")


class Placed(Value):
    cluster: str
    namespace: str
    kind: str
    name: str


class Match(Placed):
    found: list[str]  # what it has that matches: an image, a label, a name
    only_in_pods: bool = (
        False  # not in its template: an injected sidecar, or what a rollout has yet to replace
    )


class Matches(Value):
    matches: list[Match]
    unseen: list[str] = []  # kinds that are left out, because the account may not list them
    cut: bool = False


class Counterparts(Value):
    """One workload in two places. Either side may be missing, or be in several clusters."""

    name: str
    left: list[Placed]
    right: list[Placed]
    values: dict[Aspect, tuple[str, str]]  # left and right

    def differs(self, aspect: Aspect) -> bool:
        return len(set(self.values[aspect])) > 1


class Comparison(Value):
    workloads: list[Counterparts]
    unseen: list[str] = []
    cut: bool = False  # some are missing: there are too many, or the policy withholds them


class NodeRoom(Value):
    name: str
    fits: int
    limit: str  # the resource that runs out first, or why the node takes none of these pods
    free: dict[str, str]


class Room(Value):
    cluster: str
    requests: dict[str, str]  # of one pod
    replicas: int | None = None  # of the workload, now
    wanted: int | None = None  # how many more pods the question comes to
    on_nodes: int
    in_quota: int | None = None  # None: no quota counts these pods
    quota: str | None = None  # the one that allows the fewest, with its resource
    nodes: list[NodeRoom]  # the roomiest first
    total_nodes: int
    unchecked: list[str] = []  # rules of scheduling that may allow fewer

    @property
    def fits(self) -> int:
        return self.on_nodes if self.in_quota is None else min(self.on_nodes, self.in_quota)


class Certificate(Placed):
    hosts: list[str]
    issuer: str | None = None
    not_after: datetime | None = None  # None: it has not been issued
    renewal_time: datetime | None = None
    trouble: str | None = None  # why it is not ready, or why its renewal fails


class Certificates(Value):
    certificates: list[Certificate]  # the first to expire comes first
    installed: bool = True  # whether any of the clusters has cert-manager
    cut: bool = False


_BOTH = ("k8s.list", "k8s.describe")
SEARCH = Read("k8s.search", Search, Matches, "Find the workloads with a tag, image, label or name.", _BOTH)
COMPARE = Read("k8s.compare", Compare, Comparison, "Compare images, replicas and resources.", _BOTH)
CAPACITY = Read("k8s.capacity", Fit, Room, "Count how many more pods fit the nodes and quotas.", _BOTH)
CERTIFICATES = Read(
    "k8s.certificates", ListCertificates, Certificates, "Show when cert-manager's certificates expire.", _BOTH
)
