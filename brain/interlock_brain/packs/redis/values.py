"""The value that a request gives: text to be stored as it is, or "on" and "off"."""

import re
from dataclasses import dataclass

from interlock_brain.packs.redis import flags
from interlock_brain.understanding import amounts
from interlock_brain.understanding.amounts import Amount
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.words import VALUES, Hint, wordset
from interlock_contracts.actions.inventory import FoundFlag
from interlock_contracts.markdown import code

# These describe a value, and are none.
_DESCRIPTIONS = wordset(
    "previous old original default usual normal same null nil nothing empty blank remove now today"
)
_VERB = wordset("turn turned switch switched flip flipped toggle back flag feature")
_PERCENT = re.compile(r"(100|\d\d?) ?(%|percent|pct)?")


@dataclass(frozen=True)
class Wanted:
    text: str = ""  # empty if only a verb says it, as in "enable"
    switch: bool | None = None
    doubt: str = ""

    @property
    def remembered(self) -> str:
        """For a question's answer to take up."""
        return self.text or ("on" if self.switch else "off")


def literal(text: str) -> Amount | None:
    if text.lower() in _DESCRIPTIONS or (text[:1].isalpha() and amounts.ratio(text)):
        return None
    count = amounts.count(text) if text.lower() in amounts.NUMBER_WORDS else None
    return (
        Amount(str(count.value), assumed=True)
        if count
        else Amount(text, assumed=bool(re.search(r"[ ,%]", text)))
    )


def wanted_in(frame: Frame) -> list[Wanted]:
    """Empty if the request gives no value, or one that is counted from the present one."""
    marks = [] if frame.answers == "field" else frame.marked(Role.VALUE)
    if frame.words[0].hint is Hint.COMMAND:
        return [Wanted(mark.text) for mark in marks]
    marks = [mark for mark in marks if frame.parsed or not _is_a_part_of_the_verb(mark)]
    if frame.marked(Role.MORE, Role.LESS) or any(_is_relative(mark) for mark in marks):
        return []
    if not marks and "value" in frame.given:
        text = str(frame.given["value"])
        return [Wanted(text, {"1": True, "0": False}.get(text, flags.direction(text)))]
    said = set() if frame.parsed else flags.directions(frame)
    marked = {word for mark in frame.marks for word in mark.words}
    spare = [word for word in frame.words if word.hint in VALUES and word not in marked]
    marks = marks or ([Mark(Role.VALUE, spare)] if len(spare) == 1 and not said and not frame.parsed else [])
    if len(said) > 1 and len(marks) < 2:
        return []
    found = [_of_mark(mark, said, is_an_answer=frame.parsed) for mark in marks] or [
        Wanted(switch=each) for each in said
    ]
    return [each for each in found if each] if all(found) else []


def _is_a_part_of_the_verb(mark: Mark) -> bool:
    """As "turn on" and "flag" are, if the tagger takes them for values."""
    said = [word.lower for word in mark.words]
    rest = [word for word in said if word not in _VERB]
    return said != rest and len(rest) < 2 and all(flags.direction(word) is not None for word in rest)


def _is_relative(mark: Mark) -> bool:
    first = mark.words[0]
    return bool(re.search(r"\bby $", first.line.text[: first.start], re.I))


def _of_mark(mark: Mark, said: set[bool], *, is_an_answer: bool) -> Wanted | None:
    first, last = mark.words[0], mark.words[-1]
    before, after = first.line.text[: first.start], last.line.text[last.end :]
    # The tagger may leave out an edge of a quotation.
    if before.count('"') % 2 and '"' in after and first.line is last.line:
        text = first.line.text[before.rindex('"') + 1 : last.end + after.index('"')]
        return Wanted(text, flags.direction(text))
    if (switch := flags.direction(mark.text)) is not None:
        is_given = is_an_answer or first.literal or mark.text.lower() in ("true", "false")
        is_spelled = is_given or re.search(r"(\b(to|with|value|be)|[=:>]) ?$", before, re.I)
        return Wanted(mark.text if is_spelled else "", switch) if not said or switch in said else None
    if not (amount := Amount(mark.text) if first.literal else literal(mark.text)):
        return None
    doubt = f"I took the value to be {code(amount.value)}." if amount.assumed else ""
    return Wanted(str(amount.value), doubt=doubt)


def written(wanted: Wanted, flag: FoundFlag | None) -> str | None:
    """The text to store, in the form of the flag's present value. None if that cannot be told."""
    if not (flag and flag.on and flag.off):
        return wanted.text or None
    percent = _PERCENT.fullmatch(wanted.text)
    if flag.on == flags.SHARE and percent:
        return percent[1]
    if wanted.switch is not None:
        return flag.on if wanted.switch else flag.off
    return None if is_a_share(wanted) else wanted.text


def is_a_share(wanted: Wanted) -> bool:
    return bool((percent := _PERCENT.fullmatch(wanted.text)) and percent[2])
