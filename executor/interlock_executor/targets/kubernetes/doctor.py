"""Asks a cluster whether Interlock's account has each permission that it needs."""

import asyncio
from collections import defaultdict

from pydantic_core import from_json, to_json

from interlock_executor.domain.errors import TargetError
from interlock_executor.domain.finding import Finding, fault, ok, warning
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.kinds import RESOURCES
from interlock_executor.targets.kubernetes.permissions import READING, Need, needed
from interlock_executor.targets.target import Checkup

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_AT_ONCE = 16
_GRANT = "Apply what `interlock rbac` prints"


async def examine(clusters: Clusters, checkup: Checkup) -> list[Finding]:
    found = await asyncio.gather(
        *(examine_cluster(clusters.pick(name), checkup) for name in clusters.indexes)
    )
    return [finding for findings in found for finding in findings]


async def examine_cluster(cluster: Cluster, checkup: Checkup) -> list[Finding]:
    part = f"kubernetes:{cluster.name}"
    needs = needed(cluster.name, cluster.namespaces, checkup.policy, checkup.handlers)
    try:
        version = await cluster.version()
        await cluster.discovery.refresh()
        absent = {RESOURCES[kind].plural for kind in RESOURCES if not cluster.discovery.serves(kind)}
        needs = {need: why for need, why in needs.items() if need.resource not in absent}
        lacking = await _lacking(cluster, list(needs))
    except TargetError as error:
        cure = f"Check that its API server is up, and the credentials under `clusters.{cluster.name}`."
        return [fault(part, str(error), cure)]
    if not lacking:
        return [ok(part, f"Kubernetes {version}, with all {len(needs)} permissions that it needs.")]

    reads = [need for need in lacking if needs[need] == [READING]]
    # An account that is given namespaces is often not meant to see nodes and volumes.
    beyond = [need for need in reads if cluster.namespaces and need.scope is None]
    findings = []
    if beyond:
        cure = f"{_GRANT}, or do without answers about them."
        findings.append(warning(part, f"The account cannot {_listed(beyond)}.", cure))
    if unread := [need for need in reads if need not in beyond]:
        cure = f"{_GRANT}, or list the account's `namespaces` under `clusters.{cluster.name}`."
        findings.append(fault(part, f"The account cannot {_listed(unread)}.", cure))
    if unwritten := [need for need in lacking if need not in reads]:
        actions = ", ".join(sorted({action for need in unwritten for action in needs[need]}))
        detail = f"The policy allows {actions}, but the account cannot {_listed(unwritten)}."
        findings.append(fault(part, detail, f"{_GRANT}, or deny these in the policy."))
    return findings


async def _lacking(cluster: Cluster, needs: list[Need]) -> list[Need]:
    """One review each: a review of all rules at once is incomplete under a cloud's authorizer."""
    room = asyncio.Semaphore(_AT_ONCE)

    async def allowed(need: Need) -> bool:
        resource, _, subresource = need.resource.partition("/")
        asked = need._asdict() | {"namespace": need.scope, "resource": resource, "subresource": subresource}
        del asked["scope"]
        async with (
            room,
            cluster.connection.request(
                "POST",
                _REVIEWS,
                None,
                query={"dryRun": "All"},
                body=to_json({"spec": {"resourceAttributes": asked}}),
                headers={"Content-Type": "application/json"},
            ) as response,
        ):
            return bool(from_json(await response.read())["status"]["allowed"])

    answers = await asyncio.gather(*map(allowed, needs))
    return [need for need, answer in zip(needs, answers, strict=True) if not answer]


def _listed(needs: list[Need]) -> str:
    """Such as "get/list pods, services in payments; patch nodes"."""
    verbs = defaultdict(list)
    for need in needs:
        verbs[need.scope, need.resource].append(need.verb)
    resources = defaultdict(list)
    for (scope, resource), its_verbs in verbs.items():
        resources["/".join(its_verbs), f" in {scope}" if scope else ""].append(resource)
    return "; ".join(f"{verb} {', '.join(names)}{place}" for (verb, place), names in resources.items())
