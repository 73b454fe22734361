"""What a verb does. To the encoder "block" and "unblock" are nearly the same, so this is kept in a table."""

import re
from collections.abc import Sequence, Set
from functools import lru_cache

from interlock_brain.understanding.words import singular, stem, wordset

# Each sense, with the verbs that mean it and then those that may stand for them.
_SENSES = {
    "delete": ("delete erase destroy remove", "purge wipe drop clear clean nuke scrub forget prune"),
    "clear": (
        "clear flush purge wipe empty invalidate evict bust drop clean nuke scrub prune expire discard",
        "delete erase remove reset zero refresh drain",
    ),
    "reset": ("reset restore zero", "clear flush wipe empty clean restart"),
    "redo": (
        "redo rebuild regenerate recreate refresh reload rerun retry replay renew rotate",
        "make create build generate produce update sync import reset fix repair",
    ),
    "make": ("make create build generate produce provision render export", "prepare dump issue add"),
    "sync": ("sync import fetch pull update load copy clone", "refresh reload resync reimport"),
    "send": ("send resend email mail deliver redeliver push forward", "replay retry"),
    "restart": ("restart kick bounce reboot unstick fix repair recycle recover", "reset unblock unjam"),
    "give": ("give grant credit refund compensate award add", "send issue"),
    "on": ("enable activate start resume begin unpause open enter", "switch put restore"),
    "off": (
        "disable deactivate stop pause halt end cancel exit silence mute",
        "suspend freeze remove lift leave hold kill",
    ),
    "block": ("block ban lock freeze suspend throttle blacklist blocklist quarantine hold", "deactivate"),
    "unblock": ("lift release allow let free whitelist allowlist", "remove clear reset restore reinstate"),
    "up": ("raise increase boost bump extend double prepare warm prewarm", "add enable activate switch"),
    "down": ("lower reduce decrease shrink halve", ""),
    "back": ("revert undo rollback", ""),
    "other": ("change edit move rename upload download install deploy upgrade skip close revoke set", ""),
}
_MEANS = {verb: sense for sense, (verbs, _) in _SENSES.items() for verb in verbs.split()}
_MAY_MEAN = {sense: wordset(" ".join(verbs)) for sense, verbs in _SENSES.items()}
# These take their sense from a small word: "turn it off", "scale up".
_SWITCH = {"on": "on", "up": "on", "into": "on", "off": "off", "down": "off", "out": "off", "away": "off"}
_PHRASAL = dict.fromkeys(wordset("turn switch put take bring shut flip toggle set"), _SWITCH) | {
    "scale": {"up": "up", "out": "up", "down": "down", "back": "down", "in": "down"},
    "roll": {"back": "back"},
    "kick": {"out": "block", "off": ""},
    "log": {"out": "logout", "off": "logout"},
    "sign": {"out": "logout", "off": "logout"},
}
# These say nothing but "do": what is to be done is in the words after them.
LIGHT = wordset("run do execute trigger perform apply launch get have initiate force start fire use help")
DELETING = _MAY_MEAN["delete"] - {"clear", "clean"}
CEASING = _MAY_MEAN["off"] | _MAY_MEAN["delete"] | {"skip", "undo", "revert"}
COMMON = frozenset({*_PHRASAL, *LIGHT, *_MEANS})
KNOWN = COMMON.union(*_MAY_MEAN.values())


@lru_cache(4096)
def root(word: str) -> str:
    """ "Migrate", "migrated" and "migrations" agree, and so do "re-index" and "indexes"."""
    short = stem(word.replace("re-", "re").replace("-", ""))
    return re.sub(r"(.)\1$", r"\1", short.replace("iz", "is")) if len(short) > 2 else singular(word)


def particle_sense(words: Sequence[str]) -> str | None:
    """Of a phrasal verb, which comes first. Empty if it is as light as "kick off"."""
    senses = _PHRASAL.get(words[0], {})
    # Further on, "on" is a particle only where no noun follows it.
    small = [
        w for w, after in zip(words[1:], [*words[2:], "for"], strict=False) if w != "on" or after == "for"
    ]
    return next((senses[word] for word in [*words[1:2], *small] if word in senses), None)


def sense_of(words: Sequence[str]) -> set[str]:
    """What a runbook's own clause does, in the narrow sense of its verb."""
    verb = words[0]
    if (phrasal := particle_sense(words)) is not None:
        return {phrasal} - {""}
    again = {"redo"} if "again" in words or (verb.startswith("re") and verb not in _MEANS) else set()
    own = "unblock" if verb.startswith("un") and verb not in _MEANS else _MEANS.get(verb)
    return again | ({own} if own and own != "other" and verb not in LIGHT else set())


def senses_of(words: Sequence[str]) -> set[str]:
    """All that a ticket's clause may do."""
    if particle_sense(words) is not None:
        return sense_of(words)
    plain = words[0].removeprefix("re").lstrip("-") if words[0] not in KNOWN else words[0]
    return sense_of(words) | {sense for sense, verbs in _MAY_MEAN.items() if plain in verbs}


def is_light(words: Sequence[str]) -> bool:
    return words[0] in LIGHT or particle_sense(words) == ""


def does_the_same(words: Sequence[str], own: Set[str], senses: Set[str]) -> bool | None:
    """Whether a clause's verb does what a runbook's `own` verbs do. None if the table cannot tell."""
    verb, roots = words[0], {*map(root, own)}
    if particle_sense(words) is None:
        if root(verb) in roots:
            return True
        # "Unban", and "remove the ban", are not "ban".
        if root(verb.removeprefix("un")) in roots or (verb in CEASING and roots & {*map(root, words[1:])}):
            return False
    if senses_of(words) & senses:
        return True
    return False if verb in KNOWN or verb.startswith("un") else None


def named_by(word: str) -> str | None:
    """The verb that a word is a form of: "cancelled", "deletion"."""
    return _BY_ROOT.get(root(word))


def switches_against(words: Sequence[str], senses: Set[str]) -> bool:
    """True for "maintenance off", where the runbook turns it on."""
    said = _SWITCH.get(words[-1])
    return bool(said and senses & {"on", "off"} and said not in senses)


_BY_ROOT = {root(verb): verb for verb in sorted(KNOWN - LIGHT)}
