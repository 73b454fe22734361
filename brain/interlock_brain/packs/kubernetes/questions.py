"""Turns a question about a cluster into the read that answers it, or into a diagnosis."""

from dataclasses import replace
from typing import Any, get_args

from interlock_brain.packs.kubernetes.matching import is_only_a_sort
from interlock_brain.packs.kubernetes.objects import locate, with_container
from interlock_brain.reading import DIAGNOSE, SURVEY, Ask, Gap, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.asking import asks_of, question_words, said, unanswered
from interlock_brain.understanding.frames import AMOUNTS, Frame, Role
from interlock_brain.understanding.pack import Action, Located, Scene, task_of
from interlock_brain.understanding.places import Place, combinations, is_only_production, places_in
from interlock_brain.understanding.words import OBJECTS, Hint, parts, singular, table, wordset
from interlock_contracts.actions.activity import RECENT
from interlock_contracts.actions.kubernetes import (
    CLUSTER_INFO,
    DESCRIBE,
    EVENTS,
    LIST,
    LOGS,
    ROLLOUT_STATUS,
    Kind,
)
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject

_KINDS = {kind.lower(): kind for kind in get_args(Kind)} | table("""
    hpa autoscaler autoscaled autoscaling = HorizontalPodAutoscaler; pdb disruption = PodDisruptionBudget;
    pvc volume claim = PersistentVolumeClaim; pv = PersistentVolume; cron scheduled cj = CronJob;
    ds = DaemonSet; deploy workload app application = Deployment; endpoint = EndpointSlice;
    ingresse ing = Ingress; svc = Service; netpol policy = NetworkPolicy; quota = ResourceQuota;
    cm = ConfigMap; po = Pod; sts = StatefulSet; ns = Namespace; hpas = HorizontalPodAutoscaler;
    machine host = Node
""")
_UNHEALTHY = (
    "not unhealthy failing broken pending crashing down stuck failed crashlooping notready crashloopbackoff"
)
_OF_A_LIST: dict[Ask, str] = {"count": "many count number total", "unhealthy": _UNHEALTHY}
_OF_AN_OBJECT: dict[Ask, str] = {
    "replicas": "replica many pod instance copy scale scaled",
    "image": "image tag version registry",
    "restarts": "restart restarted crashed",
    "node": "node where host",
    "autoscaler": "hpa autoscaler autoscaled autoscaling autoscale min max minimum maximum bound range "
    "ceiling floor",
    "managed_by": "managed manage manager argo argocd flux gitops",
    "schedule": "schedule scheduled often next",
    "last_run": "last succeed succeeded finish finished run ran",
    "labels": "label",
    "env": "variable var env",
    "probes": "probe liveness readiness",
    "health": "healthy health up ok okay ready status state alive fine cordoned schedulable suspended paused",
}
_RESOURCES = table("mem ram = memory; core = cpu; cap = limit; requesting requested = request")
_SHOWN = wordset("""
    resource container sidecar taint condition annotation port age capacity allocatable kubelet strategy
    cordon suspend service pdb budget volume claim endpoint selector sizing sha fire active kind type
    namespace ip
""") | {
    *_RESOURCES,
    *_UNHEALTHY.split(),
    *(word for words in _OF_AN_OBJECT.values() for word in words.split()),
}
# A list is neither ranked nor searched.
_NOT_IN_A_LIST = wordset("most least top biggest largest smallest oldest newest tag tagged without than")
_EARLIER_THAN_A_LOG = wordset("yesterday between overnight")
_OF_A_CLUSTER = {*_KINDS, *_UNHEALTHY.split()} | wordset("""
    cluster kubernetes k8s platform system infra anything everything all running health status alert red fire
    wrong issue problem trouble broke outage incident ok prod production
""")
_CLUSTER_WIDE = ("Node", "Namespace", "PersistentVolume")
_MOST_SCOPES = 12

ACTIONS = [
    *(Action(label, on=OBJECTS) for label in (DESCRIBE.name, LOGS.name, ROLLOUT_STATUS.name, DIAGNOSE)),
    *(Action(read.name, on=OBJECTS, may_lack_target=True) for read in (LIST, EVENTS, RECENT)),
    *(Action(label) for label in (CLUSTER_INFO.name, SURVEY)),
]

