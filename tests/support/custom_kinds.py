"""Small definitions of custom kinds, and Argo Rollouts as their controller would leave them."""

from contextlib import contextmanager

from tests.support.cluster import pod_template
from tests.support.waiting import eventually

GROUPS = {
    "Rollout": ("argoproj.io", "v1alpha1"),
    "Certificate": ("cert-manager.io", "v1"),
    "ScaledObject": ("keda.sh", "v1alpha1"),
}
_COLUMNS = {"Max": ".spec.maxReplicaCount", "Login": ".spec.password", "Phase": ".status.phase"}
_SCHEMA = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


@contextmanager
def defined(cluster, *kinds):
    def served():
        vars(cluster).pop("resources", None)
        return cluster.resources.keys() & kinds

    names = [f"{kind.lower()}s.{GROUPS[kind][0]}" for kind in kinds]
    for kind, name in zip(kinds, names, strict=True):
        version = {
            "name": GROUPS[kind][1],
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": _SCHEMA},
            "subresources": {"status": {}},
            "additionalPrinterColumns": [
                {"name": heading, "jsonPath": path, "type": "string"} for heading, path in _COLUMNS.items()
            ],
        }
        spec = {
            "group": GROUPS[kind][0],
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [version],
        }
        cluster.create({"kind": "CustomResourceDefinition", "metadata": {"name": name}, "spec": spec})
    try:
        eventually(lambda: served() == set(kinds))
        yield
    finally:
        for name in names:
            cluster.delete("CustomResourceDefinition", None, name)
        eventually(lambda: not served())


def make_custom(cluster, kind, namespace, name, spec, labels=None, **status):
    metadata = {"namespace": namespace, "name": name, "labels": labels or {}}
    made = cluster.create({"kind": kind, "metadata": metadata, "spec": spec})
    if status:
        cluster.patch(kind, namespace, f"{name}/status", {"status": status})
    return made


def report(cluster, namespace, name, phase="Healthy", **status):
    """What the controller writes once it has seen the Rollout."""
    rollout = cluster.get("Rollout", namespace, name)
    counts = dict.fromkeys(
        ("readyReplicas", "availableReplicas", "updatedReplicas"), rollout["spec"]["replicas"]
    )
    seen = {"observedGeneration": str(rollout["metadata"]["generation"]), "phase": phase}
    cluster.patch("Rollout", namespace, f"{name}/status", {"status": counts | seen | status})


def make_rollout(cluster, namespace, name, replicas=2, *, template_from=None, script=None):
    """With its ReplicaSet, and an idle Deployment with its template if `template_from` names one."""
    app = template_from or name
    template, selector = pod_template(app, script=script), {"matchLabels": {"app": app}}
    spec = {"replicas": replicas, "strategy": {"canary": {"steps": [{"setWeight": 20}, {"pause": {}}]}}}
    if template_from:
        cluster.make("Deployment", namespace, template_from, 0)
        spec["workloadRef"] = {"apiVersion": "apps/v1", "kind": "Deployment", "name": template_from}
    else:
        spec |= {"selector": selector, "template": template}
    uid = make_custom(cluster, "Rollout", namespace, name, spec)["metadata"]["uid"]
    owner = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Rollout",
        "name": name,
        "uid": uid,
        "controller": True,
    }
    labels = {"app": app, "rollouts-pod-template-hash": "5d8f7c9b6d"}
    template["metadata"]["labels"] = labels
    cluster.create(
        {
            "kind": "ReplicaSet",
            "metadata": {"namespace": namespace, "name": f"{name}-5d8f7c9b6d", "ownerReferences": [owner]},
            "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
        }
    )
    report(cluster, namespace, name)
