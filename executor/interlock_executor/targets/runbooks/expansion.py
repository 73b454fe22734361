"""Puts a runbook's steps in place of `runbook.run`. The brain gives only a name and parameters."""

from collections.abc import Sequence

from interlock_contracts.actions.runbooks import RUN_RUNBOOK, Runbook, RunRunbook
from interlock_contracts.markdown import code, listed
from interlock_contracts.messages import ActionRequest, Decision
from interlock_contracts.placeholders import fill
from interlock_contracts.values import MAX_PLAN
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.policy.model import closest
from interlock_executor.domain.redaction import redact
from interlock_executor.domain.requests import RunbookStep, write_arguments
from interlock_executor.targets.runbooks.folder import Contents, Runbooks


def expanded(decision: Decision, runbooks: Runbooks) -> Decision:
    """With the steps in its plan, and a reply that says which runbooks they are of."""
    if decision.outcome != "planned" or all(request.name != RUN_RUNBOOK.name for request in decision.plan):
        return decision
    plan, known = expand(decision.plan, runbooks), runbooks.current.runbooks
    names = {step.runbook: None for step in plan if isinstance(step, RunbookStep) and step.runbook in known}
    headings = [f"Runbook {code(name)}. {redact(' '.join(known[name].summary.split()))}" for name in names]
    reply = "\n\n".join(part.strip() for part in [decision.reply, *headings] if part)
    return decision.model_copy(update={"plan": plan, "reply": reply})


def expand(requests: Sequence[ActionRequest], runbooks: Runbooks) -> list[ActionRequest]:
    """Raises Invalid, with what is wrong in Markdown."""
    plan: list[ActionRequest] = []
    for request in requests:
        plan += _steps(request, runbooks.current) if request.name == RUN_RUNBOOK.name else [request]
    if len(plan) > MAX_PLAN:
        raise Invalid(f"With its runbooks' steps, it has more than {MAX_PLAN} writes. Split it up.")
    return plan


def _steps(request: ActionRequest, contents: Contents) -> list[RunbookStep]:
    asked = write_arguments(request)
    assert isinstance(asked, RunRunbook)
    if not (runbook := contents.runbooks.get(asked.name)):
        hint = closest(asked.name, contents.runbooks) or " `interlock runbooks list` shows them."
        broken = " If its file has a mistake, `interlock doctor` names it." if contents.mistakes else ""
        raise Invalid(f"There is no runbook {code(asked.name)}.{hint}{broken}")
    values, steps = _values(runbook, asked.parameters), []
    moments = request.model_dump(include={"run_at", "revert_at"})
    for number, step in enumerate(runbook.steps, 1):
        args = fill(
            {name: value for name, value in step.args.items() if name != "command"}, values.__getitem__
        )
        steps.append(RunbookStep(name=step.name, args=step.args | args, runbook=runbook.name, **moments))
        try:
            write_arguments(steps[-1])
        except Invalid as error:
            raise Invalid(
                f"Step {number} of {code(runbook.name)} cannot take these values. {error}"
            ) from None
    return steps


def _values(runbook: Runbook, given: dict[str, str]) -> dict[str, str]:
    names = [parameter.name for parameter in runbook.parameters]
    if unknown := given.keys() - names:
        takes = listed(names) or "none"
        raise Invalid(f"{code(runbook.name)} has no parameter {code(min(unknown)[:60])}. It takes {takes}.")
    values = {}
    for parameter in runbook.parameters:
        if (value := parameter.accept(given.get(parameter.name, ""))) is None:
            needs = f"needs the parameter {code(parameter.name)}, which must be {parameter.wanted}"
            raise Invalid(f"{code(runbook.name)} {needs}.")
        values[parameter.name] = value
    return values
