"""Reads tickets that carry the corpus's marks, as a faultless tagger would."""

import re
from functools import cache
from itertools import groupby
from uuid import uuid4

from interlock_brain.engines.keyless import EmbeddedEngine
from interlock_brain.packs import PACKS
from interlock_brain.training.corpus import example
from interlock_brain.understanding.frames import Frame, Kind, Mark, Tagging
from interlock_brain.understanding.interpreter import Interpreter
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.names import Names
from interlock_brain.understanding.reader import Reader
from interlock_brain.understanding.second_reader import SecondReader
from interlock_contracts.actions.inventory import (
    Environment,
    Found,
    FoundFlag,
    FoundKey,
    Inventory,
    KeyFamily,
    Place,
)
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import ActionRequest, Post, TicketAction
from tests.brain.turns import run, turn

_ENVIRONMENTS = {"prod": "production", "staging": "staging"}


def _workload(namespace, name, containers=None, kind="Deployment", **more):
    environments = [_ENVIRONMENTS[namespace]] if namespace in _ENVIRONMENTS else []
    containers = containers or [name]
    place = {"cluster": "main", "namespace": namespace, "environments": environments}
    return Found(kind=kind, name=name, containers=containers, **{"images": containers, **place, **more})


# Two environments with the same names, sidecars, and namesakes that belong to neither.
COMPANY = Inventory(
    clusters=["main"],
    instances=["prod-cache", "staging-cache"],
    environments=[
        Environment(
            name=name,
            aliases=aliases,
            places=[Place(cluster="main", namespace=namespace)],
            instances=[f"{namespace}-cache"],
        )
        for name, aliases, namespace in [
            ("production", ["prod", "live"], "prod"),
            ("staging", ["stg"], "staging"),
        ]
    ],
    objects=[
        *(
            found
            for namespace in _ENVIRONMENTS
            for found in [
                _workload(namespace, "emailservice", ["server", "istio-proxy"]),
                _workload(namespace, "checkoutservice", ["server"]),
                _workload(namespace, "shop-web", ["nginx", "rails"]),
                _workload(namespace, "jobs-default", ["sidekiq"]),
                _workload(namespace, "jobs-mail", ["sidekiq"]),
                _workload(namespace, "invoices", ["job"], "CronJob"),
            ]
        ),
        _workload("prod", "admin", ["nginx", "app"], default_container="app"),
        _workload("prod", "reports", ["worker"], images=["celery"]),
        _workload("demo", "checkout"),
        _workload("monitoring", "stack-grafana", ["grafana", "dashboards"]),
        Found(cluster="main", kind="Node", name="node-1", environments=["production", "staging"]),
    ],
    keys=[
        FoundKey(instance=instance, key=key)
        for instance, key in [
            ("prod-cache", ":1:rates"),
            ("prod-cache", "user:41:profile"),
            ("prod-cache", "user:417:profile"),
            ("prod-cache", "report:daily total"),
            ("prod-cache", "report:daily"),
            ("prod-cache", "limit:acme"),
            ("prod-cache", "limit:globex"),
            ("prod-cache", "features"),
            ("staging-cache", "user:41:profile"),
        ]
    ],
    flags=[FoundFlag(instance="prod-cache", name="dark_mode", key="features", field="dark_mode")],
    families=[
        KeyFamily(instance="prod-cache", prefix=prefix, count=2) for prefix in ("user:", "limit:", "report:")
    ],
)


@cache
def interpreter():
    return Interpreter(Labels(PACKS), SecondReader(PACKS))


def unmarked(line):
    return re.sub(r"\{[tspcfvox+-]:([^{}]+)\}", r"\1", re.sub(r"\[\[[\w.]+: ?(.*?)\]\](?!\])", r"\1", line))


def reader_of(lines, inventory, kind=None):
    known = [example(line.replace("\n", "\\n"), Names(inventory), has_roles=True) for line in lines]

    def tag(passage):
        def runs(marks):
            groups = groupby(passage.words, lambda word: marks[word.at])
            return [(mark, list(run)) for mark, run in groups if mark]

        said = [word.text for word in passage.words]
        own = next(each for each in known if [word.text for word in each.words] == said)
        frames = [Frame(label, words, 1) for label, words in runs(own.labels)]
        loose = []
        for role, words in runs(own.roles):
            next((f.marks for f in frames if words[0] in f.words), loose).append(Mark(role, words))
        return Tagging({Kind(kind or own.kind): 1}, frames, loose)

    return Reader(tag, interpreter())


def post_of(line):
    subject, _, body = unmarked(line).rpartition(" || ")
    return Post(id=uuid4(), subject=subject, body=body)


def read(line, inventory=COMPANY, memory=None, kind=None, **fields):
    """With `kind`, the tagger is wrong about the ticket, and only a guard can save it."""
    thread = [Post(id=uuid4(), body="earlier", answered=True)] if line.startswith(">> ") else []
    given = turn(post=post_of(line.removeprefix(">> ")), thread=thread, **fields)
    return reader_of([line], inventory, kind).read(given, inventory, memory)


async def converse(*lines, status="succeeded"):
    """The last decision and the ticket's writes. A line that starts with `~` is overtaken by the next."""
    texts = [line.removeprefix("~") for line in lines]
    engine = EmbeddedEngine(reader_of([texts[0], *(f">> {text}" for text in texts[1:])], COMPANY))
    thread, actions, kept = [], [], {}
    for line, post in zip(lines, map(post_of, texts), strict=True):
        if line.startswith("~"):
            thread.append(post)
            continue
        waiting = [a for a in actions if a.status == "awaiting_approval"]
        requests = [ActionRequest(id=a.id, name=a.name, args=a.args) for a in waiting]
        given = turn(post=post, thread=thread, waiting=requests, actions=actions, **kept)
        decision = await run(engine, given, {"inventory.find": COMPANY})
        replaces = decision.retracts or (decision.plan and not decision.adds)
        gone = [a for a in waiting if replaces or a.id in decision.withdraws]
        actions = [a.model_copy(update={"status": "skipped"}) if a in gone else a for a in actions]
        actions += [TicketAction(**w.model_dump(), status=status, post_id=post.id) for w in decision.plan]
        thread = [each.model_copy(update={"answered": True}) for each in [*thread, post]]
        kept = decision.model_dump(include={"dialog_stack", "pending_request"})
    return decision, actions


def plan(reading):
    """Each write's arguments. None if it asks or goes to a person."""
    if reading.obstacle or any(task.gap for task in reading.tasks):
        return None
    return [task.args for task in reading.tasks if task.intent in WRITES]


def question(reading):
    return next(task.gap for task in reading.tasks if task.gap)
