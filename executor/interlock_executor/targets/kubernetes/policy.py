"""What the policy can say about a cluster."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from interlock_contracts.actions.configuration import SET_ENV
from interlock_contracts.actions.kubernetes import DELETE_POD
from interlock_contracts.markdown import code, counted
from interlock_executor.domain.assessment import Facts, Resource
from interlock_executor.domain.policy.model import lowered
from interlock_executor.domain.policy.targets import ANY, Bound, Dimension, Estimate, SideEffect, TargetPolicy
from interlock_executor.domain.policy.verdict import Proposal

UNBOUNDED = sys.maxsize  # the memory of a container whose limit is taken away

_NamePattern = Annotated[str, Field(pattern=r"^[a-z0-9.*?\[\]!-]+$"), lowered]

CLUSTERS = Dimension("clusters", "cluster", "Cluster names, with wildcards.")
NAMESPACES = Dimension("namespaces", "namespace", "Namespaces, with wildcards.", _NamePattern)
NAMES = Dimension(
    "names",
    "name",
    "Workloads, CronJobs, ConfigMaps or nodes, with wildcards. A pod goes by its workload. Writes only.",
    _NamePattern,
    writes_only=True,
)


def memory_size(quantity: object) -> int:
    """The bytes in a quantity as Kubernetes writes it."""
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kKMGT])(i?)B?)?", str(quantity))):
        raise ValueError("give a size such as 512Mi or 4Gi")
    power = " KMGT".index((parts[2] or " ").upper())
    return int(float(parts[1]) * (1024 if parts[3] else 1000) ** power)


def _too_few_replicas(bound: int, write: Proposal, _: Sequence[Proposal]) -> str | None:
    """Under an autoscaler, `fewest_replicas` is its minimum and `replicas` is its maximum."""
    fewest = write.facts.get("fewest_replicas")
    fewest = write.facts.get("replicas") if fewest is None else fewest
    if fewest is None or fewest >= bound:
        return None
    return f"{counted(fewest, 'replica')} is under the limit of {bound}"


def _too_many_replicas(bound: int, write: Proposal, _: Sequence[Proposal]) -> str | None:
    replicas = write.facts.get("replicas") or 0
    return f"{replicas} replicas is over the limit of {bound}" if replicas > bound else None


def _too_much_memory(bound: int, write: Proposal, _: Sequence[Proposal]) -> str | None:
    size = write.facts.get("memory_bytes") or 0
    asked = "Any amount" if size == UNBOUNDED else f"{size / 2**20:.0f}Mi"
    return f"{asked} of memory is over the limit of {bound / 2**20:.0f}Mi" if size > bound else None


def _too_many_cordoned(bound: int, write: Proposal, before: Sequence[Proposal]) -> str | None:
    """Nodes add up over a plan. Otherwise two small steps would pass where one large step does not."""
    if not (cordoned := write.facts.get("cordoned_nodes")):
        return None
    by_earlier_steps = {
        step.resource.get("name")
        for step in before
        if step.facts.get("cordoned_nodes") and step.resource.get("cluster") == write.resource.get("cluster")
    }
    count = len(by_earlier_steps.union(cordoned))
    return f"{count} cordoned nodes is over the limit of {bound}" if count > bound else None


_MAX_CORDONED = Bound("max_cordoned_nodes", "The most cordoned nodes in a cluster.", _too_many_cordoned)


class _KubernetesPolicy(TargetPolicy):
    def resource_of(self, args: Mapping[str, Any]) -> Resource:
        namespace = args.get("name" if args.get("kind") == "Namespace" else "namespace")
        name = args.get("name") or args.get("node")
        return Resource(cluster=args.get("cluster") or ANY, namespace=namespace, name=name)

    def describe(self, resource: Resource) -> str:
        return code("/".join(filter(None, map(resource.get, ("namespace", "name")))) or resource.id)

    def side_effects(self, proposal: Proposal) -> Iterator[SideEffect]:
        for namespace, pod, known_as in proposal.facts.get("evicted_pods") or []:
            resource = Resource(cluster=proposal.resource.get("cluster"), namespace=namespace, name=known_as)
            yield SideEffect(f"{namespace}/{pod}", resource, DELETE_POD.name)
        for name in proposal.facts.get("configured") or []:  # the workloads that use a ConfigMap
            yield SideEffect(name, proposal.resource.model_copy(update={"name": name}), SET_ENV.name)

    def estimate(self, args: Mapping[str, Any]) -> Estimate:
        given = (args.get(name, "none") for name in ("memory_limit", "memory_request"))
        memory = max((memory_size(size) for size in given if size != "none"), default=None)
        facts = Facts(
            replicas=args.get("replicas", args.get("max_replicas", args.get("min_replicas"))),
            fewest_replicas=args.get("min_replicas"),
            memory_bytes=UNBOUNDED if args.get("memory_limit") == "none" else memory,
        )
        if "namespace" in args:
            return Estimate(facts, caveats=["a controller that owns it"])
        return Estimate(facts, unknown=[_MAX_CORDONED])


POLICY = _KubernetesPolicy(
    title="Kubernetes",
    dimensions=(CLUSTERS, NAMESPACES, NAMES),
    bounds=(
        Bound("min_replicas", "The fewest replicas, also as an HPA's bound.", _too_few_replicas),
        Bound("max_replicas", "The most replicas, also as an HPA's bound.", _too_many_replicas),
        Bound(
            "max_memory",
            "The most memory for a container, such as `4Gi`.",
            _too_much_memory,
            Annotated[int, BeforeValidator(memory_size)],
        ),
        _MAX_CORDONED,
    ),
    default_rules="- name: protect-kube-system\n  namespaces: [kube-system]\n  effect: deny\n",
)
