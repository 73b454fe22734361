"""The policy on reads. A read that names a denied resource is refused; a wider one has it withheld."""

from collections.abc import Sequence

from interlock_contracts.markdown import code
from interlock_executor.domain.assessment import Resource
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.policy.matching import NOBODY, binds, concerns, verdict_of
from interlock_executor.domain.policy.model import Policy, ReadRule
from interlock_executor.domain.policy.targets import Dimension, Unspecified
from interlock_executor.domain.policy.verdict import Verdict


class ReadAccess:
    """What these authors may see through one read."""

    def __init__(self, policy: Policy, read: str, authors: list[Identity]) -> None:
        self.policy = policy
        self._read = read
        self._rules = [
            rule
            for rule in policy.reads
            if concerns(rule, read) and any(binds(rule, author) for author in authors or [NOBODY])
        ]

    @property
    def restricted(self) -> bool:
        return bool(self._rules)

    def restricts(self, dimension: Dimension) -> bool:
        return any(dimension in rule.conditions for rule in self._rules)

    def allows(self, resource: Resource) -> bool:
        return not any(_denies(rule, resource) for rule in self._rules)

    def denial(self, touched: Sequence[Resource]) -> Verdict | None:
        """Why the read may not run, or None if it may."""
        for rule in self._rules:
            for resource in touched or [Resource()]:
                if _denies(rule, resource):
                    advice = next((gap.advice for gap in _unspecified(rule, resource) if gap.advice), None)
                    finding = advice or f"The policy does not allow {code(self._read)} there"
                    return verdict_of(rule, "deny", finding)
        return None


def _denies(rule: ReadRule, resource: Resource) -> bool:
    conditions = rule.conditions
    if len(conditions) == 1 and any(not gap.denies_alone for gap in _unspecified(rule, resource)):
        return False
    return all(dimension.hides(patterns, resource) for dimension, patterns in conditions.items())


def _unspecified(rule: ReadRule, resource: Resource) -> list[Unspecified]:
    values = (resource.get(dimension.attribute) for dimension in rule.conditions)
    return [value for value in values if isinstance(value, Unspecified)]
