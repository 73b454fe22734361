"""Resolves a request to set a value or a flag, or to remove members, against the live keys."""

import re
from dataclasses import dataclass, replace

from interlock_brain.packs.redis import flags, values
from interlock_brain.packs.redis.instances import Scope, located
from interlock_brain.packs.redis.keys import Keys, keys_of, which_key
from interlock_brain.packs.redis.values import Wanted
from interlock_brain.reading import Gap, Task
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.pack import Action, Located, Scene, task_of
from interlock_brain.understanding.slots import Slot, Slots
from interlock_brain.understanding.words import Hint, wordset
from interlock_contracts.actions.inventory import FoundFlag, Inventory
from interlock_contracts.actions.redis import REMOVE_MEMBERS, SET_VALUE
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject

_KEY = frozenset({Hint.KEY})
_WHAT_VALUE = "What should the value be? Give it as it is to be stored."
ACTIONS = (
    Action(
        SET_VALUE.name,
        "set a value or a flag in Redis",
        _KEY,
        Slots((Slot("value", values.literal, _WHAT_VALUE),)),
        wordset("flag feature toggle enable disable value"),
        any_field=True,
    ),
    Action(
        REMOVE_MEMBERS.name,
        "remove a part of a Redis key",
        _KEY,
        words=wordset("member field"),
        any_field=True,
    ),
)

_ADDING = re.compile(r"\b(add\w*|append|push|insert|enqueue|into|onto)\b", re.I)
_SWITCHING = re.compile(r"(please )?((en|dis)able|(de)?activate|turn (on|off))\b", re.I)
_REPLACING = re.compile(r"\b(overwrite|replace|reset)\b|^\W*(please )?set\b", re.I)
_FOR_SOME = re.compile(
    r"\bfor (?!me\b|us\b|now\b|every|all\b|good\b|\w+ (?:min|hour|day|week))(?:the )?(\S+)", re.I
)
_MANY_OF_A_SORT = re.compile(r" (entries|jobs|tasks|items|members|fields|messages)\b", re.I)
_A_RULE = wordset(
    "all every everyone everything any first last oldest newest older below above stale old than"
)


@dataclass(frozen=True)
class _Part:
    """A key, and the field or member of it that is meant."""

    keys: Keys
    name: str = ""
    flag: FoundFlag | None = None


@dataclass(frozen=True)
class _Request:
    frame: Frame
    scope: Scope
    scene: Scene
    live: Inventory  # within the scope

    def type_of(self, key: str) -> str | None:
        return next((found.type for found in self.live.keys if found.key == key), None)

    def task(self, intent: str, keys: Keys, args: JsonObject, *doubts: str, gap: Gap | None = None) -> Task:
        where = located(keys if keys.text else None, self.scope, self.scene.inventory, is_write=True)
        if not keys.text and self.scope.instances:
            where = Located(gap=which_key(keys))
        return task_of(
            intent,
            self.frame,
            Located(
                where.args | ({"key": keys.text} if keys.text else {}) | args,
                where.gap or gap,
                (*where.doubts, *filter(None, [keys.doubt, *doubts])),
            ),
        )

    def refused(self, why: str) -> Task:
        return task_of(self.frame.label, self.frame, Located(), unsupported=why)


def tasks(action: Action, frame: Frame, scope: Scope, scene: Scene) -> list[Task]:
    live = scope.within(scene.inventory)
    request = _Request(frame, scope, scene, live.model_copy(update={"flags": flags.distinct(live.flags)}))
    parts = _parts(request)
    if patterns := [part.keys.text for part in parts if part.keys.is_pattern]:
        return [
            request.refused(f"I change a part of one key at a time, and {code(patterns[0])} is a pattern.")
        ]
    if action.label == REMOVE_MEMBERS.name:
        by_key = {part.keys.text: part.keys for part in parts}
        return [
            _removal(request, keys, [p for p in parts if p.keys.text == key]) for key, keys in by_key.items()
        ]
    return _settings(request, parts)


