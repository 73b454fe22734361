"""Why a ticket that fits a runbook must not start it all the same. Each guard is pure, and only tightens."""

import re
from collections.abc import Callable, Iterable, Iterator

from interlock_brain.packs.runbooks.matching import Match
from interlock_brain.packs.runbooks.speech import DETERMINERS, SMALL, TIME_WORDS, Clause, Mood, spoken
from interlock_brain.packs.runbooks.times import times_of
from interlock_brain.understanding.frames import HOLDS, LATER, Kind, Tagging
from interlock_brain.understanding.guards import Objection
from interlock_brain.understanding.words import TARGETS, VALUES, Hint, Word, typed, wordset
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code, listed

_NEGATION = re.compile(r"\b(not|never|no|don't)\b")
_WITHDRAWN = re.compile(
    r"\b(never ?mind|nvm|(ignore|scratch|cancel) (this|that)|disregard|no longer needed|already done)\b"
)
_OVER = re.compile(r"\b(was|were|fine|fixed|resolved|anymore|no longer|fyi|already|yesterday|earlier)\b")
_CONDITION = re.compile(
    r"\b(if|when|whenever|once(?! more| again)|unless|after|provided|assuming|as (soon|long) as|in case)\b"
    r"(?! you (can|could|get|have a)| possible| done)"
)
_WAIT = re.compile(
    r"\b(wait|hold off|not (yet|now|before|until)|only (if|when|once|after)|pending approval)\b"
)
_QUALIFIER = re.compile(
    r"\b(only|except|excluding|without|apart from|other than|instead of|dry[ _-]?run|simulate|pretend|half"
    r"|(older|newer) than|but (not|keep|leave|skip|just)|partial(ly)?)\b"
)
_RESERVATION = re.compile(r"(only|except|without|keep|leave|skip|(as )?(a )?dry[ _-]?run)\b")
_ALL = wordset("whole entire every everyone all")
_LONGEST_ASIDE = 4  # words of a clause that may belong to the request before it


def a_negation(match: Match, _: Tagging) -> Objection | None:
    for clause in match.asking:
        if clause.negated or (not match.is_a_complaint and _NEGATION.search(spoken(clause.words[:3]))):
            return Objection(f"It says {code(typed(clause.sentence))}.", "not_a_request")
    whole = [spoken(clause.sentence) for clause in match.clauses]
    said = _first(_WITHDRAWN, whole, match) or (match.is_a_complaint and _first(_OVER, whole, match))
    return Objection(f"It says {code(said)}.", "not_a_request") if said else None


def a_condition(match: Match, _: Tagging) -> Objection | None:
    asides = (spoken(clause.words[:2]) for clause in _others(match) if clause.words[0].lower != "when")
    said = _first(_CONDITION, [*_sentences(match), *asides], match)
    said = said or _first(_WAIT, (spoken(clause.sentence) for clause in match.clauses), match)
    return Objection(f"It says {code(said)}.", "conditional") if said else None


def another_time(match: Match, tagging: Tagging) -> Objection | None:
    """A reason may speak of any time, so only the request counts, and a time that stands alone."""
    short = [clause for clause in _others(match) if len(clause.words) <= _LONGEST_ASIDE]
    alone = [clause for clause in short if clause.mood is Mood.WISH or clause.words[0].lower == "when"]
    own = [] if match.is_a_complaint else match.asking
    said = _first(TIME_WORDS, (_without_values(clause.words, match) for clause in [*own, *alone]), match)
    times = times_of(match.asking)
    is_read = times or match.is_word_for_word
    tagged = (frame.text for frame in tagging.frames if frame.label == LATER and not is_read)
    if said := said or next(tagged, None) or next((when.words for when in times[1:]), None):
        return Objection(f"It says {code(said)}. Put one time at the end of the request.", "later")
    return None


def held_back(match: Match, tagging: Tagging) -> Objection | None:
    """The tagger knows no runbook, but it knows the words that hold any change back."""
    holds = (frame for frame in tagging.frames if frame.label in HOLDS - {LATER})
    hold = next((frame for frame in holds if not all(word.lower in SMALL for word in frame.words)), None)
    if hold and tagging.kind is Kind.TALK and not match.is_word_for_word:
        return Objection(f"It says {hold.quoted}.", "not_a_request")
    return None


