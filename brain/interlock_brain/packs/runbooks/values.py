"""Finds each parameter's value among a ticket's words. Where none stands out, it is asked for."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from interlock_brain.packs.runbooks import verbs
from interlock_brain.packs.runbooks.profile import Profile
from interlock_brain.packs.runbooks.speech import DETERMINERS, PREPOSITIONS, SMALL, Clause
from interlock_brain.packs.runbooks.verbs import root
from interlock_brain.understanding.words import OBJECTS, VALUES, Hint, Word, singular, squashed, wordset
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.actions.runbooks import Parameter

_ENOUGH = 3  # points of evidence for a value
_LONGEST_CHOICE = 4  # words
_UNITS = wordset("time second minute min hour day week month year percent am pm")
_BESIDE_A_VALUE = wordset("make use try nope nevermind nvm never mind wait")
_PREFIX = re.compile(r"^(un|re|de|pre)")
_ENDINGS = wordset("s es ed ing er ers ly al ion ions")


@dataclass(frozen=True)
class Candidate:
    value: str
    words: Sequence[Word]
    points: float
    guessed: bool = False  # an everyday word, which may be no value at all
    telling: bool = False


@dataclass
class Values:
    given: dict[str, str] = field(default_factory=dict)
    taken: dict[Word, Parameter] = field(default_factory=dict)
    guessed: bool = False
    telling: bool = False  # a value that few other tickets would hold
    several: list[str] = field(default_factory=list)  # the request gives all of these for one parameter


@dataclass(frozen=True)
class Search:
    """One runbook's parameters, in one ticket."""

    profile: Profile
    clauses: Sequence[Clause]
    asking: Sequence[Clause]  # those of them that make the request
    inventory: Inventory
    is_word: Callable[[str], bool]

    def values(self) -> Values:
        found, parameters = Values(), self.profile.runbook.parameters
        candidates = {p.name: [*(self._choices(p) if p.choices else self._matches(p))] for p in parameters}
        # The surest first, so that a word which fits two parameters goes to the right one.
        for parameter in sorted(
            parameters, key=lambda p: -max((c.points for c in candidates[p.name]), default=0)
        ):
            free = [
                c for c in candidates[parameter.name] if c.points >= _ENOUGH and c.words[0] not in found.taken
            ]
            if not free:
                continue
            best = max(free, key=lambda candidate: candidate.points)
            rivals = [c for c in free if c.value != best.value and c.points > best.points - 1]
            if others := [c for c in candidates[parameter.name] if self._are_listed(best, c)]:
                found.several, rivals = [c.value for c in (best, *others)], others
            elif not rivals:
                found.given[parameter.name] = best.value
                found.guessed |= best.guessed
                found.telling |= best.telling
                rivals = [c for c in candidates[parameter.name] if c.value == best.value]
            found.taken |= {word: parameter for c in [best, *rivals] for word in c.words}
        found.given = {p.name: found.given[p.name] for p in parameters if p.name in found.given}
        return found

    def in_an_answer(self, asked_for: str | None) -> Values:
        """A word that stands alone needs no other evidence."""
        found, parameters = self.values(), self.profile.runbook.parameters
        words = [
            w
            for c in self.asking
            for w in c.words
            if not w.is_mark and w.lower not in SMALL | _BESIDE_A_VALUE
        ]
        if found.given or found.several or len(words) != 1 or words[0].hint is Hint.PLACE:
            return found
        fitting = [
            (p, v) for p in parameters if asked_for in (None, p.name) and (v := _accepted(p, words[0]))
        ]
        if len(fitting) != 1 or words[0].lower in verbs.KNOWN:
            return found
        [(parameter, value)] = fitting
        return Values({parameter.name: value}, {words[0]: parameter}, guessed=self._is_english(words[0]))

    def _are_listed(self, one: Candidate, other: Candidate) -> bool:
        first, second = sorted((one.words, other.words), key=lambda words: words[0].start)
        between = first[0].line.text[first[-1].end : second[0].start].strip(" `'\"").lower()
        is_joined = first[0].line is second[0].line and between in ("and", "&", ",", "or", "+")
        return is_joined and one.value != other.value and (between != "," or other.points >= _ENOUGH)

    def _choices(self, parameter: Parameter) -> Iterator[Candidate]:
        spellings = {singular(squashed(word)): choice for word, choice in parameter.aliases.items()}
        spellings |= {singular(squashed(choice)): choice for choice in parameter.choices}
        for clause in self.clauses:
            words, at = clause.words, 0
            while at < len(words):
                runs = (words[at : at + size] for size in range(_LONGEST_CHOICE, 0, -1))
                run = next((run for run in runs if _spelling(run) in spellings and not run[-1].is_mark), [])
                before = [word.lower for word in words[max(at - 2, 0) : at]]
                is_ruled_out = "not" in before or (clause.negated and clause not in self.asking)
                is_small = (
                    len(run) == 1 and run[0].text in SMALL and (run[0].text != "on" or at < len(words) - 1)
                )
                if run and not is_ruled_out and not (is_small and at > 1 and run[0].text != "off"):
                    points, is_telling = (
                        _ENOUGH + (clause in self.asking),
                        not self.profile.is_a_place(parameter),
                    )
                    yield Candidate(
                        spellings[_spelling(run)], run, points, telling=is_telling and not is_small
                    )
                at += len(run) or 1

    def _matches(self, parameter: Parameter) -> Iterator[Candidate]:
        takes_words = any(map(parameter.accept, ("the", "please", "THE", "US", "us")))
        for clause in self.clauses:
            for at, word in enumerate(clause.words):
                value = None if word.is_mark else _accepted(parameter, word)
                if (
                    not value
                    or (at == 0 and clause.has_verb)
                    or (clause.negated and clause not in self.asking)
                ):
                    continue
                is_known = word.lower == (parameter.example or "").lower() or self._is_live(parameter, value)
                is_english = self._is_english(word) and not is_known
                if (
                    is_english
                    and not word.literal
                    and (self.profile.knows(word.lower) or word.lower in verbs.KNOWN)
                ):
                    continue
                points = 3 * is_known + self._by_place(parameter, clause, at) + word.literal
                if word.text.isdecimal():
                    points += 2 * (2 < len(word.text) >= len(parameter.example or "") - 1 and not takes_words)
                    points += 2 * (clause in self.asking and not takes_words)
                elif not takes_words:
                    points += _ENOUGH
                elif word.hint in {*OBJECTS, *VALUES, Hint.PLACE} and not is_known:
                    points -= 1
                elif not is_english:
                    points += 2
                else:
                    points += at > 0 and word.text.istitle()
                yield Candidate(
                    value, [word], points, is_english, is_known or not (takes_words or word.text.isdecimal())
                )

    def _by_place(self, parameter: Parameter, clause: Clause, at: int) -> float:
        """What the words around a candidate say for it."""
        said = [word.lower for word in clause.words]
        earlier = [word for word in said[:at] if word not in (":", "id", "number", "named", "called", "#")]
        before, after = (earlier or [""])[-1], [*said, ""][at + 1]
        cues = self.profile.cues[parameter.name]
        if before in ("not", "all", "every", "my") or (
            singular(after) in _UNITS and root(after) not in self.profile.own_words
        ):
            return -9
        stands_alone = not after or after in SMALL
        is_an_object = before in PREPOSITIONS or (at == 1 and clause.has_verb)
        if root(before) in cues and before not in SMALL and (at > 1 or not clause.has_verb):
            is_the_subject = at == 1 and after.endswith(("ed", "s"))
            return 3 if stands_alone or is_the_subject or not self._is_english(clause.words[at]) else 1
        if root(after) in cues - SMALL and before in DETERMINERS | PREPOSITIONS:
            return 2
        if clause in self.asking and (stands_alone or self.profile.knows(after)):
            return 1 + 2 * (after == "'s" or (is_an_object and stands_alone)) + (before in cues)
        # Else only a subject that "them" may mean counts. A word alone on its line may be a signature.
        is_referred_to = clause in self.asking or any(each.points_back for each in self.asking)
        return is_referred_to and bool((at == 0 and after) or after == "'s")

    def _is_live(self, parameter: Parameter, value: str) -> bool:
        """True if a step would then name a key or an object that exists."""
        live = [*(found.key for found in self.inventory.keys), *(f.prefix for f in self.inventory.families)]
        marker = f"{{{parameter.name}}}"
        for step in self.profile.runbook.steps:
            if step.args.get("name") == marker and any(o.name == value for o in self.inventory.objects):
                return True
            keys = step.args.get("keys")
            for key in map(
                str, keys if isinstance(keys, list) else [step.args.get("key", step.args.get("pattern"))]
            ):
                if marker in key and key.replace(marker, value).removesuffix("*") in live:
                    return True
        return False

    def _is_english(self, word: Word) -> bool:
        if word.lower in SMALL or self.profile.knows(word.lower):
            return not (word.text.isupper() and word.lower in ("us", "it", "in", "no", "at", "be"))
        starts = {word.lower, _PREFIX.sub("", word.lower)}
        stems = {start.removesuffix(ending) for start in starts for ending in _ENDINGS}
        forms = [word.lower, *(stem + e for stem in stems - {word.lower} for e in ("", "e") if len(stem) > 3)]
        return word.text.isalpha() and any(map(self.is_word, forms))


def _accepted(parameter: Parameter, word: Word) -> str | None:
    return next(filter(None, map(parameter.accept, (word.text, word.text.lower(), word.text.upper()))), None)


def _spelling(words: Sequence[Word]) -> str:
    return singular(squashed("".join(word.text for word in words)))