def _names(frame: Frame) -> list[str]:
    """The fields or members, as they were said."""
    is_answer = frame.answers in ("field", "members") or frame.label == REMOVE_MEMBERS.name
    marks = frame.marked(Role.FIELD) or (frame.marked(Role.VALUE) if is_answer else [])
    said = [name for mark in marks for name in _listed(mark) if frame.parsed or name.lower() != "value"]
    given = frame.given.get("members") or frame.given.get("field") or []
    return said or [*map(str, given if isinstance(given, list) else [given])]


def _listed(mark: Mark) -> list[str]:
    return [mark.text] if mark.words[0].literal else re.split(r",? (?:and|&) |, ", mark.text)


def _parts(request: _Request) -> list[_Part]:
    """Never empty. A key that is typed out outranks a flag of that name, and a flag a described key."""
    frame, live = request.frame, request.live
    targets, names = frame.marked(Role.TARGET), _names(frame)
    typed = [mark for mark in targets if any(word.hint is Hint.KEY for word in mark.words)]
    if len(typed) == 1 < len(targets) and not frame.parsed:  # "enable beta in feature:flags"
        names += [mark.text for mark in targets if mark not in typed]
        targets = typed
    if not targets and names and (found := _flags(names, request)):
        return found
    is_exact = frame.words[0].hint is Hint.COMMAND
    is_a_key = any(mark.text == found.key for mark in targets for found in live.keys)
    is_named_in = names and not frame.given  # an earlier request's field is not that of a new flag
    if not (is_exact or is_a_key or is_named_in) and (found := _flags([m.text for m in targets], request)):
        return found
    marks = [mark for mark in frame.marks if mark.role is not Role.TARGET or mark in targets]
    named = keys_of(replace(frame, marks=marks), request.scene.passage.words, live) or [Keys()]
    if is_exact:
        return [_Part(keys, name) for keys in named for name in names or [""]]
    return [part for keys in named for part in _in_key(keys, names, request)]


def _flags(texts: list[str], request: _Request) -> list[_Part]:
    """The flags of these names, wherever they are kept. Empty unless each is found."""
    parts = []
    for text in texts:
        # One that the scope lacks is still looked for, so that the question can say where it is.
        anywhere = flags.distinct(request.scene.inventory.flags)
        if not (found := flags.named(text, request.live.flags) or flags.named(text, anywhere)):
            return []
        if len({(flag.key, flag.name) for flag in found}) > 1:
            return [_Part(Keys(choices=tuple(sorted({flag.key for flag in found}))))]
        for flag in found:
            where = (
                f"the field {code(flag.field)} of " if flag.field else "a member of " if flag.in_set else ""
            )
            keys = Keys(flag.key, doubt=f"I took {code(text)} to mean {where}{code(flag.key)}.")
            parts.append(_part_of(keys, flag))
    return parts


def _part_of(keys: Keys, flag: FoundFlag) -> _Part:
    return _Part(keys, flag.name if flag.in_set else flag.field or "", flag)


def _in_key(keys: Keys, names: list[str], request: _Request) -> list[_Part]:
    own = [flag for flag in request.live.flags if flag.key == keys.text]
    if not names:
        said = flags.parts_said(request.frame, keys.text, request.live)
        switches = [flag for flag in own if not flag.in_set and flag.field != flag.name]
        if not said and switches:
            doubt = f"I took {listed(flag.field or flag.key for flag in switches)} to be the switch."
            keys = replace(keys, doubt=keys.doubt or (doubt if switches[0].field else ""))
        return [_part_of(keys, flag) for flag in said or switches] or [_Part(keys)]
    parts = []
    for name in names:
        found = [flag for flag in own if name in (flag.field, flag.name)] or flags.named(name, own)
        part = _part_of(keys, found[0]) if len(found) == 1 else _Part(keys, name)
        doubt = f"I took {code(name)} to mean {code(part.name)}." if part.name != name else keys.doubt
        parts.append(replace(part, keys=replace(keys, doubt=doubt)))
    return parts


