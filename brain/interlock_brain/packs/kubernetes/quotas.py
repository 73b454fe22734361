"""A change of a quota: from "the memory quota of staging" to one ResourceQuota and its own keys."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from interlock_brain.halts import Escalation, Question
from interlock_brain.packs.kubernetes.matching import Fit, best, is_only_a_sort
from interlock_brain.packs.kubernetes.objects import narrowing, scopes
from interlock_brain.quantities import UNITS, quantity
from interlock_brain.reading import Gap, Relative, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.amounts import Amount
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.pack import Action, Scene, task_of
from interlock_brain.understanding.places import places_in
from interlock_brain.understanding.slots import Slot, Slots
from interlock_brain.understanding.words import Hint, Word, phrase, wordset
from interlock_contracts.actions.candidates import Candidate
from interlock_contracts.actions.repairs import SET_QUOTA
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject

# The end of a quota's key, and the words for it. The first that fits counts.
_RESOURCES = {
    "ephemeral-storage": r"ephemeral",
    "gpu": r"gpus?",
    "memory": r"memory|mem|ram",
    "cpu": r"v?cpus?|cores?",
    "storage": r"storage|disk",
    "persistentvolumeclaims": r"pvcs?|claims?|volumes|persistentvolumeclaims",
    "services.loadbalancers": r"load ?balancers?|lbs?",
    "services.nodeports": r"node ?ports?",
    "pods": r"pods?",
    "jobs": r"jobs?",
    "services": r"services?",
    "configmaps": r"config ?maps?",
    "secrets": r"secrets?",
}
_KEY = re.compile(r"\b(?:(?:requests|limits)\.|count/)[\w./-]*\w")
_SIDED = ("memory", "cpu", "ephemeral-storage")
_WORDS = wordset("""
    quota resourcequota resource namespace ns limit request count budget allowance cap max maximum ephemeral
    gpu nvidia com memory mem ram cpu vcpu core storage disk pvc claim volume persistentvolumeclaim load
    balancer persistent loadbalancer lb nodeport pod job batch service configmap secret for
""")

ACTION = Action(SET_QUOTA.name, "change a quota", words=_WORDS)


def _cores(text: str) -> Amount | None:
    """A namespace may well have more cores than a container."""
    return Amount(text, int(text) * 1000) if re.fullmatch(r"\d{1,5}", text) else amounts.cpu(text)


def _unit(key: str) -> str:
    """Of a `Relative`'s `plus`."""
    return "m" if key.endswith("cpu") else "Mi" if key.endswith(("memory", "storage")) else ""


def _key_in(text: str) -> str | None:
    if exact := _KEY.search(text):
        return exact[0]
    resource = next((name for name, words in _RESOURCES.items() if re.search(rf"\b({words})\b", text)), None)
    sides = {side for side in ("limits", "requests") if re.search(rf"\b{side}?\b(?! ?:)", text)}
    return f"{sides.pop()}.{resource}" if resource in _SIDED and len(sides) == 1 else resource


def _clauses(frame: Frame) -> Iterator[tuple[str, list[Mark]]]:
    """Each value with the words about it: "memory to 64Gi and cpu to 32" has two."""
    values, names = frame.marked(*AMOUNTS), frame.marked(Role.TARGET, Role.PLACE)
    marked = (word for mark in frame.marked(*AMOUNTS, Role.FIELD) for word in mark.words)
    words = sorted({*frame.words, *marked} - {w for mark in names for w in mark.words}, key=lambda w: w.at)
    clauses: list[list[Word]] = [[]]
    for word in words:
        is_whole = any(mark.words[0] in clauses[-1] for mark in values)
        is_a_joint = word.lower in ("and", ",", ";", "&") or word.hint is Hint.BREAK
        if is_whole and is_a_joint and any(mark.words[0].at > word.at for mark in values):
            clauses.append([])
        clauses[-1].append(word)
    for clause in clauses:
        if own := [mark for mark in values if mark.words[0] in clause]:
            yield " ".join(word.lower for word in clause).replace(" / ", "/"), own


