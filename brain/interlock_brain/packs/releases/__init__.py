"""Releases: a workload's history of images, and going back in it."""

import re
from dataclasses import replace
from pathlib import Path

from interlock_brain.packs.kubernetes import inquiries
from interlock_brain.packs.kubernetes.matching import is_only_a_sort
from interlock_brain.packs.kubernetes.objects import Object, locate, with_container
from interlock_brain.packs.kubernetes.writes import RELEASE_WORDS, WORKLOAD
from interlock_brain.packs.releases import answers
from interlock_brain.reading import Ask, Relative, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.asking import asks_of
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.pack import Action, Located, Pack, Scene, task_of
from interlock_brain.understanding.slots import Slot, Slots
from interlock_brain.understanding.words import Hint, wordset
from interlock_contracts.actions.configuration import UNDO_ROLLOUT
from interlock_contracts.actions.kubernetes import DESCRIBE
from interlock_contracts.actions.releases import (
    CURRENT_RELEASE,
    RELEASE_DIFF,
    RELEASE_HISTORY,
    ROLLBACK,
    SHOW_RELEASE,
    Release,
    ReleaseDiff,
    ReleaseHistory,
)
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject

_ASKS: dict[Ask, str] = {
    "author": "who author",
    "when": "when date",
    "commit": "commit sha",
    "notes": "note changelog",
    "previous": "previous before prior",
}
_A_RELEASE = wordset("version release image tag build")
_READS = (CURRENT_RELEASE, SHOW_RELEASE, RELEASE_HISTORY, RELEASE_DIFF)


def _tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    if action.label in (ROLLBACK.name, UNDO_ROLLOUT.name):
        return [_going_back(action, frame, each) for each in locate(frame, WORKLOAD, scene)]
    if not frame.marked(Role.TARGET) and (search := inquiries.who_runs(frame, scene)):
        return search
    found = [with_container(each, frame, needed=False) for each in locate(frame, WORKLOAD, scene)]
    intent, args, relative = _read(action.label, frame)
    made = [
        task_of(
            intent,
            frame,
            replace(each, args=each.args | args),
            asks=asks_of(frame, _ASKS),
            unanswered=_other_software(frame, each),
        )
        for each in found
    ]
    made = [task.model_copy(update={"relative": relative}) for task in made]
    # The release store does not follow an Argo Rollout, but its image tells its version.
    return [
        task_of(
            DESCRIBE.name,
            frame,
            Located({k: v for k, v in each.args.items() if k != "container"}),
            asks=["image"],
        )
        if intent == CURRENT_RELEASE.name and not task.asks and each.found and each.found.kind == "Rollout"
        else task
        for task, each in zip(made, found, strict=True)
    ]


def _other_software(frame: Frame, located: Object) -> str | None:
    """A release does not tell "what version of python" a workload runs, unless that is its image."""
    marked = {word for mark in frame.marks if mark.role is not Role.FIELD for word in mark.words}
    images = " ".join(located.found.images) if located.found else ""
    for noun, of, word in zip(frame.words, frame.words[1:], frame.words[2:], strict=False):
        is_its_own = word in marked or word.hint is not Hint.NONE or is_only_a_sort(word.text)
        if (noun.lower, of.lower) == ("version", "of") and not (is_its_own or word.lower in images):
            return f"version of {word.text}"
    return None


def _going_back(action: Action, frame: Frame, located: Object) -> Task:
    said = re.search(r"\bto (?:the )?(?:revision|rev) #?([1-9][0-9]{0,3})\b(?!\.\d)", frame.text, re.I)
    revision = int(said[1]) if said else frame.given.get("revision")
    if revision or action.label == UNDO_ROLLOUT.name:
        args = located.args | ({"revision": revision} if revision else {})
        doubts = [f"I took {code(said[0])} to mean the cluster's revision, not a release."] if said else []
        return task_of(
            UNDO_ROLLOUT.name, frame, replace(located, args=args, doubts=(*located.doubts, *doubts))
        )
    is_named = with_container(located, frame, needed=False) != located and not frame.parsed
    asks: list[Ask] = ["image"] if is_named else ["version"] if frame.has(*_A_RELEASE) else []
    task = task_of(action.label, frame, with_container(located, frame, needed=True), action, asks=asks)
    if (
        task.gap
        and task.gap.argument == "container"
        and not (is_named or task.relative or "version" in task.args)
    ):
        return task_of(action.label, frame, located, action, asks=asks)  # The last rollout will tell.
    return task


def _read(intent: str, frame: Frame) -> tuple[str, JsonObject, list[Relative]]:
    """The read that suits the versions which the question names."""
    words = sorted(
        {*frame.words, *(w for m in frame.marked(Role.VALUE, Role.OLD) for w in m.words)}, key=lambda w: w.at
    )
    named = (
        amounts.version(end) for word in words if word.hint is Hint.VERSION for end in word.text.split("..")
    )
    versions = list(dict.fromkeys(amount.value for amount in named if amount))
    if given := {name: value for name, value in frame.given.items() if name in ("version", "old", "new")}:
        return intent, given, frame.relative
    if intent == SHOW_RELEASE.name and not versions and frame.has("previous"):
        return intent, {}, [Relative(argument="version", plus=-1)]
    if intent == CURRENT_RELEASE.name and "previous" in asks_of(frame, _ASKS):
        return RELEASE_HISTORY.name, {}, []
    if intent == SHOW_RELEASE.name and len(versions) < 2:
        return (intent, {"version": versions[0]}, []) if versions else (CURRENT_RELEASE.name, {}, [])
    if intent in (RELEASE_DIFF.name, SHOW_RELEASE.name):
        names = ("old", "new") if len(versions) > 1 or frame.has("since") else ("new",)
        return RELEASE_DIFF.name, dict(zip(names, versions, strict=False)), []
    return intent, {}, frame.relative


PACK = Pack(
    folder=Path(__file__).parent,
    actions=[
        Action(
            ROLLBACK.name,
            "roll back a release",
            WORKLOAD,
            Slots((Slot("version", amounts.version),)),
            RELEASE_WORDS | wordset("rollback roll revert rollout"),
        ),
        Action(UNDO_ROLLOUT.name, "take back a rollout", WORKLOAD, words=wordset("rollout"), any_field=True),
        *(Action(read.name, on=WORKLOAD) for read in _READS),
    ],
    tasks=_tasks,
    answers={
        Release: answers.release,
        ReleaseHistory: answers.history,
        ReleaseDiff: answers.diff,
    },
)
