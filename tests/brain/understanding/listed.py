"""A company whose objects can be listed and described, for the writes that look something up."""

from functools import partial

from interlock_brain.engines.keyless import EmbeddedEngine
from interlock_contracts.actions.candidates import Candidate
from interlock_contracts.actions.inventory import Found
from interlock_contracts.actions.kubernetes import Container, Description, Rollout, Row
from tests.brain.turns import run, turn
from tests.brain.understanding import marked
from tests.brain.understanding.worlds import candidates

_ENVIRONMENTS = {"prod": ["production"], "staging": ["staging"]}
_PROBE = "GET /health on port 80 (delay=0s timeout=2s period=10s failures=3)"


def thing(kind, namespace, name, **more):
    environments = _ENVIRONMENTS.get(namespace, []) if namespace else ["production", "staging"]
    return Candidate(
        cluster="main", kind=kind, namespace=namespace, name=name, environments=environments, **more
    )


def workload(namespace, name, *containers, kind="Deployment", labels=None, **more):
    labels, containers = labels or {"app": name}, list(containers or [name])
    marks = {"own_labels": labels, "pod_labels": labels, "selector": labels, "labels": [labels["app"]]}
    return thing(kind, namespace, name, containers=containers, images=containers, **marks, **more)


def _environment(namespace):
    return [
        thing("Namespace", None, namespace).model_copy(update={"environments": _ENVIRONMENTS[namespace]}),
        workload(namespace, "billing-api", "django", "istio-proxy", uses=["app-config"]),
        workload(namespace, "billing-celery-worker", "celery", uses=["app-config", "stripe-keys"]),
        workload(namespace, "billing-celery-beat", "beat"),
        workload(namespace, "jobs-default", "sidekiq", labels={"app": "jobs-default", "tier": "queue"}),
        workload(namespace, "jobs-mail", "sidekiq", labels={"app": "jobs-mail", "tier": "queue"}),
        workload(namespace, "postgresql", kind="StatefulSet"),
        workload(namespace, "invoices", kind="CronJob", status="Scheduled"),
        workload(namespace, "db-backup", kind="CronJob", status="Suspended"),
    ]


OBJECTS = [
    *_environment("prod"),
    *_environment("staging"),
    workload("prod", "web-blue", "web", labels={"app": "web", "slot": "blue"}, autoscaled=True),
    workload("prod", "web-green", "web", labels={"app": "web", "slot": "green"}),
    workload("prod", "search"),
    workload("prod", "search-v2"),
    workload("kube-system", "coredns"),
    workload("monitoring", "node-exporter", kind="DaemonSet"),
    thing("Service", "prod", "web", selector={"app": "web", "slot": "blue"}),
    thing("Service", "prod", "search", selector={"app": "search"}),
    thing("ResourceQuota", "prod", "compute", amounts={"limits.memory": "32Gi", "requests.memory": "16Gi"}),
    thing("ResourceQuota", "prod", "objects", amounts={"pods": "50", "count/jobs.batch": "5"}),
    thing("ResourceQuota", "staging", "team", amounts={"requests.cpu": "8", "limits.memory": "8Gi"}),
    *(
        thing("PersistentVolumeClaim", "prod", name, amounts={"storage": "100Gi"})
        for name in ("data-postgresql-0", "data-postgresql-1", "search-index")
    ),
    thing("Job", "staging", "db-migrate-e3b0c44", status="Running"),
    thing("Job", "prod", "invoices-29100045", owner="invoices", status="Running"),
    thing("Job", "prod", "invoices-29100001", owner="invoices", status="Failed"),
    thing("Pod", "prod", "search-6d5f7c9b8-x2k4a", owner="search", node="node-1", status="Running"),
    thing("Pod", "prod", "search-6d5f7c9b8-x2k4b", owner="search", node="node-2", status="Running"),
    thing("Pod", "staging", "jobs-mail-6d5f7c9b8-aaaaa", owner="jobs-mail", status="Evicted"),
    thing("Pod", "staging", "billing-api-6d5f7c9b8-bbbbb", owner="billing-api", status="Evicted"),
    *(
        thing("Node", None, name, own_labels={"pool": pool}, status="Ready")
        for name, pool in [("node-1", "general"), ("node-2", "general"), ("node-10", "gpu")]
    ),
]


def reads(objects):
    def described(args):
        own = next(
            each for each in objects if (each.namespace, each.name) == (args["namespace"], args["name"])
        )
        tag = "2.0.0" if own.namespace == "staging" else "1.0.0"
        probes = dict.fromkeys(["readiness"] if own.name == "search" else ["liveness", "readiness"], _PROBE)
        claims = [each for each in objects if each.amounts.get("storage") and own.name in each.name]
        return Description(
            cluster="main",
            row=Row(**own.model_dump(include={"kind", "namespace", "name", "healthy", "status"})),
            containers=[
                Container(name=c, image=f"r.example/{c}:{tag}", probes=probes) for c in own.containers
            ],
            related=[Row(kind=each.kind, name=each.name, healthy=True, status="Bound") for each in claims],
        )

    def rollout(args):
        counts = dict.fromkeys(("desired", "updated", "ready"), 3 if "mail" in args["name"] else 2)
        return Rollout(kind="Deployment", namespace="", name="", complete=True, message="", **counts)

    named = [Found(**each.model_dump()) for each in objects if each.kind != "ResourceQuota"]
    inventory = marked.COMPANY.model_copy(update={"objects": named})
    return {
        "inventory.find": inventory,
        "inventory.list": partial(candidates, objects),
        "k8s.describe": described,
        "k8s.rollout_status": rollout,
    }


async def decided(first, *later, objects=OBJECTS, results=None, **fields):
    """The decision on the last of some marked messages."""
    results = reads(objects) | (results or {})
    engine = EmbeddedEngine(
        marked.reader_of([first, *(f">> {line}" for line in later)], results["inventory.find"])
    )
    thread, kept = [], {}
    for post in map(marked.post_of, [first, *later]):
        decision = await run(engine, turn(post=post, thread=thread, **kept, **fields), results)
        thread = [*thread, post.model_copy(update={"answered": True})]
        kept = decision.model_dump(include={"dialog_stack", "pending_request"})
    return decision


def writes(decision):
    """Each as "namespace/name", with its other arguments if it has any."""
    assert decision.outcome == "planned", decision.reply
    found = []
    for write in decision.plan:
        args = {name: value for name, value in write.args.items() if name not in ("cluster", "kind")}
        where = "/".join(args.pop(name) for name in ("namespace", "name", "node") if name in args)
        found.append((where, args) if args else where)
    return found