def _wanted(frame: Frame) -> tuple[JsonObject, list[Relative], Gap | None]:
    """By resource, as far as the words give its key."""
    wanted, relative = dict(cast(JsonObject, frame.given.get("amounts", {}))), [*frame.relative]
    if frame.answers == "resource" and (answers := frame.marked(Role.VALUE)):

        def renamed(key: str) -> str:
            return answers[0].text if answers[0].text.endswith(key) else key

        relative = [each.model_copy(update={"argument": renamed(each.argument)}) for each in relative]
        return {renamed(key): value for key, value in wanted.items()}, relative, None
    lacking = Gap(
        argument="value", question="What should the quota allow? Say both, as in `limits.memory 64Gi`."
    )
    key = None
    for text, values in _clauses(frame):
        # The second clause of "memory requests 32Gi and limits 64Gi" is still about memory.
        if not (key := _key_in(text) or (key and _key_in(f"{text} {key.rpartition('.')[2]}"))):
            return wanted, relative, lacking
        parse = {"m": _cores, "Mi": amounts.memory, "": amounts.count}[_unit(key)]
        marks = [*(mark for mark in frame.marks if mark.role not in AMOUNTS), *values]
        filled = Slots((Slot(key, parse, lacking.question),)).fill(
            replace(frame, marks=marks, given=wanted, relative=relative)
        )
        if filled.gap:
            return wanted, relative, filled.gap.model_copy(update={"argument": "value"})
        wanted.pop(key, None)
        wanted, relative = wanted | filled.args, filled.relative
    return wanted, relative, None if wanted or relative else lacking


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    """A target is the quota's namespace, or else its name."""
    names, places = [], frame.marked(Role.PLACE)
    for mark in frame.marked(Role.TARGET):
        text = re.sub(r"(?i) (resource ?)?quota$| (namespace|ns)$", "", mark.text)
        known = [place.names for place in places_in([text], scene.inventory)]
        if known and all(known) and "namespace" not in frame.given:
            places.append(Mark(Role.PLACE, phrase(text)))
        elif not is_only_a_sort(text):
            names.append(text)
    wanted, relative, gap = ({}, [], None) if "hard" in frame.given else _wanted(frame)
    args = {"hard": frame.given["hard"]} if "hard" in frame.given else {"amounts": wanted}
    placed = replace(frame, marks=places, relative=relative)
    return [
        task_of(action.label, placed, replace(scope, args=scope.args | args | name, gap=scope.gap or gap))
        for scope in scopes(placed, scene)
        for name in [{"name": name} for name in names] or [{}]
    ]


def _keys_for(said: str, quota: Candidate) -> list[str]:
    if said in quota.amounts and said not in _SIDED:
        return [said]
    # To a quota, a bare `memory` is `requests.memory`.
    own = re.compile(rf"(.*[./])?{re.escape(said)}(\.batch)?|{re.escape(said.removeprefix('requests.'))}")
    return [key for key in quota.amounts if own.fullmatch(key) and "storageclass" not in key]


def settled(task: Task, quotas: list[Candidate]) -> tuple[Candidate, JsonObject, list[str]]:
    """The one quota that is meant, its new amounts, and what was assumed."""
    wanted = cast(JsonObject, task.args.get("amounts", {}))
    hard = dict(cast(JsonObject, task.args.get("hard", {})))
    said = [*wanted, *hard, *(relative.argument for relative in task.relative)]
    quota, doubts = _quota(str(task.args.get("name", "")), said, quotas)
    for words, value in wanted.items():
        key = _key(words, quota)
        hard[key] = None if value == "none" else str(value)
        doubts += [f"I took this to be about {code(key)}."] * (key != words or key not in quota.amounts)
    for relative in task.relative:
        key = _key(relative.argument, quota)
        live, unit = quantity(quota.amounts.get(key, "")), _unit(key)
        if live is None or (new := relative.of(live / UNITS[unit])) < 0:
            raise Question(Gap(argument="value", question=f"What should {code(key)} be?"))
        hard[key] = amounts.shortest(new, unit)
    return quota, hard, doubts


def _quota(name: str, said: list[str], quotas: list[Candidate]) -> tuple[Candidate, list[str]]:
    if not quotas:
        raise Escalation("not_found", "There is no ResourceQuota there, and I do not make one.")
    fit, named = best(name, quotas) if name else (Fit.EXACT, quotas)
    if fit > Fit.PART:
        choices = sorted({quota.name for quota in quotas})
        question = (
            f"I found no quota or namespace {code(name)}. Which quota do you mean: {listed(choices, 'or')}?"
        )
        raise Question(Gap(argument="name", question=question, choices=choices))
    fitting = [quota for quota in named if all(_keys_for(each, quota) for each in said)] or named
    if gap := narrowing("quota", fitting):
        raise Question(gap)
    [quota] = fitting
    is_exact = fit is Fit.EXACT and len({each.namespace for each in named}) == 1
    return quota, [] if is_exact else [f"I took this to mean the quota {code(quota.name)}."]


def _key(words: str, quota: Candidate) -> str:
    keys = _keys_for(words, quota)
    if len(keys) > 1:
        question = f"The quota {code(quota.name)} has {listed(keys)}. Which do you mean?"
        raise Question(Gap(argument="resource", question=question, choices=keys))
    if not (keys or _KEY.fullmatch(words)):
        has = f"It limits {listed(quota.amounts)}."
        raise Escalation("not_found", f"The quota {code(quota.name)} does not limit {code(words)}. {has}")
    return keys[0] if keys else words
