"""The types of slot. Each parses the words of one value: a count, a quantity, a duration, a tag."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from interlock_brain.understanding.words import table, wordset


@dataclass(frozen=True)
class Amount:
    value: int | str | None  # as the argument takes it; None if the argument is to be left out
    size: float | None = None  # as `Relative.plus` takes it; None if it cannot be added to anything
    assumed: bool = False  # the words could also mean something else


SlotType = Callable[[str], Amount | None]

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_NUMBERS = {
    **{word: n for n, word in enumerate(f"{_ONES} sixteen seventeen eighteen nineteen".split())},
    **{
        word: 10 * n
        for n, word in enumerate(
            ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2
        )
    },
    "single": 1,
    "couple": 2,
    "pair": 2,
    "dozen": 12,
    "hundred": 100,
    "half": 0.5,
    "quarter": 0.25,
}
NUMBER_WORDS = frozenset(_NUMBERS) - {"single", "quarter", "pair"}
_ORDINALS = {word: n for n, word in enumerate(["second", "third", "fourth", "fifth", "sixth"], 2)}
_A = wordset("a an another extra additional spare")
_NOTHING = wordset("off stop shut shutdown park no none nothing nil offline kill sleep mothball")
_REMOVED = wordset(
    "remove removed unset none no drop delete unlimited uncap lift rid off without strip clear away"
)
_TIMES = {"doubl": 2, "twice": 2, "tripl": 3, "trebl": 3, "quadrupl": 4, "halv": 0.5, "half": 0.5}
_COUNTED = wordset("replica replicas pod pods instance instances copy copies x")
_SECONDS = table(
    "s sec secs second seconds = 1; m min mins minute minutes = 60; h hr hrs hour hours = 3600;"
    "d day days = 86400; w wk week weeks = 604800; fortnight = 1209600"
)
# People who write MB mean what Kubernetes calls Mi.
_BYTES = table(
    "ki kib kb = Ki; mi mib mb meg megs megabyte megabytes mebibytes = Mi; ti tib tb = Ti; g = G;"
    "gi gib gb gig gigs gigabyte gigabytes gibibytes = Gi"
)
_MEBIBYTES = {"Ki": 1 / 1024, "Mi": 1, "M": 1, "Gi": 1024, "G": 1024, "Ti": 1024**2}
_CORES = wordset("core cores cpu cpus vcpu vcpus")
_MILLICORES = wordset("m millicore millicores millicpu mcpu milli")
_MOST_CORES = 64  # a larger number with no unit may as well be millicores
_PREVIOUS = re.compile(
    r"prev\w*|prior|last|preceding|earlier|older|old|before|former|back|n-1|good|stable|today|latest|current"
)
_DATED = re.compile(r"(?!today)\w*day|week|night|morning|month|agreed|discussed|talked")
_NO_TAGS = wordset("new newest next previous old one it that this")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
UNITS = frozenset({*_SECONDS, *_BYTES, *_CORES, *_MILLICORES, "percent", "%"}) - {"min", "cpu", "second"}


def _measures(text: str) -> list[tuple[float, str]]:
    """Each number in the text, with the word that follows it."""
    found: list[tuple[float, str]] = []
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    for word in re.findall(r"\d{1,12}(?:\.\d{1,6})?|\.\d{1,6}|[^\W\d]+|%", text):
        number = float(word) if word[-1].isdecimal() else _NUMBERS.get(word.lower())
        last, unit = found[-1] if found else (0, "?")
        if (
            number is None
            and not unit
            and word.lower() not in ("a", "an", "of", "and", "more", "extra", "full")
        ):
            found[-1] = (last, word)
        elif number is None and not found and word.lower() in UNITS | {"cpu"}:
            found.append((1, word))  # "an hour"
        elif number is not None and word.isalpha() and (not unit or (number < 1 and unit != "?")):
            # "twenty five", "half a dozen", "an hour and a half"
            found[-1] = (last * number if number in (12, 100) else last + number, unit)
        elif number is not None:
            found.append((number, ""))
    return found


def ratio(text: str) -> tuple[float, bool] | None:
    """A factor, and whether it may be a step ("by 50%") or is the whole new amount ("double")."""
    text = text.lower()
    if match := re.fullmatch(r"\+?(\d{1,3}(?:\.\d+)?) ?(?:x|times)|x ?(\d{1,3})", text):
        return float(match[1] or match[2]), False
    if match := re.fullmatch(r"[+-]?(\d{1,4}) ?(?:%|percent)", text):
        return int(match[1]) / 100, True
    has_unit = any(word in UNITS | {"cpu", "dozen"} for word in re.split(r"[ -]", text))
    times = next((times for stem, times in _TIMES.items() if re.search(rf"\b{stem}", text)), None)
    return (times, times < 1) if times and not has_unit else None


def count(text: str) -> Amount | None:
    words = {*text.lower().split()}
    match _measures(text):
        case [(number, unit)] if number == int(number) and unit.lower() not in UNITS:
            is_glued = bool(unit and re.search(rf"\d{unit}", text)) and unit.lower() not in _COUNTED
            return None if is_glued else Amount(int(number), number, "couple" in words)
        case [] if words & _NOTHING:
            return Amount(0, assumed=True)
        case [] if nth := words & _ORDINALS.keys():
            return Amount(_ORDINALS[nth.pop()], 1, assumed=True)
        case [] if words & _A and not words & {"few", "bit", "little", "lot", "some"}:
            return Amount(None, 1)
    return None


def _removed(text: str) -> Amount | None:
    return Amount("none", assumed=True) if {*text.lower().split()} & _REMOVED else None


def memory(text: str) -> Amount | None:
    match _measures(text):
        case [(number, typed)] if unit := ("M" if typed == "M" else _BYTES.get(typed.lower())):
            size = number * _MEBIBYTES[unit]
            return Amount(f"{size:.10g}Mi" if number < 1 else f"{number:.10g}{unit}", size)
        case []:
            return _removed(text)
    return None


def shortest(size: int, unit: str) -> str:
    """MiB or millicores in the larger unit, if they fill it: `20Gi`, `4`."""
    larger, ratio = {"Mi": ("Gi", 1024), "m": ("", 1000)}.get(unit, (unit, 1))
    return f"{size}{unit}" if size % ratio else f"{size // ratio}{larger}"


def cpu(text: str) -> Amount | None:
    match _measures(text):
        case [(number, unit)] if unit.lower() in _MILLICORES and unit != "M":
            return Amount(f"{number:.10g}m", number)
        case [(number, unit)] if unit.lower() in _CORES or (not unit and number <= _MOST_CORES):
            return Amount(f"{number:.10g}", number * 1000)
        case []:
            return _removed(text)
    return None


def duration(text: str) -> Amount | None:
    """In seconds, which a number with no unit is taken to be."""
    found = _measures(text)
    if [unit for _, unit in found][1:] == [""] and found[0][1] == "h":  # 1h30
        found[1] = (found[1][0], "m")
    if not all(unit.lower() in _SECONDS or (not unit and len(found) == 1) for _, unit in found):
        return None
    seconds = round(sum(number * int(_SECONDS.get(unit.lower(), 1)) for number, unit in found))
    return Amount(seconds, seconds, assumed=not found[0][1]) if 0 < seconds < 2**31 else None


def tag(text: str) -> Amount | None:
    """A word with no digit may be a tag or may describe one, as "latest" does."""
    tags = [word for word in text.rpartition(":")[2].split() if _TAG.fullmatch(word)]
    tags = [word for word in tags if re.search(r"\d", word)] or tags
    if len(tags) != 1 or tags[0].lower() in _NO_TAGS:
        return None
    return Amount(re.sub(r"^V(?=\d)", "v", tags[0]), assumed=not re.search(r"\d", tags[0]))


def version(text: str) -> Amount | None:
    """A release by its tag, the previous one, or a number of steps."""
    words = text.lower().split()
    if any(map(_DATED.match, words)) or re.search(r"(before|prior to) v?\d", text.lower()):
        return None
    steps = count(text) if re.fullmatch(r"-\d|(\d )?[a-z ]+", text.lower()) else None
    is_previous = any(map(_PREVIOUS.fullmatch, words)) and not re.search(r"\d\.\d", text)
    if steps and ((steps.size or 0) > 1 or not is_previous):
        return Amount(None, steps.size) if steps.size else None
    if is_previous:
        return Amount(None, 1, assumed=bool({*words} & {"good", "stable"}))
    named = tag(text)
    # People say v2.1.0 of the release 2.1.0.
    return Amount(re.sub(r"^v(?=\d+\.)", "", str(named.value))) if named and not named.assumed else None
