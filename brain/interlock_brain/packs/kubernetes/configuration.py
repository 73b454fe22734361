"""Requests and questions about a variable or a ConfigMap. Where a value is kept is looked up afterwards."""

from dataclasses import replace

from interlock_brain.packs.kubernetes import assigning
from interlock_brain.packs.kubernetes.assigning import Unclear, Wanted
from interlock_brain.packs.kubernetes.objects import Object, locate, with_container
from interlock_brain.reading import Ask, Gap, Relative, Task
from interlock_brain.understanding.asking import said
from interlock_brain.understanding.frames import AMOUNTS, Frame, Role
from interlock_brain.understanding.pack import Action, Scene, task_of
from interlock_brain.understanding.words import Hint, wordset
from interlock_contracts.actions.configuration import CONFIG, SET_CONFIG, SET_ENV
from interlock_contracts.markdown import code

_WORKLOAD = frozenset({Hint.WORKLOAD})
_CONFIG_MAP = wordset("configmap cm")
_ALL_OF_THEM = _CONFIG_MAP | wordset("env environment var variable config configuration setting")
_WORDS = wordset("variable setting config configmap unset")

# The argument that holds the names and values.
ASSIGNMENTS = {SET_ENV.name: "variables", SET_CONFIG.name: "values"}
# A question's argument is one of these and then the setting's name, as in "value DB_POOL".
WHICH, VALUE = "setting", "value"

ACTIONS = [
    Action(SET_ENV.name, "set a variable", _WORKLOAD, assigning.NUMBER, _WORDS | {"env"}, any_field=True),
    Action(SET_CONFIG.name, "change a ConfigMap", _WORKLOAD, assigning.NUMBER, _WORDS, any_field=True),
    Action(CONFIG.name, on=_WORKLOAD | {Hint.JOB}),
]


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    """People and the tagger mix the two writes up, so the target decides between them."""
    found = _locate(action, frame, scene)
    if action.label == CONFIG.name:
        return [task for located in found for task in _questions(frame, located, scene)]
    return [_write(frame, located, scene) for located in found]


def _says_config_map(frame: Frame) -> bool:
    words = said(frame.words)
    is_given = frame.given.get("kind") == "ConfigMap" or "values" in frame.given
    return is_given or (not frame.parsed and bool(words & _CONFIG_MAP or {"config", "map"} <= words))


def _locate(action: Action, frame: Frame, scene: Scene) -> list[Object]:
    targets = {mark.text.lower() for mark in frame.marked(Role.TARGET)}
    kinds = {found.kind for found in scene.inventory.objects if found.name in targets}
    is_surely_one = frame.parsed and _says_config_map(frame)
    if "ConfigMap" in kinds and (kinds == {"ConfigMap"} or _says_config_map(frame)):
        as_one = replace(frame, given=frame.given | {"kind": "ConfigMap"})
        return [
            replace(each, args=each.args | {"kind": "ConfigMap"})
            for each in locate(as_one, action.on, scene, any_kind=True)
        ]
    if is_surely_one and targets:
        question = f"I found no ConfigMap named {code(min(targets))}. What is its exact name?"
        return [Object(gap=Gap(argument="name", question=question))]
    found = locate(frame, action.on, scene)
    # The container that has the variable is the one that is meant, so none is chosen yet.
    return [with_container(each, frame, needed=False) for each in found]


def _questions(frame: Frame, located: Object, scene: Scene) -> list[Task]:
    args = located.args | ({"kind": located.found.kind} if located.found else {})
    earlier = [str(frame.given[WHICH])] if WHICH in frame.given else []
    names = _answer(frame, WHICH) or assigning.names_in(frame, scene) or earlier
    each = [args | {WHICH: name} for name in names] or [args]
    is_answered = names or frame.parsed or args.get("kind") == "ConfigMap" or said(frame.words) & _ALL_OF_THEM
    lacking = None if is_answered else frame.text
    return [task_of(CONFIG.name, frame, replace(located, args=own), unanswered=lacking) for own in each]


def _answer(frame: Frame, argument: str) -> list[str]:
    is_asked = frame.answers.partition(" ")[0] == argument
    return [mark.text for mark in frame.marked(*AMOUNTS, Role.FIELD)][-1:] if is_asked else []


def _write(frame: Frame, located: Object, scene: Scene) -> Task:
    args, gap = dict(located.args), None
    is_config_map = args.get("kind") == "ConfigMap"
    if is_config_map:
        del args["kind"]
    try:
        wanted = _wanted(frame, scene)
    except Unclear as unclear:
        wanted, gap = _given(frame), Gap(argument=f"{VALUE} {unclear.name}", question=unclear.question)
    if not (wanted or gap):
        gap = Gap(argument=WHICH, question="Which variable or key, and which value? Say it as `NAME=value`.")
    write = SET_CONFIG if is_config_map else SET_ENV
    args[ASSIGNMENTS[write.name]] = {n: v for n, v in wanted.items() if not isinstance(v, Relative)}
    asks: list[Ask] = ["config_map"] if _says_config_map(frame) else []
    if frame.words[0].hint is Hint.COMMAND:
        asks = ["command"]
    task = task_of(write.name, frame, replace(located, args=args, gap=located.gap or gap), asks=asks)
    relative = [value for value in wanted.values() if isinstance(value, Relative)]
    ways = assigning.NUMBER.fill(frame).directions.values() if len(wanted) == 1 else []
    return task.model_copy(update={"relative": relative, "directions": dict(zip(wanted, ways, strict=False))})


def _given(frame: Frame) -> Wanted:
    """What a command, a model or an earlier message has settled."""
    wanted: Wanted = {relative.argument: relative for relative in frame.relative}
    for entries in map(frame.given.get, ASSIGNMENTS.values()):
        if isinstance(entries, dict):
            wanted |= {name: value if value is None else str(value) for name, value in entries.items()}
    return wanted


def _wanted(frame: Frame, scene: Scene) -> Wanted:
    given, (asked, _, about) = _given(frame), frame.answers.partition(" ")
    if about in given and (chosen := _answer(frame, WHICH)):
        return {chosen[0] if name == about else name: value for name, value in given.items()}
    names, has_values = assigning.names_in(frame, scene), bool(frame.marked(*AMOUNTS))
    if asked == VALUE:
        return given | assigning.assigned(frame, [about])
    if given and not has_values:  # the same again, or "no, DB_POOL_SIZE"
        return dict(zip(names, given.values(), strict=True)) if len(names) == len(given) else given
    if given and not names and len(given) > 1:
        raise Unclear(next(iter(given)), "I could not tell which value you correct. ")
    names = names or [*given]
    kept = given if given.keys() >= {*names} else {}
    return kept | assigning.assigned(frame, names) if names else {}
