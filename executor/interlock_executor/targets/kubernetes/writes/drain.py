"""Cordon a node, then evict the pods that the preview showed, and no others.

Each step is safe to repeat, so a drain that was cut short is resumed. Its basis is the node alone: its own
progress must not make it stale.
"""

import asyncio
import time
from dataclasses import replace
from typing import NamedTuple, Self, cast

from interlock_contracts.actions.kubernetes import DRAIN, OnNode
from interlock_contracts.markdown import code, counted, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change
from interlock_executor.domain.errors import (
    NotFound,
    PartlyApplied,
    Refused,
    TargetError,
    Unavailable,
    Uncertain,
)
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Conflict, Disruptive
from interlock_executor.targets.kubernetes.health import pod_is_healthy, pod_status, rollout
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes import admission, budgets, pods, verification
from interlock_executor.targets.kubernetes.writes.base import controller, overdue, title, try_dry_run
from interlock_executor.targets.kubernetes.writes.nodes import NodeHandler, is_cordoned
from interlock_executor.targets.kubernetes.writes.patching import Edit

EVICTION_TIMEOUT = 60  # for a budget that our own evictions have used up, or a webhook that says "later"
REASONS_SHOWN = 3
SHOWN = 250  # a kubelet's default limit is 110 pods


class Evictee(NamedTuple):
    namespace: str
    name: str
    uid: str

    @classmethod
    def of(cls, pod: Object) -> Self:
        return cls(pod["metadata"]["namespace"], pod["metadata"]["name"], pod["metadata"]["uid"])

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def _names(found: list[Object]) -> str:
    return listed(map(Evictee.of, found))


def _memo(action: Approved[OnNode], key: str) -> list[list[str]]:
    return cast(list[list[str]], action.assessment.memo[key])


async def _evictable(cluster: Cluster, node: str) -> list[Object]:
    """A DaemonSet's pod would come straight back, and a static one would not even stop."""
    return [
        pod
        async for pod in cluster.each("Pod", fields={"spec.nodeName": node})
        if not pods.is_mirror(pod) and (controller(pod) or {}).get("kind") != "DaemonSet"
    ]


async def _try_to_evict(cluster: Cluster, evictee: Evictee) -> TargetError | None:
    """Why the pod is still there, if it is. Raises if the cluster itself does not answer."""
    try:
        await cluster.evict(*evictee)
    except TargetError as error:
        pod = await cluster.get_or_none("Pod", evictee.namespace, evictee.name)
        if pod and Evictee.of(pod) == evictee and not verification.is_leaving(pod):
            return error
    return None


def _progress(action: Approved[OnNode], left: list[Evictee]) -> str:
    total = len(_memo(action, "pods"))
    return (
        f"The node {code(action.args.node)} is cordoned, and {total - len(left)} of {counted(total, 'pod')} "
        f"are evicted. Not evicted: {listed(left)}. Drain it again, or uncordon it."
    )


