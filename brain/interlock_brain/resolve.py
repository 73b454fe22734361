"""Turns "two more", "two releases back" and "its pod" into absolute arguments, from one live read.

No engine does this arithmetic, so nothing that a target holds can talk it into another number.
"""

import re
from decimal import Decimal
from typing import TypeVar

from interlock_brain.halts import Escalation, Question
from interlock_brain.quantities import UNITS, quantity
from interlock_brain.reading import Gap, Relative, Task
from interlock_brain.work import Work
from interlock_contracts.actions.base import A, R, Read
from interlock_contracts.actions.kubernetes import DESCRIBE, ROLLOUT_STATUS, Description
from interlock_contracts.actions.redis import INSPECT
from interlock_contracts.actions.releases import RELEASE_HISTORY, ROLLBACK, SHOW_RELEASE
from interlock_contracts.markdown import code, counted, listed
from interlock_contracts.messages import ReadError
from interlock_contracts.values import JsonObject

T = TypeVar("T")

_COUNTED = re.compile(r"(min_|max_)?replicas|seconds|(memory|cpu)_(limit|request)")


async def resolve(task: Task, work: Work) -> tuple[JsonObject, JsonObject]:
    """The task's absolute arguments, and the live values that they assume."""
    args: JsonObject = dict(task.args)
    assumes: JsonObject = {}
    if task.pod_of:
        args["name"] = args.get("name") or await _pod(task, work)
    if task.intent == ROLLBACK.name:
        await _check_rollback(work, args)
    for name, direction in task.directions.items():
        await _check_direction(work, args, name, direction)
    for relative in task.relative:
        name = relative.argument
        if args.get(name) is not None:  # the answer to a question has replaced it
            continue
        if name in ("version", "old", "new"):
            back = round(-relative.plus)
            # The executor resolves a rollback's "previous one" as it previews.
            left_open = back == 1 and task.intent == ROLLBACK.name
            args[name] = None if left_open else await _earlier(work, args, name, back)
        else:
            live, unit = _known(await _live(work, args, name), name), _unit(name)
            assumes |= {name: int(live)} if name == "replicas" else {}
            new = _at_least(0 if name == "replicas" else 1, live, relative, unit)
            args[name] = f"{new}{unit}" if unit else new
        work.note(f"{name} counted from the live value: {args[name] or 'the one before'}")
    return {name: value for name, value in args.items() if value is not None}, assumes


def arguments_for(read: Read[A, R], args: JsonObject) -> A:
    return read.arguments.model_validate({k: v for k, v in args.items() if k in read.arguments.model_fields})


async def look(work: Work, read: Read[A, R], args: JsonObject) -> R:
    result = await work.read(read, arguments_for(read, args))
    if isinstance(result, ReadError):
        raise Escalation(result.kind, result.message)
    return result


def _known(live: T | None, argument: str) -> T:
    if live is None:
        question = f"There is no current {code(argument)} to count from. What should it be?"
        raise Question(Gap(argument=argument, question=question))
    return live


def _at_least(least: int, live: int | Decimal, relative: Relative, unit: str) -> int:
    if (new := relative.of(live)) < least:
        now = f"{code(relative.argument)} is {code(f'{live:.0f}{unit}')} now"
        question = f"{now}, so that would make it {code(f'{new}{unit}')}. What should it be?"
        raise Question(Gap(argument=relative.argument, question=question))
    return new


async def _pod(task: Task, work: Work) -> str:
    workload = await look(work, DESCRIBE, {**task.args, "name": task.pod_of})
    if not workload.pods:
        raise Escalation("not_found", f"{code(task.pod_of)} has no pods.")
    unhealthy = [pod for pod in workload.pods if not pod.healthy]
    # Of several, only the requester's word for a broken one picks it out.
    meant = unhealthy if unhealthy and "unhealthy" in task.asks else workload.pods
    if len(meant) == 1:
        return meant[0].name
    choices = [pod.name for pod in meant]
    question = f"Which pod of {code(task.pod_of)}: {listed(choices, 'or')}?"
    raise Question(Gap(argument="name", question=question, choices=choices))


async def _check_rollback(work: Work, args: JsonObject) -> None:
    """The executor would refuse these too, but then the ticket would hold a plan that was never possible."""
    if args.get("version"):
        shown = await work.read(SHOW_RELEASE, arguments_for(SHOW_RELEASE, args))
        if isinstance(shown, ReadError) and shown.kind == "not_found":
            raise Question(Gap(argument="version", question=f"{shown.message} Which version do you mean?"))
        return
    history = await work.read(RELEASE_HISTORY, arguments_for(RELEASE_HISTORY, args))
    if isinstance(history, ReadError) and history.kind == "ambiguous":
        raise Question(Gap(argument="container", question=history.message))
    if not isinstance(history, ReadError) and history.refusal:
        raise Escalation("unsupported", history.refusal)


async def _earlier(work: Work, args: JsonObject, argument: str, back: int) -> str:
    earlier = (await look(work, RELEASE_HISTORY, args)).earlier
    if not earlier:
        raise Escalation("not_found", f"{code(args['name'])} has no earlier release.")
    if not 1 <= back <= len(earlier):
        has = f"{code(args['name'])} has {counted(len(earlier), 'earlier release')}"
        question = f"{has}. Which version do you mean: {listed(earlier, 'or')}?"
        raise Question(Gap(argument=argument, question=question, choices=earlier))
    return earlier[back - 1]


async def _check_direction(work: Work, args: JsonObject, name: str, direction: int) -> None:
    """Whoever says "up to 2" of six replicas means something else, or has the wrong target."""
    new, unit = quantity(str(args.get(name))), _unit(name)
    if new is None or not _COUNTED.fullmatch(name) or (live := await _live(work, args, name)) is None:
        return
    if (new / UNITS[unit] - live) * direction < 0:
        now, way = code(f"{live:.0f}{unit}"), "raise" if direction < 0 else "lower"
        question = f"{code(name)} is {now} now, so {code(args[name])} would {way} it. What should it be?"
        raise Question(Gap(argument=name, question=question))


def _unit(argument: str) -> str:
    return {"memory": "Mi", "cpu": "m"}.get(argument.partition("_")[0], "")


async def _live(work: Work, args: JsonObject, name: str) -> int | Decimal | None:
    """The present value of an argument, in its `_unit`."""
    if name == "replicas":
        return (await look(work, ROLLOUT_STATUS, args)).desired
    if name == "seconds":
        return (await look(work, INSPECT, args)).ttl_seconds
    workload = await look(work, DESCRIBE, args)
    return _resource(workload, args, name) if _unit(name) else _bound(workload, name)


def _bound(workload: Description, argument: str) -> int | None:
    autoscalers = [row for row in workload.related if row.kind == "HorizontalPodAutoscaler"]
    bounds = [v for row in autoscalers for k, v in row.columns.items() if k.lower().startswith(argument[:3])]
    return int(bounds[0]) if bounds else None


def _resource(workload: Description, args: JsonObject, argument: str) -> Decimal | None:
    containers = [c for c in workload.containers if args.get("container") in (None, c.name)]
    if len(containers) != 1:
        choices = [container.name for container in workload.containers]
        question = f"Which container of {code(workload.row.name)}: {listed(choices, 'or')}?"
        raise Question(Gap(argument="container", question=question, choices=choices))
    resource, _, bound = argument.partition("_")
    values = containers[0].limits if bound == "limit" else containers[0].requests
    live = quantity(values.get(resource, ""))
    return live and live / UNITS[_unit(argument)]
