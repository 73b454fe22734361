"""Cuts a line into words, and says what each one looks like."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from interlock_brain.understanding.prose import COMMAND, Line


class Hint(IntEnum):
    """What the tagger is told of a word besides its letters. The trained weights rely on the numbers."""

    NONE = 0
    # from the live names
    WORKLOAD = 1
    JOB = 2
    POD = 3
    NODE = 4
    PLACE = 5
    CONTAINER = 6
    PART = 7  # a part of a workload's name
    KEY = 8  # also by its shape
    # from the shape
    PATTERN = 9
    NAME = 10  # like a name, but no live one
    CAPITALS = 11
    NUMBER = 12
    MEASURE = 13  # a number with a unit
    VERSION = 14
    TIME = 15
    LINK = 16
    COMMAND = 17
    # the layout
    BREAK = 18
    SUBJECT_END = 19
    PASTED = 20
    QUOTED = 21
    REPLY = 22  # opens a later message of a thread


OBJECTS = frozenset({Hint.WORKLOAD, Hint.JOB, Hint.POD, Hint.NODE})
TARGETS = OBJECTS | {Hint.KEY, Hint.PATTERN}
VALUES = frozenset({Hint.NUMBER, Hint.MEASURE, Hint.VERSION})
LAYOUT = frozenset({Hint.BREAK, Hint.SUBJECT_END, Hint.PASTED, Hint.QUOTED, Hint.REPLY})


@dataclass(eq=False)
class Word:
    text: str  # as typed
    line: Line
    start: int  # in the line
    hint: Hint = Hint.NONE
    literal: bool = False  # typed in backticks, or alone in quotes
    at: int = 0  # in the passage

    def __post_init__(self) -> None:
        self.lower = fold(self.text)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_mark(self) -> bool:
        """True for punctuation and layout."""
        return self.hint in LAYOUT or not (self.hint or any(map(str.isalnum, self.text)))


Phrase = Sequence[Word]

_PIECE = re.compile(
    r"`(?P<code>[^`]+)`|(?<!\w)\"(?P<quote>[^\"]+)\"|(?<!\w)'(?P<single>[^']+)'(?!\w)|-+>|=>"
    r"|(?:(?!-+>)[^\s`\",;()=])+(?:(?<=\d),\d{3}\b)*|[,;()=\"]"
)
_EDGES = re.compile(r"((?:[\['<#~]|--(?=\w))*)(.*?)('s)?([\]'>.!?:…]*)", re.S | re.I)
_A_TIME = (  # but not inside a value in quotes
    r" (?=(?:(?:at|in|for|from) (?:\d|an? |the next |two |three |half |midnight|noon)"
    r"|until |tonight|tomorrow)[^\"']*$)"
)
_A_PLEASE = r" (please|pls|plz), (?!.*[\"'}]$)"  # but not within a quoted value
_COMMAND_END = re.compile(
    rf"[,;?!] |\. |[?!.]$| [-#] | (?:and|then|for me|please|pls|so|because|thanks)\b|{_A_TIME}"
)
_SHAPES = [
    (hint, re.compile(pattern))
    for hint, pattern in [
        (Hint.LINK, r"\w+://.*|[^:]+@[\w-]+\.[\w.]+"),
        (Hint.TIME, r"\d\d?(:\d\d){1,2}([ap]m|z|utc)?|\d\d?(\.\d\d)?[ap]\.?m|\d{4}-\d\d-\d\d"),
        (Hint.NUMBER, r"[+-]?\d[\d,]*(\.\d+)?"),
        (Hint.VERSION, r"v\d+(\.\d+)*([-+][\w.]+)*|\d+\.\d+\.\d+([-+_.][\w.]+)*|(?=.*\d)[a-f0-9]{7,40}"),
        (Hint.MEASURE, r"[+-]?\d[\d,]*(\.\d+)?-?[a-z%]{1,10}|x\d+|\d+h\d+m?|\d+-\d+"),
        (Hint.PATTERN, r"(?=.*\w).*\*.*|.*\w:.*\?.*"),
        (Hint.KEY, r".*\w:+[\w{\[].*|.*\w:.*:"),
        (Hint.NAME, r"_*[^\W_]+([-_.]+[^\W_]+)+_*"),
    ]
]


def is_a_variable(word: Word) -> bool:
    return word.hint is Hint.CAPITALS and "_" in word.text


def wordset(text: str) -> frozenset[str]:
    return frozenset(text.split())


def table(text: str) -> dict[str, str]:
    """`a b = c; ...` maps a, b and c itself to c."""
    rows = (row.split("=") for row in text.split(";"))
    return {word: meant.strip() for words, meant in rows for word in f"{words} {meant}".split()}


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def parts(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def singular(word: str) -> str:
    if len(word) < 4 or word.endswith("ss"):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def stem(word: str) -> str:
    """ "Scaling", "scaled" and "scale" agree."""
    return re.sub(r"(ing|ion|er|ed|e)$", "", singular(word))


def squashed(text: str) -> str:
    """A name without its separators: "Order API" and `order-api` agree."""
    return "".join(parts(text))


def typed(words: Phrase) -> str:
    """The words as they stand in the ticket."""
    lines: dict[int, list[Word]] = {}
    for word in words:
        if word.hint not in LAYOUT:
            lines.setdefault(id(word.line), []).append(word)
    texts = (run[0].line.text[run[0].start : run[-1].end] for run in lines.values())
    return " ".join(texts).replace("`", "")


def phrase(text: str) -> Phrase:
    """A name or a value that is already whole, such as a command's argument."""
    return [Word(text, Line(text), 0, shape(text), literal=True)]


