"""Turns a running sandbox into a company: `python -m tests.companies.build WORLD.yaml SANDBOX_DIR`.

Beside WORLD.yaml there may be an `objects.yaml` of further manifests, and a folder `runbooks`.
Whatever the sandbox's cluster and Redis held is lost. Run it again to put the company back, or for another.
The executor and the brain start again, the brain with the INTERLOCK_LLM_* and INTERLOCK_ENGINE of this call.
"""

import argparse
import contextlib
from pathlib import Path

import httpx
import psycopg
import yaml
from redis import Redis

from interlock_sandbox.errors import SandboxError
from interlock_sandbox.kube import Json, Kube, wait_until_none
from interlock_sandbox.parts import redis
from interlock_sandbox.paths import write_private
from interlock_sandbox.sandbox import SERVICES, Sandbox
from interlock_sandbox.state import State
from interlock_sandbox.world.manifests import NODES, failed_job
from interlock_sandbox.world.removal import remove
from interlock_sandbox.world.survey import OFFSPRING, Survey, holds, key, uid
from tests.companies import manifests
from tests.companies.world import BUILT_IN, Keys, Workload, World, load

SHORTEST_TTL = 7 * 86_400  # or keys that the tickets name would be gone before they are scored
_PATIENCE = 600
_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob")
_COMPANY = (*_WORKLOADS, *OFFSPRING, "Service", "HorizontalPodAutoscaler", "Event")


def build(world: World, folder: Path, sandbox: Sandbox) -> None:
    state = sandbox.state
    if sandbox.own_targets:
        raise SandboxError(f"The sandbox in {sandbox.dir} runs on your own targets. Use another folder.")
    if down := [part for part, up in sandbox.status().items() if not up and part in SERVICES]:
        raise SandboxError(f"Start these parts of the sandbox first: {', '.join(down)}.")
    sandbox.kill("executor")  # It would record the half-built world as releases.
    with contextlib.closing(Kube(state)) as kube:
        _clear(state, kube)
        _create_namespaces(kube, world)
        for path in folder.glob("objects.yaml"):
            for manifest in yaml.safe_load_all(path.read_bytes()):
                kube.create(manifest)
        _roll_out(kube, world.workloads)
        _run(kube, world.workloads)
    _fill_redis(state, world)
    with psycopg.connect(state.database_url, connect_timeout=10) as database:
        database.execute("DELETE FROM releases")
    _configure(state, world, folder / "runbooks")
    sandbox.start("executor")
    sandbox.kill("brain")  # One that runs older code may not understand the new executor.
    sandbox.start("brain")
    wait_until_none(lambda: _unready(state), "the executor", _PATIENCE)


def _clear(state: State, kube: Kube) -> None:
    def goes(item: Json) -> bool:
        meta = item["metadata"]
        if item["kind"] == "Namespace":
            return meta["name"] not in BUILT_IN
        if meta.get("namespace") in BUILT_IN:
            return item["kind"] in _COMPANY and key(item) != "Service/default/kubernetes"
        return "namespace" in meta

    survey = Survey(kube, [kind for kind, each in kube.resources.items() if each.namespaced] + ["Namespace"])
    remove(state, kube, survey, list(filter(goes, survey.items.values())))
    for node in NODES:
        kube.patch("Node", None, node, {"spec": {"unschedulable": None}})


def _create_namespaces(kube: Kube, world: World) -> None:
    names = set().union(*world.layout().values()) - set(BUILT_IN)
    for name in sorted(names):
        kube.create({"kind": "Namespace", "metadata": {"name": name}})
    # A pod is refused until its namespace has an account.
    wait_until_none(
        lambda: sorted(names - {each["metadata"]["namespace"] for each in kube.list("ServiceAccount")}),
        "ServiceAccounts",
    )


def _roll_out(kube: Kube, workloads: list[Workload]) -> None:
    """One rollout for each tag. At zero replicas it is quick, and a fault cannot stall it."""

    def unseen() -> list[str]:
        items = Survey(kube, ("Deployment", "StatefulSet", "DaemonSet")).items
        return [name for name, item in items.items() if not _observed(item)]

    for each in workloads:
        kube.create(
            manifests.workload(each.model_copy(update={"replicas": 0}), -1 if each.kind == "CronJob" else 0)
        )
    for release in range(1, max((each.releases for each in workloads), default=0)):
        wait_until_none(unseen, "rollouts", _PATIENCE)
        for each in workloads:
            if release < each.releases and each.kind != "CronJob":  # A CronJob keeps no history.
                patch = {"spec": {"template": manifests.template(each, release)}}
                kube.patch(each.kind, each.namespace, each.name, patch)
    wait_until_none(unseen, "rollouts", _PATIENCE)


def _observed(item: Json) -> bool:
    return item["status"].get("observedGeneration") == item["metadata"]["generation"]


