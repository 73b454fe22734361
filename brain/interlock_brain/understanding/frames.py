"""What a tagger makes of a passage: what sort of ticket it is, and one frame for each thing that it says."""

from dataclasses import dataclass, field
from enum import StrEnum

from interlock_brain.reading import Relative, When
from interlock_brain.understanding.words import Phrase, Word, typed, wordset
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject

_MOST_QUOTED = 200  # characters


class Kind(StrEnum):
    REQUEST = "request"  # for writes of the catalogue, now
    QUESTION = "question"
    CHANGE = "change"  # one that is not in the catalogue
    TALK = "talk"  # about a change, which is not wanted now
    OTHER = "other"
    REPLY = "reply"  # it only makes sense after an earlier message
    TIMED = "timed"  # a request for another time, or with an end
    SET = "set"  # a request for every object that fits a description


class Role(StrEnum):
    """The part that some words play in a frame. The values are the corpus's marks."""

    NONE = ""
    TARGET = "t"
    SET = "s"
    PLACE = "p"
    CONTAINER = "c"
    FIELD = "f"
    VALUE = "v"
    MORE = "+"
    LESS = "-"
    OLD = "o"
    EXTRA = "x"


AMOUNTS = (Role.VALUE, Role.MORE, Role.LESS)

# Labels that belong to no pack. docs/corpus.md says what each means.
HOLDS = wordset("later condition negated retraction report musing caveat")
FOLLOW_UPS = wordset("undo again same correct drop accept progress answer remark")
LATER = "later"
COMPLAINT, CHANGE, QUESTION, OTHER = "complaint", "change", "question", "other"


@dataclass(frozen=True, eq=False)
class Mark:
    role: Role
    words: Phrase

    @property
    def text(self) -> str:
        return typed(self.words)


@dataclass(eq=False)
class Frame:
    label: str
    words: list[Word]  # those that ask for it
    confidence: float
    marks: list[Mark] = field(default_factory=list)  # its arguments, also those that stand elsewhere
    # Arguments that need no parsing, as a command or a chat model gives them.
    given: JsonObject = field(default_factory=dict)
    relative: list[Relative] = field(default_factory=list)
    near: list[str] = field(default_factory=list)  # places to prefer among namesakes
    answers: str = ""  # the argument that a question asked for
    odds: dict[str, float] = field(default_factory=dict)  # of each label, where the tagger gives them
    parsed: bool = False  # from a command, so no word of it is left over
    when: When | None = None
    way_back: "Frame | None" = None  # the words that say what its end is: "and back to 3"

    @property
    def text(self) -> str:
        return typed(self.words)

    @property
    def quoted(self) -> str:
        """Its words, for a reply."""
        return code(self.text[:_MOST_QUOTED])

    def marked(self, *roles: Role) -> list[Mark]:
        return [mark for mark in self.marks if mark.role in roles]

    def has(self, *words: str) -> bool:
        return any(word.lower in words for word in self.words)


@dataclass(frozen=True)
class Tagging:
    odds: dict[Kind, float]
    frames: list[Frame]
    marks: list[Mark] = field(default_factory=list)  # arguments that stand outside every frame

    @property
    def kind(self) -> Kind:
        return max(self.odds, key=self.odds.__getitem__)
