""" "Promote billing-api from staging to prod": the tag is the one that it runs in another place."""

import re
from dataclasses import replace

from interlock_brain.halts import Escalation
from interlock_brain.packs.kubernetes import writes
from interlock_brain.packs.kubernetes.objects import locate, scopes
from interlock_brain.reading import Gap, Task
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.pack import Action, Scene
from interlock_brain.understanding.sets import is_a_set
from interlock_brain.understanding.words import Hint, Word, parts, phrase
from interlock_contracts.actions.kubernetes import Container, Description
from interlock_contracts.containers import main_container
from interlock_contracts.environments import usual_name
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject

SOURCE = "tag_of"  # in a task's arguments: the workload whose tag is to be deployed

_FROM = re.compile(r"\bfrom:? (the )?$")
_LIKE = re.compile(r"\b(from:?|match(es)?|as( in| on)?|(what's|what is|running|currently) (in|on)) (the )?$")


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    """Those of `k8s.set_image`. A tag that the words give is taken as it is."""
    values = (word for mark in frame.marked(*AMOUNTS) for word in mark.words if word.hint is not Hint.PLACE)
    has_a_tag = "tag" in frame.given or any(char.isdigit() for word in values for char in word.text)
    sources = _sources(frame, _FROM if has_a_tag else _LIKE)
    if sources:
        places = [mark for mark in frame.marked(Role.PLACE) if mark.words[0] in sources]
        marks = [m for m in frame.marks if m not in places and (has_a_tag or m.role not in AMOUNTS)]
        frame = replace(frame, marks=[*marks, Mark(Role.OLD, sources[:1])])
    made = writes.tasks(action, frame, scene)
    if has_a_tag or not (sources or SOURCE in frame.given):
        return made
    return [_from(sources, task, frame, scene) for task in made]


def _sources(frame: Frame, lead: re.Pattern[str]) -> list[Word]:
    """The places that stand for a tag, or follow "from"."""

    def is_one(word: Word, role: Role | None) -> bool:
        before = word.line.text[: word.start].lower()
        if role in (Role.OLD, Role.VALUE):
            return not re.search(r"\bnot (in |on |to )?$", before)
        return bool(lead.search(before))

    roles = {word: mark.role for mark in frame.marks for word in mark.words}
    words = dict.fromkeys([*frame.words, *roles])
    return [word for word in words if word.hint is Hint.PLACE and is_one(word, roles.get(word))]


def _from(sources: list[Word], task: Task, frame: Frame, scene: Scene) -> Task:
    if task.gap and task.gap.argument != "tag":
        return task  # its own question comes first
    source = frame.given.get(SOURCE) if not sources else _twin(task, sources, scene)
    if source is None:
        where = code(sources[0].text)
        why = f"I found no one workload in {where} whose tag {code(task.target)} should get. Give the tag."
        return task.model_copy(update={"gap": Gap(argument="tag", question=why)})
    doubt = "I took this to ask for the tag that it runs in the other place."
    return task.model_copy(
        update={"args": task.args | {SOURCE: source}, "gap": None, "doubts": [*task.doubts, doubt]}
    )


def _twin(task: Task, sources: list[Word], scene: Scene) -> JsonObject | None:
    """Its namesake. For a set, the place in which each member's is."""
    name = str(task.args["name"])
    marks = [Mark(Role.TARGET, phrase(stem(name))), *(Mark(Role.PLACE, [word]) for word in sources)]
    there = Frame("", sources, 1, marks)
    twin, *others = scopes(there, scene) if is_a_set(name) else locate(there, writes.WORKLOAD, scene)
    if others or twin.gap or twin.args.items() <= task.args.items():
        return None
    if twin.found is None:
        return twin.args
    return twin.args | {"kind": twin.found.kind} if stem(twin.found.name) == stem(name) else None


def stem(name: str) -> str:
    """Without its environment, since some companies have `web-staging` beside `web-prod`."""
    return "-".join(part for part in parts(name) if not usual_name(part))


def tag_of(source: Description, target: Description, container: str | None) -> tuple[str, list[str]]:
    """The tag that the source runs, and what its requester should know."""
    ours = _container(target, container)
    theirs = _container(source, ours.name)
    where = f"{code(source.row.name)} in {code(source.row.namespace)}"
    (image, _, tag), (own, *_) = (_last_part(each.image).partition(":") for each in (theirs, ours))
    if image != own:
        raise Escalation("unsupported", f"{where} runs {code(image)}, not {code(own)}. I only change a tag.")
    if tag in ("", "latest"):
        raise Escalation(
            "unsupported", f"{where} runs {code(theirs.image)}, whose tag does not say which build."
        )
    health = "" if source.row.healthy else f" It is not healthy there ({code(source.row.status)})."
    return tag, [f"{where} runs {code(tag)}.{health}"]


def _last_part(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2]


def _container(workload: Description, name: str | None) -> Container:
    by_name = {container.name: container for container in workload.containers}
    chosen = name if name in by_name else main_container(workload.row.name, [*by_name], None)
    if chosen is None:
        raise Escalation("ambiguous", f"I cannot tell which container of {code(workload.row.name)} is meant.")
    return by_name[chosen]