def _run(kube: Kube, workloads: list[Workload]) -> None:
    runs = []
    for each in workloads:
        if each.scalable:
            kube.patch(each.kind, each.namespace, each.name, {"spec": {"replicas": each.replicas}})
        elif each.kind == "CronJob" and each.fault:  # Its fault shows only in a run.
            job = failed_job(manifests.workload(each))
            job["metadata"]["name"] += "0"  # clear of the names that the schedule gives
            runs.append((each, kube.create(job)))
    for manifest in (*manifests.services(workloads), *manifests.autoscalers(workloads)):
        kube.create(manifest)
    wait_until_none(lambda: _unsettled(kube, workloads, [job for _, job in runs]), "pods", _PATIENCE)
    for each, job in runs:  # Only now: a CronJob warns about a running Job that it did not start.
        owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": each.name, "controller": True}
        owner["uid"] = uid(kube.get("CronJob", each.namespace, each.name))
        kube.patch("Job", each.namespace, job["metadata"]["name"], {"metadata": {"ownerReferences": [owner]}})


def _unsettled(kube: Kube, workloads: list[Workload], jobs: list[Json]) -> list[str]:
    survey = Survey(kube, (*_WORKLOADS, *OFFSPRING))

    def reported(name: str) -> list[Json]:
        return [pod for pod in survey.offspring(name, "Pod") if pod["status"].get("containerStatuses")]

    def settled(each: Workload, name: str) -> bool:
        item, pods = survey.items[name], reported(name)
        live = [container["image"] for container in item["spec"]["template"]["spec"]["containers"]]
        ready = item["status"].get("numberReady" if each.kind == "DaemonSet" else "readyReplicas", 0)
        updated = item["status"].get(
            "updatedNumberScheduled" if each.kind == "DaemonSet" else "updatedReplicas"
        )
        return (
            _observed(item)
            and len(pods) == (updated or 0) == each.replicas
            and ready == (0 if each.fault else each.replicas)
            and all([container["image"] for container in pod["spec"]["containers"]] == live for pod in pods)
        )

    def ran(name: str) -> bool:
        pods = reported(name)
        return bool(pods) and (pods[0]["status"]["phase"] != "Failed" or holds(survey.items[name], "Failed"))

    named = {
        f"{each.kind}/{each.namespace}/{each.name}": each for each in workloads if each.kind != "CronJob"
    }
    waiting = [name for name, each in named.items() if not settled(each, name)]
    return waiting + [key(job) for job in jobs if not ran(key(job))]


def _redis_urls(state: State, world: World) -> dict[str, str]:
    server = state.redis_url.rpartition("/")[0]
    return {instance: f"{server}/{number}" for number, instance in enumerate(world.redis)}


def _fill_redis(state: State, world: World) -> None:
    with redis.connect(state) as server:
        server.flushall()
    for instance, url in _redis_urls(state, world).items():
        with Redis.from_url(url, socket_timeout=60) as client, client.pipeline(transaction=False) as batch:
            for name, keys in world.keys(instance).items():
                _put(batch, name, keys)
                if len(batch) >= 1000:
                    batch.execute()
            batch.execute()


def _put(batch: Redis, name: str, keys: Keys) -> None:
    match keys.type:
        case "string":
            batch.set(name, keys.value or "1" * (keys.size or 1))
        case "list":
            batch.rpush(name, *keys.contents())
        case "set":
            batch.sadd(name, *keys.contents())
        case "zset":
            batch.zadd(name, {member: score for score, member in enumerate(keys.contents())})
        case "hash":
            batch.hset(name, mapping=keys.contents())
    if keys.ttl > 0:
        batch.expire(name, max(keys.ttl, SHORTEST_TTL))


def _configure(state: State, world: World, runbooks: Path) -> None:
    config = yaml.safe_load(state.config.read_bytes())
    login = {"kubeconfig": str(state.executor_kubeconfig)}
    limited = {name: {**login, "namespaces": namespaces} for name, namespaces in world.clusters.items()}
    config["clusters"] = limited or {"sandbox": login}
    config["redis"] = {name: {"url": url} for name, url in _redis_urls(state, world).items()}
    config["environments"] = {
        name: each.model_dump(exclude_defaults=True) for name, each in world.environments.items()
    }
    config["timezone"] = world.timezone
    config["runbooks"] = str(runbooks.absolute()) if runbooks.is_dir() else None
    write_private(state.config, yaml.safe_dump(config, sort_keys=False))


def _unready(state: State) -> list[str]:
    """It is ready once it has the brain, every Redis, and the names in every cluster."""
    answer = httpx.get(f"{state.url}/readyz", timeout=30, trust_env=False)
    return [] if answer.is_success else [answer.text]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.companies.build", description=__doc__)
    parser.add_argument("world", type=Path, help="a company's world.yaml")
    parser.add_argument("sandbox", type=Path, help="the folder of a running sandbox")
    args = parser.parse_args()
    try:
        world = load(args.world)
        build(world, args.world.parent, Sandbox(args.sandbox))
    except (OSError, ValueError, yaml.YAMLError, SandboxError) as error:
        raise SystemExit(str(error)) from None
    print(f"Built {len(world.workloads)} workloads in {args.sandbox}.")


if __name__ == "__main__":
    main()
