"""Made-up platforms as plain data, so that thousands of tickets can be read without a cluster."""

import json
import math
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from interlock_brain.engines.keyless import embedded_engine
from interlock_brain.gate import confidence_of
from interlock_brain.halts import Escalation, Question
from interlock_brain.packs.kubernetes import lookups
from interlock_brain.quantities import UNITS, quantity
from interlock_contracts.actions.candidates import CANDIDATES, Candidate, Candidates
from interlock_contracts.actions.inventory import Found, FoundKey, Inventory, KeyFamily
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import Post, Turn
from interlock_executor.targets.kubernetes.setting_names import best_matches
from tests.companies import world as companies

TICKETS = Path(__file__).parents[2] / "tickets"
_USUAL_RESOURCES = {
    "memory_limit": "256Mi",
    "memory_request": "32Mi",
    "cpu_limit": "500m",
    "cpu_request": "50m",
}


def candidates(objects, args):
    """What `inventory.list` gives."""

    def is_asked(each):
        is_placed = args.get("namespace") in (None, each.namespace) or not each.namespace
        is_placed &= args.get("environment") in (None, *each.environments)
        return each.kind in args["kinds"] and is_placed and (each.status == "Evicted" or "failed" not in args)

    return Candidates(objects=[*filter(is_asked, objects)])


