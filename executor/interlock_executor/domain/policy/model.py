"""What a policy file may say. The reference in the docs is generated from these descriptions."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, time, timedelta
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from types import GenericAlias
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NaiveDatetime,
    NonNegativeInt,
    PositiveInt,
    create_model,
    model_validator,
)

from interlock_contracts.catalogue import READS, WRITES
from interlock_executor.domain.policy.targets import Bound, Dimension, TargetPolicy, Text
from interlock_executor.domain.policy.verdict import Effect

T = TypeVar("T")
S = TypeVar("S", bound="Scope")
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def closest(word: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {match!r}?" for match in get_close_matches(word, known, n=1))


def _in_catalogue(kind: str, known: Collection[str], name: str) -> str:
    if not any(fnmatchcase(action, name) for action in known):
        raise ValueError(f"no {kind} is named {name!r}.{closest(name, known)}")
    return name


def _hours(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not (span := re.fullmatch(r"(\d\d?:\d\d) *[-–] *(\d\d?:\d\d)", value.strip())):
        raise ValueError("give a span such as 17:00-09:00")
    return [clock.zfill(5).replace("24:00", "00:00") for clock in span.groups()]


lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
# An empty list could mean all or none, so it is refused.
Some = Annotated[
    list[T], Field(min_length=1), BeforeValidator(lambda v: [v] if isinstance(v, str) and v else v)
]
WriteName = Annotated[str, AfterValidator(partial(_in_catalogue, "write", WRITES)), lowered]
ReadName = Annotated[str, AfterValidator(partial(_in_catalogue, "read", READS)), lowered]
Restriction = Annotated[Literal["deny", "dry_run", "approve"], lowered]
Minutes = Annotated[float, Field(gt=0, le=24 * 60)]  # a proposal carries one day of earlier writes


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _hints_at_a_misspelt_key(cls, data: object) -> object:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise UnknownKey(key, known)
        return data


class UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        super().__init__(f"unknown key.{closest(key, known) or ' The keys here are ' + ', '.join(known)}")
        self.key = key


class Scope(Section):
    """An entry applies where all of the keys that it gives match. One item of each list is enough."""

    name: Text = Field(description="Shown in each verdict and in the audit log. Required, and unique.")
    reason: str = Field("", description="Added to the verdict: say why, and what to do instead.")
    actions: Some[WriteName] = Field([], description="Action names; `*` is a wildcard, as in `k8s.*`.")
    teams: Some[Text] = Field([], description="Only for an author in one of these teams.")
    except_teams: Some[Text] = Field([], description="Not for an author in one of these teams.")

    # Set by `policy_model`, which also adds a field for each. The values are the titles of their targets.
    dimensions: ClassVar[Mapping[Dimension, str]] = {}

    @property
    def conditions(self) -> dict[Dimension, list[str]]:
        """The dimensions that this entry gives, with their patterns."""
        return {each: patterns for each in self.dimensions if (patterns := getattr(self, each.key))}

    def patterns(self, dimension: Dimension) -> list[str]:
        return self.conditions.get(dimension, [])

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        titles = list(
            dict.fromkeys(self.dimensions[each] for each in self.conditions if not each.of_any_target)
        )
        if len(titles) > 1:
            raise ValueError(
                f"no action is on both {titles[0]} and {titles[1]}, so this never applies. Split it in two"
            )
        return self


class Rule(Scope):
    """Who may do what, and where."""

    effect: Annotated[Effect, lowered] = Field(
        description="`deny`, `dry_run`, `approve` or `auto`. Required."
    )


class Limit(Scope):
    """Bounds on how things would stand after a write. Going past any one of them is enough."""

    effect: Restriction = Field("deny", description="`deny` (the default), `dry_run` or `approve`.")

    known_bounds: ClassVar[Sequence[Bound]] = ()  # Set by `policy_model`, which also adds a field for each.

    @property
    def bounds(self) -> dict[Bound, int]:
        """The bounds that this entry gives, with their values."""
        return {each: value for each in self.known_bounds if (value := getattr(self, each.key)) is not None}

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not self.bounds:
            raise ValueError("give at least one bound, such as max_replicas")
        return self


class Cooldown(Scope):
    """Holds back a write when the same action was started on the same target a short while ago."""

    effect: Restriction = Field("approve", description="`approve` (the default), `dry_run` or `deny`.")
    minutes: Minutes = Field(description="How long ago, up to 1440. Required.")


class Freeze(Scope):
    """A time without changes, by the wall clock of its zone. It is on while all of its keys hold."""

    effect: Restriction = Field("deny", description="`deny` (the default), `dry_run` or `approve`.")
    timezone: ZoneInfo = Field(description="Such as `Europe/Berlin` or `UTC`. Required.")
    days: Some[Annotated[Day, BeforeValidator(lambda day: str(day).lower()[:3])]] = Field(
        [], description="`mon` to `sun`. Hours that pass midnight belong to the day on which they begin."
    )
    hours: Annotated[tuple[time, time] | None, BeforeValidator(_hours)] = Field(
        None, description="Such as `17:00-09:00`."
    )
    start: NaiveDatetime | None = Field(None, alias="from", description="Such as `2030-12-24 12:00`.")
    until: NaiveDatetime | None = Field(None, description="The first moment after it. A bare date is 00:00.")

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.start and self.until and self.until <= self.start:
            raise ValueError("`until` must be later than `from`")
        return self

    def is_on(self, now: datetime) -> bool:
        local = now.astimezone(self.timezone).replace(tzinfo=None)
        if (self.start and local < self.start) or (self.until and local >= self.until):
            return False
        begins, ends = self.hours or (time(), time())
        began = local.date() - timedelta(days=local.time() < begins)
        over = datetime.combine(began + timedelta(days=ends <= begins), ends)
        return local < over and (not self.days or DAYS[began.weekday()] in self.days)


class Budget(Section):
    """Once it is used up, writes wait for a person."""

    writes_per_hour: NonNegativeInt = Field(
        description="Unattended writes in any 60 minutes, over all targets."
    )


class Pause(Section):
    """While writes keep going wrong, the next ones wait for a person."""

    failures: PositiveInt = Field(description="Writes that failed, are in doubt or turned out unhealthy.")
    minutes: Minutes = Field(description="How far back they are counted, up to 1440.")


class ReadRule(Scope):
    """Denies the reads that it matches. Every other read is allowed."""

    actions: Some[ReadName] = Field([], description="Names of reads, with wildcards.")


class Policy(Section):
    default: Annotated[Effect, lowered] = Field(description="The effect where no rule applies. Required.")
    rules: list[Rule] = []
    limits: list[Limit] = []
    cooldowns: list[Cooldown] = []
    freezes: list[Freeze] = []
    budget: Budget | None = None
    pause: Pause | None = None
    reads: list[ReadRule] = []

    targets: ClassVar[Mapping[str, TargetPolicy]] = {}  # by action name; set by `policy_model`


def policy_model(targets: Mapping[str, TargetPolicy]) -> type[Policy]:
    """`Policy`, with the keys that these targets add to its entries. `targets` is by action name."""
    distinct = list(dict.fromkeys(targets.values()))
    for_writes = {dimension: target.title for target in distinct for dimension in target.dimensions}
    for_reads = {dimension: title for dimension, title in for_writes.items() if not dimension.writes_only}
    bounds = [bound for target in distinct for bound in target.bounds]
    _check_keys(
        [each.key for target in distinct for each in target.dimensions] + [each.key for each in bounds]
    )

    limit = _with_dimensions(
        Limit,
        for_writes,
        **{each.key: (each.value | None, Field(None, description=each.description)) for each in bounds},
    )
    limit.known_bounds = bounds
    model = create_model(
        "Policy",
        __base__=Policy,
        rules=_list_of(_with_dimensions(Rule, for_writes)),
        limits=_list_of(limit),
        cooldowns=_list_of(_with_dimensions(Cooldown, for_writes)),
        freezes=_list_of(_with_dimensions(Freeze, for_writes)),
        reads=_list_of(_with_dimensions(ReadRule, for_reads)),
    )
    model.targets = targets
    return model


def _check_keys(added: list[str]) -> None:
    entries = (Rule, Limit, Cooldown, Freeze, ReadRule)
    own = {field.alias or name for entry in entries for name, field in entry.model_fields.items()}
    for key in added:
        if key in own or added.count(key) > 1:
            raise ValueError(f"The policy already has the key {key!r}. Choose another.")


def _with_dimensions(entry: type[S], dimensions: Mapping[Dimension, str], **more: Any) -> type[S]:
    some: Any = Some
    fields: dict[str, Any] = {
        each.key: (some[each.item], Field([], description=each.description)) for each in dimensions
    }
    model = create_model(entry.__name__, __base__=entry, __doc__=entry.__doc__, **fields, **more)
    model.dimensions = dimensions
    return model


def _list_of(entry: type[Scope]) -> Any:
    return GenericAlias(list, entry), []
