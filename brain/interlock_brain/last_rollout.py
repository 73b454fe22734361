""" "Roll back X" takes back X's last rollout: which write does that depends on what the rollout changed."""

import re

from interlock_brain.halts import Escalation
from interlock_brain.reading import Task
from interlock_brain.resolve import arguments_for, look
from interlock_brain.work import Work
from interlock_contracts.actions.configuration import UNDO_ROLLOUT
from interlock_contracts.actions.releases import LAST_ROLLOUT
from interlock_contracts.markdown import code, listed
from interlock_contracts.messages import ReadError

_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b")


async def rollback(task: Task, work: Work) -> Task:
    """A named version or container stays a rollback of that image."""
    if task.args.get("version") or "image" in task.asks or any(each.plus != -1 for each in task.relative):
        return task
    last = await work.read(LAST_ROLLOUT, arguments_for(LAST_ROLLOUT, task.args))
    if isinstance(last, ReadError) or not last.changed:
        return task  # The rollback's own checks say why.
    if last.image_of:
        if task.args.get("container", last.image_of) != last.image_of:
            work.doubts.append(f"The last rollout changed only the image of {code(last.image_of)}.")
        return task.model_copy(update={"args": task.args | {"container": last.image_of}})
    if "version" in task.asks and not any(field.endswith(".image") for field in last.changed):
        work.doubts.append(
            f"The last rollout changed no image, but {listed(last.changed)}. I take that back."
        )
    args = {name: value for name, value in task.args.items() if name in UNDO_ROLLOUT.arguments.model_fields}
    return task.model_copy(update={"intent": UNDO_ROLLOUT.name, "args": args, "relative": []})


async def check_undo(task: Task, work: Work) -> None:
    """The change of configuration that is meant may be an earlier one, or a ConfigMap's."""
    if "revision" in task.args:
        return
    if re.search(r"(?i)config ?map|\bcm\b", task.words):
        raise Escalation(
            "unsupported", "A ConfigMap keeps no history. Name the key and the value that it had."
        )
    last, name = await look(work, LAST_ROLLOUT, task.args), code(task.args["name"])
    missed = [
        each for each in _VARIABLE.findall(task.words) if not any(f"[{each}]" in f for f in last.changed)
    ]
    if last.image_of or missed or not last.changed:
        did = f"changed only {listed(last.changed)}" if last.changed else "is not on record"
        raise Escalation(
            "unsupported",
            f"The last rollout of {name} {did}, so taking it back would not do this. Name the setting and "
            "the value that it should have.",
        )
    work.doubts.append(
        f"I took this to mean the last rollout of {name}, which changed {listed(last.changed)}."
    )
