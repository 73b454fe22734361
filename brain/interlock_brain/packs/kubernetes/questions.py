"""Turns a question about a cluster into the read that answers it, or into a diagnosis."""

import re
from dataclasses import replace
from typing import Any

from interlock_brain.packs.kubernetes import filters, inquiries, scopes
from interlock_brain.packs.kubernetes.filters import UNHEALTHY
from interlock_brain.packs.kubernetes.kinds import KINDS, Custom, built_in_kind, custom_kind
from interlock_brain.packs.kubernetes.matching import is_only_a_sort
from interlock_brain.packs.kubernetes.objects import locate, with_container
from interlock_brain.reading import DIAGNOSE, SURVEY, Ask, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.asking import ANYTHING, asks_of, question_words, said, unanswered
from interlock_brain.understanding.frames import AMOUNTS, Frame, Role
from interlock_brain.understanding.names import HINTS
from interlock_brain.understanding.pack import Action, Located, Scene, task_of
from interlock_brain.understanding.places import places_in
from interlock_brain.understanding.words import OBJECTS, Hint, parts, singular, squashed, typed, wordset
from interlock_contracts.actions.activity import RECENT
from interlock_contracts.actions.kubernetes import (
    CLUSTER_INFO,
    DESCRIBE,
    EVENTS,
    LIST,
    LOGS,
    ROLLOUT_STATUS,
)
from interlock_contracts.values import JsonObject

_OF_A_LIST: dict[Ask, str] = {
    "count": "many count number total quantity tally headcount",
    "unhealthy": " ".join(UNHEALTHY),
    "statuses": "running ready status phase state",
}
_OF_AN_OBJECT: dict[Ask, str] = {
    "replicas": "replica many pod instance copy scale scaled",
    "image": "image tag version registry",
    "restarts": "restart restarted crashed",
    "node": "node where host",
    "autoscaler": "hpa autoscaler autoscaled autoscaling autoscale min max minimum maximum bound range "
    "ceiling floor minreplicas maxreplicas",
    "budget": "pdb budget disruption minavailable maxunavailable",
    "managed_by": "managed manage manager argo argocd flux gitops",
    "schedule": "schedule scheduled often next",
    "last_run": "last succeed succeeded finish finished run ran",
    "labels": "label",
    "env": "variable var env",
    "probes": "probe liveness readiness",
    "health": "healthy health up ok okay ready status state alive fine cordoned schedulable suspended paused",
}
_SHOWN = wordset("""
    resource container sidecar taint condition annotation port age capacity allocatable kubelet strategy
    cordon suspend service pdb budget volume claim endpoint selector sizing sha fire active kind type
    namespace ip
""") | {
    *inquiries.RESOURCES,
    *UNHEALTHY,
    *(word for words in _OF_AN_OBJECT.values() for word in words.split()),
}
# A list is neither ranked nor searched.
_NOT_IN_A_LIST = wordset("most least top biggest largest smallest oldest newest tag tagged without than")
_PER_NODE = re.compile(r"(?i)\b(per|each|by) node\b")
_WHICH_NAMESPACE = re.compile(r"(?i)\b(which|what) (namespace|ns)s?\b")
_OF_CLUSTER_INFO = wordset("""
    version release level kubernetes k8s node worker box machine host namespace pod many big size kubelet
    health
""")
_EARLIER_THAN_A_LOG = wordset("yesterday between overnight")
_OF_A_CLUSTER = {*KINDS, *UNHEALTHY} | wordset("""
    cluster kubernetes k8s platform system infra anything everything all running health status alert red fire
    wrong issue problem trouble broke outage incident ok prod production
""")
_OF_PROGRESS = wordset("stuck paused progress progressing rollout canary finish finishing waiting blocking")
_FOUND_BY_NAME = {*HINTS, "Job", "Service", "HorizontalPodAutoscaler", "PersistentVolumeClaim", "Ingress"}
_SPEC_FIELDS = wordset("minavailable maxunavailable minreplicas maxreplicas registry image")
_OF_WORKLOADS = wordset("deployment workload app application service image")
_CLUSTER_WIDE = ("Node", "Namespace", "PersistentVolume")

DESCRIBING = Action(DESCRIBE.name, on=OBJECTS)
ACTIONS = [
    DESCRIBING,
    *(Action(label, on=OBJECTS) for label in (LOGS.name, ROLLOUT_STATUS.name, DIAGNOSE)),
    *(Action(read.name, on=OBJECTS, may_lack_target=True) for read in (LIST, EVENTS, RECENT)),
    *(Action(label) for label in (CLUSTER_INFO.name, SURVEY)),
    *inquiries.ACTIONS,
]

