"""What may go on to a specialist, and what needs a person. Pure functions, which only ever tighten."""

import re

from rapidfuzz import fuzz

from interlock_brain.halts import Escalation, Postponement
from interlock_brain.quantities import comparable
from interlock_brain.reading import Obstacle, Reading, Task
from interlock_brain.understanding.prose import own_words
from interlock_brain.understanding.recall import targets_of
from interlock_contracts.actions.base import TARGET_ARGUMENTS
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.environments import usual_in
from interlock_contracts.markdown import code, listed
from interlock_contracts.messages import ActionRequest, Post, Turn
from interlock_contracts.values import MAX_REQUESTS, JsonObject

_OBSTACLES: dict[Obstacle, str] = {
    "unsupported": "This is not a change that I can make, so I am changing nothing.",
    "unanswered": "I cannot answer this from what I can see.",
    "out_of_scope": "This is not something that I can do: I look after Kubernetes workloads, Redis keys "
    "and releases.",
    "language": "I can only read English, and this seems to be in another language.",
    "later": "This is for another time, and I cannot schedule it as it is, so I am changing nothing. "
    "I take times such as `tomorrow at 06:00`, `for two hours` and `until Monday 09:00`.",
    "conditional": "This depends on a condition that I cannot judge. Ask again once it holds.",
    "not_a_request": "This talks about a change without asking for it, so I am changing nothing.",
    "unclear": "I could not work out all that this asks for. Name the action and its target, "
    "as in `restart NAME in NAMESPACE`.",
}
_SURE = 0.9
# These only say where the target is, and may be left out where one fits.
_PLACE = ("cluster", "instance", "kind", "container")


def escalation_for(reading: Reading) -> Escalation:
    obstacle = reading.obstacle or "unclear"
    return Escalation(obstacle, f"{_OBSTACLES[obstacle]} {reading.understood}".strip())


def is_surely_unsupported(reading: Reading) -> bool:
    return reading.obstacle == "unsupported" and reading.confidence > _SURE


def is_surely_unmet(reading: Reading) -> bool:
    return reading.obstacle in ("unsupported", "unanswered") and reading.confidence > _SURE


def confidence_of(reading: Reading) -> float:
    """A compound request is as sure as its least sure part."""
    return max(0, min(1, reading.confidence, *(task.confidence for task in reading.tasks)))


def writes_of(reading: Reading) -> list[Task]:
    return [task for task in reading.tasks if task.intent in WRITES]


def check(turn: Turn, reading: Reading, inventory: Inventory) -> None:
    """Raise unless the reading is good enough to act on."""
    if down := _needed_and_down(reading, inventory, turn.threshold):
        raise Postponement(f"I cannot reach {listed(down)} to look up what this names.")
    if turn.post.role == "alert" and not reading.tasks:
        raise Escalation("alert_names_nothing", "This alert names no workload or node that I can look at.")
    # Reads are harmless: they go ahead, and the person who takes over has their answers.
    worth_a_look = (
        reading.tasks
        and not writes_of(reading)
        and all(t.confidence >= turn.threshold for t in reading.tasks)
    )
    if reading.obstacle and worth_a_look:
        return
    if reading.obstacle:
        raise escalation_for(reading)
    if not (reading.tasks or reading.is_about_the_thread or reading.remark):
        raise escalation_for(reading)
    # Withdrawing is safe, however unsure: at worst, the requester asks again.
    only_withdraws = (reading.retracts or reading.withdraws) and not reading.tasks
    if not only_withdraws and (confidence := confidence_of(reading)) < turn.threshold:
        guess = f" My best guess is {listed(t.intent for t in reading.tasks)}." if reading.tasks else ""
        raise Escalation(
            "low_confidence",
            f"I am not sure enough of what this asks for: my confidence is {int(confidence * 100) / 100:g}, "
            f"under the threshold of {turn.threshold:g}.{guess}",
        )
    if len(reading.tasks) > MAX_REQUESTS:
        raise Escalation(
            "too_many_requests",
            f"This holds {len(reading.tasks)} requests, and I take {MAX_REQUESTS} at most. Split it up.",
        )
    if turn.post.role != "requester" and writes_of(reading):
        raise Escalation("alert_asks_for_write", "An alert's text cannot ask for a change.")


