"""Which settings a request names, and the value that it gives each. Values stay as they were typed."""

import re

from interlock_brain.reading import Relative
from interlock_brain.understanding import amounts
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.slots import Slot, Slots, is_labelled_old
from interlock_brain.understanding.words import Hint, is_a_variable, parts, singular, wordset
from interlock_contracts.markdown import code

Wanted = dict[str, str | Relative | None]  # by a setting's name, or the words for it; None removes it

NUMBER = Slots((Slot("value", amounts.count),))
GENERIC = wordset("""
    the its all a new env environment var variable config configuration configmap cm map setting value key
    entry data content flag feature current
""")
_REMOVING = wordset("unset remove removed delete deleted drop clear rid strip")
_SWITCHING = {"enable": "on", "enabled": "on", "activate": "on", "disable": "off", "disabled": "off"}
_ENABLING = re.compile(r"\b(enable|(turn|switch) on)\b", re.I)
_LOG_LEVEL = re.compile(r"(debug|trace)(?:[ -]level)? log(?:s|ging)?", re.I)
_EMPTY = re.compile(r"(an? )?(empty|blank)( string| value)?|''|\"\"", re.I)
_VAGUE = re.compile(
    r"(the |its |a )?(back|previous|old|original|usual|normal|default|same|higher|lower|bigger|more|less|up"
    r"|down|nothing|what it was)( one| value| as .*)?",
    re.I,
)
_ASSIGNED = re.compile(r"""(?<![\w=-])([A-Z][A-Z0-9_]+)=("[^"]*"|'[^']*'|\S*[^\s.,;!?])""")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.*?)\1(?!\w)""")
_PIECEMEAL = re.compile(r"\b(append|prepend|extend|include|add to|remove from)\b", re.I)


class Unclear(Exception):
    """It names a setting, and gives no value that could be set as it stands."""

    def __init__(self, name: str, lead: str = "") -> None:
        self.name, self.question = name, f"{lead}What exactly should {code(name)} be set to?"


def names_in(frame: Frame, scene: Scene) -> list[str]:
    """The marked ones; else the variables among its words; else the only one in the ticket."""
    marked = [m.text for m in frame.marked(Role.FIELD) if not {*map(singular, parts(m.text))} <= GENERIC]
    taken = {word for mark in frame.marks if mark.role is not Role.FIELD for word in mark.words}
    own = [word.text for word in frame.words if word.hint is Hint.CAPITALS and word not in taken]
    anywhere = {word.text for word in scene.passage.words if is_a_variable(word) and word not in taken}
    only = anywhere if len(anywhere) == 1 and frame.has("it", "its") else []
    return list(dict.fromkeys(marked or own or only))


def assigned(frame: Frame, names: list[str]) -> Wanted:
    """Raises Unclear."""
    values = _joined([mark for mark in frame.marked(*AMOUNTS) if not is_labelled_old(mark)])
    if len(names) == 1 and (level := _LOG_LEVEL.fullmatch(names[0])) and _ENABLING.search(frame.text):
        return {"log level": level[1].lower()}
    if not values:
        typed = {name: value.strip("\"'") for name, value in _ASSIGNED.findall(frame.text)}
        return {name: typed[name] if name in typed else _by_the_verb(frame, name) for name in names}
    if len({mark.text for mark in values}) == 1:
        values = values[:1] * len(names)
    if len(values) != len(names):
        raise Unclear(names[0], "I could not tell which value goes with which name. ")
    return {name: _value(frame, name, mark) for name, mark in zip(names, values, strict=True)}


def _joined(marks: list[Mark]) -> list[Mark]:
    """A URL or a list is cut into several words, and is one value."""
    joined: list[Mark] = []
    for mark in marks:
        last, first = joined[-1].words[-1] if joined else None, mark.words[0]
        if (
            last
            and last.line is first.line
            and re.fullmatch(r"[=,;?&]*", first.line.text[last.end : first.start])
        ):
            joined[-1] = Mark(mark.role, [*joined[-1].words, *mark.words])
        else:
            joined.append(mark)
    return joined


def _by_the_verb(frame: Frame, name: str) -> str | None:
    if re.match(r"(?i)(.*\b)?(drop|remove|delete|strip) .* (to|from|in) " + re.escape(name), frame.text):
        raise Unclear(name)  # "remove -Xss2m from JAVA_OPTS"
    if frame.has(*_REMOVING) and not re.search(r"(?i)\b(to|by) \d", frame.text):
        return None
    if switch := re.search(r"(?i)\b(?:turn|switch) (on|off)\b|\b(?:turn|switch) .* (off)\b", frame.text):
        return (switch[1] or switch[2]).lower()
    if verb := next(filter(frame.has, _SWITCHING), None):
        return _SWITCHING[verb]
    raise Unclear(name)


def _value(frame: Frame, name: str, mark: Mark) -> str | Relative | None:
    text, is_quoted = _as_typed(mark, frame)
    if _is_a_part(frame, name, mark) and text.lower() not in {*_REMOVING, *_SWITCHING, "on", "off"}:
        raise Unclear(name, f"I set a whole value, and {code(text)} seems to be only a part of it. ")
    if is_quoted or frame.parsed:
        return text
    is_an_amount = mark.role is not Role.VALUE or f"by {text}" in frame.text
    if is_an_amount or (text.isalpha() and amounts.ratio(text)):  # "by 5" and "double", but not "50%"
        if not (relative := NUMBER.fill(Frame(frame.label, frame.words, 1, [mark])).relative):
            raise Unclear(name)
        return relative[0].model_copy(update={"argument": name})
    if _VAGUE.fullmatch(text):
        raise Unclear(name)
    if text.lower() in amounts.NUMBER_WORDS and (number := amounts.count(text)):
        return str(number.value)
    return None if text.lower() in _REMOVING else "" if _EMPTY.fullmatch(text) else text


def _is_a_part(frame: Frame, name: str, value: Mark) -> bool:
    """ "Add example.com to ALLOWED_HOSTS" must not drop the other hosts."""
    rest = value.words[-1].line.text[value.words[-1].end :]
    into = re.match(rf"(?i)\W* (to|in|into|onto|from|out of) (\S+ ){{0,2}}\W?{re.escape(name)}", rest)
    return not frame.parsed and bool(into or _PIECEMEAL.search(frame.text))


def _as_typed(mark: Mark, frame: Frame) -> tuple[str, bool]:
    """With the signs that cutting into words left out, and whether it stood in quotes."""
    first, last = mark.words[0], mark.words[-1]
    if first.line is not last.line:
        return mark.text, False
    others = [w for other in frame.marks if other is not mark for w in other.words if w.line is first.line]
    low = max((word.end for word in others if word.end <= first.start), default=0)
    high = min((word.start for word in others if word.start >= last.end), default=len(first.line.text))
    line = first.line.text
    for quoted in _QUOTED.finditer(line, low, high):
        if quoted.start() <= first.start and last.end <= quoted.end():
            return quoted[2], True
    before = re.split(r"\s|^[=:]|->|=>|→", line[low : first.start])[-1].lstrip("(\"'`")
    after = re.split(r"\s", line[last.end : high])[0].rstrip(".,;:!?\"'`")
    text = before + line[first.start : last.end] + after
    return (text.removesuffix(")") if text.count(")") > text.count("(") else text), False
