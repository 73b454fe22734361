"""Cuts a ticket, or a runbook's example, into clauses, and says of each whether it asks for something."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from interlock_brain.packs.runbooks import verbs
from interlock_brain.reading import When
from interlock_brain.understanding.clauses import clauses
from interlock_brain.understanding.passage import Passage
from interlock_brain.understanding.words import LAYOUT, Hint, Word, cut, wordset
from interlock_contracts.environments import usual_in

DETERMINERS = wordset("the a an my our your their his her its this that these those all some any every each")
PREPOSITIONS = wordset("for to of in on from at with into by as about over")
SMALL = (DETERMINERS | PREPOSITIONS) | wordset("""
    i we you he she they it me us him them one ones 's and or so is are was were be been being has have had do
    does did not no up down out off back away again more now new fresh there here too also just please pls plz
    need needs needed want wants wanted like would can could will should everything everyone everybody someone
    somebody anyone nobody whole entire usual latest current same still really right what who when which if
    thanks thank hi hey hello yes yep ok okay sure sorry actually meant mean instead i'm it's that's they're
    dunno idk unsure unknown once
    runbook playbook procedure script task env environment namespace cluster
""")
TIME_WORDS = re.compile(
    r"\b(tonight|tomorrow|overnight|later|until|till|midnight|noon|temporarily|at \d+|\d+ ?[ap]m|\d+:\d\d"
    r"|(this|next|every|each|over the) (morning|afternoon|evening|night|hour|day|week|weekend|month|quarter)"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(for|in) (the next )?(\w+ (minute|min|hour|day|week)s?|\d+[mhd]))\b"
)
_OPENING = re.compile(
    r"((and|so|but|then|also|now|ok|okay|hi|hey|hello|yo|team|folks|urgent|first|@\S+|go ahead and|just"
    r"|(request|action|task|todo|ask|change|requested action) :"
    r"|(?P<polite>please|pls|plz|kindly|let's|lets|you can|time to|(would you|do you) mind"
    r"|(can|could|would|will) (you|u|we|i|someone|somebody|anyone|one of you)( guys| all)?"
    r"|any chance (you|someone) (could|can)|(is it|would it be) possible to"
    r"|((i|we) )?(need|want|would like) (you|someone) to)"
    r"|(?P<wish>((i|we) )?(need|want|would like|have) to|(i'd|we'd) like to|requesting( to)?)"
    r"|(?P<negation>don't|dont|do not|never|no need to|not)) )*"
)
_CLOSING = re.compile(
    r"( (?P<polite>please|pls|plz)| (thanks|thx|ty|thank you|cheers|asap|now|right now|right away|immediately"
    r"|urgently|today|first|afterwards|too|as well|for (me|us)|real quick"
    r"|when you (can|(get|have) a \w+)|if (you can|you have \w+|possible)|\?))*$"
)
_QUESTION = re.compile(
    r"(what|why|how|who|where|which|is|are|was|were|does|did|has|should|shall|isn't|can|could|will|would|any"
    r"|(do|have) (i|we|you|they)|when (is|was|does|did|will|do))(?!\S)"
)
_ENQUIRY = wordset("show list tell check explain describe find look investigate confirm verify")
_PASSIVE = re.compile(r"(can|could) .* be (\w+(ed|un|nt|lt|set)|please)\b")  # "Could the index be rebuilt?"
_COURTESY = re.compile(r"(thanks|thx|ty|ta|cheers|thank you|regards|(let|ping) (me|us))( |$)|(good \w+)?$")
_WISH = re.compile(r"\b(needs?|needed|wants?|wanted|required|requested|would like|asked for)\b")
_FINITE = wordset("is are was were has have had isn't aren't wasn't can't cannot won't doesn't don't didn't")
_PRONOUNS = wordset("it them him her their his its")
_SUBJECTS = wordset("i we he she they it it's i'm we're they're there that's because since while")


class Mood(Enum):
    ORDER = auto()  # "please reindex", "clear the cache"
    WISH = auto()  # "we need a reindex", "cache flush for acme": a request only where there is no order
    STATEMENT = auto()
    QUESTION = auto()


@dataclass(eq=False)
class Clause:
    words: list[Word]  # without the politeness around them
    mood: Mood
    sentence: list[Word]
    negated: bool = False
    has_verb: bool = False  # its first word is one, as far as that can be told
    wants: bool = False  # it says that something is wanted, which a mere fragment does not
    when: When | None = None  # its time, whose words are then no longer among its own

    @property
    def rest(self) -> list[Word]:
        """The words after its verb."""
        return [word for word in self.words[self.has_verb :] if not word.is_mark]

    @property
    def points_back(self) -> bool:
        return not self.rest or any(word.lower in _PRONOUNS for word in self.rest)

    @cached_property
    def said(self) -> list[str]:
        """Without "on prod", whose "on" is no part of a verb."""
        places = [at for at, word in enumerate(self.words) if at and usual_in(word.text)]
        gone = {*places, *(at - 1 for at in places if at > 1 and self.words[at - 1].lower in PREPOSITIONS)}
        return [word.lower for at, word in enumerate(self.words) if at not in gone]


def whole_words(passage: Passage) -> list[Word]:
    """The passage's words, but with a path or an address in one piece, since that may be a value."""
    hints = {(id(word.line), word.start, word.text): word.hint for word in passage.words}
    words: list[Word] = []
    for line in {id(word.line): word.line for word in passage.words if word.hint not in LAYOUT}.values():
        words += [*cut(line), Word("", line, 0, Hint.BREAK)]
    for word in words:
        word.hint = hints.get((id(word.line), word.start, word.text), word.hint)
    return words


