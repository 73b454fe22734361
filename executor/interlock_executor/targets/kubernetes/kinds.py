"""Where each kind lives in the Kubernetes API. Secrets are not here, so no call can ask for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from interlock_contracts.containers import main_container
from interlock_contracts.values import WorkloadKind

Object = dict[str, Any]  # as the API server sends it, always with its `kind`

WORKLOADS: tuple[WorkloadKind, ...] = ("Deployment", "StatefulSet", "DaemonSet")
WITH_ROLLOUTS: tuple[WorkloadKind, ...] = (*WORKLOADS, "Rollout")


@dataclass(frozen=True)
class ApiResource:
    api_version: str
    plural: str
    namespaced: bool = True
    optional: bool = False  # it comes with an add-on, so a cluster may lack it

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def root(self) -> str:
        return f"/apis/{self.api_version}" if "/" in self.api_version else f"/api/{self.api_version}"


RESOURCES = {
    "Certificate": ApiResource("cert-manager.io/v1", "certificates", optional=True),
    "ConfigMap": ApiResource("v1", "configmaps"),
    "ControllerRevision": ApiResource("apps/v1", "controllerrevisions"),
    "CronJob": ApiResource("batch/v1", "cronjobs"),
    "DaemonSet": ApiResource("apps/v1", "daemonsets"),
    "Deployment": ApiResource("apps/v1", "deployments"),
    "EndpointSlice": ApiResource("discovery.k8s.io/v1", "endpointslices"),
    "Event": ApiResource("v1", "events"),
    "HorizontalPodAutoscaler": ApiResource("autoscaling/v2", "horizontalpodautoscalers"),
    "Ingress": ApiResource("networking.k8s.io/v1", "ingresses"),
    "Job": ApiResource("batch/v1", "jobs"),
    "LimitRange": ApiResource("v1", "limitranges"),
    "Namespace": ApiResource("v1", "namespaces", namespaced=False),
    "NetworkPolicy": ApiResource("networking.k8s.io/v1", "networkpolicies"),
    "Node": ApiResource("v1", "nodes", namespaced=False),
    "PersistentVolume": ApiResource("v1", "persistentvolumes", namespaced=False),
    "PersistentVolumeClaim": ApiResource("v1", "persistentvolumeclaims"),
    "Pod": ApiResource("v1", "pods"),
    "PodDisruptionBudget": ApiResource("policy/v1", "poddisruptionbudgets"),
    "ReplicaSet": ApiResource("apps/v1", "replicasets"),
    "ResourceQuota": ApiResource("v1", "resourcequotas"),
    "Rollout": ApiResource("argoproj.io/v1alpha1", "rollouts", optional=True),
    "Service": ApiResource("v1", "services"),
    "StatefulSet": ApiResource("apps/v1", "statefulsets"),
}


class CustomResource(NamedTuple):
    group: str
    plural: str


# Read to learn whether their controller would revert a write.
GITOPS = {
    "Application": CustomResource("argoproj.io", "applications"),
    "HelmRelease": CustomResource("helm.toolkit.fluxcd.io", "helmreleases"),
    "Kustomization": CustomResource("kustomize.toolkit.fluxcd.io", "kustomizations"),
}

# The fields of a pod's spec that refer to an object, and where each has that object's name.
_REFERENCES = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef", "secretRef", "secretKeyRef"), ("name",)),
    "secret": ("secretName", "name"),
    "persistentVolumeClaim": ("claimName",),
}


def pod_template(obj: Object) -> Object:
    """Metadata and spec of the pods that an object is or makes; empty for any other."""
    if obj["kind"] == "Pod":
        return obj
    spec = obj.get("spec", {})
    template: Object = spec.get("jobTemplate", {}).get("spec", spec).get("template") or {}
    return template


def template_source(obj: Object) -> str | None:
    """The Deployment that lends an Argo Rollout its pod template."""
    reference = obj.get("spec", {}).get("workloadRef") or {}
    return reference.get("name") if reference.get("kind") == "Deployment" else None


def default_container(obj: Object) -> str | None:
    annotations = pod_template(obj).get("metadata", {}).get("annotations") or {}
    return annotations.get("kubectl.kubernetes.io/default-container")


def containers_of(obj: Object) -> list[Object]:
    return list(pod_template(obj).get("spec", {}).get("containers") or [])


def main_of(obj: Object, owner: str | None = None) -> str | None:
    """The name of its main container, if that is clear. For a pod, give the name of its `owner`."""
    names = [container["name"] for container in containers_of(obj)]
    return main_container(owner or obj["metadata"]["name"], names, default_container(obj))


def references(part: object) -> Iterator[str]:
    """The names of the ConfigMaps, Secrets and claims that any part of a pod's spec refers to."""
    if isinstance(part, list):
        for item in part:
            yield from references(item)
    elif isinstance(part, dict):
        for field, value in part.items():
            if field in _REFERENCES and isinstance(value, dict):
                yield from (value[key] for key in _REFERENCES[field] if key in value)
            else:
                yield from references(value)