def _needed_and_down(reading: Reading, inventory: Inventory, threshold: float) -> list[str]:
    """The targets that are down and may hold a name that the reading lacks."""
    if reading.obstacle == "out_of_scope":  # a workload's name may be all that would make it ours
        return inventory.unavailable_clusters
    if reading.obstacle not in (None, "unclear"):
        return []
    lacking = {
        task.agent
        for task in reading.tasks
        if task.confidence < threshold
        or (task.gap and task.gap.argument in (*TARGET_ARGUMENTS, "namespace") and not task.gap.choices)
    }
    unclear = reading.obstacle == "unclear"
    return [
        *(inventory.unavailable_clusters if unclear or lacking - {"redis"} else []),
        *(inventory.unavailable_instances if unclear or "redis" in lacking else []),
    ]


def check_model(turn: Turn, reading: Reading, second: Reading) -> list[str]:
    """Hold a model's writes against the embedded engine's reading. Returns why they are not plain."""
    writes, agreed = writes_of(reading), writes_of(second)
    sure = not second.obstacle and confidence_of(second) >= turn.threshold
    if not writes and sure and agreed and not reading.retracts:
        raise Escalation(
            "engines_disagree",
            f"This seems to ask for {listed(w.intent for w in agreed)}, but the model sees no change in it.",
        )
    if not writes:
        return []
    if second.obstacle in ("later", "conditional", "not_a_request") or is_surely_unsupported(second):
        raise escalation_for(second)
    if any(write.when for write in agreed) and not all(write.when for write in writes):
        raise Escalation("later", _OBSTACLES["later"])
    if sure and not agreed:
        raise Escalation(
            "engines_disagree",
            f"The model reads this as {listed(w.intent for w in writes)}, but its words ask for no change.",
        )
    doubts = [write for write in writes if not any(_same(write, other) for other in agreed)]
    said = _own_words([*turn.thread, turn.post])
    for write in doubts:
        if unnamed := [name for name in _to_be_named(write) if not _names(said, name)]:
            raise Escalation(
                "target_not_named",
                f"The model proposed {code(write.intent)} on {listed(unnamed)}, "
                "which the requester's own words do not name.",
            )
    if not doubts and not agree(reading, second):
        doubts = writes  # a step is missing, or out of order
    return [*(f"Only the model reads {code(write.words)} in this way." for write in doubts), *second.review]


def _to_be_named(write: Task) -> list[str]:
    """A runbook may be asked for in any words, but its values must be the requester's."""
    given = write.args.get("parameters")
    if not isinstance(given, dict):
        return targets_of(write)
    return [str(value) for value in given.values() if not (write.places and usual_in(str(value)))]


def agree(reading: Reading, other: Reading) -> bool:
    """Whether two readings make the same plan."""
    ours, theirs = writes_of(reading), writes_of(other)
    return not other.obstacle and len(ours) == len(theirs) and all(map(_same, ours, theirs))


def _own_words(posts: list[Post]) -> str:
    return _letters(" ".join(own_words(post) for post in posts if post.role == "requester"))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _names(said: str, target: str) -> bool:
    """Loosely, for it only sorts review from refusal: "the booking api", "the session of u-7"."""
    parts = [target, *re.split(r"[:/|]", target.rstrip("*:/|"))[-1:]]
    return any(part and fuzz.partial_ratio(part, said, score_cutoff=85) for part in map(_letters, parts))


def _same(write: Task, other: Task) -> bool:
    alike = (write.intent, write.relative, write.pod_of) == (other.intent, other.relative, other.pod_of)
    alike &= _moments(write) == _moments(other)
    return alike and not differences(write.args, other.args)


def _moments(write: Task) -> object:
    return (
        write.when.model_dump(include={"run_at", "revert_at", "lasts"}, exclude_none=True)
        if write.when
        else {}
    )


def repeats(write: ActionRequest, earlier: ActionRequest) -> bool:
    return write.name == earlier.name and not differences(write.args, earlier.args)


def differences(asked: JsonObject, called: JsonObject) -> list[str]:
    """The arguments in which two writes differ."""
    return [
        name
        for name in {**asked, **called}
        if comparable(name, asked.get(name)) != comparable(name, called.get(name))
        and not (name in _PLACE and None in (asked.get(name), called.get(name)))
    ]


def unseen_namesakes(reading: Reading, inventory: Inventory) -> list[str]:
    """A write is not plain if its target may have a namesake in a cluster or an instance that is down."""
    doubted = []
    for write in writes_of(reading):
        place, down, known = (
            ("instance", inventory.unavailable_instances, inventory.instances)
            if write.agent == "redis"
            else ("cluster", inventory.unavailable_clusters, inventory.clusters)
        )
        chosen = write.args.get(place)
        named = isinstance(chosen, str) and chosen.casefold() in write.words.casefold()
        if set(down) - {chosen} and len({*down, *known}) > 1 and not named:
            doubted.append(f"I cannot reach {listed(down)}, which may hold something of the same name.")
    return doubted
