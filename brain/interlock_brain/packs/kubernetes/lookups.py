"""Settles what a write's words left to the cluster: a set's members, a workload's claims, a quota's keys.

Each task that comes out has the catalogue's own arguments, and what was assumed on the way among its doubts.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, cast

from interlock_brain.halts import Escalation, Question
from interlock_brain.packs.kubernetes import promotion, quotas
from interlock_brain.packs.kubernetes.members import WORKLOADS, pick
from interlock_brain.packs.kubernetes.objects import narrowing
from interlock_brain.packs.kubernetes.repairs import CLAIM, PROBES
from interlock_brain.packs.kubernetes.selectors import selector_for
from interlock_brain.quantities import UNITS, quantity
from interlock_brain.reading import Gap, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.places import ENVIRONMENT
from interlock_brain.understanding.sets import is_a_set
from interlock_contracts.actions import kubernetes, repairs
from interlock_contracts.actions.base import A, R, Read
from interlock_contracts.actions.candidates import CANDIDATES, Candidate
from interlock_contracts.actions.kubernetes import DESCRIBE
from interlock_contracts.catalogue import WRITES
from interlock_contracts.environments import usual_in
from interlock_contracts.markdown import code, counted, listed
from interlock_contracts.values import MAX_PLAN, JsonObject

_SYSTEM = ("kube-system", "kube-public", "kube-node-lease")
# What each write's set is made of, where that is not any workload.
_KINDS: dict[str, tuple[str, ...]] = {
    **{write.name: ("Node",) for write in (kubernetes.CORDON, kubernetes.UNCORDON, kubernetes.DRAIN)},
    **{w.name: ("CronJob",) for w in (kubernetes.RUN_JOB, kubernetes.SUSPEND_JOB, kubernetes.RESUME_JOB)},
    **{write.name: ("Pod",) for write in (kubernetes.DELETE_POD, repairs.CLEAN_PODS)},
    kubernetes.SCALE.name: ("Deployment", "StatefulSet"),
    repairs.DELETE_JOB.name: ("Job",),
    repairs.RESIZE_VOLUME.name: (CLAIM,),
}
# What a task may carry for its lookup, though its write has no such argument.
_LEADS = {ENVIRONMENT, promotion.SOURCE, "name", "node", "kind", "pods", "labels", "merges", "amounts"}
_TIMINGS = {
    "initial_delay_seconds": "delay",
    "timeout_seconds": "timeout",
    "period_seconds": "period",
    "failure_threshold": "failures",
}


class Look(Protocol):
    """Makes a read with those of the arguments that it takes."""

    def __call__(self, read: Read[A, R], args: JsonObject) -> Awaitable[R]: ...


async def settled(task: Task, look: Look) -> list[Task]:
    if task.intent not in WRITES or task.agent == "redis":
        return [task]
    is_many = is_a_set(_words(task)) and task.intent != repairs.CLEAN_PODS.name
    tasks = await _members(task, look) if is_many else [task]
    step = _STEPS.get(task.intent)
    return [made for each in tasks for made in await step(each, look)] if step else tasks


def _words(task: Task) -> str:
    return str(task.args.get("name") or task.args.get("node") or "")


def _with(task: Task, args: JsonObject, doubts: Sequence[str] = (), keep: str = "") -> Task:
    """With those arguments, and without the words that they settle."""
    spent = _LEADS - {keep} - WRITES[task.intent].arguments.model_fields.keys()
    own = {
        name: value for name, value in (task.args | args).items() if name not in spent and value is not None
    }
    relative = [] if "hard" in args else [each for each in task.relative if each.argument not in args]
    update = {"args": own, "relative": relative, "pod_of": None, "doubts": [*task.doubts, *doubts]}
    return task.model_copy(update=update)


def _address(found: Candidate) -> JsonObject:
    names = {"name": found.name, "node": found.name, "kind": found.kind}
    return {"cluster": found.cluster, "namespace": found.namespace, **names}


async def _listed(task: Task, look: Look, *kinds: str, **more: bool) -> list[Candidate]:
    found = await look(CANDIDATES, task.args | {"kinds": [*kinds], **more})
    if found.cut:
        why = "There are too many objects there for me to list, or the policy hides some of them"
        raise Escalation("inexact_set", f"{why}, so I cannot work this out exactly. Name a namespace.")
    return found.objects


async def _members(task: Task, look: Look) -> list[Task]:
    words, kinds = _words(task), _KINDS.get(task.intent, WORKLOADS)
    candidates = await _listed(task, look, *(WORKLOADS if kinds[0] in WORKLOADS else kinds))
    members = pick(words, [str(task.args["kind"])] if "kind" in task.args else kinds, candidates)
    members, doubts = _in_reach(task, members)
    _check(task, members)
    # "Down to 2" need not be down for each of them, and the preview shows where it is not.
    task = task.model_copy(update={"directions": {}})
    return [_with(task, _address(member), doubts, keep=promotion.SOURCE) for member in members]


def _in_reach(task: Task, members: list[Candidate]) -> tuple[list[Candidate], list[str]]:
    """Leaves out what the words cannot have meant, and says so."""
    container, doubts = task.args.get("container"), []
    reasons: dict[str, Callable[[Candidate], object]] = {
        "the cluster's own": lambda each: each.namespace in _SYSTEM and "namespace" not in task.args,
        f"without a container {code(container)}": lambda each: container and container not in each.containers,
        "without an HPA": lambda each: task.intent == kubernetes.SET_AUTOSCALER.name and not each.autoscaled,
    }
    for reason, applies in reasons.items():
        if left_out := [each.name for each in members if applies(each)]:
            members = [each for each in members if not applies(each)]
            doubts.append(f"I left out what is {reason}: {listed(left_out)}.")
    return members, doubts


def _check(task: Task, members: list[Candidate]) -> None:
    words, place = _words(task), task.args.get("namespace") or task.args.get(ENVIRONMENT)
    what = f"{code(words)}" + (f" in {code(place)}" if place else "")
    if not members:
        question = f"Nothing fits {what}: the set is empty, so there is nothing to do. Which do you mean?"
        raise Question(Gap(argument="node" if "node" in task.args else "name", question=question))
    _check_one_place(task, members)
    if len(members) > MAX_PLAN:
        size = f"{what} is a set of {len(members)}, and a plan holds {MAX_PLAN} writes at most"
        raise Escalation("too_many_requests", f"{size}. Ask for a part of it at a time.")
    shared = {name for each in members for name in each.environments} - {task.args.get(ENVIRONMENT)}
    if (
        "node" in task.args
        and task.args.get(ENVIRONMENT)
        and shared
        and re.fullmatch(r"\w+( the| of)* nodes?", words)
    ):
        raise Escalation("inexact_set", f"{what} would take in the nodes of {listed(sorted(shared))} too.")


def _check_one_place(task: Task, members: list[Candidate]) -> None:
    """A set that names no environment must not reach into two."""
    if task.args.get(ENVIRONMENT):
        return
    environments = {tuple(each.environments) for each in members if each.environments}
    clusters = sorted({each.cluster for each in members})
    if len(environments) > 1 or len(clusters) > 1:
        names = sorted({name for each in environments for name in each})
        argument, choices = (ENVIRONMENT, names) if len(environments) > 1 else ("cluster", clusters)
        question = f"{code(_words(task))} has members in {listed(choices)}. Which {argument} do you mean?"
        raise Question(Gap(argument=argument, question=question, choices=choices))
    if not environments and len(carried := {usual_in(each.name) for each in members} - {None}) > 1:
        mixed = f"{code(_words(task))} takes in names of {listed(sorted(map(str, carried)))}"
        raise Escalation("inexact_set", f"{mixed}. Give a pattern, such as `*-staging`.")


async def _probe(task: Task, look: Look) -> list[Task]:
    containers = (await look(DESCRIBE, task.args)).containers
    own = [each for each in containers if task.args.get("container") in (None, each.name)]
    probes = {name: text for each in own for name, text in each.probes.items()}
    choices = [name for name in PROBES if name in probes and task.args.get("probe") in (None, name)]
    if not choices:
        raise Escalation("not_found", f"{code(task.args['name'])} has no such probe, and I do not add one.")
    if len(choices) > 1:
        question = f"Which probe of {code(task.args['name'])}: {listed(choices, 'or')}?"
        raise Question(Gap(argument="probe", question=question, choices=choices))
    args: JsonObject = {"probe": choices[0]}
    for relative in task.relative:
        live = re.findall(rf"{_TIMINGS.get(relative.argument)}=(\d+)", probes[choices[0]])
        if not live or (new := relative.of(int(live[-1]))) < (relative.argument != "initial_delay_seconds"):
            raise Question(
                Gap(argument=relative.argument, question=f"What should {code(relative.argument)} be?")
            )
        args[relative.argument] = new
    doubts = [] if task.args.get("probe") else [f"I took this to mean its only probe, {code(choices[0])}."]
    return [_with(task, args, doubts)]


async def _selector(task: Task, look: Look) -> list[Task]:
    if "selector" in task.args:
        return [_with(task, {})]
    found = await _listed(task, look, "Service", *WORKLOADS)
    services = [each for each in found if each.kind == "Service" and each.name == task.args["name"]]
    if not services:
        raise Escalation("not_found", f"The Service {code(task.args['name'])} has gone.")
    workloads = [each for each in found if each.kind != "Service" and each.cluster == services[0].cluster]
    selector, doubts = selector_for(services[0], task.args, workloads)
    return [_with(task, {"selector": {**selector}}, doubts)]


async def _quota(task: Task, look: Look) -> list[Task]:
    quota, hard, doubts = quotas.settled(task, await _listed(task, look, "ResourceQuota"))
    return [_with(task, _address(quota) | {"hard": hard}, doubts)]


async def _claims(task: Task, look: Look) -> list[Task]:
    names, doubts = [_words(task)], []
    if task.pod_of:
        related = (await look(DESCRIBE, task.args | {"name": task.pod_of})).related
        if not (names := sorted(row.name for row in related if row.kind == CLAIM)):
            raise Escalation("not_found", f"{code(task.pod_of)} uses no PersistentVolumeClaim.")
        # A StatefulSet's replicas each have a copy of one claim, and those grow together.
        if len({re.sub(r"-\d+$", "", name) for name in names}) > 1:
            question = f"Which claim of {code(task.pod_of)}: {listed(names, 'or')}?"
            raise Question(Gap(argument="name", question=question, choices=names))
        doubts.append(f"This names {code(task.pod_of)}, so I took it to mean {listed(names)}.")
    sizes: JsonObject = {name: task.args.get("size") for name in names}
    for relative in task.relative:
        for claim in (each for each in await _listed(task, look, CLAIM) if each.name in names):
            if live := quantity(claim.amounts["storage"]):
                sizes[claim.name] = amounts.shortest(relative.of(live / UNITS["Mi"]), "Mi")
    return [_with(task, {"name": name, "size": size}, doubts) for name, size in sizes.items()]


async def _job(task: Task, look: Look) -> list[Task]:
    if not task.pod_of:
        return [task]
    status = "Failed" if "unhealthy" in task.asks else "Running"
    jobs = [job for job in await _listed(task, look, "Job") if job.owner == task.pod_of]
    if not (meant := [job for job in jobs if job.status == status]):
        has = f" It has {listed(job.name for job in jobs)}. Name the one to delete." if jobs else ""
        raise Escalation("not_found", f"The CronJob {code(task.pod_of)} has no {status.lower()} Job.{has}")
    if gap := narrowing("Job", meant):
        raise Question(gap)
    doubt = f"This names the CronJob {code(task.pod_of)}, so I took it to mean its {status.lower()} Job."
    return [_with(task, {"name": meant[0].name}, [doubt])]


async def _failed_pods(task: Task, look: Look) -> list[Task]:
    words = _words(task)
    if words == "all pods" and "namespace" in task.args:
        return [_with(task, {})]
    failed = await _listed(task, look, "Pod", failed=True)
    meant, doubts = _in_reach(task, pick(words, ["Pod"], failed))
    if not meant:
        raise Question(
            Gap(argument="namespace", question="I found no such failed pod. Which namespace do you mean?")
        )
    _check_one_place(task, meant)
    places = dict.fromkeys((pod.cluster, pod.namespace) for pod in meant)
    if others := sum((pod.cluster, pod.namespace) in places for pod in failed) - len(meant):
        too = f"That would take {counted(others, 'pod')} beyond {code(words)}"
        raise Escalation("unsupported", f"I clear away all of a namespace's failed pods. {too}.")
    return [_with(task, {"cluster": cluster, "namespace": name}, doubts) for cluster, name in places]


async def _promoted(task: Task, look: Look) -> list[Task]:
    if not (source := cast(JsonObject, task.args.get(promotion.SOURCE))):
        return [task]
    if "name" not in source:
        there = await _listed(task.model_copy(update={"args": source}), look, *WORKLOADS)
        twins = [each for each in there if promotion.stem(each.name) == promotion.stem(_words(task))]
        if len(twins) != 1:
            raise Escalation("inexact_set", f"I found no one namesake of {code(_words(task))} to promote.")
        source = _address(twins[0])
    container = cast(str | None, task.args.get("container"))
    tag, doubts = promotion.tag_of(await look(DESCRIBE, source), await look(DESCRIBE, task.args), container)
    return [_with(task, {"tag": tag}, doubts)]


_STEPS: dict[str, Callable[[Task, Look], Awaitable[list[Task]]]] = {
    repairs.SET_PROBE.name: _probe,
    repairs.SET_SELECTOR.name: _selector,
    repairs.SET_QUOTA.name: _quota,
    repairs.RESIZE_VOLUME.name: _claims,
    repairs.DELETE_JOB.name: _job,
    repairs.CLEAN_PODS.name: _failed_pods,
    kubernetes.SET_IMAGE.name: _promoted,
}