class Drain(NodeHandler):
    write = DRAIN
    permissions = NodeHandler.permissions + pods.PERMISSIONS + admission.PERMISSIONS

    def values(self, args: OnNode, obj: Object) -> JsonObject:
        return {}

    async def edit(self, cluster: Cluster, args: OnNode, obj: Object) -> Edit:
        # Not the path of a cordon, which a plan may well have as the step before.
        state = Change(path="node", before="cordoned" if is_cordoned(obj) else "open", after="drained")
        cordon = await super().edit(cluster, args, obj)
        return replace(
            cordon, summary=title(obj), changes=[state], undo=None if is_cordoned(obj) else cordon.undo
        )

    async def assess(self, args: OnNode) -> Assessment:
        cordon, cluster = await super().assess(args), self.clusters.pick(args.cluster)
        found = [pod for pod in await _evictable(cluster, args.node) if not verification.is_leaving(pod)]
        warnings, blocked = await _budget_warnings(cluster, found)
        well, alone = await _workloads(cluster, found)
        warnings += await _check_replacements(cluster, found)
        risks = {
            "No controller owns these, so they will not come back": _names(
                [p for p in found if not controller(p)]
            ),
            "These have a single replica, and are down until it has moved": listed(alone),
            "These lose what they hold in `emptyDir` volumes": _names(
                [p for p in found if pods.keeps_data(p)]
            ),
            "Pods in other namespaces are neither seen nor evicted. Interlock is given": listed(
                cluster.namespaces
            ),
        }
        warnings += [f"{risk}: {names}." for risk, names in risks.items() if names]
        if len(found) > SHOWN:
            warnings.append(f"Only the first {SHOWN} pods are listed.")
        if not found and cordon.preview.changes[0].before == "cordoned":
            warnings.append("This changes nothing: the node is drained already.")
        # Permission to evict is given by namespace.
        for evictee in {each.namespace: each for each in map(Evictee.of, found)}.values():
            try:
                warnings += await try_dry_run(cluster.evict(*evictee, dry_run=True))
            except (Disruptive, NotFound, Conflict):
                continue
            except Refused as refusal:
                warnings.append(f"As things stand, {code(evictee)} will stay. {refusal}")
        evictions = [
            Change(path=f"pods[{Evictee.of(pod)}]", before=pod_status(pod), after=None) for pod in found
        ]
        preview = {
            "summary": f"Drain {cordon.preview.summary}: cordon it, and evict {counted(len(found), 'pod')}.",
            "changes": cordon.preview.changes + evictions[:SHOWN],
            "warnings": cordon.preview.warnings + warnings,
        }
        memo = {"pods": [list(Evictee.of(pod)) for pod in found], "blocked": blocked, "well": well}
        evicted = [
            [
                *Evictee.of(pod)[:2],
                (await pods.known_as(cluster, pod, await pods.PodOwner.of(cluster, pod))).name,
            ]
            for pod in found
        ]
        return cordon.model_copy(
            update={
                "preview": cordon.preview.model_copy(update=preview),
                "facts": cordon.facts.model_copy(update={"evicted_pods": evicted}),
                "memo": cordon.memo | memo,
            }
        )

    async def apply(self, action: Approved[OnNode]) -> None:
        await super().apply(action)
        left = [Evictee(*each) for each in _memo(action, "pods")]
        try:
            left = await self._left(action)
            await self._evict(self.clusters.pick(action.args.cluster), action, left)
        except Refused as error:
            raise PartlyApplied(f"{_progress(action, left)} {error}") from error
        except (Unavailable, Uncertain) as error:  # Unavailable would claim that nothing was changed.
            raise Uncertain(f"{_progress(action, left)} {error}") from error

    async def _evict(self, cluster: Cluster, action: Approved[OnNode], left: list[Evictee]) -> None:
        """Takes each pod out of `left` as it goes. A pod that must stay does not hold up the others."""
        give_up_at = time.monotonic() + EVICTION_TIMEOUT
        hopeless = {Evictee(*each) for each in _memo(action, "blocked")}
        while left:
            refusals = []
            if not is_cordoned(await self.fetch(cluster, action.args)):
                raise Refused("Someone has uncordoned it meanwhile.")
            for evictee in list(left):
                if reason := await action.interrupted():
                    raise Refused(reason)
                if overdue(action):
                    raise Refused("The action's deadline passed.")
                if (refusal := await _try_to_evict(cluster, evictee)) is None:
                    left.remove(evictee)
                    continue
                refusals.append(str(refusal))
                if not isinstance(refusal, Disruptive | Conflict | Unavailable | Uncertain):
                    hopeless.add(evictee)
            if left and (hopeless.issuperset(left) or time.monotonic() > give_up_at):
                raise Refused(" ".join(list(dict.fromkeys(refusals))[:REASONS_SHOWN]))
            if left:
                await asyncio.sleep(1)

    async def _left(self, action: Approved[OnNode]) -> list[Evictee]:
        found = await _evictable(self.clusters.pick(action.args.cluster), action.args.node)
        staying = {Evictee.of(pod) for pod in found if not verification.is_leaving(pod)}
        return [evictee for each in _memo(action, "pods") if (evictee := Evictee(*each)) in staying]

    async def landed(self, action: Approved[OnNode]) -> Landed:
        cordoned = await super().landed(action)
        return Landed.NO if cordoned is Landed.YES and await self._left(action) else cordoned

    async def progress(self, action: Approved[OnNode]) -> str | None:
        began = await super().landed(action) is Landed.YES
        return _progress(action, await self._left(action)) if began else None

    def reverted(self, action: Approved[OnNode], obj: Object) -> str | None:
        return None if is_cordoned(obj) else "the node is no longer cordoned"

    async def settled(self, cluster: Cluster, action: Approved[OnNode], obj: Object) -> Health:
        found = await _evictable(cluster, action.args.node) if is_cordoned(obj) else []
        if late := [pod for pod in found if not verification.is_leaving(pod)]:
            return verification.unhealthy(
                f"These came after the preview, and remain: {_names(late)}. Drain it again."
            )
        if found:
            return verification.pending(f"Still terminating: {_names(found)}.")
        for owner in _memo(action, "well"):
            if workload := await pods.PodOwner(*owner).workload(cluster):
                health = await verification.workload_health(cluster, workload, action.started_at)
                if health.state != "healthy":
                    return health.model_copy(update={"detail": f"{title(workload)}: {health.detail}"})
        return Health(
            state="healthy", detail="The pods have left the node, and what was healthy is so again."
        )