def parse(words: list[Word], own_verbs: Collection[str] = ()) -> list[Clause]:
    """Greetings and thanks are left out."""
    found: list[Clause] = []
    for sentence in _sentences(words):
        for run in clauses(sentence):
            if not (clause := _clause(run, sentence, own_verbs)):
                continue
            # "Clear the cache and the sessions" is one request.
            goes_on = run[0].lower == "and" and clause.mood is Mood.WISH and not clause.wants
            if goes_on and found and found[-1].sentence is sentence:
                found[-1].words += [run[0], *clause.words]
            else:
                found.append(clause)
    return found


def requests(found: list[Clause]) -> list[Clause]:
    return [c for c in found if c.mood is Mood.ORDER] or [c for c in found if c.mood is Mood.WISH]


def spoken(words: Iterable[Word]) -> str:
    return " ".join(word.lower.replace(" ", "_") for word in words)


def _sentences(words: list[Word]) -> Iterable[list[Word]]:
    sentence: list[Word] = []
    for word in words:
        sentence.append(word)
        if word.hint in LAYOUT or word.text in (".", "?", "!"):
            yield sentence
            sentence = []
    yield sentence


def _clause(run: list[Word], sentence: list[Word], own_verbs: Collection[str]) -> Clause | None:
    run = [word for word in run if not word.is_mark or word.text in ":?"]
    opening, closing = _OPENING.match(f"{spoken(run)} "), _CLOSING.search(f" {spoken(run)}")
    assert opening and closing  # both may be empty
    words = run[len(opening[0].split()) : len(run) - len(closing[0].split())]
    if _COURTESY.match(text := spoken(words)):
        return None
    first, second = words[0].lower, words[1].lower if len(words) > 1 else ""
    is_led = opening["polite"] or opening["wish"]
    tells = first in _SUBJECTS or second == ":" or (second not in DETERMINERS and _FINITE & {*text.split()})
    has_verb = _is_a_verb(words[0], own_verbs, likely=bool(is_led or second in DETERMINERS))
    has_verb &= bool(is_led or not tells)
    may_ask = run[-1].text == "?" or run[0] is sentence[0] or opening["polite"]
    if _PASSIVE.match(text):
        words, mood = words[1:], Mood.WISH
    elif first in _ENQUIRY or (may_ask and _QUESTION.match(text)):
        mood = Mood.QUESTION
    elif opening["polite"] or text.startswith("runbook :"):
        mood = Mood.ORDER
    elif run[-1].text == "?" and not closing["polite"]:
        mood = Mood.QUESTION
    elif not (tells or opening["wish"]) and (has_verb or closing["polite"]):
        mood = Mood.ORDER
    else:
        mood = Mood.WISH if opening["wish"] or _WISH.search(text) or not tells else Mood.STATEMENT
    wants = mood is Mood.ORDER or has_verb or bool(_WISH.search(text) or _PASSIVE.match(text))
    return Clause(words, mood, sentence, bool(opening["negation"]), has_verb, wants)


def _is_a_verb(word: Word, own_verbs: Collection[str], *, likely: bool) -> bool:
    """`likely`: its place speaks for that, as after "please" or before "the"."""
    forms = {word.lower, re.sub(r"^(re|un|de)", "", word.lower)}
    if forms & verbs.KNOWN or forms & {*own_verbs} or re.match(r"(re|un)-", word.lower):
        return True
    return likely and word.lower not in SMALL | _SUBJECTS and word.hint in (Hint.NONE, Hint.PART, Hint.NAME)


def names_a_place(word: Word) -> bool:
    """A namespace or a Redis may be called `payments` or `cache`, so such a word needs an "in" before it."""
    is_pointed_at = re.search(r"(\b(in|on|namespace|cluster) |[:=] ?|^)$", word.line.text[: word.start], re.I)
    is_an_environment = usual_in(word.text) and word.lower not in ("live", "test", "testing", "stage", "perf")
    is_alone = word.start > 0 or word.end >= len(word.line.text.rstrip(".! "))
    return word.hint is Hint.PLACE and bool(is_an_environment or (is_pointed_at and is_alone))
