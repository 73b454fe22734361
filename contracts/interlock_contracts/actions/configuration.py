"""The `k8s.*` actions on an application's configuration: variables, ConfigMaps and the last rollout."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from interlock_contracts.actions import kubernetes, releases
from interlock_contracts.actions.base import Read, Write
from interlock_contracts.actions.kubernetes import ABSOLUTE, OnContainer, OnObject, OnWorkload
from interlock_contracts.values import Name, Positive, Value, in_any_case

LONGEST_VALUE = 20_000  # characters


def _as_typed(value: object) -> object:
    """Not floats: 1.10 would arrive as "1.1"."""
    return str(value).lower() if isinstance(value, int) else value


_Key = Annotated[str, Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")]
_Text = Annotated[str, Field(max_length=LONGEST_VALUE, pattern=r"^[^\x00]*$"), BeforeValidator(_as_typed)]
_Assignments = Annotated[
    dict[_Key, _Text | None],
    Field(min_length=1, max_length=50, description="Values by name. null removes one."),
]
_Configured = Literal["Deployment", "StatefulSet", "DaemonSet", "Rollout", "CronJob", "ConfigMap"]


class SetEnv(OnContainer):
    variables: _Assignments

    def named_values(self) -> Mapping[str, str | None]:
        return self.variables


class SetConfig(OnObject):
    values: _Assignments

    def named_values(self) -> Mapping[str, str | None]:
        return self.values


class UndoRollout(OnWorkload):
    revision: Positive | None = Field(None, description="The one before the last rollout, if left out.")


class ShowConfig(OnObject):
    kind: Annotated[_Configured, in_any_case(_Configured)] | None = None
    container: Name | None = None
    setting: str | None = Field(
        None, max_length=300, description="Only the variable or key of this name, or with these words."
    )


class Setting(Value):
    """A variable, or a key of a ConfigMap."""

    key: str  # not `name`: redaction hides the `value` beside any `name` in capitals
    value: str | None = None  # None if it is hidden, or if the key that it refers to does not exist
    hidden: str | None = None  # why it is neither shown nor set, as a phrase
    container: str | None = None
    config_map: str | None = None  # where the value is kept, if not in the pod template
    config_key: str | None = None
    required: bool = False  # a pod cannot start without that key
    file: str | None = None  # its path, if it is mounted
    refreshed: bool = False  # a running container gets a new value
    unread: list[str] = []  # `envFrom` sources that were not read, and that would override it


class ConfigUser(Value):
    """A workload or a CronJob whose pods use a ConfigMap."""

    kind: str
    name: str
    needs_restart: bool
    effect: str  # when a change reaches it, as a phrase that follows its name


class Config(Value):
    cluster: str
    kind: str
    namespace: str
    name: str
    settings: list[Setting]
    # How they match `setting`: by name; by all its words, or all theirs; or only by some word.
    fit: Literal["name", "words", "word"] | None = None
    others: list[str] = []  # the names of some that do not match
    total: int  # of those that match
    containers: list[str] = []
    main_container: str | None = None
    unread: list[str] = []  # such as Secret/db: sources of further variables, or kinds of further users
    users: list[ConfigUser] = []  # of a ConfigMap
    immutable: bool = False
    cut: bool = False


CONFIG = Read(
    "k8s.config",
    ShowConfig,
    Config,
    "Show variables, or a ConfigMap and its users.",
    restricted_as=(kubernetes.DESCRIBE.name,),
)
SET_ENV = Write("k8s.set_env", SetEnv, "Set or remove a container's variables.", ABSOLUTE, "the old values")
SET_CONFIG = Write(
    "k8s.set_config", SetConfig, "Set or remove a ConfigMap's values.", ABSOLUTE, "the old values"
)
UNDO_ROLLOUT = Write(
    "k8s.undo_rollout",
    UndoRollout,
    "Take back a rollout's whole pod template.",
    "the revision is resolved when planned",
    "roll forward",
    restricted_as=(releases.ROLLBACK.name,),
)
