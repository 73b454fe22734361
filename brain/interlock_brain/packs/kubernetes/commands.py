"""Parses a pasted kubectl command. A flag that is not understood stops the plan."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from interlock_brain.packs.kubernetes import config_commands, repair_commands
from interlock_brain.understanding import amounts
from interlock_brain.understanding.commands import command, not_understood
from interlock_brain.understanding.frames import QUESTION, Frame, Mark, Role
from interlock_brain.understanding.names import HINTS
from interlock_brain.understanding.words import phrase, table, wordset
from interlock_contracts.actions.base import Write
from interlock_contracts.actions.configuration import CONFIG, SET_CONFIG, SET_ENV, UNDO_ROLLOUT
from interlock_contracts.actions.kubernetes import (
    CLUSTER_INFO,
    CORDON,
    DELETE_POD,
    DESCRIBE,
    DRAIN,
    EVENTS,
    LIST,
    LOGS,
    RESTART,
    RESUME_JOB,
    ROLLOUT_STATUS,
    RUN_JOB,
    SCALE,
    SET_AUTOSCALER,
    SET_IMAGE,
    SET_RESOURCES,
    SUSPEND_JOB,
    UNCORDON,
)
from interlock_contracts.actions.releases import RELEASE_HISTORY, ROLLBACK
from interlock_contracts.actions.repairs import CLEAN_PODS, DELETE_JOB, SET_SELECTOR
from interlock_contracts.values import JsonObject

_SHORT = {
    "n": "namespace",
    "c": "container",
    "l": "selector",
    "o": "output",
    "f": "follow",
    "containers": "container",
}
_WITH_VALUE = wordset("""
    namespace container selector output replicas current-replicas context from limits requests tail since
    timeout grace-period field-selector sort-by min max to-revision type patch for
