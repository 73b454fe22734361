"""Joins the readings of two posts, of which the second came before the first was answered."""

from uuid import UUID

from interlock_brain.reading import Reading, Task
from interlock_brain.understanding import sequence
from interlock_brain.understanding.dialog import UNDO_AND_MORE
from interlock_contracts.markdown import listed
from interlock_contracts.messages import ActionRequest, Post, TicketAction, Turn


def as_if_waiting(turn: Turn, steps: dict[UUID, Task], post: Post) -> Turn:
    waiting = [
        ActionRequest(id=key, name=task.intent, args=task.args).model_copy(
            update=task.when.on(post.at) if task.when else {}
        )
        for key, task in steps.items()
    ]
    actions = [TicketAction(**w.model_dump(), status="awaiting_approval", post_id=post.id) for w in waiting]
    return turn.model_copy(
        update={"waiting": [*turn.waiting, *waiting], "actions": [*turn.actions, *actions]}
    )


def merged(unsent: Reading, steps: dict[UUID, Task], later: Reading, post: Post, turn: Turn) -> Reading:
    """The overtaken request stands, unless the later post withdraws or replaces it."""
    draws_on = [*unsent.draws_on, post.id] if steps else []
    withdraws = [key for key in (*unsent.withdraws, *later.withdraws) if key not in steps]
    undoes = [key for key in (*unsent.undoes, *later.undoes) if key not in steps]
    if later.retracts or later.obstacle or (later.tasks and not later.adds):
        update = {"draws_on": draws_on if later.tasks else [], "retracts": unsent.retracts or later.retracts}
        if later.obstacle and steps and not later.retracts:
            left = f"I have not acted on {listed(task.words for task in steps.values())} either."
            update["understood"] = f"{later.understood} {left}".strip()
        return later.model_copy(update={"withdraws": withdraws, **update})

    is_answer = later.resumes and any(task.gap for task in unsent.tasks)
    gone = {*later.withdraws, *later.undoes}
    tasks = [task for key, task in steps.items() if key not in gone and not is_answer]
    for task in later.tasks:
        sequence.add(tasks, task, corrects=True)
    if tasks and undoes:
        return Reading(obstacle="unclear", understood=UNDO_AND_MORE, confidence=later.confidence)
    if steps and not (tasks or undoes or withdraws):  # the writes that really wait stay
        return Reading(retracts=not turn.waiting, remark=True, confidence=later.confidence)

    base = unsent if steps or unsent.obstacle or unsent.is_about_the_thread else later
    return base.model_copy(
        update={
            "tasks": tasks,
            "review": [*unsent.review, *later.review],
            "withdraws": withdraws,
            "undoes": undoes,
            "draws_on": draws_on if tasks else [],
            "confidence": min(base.confidence, later.confidence) if later.tasks else base.confidence,
        }
    )