def _settings(request: _Request, parts: list[_Part]) -> list[Task]:
    frame, wanted = request.frame, values.wanted_in(request.frame)
    first = parts[0]
    if not wanted:
        args: JsonObject = {"field": first.name} if first.name and len(parts) == 1 else {}
        return [
            request.task(SET_VALUE.name, first.keys, args, gap=Gap(argument="value", question=_WHAT_VALUE))
        ]
    if len(wanted) == 1:
        return [_setting(request, part, wanted[0]) for part in _gates(parts, wanted[0])]
    if len(wanted) == len(parts):
        return [_setting(request, part, each) for part, each in zip(parts, wanted, strict=True)]
    if len(parts) == 1 and "set" in (request.type_of(first.keys.text), frame.given.get("type")):
        return [_setting(request, first, each) for each in wanted]
    return [
        request.refused(f"I could not tell what {listed(each.remembered for each in wanted)} are each for.")
    ]


def _gates(parts: list[_Part], wanted: Wanted) -> list[_Part]:
    """Of a flag with both a switch and a percentage, either turns it on, and it takes both to turn it off."""

    def is_share(part: _Part) -> bool:
        return bool(part.flag and part.flag.on == flags.SHARE)

    def is_needed(part: _Part) -> bool:
        gates = [
            p
            for p in parts
            if p.flag and part.flag and (p.flag.key, p.flag.name) == (part.flag.key, part.flag.name)
        ]
        if wanted.switch is False or len({*map(is_share, gates)}) < 2:
            return True
        return is_share(part) == (wanted.switch is None)

    return [*filter(is_needed, parts)]


def _setting(request: _Request, part: _Part, wanted: Wanted) -> Task:
    frame, keys, flag = request.frame, part.keys, part.flag
    key, kind = code(keys.text), request.type_of(keys.text)
    is_exact = frame.words[0].hint is Hint.COMMAND
    if not keys.text:
        said: JsonObject = {"field": part.name} if part.name else {}
        return request.task(SET_VALUE.name, keys, said | {"value": wanted.remembered})
    if only_for := _only_for(request, wanted):
        return request.refused(f"It is only for {code(only_for)}, and I set a flag for everyone.")
    if (
        wanted.switch is None
        and not values.is_a_share(wanted)
        and _SWITCHING.match(frame.text)
        and not frame.parsed
    ):
        return request.refused(f"It switches {key}, and I could not tell what {code(wanted.text)} is for.")
    if kind in ("list", "zset", "stream"):
        return request.refused(f"{key} is a {code(kind)}, and I set only strings, hashes and sets.")
    if frame.given.get("type") == "set" or kind == "set" or (flag and flag.in_set):
        return _membership(request, part, wanted)
    if not part.name and not frame.parsed and _ADDING.search(frame.text) and kind != "hash":
        return request.refused(f"This adds to {key}, and I add only to a set that exists.")
    if kind == "hash" and not part.name:
        gap = Gap(argument="field", question=f"{key} is a hash. Which field do you mean?")
        return request.task(SET_VALUE.name, keys, {"value": wanted.remembered}, gap=gap)
    args: JsonObject = {"field": part.name} if part.name else {}
    what = f"{code(part.name)} of {key}" if part.name else key
    if (value := values.written(wanted, flag)) is None:
        gap = Gap(
            argument="value",
            question=f"I cannot tell how {code(wanted.remembered)} is written in {what}. {_WHAT_VALUE}",
        )
        return request.task(SET_VALUE.name, keys, args, gap=gap)
    doubts = [
        wanted.doubt,
        f"{what} holds a switch now."
        if flag and flag.on and not flag.on.isdigit() and wanted.switch is None
        else "",
        f"I see no field {what}." if part.name and kind and not flag and not is_exact else "",
        f"Other fields of {key} may still turn it on for some."
        if flag and flag.shares_key and value != flag.on
        else "",
        f"I wrote {code(wanted.text)} as {code(value)}, like the present value."
        if wanted.text not in ("", value)
        else "",
    ]
    return request.task(SET_VALUE.name, keys, args | {"value": value}, *doubts)


