"""What each read of a cluster touches, and how denied namespaces are left out of its result."""

from collections import Counter

from interlock_contracts.actions.candidates import Candidates
from interlock_contracts.actions.inventory import Environment, Found, Inventory
from interlock_contracts.actions.kubernetes import (
    ClusterInfo,
    Describe,
    Description,
    Event,
    EventList,
    InCluster,
    Listing,
    Row,
)
from interlock_executor.domain.assessment import Resource
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.domain.policy.targets import ANY, Unspecified
from interlock_executor.targets.kubernetes.policy import NAMESPACES, POLICY

_OUTSIDE_NAMESPACES = ("Namespace", "Node", "PersistentVolume")
_ANY_NAMESPACE = Unspecified(advice="Some namespaces may not be read, so name the namespace or the kind")


def named_place(args: InCluster) -> list[Resource]:
    """Without a namespace this matches no rule on namespaces, so the read must withhold denied items."""
    return [POLICY.resource_of(dict(args))]


def described_place(args: Describe) -> list[Resource]:
    """A name without a namespace may be found in any, and one object cannot be partly withheld."""
    if args.namespace or args.kind in _OUTSIDE_NAMESPACES:
        return named_place(args)
    return [Resource(cluster=args.cluster or ANY, namespace=_ANY_NAMESPACE)]


def _allows(access: ReadAccess, cluster: str | None, item: Row | Event | Found) -> bool:
    namespace = item.name if item.kind == "Namespace" else item.namespace
    return access.allows(Resource(cluster=cluster or ANY, namespace=namespace))


def listing(result: Listing, access: ReadAccess) -> Listing:
    rows = [row for row in result.rows if _allows(access, result.cluster, row)]
    total = result.total - len(result.rows) + len(rows)
    hidden_unhealthy = sum(not row.healthy for row in result.rows) - sum(not row.healthy for row in rows)
    hidden = Counter(row.status for row in result.rows) - Counter(row.status for row in rows)
    return result.model_copy(
        update={
            "rows": rows,
            "total": total,
            "unhealthy": result.unhealthy - hidden_unhealthy,
            "statuses": {} if result.cut else dict(Counter(result.statuses) - hidden),
        }
    )


def description(result: Description, access: ReadAccess) -> Description:
    if result.row.kind == "Node" and access.restricts(NAMESPACES):
        # A node's pods come from every namespace, and the result does not say which.
        return result.model_copy(update={"pods": [], "cut": True})
    related = [row for row in result.related if _allows(access, result.cluster, row)]
    return result.model_copy(update={"related": related})


def events(result: EventList, access: ReadAccess) -> EventList:
    shown = [event for event in result.events if _allows(access, None, event)]
    return result.model_copy(
        update={"events": shown, "total": result.total - len(result.events) + len(shown)}
    )


def cluster_info(result: ClusterInfo, access: ReadAccess) -> ClusterInfo:
    names = [
        name for name in result.namespaces if access.allows(Resource(cluster=result.cluster, namespace=name))
    ]
    total = result.total_namespaces - len(result.namespaces) + len(names)
    return result.model_copy(update={"namespaces": names, "total_namespaces": total})


def candidates(result: Candidates, access: ReadAccess) -> Candidates:
    objects = [found for found in result.objects if _allows(access, found.cluster, found)]
    return Candidates(objects=objects, cut=result.cut or len(objects) < len(result.objects))


def inventory(result: Inventory, access: ReadAccess) -> Inventory:
    def without_denied_places(environment: Environment) -> Environment:
        # Its name stays, so that a ticket for this environment is never taken to mean another.
        places = [place for place in environment.places if access.allows(Resource(**dict(place)))]
        return environment.model_copy(update={"places": places})

    objects = [found for found in result.objects if _allows(access, found.cluster, found)]
    hidden = {found.name for found in result.objects if not _allows(access, found.cluster, found)}
    return result.model_copy(
        update={
            "objects": objects,
            "environments": [without_denied_places(each) for each in result.environments],
            # A name must not look unique just because another object of that name is hidden.
            "cut": result.cut or any(found.name in hidden for found in objects),
        }
    )
