"""What each of these reads touches, and how what the policy denies is left out of its result."""

from typing import Any

from interlock_contracts.actions.questions import (
    CAPACITY,
    CERTIFICATES,
    COMPARE,
    SEARCH,
    Certificates,
    Comparison,
    Matches,
    Placed,
)
from interlock_executor.domain.assessment import Resource
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.domain.policy.targets import ANY
from interlock_executor.domain.reader import Reader, nothing_to_withhold
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.questions.capacity import capacity
from interlock_executor.targets.kubernetes.questions.certificates import certificates
from interlock_executor.targets.kubernetes.questions.compare import compare
from interlock_executor.targets.kubernetes.questions.search import search
from interlock_executor.targets.kubernetes.withholding import named_place


def _allows(access: ReadAccess, item: Placed) -> bool:
    return access.allows(Resource(cluster=item.cluster, namespace=item.namespace))


def _matches(result: Matches, access: ReadAccess) -> Matches:
    return result.model_copy(update={"matches": [each for each in result.matches if _allows(access, each)]})


def _certificates(result: Certificates, access: ReadAccess) -> Certificates:
    return result.model_copy(update={"certificates": [c for c in result.certificates if _allows(access, c)]})


def _comparison(result: Comparison, access: ReadAccess) -> Comparison:
    """It says that it is cut, or the rest would pass for "they match"."""
    kept = [w for w in result.workloads if all(_allows(access, each) for each in (*w.left, *w.right))]
    return result.model_copy(update={"workloads": kept, "cut": result.cut or kept != result.workloads})


READERS: list[Reader[Clusters, Any, Any]] = [
    Reader(SEARCH, search, touches=named_place, withhold=_matches),
    Reader(COMPARE, compare, touches=lambda _: [Resource(cluster=ANY)], withhold=_comparison),
    Reader(CAPACITY, capacity, touches=named_place, withhold=nothing_to_withhold),
    Reader(CERTIFICATES, certificates, touches=named_place, withhold=_certificates),
]