""")
_ANYWHERE = wordset("namespace context timeout wait record")
_BY_NAME = re.compile(r"(app|k8s-app|name|app\.kubernetes\.io/(name|instance))==?[\w.-]+")
_WORKLOADS = table(
    "deploy deployment deployments deployment.apps deployments.apps = Deployment;"
    "sts statefulset statefulsets statefulset.apps = StatefulSet;"
    "ds daemonset daemonsets daemonset.apps = DaemonSet;"
    "ro rollout rollouts rollout.argoproj.io rollouts.argoproj.io = Rollout"
)
_KINDS = _WORKLOADS | table(
    "pod pods po = Pod; node nodes no = Node; cronjob cronjobs cj cronjob.batch = CronJob;"
    "cm configmap configmaps = ConfigMap;"
    "hpa horizontalpodautoscaler = HorizontalPodAutoscaler; job jobs job.batch = Job; svc service = Service;"
    "pvc persistentvolumeclaim = PersistentVolumeClaim; quota resourcequota = ResourceQuota"
)
_FOUND_BY_NAME = [word for word, kind in _KINDS.items() if kind in HINTS]
_LABELS = re.compile(r"[\w./!=,-]+", re.ASCII)
# By verb: the write, the kinds that it may name, and its own flags.
_WRITES: dict[str, tuple[Write[Any], set[str], str]] = {
    "rollout restart": (RESTART, {*_WORKLOADS.values()}, ""),
    "rollout undo": (ROLLBACK, {*_WORKLOADS.values()}, "to-revision"),
    "scale": (SCALE, {*_WORKLOADS.values()}, "replicas"),
    "cordon": (CORDON, {"Node"}, ""),
    "uncordon": (UNCORDON, {"Node"}, ""),
    "drain": (DRAIN, {"Node"}, "ignore-daemonsets delete-emptydir-data delete-local-data"),
    "set resources": (SET_RESOURCES, {*_WORKLOADS.values()}, "container limits requests"),
    "set image": (SET_IMAGE, {*_WORKLOADS.values()}, ""),
    "set env": (SET_ENV, {*_WORKLOADS.values()}, "container list"),
    "autoscale": (SET_AUTOSCALER, {*_WORKLOADS.values()}, "min max"),
    "create job": (RUN_JOB, {"CronJob"}, "from"),
    "delete": (DELETE_POD, {"Pod"}, "field-selector ignore-not-found"),
    "set selector": (SET_SELECTOR, {"Service"}, ""),
    "patch": (SCALE, {*_KINDS.values()}, "type patch"),
}
_ON_SETS = ("rollout restart", "scale", "cordon", "uncordon", "drain", "set resources", "delete")
_READS = {
    "rollout status": ROLLOUT_STATUS.name,
    "rollout history": RELEASE_HISTORY.name,
    "get events": EVENTS.name,
    "events": EVENTS.name,
    "get": LIST.name,
    "describe": DESCRIBE.name,
    "logs": LOGS.name,
    "cluster-info": CLUSTER_INFO.name,
    "version": CLUSTER_INFO.name,
    "top": "metrics.usage",
}


def parse(words: list[str]) -> Frame | None:
    if words[0].lower() not in ("kubectl", "k", "oc"):
        return None
    piped = next(
        (at for at, word in enumerate(words) if word in ("|", "||", ">", ">>", "&", "(")), len(words)
    )
    plain, flags = _split(words[1:piped])
    plain = _without_argo_plugin(plain)
    line = " ".join(plain).lower() + " "
    verb = next((verb for verb in (*_WRITES, *_READS) if line.startswith(f"{verb} ")), "")
    rest = plain[len(verb.split()) :]
    if "xargs" in words[piped:]:
        return _piped(verb, rest, flags, words[piped + 1 :])
    if verb in _READS:
        return _read(verb, rest, flags, words[piped + 1 :])
    if not verb or piped < len(words):
        return not_understood()
    known = _ANYWHERE | wordset(_WRITES[verb][2]) | ({"all", "selector"} if verb in _ON_SETS else set())
    if unknown := flags.keys() - known:
        return not_understood(f"--{min(unknown)}")
    return _of_a_set(verb, rest, flags) or _repair(verb, rest, flags) or _write(verb, rest, flags)


def _piped(verb: str, rest: list[str], flags: dict[str, str], piped: list[str]) -> Frame:
    """With xargs, a `get` is a write. Only the one that clears evicted pods is understood."""
    namespaces = {name for flag, name in pairwise(piped) if flag == "-n"}
    is_of_pods = verb == "get" and [*map(_KINDS.get, rest)] == ["Pod"] and flags.keys() == {"namespace"}
    if (
        is_of_pods
        and namespaces == {flags["namespace"]}
        and repair_commands.CLEARS_EVICTED.fullmatch(" ".join(piped))
    ):
        return command(CLEAN_PODS.name, given=_place(flags))
    return not_understood("xargs")


def _of_a_set(verb: str, rest: list[str], flags: dict[str, str]) -> Frame | None:
    """With `--all` or a selector. With no name, a restart too is for every workload of its kind."""
    is_bare = verb == "rollout restart" and len(rest) == 1 and rest[0].lower() in _WORKLOADS
    if not (is_bare or flags.keys() & {"all", "selector", "field-selector"}):
        return None
    on_nodes = _WRITES[verb][1] == {"Node"}
    typed = [word.lower() for word in rest] or ["node"] * on_nodes
    kind = _KINDS.get(typed[0], "") if len(typed) == 1 else ""
    words = repair_commands.members(kind, flags.get("selector"))
    # Without a namespace it would act on whichever its author's kubeconfig names.
    if not (kind and words and (on_nodes or "namespace" in flags)) or flags.get("all") not in (
        None,
        "",
        "true",
    ):
        return not_understood()
    if (fields := flags.get("field-selector")) is None:
        frame = _repair(verb, [*typed, "all"], flags) or _write(verb, [*typed, "all"], flags)
        marks = [Mark(Role.TARGET, phrase(words)) if m.role is Role.TARGET else m for m in frame.marks]
        return replace(frame, marks=marks)
    if kind == "Pod" and repair_commands.FAILED_PODS.fullmatch(fields) and "selector" not in flags:
        return command(CLEAN_PODS.name, given=_place(flags), place=flags.get("context", ""))
    return not_understood("--field-selector")


def _repair(verb: str, rest: list[str], flags: dict[str, str]) -> Frame | None:
    said, names = _objects(rest[:-1] if verb == "set selector" else rest)
    kind = _KINDS.get(min(said), "") if len(said) == 1 and all(names) else ""
    found: repair_commands.Parsed | None = None
    if verb == "delete" and kind == "Job":
        found = DELETE_JOB.name, {}
    elif verb == "set selector" and kind == "Service" and (given := repair_commands.selector(rest[-1])):
        found = SET_SELECTOR.name, given
    elif verb == "patch":
        found = repair_commands.patch(kind, flags.get("patch", ""), flags.get("type", "").lower())
    if found is None:
        is_a_repair = verb == "set selector" or kind in (
            "Job",
            "Service",
            "PersistentVolumeClaim",
            "ResourceQuota",
        )
        return not_understood() if is_a_repair else None
    return command(found[0], names, _place(flags) | {"kind": kind} | found[1], place=flags.get("context", ""))


def _without_argo_plugin(plain: list[str]) -> list[str]:
    """`kubectl argo rollouts`, in kubectl's own words."""
    match [word.lower() for word in plain]:
        case ["argo", "rollouts", "restart" | "status" as verb, name]:
            return ["rollout", verb, f"rollout/{name}"]
        case ["argo", "rollouts", "get" | "list", *rest]:
            return ["get", *rest]
    return plain


