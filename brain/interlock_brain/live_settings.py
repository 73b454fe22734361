"""Holds the settings that a task names against the live ones, and aims a write at where each is kept."""

import re
from dataclasses import dataclass

from interlock_brain.halts import Escalation, Question
from interlock_brain.packs.kubernetes.config_answers import others, whose
from interlock_brain.packs.kubernetes.configuration import ASSIGNMENTS, VALUE, WHICH
from interlock_brain.reading import Gap, Relative, Task
from interlock_brain.resolve import look
from interlock_brain.work import Work
from interlock_contracts.actions.configuration import CONFIG, SET_CONFIG, SET_ENV, Config, Setting
from interlock_contracts.markdown import code, joined, listed
from interlock_contracts.switches import form_of
from interlock_contracts.values import JsonObject

_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+|[A-Za-z0-9]+(__[A-Za-z0-9]+)+")
_KEY = re.compile(r"[-._a-zA-Z0-9]{1,253}")
_ON, _OFF = ("on", "enable", "enabled"), ("off", "disable", "disabled")
_AMOUNT = re.compile(r"\d+(?:\.\d+)?( ?[A-Za-z%]*)")


@dataclass(frozen=True)
class _Assignment:
    key: str
    value: str | None
    config_map: str | None
    container: str | None = None
    counted_from: str | None = None


async def check_question(task: Task, work: Work) -> None:
    """A value that is hidden, or may be kept where Interlock cannot look, is no answer."""
    if not (name := task.args.get(WHICH)):
        return
    config = await look(work, CONFIG, task.args)
    is_literal = _is_literal(task, work, str(name))
    if config.fit == "name" or (config.fit == "words" and not is_literal):
        if all(each.hidden for each in config.settings):
            raise _hidden(config.settings[0])
    elif not is_literal or (config.unread and config.kind != "ConfigMap"):
        raise Escalation("unanswered", _not_found(config, str(name)))


async def aimed(task: Task, work: Work) -> tuple[Task, JsonObject]:
    """The write with live names and absolute values, and the live values that those assume."""
    entries = task.args.get(ASSIGNMENTS[task.intent])
    assert isinstance(entries, dict)
    wanted: dict[str, str | Relative | None] = {n: v if v is None else str(v) for n, v in entries.items()}
    wanted |= {relative.argument: relative for relative in task.relative}
    found = [await _assignment(task, work, name, value) for name, value in wanted.items()]
    if len({(each.config_map, each.container) for each in found}) > 1:
        raise Escalation(
            "unsupported", f"{listed(wanted)} are kept in different places. Ask for one at a time."
        )
    first, args = found[0], {n: v for n, v in task.args.items() if n not in ASSIGNMENTS.values()}
    if first.config_map:
        args = {n: v for n, v in args.items() if n in ("cluster", "namespace")} | {"name": first.config_map}
    elif first.container:
        args["container"] = first.container
    write, section = (SET_CONFIG, "data") if first.config_map else (SET_ENV, "env")
    args[ASSIGNMENTS[write.name]] = {each.key: each.value for each in found}
    assumes: JsonObject = {f"{section}.{each.key}": each.counted_from for each in found if each.counted_from}
    update = {"intent": write.name, "args": args, "relative": [], "directions": {}}
    return task.model_copy(update=update), assumes


async def _assignment(task: Task, work: Work, name: str, value: str | Relative | None) -> _Assignment:
    kind: JsonObject = {"kind": "ConfigMap"} if task.intent == SET_CONFIG.name else {}
    config = await look(work, CONFIG, task.args | kind | {WHICH: name[:300]})
    if config.fit is None or (config.fit != "name" and _is_literal(task, work, name)):
        return _added(task, work, config, name, value)
    setting = _meant(config, name)
    if config.main_container not in (None, setting.container) and "container" not in task.args:
        raise _which_container(config, [str(config.main_container), str(setting.container)])  # a sidecar's
    if setting.hidden:
        raise _hidden(setting)
    if "\n" in (setting.value or "").strip() and "command" not in task.asks:
        raise Escalation("unsupported", f"{code(setting.key)} is a whole file, and I do not edit inside one.")
    if config.fit != "name":
        work.doubts.append(f"I took {code(name)} to mean {code(setting.key)}.")
    new = _new_value(task, work, setting, name, value)
    base = setting.value if isinstance(value, Relative) else None
    # `kubectl set env` gives the container a variable of its own.
    if not kind and (not setting.config_map or ("command" in task.asks and new and not setting.required)):
        if "config_map" in task.asks:
            work.doubts.append(f"{code(setting.key)} is in no ConfigMap, so I change the variable itself.")
        return _Assignment(setting.key, new, None, _if_several(config, setting.container), base)
    if not kind:
        work.doubts.append(
            f"{code(config.name)} takes {code(setting.key)} from the ConfigMap {code(setting.config_map)}, "
            "so I change it there."
        )
    return _Assignment(setting.config_key or setting.key, new, setting.config_map or config.name, None, base)


