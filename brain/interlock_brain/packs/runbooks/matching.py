"""How well a ticket fits one runbook: by its verb, by the words that it leaves over, and by its meaning."""

from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile

from interlock_brain.packs.runbooks import speech, verbs
from interlock_brain.packs.runbooks.encoder import Encoder
from interlock_brain.packs.runbooks.profile import Profile, bare, wording
from interlock_brain.packs.runbooks.speech import PREPOSITIONS, SMALL, Clause, Mood
from interlock_brain.packs.runbooks.values import Search, Values
from interlock_brain.understanding.words import Hint, Word, squashed, wordset
from interlock_contracts.actions.inventory import Inventory

_AKIN = 0.5  # two words whose vectors are this close say much the same
_MOST_CLAUSES = 6  # that are read for a ticket's meaning
# What is added to the likeness of two sentences, and what is taken from it.
_FOR_A_VALUE, _FOR_ITS_VERB = 0.1, 0.05
_PER_STRANGE_WORD, _FOR_ANOTHER_THING = 0.08, 0.3
_CALLED = wordset("runbook playbook procedure")
_AROUND_A_NAME = wordset("run execute the for in on with and")
_AROUND_A_VALUE = wordset("the one in on for it is it's 's no nope sorry i meant actually")
_APART = wordset("after before when once if for")
_CORRECTING = wordset("make use do try")


