"""What the executor may do in the sandbox's cluster: the action catalogue, and no more. No Secrets."""

from interlock_sandbox.kube import Json, Kube

NAMESPACE = "kube-system"
ACCOUNT = "interlock-executor"
_ROLE = "sandbox:interlock-executor"

_READ = {
    "": (
        "configmaps endpoints events limitranges namespaces nodes persistentvolumeclaims persistentvolumes "
        "pods resourcequotas serviceaccounts services"
    ),
    "apps": "controllerrevisions daemonsets deployments replicasets statefulsets",
    "argoproj.io": "rollouts",
    "autoscaling": "horizontalpodautoscalers",
    "batch": "cronjobs jobs",
    "cert-manager.io": "certificates",
    "discovery.k8s.io": "endpointslices",
    "events.k8s.io": "events",
    "networking.k8s.io": "ingresses networkpolicies",
    "policy": "poddisruptionbudgets",
    "storage.k8s.io": "storageclasses",
}
_GRANTS = {
    "get list watch": _READ,
    "get": {"": "pods/log"},
    "list": {
        "argoproj.io": "applications",
        "helm.toolkit.fluxcd.io": "helmreleases",
        "kustomize.toolkit.fluxcd.io": "kustomizations",
    },
    "patch": {
        "": "configmaps nodes persistentvolumeclaims resourcequotas services",
        "apps": "daemonsets deployments statefulsets",
        "argoproj.io": "rollouts",
        "autoscaling": "horizontalpodautoscalers",
        "batch": "cronjobs cronjobs/status jobs",
    },
    "create": {"": "pods/eviction", "batch": "jobs"},
    "delete": {"batch": "jobs"},
}


def update_role(kube: Kube) -> None:
    """A sandbox that an earlier release seeded has that release's rules."""
    [role] = (each for each in manifests() if each["kind"] == "ClusterRole")
    if kube.get("ClusterRole", None, _ROLE)["rules"] != role["rules"]:
        kube.patch("ClusterRole", None, _ROLE, {"rules": role["rules"]})


def manifests() -> list[Json]:
    rules = [
        {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}
        for verbs, groups in _GRANTS.items()
        for group, resources in groups.items()
    ]
    account = {"name": ACCOUNT, "namespace": NAMESPACE}
    return [
        {"kind": "ServiceAccount", "metadata": account},
        {"kind": "ClusterRole", "metadata": {"name": _ROLE}, "rules": rules},
        {
            "kind": "ClusterRoleBinding",
            "metadata": {"name": _ROLE},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": _ROLE},
            "subjects": [{"kind": "ServiceAccount", **account}],
        },
    ]
