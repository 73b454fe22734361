"""What a runbook's own text says about the tickets that ask for it."""

import re
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache

from interlock_brain.packs.runbooks import speech, verbs
from interlock_brain.packs.runbooks.speech import PREPOSITIONS, SMALL, Clause, Mood
from interlock_brain.packs.runbooks.verbs import root
from interlock_brain.understanding.places import PLACE_ARGUMENTS
from interlock_brain.understanding.prose import Line
from interlock_brain.understanding.words import OBJECTS, Hint, Word, cut, fold, parts, singular
from interlock_contracts.actions.runbooks import Parameter, Runbook
from interlock_contracts.environments import usual_name

Taken = Mapping[Word, Parameter]  # the words that give a value


class Profile:
    def __init__(self, runbook: Runbook) -> None:
        self.runbook = runbook
        self.cues: dict[str, set[str]] = {p.name: {*map(root, parts(p.name))} for p in runbook.parameters}
        self.wordings: set[str] = set()  # each example, with a parameter's name for its value
        self.requests: list[str] = []  # texts to hold a request against
        self.complaints: list[str] = []  # examples that only say what is wrong
        self.verbs: set[str] = set()
        self.senses: set[str] = set()
        self.own_words: set[str] = set()  # the roots of all that its author wrote to describe it
        self._step_words = {
            root(part) for step in runbook.steps for part in parts(f"{step.name} {step.args}")
        }
        name = " ".join(parts(runbook.name))
        self._learn(runbook.summary, is_example=False)
        self._learn(name, is_example=False)
        for example in runbook.examples:
            self._learn(example, is_example=True)
        for parameter in runbook.parameters:
            self.own_words |= {*map(root, parts(f"{parameter.name} {parameter.description}"))}
        self.sorts = {root(part) for name in self.cues for part in parts(name)}  # "tenant", of a parameter
        self.text = " ".join([name, runbook.summary, *runbook.examples]).lower().replace("-", " ")
        choices = (
            part for parameter in runbook.parameters for choice in parameter.choices for part in parts(choice)
        )
        self._signs = self.own_words | {root(f"re{word}") for word in self.own_words} | {*map(root, choices)}
        self.topic = sorted({word for word in parts(self.text) if root(word) in self.own_words} - SMALL)

    def shares_a_word(self, roots: Set[str], names: Sequence[str]) -> bool:
        """The first and cheapest test of a ticket. `names` are its words that have a digit or a sign."""
        patterns = (parameter for parameter in self.runbook.parameters if not parameter.choices)
        return not roots.isdisjoint(self._signs) or any(p.accept(name) for p in patterns for name in names)

    def knows(self, word: str) -> bool:
        """True if the word adds nothing to what the runbook and its steps say."""
        return all(
            part in SMALL or self.calls_it(part) or root(part) in self._step_words for part in parts(word)
        ) or self.calls_it(word)

    def calls_it(self, word: str) -> bool:
        return not self.own_words.isdisjoint({root(word), root(word.removeprefix("re")), root(f"re{word}")})

    def topic_in(self, words: Sequence[Word]) -> set[str]:
        """Its own words among these. A place, or a name such as `cache-warmer`, says nothing of a topic."""
        plain = (word for word in words if word.hint not in {*OBJECTS, Hint.PLACE} or word.text.isalpha())
        said = (part for word in plain if not usual_name(word.lower) for part in parts(word.lower))
        return {root(part) for part in said if part not in SMALL and self.calls_it(part)}

    def is_a_place(self, parameter: Parameter) -> bool:
        places = [step.args.get(name) for step in self.runbook.steps for name in PLACE_ARGUMENTS]
        return bool(parameter.aliases) or f"{{{parameter.name}}}" in str(places)

    def _learn(self, text: str, *, is_example: bool) -> None:
        words = cut(Line(text))
        first = words[0].lower if words else ""
        # A summary begins with its verb, and a word such as "reseed" or "unblock" is one.
        found = speech.parse(
            words, [first] if re.match(r"re|un", first) or text == self.runbook.summary else []
        )
        taken = self._values_in(words) if is_example else {}
        orders = [clause for clause in found if clause.mood is Mood.ORDER]
        # What follows in a summary tells of the other steps, which are not what a ticket calls it by.
        later = [] if is_example else [word for clause in orders[1:] for word in clause.words]
        for word in (word for word in words if word not in taken):
            (self._step_words if word in later else self.own_words).update(map(root, parts(word.lower)))
        for clause in orders if is_example else orders[:1]:
            if clause.has_verb and (said := bare(clause.words, taken).split()):
                # "Set" is not the verb of "set up".
                self.verbs |= {said[0]} if verbs.particle_sense(said) is None else set()
                self.senses |= verbs.sense_of(said)
        texts = [bare(clause.words, taken) for clause in found]
        if is_example:
            self.wordings.add(wording(found, taken))
            self.complaints += [] if orders else [", ".join(texts)]
        self.requests += filter(None, [", ".join(texts), *(bare(c.words, taken) for c in orders[:1])])

    def _values_in(self, words: list[Word]) -> Taken:
        taken = {}
        for before, word in zip([None, *words], words, strict=False):
            for parameter in self.runbook.parameters:
                if word not in taken and _is_a_sample(word, parameter):
                    taken[word] = parameter
                    self.cues[parameter.name] |= {root(before.lower)} if before else set()
        return taken


def _is_a_sample(word: Word, parameter: Parameter) -> bool:
    if parameter.choices:
        carried = {usual_name(part) for choice in parameter.choices for part in parts(choice)}
        return bool(parameter.accept(word.text)) or (usual_name(word.lower) or "") in carried
    is_a_word = re.fullmatch(r"[a-z-]+", word.lower)
    return word.lower == (parameter.example or "").lower() or bool(
        not is_a_word and parameter.accept(word.text)
    )


def profile_of(runbook: Runbook) -> Profile:
    return _profile(runbook.model_dump_json())


@lru_cache(maxsize=1000)
def _profile(runbook: str) -> Profile:
    return Profile(Runbook.model_validate_json(runbook))


def bare(words: Sequence[Word], taken: Taken) -> str:
    """The words with nothing in them that changes from ticket to ticket: a value is called by its sort."""
    said: list[str] = []
    for word in words:
        parameter = taken.get(word)
        if usual_name(word.lower) or (parameter and parameter.choices):
            said = said[:-1] if said and said[-1] in PREPOSITIONS else said
        elif parameter:
            sort = parts(parameter.name)[0]
            said += [] if sort in {singular(each.lower) for each in words} else [sort]
        elif not word.is_mark and word.lower != "'s":
            said.append(word.lower)
    return " ".join(said)


def wording(found: Sequence[Clause], taken: Taken) -> str:
    said = (f"{{{taken[w].name}}}" if w in taken else fold(w.text) for clause in found for w in clause.words)
    return " ".join(word for word in said if word not in ("the", "a", "an"))