@dataclass(frozen=True, eq=False)
class Match:
    profile: Profile
    clauses: list[Clause]
    inventory: Inventory
    encoder: Encoder

    @cached_property
    def name(self) -> list[Word]:
        """The words that call it by its name, as in "run unblock-partner" or "the reindex runbook"."""
        name = self.profile.runbook.name
        for clause in speech.requests(self.clauses):
            words = clause.words
            called = [word for word in words if word.lower in _CALLED]
            runs = [
                [word] for word in words if word.lower == name != squashed(name) and word.hint is not Hint.JOB
            ]
            runs += [
                words[at:end] for at in range(len(words) * bool(called)) for end in range(at + 1, at + 6)
            ]
            for run in (run for run in runs if squashed(speech.spoken(run)) == squashed(name)):
                if run[0] is words[0] or not clause.has_verb or verbs.is_light(clause.said):
                    return [*run, *called]
        return []

    @cached_property
    def asking(self) -> list[Clause]:
        """The clauses that may ask for it. With no request in the ticket, those that say what is wrong."""
        requests = speech.requests(self.clauses)
        if fitting := [c for c in requests if {*self.name} & {*c.words} or self._may_ask(c)]:
            return fitting
        if any(clause.has_verb for clause in requests) or not self.profile.complaints:
            return []
        return [clause for clause in self.clauses if clause.mood is not Mood.QUESTION]

    @cached_property
    def values(self) -> Values:
        return self._search.values()

    @property
    def _search(self) -> Search:
        return Search(self.profile, self.clauses, self.asking, self.inventory, self.encoder.is_word)

    @cached_property
    def places(self) -> list[str]:
        """Those that the request names, or else those of the rest of the ticket."""
        for some in (self.asking, self.clauses):
            words = (word for clause in some if not clause.negated for word in clause.words)
            if named := [word.text for word in words if speech.names_a_place(word)]:
                return named
        return []

    @cached_property
    def strange(self) -> list[Word]:
        """The words of the request that are no value, and are like none of the runbook's."""
        used = {*self.values.taken, *self.name}
        words = (word for clause in self.asking for word in clause.rest if word not in used)
        rest = (word for word in words if word.hint is not Hint.PLACE and not self.profile.knows(word.lower))
        return [word for word in rest if not self._is_akin(word.lower, self.profile.topic)]

    @property
    def is_a_complaint(self) -> bool:
        return not any(clause.wants for clause in self.asking)

    @property
    def has_its_very_verb(self) -> bool:
        own = self.profile.verbs - verbs.LIGHT
        return any(clause.has_verb and clause.words[0].lower in own for clause in self.asking)

    @property
    def lacks_a_value(self) -> bool:
        missing = (p for p in self.profile.runbook.parameters if p.name not in self.values.given)
        return not all(map(self.profile.is_a_place, missing))

    @cached_property
    def is_word_for_word(self) -> bool:
        """True for one of its examples with other values, or for its name with nothing but values."""
        if not self.name:
            return wording(self.clauses, self.values.taken) in self.profile.wordings
        fillers, used = {*_AROUND_A_NAME, *self.profile.cues}, {*self.name, *self.values.taken}
        return all(w in used or w.is_mark or w.lower in fillers for c in self.clauses for w in c.words)

    def is_near(self) -> bool:
        """A cheap test, which spares most tickets the encoder: a common verb alone is too little."""
        if not self.asking:
            return False
        if self.name or self.is_word_for_word or self.values.telling:
            return True
        # "Clear it" is about what the ticket has said before.
        points_back = not self.strange or any(clause.points_back for clause in self.asking)
        if any(
            self.profile.topic_in(self._free(c.rest)) for c in (self.clauses if points_back else self.asking)
        ):
            return True
        is_rare = any(clause.has_verb and clause.words[0].lower not in verbs.COMMON for clause in self.asking)
        return self.has_its_very_verb and (
            is_rare or bool(self.values.given and not self.strange and not self.values.guessed)
        )

    def score(self) -> float:
        """About 0.5 for the same subject, and 1 for the same words."""
        if self.name or self.is_word_for_word:
            return 1
        profile, taken = self.profile, self.values.taken
        texts = [
            ", ".join(bare(c.words, taken) for c in some[:_MOST_CLAUSES])
            for some in (self.asking, self.clauses)
        ]
        known = profile.complaints if self.is_a_complaint and profile.complaints else profile.requests
        vectors = self.encoder.sentences([*texts, *known])
        score = float((vectors[:2] @ vectors[2:].T).max())
        score += _FOR_A_VALUE * self.values.telling + _FOR_ITS_VERB * self.has_its_very_verb
        score -= _PER_STRANGE_WORD * len(self.strange) * (1 + self.lacks_a_value)
        return min(score - _FOR_ANOTHER_THING * all(map(self._is_about_something_else, self.asking)), 0.99)

    def _free(self, words: list[Word]) -> list[Word]:
        return [word for word in words if word not in self.values.taken]

    def _may_ask(self, clause: Clause) -> bool:
        said, profile = clause.said, self.profile
        if clause.has_verb and not verbs.is_light(said):
            return self._does_the_same(said)
        # In "we need a purge" and "get it reindexed", any word may say what is to be done.
        for at, word in enumerate(
            takewhile(lambda each: each not in _APART, said[clause.has_verb :]), clause.has_verb + 1
        ):
            verb = verbs.named_by(word)
            if verb and not (profile.knows(verb) or self._does_the_same([verb, *said[at:]])):
                return False
        return bool(clause.has_verb or profile.topic_in(clause.rest)) and not verbs.switches_against(
            said, profile.senses
        )

    def _does_the_same(self, said: list[str]) -> bool:
        verb, profile = said[0], self.profile
        if (judged := verbs.does_the_same(said, profile.verbs, profile.senses)) is not None:
            return judged
        return profile.calls_it(verb) or self._is_akin(verb, sorted(profile.verbs))

    def _is_about_something_else(self, clause: Clause) -> bool:
        """True for "reset the password of user 7" and "delete user 7", where the runbook unlocks a user."""
        verb, profile = clause.words[0].lower, self.profile
        if not clause.has_verb or verb in verbs.LIGHT:
            return False
        rest = dropwhile(lambda word: word.lower in SMALL, clause.rest)
        thing = [*takewhile(lambda word: word.lower not in PREPOSITIONS, rest)]
        if thing and clause.rest[0].lower == "my" and thing[0] in self.strange:
            return True  # "my browser cache"
        if thing and thing[-1] in self.strange:
            return not profile.topic_in(self._free(thing)) - profile.sorts
        is_said = verb in profile.verbs or profile.topic_in(self._free(clause.rest)) - profile.sorts
        return verb in verbs.DELETING and not is_said

    def _is_akin(self, word: str, others: list[str]) -> bool:
        return word.isalpha() and self.encoder.likeness(word, others) > _AKIN


@dataclass(frozen=True, eq=False)
class Answer(Match):
    """A later message, which gives values for the thread's last runbook and need not ask for it again."""

    asked_for: str | None

    @cached_property
    def asking(self) -> list[Clause]:
        said = [clause for clause in self.clauses if clause.mood is not Mood.QUESTION and not clause.negated]
        said = [clause for clause in said if clause.said not in (["no"], ["nope"])]  # "no, staging"
        orders = [c for c in said if c.has_verb and c.rest and c.words[0].lower not in _CORRECTING]
        return said if all(map(self._may_ask, orders)) else []

    @cached_property
    def values(self) -> Values:
        return self._search.in_an_answer(self.asked_for)

    @property
    def may_be_any_word(self) -> bool:
        """Where a pattern takes any word, nothing tells a value from a remark."""
        taken = self.values.taken
        return not self.values.telling and any(word.text.isalpha() and taken[word].pattern for word in taken)

    @property
    def is_a_complaint(self) -> bool:
        return False

    @cached_property
    def is_word_for_word(self) -> bool:
        words = self._free([word for clause in self.clauses for word in clause.words])
        return all(word.is_mark or word.hint is Hint.PLACE or word.lower in _AROUND_A_VALUE for word in words)
