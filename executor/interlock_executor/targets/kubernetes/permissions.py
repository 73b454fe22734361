"""What a cluster's account needs: every read, and each write where the policy could let it happen."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from interlock_contracts.actions.kubernetes import OnNode
from interlock_executor.domain.handler import Handler
from interlock_executor.domain.policy.matching import could_allow, rules_about
from interlock_executor.domain.policy.model import Policy
from interlock_executor.domain.policy.targets import matches
from interlock_executor.targets.kubernetes.index import WATCHED
from interlock_executor.targets.kubernetes.kinds import GITOPS, RESOURCES
from interlock_executor.targets.kubernetes.policy import CLUSTERS, NAMESPACES
from interlock_executor.targets.kubernetes.writes.base import ClusterHandler, Permission, needs

READING = "reads"

Scope = str | None  # a namespace, or the whole cluster

_READS = (
    *needs("get list", *RESOURCES),
    *needs("watch", *WATCHED),
    Permission("", "pods/log", ("get",)),
    *(Permission(*resource, ("list",)) for resource in GITOPS.values()),
)
# Argo CD and Flux keep their objects in namespaces of their own.
_UNSCOPED = {resource.plural for resource in RESOURCES.values() if not resource.namespaced} | {
    resource.plural for resource in GITOPS.values()
}


class Need(NamedTuple):
    scope: Scope
    group: str
    resource: str
    verb: str


def needed(
    cluster: str,
    namespaces: Sequence[str],
    policy: Policy | None,
    handlers: Iterable[type[Handler[Any]]],
    custom_kinds: Iterable[str] = (),
) -> dict[Need, list[str]]:
    """Each permission, with the writes that need it, or READING. With no policy, only to read.

    A custom kind is named as `plural.group`.
    """
    given: list[Scope] = [*namespaces] or [None]
    # An account that is given namespaces never asks for them.
    reads = [each for each in _READS if not (namespaces and each.resource == "namespaces")]
    for plural, _, group in (kind.partition(".") for kind in custom_kinds):
        reads.append(Permission(group, plural, ("list",)))
    reading = {need: [READING] for need in _spread(reads, given)}
    if policy is None:
        return reading
    writing: dict[Need, list[str]] = {}
    for handler in (each for each in handlers if issubclass(each, ClusterHandler)):
        for need in dict.fromkeys(_to_write(handler, cluster, given, policy)):
            if need not in reading and need._replace(scope=None) not in reading:
                writing.setdefault(need, []).append(handler.write.name)
    return reading | writing


def _spread(permissions: Sequence[Permission], scopes: list[Scope]) -> Iterator[Need]:
    for scope in scopes:
        for group, resource, verbs in permissions:
            for verb in verbs:
                yield Need(None if resource in _UNSCOPED else scope, group, resource, verb)


def _to_write(
    handler: type[ClusterHandler[Any]], cluster: str, given: list[Scope], policy: Policy
) -> Iterable[Need]:
    """A preview is a server-side dry run and needs the same verb. So only a denied write needs nothing."""
    rules = [
        rule for rule in rules_about(handler.write.name, policy) if matches(rule.patterns(CLUSTERS), cluster)
    ]

    def possible_in(namespace: Scope) -> bool:
        there = [rule for rule in rules if matches(rule.patterns(NAMESPACES), namespace)]
        return could_allow(there, policy, {CLUSTERS, NAMESPACES})

    if issubclass(handler.write.arguments, OnNode):
        # A drain evicts in every namespace, but is not given one that the policy denies.
        everywhere = _spread(handler.permissions, given if possible_in(None) else [])
        return [need for need in everywhere if possible_in(need.scope)]
    if given != [None] or possible_in(None):
        return _spread(handler.permissions, list(filter(possible_in, given)))
    named = sorted({name for rule in rules if rule.effect != "deny" for name in rule.patterns(NAMESPACES)})
    allowed: list[Scope] = [name for name in named if possible_in(name)]
    # RBAC has no wildcards in namespaces.
    wild = any(set(str(name)) & set("*?[") for name in allowed)
    return _spread(handler.permissions, [None] if wild else allowed)
