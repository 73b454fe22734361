"""Puts the cluster as seeded, touching only what differs. The first seeding is the same job on an empty one.

A record remembers what Kubernetes brought along, and a fingerprint of each seeded object with its
ReplicaSets and pods. What is in neither is removed; what no longer matches is made anew.
"""

import json
from dataclasses import asdict, dataclass, field

from interlock_sandbox.kube import Json, Kube, wait_until_none
from interlock_sandbox.paths import write_private
from interlock_sandbox.state import State
from interlock_sandbox.world import manifests
from interlock_sandbox.world.apps import APPS
from interlock_sandbox.world.removal import remove
from interlock_sandbox.world.survey import OFFSPRING, Survey, key, uid

_IN_PLACE = ("Namespace", "Node")  # To delete one would take much else with it.
_WORKLOADS = ("Deployment", "StatefulSet", "CronJob", "PodDisruptionBudget", *OFFSPRING, "Event")
_IN_EVERY_NAMESPACE = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))


@dataclass
class _Record:
    builtin: list[str]
    fingerprints: dict[str, str | None] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    clean_at: str = ""  # a revision of the cluster at which nothing differed
    edition: int = 1


def restore(state: State, kube: Kube) -> None:
    path = state.root / "data" / "seeded-cluster.json"
    record = _Record(**json.loads(path.read_text())) if path.exists() else None
    revision = kube.request("GET", "/api/v1/namespaces", params={"limit": 1})["metadata"]["resourceVersion"]
    if record and record.edition != manifests.EDITION:
        record = _Record(record.builtin)
    if record and record.clean_at == revision:
        return

    wanted = {key(manifest): manifest for manifest in manifests.manifests(state.port("node"))}
    survey = Survey(kube, kube.resources.keys() - {"IPAddress"})  # Addresses go with their Services.
    if not record:
        record = _Record(builtin=[name for name in survey.items if name not in wanted])
        write_private(path, json.dumps(asdict(record)))
    changed = {name for name in wanted if survey.fingerprint(name) != record.fingerprints.get(name, "")}
    surplus = _surplus(survey, record, wanted, changed)
    if changed or surplus:
        remove(state, kube, survey, surplus)
        gone = {key(item) for item in surplus}
        _build(kube, [manifest for name, manifest in wanted.items() if name in changed | gone], survey, gone)
        settled = Survey(kube, {manifest["kind"] for manifest in wanted.values()} | set(_WORKLOADS))
        record.fingerprints = {name: settled.fingerprint(name) for name in wanted}
        record.events = _keep_events_of_the_living(kube, settled)
    else:
        record.clean_at = revision
    record.edition = manifests.EDITION
    write_private(path, json.dumps(asdict(record)))


def point_nodes_at_logs(state: State, kube: Kube) -> None:
    """The port may have moved since the nodes were made."""
    patch = {"status": {"daemonEndpoints": {"kubeletEndpoint": {"Port": state.port("node")}}}}
    for node in kube.list("Node"):
        if node["metadata"]["name"] in manifests.NODES:
            kube.patch("Node", None, f"{node['metadata']['name']}/status", patch)


def _surplus(survey: Survey, record: _Record, wanted: dict[str, Json], changed: set[str]) -> list[Json]:
    kept = {*record.builtin, *(n for n in wanted if n not in changed or wanted[n]["kind"] in _IN_PLACE)}
    namespaces = {
        item["metadata"]["name"]
        for item in survey.of_kind("Namespace")
        if key(item) in kept and "deletionTimestamp" not in item["metadata"]
    }
    events = set(record.events)

    def stays(item: Json) -> bool:
        kind, meta = item["kind"], item["metadata"]
        namespace = meta["name"] if kind == "Namespace" else meta.get("namespace")
        if namespace and namespace not in namespaces:
            return False
        if kind == "Event":
            return uid(item) in events
        if kind == "Endpoints":
            return f"Service/{namespace}/{meta['name']}" in kept
        if kind in (*OFFSPRING, "EndpointSlice"):
            return key(survey.head(item)) in kept
        return key(item) in kept or (kind, meta["name"]) in _IN_EVERY_NAMESPACE

    return [item for item in survey.items.values() if not stays(item)]


def _build(kube: Kube, todo: list[Json], before: Survey, gone: set[str]) -> None:
    for manifest in (m for m in todo if m["kind"] in _IN_PLACE):
        if key(manifest) in before.items and key(manifest) not in gone:
            _overwrite(kube, manifest)
        else:
            kube.create(manifest)
    # A pod that came any sooner would be refused, or scheduled around a node.
    wait_until_none(lambda: [key(n) for n in kube.list("Node") if n["spec"].get("taints")], "untainted nodes")
    for namespace in {m["metadata"]["name"] for m in todo if m["kind"] == "Namespace"}:
        _await_default_account(kube, namespace)

    names = {key(manifest) for manifest in todo}
    for app in APPS:
        if f"Deployment/{app.namespace}/{app.name}" in names:
            for replica_set in manifests.replica_sets(app):
                kube.create(replica_set)
    # A Deployment whose controller has not seen them yet would make a ReplicaSet of its own.
    wait_until_none(
        lambda: [key(r) for r in kube.list("ReplicaSet") if not r["status"].get("observedGeneration")],
        "controllers",
    )

    runs = []
    for manifest in (m for m in todo if m["kind"] not in _IN_PLACE):
        made, meta = kube.create(manifest), manifest["metadata"]
        if "status" in manifest:
            kube.patch(
                made["kind"], meta["namespace"], f"{meta['name']}/status", {"status": manifest["status"]}
            )
        if made["kind"] == "CronJob":
            runs.append((made, kube.create(manifests.failed_job(manifest))))
    wait_until_none(lambda: Survey(kube, _WORKLOADS).unsettled(), "the world to settle")
    for cron_job, job in runs:
        # Only now: a CronJob warns about a running Job that it did not start.
        owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": cron_job["metadata"]["name"]}
        patch = {"metadata": {"ownerReferences": [{**owner, "uid": uid(cron_job), "controller": True}]}}
        kube.patch("Job", job["metadata"]["namespace"], job["metadata"]["name"], patch)


def _await_default_account(kube: Kube, namespace: str) -> None:
    wait_until_none(lambda: [] if kube.list("ServiceAccount", namespace) else [namespace], "a ServiceAccount")


def _overwrite(kube: Kube, manifest: Json) -> None:
    kind, name = manifest["kind"], manifest["metadata"]["name"]
    body = {"apiVersion": "v1", **manifest}
    kube.request("PUT", kube.path(kind, None, name), json=body)
    if "status" in manifest:
        kube.request("PUT", kube.path(kind, None, f"{name}/status"), json=body)


def _keep_events_of_the_living(kube: Kube, survey: Survey) -> list[str]:
    kept = []
    for event in survey.of_kind("Event"):
        if event["involvedObject"].get("uid") in survey.by_uid:
            kept.append(uid(event))
        else:
            kube.delete("Event", event["metadata"]["namespace"], event["metadata"]["name"])
    return kept
