"""A team's own runbooks. They are in no corpus: `picker.py` finds them by what their files say."""

from pathlib import Path

from interlock_brain.packs.runbooks.tasks import tasks
from interlock_brain.reading import Task
from interlock_brain.understanding.pack import Action, Pack
from interlock_brain.wording import plain
from interlock_contracts.actions.runbooks import LIST_RUNBOOKS, RUN_RUNBOOK, RunbookList
from interlock_contracts.markdown import code, counted, listed


def _answer(_: Task, result: RunbookList) -> str:
    lines = [f"I have {counted(len(result.runbooks), 'runbook')}.", ""]
    for runbook in result.runbooks:
        needs = listed(parameter.name for parameter in runbook.parameters)
        summary = plain(" ".join(runbook.summary.split()))
        lines.append(f"- {code(runbook.name)}: {summary}{f' It needs {needs}.' if needs else ''}")
    return "\n".join(lines).strip()


PACK = Pack(
    folder=Path(__file__).parent,
    actions=[Action(RUN_RUNBOOK.name, "run a runbook"), Action(LIST_RUNBOOKS.name, may_lack_target=True)],
    tasks=tasks,
    answers={RunbookList: _answer},
)