OTHER_QUESTIONS = {
    "changes.recent": "what has changed lately",
    "metrics.usage": "the actual use of CPU, memory or disk",
    "metrics.traffic": "rates or latency",
}


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    if action in inquiries.ACTIONS:
        return inquiries.tasks(action, frame, scene)
    frame = _with_kind_given(frame)
    intent, named, custom = action.label, bool(_targets(frame)), custom_kind(frame, scene)
    if custom and intent in (LIST.name, DESCRIBE.name, SURVEY, DIAGNOSE):
        if custom.kind == "Certificate" and not frame.parsed and not frame.marked(Role.EXTRA):
            return inquiries.certificates(frame, scene)
        if intent in (DESCRIBE.name, DIAGNOSE) and _targets(frame, custom):
            return _about_custom(intent, frame, scene, custom)
        return _listing(frame, scene, custom)
    if intent == LIST.name and not named and (search := inquiries.who_runs(frame, scene)):
        return search
    is_about_home = named and intent in (LIST.name, DESCRIBE.name) and _WHICH_NAMESPACE.search(frame.text)
    if is_about_home and (homes := inquiries.where_is(frame, scene)):
        return homes
    if (
        intent == SURVEY
        and frame.has("running")
        and not frame.has(*UNHEALTHY, "ok", "fine", "everything", "all")
    ):
        intent = LIST.name
    is_ours = (
        frame.parsed or frame.marked(Role.TARGET, Role.PLACE) or said(scene.passage.words) & _OF_A_CLUSTER
    )
    if intent in (LIST.name, SURVEY) and not is_ours:  # or a list of pods could answer any question at all
        return [task_of(intent, frame, Located(), unanswered=frame.text)]
    if intent == CLUSTER_INFO.name and question_words(frame) & _OF_WORKLOADS:
        # It asks for their versions, and not for the cluster's.
        return _listing(replace(frame, given=frame.given | {"kind": "Deployment"}), scene)
    if intent == CLUSTER_INFO.name:
        lacking = unanswered(frame, _OF_CLUSTER_INFO) or _passed_over(frame, scene)
        clusters = scopes.by_namespace(frame, scene, cluster_wide=True)
        return [task_of(intent, frame, each, unanswered=lacking) for each in clusters]
    if intent == LIST.name or (intent == DESCRIBE.name and not named and built_in_kind(frame)):
        return _listing(frame, scene)
    if intent == DIAGNOSE and not named and frame.marked(Role.PLACE):
        intent = SURVEY
    if intent == SURVEY or (intent in (EVENTS.name, RECENT.name) and not named):
        places = scopes.by_namespace(frame, scene)
        return [task_of(intent, frame, each, unanswered=_passed_over(frame, scene)) for each in places]
    return _about_objects(intent, frame, scene)


def _passed_over(frame: Frame, scene: Scene) -> str | None:
    """A name in a question that is read as one about the whole cluster, whose answer says nothing of it."""
    general = {*_OF_A_CLUSTER, *_OF_CLUSTER_INFO}
    names = (text for text in _targets(frame) if general.isdisjoint(map(singular, parts(text))))
    return next(
        (text for text in names if not any(p.names for p in places_in([text], scene.inventory))), None
    )


def is_about_the_spec(frame: Frame) -> bool:
    """True for a field of Kubernetes' own, which sounds like a variable: `minAvailable`, the registry."""
    fields = [mark.text for mark in frame.marked(Role.FIELD)]
    return bool(fields) and all(text.lower() in _SPEC_FIELDS and not text.isupper() for text in fields)


def _with_kind_given(frame: Frame) -> Frame:
    """A command or a model may spell a kind in any of kubectl's ways."""
    if not (kind := str(frame.given.get("kind") or "")):
        return frame
    word = kind.lower().removesuffix(".apps").removesuffix(".batch")
    return replace(frame, given=frame.given | {"kind": KINDS.get(word) or KINDS.get(singular(word), kind)})


def _about_objects(intent: str, frame: Frame, scene: Scene) -> list[Task]:
    targets = frame.marked(Role.TARGET)
    if intent == RECENT.name and targets[0].words[0].hint in (Hint.KEY, Hint.PATTERN):
        return [task_of(intent, frame, Located({"name": targets[0].text}))]
    on = frozenset({Hint.WORKLOAD}) if intent == ROLLOUT_STATUS.name else OBJECTS
    made = []
    if (kind := frame.given.get("kind")) and intent == DESCRIBE.name and kind not in _FOUND_BY_NAME:
        return _about_custom(intent, frame, scene, Custom(str(kind), []))
    for located in locate(frame, on, scene, any_kind=intent != ROLLOUT_STATUS.name):
        if intent == LOGS.name:
            located = with_container(located, frame, needed=False)
            located = replace(located, args=located.args | _of_a_log(frame))
        elif intent in (DESCRIBE.name, DIAGNOSE) and located.found:
            located = replace(located, args=located.args | {"kind": located.found.kind})
        asks = _asks(frame) if intent == DESCRIBE.name else []
        if intent == DIAGNOSE and frame.words[0].lower == "is" and frame.has("anything", "something"):
            asks = ["health"]  # it reports no fault, so "no" is an answer
        elif intent == DIAGNOSE and question_words(frame) & _OF_PROGRESS:
            asks = ["progress"]
        made.append(task_of(intent, frame, located, asks=asks, unanswered=_lacking(intent, frame)))
    return made


