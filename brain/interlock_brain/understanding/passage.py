"""A post as the tagger sees it: the requester's own words, with one stand-in for each quote or paste."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from interlock_brain.understanding.names import Names
from interlock_brain.understanding.prose import COMMAND, PROMPT, Line, lines
from interlock_brain.understanding.words import TARGETS, Hint, Word, cut
from interlock_contracts.messages import Post

MOST_PROSE = 6000  # characters of a post that are read; a longer one is read at both ends
_MOST_QUOTED = 3000  # characters of quotes and pastes that are searched for names
_MOST_PASTED = 20  # lines of a paste that may be a script or a scrap of YAML
_FIELD = r"""["']?[\w.]{1,30}["']?: *["']?[\w.-]{0,60}["']?"""
_FIELDS = re.compile(rf"[+-]? *{_FIELD}|\{{(?!.*(?:level|msg|message|time)){_FIELD}(?:, *{_FIELD}){{0,5}}\}}")
# A refusal, irony, a correction in sed's words, or a command that may be commented out.
_SIGN = re.compile(
    r"[❌🚫⛔🛑🙅🙄🙃😉😜😏😂🤣🤡😀😁😄😆]|:(x|no_entry\w*|\w*roll_?eyes|wink|upside_down_face|joy|troll\w*):"
    r"|(?<!\S)(/s|jk|lol|;-?\))(?!\w)|\bs/\w+/\w|^(#|//) ?(kubectl|k|redis-cli) ",
    re.I | re.M,
)


@dataclass(frozen=True)
class Passage:
    words: list[Word]
    quoted: list[Word]  # the live names in what was quoted or pasted
    whole: bool  # False if the middle of a long post was left out
    is_reply: bool
    aside: str = ""  # the start of what was quoted or pasted
    sign: str = ""  # markup that the tagger does not see, and that may turn the meaning round
    workloads: Sequence[str] = ()  # the live names that a word may be a typo of


def passage_of(post: Post, names: Names, *, is_reply: bool = False) -> Passage:
    shown = _with_pastes_read(lines(post))
    spoken = [line for line in shown if _is_read(line)]
    read = {id(line) for ends in (spoken, spoken[::-1]) for line in _within(ends, MOST_PROSE // 2)}
    words = [Word("", Line(""), 0, Hint.REPLY)] if is_reply else []
    for line in shown:
        if id(line) in read:
            words += names.mark(cut(line))
            words.append(Word("", line, 0, Hint.SUBJECT_END if line.subject else Hint.BREAK))
        elif not _is_read(line):
            hint = Hint.PASTED if line.voice == "pasted" else Hint.QUOTED
            words += [] if words and words[-1].hint is hint else [Word("", line, 0, hint)]
    if words and words[-1].hint in (Hint.BREAK, Hint.SUBJECT_END):
        words.pop()
    for at, word in enumerate(words):
        word.at = at
    aside = [replace(line, text=line.text[:_MOST_QUOTED]) for line in shown if not _is_read(line)]
    aside = _within(aside, _MOST_QUOTED)
    quoted = [word for line in aside for word in names.mark(cut(line))]
    named = [word for word in quoted if word.hint in TARGETS or word.hint is Hint.PLACE]
    text = "\n".join(line.text for line in aside)
    sign = _SIGN.search(f"{post.subject}\n{post.body}")
    whole = len(read) == len(spoken)
    return Passage(words, named, whole, is_reply, text, sign[0] if sign else "", names.workloads)


def is_scrap(line: Line) -> bool:
    """True for a line of pasted YAML or JSON, which may give a request its values."""
    return line.voice == "pasted" and line.listed


def _is_read(line: Line) -> bool:
    return line.voice in ("own", "command", "ticked") or is_scrap(line)


def _within(some: list[Line], characters: int) -> list[Line]:
    taken = []
    for line in some:
        if characters <= 0:
            break
        taken.append(line)
        characters -= len(line.text) + 20
    return taken


def _with_pastes_read(all_lines: list[Line]) -> list[Line]:
    """A paste that is all commands, or a few fields of YAML or JSON, is read. Any other is only data."""
    shown: list[Line] = []
    for is_pasted, group in groupby(all_lines, key=lambda line: line.voice == "pasted"):
        block = list(group)
        rows = [line.text for line in block if not line.text.startswith("#")]
        if not is_pasted or not rows or len(rows) > _MOST_PASTED:
            shown += block
        elif all(COMMAND.match(_unprompted(row)) for row in rows):
            shown += [Line(_unprompted(row), "command") for row in rows]
        elif all(_FIELDS.fullmatch(row) for row in rows):
            new = (line.text for line in block if not line.text.startswith("-"))  # of a diff
            shown += [Line(re.sub(r'^[+# ]+|[{}"]', "", row), "pasted", listed=True) for row in new]
        else:
            shown += [_typed_at_prompt(line) for line in block]
    return shown


def _unprompted(row: str) -> str:
    prompt = PROMPT.match(row)
    return row[prompt.end() :] if prompt else row


def _typed_at_prompt(line: Line) -> Line:
    """In a transcript the tagger sees each command with its output after it, and judges what is wanted."""
    command = _unprompted(line.text)
    return Line(command, "command") if command != line.text and COMMAND.match(command) else line
