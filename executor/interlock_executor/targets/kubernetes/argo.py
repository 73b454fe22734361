"""An Argo Rollout as a workload like any other."""

from contextlib import suppress

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Refused
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.index import Index
from interlock_executor.targets.kubernetes.kinds import Object, template_source


async def completed(cluster: Cluster, obj: Object) -> Object:
    """A Rollout with what its controller fills in: defaults, and the template behind its `workloadRef`."""
    if obj["kind"] != "Rollout":
        return obj
    spec = obj.get("spec", {})
    if name := template_source(obj):
        source = await cluster.get_or_none("Deployment", obj["metadata"]["namespace"], name)
        theirs = source["spec"] if source else {}
        spec = {"selector": theirs.get("selector"), **spec, "template": theirs.get("template")}
    template = spec.get("template") or {}
    pod = template.get("spec") or {}
    template = {
        "metadata": template.get("metadata") or {},
        "spec": pod | {"containers": pod.get("containers") or []},
    }
    return obj | {"spec": {"replicas": 1, "selector": None, **spec, "template": template}}


def unsupported(name: str) -> Refused:
    return Refused(
        f"{code(name)} is an Argo Rollout, which Interlock can only look at, scale and restart. "
        "For anything else, use `kubectl argo rollouts` or change its manifest."
    )


async def check_not_a_template(index: Index, namespace: str, name: str) -> None:
    """Refuses a Deployment that a Rollout's `workloadRef` names: its pods are not the application's."""
    with suppress(Forbidden):  # the doctor reports this
        for rollout in await index.entries("Rollout", namespace):
            if rollout.template_source == name:
                raise Refused(
                    f"The Deployment {code(name)} only lends its pod template to the Argo Rollout "
                    f"{code(rollout.name)}, which runs the pods. Scale or restart that Rollout. "
                    "A change of the template starts an update that Interlock cannot follow: make it by hand."
                )
