"""The repairs: a probe, a Service's selector, a quota, a claim, a Job, failed pods.

Words seldom give these in full. A task then carries what was said, and `lookups` settles the rest.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

from pydantic import JsonValue

from interlock_brain.packs.kubernetes import quotas
from interlock_brain.packs.kubernetes.members import WORKLOADS
from interlock_brain.packs.kubernetes.objects import Object, locate, scopes, with_container
from interlock_brain.reading import Gap, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.amounts import Amount
from interlock_brain.understanding.asking import question_words
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.pack import Action, Scene, task_of
from interlock_brain.understanding.sets import EXCEPT, is_a_set
from interlock_brain.understanding.slots import Slot, Slots
from interlock_brain.understanding.words import OBJECTS, Hint, Word, parts, phrase, table, typed, wordset
from interlock_contracts.actions.repairs import (
    CLEAN_PODS,
    DELETE_JOB,
    RESIZE_VOLUME,
    SET_PROBE,
    SET_QUOTA,
    SET_SELECTOR,
    Probe,
)
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject

CLAIM = "PersistentVolumeClaim"
PROBES = get_args(Probe)

_WORKLOAD = frozenset({Hint.WORKLOAD})
_PROBE_WORDS = table(
    "livenessprobe liveliness = liveness; readinessprobe readyness = readiness; startupprobe = startup"
)
_SETTINGS = table(
    "endpoint url route = path; containerport = port; timeoutsecond = timeout;"
    "initial initialdelay initialdelaysecond = delay; periodsecond interval every frequency = period;"
    "failurethreshold failure fail retry attempt try = threshold"
)
_ADDED_OR_REMOVED = re.compile(
    r"\b(add|create|remove|delete|drop|disable|turn off|get rid of) (an? |the |its )?(\S+ )?"
    r"(probe|check|liveness|readiness)"
)
_PATH = re.compile(r"(?:\w+[= ])?(/\S*)")
_PAIR = re.compile(r"([\w./-]+)\"? ?(?:==?|:) ?\"?([\w.-]*\w)")
_NOT_FAILED = re.compile(
    r"\b(complete|succe|finish|crash|pending|terminating|running|image ?pull|older|newer|(hour|day|week)s?\b)"
)


def _path(text: str) -> Amount | None:
    return Amount(text) if re.fullmatch(r"/\S*", text) else None


def _port(text: str) -> Amount | None:
    return Amount(int(text)) if text.isdecimal() and 0 < int(text[:6]) < 2**16 else None


def _seconds(text: str) -> Amount | None:
    """A probe counts in nothing but seconds, so a bare number leaves no doubt."""
    if re.fullmatch(r"0 ?(s|secs?|seconds)?", text):
        return Amount(0)
    return (found := amounts.duration(text)) and replace(found, assumed=False)


def _size(text: str) -> Amount | None:
    return found if (found := amounts.memory(text)) and found.size else None


def _setting(argument: str, parse: amounts.SlotType, facet: str) -> Slot:
    question = "What should change in the probe? Say which setting, as in `timeout 5s` or `path /healthz`."
    return Slot(argument, parse, question, (facet,), usual=False)


CLEAN = Action(
    CLEAN_PODS.name,
    "clear away evicted and failed pods",
    frozenset({Hint.POD}),
    words=wordset("pod evicted failed error status clean cleanup"),
    may_lack_target=True,
)
ACTIONS = [
    Action(
        SET_PROBE.name,
        "change a probe",
        _WORKLOAD,
        Slots(
            (
                _setting("path", _path, "path"),
                _setting("port", _port, "port"),
                _setting("initial_delay_seconds", _seconds, "delay"),
                _setting("timeout_seconds", _seconds, "timeout"),
                _setting("period_seconds", _seconds, "period"),
                _setting("failure_threshold", amounts.count, "threshold"),
            ),
            _SETTINGS,
        ),
        wordset("probe check health healthcheck second http httpget tcp grpc") | {*_SETTINGS, *_PROBE_WORDS},
    ),
    Action(
        SET_SELECTOR.name,
        "point a Service at other pods",
        _WORKLOAD,
        words=wordset("selector service svc traffic label pod spec"),
    ),
    quotas.ACTION,
    Action(
        RESIZE_VOLUME.name,
        "grow a volume",
        _WORKLOAD | {Hint.POD},
        Slots((Slot("size", _size, "How large should it be? Give a unit, as in `200Gi`."),)),
        wordset("volume disk pvc pv claim storage size capacity space persistent request data"),
    ),
    Action(
        DELETE_JOB.name, "delete a Job", frozenset({Hint.JOB, Hint.POD}), words=wordset("job delete kill run")
    ),
    CLEAN,
]


def _cannot(action: Action, frame: Frame, why: str) -> list[Task]:
    return [task_of(action.label, frame, Object(), unsupported=why)]


def _as_typed(mark: Mark) -> Mark:
    """The whole of `/actuator/health` or `app=web`, of which the tagger may mark a piece."""
    first, last = mark.words[0], mark.words[-1]
    text = first.line.text
    start = re.search(r"(?:[\w./-]+=)?[\w./-]*$", text[: first.start])
    end = re.match(r"([=/][\w./?&=%-]*[\w/])?", text[last.end :])
    assert start and end  # both may be empty
    if first.line is not last.line or mark.role not in (*AMOUNTS, Role.OLD) or not (start[0] or end[0]):
        return mark
    whole = Word(text[start.start() : last.end + end.end()], first.line, start.start(), at=first.at)
    return Mark(mark.role, [whole])


def _probes_in(text: str) -> list[str]:
    text = re.sub(r"\b(on|at|during|slow|after) startup\b(?! (probe|check))", "", text.lower())
    return [probe for probe in PROBES if probe in map(_PROBE_WORDS.get, parts(text))]


def _probe(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    named = _probes_in(" ".join([frame.text, *(m.text for m in frame.marked(Role.FIELD, Role.VALUE))]))
    elsewhere = [] if named or frame.parsed else _probes_in(typed(scene.passage.words))
    named = elsewhere if len(elsewhere) == 1 else named
    probes: Sequence[JsonValue] = named or [frame.given.get("probe")]
    values = [mark for mark in frame.marked(*AMOUNTS) if mark.text.lower() not in _PROBE_WORDS]
    if len(named) > 1 and len(values) > 1:
        return _cannot(action, frame, "It gives values for several probes. Ask for one probe at a time.")
    paths = {mark: found[1] for mark in values if (found := _PATH.fullmatch(_as_typed(mark).text))}
    values = [mark for mark in values if mark not in paths]
    is_other = any(not (amounts.count(m.text) or _seconds(m.text) or amounts.ratio(m.text)) for m in values)
    if is_other or (_ADDED_OR_REMOVED.search(frame.text.lower()) and not values):
        return _cannot(action, frame, "I can change a probe's path, port and timings. I add or remove none.")
    marks = [*(mark for mark in frame.marks if mark.role not in AMOUNTS), *values]
    frame = replace(frame, marks=marks, given=frame.given | dict(zip(["path"], paths.values(), strict=False)))
    return [
        task_of(action.label, frame, replace(found, args=found.args | {"probe": probe}), action)
        for located in locate(frame, action.on, scene)
        for found in [with_container(located, frame, needed=True)]
        for probe in probes
    ]


def _selector(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    """Gives the whole `selector`, or the `labels` to set in it, or words for the `pods` to select."""
    targets, values = frame.marked(Role.TARGET), frame.marked(*AMOUNTS)
    if any(is_a_set(mark.text) for mark in targets):
        return _cannot(action, frame, "I change the selector of one Service at a time.")
    if not values and targets and _is_a_destination(targets[-1]):
        targets, values = targets[:-1], targets[-1:]
    said = " ".join(_as_typed(mark).text for mark in values) or _destination(frame)
    dropped = [key for mark in frame.marked(Role.OLD) for key, _ in _PAIR.findall(_as_typed(mark).text)]
    wanted: JsonObject = {
        name: frame.given[name] for name in ("selector", "labels", "merges", "pods") if name in frame.given
    }
    if labels := dict(_PAIR.findall(said)):
        wanted = {"labels": dict.fromkeys(dropped) | labels}
    elif said:
        wanted = {"pods": said}
    doubts: tuple[str, ...] = ()
    if not targets and "-" in said and not labels:  # `web-green` is likely to take over from `web`
        targets = [Mark(Role.TARGET, phrase(said.rpartition("-")[0]))]
        doubts = (f"I took this to be about the Service {code(targets[0].text)}.",)
    aimed = replace(frame, marks=[*targets, *frame.marked(Role.PLACE)])
    question = "Which pods should it select? Name a workload, or give labels such as `app=web`."
    lacking = None if wanted else Gap(argument="pods", question=question)
    return [
        task_of(
            action.label,
            aimed,
            replace(found, args=found.args | wanted, gap=found.gap or lacking, doubts=found.doubts + doubts),
        )
        for found in locate(aimed, action.on, scene, kinds=("Service",))
    ]


def _destination(frame: Frame) -> str:
    """The words after the last "to", where the tagger marked none."""
    marked = {word for mark in frame.marks for word in mark.words}
    spare = " ".join(word.text for word in frame.words if word not in marked and not frame.parsed)
    found = re.fullmatch(r"(?i).* (?:to|at|onto) (.+?)(?: in| on| please)*[ .?!]*", spare)
    return found[1] if found else ""


def _is_a_destination(mark: Mark) -> bool:
    first = mark.words[0]
    return bool(re.search(r"\b(to|at|onto) (the )?(new )?`?$", first.line.text[: first.start].lower()))


def _of_its_owner(task: Task, found: Object, kind: str) -> Task:
    """Where the words name a workload or a CronJob, its claims or its Job are looked up."""
    if found.found is None or found.found.kind == kind:
        return task
    args = {name: value for name, value in task.args.items() if name != "name"}
    return task.model_copy(update={"args": args | {"kind": found.found.kind}, "pod_of": found.found.name})


def _volume(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    located = locate(frame, action.on, scene, kinds=(CLAIM, *WORKLOADS, "Pod"))
    return [_of_its_owner(task_of(action.label, frame, each, action), each, CLAIM) for each in located]


def _job(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    said = question_words(frame)
    if said & {"cronjob", "cron"} and not said & {"run", "running", "current", "stuck", "leave", "keep"}:
        return _cannot(action, frame, "I can delete a Job, and not a CronJob.")
    located = locate(frame, action.on, scene, kinds=("Job", "CronJob"))
    asks = ["unhealthy"] if "failed" in said else []
    return [_of_its_owner(task_of(action.label, frame, each, asks=asks), each, "Job") for each in located]


def is_about_failed_pods(frame: Frame) -> bool:
    sets = (mark.text for mark in frame.marked(Role.TARGET) if is_a_set(mark.text))
    return any({"evicted", "failed"} & {*parts(words)} for words in sets)


def _failed_pods(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    """The write takes all of a namespace's failed pods. Words that may mean fewer are kept, to be checked."""
    said, _, excepted = " ".join(mark.text for mark in frame.marked(Role.TARGET)).partition(EXCEPT)
    if other := _NOT_FAILED.search(f"{frame.text} {said}".lower()):
        return _cannot(
            action, frame, f"I clear away all evicted and failed pods, and cannot go by {code(other[0])}."
        )
    places = {word for mark in frame.marked(Role.PLACE) for word in mark.words}
    marked = [word for mark in frame.marks for word in mark.words if word.line.text != word.text]
    names = [
        word.text
        for word in dict.fromkeys([*frame.words, *marked])
        if (
            word.hint in OBJECTS | {Hint.NAME}
            or (word in marked and word.hint in (Hint.PART, Hint.CONTAINER))
        )
        and word not in places
        and not {*parts(word.text)} <= action.words | {"pods", "up", *parts(excepted)}
    ]
    members = " ".join(["all", *(names if not frame.parsed else said.split()[1:-1]), "pods"])
    doubts = (
        () if frame.parsed else ("I took this to mean the evicted and failed pods that are listed here.",)
    )
    name = members + (EXCEPT + excepted if excepted else "")
    return [
        task_of(
            action.label,
            frame,
            replace(scope, args=scope.args | {"name": name}, doubts=scope.doubts + doubts),
        )
        for scope in scopes(frame, scene)
    ]


TASKS: dict[str, Callable[[Action, Frame, Scene], list[Task]]] = {
    SET_PROBE.name: _probe,
    SET_SELECTOR.name: _selector,
    SET_QUOTA.name: quotas.tasks,
    RESIZE_VOLUME.name: _volume,
    DELETE_JOB.name: _job,
    CLEAN_PODS.name: _failed_pods,
}
