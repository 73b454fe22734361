"""Writes to a workload: its replica count, its autoscaler's bounds, and a restart."""

from dataclasses import replace
from typing import ClassVar, TypeVar, cast

from interlock_contracts.actions.kubernetes import (
    RESTART,
    SCALE,
    SET_AUTOSCALER,
    OnWorkload,
    Scale,
    SetAutoscaler,
)
from interlock_contracts.markdown import code, counted, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Assessment, Change, Facts, Owner
from interlock_executor.domain.errors import Ambiguous, NotFound, Refused
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.targets.kubernetes import argo
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.health import rollout
from interlock_executor.targets.kubernetes.kinds import WORKLOADS, Object
from interlock_executor.targets.kubernetes.writes import admission, budgets, verification
from interlock_executor.targets.kubernetes.writes.base import (
    annotations,
    fingerprint,
    needs,
    resource_of,
    title,
)
from interlock_executor.targets.kubernetes.writes.owners import autoscalers, possible_operator, scale_owner
from interlock_executor.targets.kubernetes.writes.patching import Edit, PatchHandler, request, stamp

W = TypeVar("W", bound=OnWorkload)

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
_LINEAGE = "interlock.dev/template"
_HPA = "HorizontalPodAutoscaler"


class WorkloadHandler(PatchHandler[W]):
    serves_rollouts: ClassVar[bool] = False

    async def resolve(self, args: W) -> W:
        cluster, workload = await self.clusters.application(
            args.cluster, args.kind, args.namespace, args.name
        )
        if workload["kind"] == "Rollout" and not self.serves_rollouts:
            raise argo.unsupported(args.name)
        return self.complete(
            args.model_copy(update={"cluster": cluster.name, "kind": workload["kind"]}), workload
        )

    def complete(self, args: W, workload: Object) -> W:
        return args

    async def assess(self, args: W) -> Assessment:
        if args.kind == "Deployment":
            await argo.check_not_a_template(
                self.clusters.indexes.one(args.cluster), args.namespace, args.name
            )
        return await super().assess(args)

    async def fetch(self, cluster: Cluster, args: W) -> Object:
        return await argo.completed(cluster, await cluster.get(str(args.kind), args.namespace, args.name))

    async def settled(self, cluster: Cluster, action: Approved[W], obj: Object) -> Health:
        return await verification.workload_health(cluster, obj, action.started_at)


class SetReplicas(WorkloadHandler[Scale]):
    write = SCALE
    aspect = "replicas"
    serves_rollouts = True
    permissions = (
        *needs("patch", "Deployment", "StatefulSet", "Rollout"),
        *needs("list", _HPA),
        *verification.PERMISSIONS,
        *budgets.PERMISSIONS,
        *admission.PERMISSIONS,
    )

    def values(self, args: Scale, obj: Object) -> JsonObject:
        return {"replicas": obj["spec"].get("replicas")}

    async def edit(self, cluster: Cluster, args: Scale, obj: Object) -> Edit:
        if obj["kind"] == "DaemonSet":
            raise Refused(f"{title(obj)} runs one pod on each node, and has no replica count to set.")
        before, after = obj["spec"]["replicas"], args.replicas
        warnings = []
        if after == 0:
            warnings.append("With no replicas it serves nothing.")
        elif after == 1:
            warnings.append("With a single replica, any restart is an outage.")
        if after < before:
            covering = budgets.covering(
                await budgets.budgets_in(cluster, args.namespace), obj["spec"]["template"]
            )
            warnings += [f"{budgets.described(each)}, but does not hold back scaling." for each in covering]
            if obj["spec"].get("persistentVolumeClaimRetentionPolicy", {}).get("whenScaled") == "Delete":
                warnings.append(
                    "The volumes of the pods that go are deleted with them. Undo cannot restore them."
                )
        hpas = await autoscalers(cluster, args.kind, args.namespace, args.name)
        return Edit(
            summary=f"Scale {title(obj)} from {before} to {counted(after, 'replica')}.",
            # The object itself, since /scale would drop the marker.
            patch={"spec": {"replicas": after}},
            changes=[Change(path="spec.replicas", before=before, after=after)],
            after={"replicas": after},
            warnings=warnings,
            facts=Facts(replicas=after, owner=scale_owner(hpas[0], after) if hpas else None),
            undo=request(self.write, args, replicas=before),
        )

    async def new_pods(
        self, cluster: Cluster, args: Scale, obj: Object, result: Object
    ) -> admission.NewPods | None:
        replicas = result["spec"]["replicas"]
        return admission.NewPods(obj, replicas) if replicas > obj["spec"]["replicas"] else None


