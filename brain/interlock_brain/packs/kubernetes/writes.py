"""The writes on a cluster: what each acts on, and the slots that its values go into."""

import re
from dataclasses import replace

from interlock_brain.packs.kubernetes.objects import Object, locate, with_container
from interlock_brain.reading import Gap, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.asking import said
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.pack import Action, Scene, task_of
from interlock_brain.understanding.slots import Slot, Slots
from interlock_brain.understanding.words import Hint, table, wordset
from interlock_contracts.actions.kubernetes import (
    CORDON,
    DELETE_POD,
    DRAIN,
    RESTART,
    RESUME_JOB,
    RUN_JOB,
    SCALE,
    SET_AUTOSCALER,
    SET_IMAGE,
    SET_RESOURCES,
    SUSPEND_JOB,
    UNCORDON,
)
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code, listed

WORKLOAD, JOB, NODE = (frozenset({hint}) for hint in (Hint.WORKLOAD, Hint.JOB, Hint.NODE))
RELEASE_WORDS = wordset("image tag version release build deploy deployment revision sha commit container")

_PODS = wordset("replica pod instance copy count size capacity scale desired node worker deployment")
_RESOURCES = table(
    "mem ram = memory; core vcpu millicore processor = cpu;"
    "lim cap ceiling max maximum = limit;"
    "req requested reservation reserve reserved guarantee guaranteed = request"
)
_BOUNDS = table(
    "minimum minreplica floor least fewer below lowest baseline bottom = min;"
    "maximum maxreplica ceiling most cap upper above beyond top limit highest exceed = max"
)
_COUNTS = wordset("scale scaled scaling replica pod instance copy")
_MOST_UNSAID = 50
_BROKEN = wordset("broken bad stuck failing crashing crashlooping unhealthy wedged dead sick hung")


def _resource(resource: str, side: str) -> Slot:
    parse, example = (amounts.memory, "512Mi") if resource == "memory" else (amounts.cpu, "500m")
    question = f"What should the {resource} {side} be? Give it with a unit, such as {code(example)}."
    return Slot(f"{resource}_{side}", parse, question, (resource, side), usual=side == "limit")


def _bound(bound: str) -> Slot:
    question = "What should the autoscaler's minimum or maximum be? Say which, as in `max 8`."
    return Slot(f"{bound}_replicas", amounts.count, question, (bound,), usual=False)


ACTIONS = [
    Action(
        RESTART.name,
        "restart a workload",
        WORKLOAD,
        words=_PODS | wordset("restart bounce rolling rollout"),
    ),
    Action(
        SCALE.name,
        "scale a workload",
        WORKLOAD,
        Slots((Slot("replicas", amounts.count, "How many replicas should it have?"),)),
        _PODS | wordset("scaling consumer server container"),
    ),
    Action(
        DELETE_POD.name,
        "evict a pod",
        WORKLOAD | {Hint.POD},
        words=wordset("pod delete kill evict eviction"),
    ),
    Action(CORDON.name, "cordon a node", NODE, words=wordset("cordon node unschedulable scheduling")),
    Action(
        UNCORDON.name, "uncordon a node", NODE, words=wordset("uncordon cordon node schedulable scheduling")
    ),
    Action(DRAIN.name, "drain a node", NODE, words=wordset("drain node pod")),
    Action(RUN_JOB.name, "run a CronJob", JOB, words=wordset("run rerun job trigger cronjob")),
    Action(
        SUSPEND_JOB.name,
        "suspend a CronJob",
        JOB,
        words=wordset("suspend suspension pause schedule cronjob"),
    ),
    Action(
        RESUME_JOB.name, "resume a CronJob", JOB, words=wordset("resume suspend unpause schedule cronjob")
    ),
    Action(
        SET_RESOURCES.name,
        "set a container's CPU or memory",
        WORKLOAD,
        Slots(
            tuple(_resource(r, side) for r in ("memory", "cpu") for side in ("limit", "request")), _RESOURCES
        ),
        wordset("resource container pod allocation allowance") | {*_RESOURCES},
    ),
    Action(
        SET_IMAGE.name,
        "deploy an image tag",
        WORKLOAD,
        Slots((Slot("tag", amounts.tag, "Which image tag should it run?"),)),
        RELEASE_WORDS,
    ),
    Action(
        SET_AUTOSCALER.name,
        "set an autoscaler's bounds",
        WORKLOAD,
        Slots((_bound("min"), _bound("max")), _BOUNDS),
        _PODS | wordset("hpa autoscaler autoscaling autoscale range bound lower") | {*_BOUNDS},
    ),
]
_BY_LABEL = {action.label: action for action in ACTIONS}


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    action, doubts = _for_its_target(action, frame)
    if action.label == SET_AUTOSCALER.name and re.search(r"scale (\S+ )?up to", frame.text, re.I):
        frame = replace(frame, answers="max_replicas")
    takes_container = "container" in WRITES[action.label].arguments.model_fields
    made = []
    for located in locate(frame, action.on, scene):
        located = replace(located, doubts=(*located.doubts, *doubts, *_misfit(action, located)))
        located = with_container(located, frame, needed=True) if takes_container else located
        located = _of_its_own_image(located, frame) if action.label == SET_IMAGE.name else located
        task = task_of(action.label, frame, located, action)
        task = _as_a_count(task, frame) if action.label == SCALE.name else task
        task = _in_order(task) if action.label == SET_AUTOSCALER.name else task
        made.append(_of_a_pod(task, located, frame) if action.label == DELETE_POD.name else task)
    return made


