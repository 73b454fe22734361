"""`inventory.find`, which searches every target for the names that a text mentions."""

from pydantic import Field

from interlock_contracts.actions.base import Arguments, Read
from interlock_contracts.actions.runbooks import Runbook
from interlock_contracts.values import MAX_TEXT, Value


class Find(Arguments):
    text: str = Field(max_length=2 * MAX_TEXT)


class Found(Value):
    """A live object that a text may mean."""

    cluster: str
    kind: str  # Deployment, StatefulSet, DaemonSet, CronJob, Job, Pod, Node, Namespace, Service, ...
    namespace: str | None = None
    name: str
    owner: str | None = None  # of a pod or a Job: its workload or CronJob
    containers: list[str] = []
    autoscaled: bool = False
    environments: list[str] = []  # a cluster-wide object is in each one that has a part of its cluster
    labels: list[str] = []  # values of the labels that name things: app, component, tier, role, ...
    images: list[str] = []  # the last part of each container's repository, in the order of `containers`
    default_container: str | None = None  # the kubectl.kubernetes.io/default-container annotation
    template_of: str | None = None  # the Argo Rollout whose `workloadRef` names this Deployment


class FoundKey(Value):
    instance: str
    key: str
    type: str | None = None
    refers_to: list[str] = []  # of a small set of ids, such as a user's sessions: the keys with those ids


class FoundFlag(Value):
    """Where a named setting is kept in Redis. It tells how the value is written, and never the value."""

    instance: str
    name: str
    key: str
    field: str | None = None  # of a hash
    in_set: bool = False  # it is on while the key, a set, has its name as a member
    on: str | None = None  # such as `1` and `0`; None if it holds no switch
    off: str | None = None
    shares_key: bool = False  # the key is the flag's own, and has other fields that may turn it on


class KeyFamily(Value):
    """Keys that share a prefix, which ends in their separator."""

    instance: str
    prefix: str
    count: int


class KeyShape(Value):
    """Keys that differ only in an id in their middle, as a glob: `cache:users/*/profile`."""

    instance: str
    pattern: str


class Place(Value):
    cluster: str
    namespace: str | None = None  # None: the whole cluster


class Environment(Value):
    """Where production or staging is. `places` may be cut short; `Found.environments` never is."""

    name: str
    aliases: list[str] = []
    places: list[Place] = []
    instances: list[str] = []


class Inventory(Value):
    """Candidates, generously matched: the brain decides which of them the text means.

    Objects that share a name are all here or all missing. A cut list proves no name absent.
    """

    objects: list[Found] = []
    keys: list[FoundKey] = []
    families: list[KeyFamily] = []
    shapes: list[KeyShape] = []
    flags: list[FoundFlag] = []
    clusters: list[str] = []
    instances: list[str] = []
    kinds: list[str] = []  # the custom kinds that the text mentions
    environments: list[Environment] = []  # all of them, whatever the text
    runbooks: list[Runbook] = []  # all of them, whatever the text
    unavailable_clusters: list[str] = []
    unavailable_instances: list[str] = []
    cut: bool = False


FIND = Read("inventory.find", Find, Inventory, "Find the live names that a text mentions.")
