"""Runbooks, as the executor registers them: their key in the policy, their list and their doctor's check."""

from collections.abc import Mapping
from typing import Any

from interlock_contracts.actions.base import Arguments
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.actions.runbooks import LIST_RUNBOOKS, RUN_RUNBOOK, Runbook, RunbookList
from interlock_contracts.markdown import counted
from interlock_executor.domain.assessment import Resource
from interlock_executor.domain.finding import Finding, fault, ok, warning
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.domain.policy.targets import RUNBOOKS, TargetPolicy
from interlock_executor.domain.reader import Reader
from interlock_executor.targets.environments import Environments
from interlock_executor.targets.runbooks.folder import Runbooks
from interlock_executor.targets.target import Checkup, Target

_CHECK = "Try the folder with `interlock runbooks check FOLDER`."


class _RunbookPolicy(TargetPolicy):
    def resource_of(self, args: Mapping[str, Any]) -> Resource:
        return Resource(runbook=args.get("name"))


async def _list(runbooks: Runbooks, _: Arguments) -> RunbookList:
    return RunbookList(runbooks=list(runbooks.current.runbooks.values()))


def _visible(runbooks: list[Runbook], access: ReadAccess) -> list[Runbook]:
    """Its steps would show the names of what is denied."""

    def allowed(runbook: Runbook) -> bool:
        touched = (access.policy.targets[step.name].resource_of(step.args) for step in runbook.steps)
        return all(map(access.allows, [Resource(runbook=runbook.name), *touched]))

    return list(filter(allowed, runbooks))


def _withhold(result: RunbookList, access: ReadAccess) -> RunbookList:
    return RunbookList(runbooks=_visible(result.runbooks, access))


def _withhold_names(result: Inventory, access: ReadAccess) -> Inventory:
    return result.model_copy(update={"runbooks": _visible(result.runbooks, access)})


async def _examine(runbooks: Runbooks, _: Checkup) -> list[Finding]:
    if runbooks.path is None:
        return []
    contents = runbooks.current
    faults = [
        fault("runbooks", mistake, f"Until it is mended, it cannot run. {_CHECK}")
        for mistake in contents.mistakes
    ]
    if contents.runbooks:
        return [ok("runbooks", f"{counted(len(contents.runbooks), 'runbook')} in {runbooks.path}."), *faults]
    return faults or [warning("runbooks", f"{runbooks.path} has no .yaml file.", "See docs/runbooks.md.")]


TARGET = Target[Runbooks](
    name="runbooks",
    connect=lambda _, context: Runbooks(context.runbooks, Environments(context.environments, []).aliases),
    policy=_RunbookPolicy("runbooks", dimensions=(RUNBOOKS,)),
    readers=[Reader(LIST_RUNBOOKS, _list, touches=lambda _: [], withhold=_withhold)],
    expanded=[RUN_RUNBOOK],
    doctor=_examine,
    withhold_names=_withhold_names,
)