class SetBounds(WorkloadHandler[SetAutoscaler]):
    write = SET_AUTOSCALER
    aspect = "bounds"
    serves_rollouts = True
    permissions = needs("list patch", _HPA) + verification.PERMISSIONS + admission.PERMISSIONS

    _FIELDS = {"min_replicas": "minReplicas", "max_replicas": "maxReplicas"}

    async def fetch(self, cluster: Cluster, args: SetAutoscaler) -> Object:
        hpas = await autoscalers(cluster, args.kind, args.namespace, args.name)
        if not hpas:
            raise NotFound(
                f"No HPA scales {code(args.name)} in {code(args.namespace)}. Scale it directly instead."
            )
        if len(hpas) > 1:
            names = listed([hpa["metadata"]["name"] for hpa in hpas])
            raise Ambiguous(f"Several HPAs scale {code(args.name)}: {names}. Remove all but one.")
        return hpas[0]

    def _asked(self, args: SetAutoscaler) -> JsonObject:
        return {field: bound for name, field in self._FIELDS.items() if (bound := getattr(args, name))}

    def values(self, args: SetAutoscaler, obj: Object) -> JsonObject:
        return {field: obj["spec"][field] for field in self._asked(args)}

    async def edit(self, cluster: Cluster, args: SetAutoscaler, obj: Object) -> Edit:
        old, asked = obj["spec"], self._asked(args)
        new = old | asked
        low, high = new["minReplicas"], new["maxReplicas"]
        if low > high:
            raise Refused(f"A minimum of {low} is above the maximum of {high}. Give both bounds, in order.")
        running = obj.get("status", {}).get("currentReplicas", 0)
        warnings = ["With a single replica, any restart is an outage."] if low == 1 else []
        if running > high:
            warnings.append(f"It runs {running} replicas now, so {running - high} will stop.")
        restored = {name: old[field] for name, field in self._FIELDS.items() if field in asked}
        return Edit(
            summary=(
                f"Let the HPA of {code(args.name)} in {code(args.namespace)} run {low} to {high} replicas, "
                f"in place of {old['minReplicas']} to {old['maxReplicas']}."
            ),
            patch={"spec": asked},
            changes=[
                Change(path=f"spec.{key}", before=old[key], after=bound) for key, bound in asked.items()
            ],
            after=asked,
            warnings=warnings,
            facts=Facts(replicas=high, fewest_replicas=low if "minReplicas" in asked else None),
            undo=request(self.write, args, **restored),
            resource=resource_of(cluster, str(args.kind), args.namespace, args.name),
        )

    async def new_pods(
        self, cluster: Cluster, args: SetAutoscaler, obj: Object, result: Object
    ) -> admission.NewPods | None:
        workload, fewest = await super().fetch(cluster, args), result["spec"]["minReplicas"]
        return admission.NewPods(workload, fewest) if 0 < workload["spec"]["replicas"] < fewest else None

    async def settled(self, cluster: Cluster, action: Approved[SetAutoscaler], obj: Object) -> Health:
        workload = await cluster.get_or_none(str(action.args.kind), action.args.namespace, action.args.name)
        if workload is None:
            return verification.unhealthy("The workload has since been deleted.")
        workload = await argo.completed(cluster, workload)
        replicas, bounds = workload["spec"]["replicas"], obj["spec"]
        # An HPA leaves alone what has been scaled to zero.
        if replicas and not bounds["minReplicas"] <= replicas <= bounds["maxReplicas"]:
            return verification.pending(f"The HPA has yet to move it from {counted(replicas, 'replica')}.")
        return await super().settled(cluster, action, workload)


def outside_template(workload: Object) -> str:
    """The fingerprint of the pod template as someone other than Interlock last left it."""
    now = fingerprint(workload["spec"]["template"])
    ours, _, theirs = annotations(workload).get(_LINEAGE, "").partition(" from ")
    return theirs if ours == now else now


def _stops_no_pod_first(workload: Object, replicas: int) -> bool:
    strategy = workload["spec"].get("strategy") or workload["spec"].get("updateStrategy", {})
    rolling = strategy.get("rollingUpdate", {})
    if rolling.get("maxSurge", 0) in (0, "0%"):
        return False
    unavailable = rolling.get("maxUnavailable", 0)
    return int(unavailable[:-1]) * replicas < 100 if isinstance(unavailable, str) else not unavailable