def _split(words: list[str]) -> tuple[list[str], dict[str, str]]:
    plain: list[str] = []
    flags: dict[str, str] = {}
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        name = flag.lower().lstrip("-")
        name = (
            ("patch" if "patch" in map(str.lower, plain) else "previous")
            if name == "p"
            else _SHORT.get(name, name)
        )
        if word.startswith("-"):
            name = f"{name} twice" if name in flags else name
            flags[name] = value if equals or name not in _WITH_VALUE else next(rest, "")
        else:
            plain.append(word)
    return plain, flags


def _objects(rest: list[str]) -> tuple[set[str], list[str]]:
    """The kinds and the names of `deploy/web` or `deployment web api`."""
    if len(rest) > 1 and "/" not in rest[0] and rest[0].lower() in _KINDS:
        return {rest[0].lower()}, [name.lower() for name in rest[1:]]
    pairs = [word.lower().rpartition("/") for word in rest]
    return {kind for kind, _, _ in pairs if kind}, [name for _, _, name in pairs]


def _place(flags: dict[str, str]) -> JsonObject:
    return {"namespace": flags["namespace"].lower()} if "namespace" in flags else {}


def _write(verb: str, rest: list[str], flags: dict[str, str]) -> Frame:
    write, allowed, _ = _WRITES[verb]
    pairs = [word for word in rest if write is SET_ENV and ("=" in word or word.endswith("-"))]
    rest = [word for word in rest if word not in pairs]
    images = [word.partition("=") for word in rest if "=" in word]
    said, names = _objects([flags.get("from", "")] if write is RUN_JOB else [w for w in rest if "=" not in w])
    kinds = {_KINDS.get(kind, kind) for kind in said}
    if (
        kinds - allowed
        or not all(names)
        or len(images) != (write is SET_IMAGE)
        or (verb == "delete" and not kinds)
    ):
        return not_understood()
    given = _place(flags) | (
        {"kind": min(kinds)} if len(kinds & {*_WORKLOADS.values()}) == len(kinds) == 1 else {}
    )
    label, values = _patch(flags.get("patch", "")) if verb == "patch" else (write.name, _values(flags))
    if write is SET_ENV or kinds == {"ConfigMap"} or "to-revision" in flags:
        label, values = _of_configuration(write, pairs, flags)
    if images:
        container, _, image = images[0]
        if "@" in image or ":" not in image.rpartition("/")[2] or container == "*":
            return not_understood(image)
        values = {"container": container.lower(), "tag": image.rpartition(":")[2], "image": image}
    if not label or values is None:
        return not_understood()
    return command(label, names, given | values, place=flags.get("context", ""))


