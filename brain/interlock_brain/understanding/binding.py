"""Keeps a ticket in the environment that it names, also in a step or a message that does not repeat it."""

from collections.abc import Sequence

from interlock_brain.reading import Gap, Task
from interlock_brain.understanding.places import ENVIRONMENT, environments_of
from interlock_brain.understanding.recall import targets_of
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import listed


def bound(tasks: list[Task], earlier: Sequence[Task], inventory: Inventory) -> list[Task]:
    """Asks about each write that has no place of its own, and whose target lies in another environment."""

    def named_in(some: Sequence[Task]) -> set[str]:
        placed = (task for task in some if task.placed and not task.gap)
        return {name for task in placed for name in environments_of(task.intent, task.args, inventory)}

    def checked(task: Task) -> Task:
        own = environments_of(task.intent, task.args, inventory)
        if task.placed or task.gap or not (own and named):
            return task
        if own & named:
            # A set with no place of its own is picked in that environment.
            inside = {ENVIRONMENT: min(named)} if ENVIRONMENT in task.args and len(named) == 1 else {}
            return task.model_copy(
                update={"args": task.args | inside, "placed": True}
            )  # binds later messages
        question = (
            f"This ticket is about {listed(named)}, and {listed(targets_of(task))} is in {listed(own)}. "
            "Which environment do you mean?"
        )
        gap = Gap(argument=ENVIRONMENT, question=question, choices=sorted(own))
        return task.model_copy(update={"gap": gap}) if task.intent in WRITES else task

    named = named_in(tasks) or named_in(earlier)
    return [checked(task) for task in tasks]