OTHER_QUESTIONS = {
    "search": "the workloads that run or use something",
    "compare": "a comparison of environments",
    "capacity": "the room that is left in a cluster",
    "k8s.certificates": "the state of a certificate",
    "changes.recent": "what has changed lately",
    "metrics.usage": "the actual use of CPU, memory or disk",
    "metrics.traffic": "rates or latency",
}


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    intent, named = action.label, not all(is_only_a_sort(mark.text) for mark in frame.marked(Role.TARGET))
    if (
        intent == SURVEY
        and frame.has("running")
        and not frame.has(*_UNHEALTHY.split(), "ok", "fine", "everything", "all")
    ):
        intent = LIST.name
    is_ours = (
        frame.parsed or frame.marked(Role.TARGET, Role.PLACE) or said(scene.passage.words) & _OF_A_CLUSTER
    )
    if intent in (LIST.name, SURVEY) and not is_ours:  # or a list of pods could answer any question at all
        return [task_of(intent, frame, Located(), unanswered=frame.text)]
    if intent == CLUSTER_INFO.name:
        return [task_of(intent, frame, scope) for scope in _scopes(frame, scene, cluster_wide=True)]
    if intent == LIST.name or (intent == DESCRIBE.name and not named and _kind(frame)):
        return _listing(frame, scene)
    if intent == DIAGNOSE and not named and frame.marked(Role.PLACE):
        intent = SURVEY
    if intent == SURVEY or (intent in (EVENTS.name, RECENT.name) and not named):
        return [task_of(intent, frame, scope) for scope in _scopes(frame, scene)]
    return _about_objects(intent, frame, scene)


def _about_objects(intent: str, frame: Frame, scene: Scene) -> list[Task]:
    targets = frame.marked(Role.TARGET)
    if intent == RECENT.name and targets[0].words[0].hint in (Hint.KEY, Hint.PATTERN):
        return [task_of(intent, frame, Located({"name": targets[0].text}))]
    on = frozenset({Hint.WORKLOAD}) if intent == ROLLOUT_STATUS.name else OBJECTS
    made = []
    for located in locate(frame, on, scene, any_kind=intent != ROLLOUT_STATUS.name):
        if intent == LOGS.name:
            located = with_container(located, frame, needed=False)
            located = replace(located, args=located.args | _of_a_log(frame))
        elif intent in (DESCRIBE.name, DIAGNOSE) and located.found:
            located = replace(located, args=located.args | {"kind": located.found.kind})
        asks = _asks(frame) if intent == DESCRIBE.name else []
        if intent == DIAGNOSE and frame.words[0].lower == "is" and frame.has("anything", "something"):
            asks = ["health"]  # it reports no fault, so "no" is an answer
        made.append(task_of(intent, frame, located, asks=asks, unanswered=_lacking(intent, frame)))
    return made


def _lacking(intent: str, frame: Frame) -> str | None:
    if intent == LOGS.name:  # a log is read from its end
        return next((word.text for word in frame.words if word.lower in _EARLIER_THAN_A_LOG), None)
    return unanswered(frame, _SHOWN | {*_KINDS}) if intent == DESCRIBE.name else None


def _asks(frame: Frame) -> list[Ask]:
    words = {_RESOURCES.get(word, word) for word in question_words(frame)}
    resources, sides = words & {"memory", "cpu"}, words & {"limit", "request"}
    wanted = {f"{r}_{s}" for r in resources or ("memory", "cpu") for s in sides or ("limit", "request")}
    asks = asks_of(frame, _OF_AN_OBJECT)
    if resources or sides or "resource" in words:
        asks = [*(ask for ask in get_args(Ask) if ask in wanted), *asks]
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


def _kind(frame: Frame) -> str | None:
    names = {word for mark in frame.marked(Role.PLACE, Role.TARGET) for word in mark.words}
    words = [word for mark in frame.marked(Role.FIELD, Role.SET) for word in mark.words] + frame.words
    nouns = (singular(part) for word in words if word not in names for part in parts(word.text))
    kinds = [_KINDS[noun] for noun in nouns if noun in _KINDS]
    # "Which workload has an HPA?" is answered by the HPAs, and "what is in the web namespace?" by its pods.
    telling = [kind for kind in kinds if kind in ("HorizontalPodAutoscaler", "PodDisruptionBudget")]
    kinds = [
        kind
        for kind in kinds
        if not (kind in ("Namespace", "Node") and names and not frame.has(f"{kind.lower()}s"))
    ]
    return str(frame.given.get("kind") or "") or next(iter(telling + kinds), None)