def shape(text: str) -> Hint:
    if text.isalpha():
        return Hint.NONE
    return next((hint for hint, pattern in _SHAPES if pattern.fullmatch(text[:200].lower())), Hint.NONE)


def cut(line: Line) -> list[Word]:
    if line.voice == "command":  # its comment is prose, which may hold it back
        sign = re.search(rf" (#|<-+) |{_A_TIME}|{_A_PLEASE}|$", line.text)
        assert sign  # the line's end, at least
        comment = _pieces(line, sign.end(), len(line.text), literal=False)
        return [Word(line.text[: sign.start()], line, 0, Hint.COMMAND), *comment]
    return list(_pieces(line, 0, len(line.text), literal=False))


def _pieces(line: Line, start: int, end: int, literal: bool) -> Iterator[Word]:
    for piece in _PIECE.finditer(line.text, start, end):
        group = piece.lastgroup
        if group:
            yield from _enclosed(line, *piece.span(group), in_code=group == "code")
        elif piece[0].lower() in ("kubectl", "redis-cli") and COMMAND.match(line.text, piece.start(), end):
            stop = _COMMAND_END.search(line.text, piece.start(), end)
            last = stop.start() if stop else end
            yield Word(line.text[piece.start() : last], line, piece.start(), Hint.COMMAND)
            yield from _pieces(line, last, end, literal)
            return
        else:
            yield from _bare(piece[0], line, piece.start(), literal)


def _enclosed(line: Line, start: int, end: int, in_code: bool) -> Iterator[Word]:
    inner = line.text[start:end]
    first, _, rest = inner.partition(" ")
    if COMMAND.match(inner):
        yield Word(inner, line, start, Hint.COMMAND)
    elif shape(first) in (Hint.KEY, Hint.PATTERN) and not (rest and re.search(r"[:=,]", rest)):
        yield Word(inner, line, start, shape(first), literal=True)  # a key may hold spaces and brackets
    elif in_code or not rest:
        yield from _pieces(line, start, end, literal=True)
    else:
        yield Word('"', line, start - 1)
        yield from _pieces(line, start, end, literal=False)
        yield Word('"', line, end)


def _bare(piece: str, line: Line, start: int, literal: bool) -> Iterator[Word]:
    """A run of letters and signs, without the punctuation around it."""
    edges = _EDGES.fullmatch(piece)
    assert edges  # every part of the pattern is optional
    before, text, owner, after = edges.groups()
    if not any(map(str.isalnum, piece)):
        before, text, after = "", piece, ""
    while (after[:1] == "]" and text.count("[") > text.count("]")) or (after[:1] == ":" and ":" in text):
        text, after = text + after[0], after[1:]  # the end of a glob or of a prefix
    if "[" in before:
        yield Word("[", line, start)
    start += len(before)
    if text:
        yield Word(text, line, start, shape(text), literal)
    if owner:
        yield Word(owner, line, start + len(text))
    if mark := next((mark for mark in "?!.:]…" if mark in after), ""):
        yield Word(mark, line, start + len(text) + len(owner or "") + after.index(mark))