def _at_once(coroutine):
    """The result of one that never waits."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value


class World:
    def __init__(self, workloads, nodes, keys):
        self.workloads = {(w["namespace"], w["name"]): w for w in workloads}
        self.keys = keys
        self.objects = [Found(cluster="main", kind="Node", name=node) for node in nodes]
        for (namespace, name), workload in self.workloads.items():
            place = {"cluster": "main", "namespace": namespace}
            kind = workload.get("kind", "Deployment")
            self.objects.append(Found(kind=kind, name=name, autoscaled="hpa" in workload, **place))
            stem = name if workload.get("kind") == "StatefulSet" else f"{name}-6d5f7c9b8"
            pods = [f"{stem}-{n if stem == name else f'x2k4{n}'}" for n in range(workload["replicas"])]
            self.objects += [Found(kind="Pod", name=pod, owner=name, **place) for pod in pods]
        prefixes = Counter(key[: mark.end()] for key in keys for mark in re.finditer(r"[:./|_]", key))
        self.families = [KeyFamily(instance="cache", prefix=p, count=n) for p, n in prefixes.items()]

    def inventory(self, text):
        """Every name, and the keys whose last part the text has: more generous than the executor is."""
        said = set(re.findall(r"[a-z0-9]+", text.lower()))
        keys = [key for key in self.keys if re.findall(r"[a-z0-9]+", key.lower())[-1] in said]
        found = [FoundKey(instance="cache", key=key) for key in keys]
        return Inventory(
            objects=self.objects, keys=found, families=self.families, clusters=["main"], instances=["cache"]
        )

    def read(
        self,
        body,
        subject="",
        *,
        role="requester",
        thread=(),
        memory=None,
        waiting=(),
        actions=(),
        **inventory,
    ):
        post = Post(id=uuid4(), subject=subject, body=body, role=role)
        turn = Turn(
            id=uuid4(),
            ticket_id=uuid4(),
            deadline=datetime.now(UTC),
            post=post,
            thread=thread,
            waiting=waiting,
            actions=actions,
        )
        text = " ".join(f"{p.subject} {p.body}" for p in [*thread, post])
        return embedded_engine(None).reader.read(
            turn, self.inventory(text).model_copy(update=inventory), memory
        )

    def plan(self, reading):
        """The writes that a reading leads to, with the arguments that the specialists would count out."""
        if reading.obstacle or confidence_of(reading) < 0.7 or any(task.gap for task in reading.tasks):
            return []
        try:
            tasks = [each for task in reading.tasks for each in _at_once(lookups.settled(task, self._look))]
        except (Escalation, Question):
            return []
        plan = [(task.intent, self._resolved(task)) for task in tasks if task.intent in WRITES]
        return plan if all(args for _, args in plan) else []

    async def _look(self, read, args):
        """It can list the objects that it has names for, and knows no more of them."""
        if read is not CANDIDATES:
            raise Escalation("not_found", read.name)
        return candidates([Candidate(**dict(found)) for found in self.inventory("").objects], args)

    def live(self, namespace, name, container):
        return dict(self.workloads.get((namespace, name), {}))

    def ttl(self, args):
        return 86400

    def _resolved(self, task):
        args = dict(task.args)
        live = self.live(args.get("namespace"), task.pod_of or args.get("name"), args.get("container"))
        live |= {"seconds": self.ttl(args)} if "key" in args else {}
        if task.pod_of and live["replicas"] > 1:
            return None
        if "variables" in args:
            variables = {_variable(name, live.get("env", ())): v for name, v in args["variables"].items()}
            return None if None in variables or task.relative else args | {"variables": variables}
        if task.intent == "k8s.set_autoscaler" and live.get("hpa", ()) is None:
            return None  # the executor refuses it
        low, high = live.get("hpa") or (1, 1)
        present = {"min_replicas": low, "max_replicas": high} | _USUAL_RESOURCES | live
        for name, direction in task.directions.items():
            old, new = (quantity(str(values.get(name))) for values in (present, args))
            if old is not None and new is not None and (new - old) * direction < 0:
                return None
        back = 1
        for relative in task.relative:
            name, unit = relative.argument, {"memory": "Mi", "cpu": "m"}.get(relative.argument.split("_")[0])
            if name == "version":
                back = -int(relative.plus)
                continue
            now = present.get(name, 0)
            now = float(quantity(now) / UNITS[unit]) if unit else now
            new = math.ceil(now * relative.times + relative.plus)
            args[name] = f"{new}{unit}" if unit else new
        if task.intent == "release.rollback":
            versions = {version.lstrip("v"): version for version in live.get("versions", [])}
            earlier = live.get("versions", [])[:-back]
            args["version"] = (
                versions.get(args["version"].lstrip("v")) if "version" in args else earlier and earlier[-1]
            )
            return args if args["version"] else None
        return args


def _variable(words, live):
    """The live variable that the specialist would take the words for, or a new one."""
    fit, names = best_matches(words, live)
    return words if words.isupper() else names.pop() if fit != "word" and len(names) == 1 else None


class Company(World):
    """One of tests/companies."""

    def __init__(self, folder):
        self.world = companies.load(folder / "world.yaml")
        self.whole = companies.inventory(self.world)

    def inventory(self, text):
        said = set(re.findall(r"[a-z0-9]+", text.lower()))
        keys = [
            found for found in self.whole.keys if set(re.findall(r"\b\d+\b", found.key.lstrip(":1"))) <= said
        ]
        return self.whole.model_copy(update={"keys": keys})

    def live(self, namespace, name, container):
        for workload in (w for w in self.world.workloads if (w.namespace, w.name) == (namespace, name)):
            chosen = next((c for c in workload.containers if c.name == container), workload.containers[0])
            sizes = {
                f"{r}_{side[:-1]}": size for side, of in chosen.resources().items() for r, size in of.items()
            }
            return {
                "replicas": workload.replicas,
                "versions": chosen.tags,
                "hpa": workload.hpa,
                "env": [name for each in workload.containers for name in each.env],
                **sizes,
            }
        return {}

    def ttl(self, args):
        return next(
            (k[args["key"]].ttl for k in map(self.world.keys, self.world.redis) if args["key"] in k), 0
        )


def _workload(namespace, name, replicas, versions="", **more):
    return {"namespace": namespace, "name": name, "replicas": replicas, "versions": versions.split(), **more}


SANDBOX = World(
    [
        _workload("hotels", "search-api", 3, "7.0.0 7.1.0"),
        _workload("hotels", "booking-api", 2, "2.8.3 2.9.0 2.9.1"),
        _workload("hotels", "pricing-worker", 2, "1.4.0", hpa=(2, 8)),
        _workload("hotels", "image-resizer", 1, "0.9.2", memory_limit="64Mi"),
        _workload("hotels", "hotels-db", 1, kind="StatefulSet"),
        _workload("hotels", "nightly-reindex", 0, kind="CronJob"),
        _workload("flights", "search-api", 2, "3.2.0"),
        _workload("flights", "checkin", 2, "2.3.1 2.4.0"),
        _workload("flights", "fare-cache-warmer", 1, "1.0.5"),
        _workload("flights", "seat-map", 2, "1.1.0 1.2.0"),
        _workload("payments", "checkout", 4, "4.1.0 4.2.0 4.2.1"),
        _workload("payments", "refund-worker", 1, "1.12.0"),
        _workload("payments", "ledger", 1, "5.0.0"),
        _workload("kube-system", "coredns", 2),
    ],
    ["node-1", "node-2", "node-3"],
    [
        *(f"hotel:price:{n}" for n in range(1, 501)),
        *(f"session:u-{n}" for n in range(1001, 1021)),
        *(f"flight:fare:{route}" for route in ("DXB-LHR", "RUH-CAI", "JED-IST")),
        *(f"ratelimit:partner:{partner}" for partner in ("acme", "globex")),
        *("lock:nightly-reindex", "feature:flags", "queue:refunds"),
    ],
)
OTHER = World(**json.loads((TICKETS / "other-world.json").read_text()))
