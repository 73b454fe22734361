"""What a question asks to be told, and whether its read can tell that."""

import re
from collections.abc import Mapping
from itertools import groupby

from interlock_brain.reading import Ask
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.words import Hint, Word, is_a_variable, parts, singular, typed, wordset
from interlock_contracts.catalogue import WRITES

# Words that ask for whatever the read shows.
ANYTHING = wordset("""
    detail info information status state overview summary spec description everything list name stat what
    which where running current live show look picture config configuration setup describe
""")
_ERRANDS = wordset("access permission grant dump export rotate install provision exec ssh kubeconfig")
_WISH = re.compile(r"\b(i|we)('d)? (\w+ )?(need|want|like)\b|\b(send|give|get) (me|us)\b|\b(can|could) you\b")
_FURTHER = re.compile(r"^(and|plus)\b|\b(also|too$|as well|btw|by the way|separately|one more|another thing)")
_DEGREES = wordset("high low far")
_WELL = wordset("fine healthy ok okay good green works working")
_NOT = re.compile(r"not?|never|nor|.*n['’]t|dont|doesnt|isnt|didnt|was|were|until|before")
_CLAUSE_ENDS = wordset(", . ; ! ? but yet though whereas while so")
_TAILS = wordset("count number size value setting time date at on of to is set for by up in it")


def said(words: list[Word]) -> set[str]:
    return {form for word in words for part in parts(word.text) for form in (part, singular(part))}


def question_words(frame: Frame) -> set[str]:
    """Without its names, which may be any word at all."""
    names = {word for mark in frame.marked(Role.TARGET, Role.PLACE, Role.CONTAINER) for word in mark.words}
    fields = [word for mark in frame.marked(Role.FIELD) for word in mark.words]
    return said([word for word in [*frame.words, *fields] if word not in names])


def asks_of(frame: Frame, vocabulary: Mapping[Ask, str]) -> list[Ask]:
    words = question_words(frame)
    return [ask for ask, its in vocabulary.items() if words & wordset(its)]


def unanswered(frame: Frame, known: frozenset[str]) -> str | None:
    """The words for something that the read does not show, or for a filter that it cannot apply."""
    fields = frame.marked(Role.FIELD)
    if question_words(frame) & known:  # "how high can the autoscaler go" asks about the autoscaler
        fields = [mark for mark in fields if not _head(mark) <= _DEGREES]
    if any(_head(mark) & (known | ANYTHING) for mark in fields):
        fields = []
    marked = {word for mark in frame.marked(Role.TARGET, Role.PLACE, Role.CONTAINER) for word in mark.words}
    variables = [word.text for word in frame.words if is_a_variable(word) and word not in marked]
    filters = [mark for mark in frame.marked(Role.EXTRA) if not said([*mark.words]) & known]
    return next(iter([*variables, *(mark.text for mark in fields + filters)]), None)


def errand(frame: Frame) -> str | None:
    """A word that asks for something to be done, in what was tagged as a question: "give me pod access"."""
    words = question_words(frame)
    return None if "log" in words else min(words & _ERRANDS, default=None)


def further_wish(frames: list[Frame], words: list[Word]) -> str | None:
    """A sentence that asks for one more thing, and that no frame took: "Also, I need the password"."""
    taken = {word for frame in frames for word in frame.words}
    runs = groupby(words, lambda word: word.text in (".", "?", "!", ";") or word.hint is Hint.BREAK)
    for sentence in (list(run) for _, run in runs):
        spoken = " ".join(word.lower for word in sentence)
        if taken.isdisjoint(sentence) and _WISH.search(spoken) and _FURTHER.search(spoken):
            return typed(sentence)[:200]
    return None


def is_about_each(frame: Frame) -> bool:
    """True for a question about all the namesakes: "what version is each on?"."""
    asks = frame.label not in WRITES and not frame.has("pod", "container", "replica", "node")
    return asks and frame.has("each", "either")


def said_to_be_well(words: list[Word]) -> set[Word]:
    """The words of clauses such as "web and api are fine", whose names are not what a diagnosis is about."""
    runs = groupby(words, lambda word: word.lower in _CLAUSE_ENDS or word.hint is Hint.BREAK)
    clauses = [list(run) for is_end, run in runs if not is_end]
    well = (each for each in clauses if any(word.lower in _WELL for word in each))
    return {word for each in well if not any(_NOT.fullmatch(w.lower) for w in each) for word in each}


def _head(mark: Mark) -> set[str]:
    """The noun that a phrase is about: "max heap" asks for a heap, and "replica count" for replicas."""
    words = [word for word in mark.words if not word.is_mark and singular(word.lower) not in _TAILS]
    return said(words[-1:] or [*mark.words])