def _misfit(action: Action, located: Object) -> list[str]:
    """A write that its target cannot take is most likely a misreading."""
    found = located.found
    if found and action.label == SCALE.name and found.kind == "DaemonSet":
        return [f"{code(found.name)} is a DaemonSet, which has no replica count."]
    if found and action.label == SET_AUTOSCALER.name and not found.autoscaled:
        return [f"I see no autoscaler for {code(found.name)}."]
    return []


def _for_its_target(action: Action, frame: Frame) -> tuple[Action, list[str]]:
    """People also say "restart" of one pod, and of a CronJob."""
    hints = {word.hint for mark in frame.marked(Role.TARGET) for word in mark.words}
    other = {Hint.POD: DELETE_POD, Hint.JOB: RUN_JOB}.get(hints.pop()) if len(hints) == 1 else None
    if action.label != RESTART.name or other is None:
        return action, []
    return _BY_LABEL[other.name], [f"I took {code(frame.text)} as a request to {_BY_LABEL[other.name].does}."]


def _of_its_own_image(located: Object, frame: Frame) -> Object:
    """Only the tag can be set, so a request that names another image must not become one for this image."""
    found, line = located.found, frame.words[0].line.text
    images = [*filter(None, [str(frame.given.get("image", "")), *re.findall(r"\S+/\S+:\w\S*", line)])]
    if found is None or located.gap or not images:
        return located
    running = dict(zip(found.containers, found.images, strict=False))
    own = running.get(str(located.args.get("container")), next(iter(found.images), found.name))
    names = {image.rpartition(":")[0].rpartition("/")[2] for image in images}
    if others := names - {own, *([] if frame.parsed else [found.name])}:
        question = f"It runs {code(own)}, not {listed(others)}, and I can only change a tag. Which tag?"
        return replace(located, gap=Gap(argument="tag", question=question))
    doubts = ["I change only the tag, and keep the image's registry."] * any("/" in image for image in images)
    return replace(located, doubts=(*located.doubts, *doubts))


def _as_a_count(task: Task, frame: Frame) -> Task:
    """A large number with no word for what it counts may as well be millicores or megabytes."""
    replicas, is_said = task.args.get("replicas"), frame.parsed or said(frame.words) & _COUNTS
    if task.gap or is_said or not isinstance(replicas, int) or replicas <= _MOST_UNSAID:
        return task
    gap = Gap(argument="replicas", question=f"Is {replicas} a number of replicas?", choices=[str(replicas)])
    return task.model_copy(update={"gap": gap})


def _in_order(task: Task) -> Task:
    low, high = task.args.get("min_replicas"), task.args.get("max_replicas")
    if task.gap or not (isinstance(low, int) and isinstance(high, int) and low > high):
        return task
    question = f"A minimum of {low} is over a maximum of {high}. What should they be, as in `min 2, max 8`?"
    return task.model_copy(update={"gap": Gap(argument="value", question=question)})


def _of_a_pod(task: Task, located: Object, frame: Frame) -> Task:
    """If a workload is named, the specialist looks up its pod."""
    if located.found is None or located.found.kind == "Pod":
        return task
    args = {name: value for name, value in task.args.items() if name != "name"}
    if any(word.hint is Hint.POD for mark in frame.marked(Role.TARGET) for word in mark.words):
        question = (
            f"{code(located.found.name)} has no pod {code(task.target)}; it may have gone. Which do you mean?"
        )
        return task.model_copy(update={"args": args, "gap": Gap(argument="name", question=question)})
    asks = ["unhealthy"] if frame.has(*_BROKEN) else []
    doubts = [*task.doubts, f"This names {code(located.found.name)} and not its pod, which I looked up."]
    return task.model_copy(
        update={"args": args, "pod_of": located.found.name, "asks": asks, "doubts": doubts}
    )
