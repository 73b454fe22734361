"""`inventory.list`, which gives the objects among which a set, a claim or a quota is picked."""

from pydantic import Field

from interlock_contracts.actions.base import Read
from interlock_contracts.actions.inventory import Found
from interlock_contracts.actions.kubernetes import InPlace, Kind
from interlock_contracts.values import Value


class ListCandidates(InPlace):
    """Every cluster and namespace, unless the arguments narrow it."""

    kinds: list[Kind] = Field(min_length=1, max_length=6)
    failed: bool = Field(False, description="Of pods, only those in the phase Failed.")


class Candidate(Found):
    healthy: bool = True
    status: str = ""  # as in a list
    node: str | None = None
    own_labels: dict[str, str] = {}
    pod_labels: dict[str, str] = {}
    selector: dict[str, str] = {}  # of a Service; a workload's `matchLabels`
    uses: list[str] = []  # the names of the ConfigMaps, Secrets and claims that its pods refer to
    amounts: dict[str, str] = {}  # a quota's `hard`, or what a claim requests


class Candidates(Value):
    objects: list[Candidate]
    cut: bool = False  # some are missing: there are too many, or the policy withholds them


CANDIDATES = Read(
    "inventory.list",
    ListCandidates,
    Candidates,
    "List objects with their labels and what they use.",
    restricted_as=("k8s.list", "k8s.describe"),
)