def _of_configuration(
    write: Write[Any], pairs: list[str], flags: dict[str, str]
) -> tuple[str, JsonObject | None]:
    if write is ROLLBACK:
        if not re.fullmatch(r"[0-9]{1,9}", number := flags["to-revision"]):
            return "", None
        return (UNDO_ROLLOUT.name, {"revision": int(number)}) if int(number) else (ROLLBACK.name, {})
    if write is not SET_ENV:
        values = config_commands.patched_values(flags.get("patch", ""), flags.get("type", "").lower())
        return SET_CONFIG.name, values and {"values": values}
    container = _values(flags) or {}
    if "list" in flags:
        return CONFIG.name, None if pairs else container
    variables = config_commands.variables(pairs)
    return SET_ENV.name, variables and container | {"variables": variables}


def _values(flags: dict[str, str]) -> JsonObject | None:
    """None if one of them is not a value that the flag takes."""
    values: JsonObject = {"container": flags["container"].lower()} if "container" in flags else {}
    for flag, argument in (("replicas", "replicas"), ("min", "min_replicas"), ("max", "max_replicas")):
        if flag in flags:
            values[argument] = int(flags[flag]) if flags[flag].isdecimal() and len(flags[flag]) < 10 else None
    for side in ("limit", "request"):
        for resource, _, size in (
            pair.partition("=") for pair in flags.get(f"{side}s", "").split(",") if pair
        ):
            parse = {"memory": amounts.memory, "cpu": amounts.cpu}.get(resource.lower())
            values[f"{resource.lower()}_{side}"] = amount.value if parse and (amount := parse(size)) else None
    return None if None in values.values() else values


def _patch(patch: str) -> tuple[str, JsonObject | None]:
    """A patch that sets nothing but what one write sets."""
    with suppress(ValueError, RecursionError):
        match json.loads(patch):
            case {"spec": {"suspend": bool(suspend), **more}, **rest} if not (more or rest):
                return (SUSPEND_JOB if suspend else RESUME_JOB).name, {}
            case {"spec": {"replicas": int(replicas), **more}, **rest} if not (more or rest):
                return SCALE.name, _values({"replicas": str(replicas)})
            case {"spec": dict(spec), **rest} if (
                spec and not rest and {*spec} <= {"minReplicas", "maxReplicas"}
            ):
                return SET_AUTOSCALER.name, _values({name[:3]: str(value) for name, value in spec.items()})
    return "", None


def _read(verb: str, rest: list[str], flags: dict[str, str], piped: list[str]) -> Frame:
    given, label = _place(flags), _READS[verb]
    kind = rest[0].partition("/")[0] if rest and verb in ("get", "describe") else ""
    names = _objects(rest[1:] if kind and "/" not in rest[0] else rest)[1]
    if re.fullmatch(r"[A-Za-z][\w.-]*", kind) and kind.lower() not in (*_FOUND_BY_NAME, "all"):
        given["kind"] = kind
    if (selector := flags.get("selector")) and label == LIST.name and _LABELS.fullmatch(selector):
        given["labels"], selector = selector, None
    elif selector:
        names = [selector.rpartition("=")[2]]
    is_filtered = "field-selector" in flags or (selector and not _BY_NAME.fullmatch(selector))
    if is_filtered or kind in ("secret", "secrets"):
        label = QUESTION
    elif _KINDS.get(kind) == "ConfigMap" and names and not selector:
        return command(CONFIG.name, names, given | {"kind": "ConfigMap"}, place=flags.get("context", ""))
    elif label == LIST.name and names and not selector:
        label = DESCRIBE.name
    if label == LOGS.name:
        since = amounts.duration(flags.get("since", ""))
        options: JsonObject = {
            "container": flags.get("container"),
            "lines": int(flags["tail"][:9]) if flags.get("tail", "").isdecimal() else None,
            "since": since.value if since else None,
            "contains": piped[-1][:200] if piped[:1] == ["grep"] and "-v" not in piped else None,
            "previous": "previous" in flags,
        }
        given |= {name: value for name, value in options.items() if value}
    field = kind if label != DESCRIBE.name or not names else ""
    return command(
        label,
        names[:1] if label == LOGS.name else names,
        given,
        place=flags.get("context", ""),
        field=field,
    )