def _listing(frame: Frame, scene: Scene) -> list[Task]:
    kind = _kind(frame) or "Pod"
    ranked = next((word.text for word in frame.words if word.lower in _NOT_IN_A_LIST), None)
    known = frozenset({*_KINDS, *_UNHEALTHY.split(), *_OF_A_LIST["count"].split(), *_SHOWN})
    fields: dict[str, Any] = {
        "asks": asks_of(frame, _OF_A_LIST),
        "unanswered": unanswered(frame, known) or ranked,
    }
    only: JsonObject = {"unhealthy": True} if frame.given.get("unhealthy") else {}
    if not frame.marked(Role.TARGET):
        scopes = _scopes(frame, scene, cluster_wide=kind in _CLUSTER_WIDE)
        return [
            task_of(LIST.name, frame, replace(s, args=s.args | {"kind": kind} | only), **fields)
            for s in scopes
        ]
    made = []
    for located in locate(replace(frame, given=_without_kind(frame.given)), OBJECTS, scene):
        found, args = located.found, dict(located.args)
        if found and (found.kind in ("Pod", kind) or kind not in ("Pod", "Job", "ReplicaSet")):
            made.append(task_of(DESCRIBE.name, frame, located, asks=_asks(frame)))
            continue
        if found:
            args["node" if found.kind == "Node" else "owner"] = args.pop("name")
        made.append(task_of(LIST.name, frame, replace(located, args=args | {"kind": kind} | only), **fields))
    return made


def _without_kind(given: JsonObject) -> JsonObject:
    return {name: value for name, value in given.items() if name != "kind"}


def _scopes(frame: Frame, scene: Scene, *, cluster_wide: bool = False) -> list[Located]:
    """The clusters and namespaces that a question with no target covers."""
    inventory = scene.inventory
    has_environments = any(environment.places for environment in inventory.environments)
    places = places_in((mark.text for mark in frame.marked(Role.PLACE)), inventory)
    places = [p for p in places if p.sort != "instance" and not is_only_production(p, has_environments)]
    if namespace := frame.given.get("namespace"):
        places.append(Place(str(namespace), "namespace", frozenset({str(namespace)})))
    if unknown := [place.typed for place in places if place.sort == "unknown"]:
        question = f"I know of no environment or namespace {listed(unknown)}. Which namespace do you mean?"
        return [Located(gap=Gap(argument="namespace", question=question))]
    pairs = [pair for each in combinations(places) for pair in _covered(each, scene)]
    if cluster_wide:
        pairs = [(cluster, None) for cluster, _ in pairs]
    if not 0 < len(pairs := list(dict.fromkeys(pairs))) <= _MOST_SCOPES:
        where = code(" ".join(place.typed for place in places))
        question = f"{where} has {len(pairs) or 'no'} namespaces. Which namespace do you mean?"
        return [Located(gap=Gap(argument="namespace", question=question))]
    several = len(inventory.clusters) > 1
    return [
        Located(
            {**({"cluster": cluster} if cluster and several else {}), **({"namespace": ns} if ns else {})}
        )
        for cluster, ns in pairs
    ]


def _covered(places: list[Place], scene: Scene) -> list[tuple[str | None, str | None]]:
    inventory = scene.inventory
    named = {place.sort: place.names for place in places}
    pairs: list[tuple[str | None, str | None]] = [(cluster, None) for cluster in inventory.clusters] or [
        (None, None)
    ]
    if "environment" in named:
        inside = (e for e in inventory.environments if e.name in named["environment"])
        pairs = [(place.cluster, place.namespace) for environment in inside for place in environment.places]
    if "namespace" in named:
        live = {
            (o.cluster, o.namespace or o.name)
            for o in inventory.objects
            if o.namespace or o.kind == "Namespace"
        }
        pairs = [(at, name) for at, ns in pairs for name in sorted(named["namespace"]) if ns in (None, name)]
        pairs = [pair for pair in pairs if pair in live] or pairs
    return [(cluster, ns) for cluster, ns in pairs if cluster in named.get("cluster", {cluster})]
