"""What a target adds to the policy: the keys that entries can match on, and the bounds of `limits`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt

from interlock_contracts.markdown import code, listed
from interlock_executor.domain.assessment import Facts, Resource
from interlock_executor.domain.policy.verdict import Proposal, Verdict

Text = Annotated[str, Field(min_length=1)]


def matches(patterns: Sequence[str], name: str | None) -> bool:
    """True if the name matches one of these wildcard patterns, or if there are none."""
    return not patterns or (name is not None and any(fnmatchcase(name, pattern) for pattern in patterns))


@dataclass(frozen=True)
class Unspecified:
    """Stands for an attribute that the arguments left out. A rule on reads assumes that it matches."""

    advice: str | None = None  # shown in place of the usual denial
    denies_alone: bool = True  # If False, the rule must also match another attribute.


ANY = Unspecified()


@dataclass(frozen=True)
class Dimension:
    """A key of the policy's entries, such as `namespaces`, which lists patterns for one attribute.

    The three tests differ only for a resource that has many values, such as a set of keys.
    """

    key: str
    attribute: str  # of a `Resource`
    description: str  # for the reference in the docs
    item: Any = Text  # the pydantic type of one pattern
    writes_only: bool = False
    of_any_target: bool = False  # an entry may give it beside the keys of any target

    def overlaps(self, patterns: Sequence[str], resource: Resource) -> bool:
        """True if a write could touch anything that matches. That is enough to restrict it."""
        value = resource.get(self.attribute)
        return isinstance(value, str) and matches(patterns, value)

    def covers(self, patterns: Sequence[str], resource: Resource) -> bool:
        """True if everything that a write could touch matches. A rule needs that to allow it."""
        return self.overlaps(patterns, resource)

    def hides(self, patterns: Sequence[str], resource: Resource) -> bool:
        """True if a read names something that matches, or leaves this attribute unspecified."""
        return isinstance(resource.get(self.attribute), Unspecified) or self.overlaps(patterns, resource)

    def describe(self, patterns: Sequence[str]) -> str:
        return listed(patterns, "or")


RUNBOOKS = Dimension(
    "runbooks", "runbook", "Only for the steps of these runbooks, with wildcards.", of_any_target=True
)


@dataclass(frozen=True)
class Bound:
    """A key of the entries under `limits`, such as `max_replicas`."""

    key: str
    description: str  # for the reference in the docs
    # Takes the bound's value, the write and the earlier steps of its plan. Says how it is exceeded, if it is.
    excess: Callable[[int, Proposal, Sequence[Proposal]], str | None]
    value: Any = NonNegativeInt  # its pydantic type


@dataclass(frozen=True)
class Estimate:
    """What the arguments alone tell about a write, for `interlock policy explain`."""

    facts: Facts = field(default_factory=Facts)
    unknown: Sequence[Bound] = ()  # the bounds that need the live target
    caveats: Sequence[str] = ()  # what else the live target could show


@dataclass(frozen=True)
class SideEffect:
    """Something that a write changes beside its target."""

    label: str  # its name for a person
    resource: Resource
    action: str  # the write that would do only this


@dataclass(frozen=True)
class TargetPolicy:
    """A simple target needs only a title and its dimensions. Others override the methods."""

    title: str
    dimensions: tuple[Dimension, ...] = ()
    bounds: tuple[Bound, ...] = ()
    default_rules: str = ""  # YAML entries for `rules`, in force while there is no policy file

    def resource_of(self, args: Mapping[str, Any]) -> Resource:
        """What an action's arguments name, without asking the target."""
        return Resource(**{each.attribute: args.get(each.attribute) or ANY for each in self.dimensions})

    def describe(self, resource: Resource) -> str:
        """Its name in a verdict, as Markdown."""
        named = (resource.get(each.attribute) for each in self.dimensions)
        return code("/".join(value for value in named if isinstance(value, str)) or resource.id)

    def fixed_verdicts(self, proposal: Proposal) -> Iterable[Verdict]:
        """The verdicts that hold whatever the policy file says."""
        return ()

    def side_effects(self, proposal: Proposal) -> Iterable[SideEffect]:
        """If a rule protects one of these, the write needs approval and its preview says so."""
        return ()

    def estimate(self, args: Mapping[str, Any]) -> Estimate:
        return Estimate()