def several_values(match: Match, _: Tagging) -> Objection | None:
    several = match.values.several
    return Objection(f"It gives {listed(several)}. Ask for one at a time.", "unclear") if several else None


def a_qualifier(match: Match, _: Tagging) -> Objection | None:
    reserved = (
        c for c in _others(match) if _RESERVATION.match(spoken(c.words)) or (c.negated and c.has_verb)
    )
    said = _first(_QUALIFIER, _sentences(match), match) or next((typed(c.sentence) for c in reserved), None)
    if said := said or next((word.text for word in _left_over(match)), None):
        return Objection(f"It also says {code(said)}, which the runbook cannot honour.", "unsupported")
    return None


def another_request(match: Match, tagging: Tagging) -> Objection | None:
    """Half of a ticket must not close it. One of the runbook's own steps is no other request."""
    writes = (frame for frame in tagging.frames if frame.label in WRITES and frame.marks)
    tagged = {(id(word.line), word.start) for frame in writes for word in frame.words}
    for clause in _others(match):
        first, free = clause.words[0], (word for word in clause.words if word not in match.values.taken)
        is_a_step = all(word.hint is Hint.PLACE or match.profile.knows(word.lower) for word in free)
        is_an_order = clause.mood is Mood.ORDER or (
            clause.has_verb and (id(first.line), first.start) in tagged
        )
        if (is_an_order and not is_a_step) or (clause.mood is Mood.QUESTION and len(clause.words) > 2):
            says = f"It also asks: {code(typed(clause.words))}. Ask for one at a time."
            return Objection(says, "unsupported")
    return None


_GUARDS: tuple[Callable[[Match, Tagging], Objection | None], ...] = (
    a_negation,
    a_condition,
    another_time,
    held_back,
    several_values,
    a_qualifier,
    another_request,
)


def objection(match: Match, tagging: Tagging) -> tuple[str, Objection] | None:
    """The first, with the name of its guard for the trace."""
    return next(((guard.__name__, found) for guard in _GUARDS if (found := guard(match, tagging))), None)


def _others(match: Match) -> list[Clause]:
    return [clause for clause in match.clauses if clause not in match.asking]


def _without_values(words: list[Word], match: Match) -> str:
    return spoken(word for word in words if word not in match.values.taken)


def _sentences(match: Match) -> list[str]:
    return [_without_values(clause.sentence, match) for clause in match.asking]


def _first(pattern: re.Pattern[str], texts: Iterable[str], match: Match) -> str | None:
    """The first match that is not the runbook's own wording, as "after a deploy" or "read only" may be."""
    for text in texts:
        for found in pattern.finditer(text):
            before, after = text[: found.start()].split()[-1:], text[found.end() :].split()[:2]
            pairs = [[*before, found[0]]] * bool(before) + [[found[0], *after]] * bool(after)
            if not any(" ".join(words) in match.profile.text for words in pairs):
                return found[0]
    return None


def _left_over(match: Match) -> Iterator[Word]:
    """A number or a name that no parameter took, and "for" or "in" what the runbook does not know."""
    for clause in [] if match.is_a_complaint else match.asking:
        yield from (word for word in clause.words if word.lower in _ALL and match.lacks_a_value)
        words = [word for word in clause.words if word.lower not in DETERMINERS]
        for at, word in enumerate(words):
            before = [each.lower for each in words[max(at - 2, 0) : at]]
            is_a_scope = "for" in before or before[-1:] in (["in"], ["and"])
            is_a_name = word.hint in {*TARGETS, *VALUES, Hint.LINK} or any(map(str.isdigit, word.text))
            is_a_key = word.hint in (Hint.KEY, Hint.PATTERN) and word.lower not in match.profile.text
            if (word in match.strange and (is_a_scope or is_a_name)) or (
                is_a_key and word not in match.values.taken
            ):
                yield word
