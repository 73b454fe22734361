"""One pack for each target: its actions, corpus, templates, pasted commands and answers."""

from interlock_brain.packs import kubernetes, redis, releases, runbooks
from interlock_brain.reading import Task
from interlock_contracts.markdown import block
from interlock_contracts.values import Value

PACKS = (kubernetes.PACK, redis.PACK, releases.PACK)

WITH_RUNBOOKS = (*PACKS, runbooks.PACK)  # which has no corpus and no templates

_ANSWERS = {result: wording for pack in WITH_RUNBOOKS for result, wording in pack.answers.items()}


def answer(task: Task, result: Value) -> str:
    """The result of a read in words. A kind of result that has no wording is shown as JSON."""
    wording = _ANSWERS.get(type(result))
    return wording(task, result) if wording else block(result.model_dump_json(indent=2))
