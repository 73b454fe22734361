"""The same write on several targets, as a set gives. People are shown such a list, and judge it, as one."""

from collections.abc import Iterable
from itertools import groupby

from interlock_executor.domain.ledger.action import Action, reference


def lists_in(actions: Iterable[Action]) -> list[list[Action]]:
    """Neighbouring steps that one message asked for, with one action. Any other step is a list of one."""
    return [list(run) for _, run in groupby(actions, lambda a: (a.plan_id, a.post_id, a.name))]


def named(actions: list[Action]) -> str:
    """How a comment such as `/approve` names a list."""
    return f"{'all ' if len(actions) > 1 else ''}{reference(actions[0])}"