def _only_for(request: _Request, wanted: Wanted) -> str | None:
    """ "Enable it for customer 7" must not enable it for all."""
    frame = request.frame
    if frame.parsed or not (wanted.switch is not None or flags.directions(frame)):
        return None
    names = [mark.text for mark in frame.marked(Role.TARGET, Role.FIELD, Role.PLACE)]
    found = _FOR_SOME.search(frame.text)
    if not found or values.is_a_share(wanted) or any(found[1] in name for name in names):
        return None
    return frame.text[found.start(1) :][:100]


def _membership(request: _Request, part: _Part, wanted: Wanted) -> Task:
    """In a set, a flag is on while it is a member."""
    frame, keys = request.frame, part.keys
    kind, is_sadd = request.type_of(keys.text), frame.given.get("type") == "set"
    is_switched = part.name and wanted.switch is not None
    is_replacing = (_REPLACING.search(frame.text) or frame.words[0].hint is Hint.COMMAND) and not is_sadd
    if kind not in ("set", None) or (is_replacing and not is_switched):
        return request.refused(f"{code(keys.text)} is a {code(kind)}, which cannot take that.")
    if is_switched and not wanted.switch:
        return request.task(REMOVE_MEMBERS.name, keys, {"members": [part.name]})
    if not is_switched and not is_sadd and (wanted.switch is not None or values.is_a_share(wanted)):
        gap = Gap(argument="field", question=f"{code(keys.text)} is a set. Which member do you mean?")
        return request.task(SET_VALUE.name, keys, {"value": wanted.remembered}, gap=gap)
    member = part.name if is_switched else wanted.text
    return request.task(SET_VALUE.name, keys, {"value": member, "type": "set"}, wanted.doubt)


def _removal(request: _Request, keys: Keys, parts: list[_Part]) -> Task:
    frame, kind = request.frame, request.type_of(keys.text)
    if kind in ("string", "list", "stream"):
        why = f"{code(keys.text)} is a {code(kind)}, and I remove only from a hash, a set or a sorted set."
        return request.refused(why)
    members, doubts = [], [part.keys.doubt for part in parts]
    for part in (part for part in parts if part.name):
        if part.flag and part.flag.name != part.name and not _names(frame):
            return request.refused(f"{code(part.flag.name)} has a key of its own, and is no part of one.")
        member = part.name if part.flag or frame.parsed else _member(part.name, frame)
        if member is None:
            return request.refused(
                f"{code(part.name)} describes members, and I remove only those that are named."
            )
        members.append(member)
        doubts.append(f"I took {code(part.name)} to mean {code(member)}." if member != part.name else "")
    if not members:
        gap = Gap(argument="members", question=f"Which fields or members of {code(keys.text)} should go?")
        return request.task(REMOVE_MEMBERS.name, keys, {}, gap=gap)
    return request.task(REMOVE_MEMBERS.name, keys, {"members": [*dict.fromkeys(members)]}, *doubts)


def _member(text: str, frame: Frame) -> str | None:
    """ "Player 300771" is `300771`. None for "the ReindexJob entries" and "everyone below rank 100"."""
    words = text.split()
    is_one_of_several = len(_names(frame)) > 1
    if {word.lower() for word in words} & _A_RULE or _MANY_OF_A_SORT.search(f" {text}"):
        return None
    if _MANY_OF_A_SORT.match(frame.text.partition(text)[2]) and not is_one_of_several:
        return None
    ids = [word for word in words if re.search(r"[\d@]", word)]
    return ids[0] if len(ids) == 1 and f'"{text}"' not in frame.text else text
