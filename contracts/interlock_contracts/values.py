"""The small types that arguments, results and messages are made of."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

JsonObject = dict[str, JsonValue]

MAX_TEXT = 500_000  # characters in one message of a ticket
MAX_PLAN = 200  # writes in one plan
MAX_REQUESTS = 20  # in one message, or from one group of alerts; a set is one request


class Value(BaseModel):
    """Ignores fields that it does not know, so that a newer peer may add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


def as_text(value: object) -> object:
    if isinstance(value, str):
        return value.strip()
    # Not floats: 1.10 would arrive as "1.1", another tag.
    return str(value) if type(value) is int else value


def in_any_case(choices: object) -> BeforeValidator:
    """For a Literal of words, which people may type in any letter case."""
    spellings = {choice.lower(): choice for choice in get_args(choices)}
    return BeforeValidator(lambda v: spellings.get(v.strip().lower(), v) if isinstance(v, str) else v)


_WorkloadKind = Literal["Deployment", "StatefulSet", "DaemonSet", "Rollout"]

# These go into URL paths and selectors, so nothing but a Kubernetes name gets through.
Name = Annotated[
    str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"), BeforeValidator(_folded)
]
WorkloadKind = Annotated[_WorkloadKind, in_any_case(_WorkloadKind)]
TargetName = Annotated[str, Field(min_length=1, max_length=100)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1), BeforeValidator(_not_a_flag)]
Positive = Annotated[int, Field(ge=1, le=2**31 - 1), BeforeValidator(_not_a_flag)]
Memory = Annotated[
    str, Field(max_length=20, pattern=r"^[0-9]+(\.[0-9]+)?([KMGT]i|[kMGT])?$"), BeforeValidator(as_text)
]
Cpu = Annotated[str, Field(max_length=20, pattern=r"^[0-9]+(\.[0-9]+)?m?$"), BeforeValidator(as_text)]
Tag = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$"), BeforeValidator(as_text)]
Version = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(as_text)]
# A byte that is not printable UTF-8 is written \xNN, and a backslash is doubled.
Key = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]+$")]