async def _budget_warnings(cluster: Cluster, found: list[Object]) -> tuple[list[str], list[list[str]]]:
    """Also gives the pods whose budgets are spent before the drain begins."""
    warnings, blocked = [], []
    for namespace in sorted({pod["metadata"]["namespace"] for pod in found}):
        here = [pod for pod in found if pod["metadata"]["namespace"] == namespace]
        in_force = await budgets.budgets_in(cluster, namespace)
        for pod in here:
            budgets.check_evictable(in_force, pod)
        for budget in in_force:
            covered = [pod for pod in here if budgets.covering([budget], pod)]
            if covered and not budgets.allowed(budget):
                blocked += [list(Evictee.of(pod)) for pod in covered]
                warnings.append(f"{budgets.described(budget)}, so the drain may not evict {_names(covered)}.")
            elif len(covered) > budgets.allowed(budget):
                warnings.append(f"{budgets.described(budget)}, so these go in turn: {_names(covered)}.")
    return warnings, blocked


async def _check_replacements(cluster: Cluster, found: list[Object]) -> list[str]:
    """Refuses if a healthy pod could not be replaced. Returns a warning if the account may not look."""
    warnings = []
    for pod in {
        ref["uid"]: pod for pod in found if pod_is_healthy(pod) and (ref := controller(pod))
    }.values():
        owner = await pods.PodOwner.of(cluster, pod)
        if owner and (workload := await owner.workload(cluster)):
            try:
                warnings += await pods.check_replacement(cluster, workload)
            except Refused as refusal:
                raise Refused(f"{title(workload)} would lose a pod for good. {refusal}") from refusal
    return list(dict.fromkeys(warnings))


async def _workloads(cluster: Cluster, found: list[Object]) -> tuple[list[list[str]], list[str]]:
    """The pods' workloads that are healthy now and must be so after the drain; and those with one replica."""
    by_controller = {ref["uid"]: pod for pod in found if (ref := controller(pod))}
    sick = {(controller(pod) or {}).get("uid") for pod in found if not pod_is_healthy(pod)}
    well, alone = set(), set()
    for uid, pod in by_controller.items():
        owner = await pods.PodOwner.of(cluster, pod)
        if owner and (workload := await owner.workload(cluster)):
            if rollout(workload).complete and uid not in sick:
                well.add(owner)
            if rollout(workload).desired == 1:
                alone.add(f"{owner.namespace}/{owner.name}")
    return [list(owner) for owner in sorted(well)], sorted(alone)
