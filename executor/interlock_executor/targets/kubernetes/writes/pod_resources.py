"""The requests and limits of a pod that does not exist yet, as the API server would count them."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from interlock_contracts.values import JsonObject
from interlock_executor.targets.kubernetes.kinds import Object

Amounts = dict[str, Decimal]


class Resources(NamedTuple):
    requests: Amounts
    limits: Amounts


def amount(quantity: str) -> Decimal:
    from kubernetes.utils import parse_quantity  # Slow to import, so kept off the start of the process.

    exact = parse_quantity(quantity)
    return Decimal(math.ceil(exact * 1000)) / 1000  # the API server rounds up likewise


def amounts(quantities: Object | None) -> Amounts:
    return {name: amount(quantity) for name, quantity in (quantities or {}).items()}


def comparable(quantities: Mapping[str, str | None]) -> JsonObject:
    """In bytes and cores, since `0.5` comes back as `500m`."""
    return {name: quantity and f"{amount(quantity):f}" for name, quantity in quantities.items()}


def shown(resource: str, value: Decimal) -> str:
    if "memory" in resource or "storage" in resource:
        for unit, size in ("Gi", 2**30), ("Mi", 2**20):
            if value and not value % size:
                return f"{value // size}{unit}"
    return f"{value.normalize():f}"


def of_containers(spec: Object, defaults: list[Object]) -> dict[str, Resources]:
    """By name. `defaults` are the LimitRanges' entries for containers."""
    found = {}
    for container in spec["containers"] + spec.get("initContainers", []):
        given = container.get("resources", {})
        limits = amounts(given.get("limits"))
        requests = limits | amounts(given.get("requests"))
        for entry in defaults:
            limits = amounts(entry.get("default")) | limits
            requests = amounts(entry.get("defaultRequest")) | requests
        found[container["name"]] = Resources(requests, limits)
    return found


def of_pod(spec: Object, defaults: list[Object]) -> Resources:
    containers, own = of_containers(spec, defaults), spec.get("resources", {})
    requests = _total(spec, {name: each.requests for name, each in containers.items()})
    limits = _total(spec, {name: each.limits for name, each in containers.items()})
    own_limits = amounts(own.get("limits"))
    return Resources(own_limits | requests | amounts(own.get("requests")), limits | own_limits)


def _total(spec: Object, by_container: dict[str, Amounts]) -> Amounts:
    """The most that is needed at one time: init containers run in turn, and sidecars stay."""
    total = {}
    for resource in {resource for each in by_container.values() for resource in each}:
        peak = staying = Decimal(0)
        for container in spec.get("initContainers", []):
            needed = staying + by_container[container["name"]].get(resource, 0)
            peak = max(peak, needed)
            if container.get("restartPolicy") == "Always":
                staying = needed
        staying += sum(by_container[each["name"]].get(resource, 0) for each in spec["containers"])
        total[resource] = max(peak, staying)
    return total