def _lacking(intent: str, frame: Frame) -> str | None:
    if intent == LOGS.name:  # a log is read from its end
        return next((word.text for word in frame.words if word.lower in _EARLIER_THAN_A_LOG), None)
    return unanswered(frame, _SHOWN | {*KINDS}) if intent == DESCRIBE.name else None


def _asks(frame: Frame) -> list[Ask]:
    asks = [*inquiries.resources_asked(frame), *asks_of(frame, _OF_AN_OBJECT)]
    if "rollout" in question_words(frame) and "cd" not in question_words(
        frame
    ):  # Argo Rollouts manages nothing
        asks = [ask for ask in asks if ask != "managed_by"]
    return [ask for ask in asks if ask != "replicas" or not {*asks} & {"restarts", "node"}]


def _of_a_log(frame: Frame) -> JsonObject:
    args: JsonObject = {
        name: frame.given[name] for name in ("lines", "since", "contains") if name in frame.given
    }
    if frame.has("previous", "--previous") or frame.given.get("previous"):
        args["previous"] = True
    for text in (mark.text for mark in frame.marked(*AMOUNTS) if mark.text.lower() != "previous"):
        lines, since = amounts.count(text), amounts.duration(text)
        is_status = frame.has("grep", "containing", "with", "mentioning") and not frame.has("last", "tail")
        if lines and lines.value and not is_status:
            args["lines"] = lines.value
        elif since and not text.isdecimal():
            args["since"] = since.value
        elif text.lower() not in ("errors", "last", "latest", "recent", "today"):
            args["contains"] = text.strip("\"'")[:200]
    return {"contains": "error"} | args if frame.has("errors") else args


def _listing(frame: Frame, scene: Scene, custom: Custom | None = None) -> list[Task]:
    labelled = filters.without_labels(frame)
    frame = labelled.frame
    kind = custom.kind if custom else built_in_kind(frame) or "Pod"
    if kind == "Pod" and _PER_NODE.search(frame.text) and "count" in asks_of(frame, _OF_A_LIST):
        return _listing(replace(frame, given=frame.given | {"kind": "Node"}), scene)  # it has that column
    narrowed = filters.by_status(frame, kind, is_custom=bool(custom))
    args = {"kind": kind} | labelled.args | narrowed.args
    known = frozenset({*KINDS, *_OF_A_LIST["count"].split(), *_SHOWN, *said(custom.words if custom else [])})
    ranked = next((word.text for word in frame.words if word.lower in _NOT_IN_A_LIST), None)
    unknown = unanswered(replace(frame, marks=[m for m in frame.marks if m.role is not Role.EXTRA]), known)
    fields: dict[str, Any] = {
        "asks": [ask for ask in asks_of(frame, _OF_A_LIST) if ask == "count" or "status" not in args],
        "unanswered": labelled.unapplied
        or narrowed.unapplied
        or ranked
        or (None if custom else filters.left_over(frame, kind, known | ANYTHING))
        or (None if custom and frame.parsed else unknown),
    }
    if not _targets(frame, custom):
        places = scopes.by_cluster(frame, scene)
        if kind in _CLUSTER_WIDE:
            places = scopes.by_namespace(frame, scene, cluster_wide=True)
        return [task_of(LIST.name, frame, replace(each, args=each.args | args), **fields) for each in places]
    if custom:
        return _about_custom(DESCRIBE.name, frame, scene, custom)
    made = []
    for located in locate(replace(frame, given=_without_kind(frame.given)), OBJECTS, scene):
        found, own = located.found, dict(located.args)
        if found and (found.kind in ("Pod", kind) or kind not in ("Pod", "Job", "ReplicaSet")):
            made.append(task_of(DESCRIBE.name, frame, located, asks=_asks(frame)))
            continue
        if found:
            own["node" if found.kind == "Node" else "owner"] = own.pop("name")
        made.append(task_of(LIST.name, frame, replace(located, args=own | args), **fields))
    return made


def _targets(frame: Frame, custom: Custom | None = None) -> list[str]:
    """Its names, without the words that only say what kind of thing they are or how it is doing."""
    kind = custom.words if custom else []
    texts = (typed([word for word in mark.words if word not in kind]) for mark in frame.marked(Role.TARGET))
    is_named = (text for text in texts if not is_only_a_sort(text) or (frame.parsed and text))
    return [text for text in is_named if squashed(text) not in filters.STATUSES]


def _about_custom(intent: str, frame: Frame, scene: Scene, custom: Custom) -> list[Task]:
    """The executor keeps no names of these, so the name goes to it as it was typed."""
    names = ["-".join(text.lower().split()) for text in _targets(frame, custom)]
    # Its fields are shown as they are, so only a question about its state is sure to be answered.
    lacking = unanswered(frame, frozenset({*_OF_AN_OBJECT["health"].split(), *said(custom.words)}))
    return [
        task_of(
            intent,
            frame,
            replace(place, args=place.args | {"kind": custom.kind, "name": name}),
            unanswered=None if frame.parsed else lacking,
        )
        for name in names
        for place in scopes.by_namespace(frame, scene)
    ]


def _without_kind(given: JsonObject) -> JsonObject:
    return {name: value for name, value in given.items() if name != "kind"}
