"""For every write of the catalogue: a target of its own, and how to look at it and disturb it."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.support.cluster import pod_template
from tests.support.waiting import eventually

IMAGE = "registry.example/app"


@dataclass
class Case:
    args: dict
    look: Callable[[], Any]  # what the write changes
    after: Callable[[Any], bool]  # is that how it looks after one application?
    trace: Callable[[], Any]  # changes with anything at all that is done to the target
    move_basis: Callable[[], Any] | None
    move_status: Callable[[], Any]


CASES = {}


def case(*names):
    def register(make):
        for name in names:
            CASES[name] = lambda cluster, redis, namespace, name=name: make(name, cluster, redis, namespace)
        return make

    return register


def make_hpa(cluster, namespace, name, **metadata):
    scaled = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    spec = {"scaleTargetRef": scaled, "minReplicas": 2, "maxReplicas": 8}
    metadata |= {"namespace": namespace, "name": f"{name}-hpa"}
    return cluster.create({"kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": spec})


def make_cronjob(cluster, namespace, name, script=None, job=None, **spec):
    template = {"template": pod_template(name, script=script, restartPolicy="Never"), **(job or {})}
    spec |= {"schedule": "0 3 29 2 *", "jobTemplate": {"spec": template}}
    return cluster.create(
        {"kind": "CronJob", "metadata": {"namespace": namespace, "name": name}, "spec": spec}
    )


def make_budget(cluster, namespace, app, allowed, name=None, **spec):
    spec["selector"] = {"matchLabels": {"app": app}}
    metadata = {"namespace": namespace, "name": name or f"{app}-budget"}
    cluster.create({"kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec})

    def counted():
        status = cluster.get("PodDisruptionBudget", namespace, metadata["name"])["status"]
        return status["expectedPods"] and status["disruptionsAllowed"] == allowed

    eventually(counted)


def make_node(cluster, name, **spec):
    """Tainted, so that only the pods that a test puts there run on it."""
    spec["taints"] = [{"key": "test", "effect": "NoSchedule"}]
    status = {"conditions": [{"type": "Ready", "status": "True"}], "capacity": {"pods": "10"}}
    return cluster.create({"kind": "Node", "metadata": {"name": name}, "spec": spec, "status": status})


def make_service(cluster, namespace, name, selector, target=8080):
    spec = {"selector": selector, "ports": [{"port": 80, "targetPort": target}]}
    cluster.create({"kind": "Service", "metadata": {"namespace": namespace, "name": name}, "spec": spec})


def make_quota(cluster, namespace, name, hard):
    metadata = {"namespace": namespace, "name": name}
    cluster.create({"kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}})
    eventually(lambda: cluster.get("ResourceQuota", namespace, name)["status"].get("used"))


def make_claim(cluster, namespace, name, *, expandable=True, **metadata):
    """Of 10Gi, and bound to a volume of a class of its own."""
    own = {"metadata": {"name": f"{namespace}-{name}"}}
    shared = {"storageClassName": own["metadata"]["name"], "accessModes": ["ReadWriteOnce"]}
    volume = {"capacity": {"storage": "10Gi"}, "csi": {"driver": "disks.example", "volumeHandle": name}}
    claim = {"resources": {"requests": {"storage": "10Gi"}}}
    metadata |= {"namespace": namespace, "name": name}
    cluster.create(
        {"kind": "StorageClass", **own, "provisioner": "disks.example", "allowVolumeExpansion": expandable}
    )
    cluster.create({"kind": "PersistentVolume", **own, "spec": shared | volume})
    eventually(
        lambda: (
            cluster.get("PersistentVolume", None, own["metadata"]["name"])["status"]["phase"] == "Available"
        )
    )
    cluster.create({"kind": "PersistentVolumeClaim", "metadata": metadata, "spec": shared | claim})
    eventually(lambda: cluster.get("PersistentVolumeClaim", namespace, name)["status"]["phase"] == "Bound")


def make_job(cluster, namespace, name, **metadata):
    """One that never ends."""
    spec = {"template": pod_template(name, script={"state": "running"}, restartPolicy="Never")}
    cluster.create(
        {"kind": "Job", "metadata": {"namespace": namespace, "name": name, **metadata}, "spec": spec}
    )
    eventually(lambda: cluster.get("Job", namespace, name)["status"].get("ready"))


def make_evicted_pod(cluster, namespace, name):
    cluster.make_pod(namespace, name)
    cluster.patch("Pod", namespace, f"{name}/status", {"status": {"phase": "Failed", "reason": "Evicted"}})


def on_object(cluster, kind, namespace, name, status, **fields):
    def trace():
        found = cluster.get(kind, namespace, name)
        return found["metadata"].get("generation"), found["metadata"].get("annotations"), found["spec"]

    def move_status():
        cluster.patch(kind, namespace, f"{name}/status", {"status": status})

    return Case(trace=trace, move_status=move_status, **fields)


def on_deployment(cluster, namespace, look, after, move_basis, **args):
    container = {"resources": {"limits": {"memory": "64Mi"}}, "readinessProbe": {"httpGet": {"port": 8080}}}
    cluster.make("Deployment", namespace, "app", 2, container=container)
    args |= {"namespace": namespace, "name": "app"}
    fields = {"args": args, "look": look, "after": after, "move_basis": move_basis}
    return on_object(
        cluster, "Deployment", namespace, "app", {"readyReplicas": 1, "availableReplicas": 1}, **fields
    )


@case("k8s.restart")
def restart(_, cluster, redis, namespace):
    def reconfigure():
        cluster.set_container(namespace, "app", env=[{"name": "A", "value": "1"}])
        cluster.rolled_out("Deployment", namespace, "app")

    return on_deployment(
        cluster,
        namespace,
        look=lambda: len(cluster.list("ReplicaSet", namespace)),
        after=lambda revisions: revisions == 2,
        move_basis=reconfigure,
    )


@case("k8s.scale")
def scale(_, cluster, redis, namespace):
    return on_deployment(
        cluster,
        namespace,
        look=lambda: cluster.replicas(namespace, "app"),
        after=lambda replicas: replicas == 4,
        move_basis=lambda: cluster.scale(namespace, "app", 3),
        replicas=4,
    )


@case("k8s.set_resources")
def set_resources(_, cluster, redis, namespace):
    return on_deployment(
        cluster,
        namespace,
        look=lambda: cluster.container(namespace, "app")["resources"]["limits"],
        after=lambda limits: limits == {"memory": "512Mi", "cpu": "500m"},
        move_basis=lambda: cluster.set_container(namespace, "app", resources={"limits": {"memory": "1Gi"}}),
        memory_limit="0.5Gi",
        cpu_limit="0.5",
    )


@case("k8s.set_image", "release.rollback")
def image(name, cluster, redis, namespace):
    forward = name == "k8s.set_image"
    made = on_deployment(
        cluster,
        namespace,
        look=lambda: cluster.container(namespace, "app")["image"],
        after=lambda image: image == f"{IMAGE}:{'2.0.0' if forward else '1.0.0'}",
        move_basis=lambda: cluster.set_container(namespace, "app", image=f"{IMAGE}:1.2.0"),
        **({"tag": "2.0.0"} if forward else {}),
    )
    if not forward:
        cluster.set_container(namespace, "app", image=f"{IMAGE}:1.1.0")
        cluster.rolled_out("Deployment", namespace, "app")
    return made


@case("k8s.set_env", "k8s.undo_rollout")
def variable(name, cluster, redis, namespace):
    def set_pool(size):
        cluster.set_container(namespace, "app", env=[{"name": "POOL", "value": size}])
        cluster.rolled_out("Deployment", namespace, "app")

    forward = name == "k8s.set_env"
    made = on_deployment(
        cluster,
        namespace,
        look=lambda: cluster.container(namespace, "app").get("env"),
        after=lambda env: env == ([{"name": "POOL", "value": "20"}] if forward else None),
        move_basis=lambda: set_pool("7"),
        **({"variables": {"POOL": "20"}} if forward else {}),
    )
    if not forward:
        set_pool("2")
    return made


@case("k8s.set_config")
def set_config(_, cluster, redis, namespace):
    address = ("ConfigMap", namespace, "app")
    metadata = {"namespace": namespace, "name": "app"}
    cluster.create({"kind": "ConfigMap", "metadata": metadata, "data": {"POOL": "10", "OLD": "1"}})
    return Case(
        args=metadata | {"values": {"POOL": "20", "OLD": None, "NEW": ""}},
        look=lambda: cluster.get(*address)["data"],
        after=lambda data: data == {"POOL": "20", "NEW": ""},
        trace=lambda: cluster.get(*address),
        move_basis=lambda: cluster.patch(*address, {"data": {"POOL": "7"}}),
        move_status=lambda: cluster.patch(*address, {"metadata": {"labels": {"seen": "yes"}}}),
    )


@case("k8s.set_autoscaler")
def set_autoscaler(_, cluster, redis, namespace):
    cluster.make("Deployment", namespace, "app", 2)
    make_hpa(cluster, namespace, "app")
    hpa = ("HorizontalPodAutoscaler", namespace, "app-hpa")
    return on_object(
        cluster,
        *hpa,
        {"currentReplicas": 2, "desiredReplicas": 2},
        args={"namespace": namespace, "name": "app", "max_replicas": 12},
        look=lambda: [cluster.get(*hpa)["spec"][bound] for bound in ("minReplicas", "maxReplicas")],
        after=lambda bounds: bounds == [2, 12],
        move_basis=lambda: cluster.patch(*hpa, {"spec": {"maxReplicas": 9}}),
    )


@case("k8s.delete_pod")
def delete_pod(_, cluster, redis, namespace):
    cluster.make("StatefulSet", namespace, "app")

    def uids():
        return [pod["metadata"]["uid"] for pod in cluster.pods(namespace, "app")]

    def replace():
        cluster.delete("Pod", namespace, "app-0")
        eventually(uids)

    first = uids()
    return Case(
        args={"namespace": namespace, "name": "app-0"},
        look=uids,
        after=lambda found: len(found) == 1 and found != first,
        trace=uids,
        move_basis=replace,
        move_status=lambda: cluster.patch("Pod", namespace, "app-0/status", {"status": {"message": "hello"}}),
    )


@case("k8s.run_job", "k8s.suspend_job", "k8s.resume_job")
def cronjob(name, cluster, redis, namespace):
    resuming = name == "k8s.resume_job"
    make_cronjob(cluster, namespace, "app", suspend=resuming, successfulJobsHistoryLimit=0)
    address = ("CronJob", namespace, "app")
    made = on_object(
        cluster,
        *address,
        {"lastSuccessfulTime": "2024-01-01T00:00:00Z"},
        args={"namespace": namespace, "name": "app"},
        look=lambda: cluster.get(*address)["spec"]["suspend"],
        after=lambda suspended: suspended is not resuming,
        move_basis=lambda: cluster.patch(*address, {"spec": {"suspend": not resuming}}),
    )
    if name == "k8s.run_job":
        made.look = made.trace = lambda: [job["metadata"]["uid"] for job in cluster.list("Job", namespace)]
        made.after = lambda jobs: len(jobs) == 1
        made.move_basis = lambda: cluster.patch(
            *address, {"spec": {"jobTemplate": {"spec": {"backoffLimit": 1}}}}
        )
    return made


@case("k8s.run_task")
def task(name, cluster, redis, namespace):
    cluster.make("Deployment", namespace, "app", 0)

    def jobs():
        return [job["metadata"]["uid"] for job in cluster.list("Job", namespace)]

    return Case(
        args={"namespace": namespace, "name": "app", "command": ["bin/task"]},
        look=jobs,
        after=lambda found: len(found) == 1,
        trace=jobs,
        move_basis=lambda: cluster.set_container(namespace, "app", image=f"{IMAGE}:2.0.0"),
        move_status=lambda: cluster.scale(namespace, "app", 1),
    )


@case("k8s.cordon", "k8s.uncordon", "k8s.drain")
def node(name, cluster, redis, namespace):
    opening, address = name == "k8s.uncordon", ("Node", None, namespace)
    make_node(cluster, namespace, unschedulable=opening)

    def cordoned():
        return cluster.get(*address)["spec"].get("unschedulable", False)

    made = on_object(
        cluster,
        *address,
        {"nodeInfo": {"kernelVersion": "6.1"}},
        args={"node": namespace},
        look=cordoned,
        after=lambda found: found is not opening,
        move_basis=lambda: cluster.patch(*address, {"spec": {"unschedulable": not opening}}),
    )
    # The node controller adds taints of its own.
    made.trace = lambda: (
        cordoned(),
        cluster.get(*address)["metadata"].get("annotations", {}).get("interlock.dev/action"),
    )
    if name == "k8s.drain":
        cluster.make_pod(namespace, "app", nodeName=namespace)
        marks = made.trace
        made.trace = lambda: (marks(), len(cluster.pods(namespace, "app")))
        made.after = lambda found: found and not cluster.pods(namespace, "app")
        made.move_basis = lambda: (cluster.delete(*address), make_node(cluster, namespace))
    return made


@case("k8s.set_probe")
def set_probe(_, cluster, redis, namespace):
    def look():
        probe = cluster.container(namespace, "app")["readinessProbe"]
        return probe["httpGet"]["path"], probe.get("initialDelaySeconds")

    return on_deployment(
        cluster,
        namespace,
        look=look,
        after=lambda found: found == ("/up", 20),
        move_basis=lambda: cluster.set_container(namespace, "app", readinessProbe={"initialDelaySeconds": 5}),
        probe="readiness",
        path="/up",
        initial_delay_seconds=20,
    )


@case("k8s.set_selector")
def set_selector(_, cluster, redis, namespace):
    cluster.make("Deployment", namespace, "green")
    make_service(cluster, namespace, "app", {"app": "blue", "tier": "web"})
    service = ("Service", namespace, "app")
    return on_object(
        cluster,
        *service,
        {"conditions": []},
        args={"namespace": namespace, "name": "app", "selector": {"app": "green"}},
        look=lambda: cluster.get(*service)["spec"]["selector"],
        after=lambda selector: selector == {"app": "green"},
        move_basis=lambda: cluster.patch(*service, {"spec": {"selector": {"tier": None}}}),
    )


@case("k8s.set_quota")
def set_quota(_, cluster, redis, namespace):
    make_quota(cluster, namespace, "app", {"limits.memory": "1Gi", "pods": "10"})
    quota = ("ResourceQuota", namespace, "app")
    return on_object(
        cluster,
        *quota,
        {"used": {"pods": "1"}},
        args={"namespace": namespace, "name": "app", "hard": {"limits.memory": "1.5Gi", "services": 3}},
        look=lambda: cluster.get(*quota)["spec"]["hard"],
        after=lambda hard: hard == {"limits.memory": "1536Mi", "pods": "10", "services": "3"},
        move_basis=lambda: cluster.patch(*quota, {"spec": {"hard": {"services": "9"}}}),  # shown as absent
    )


@case("k8s.resize_volume")
def resize_volume(_, cluster, redis, namespace):
    make_claim(cluster, namespace, "app")
    claim = ("PersistentVolumeClaim", namespace, "app")
    return on_object(
        cluster,
        *claim,
        {"conditions": []},
        args={"namespace": namespace, "name": "app", "size": "20Gi"},
        look=lambda: cluster.get(*claim)["spec"]["resources"]["requests"]["storage"],
        after=lambda size: size == "20Gi",
        move_basis=lambda: cluster.patch(*claim, {"spec": {"resources": {"requests": {"storage": "15Gi"}}}}),
    )


@case("k8s.delete_job")
def delete_job(_, cluster, redis, namespace):
    make_job(cluster, namespace, "app")

    def look():
        return [job["metadata"]["uid"] for job in cluster.list("Job", namespace)]

    return Case(
        args={"namespace": namespace, "name": "app"},
        look=look,
        after=lambda jobs: not jobs and not cluster.pods(namespace, "app"),
        trace=look,
        move_basis=lambda: (cluster.delete("Job", namespace, "app"), make_job(cluster, namespace, "app")),
        move_status=lambda: cluster.patch("Job", namespace, "app", {"metadata": {"labels": {"seen": "yes"}}}),
    )


@case("k8s.clean_pods")
def clean_pods(_, cluster, redis, namespace):
    cluster.make_pod(namespace, "well")
    make_evicted_pod(cluster, namespace, "app")

    def look():
        return [pod["metadata"]["name"] for pod in cluster.list("Pod", namespace)]

    return Case(
        args={"namespace": namespace},
        look=look,
        after=lambda names: names == ["well"],
        trace=look,
        move_basis=lambda: (cluster.delete("Pod", namespace, "app"), cluster.make_pod(namespace, "app")),
        move_status=lambda: cluster.patch("Pod", namespace, "app/status", {"status": {"message": "hello"}}),
    )


@case("redis.delete", "redis.delete_matching", "redis.expire")
def key(name, cluster, redis, namespace):
    prefix = f"case-{secrets.token_hex(4)}:"
    lock = f"{prefix}lock"
    redis.set(lock, b"held\xff")

    def look():
        return redis.get(lock), redis.ttl(lock) > 0

    args = {
        "redis.delete": {"keys": [lock]},
        "redis.delete_matching": {"pattern": f"{prefix}*"},
        "redis.expire": {"key": lock, "seconds": 600},
    }
    return Case(
        args=args[name],
        look=look,
        after=lambda found: found == ((b"held\xff", True) if name == "redis.expire" else (None, False)),
        trace=look,
        move_basis=lambda: redis.set(lock, "taken by another"),
        move_status=lambda: redis.touch(lock),
    )


@case("redis.set", "redis.remove_members")
def field(name, cluster, redis, namespace):
    flags = f"case-{secrets.token_hex(4)}:flags"
    redis.hset(flags, mapping={"gift_wrap": "off", "dark_mode": "on"})

    def look():
        return redis.hget(flags, "gift_wrap")

    args = {
        "redis.set": {"key": flags, "field": "gift_wrap", "value": "on"},
        "redis.remove_members": {"key": flags, "members": ["gift_wrap"]},
    }
    return Case(
        args=args[name],
        look=look,
        after=lambda found: found == (b"on" if name == "redis.set" else None),
        trace=lambda: redis.hgetall(flags),
        move_basis=lambda: redis.hset(flags, "gift_wrap", "beta"),
        move_status=lambda: redis.hset(flags, "dark_mode", "off"),
    )