def _is_literal(task: Task, work: Work, name: str) -> bool:
    """True for a name that is meant letter for letter, and that the requester wrote, not a model."""
    is_a_key = task.intent == SET_CONFIG.name or task.args.get("kind") == "ConfigMap"
    has_the_shape = _VARIABLE.fullmatch(name) or (
        _KEY.fullmatch(name)
        and ("command" in task.asks or (is_a_key and not (name.isalpha() and name.islower())))
    )
    posts = [post for post in [*work.turn.thread, work.turn.post] if post.role == "requester"]
    text = " ".join(f"{post.subject} {post.body}" for post in posts).replace("\\_", "_")
    if name.isalnum() and not (is_a_key or "command" in task.asks):  # It may be an everyday one, such as GPU.
        return bool(
            has_the_shape and re.search(rf"\b(?i:set|add|var|variable|env) `?{name}\b|\b{name}=", text)
        )
    return bool(has_the_shape) and name in text


def _meant(config: Config, name: str) -> Setting:
    keys = list(dict.fromkeys(each.key for each in config.settings))
    if len(keys) > 1 or config.fit == "word":
        question = f"By {code(name)}, do you mean {listed(keys, 'or')} of {whose(config)}?"
        raise Question(Gap(argument=f"{WHICH} {name}", question=question, choices=keys[:20]))
    in_main = [each for each in config.settings if each.container == config.main_container]
    settings = in_main or config.settings
    places = {(each.config_map, each.config_key) if each.config_map else each.container for each in settings}
    if len(places) > 1 and len(containers := sorted({str(each.container) for each in settings})) > 1:
        raise _which_container(config, containers)
    if len(places) > 1:
        raise Escalation(
            "unsupported", f"{whose(config)} gets {code(keys[0])} from several places. Name the ConfigMap."
        )
    return settings[0]


def _added(task: Task, work: Work, config: Config, name: str, value: str | Relative | None) -> _Assignment:
    """A name that is not there yet."""
    is_a_key = config.kind == "ConfigMap"
    if not (isinstance(value, str) and _is_literal(task, work, name)):
        raise Escalation("not_found", _not_found(config, name))
    if "config_map" in task.asks and not is_a_key:
        question = f"{whose(config)} has no {code(name)} yet. What is the ConfigMap's exact name?"
        raise Question(Gap(argument="name", question=question))
    container = task.args.get("container") or config.main_container
    if not (is_a_key or container):
        raise _which_container(config, config.containers)
    if "command" not in task.asks or config.settings:
        like = f" It does have {listed(each.key for each in config.settings)}." if config.settings else ""
        work.doubts.append(f"{whose(config)} has no {code(name)} yet, so I add it.{like}")
    if is_a_key:
        return _Assignment(name, value, config.name)
    return _Assignment(name, value, None, _if_several(config, str(container)))


def _new_value(
    task: Task, work: Work, setting: Setting, name: str, value: str | Relative | None
) -> str | None:
    """In the form of the present value, where the request leaves that open."""
    now = setting.value or ""
    if isinstance(value, Relative):
        if not now.isdecimal() or len(now) > 15 or (new := value.of(int(now))) < 0:
            raise _which_value(setting, name)
        return str(new)
    if value is None or "command" in task.asks or _is_an_answer(work, value):
        return value
    if value.lower() in (*_ON, *_OFF) and (form := form_of(now.encode())):
        return form[value.lower() in _OFF]
    old, new_amount = _AMOUNT.fullmatch(now), _AMOUNT.fullmatch(value)
    lacks_or_adds_a_unit = old and new_amount and (bool(old[1]) != bool(new_amount[1]) or " " in value)
    if (
        value.lower() in (*_ON, *_OFF)
        or lacks_or_adds_a_unit
        or _goes_the_other_way(now, value, task.directions.get(name, 0))
        or (name != setting.key and new_amount and not old)
    ):
        raise _which_value(setting, name)
    return value


def _goes_the_other_way(old: str, new: str, direction: int) -> bool:
    """Whoever says "raise it to 5" of 10 means something else."""
    return bool(old and new and (old + new).isdecimal() and (float(new) - float(old)) * direction < 0)


def _is_an_answer(work: Work, value: str) -> bool:
    """A value that stands alone in a later message is meant as it is."""
    return work.turn.post.body.strip(" \r\n`\"'") == value


def _if_several(config: Config, container: str | None) -> str | None:
    return container if len(config.containers) > 1 else None


def _which_value(setting: Setting, name: str) -> Question:
    question = f"{code(setting.key)} is {code(setting.value or '')} now. What exactly should it be?"
    return Question(Gap(argument=f"{VALUE} {name}", question=question))


def _which_container(config: Config, choices: list[str]) -> Question:
    question = f"Which container of {code(config.name)}: {listed(choices, 'or')}?"
    return Question(Gap(argument="container", question=question, choices=choices))


def _hidden(setting: Setting) -> Escalation:
    return Escalation("unsupported", f"I neither show nor set {code(setting.key)}, since {setting.hidden}.")


def _not_found(config: Config, name: str) -> str:
    similar = [each.key for each in config.settings]
    has = others(config.model_copy(update={"others": [*similar, *config.others]}))
    places = ["its image", "its command", "a file", *map(code, config.unread)]
    elsewhere = "" if config.kind == "ConfigMap" else f" It may be set in {joined(places, 'or')}."
    return f"I found no {code(name)} among the settings of {whose(config)}.{elsewhere} {has}"
