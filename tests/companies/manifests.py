"""A company's workloads, as Kubernetes objects."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from interlock_sandbox.kube import Json
from interlock_sandbox.node.fate import ANNOTATION

if TYPE_CHECKING:
    from tests.companies.world import Container, Workload

_PORT = {"port": 8080, "protocol": "TCP"}
_SERVICE_NAME = re.compile(r"[a-z][a-z0-9-]{0,62}")  # stricter than a workload's


def _meta(of: Workload) -> Json:
    return {"namespace": of.namespace, "name": of.name, "labels": {**of.labels, "app": of.name}}


def _container(container: Container, release: int) -> Json:
    tag = container.tags[min(release, len(container.tags) - 1)]
    return {
        "name": container.name,
        "image": f"{container.image}{'@' if tag.startswith('sha256:') else ':'}{tag}",
        "resources": container.resources(),
        "env": [{"name": name, "value": value or ""} for name, value in container.env.items()],
        "envFrom": [{"configMapRef": {"name": name}} for name in container.env_from],
        **{f"{probe}Probe": {"httpGet": {"path": "/healthz", "port": 8080}} for probe in container.probes},
    }


def template(of: Workload, release: int = -1) -> Json:
    """Only the image differs between releases, or a rollback would be refused."""
    fault = of.fault.model_dump(exclude_none=True) if of.fault else {}
    annotations = {f"{ANNOTATION}/{name}": value for name, value in fault.items()}
    if of.default_container:
        annotations["kubectl.kubernetes.io/default-container"] = of.default_container
    return {
        "metadata": {"labels": _meta(of)["labels"], "annotations": annotations},
        "spec": {"containers": [_container(container, release) for container in of.containers]},
    }


def workload(of: Workload, release: int = -1) -> Json:
    pods = template(of, release)
    if of.kind == "CronJob":
        pods["spec"]["restartPolicy"] = "Never"
        job = {"metadata": {"labels": _meta(of)["labels"]}, "spec": {"backoffLimit": 0, "template": pods}}
        spec = {"schedule": of.schedule, "suspend": of.suspended, "jobTemplate": job}
    else:
        spec = {"selector": {"matchLabels": {"app": of.name}}, "template": pods}
        spec["revisionHistoryLimit"] = max(10, of.releases)
    if of.scalable:
        spec["replicas"] = of.replicas
    if of.kind == "StatefulSet":  # In order, a faulty first pod would hold back the others.
        spec |= {"serviceName": of.name, "podManagementPolicy": "Parallel"}
    return {"kind": of.kind, "metadata": _meta(of), "spec": spec}


def named_pods(of: Workload) -> list[Json]:
    """The pods that a StatefulSet will make."""
    pod = template(of)
    owner = {"kind": of.kind, "name": of.name, "controller": True}
    metadata = {**pod["metadata"], "namespace": of.namespace, "ownerReferences": [owner]}
    return [
        {"kind": "Pod", "metadata": {**metadata, "name": f"{of.name}-{n}"}, "spec": pod["spec"]}
        for n in range(of.replicas if of.kind == "StatefulSet" else 0)
    ]


def services(workloads: list[Workload]) -> list[Json]:
    served = {(w.namespace, w.name): w for w in workloads if w.scalable and _SERVICE_NAME.fullmatch(w.name)}
    return [
        {
            "kind": "Service",
            "metadata": _meta(each),
            "spec": {"type": "ClusterIP", "selector": {"app": each.name}, "ports": [_PORT]},
        }
        for each in served.values()
    ]


def autoscalers(workloads: list[Workload]) -> list[Json]:
    return [
        {
            "kind": "HorizontalPodAutoscaler",
            "metadata": _meta(each),
            "spec": {
                "scaleTargetRef": {"apiVersion": "apps/v1", "kind": each.kind, "name": each.name},
                "minReplicas": each.hpa[0],
                "maxReplicas": each.hpa[1],
            },
        }
        for each in workloads
        if each.hpa
    ]
