"""Restarts an Argo Rollout as `kubectl argo rollouts restart` does. A new template would start a canary."""

from datetime import UTC, datetime

from interlock_contracts.actions.kubernetes import RESTART, OnWorkload
from interlock_contracts.markdown import counted
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Owner
from interlock_executor.domain.handler import Approved, Health, Landed
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.kinds import Object, pod_template
from interlock_executor.targets.kubernetes.writes import budgets
from interlock_executor.targets.kubernetes.writes.base import fingerprint, needs, title
from interlock_executor.targets.kubernetes.writes.owners import possible_operator
from interlock_executor.targets.kubernetes.writes.patching import Edit
from interlock_executor.targets.kubernetes.writes.workloads import Restart, WorkloadHandler


def _to_the_second(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class _RestartRollout(WorkloadHandler[OnWorkload]):
    write = RESTART
    aspect = "restart"
    serves_rollouts = True

    async def owner(self, cluster: Cluster, obj: Object, edit: Edit) -> Owner | None:
        return possible_operator(obj)  # Argo CD and Flux leave alone a field that is not in Git.

    def values(self, args: OnWorkload, obj: Object) -> JsonObject:
        return {"pod template": fingerprint(pod_template(obj))}

    async def edit(self, cluster: Cluster, args: OnWorkload, obj: Object) -> Edit:
        spec = obj["spec"]
        warnings = ["Argo Rollouts evicts each pod before it starts another."]
        if spec["replicas"] < 2:
            warnings = [
                "It has a single replica: it will be down while that pod is replaced."
                if spec["replicas"]
                else "It has no replicas, so no pod is replaced."
            ]
        covering = budgets.covering(await budgets.budgets_in(cluster, args.namespace), spec["template"])
        return Edit(
            summary=f"Restart {title(obj)}, replacing its {counted(spec['replicas'], 'pod')}.",
            patch={"spec": {"restartAt": _to_the_second(datetime.now(UTC))}},  # its schema demands a time
            changes=[
                Change(path="spec.restartAt", before=spec.get("restartAt"), after="the time of this restart")
            ],
            after={},
            warnings=[*warnings, *(f"{budgets.described(each)}." for each in covering)],
        )

    async def patch_for(self, cluster: Cluster, action: Approved[OnWorkload], obj: Object) -> Object:
        patch = await super().patch_for(cluster, action, obj)
        return patch | {"spec": {"restartAt": _to_the_second(action.started_at)}}

    def reverted(self, action: Approved[OnWorkload], obj: Object) -> str | None:
        undone = (obj["spec"].get("restartAt") or "") < _to_the_second(action.started_at)
        return "`restartAt` is no longer the time of this restart" if undone else None


class RestartAnyKind(Restart):
    """The handler of `k8s.restart`: the two ways to restart share nothing but their arguments."""

    serves_rollouts = True
    permissions = Restart.permissions + needs("patch", "Rollout")

    def __init__(self, clusters: Clusters) -> None:
        super().__init__(clusters)
        self._rollouts, self._others = _RestartRollout(clusters), Restart(clusters)

    def _for(self, args: OnWorkload) -> WorkloadHandler[OnWorkload]:
        return self._rollouts if args.kind == "Rollout" else self._others

    async def assess(self, args: OnWorkload) -> Assessment:
        return await self._for(args).assess(args)

    async def apply(self, action: Approved[OnWorkload]) -> None:
        await self._for(action.args).apply(action)

    async def landed(self, action: Approved[OnWorkload]) -> Landed:
        return await self._for(action.args).landed(action)

    async def verify(self, action: Approved[OnWorkload]) -> Health:
        return await self._for(action.args).verify(action)