class TemplateHandler(WorkloadHandler[W]):
    """A change of the pod template, which replaces every pod."""

    permissions = (
        needs("patch", *WORKLOADS) + verification.PERMISSIONS + budgets.PERMISSIONS + admission.PERMISSIONS
    )

    async def new_pods(
        self, cluster: Cluster, args: W, obj: Object, result: Object
    ) -> admission.NewPods | None:
        progress = rollout(obj)
        if not progress.desired:
            return None
        # Taking back a rollout that is stuck needs no room: the old pods are still there.
        surges = progress.complete and _stops_no_pod_first(obj, progress.desired)
        return admission.NewPods(result, progress.desired, replaces=True, surges=surges)

    async def rolling(self, cluster: Cluster, workload: Object, edit: Edit) -> Edit:
        """Adds the warnings about replacing these pods."""
        spec, progress = workload["spec"], rollout(workload)
        warnings = []
        if held := verification.holds_back(workload):
            warnings.append(held)
        elif progress.desired == 0:
            warnings.append("It has no replicas, so no pod is replaced.")
        elif spec.get("strategy", {}).get("type") == "Recreate":
            warnings.append("Its strategy is `Recreate`: every pod stops before a new one starts.")
        elif progress.desired == 1:
            risk = "it may be briefly down" if workload["kind"] == "Deployment" else "it will be down"
            warnings.append(f"It has a single replica: {risk} while that pod is replaced.")
        if not held and (partition := verification.partition(workload)):
            warnings.append(f"Its partition keeps the pods numbered below {partition} as they are.")
        if workload["kind"] == "StatefulSet" and progress.ready < progress.desired:
            warnings.append("A StatefulSet waits for a pod that is not ready, which may have to be deleted.")
        covering = budgets.covering(await budgets.budgets_in(cluster, progress.namespace), spec["template"])
        warnings += [f"{budgets.described(each)}, but does not hold back a rollout." for each in covering]
        return replace(edit, warnings=edit.warnings + warnings)

    def specifics(self, action: Approved[W], patch: Object) -> Object:
        """Override this to add values that are known only at run time, such as the action's start."""
        return patch

    async def patch_for(self, cluster: Cluster, action: Approved[W], obj: Object) -> Object:
        patch = self.specifics(action, await super().patch_for(cluster, action, obj))
        # Notes that the new template is ours, so that it does not make a waiting restart stale.
        result = await cluster.patch(
            obj["kind"], action.args.namespace, action.args.name, patch, dry_run=True
        )
        lineage = f"{fingerprint(result['spec']['template'])} from {outside_template(obj)}"
        patch["metadata"]["annotations"][_LINEAGE] = lineage
        return patch

    async def settled(self, cluster: Cluster, action: Approved[W], obj: Object) -> Health:
        progress = rollout(obj)
        if held := verification.holds_back(obj):
            if obj.get("status", {}).get("observedGeneration", 0) < obj["metadata"]["generation"]:
                return verification.pending(progress.message)
            if progress.updated < progress.desired:
                return verification.unhealthy(
                    f"{progress.updated} of {progress.desired} pods have it. {held}"
                )
        health = await super().settled(cluster, action, obj)
        if health.state == "healthy" and (kept := progress.desired - progress.updated) > 0:
            detail = f"{health.detail} Its partition keeps {counted(kept, 'pod')} from this change."
            return health.model_copy(update={"detail": detail})
        return health


def _stamped(time: str) -> Object:
    return {"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: time}}}}}


def _check_restartable(workload: Object) -> None:
    evict = "Evict its pods one at a time instead, with `k8s.delete_pod`"
    if workload["spec"].get("paused"):
        name, namespace = workload["metadata"]["name"], workload["metadata"]["namespace"]
        resume = code(f"kubectl -n {namespace} rollout resume deployment/{name}")
        why, way = "it is paused", f"{evict}, or resume it first: {resume}"
    elif workload["spec"].get("updateStrategy", {}).get("type") == "OnDelete":
        why, way = "its update strategy is `OnDelete`", evict
    elif 0 < rollout(workload).desired <= verification.partition(workload):
        why, way = "its partition holds back every pod", f"{evict}, or lower the partition first"
    else:
        return
    raise Refused(f"A restart of {title(workload)} would replace no pod, since {why}. {way}.")


class Restart(TemplateHandler[OnWorkload]):
    write = RESTART
    aspect = "restart"

    async def owner(self, cluster: Cluster, obj: Object, edit: Edit) -> Owner | None:
        return possible_operator(obj)  # Argo CD and Flux leave alone an annotation that is not in Git.

    def values(self, args: OnWorkload, obj: Object) -> JsonObject:
        return {"pod template": outside_template(obj)}

    async def edit(self, cluster: Cluster, args: OnWorkload, obj: Object) -> Edit:
        _check_restartable(obj)
        desired, kept = rollout(obj).desired, verification.partition(obj)
        share = f"{desired - kept} of its" if desired and kept else "its"
        last, upcoming = annotations(obj["spec"]["template"]).get(RESTARTED_AT), "the time of this restart"
        edit = Edit(
            summary=f"Restart {title(obj)}, replacing {share} {counted(desired, 'pod')}.",
            patch=_stamped(upcoming),
            changes=[
                Change(
                    path=f"spec.template.metadata.annotations[{RESTARTED_AT}]", before=last, after=upcoming
                )
            ],
            after={},
        )
        return await self.rolling(cluster, obj, edit)

    def specifics(self, action: Approved[OnWorkload], patch: Object) -> Object:
        return patch | _stamped(stamp(action))

    def reverted(self, action: Approved[OnWorkload], obj: Object) -> str | None:
        # Any other stamp is a later restart, which does ours no harm.
        before = cast(str | None, action.assessment.preview.changes[0].before)
        undone = annotations(obj["spec"]["template"]).get(RESTARTED_AT) in (None, before)
        return "the pod template is the one from before the restart" if undone else None
