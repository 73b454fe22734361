"""Finds the flag that some words name, among those that the executor found in the live keys."""

import re
from dataclasses import replace

from interlock_brain.packs.redis.keys import Keys, words_in
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.words import Hint, Word, wordset
from interlock_contracts.actions.inventory import FoundFlag, Inventory

SHARE = "100"  # how "on" is written for a flag that is rolled out to a percentage

_ON = wordset("on enable enabled enabling re-enable reenable activate activated reactivate true yes")
_OFF = wordset("off disable disabled disabling deactivate deactivated false no")
_SWITCHING = wordset("turn turned switch switched flip flipped toggle toggled back it to set")
_AROUND_A_NAME = wordset("the a our s flag feature toggle switch kill setting field redis key")


def distinct(flags: list[FoundFlag]) -> list[FoundFlag]:
    """One that is in several instances counts once: which instance is meant is another question."""
    return [*{(flag.name, flag.key, flag.field): flag for flag in flags}.values()]


def named(text: str, flags: list[FoundFlag]) -> list[FoundFlag]:
    """Those whose name the words are. `new_checkout` is not "the new checkout button"."""
    tokens, said = {*re.findall(r"[\w.:/-]+", text)}, {*words_in(text)}
    exact = [flag for flag in flags if flag.name in tokens and (not flag.name.isalpha() or len(tokens) == 1)]

    def fits(flag: FoundFlag) -> bool:
        own = {*words_in(flag.name)}
        is_glued = "".join(words_in(flag.name)) == "".join(
            w for w in words_in(text) if w not in _AROUND_A_NAME
        )
        return is_glued or (own <= said and said - _AROUND_A_NAME <= own | {*words_in(flag.key)})

    return exact or [*filter(fits, flags)]


def parts_said(frame: Frame, key: str, live: Inventory) -> list[FoundFlag]:
    """The fields or members of a key that the request names, whatever the tagger marked."""
    rest = frame.text.replace(key, " ")
    own = [flag for flag in live.flags if flag.key == key and (flag.in_set or flag.field == flag.name)]
    said = f" {' '.join(words_in(rest))} "
    found = [flag for flag in own if f" {' '.join(words_in(flag.name))} " in said]
    # `search` is a part of `new_search`.
    return [f for f in found if not any({*words_in(f.name)} < {*words_in(other.name)} for other in found)]


def asked_about(frame: Frame, keys: list[Keys], live: Inventory) -> list[Keys]:
    """For a question: the keys with the field or member that it is about, or else the flag that it names."""
    present = {found.key for found in live.keys}
    with_fields = [replace(each, field=_field_asked(frame, each.text, live)) for each in keys if each.text]
    if any(each.field for each in with_fields):
        # The field, too, may have been marked as a key.
        return [each for each in with_fields if each.field or each.text in present]
    marks = frame.marked(Role.TARGET) or frame.marked(Role.FIELD)
    found = [named(mark.text, distinct(live.flags)) for mark in marks if mark.text not in present]
    if frame.parsed or len(found) < len(marks) or not all(found):
        return []
    flags = [flag for each in found for flag in each]
    # A flag's own hash is shown whole if more than one field may turn it on.
    is_whole = len({(flag.key, flag.field) for flag in flags}) > len({flag.key for flag in flags})
    return [
        Keys(
            flag.key,
            field=flag.name if flag.in_set else "" if is_whole or flag.shares_key else flag.field or "",
        )
        for flag in flags
    ]


def _field_asked(frame: Frame, key: str, live: Inventory) -> str:
    if frame.parsed:
        return str(frame.given.get("field", ""))
    names = {flag.name for flag in parts_said(frame, key, live)} or {
        mark.text
        for mark in frame.marked(Role.FIELD, Role.VALUE)
        if re.fullmatch(r"\S*[\d_@]\S*", mark.text) and re.search(r"\b(is|does|has)\b", frame.text, re.I)
    }
    return names.pop() if len(names) == 1 else ""


def direction(word: str) -> bool | None:
    """True for a word that means on, False for off."""
    return True if word.lower() in _ON else False if word.lower() in _OFF else None


def directions(frame: Frame) -> set[bool]:
    """What the request's own words say, apart from its names. In "on prod", "on" says nothing."""
    roles = (Role.TARGET, Role.FIELD, Role.PLACE, Role.OLD)
    names = {word for mark in frame.marked(*roles) for word in mark.words}
    words = [word for word in frame.words if word.lower != "the"]

    def is_a_preposition(before: Word | None, after: Word | None) -> bool:
        is_a_name = after and (after in names or after.hint is Hint.PLACE or after.lower == "redis")
        return bool(is_a_name) and not (before and before.lower in _SWITCHING and before not in names)

    said = (
        direction(word.lower)
        for before, word, after in zip([None, *words], words, [*words[1:], None], strict=False)
        if word not in names and not (word.lower == "on" and is_a_preposition(before, after))
    )
    return {each for each in said if each is not None}
