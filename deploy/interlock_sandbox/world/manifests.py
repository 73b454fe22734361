"""The seeded cluster, as Kubernetes objects."""

from datetime import UTC, datetime

from interlock_sandbox.kube import Json
from interlock_sandbox.world import access
from interlock_sandbox.world.apps import APPS, REGISTRY, App, Resources, resources

EDITION = 2  # Raise it when a seeded object changes, so that a reset brings an older sandbox up to date.
NODES = ("node-1", "node-2", "node-3")


def manifests(log_port: int) -> list[Json]:
    """Everything but the past: `replica_sets` and `failed_job` go with their owners."""
    return [
        *({"kind": "Namespace", "metadata": {"name": name}} for name in ("hotels", "flights", "payments")),
        *(_node(name, log_port) for name in NODES),
        *access.manifests(),
        *(_service(app.namespace, app.name, 8080) for app in APPS),
        *(_config_map(app) for app in APPS if app.config),
        *(_deployment(app) for app in APPS),
        *_database(),
        _autoscaler(),
        _cron_job(),
    ]


def stamp(moment: datetime | None = None) -> str:
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _meta(namespace: str, name: str) -> Json:
    return {"namespace": namespace, "name": name, "labels": {"app": name}}


def _node(name: str, log_port: int) -> Json:
    room = {"cpu": "256", "memory": "1Ti", "ephemeral-storage": "1Ti", "pods": "2600"}
    conditions = (
        ("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        ("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        ("PIDPressure", "False", "KubeletHasSufficientPID"),
        ("Ready", "True", "KubeletReady"),
    )
    times = {"lastHeartbeatTime": stamp(), "lastTransitionTime": stamp()}
    platform = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    # The node controller would add the beta labels a moment later, which would look like a user's change.
    labels = {"kubernetes.io/hostname": name, **platform, **{f"beta.{k}": v for k, v in platform.items()}}
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [{"type": t, "status": s, "reason": r, **times} for t, s, r in conditions],
            "addresses": [
                {"type": "InternalIP", "address": "127.0.0.1"},
                {"type": "Hostname", "address": name},
            ],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": log_port}},
            "nodeInfo": {
                "kubeletVersion": "v1.34.3",
                "operatingSystem": "linux",
                "architecture": "amd64",
                "osImage": "Simulated",
                "containerRuntimeVersion": "simulated://1",
            },
        },
    }


def _service(namespace: str, name: str, port: int) -> Json:
    spec = {"selector": {"app": name}, "ports": [{"port": port}]}
    return {"kind": "Service", "metadata": _meta(namespace, name), "spec": spec}


def _template(name: str, image: str, size: Resources, **container: object) -> Json:
    containers = [{"name": name, "image": image, "resources": size, **container}]
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}}


def _config_map(app: App) -> Json:
    return {"kind": "ConfigMap", "metadata": _meta(app.namespace, f"{app.name}-config"), "data": app.config}


def _app_template(app: App, version: str) -> Json:
    settings: Json = {}
    if app.variables:
        settings["env"] = [{"name": name, "value": value} for name, value in app.variables.items()]
    if app.config:
        settings["envFrom"] = [{"configMapRef": {"name": _config_map(app)["metadata"]["name"]}}]
    return _template(app.name, app.image(version), app.resources, **settings)


def _deployment(app: App) -> Json:
    return {
        "kind": "Deployment",
        "metadata": {**_meta(app.namespace, app.name), "annotations": app.annotations},
        "spec": {
            "replicas": app.replicas,
            "selector": {"matchLabels": {"app": app.name}},
            "template": _app_template(app, app.version),
        },
    }


def replica_sets(app: App) -> list[Json]:
    """One for each release. The Deployment adopts them, so it has a history without living through it."""
    found = []
    for revision, version in enumerate(app.releases, start=1):
        template = _app_template(app, version)
        labels = template["metadata"]["labels"]
        labels["pod-template-hash"] = suffix = app.digest(version)[-10:]
        metadata = {
            "namespace": app.namespace,
            "name": f"{app.name}-{suffix}",
            "labels": labels,
            "annotations": {"deployment.kubernetes.io/revision": str(revision)},
        }
        spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
        found.append({"kind": "ReplicaSet", "metadata": metadata, "spec": spec})
    return found


def _database() -> list[Json]:
    name, secret = "hotels-db", "hotels-db-credentials"
    selector = {"matchLabels": {"app": name}}
    template = _template(
        name, f"{REGISTRY}/{name}:16.4", resources(), envFrom=[{"secretRef": {"name": secret}}]
    )
    # So that it is always the same drain that its budget stops.
    last_node = {
        "matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": NODES[-1:]}]
    }
    template["spec"]["affinity"] = {
        "nodeAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": last_node}]
        }
    }
    return [
        {
            "kind": "Secret",
            "metadata": {"namespace": "hotels", "name": secret},
            "stringData": {"username": "hotels", "password": "sandbox-only-71be"},
        },
        _service("hotels", name, 5432),
        {
            "kind": "StatefulSet",
            "metadata": _meta("hotels", name),
            "spec": {"replicas": 1, "serviceName": name, "selector": selector, "template": template},
        },
        {
            "kind": "PodDisruptionBudget",
            "metadata": _meta("hotels", name),
            "spec": {"minAvailable": 1, "selector": selector},
        },
    ]


def _autoscaler() -> Json:
    name = "pricing-worker"
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    return {
        "kind": "HorizontalPodAutoscaler",
        "metadata": _meta("hotels", name),
        "spec": {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 8},
        "status": {"currentReplicas": 2, "desiredReplicas": 2},
    }


def _last_run() -> datetime:
    return datetime.now(UTC).replace(minute=0, second=0, microsecond=0)


def _cron_job() -> Json:
    name = "nightly-reindex"
    template = _template(name, f"{REGISTRY}/{name}:1.3.0", resources())
    template["spec"]["restartPolicy"] = "Never"
    # The zone in which it has just been 03:00, so that the next run is nearly a day away.
    hours_west = (_last_run().hour - 3 + 12) % 24 - 12
    return {
        "kind": "CronJob",
        "metadata": _meta("hotels", name),
        "spec": {
            "schedule": "0 3 * * *",
            "timeZone": f"Etc/GMT{hours_west:+d}",
            "jobTemplate": {
                "metadata": {"labels": {"app": name}},
                "spec": {"backoffLimit": 0, "template": template},
            },
        },
        "status": {"lastScheduleTime": stamp(_last_run())},
    }


def failed_job(cron_job: Json) -> Json:
    """The CronJob's last run. It fails as any run would, on the lock."""
    meta, template = cron_job["metadata"], cron_job["spec"]["jobTemplate"]
    name = f"{meta['name']}-{int(_last_run().timestamp()) // 60}"
    metadata = {**template["metadata"], "namespace": meta["namespace"], "name": name}
    return {"kind": "Job", "metadata": metadata, "spec": template["spec"]}
