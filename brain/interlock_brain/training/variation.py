"""Varies each ticket in every pass, so that the tagger learns the wording and not one company's names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from interlock_brain.training.corpus import Example, companies
from interlock_brain.understanding.frames import HOLDS, Kind, Role
from interlock_brain.understanding.words import LAYOUT, Hint
from interlock_contracts.catalogue import WRITES
from interlock_contracts.environments import USUAL

_ENVIRONMENTS = ["prod", "production", "staging", "stg", *USUAL]


@dataclass(frozen=True)
class Token:
    text: str
    hint: Hint
    label: str | None
    role: Role | None  # None, here and above: not marked, so nothing is learned of it


class Variation:
    def __init__(self, random: Random) -> None:
        self._random = random
        names = {name for company in companies().values() for name in company.get("workloads", [])}
        self._everyday = sorted(name for name in names if name.isalpha())
        self._parts = {part for name in names for part in name.split("-") if len(part) > 3}

    def of(self, example: Example) -> list[Token]:
        roles: Sequence[Role | None] = example.roles or [None] * len(example.words)
        # Talk does not always mark the request that it holds back. The tagger is to find it all the same.
        is_held = example.kind in (Kind.TALK, Kind.TIMED)
        is_open = is_held and {*example.labels} <= {"", *HOLDS} and any(example.labels)
        tokens = [
            Token(word.lower, word.hint, label or (None if is_open else ""), None if is_open else role)
            for word, label, role in zip(example.words, example.labels, roles, strict=True)
        ]
        tokens = self._renamed(tokens)
        if not any(token.hint is Hint.PLACE for token in tokens) and self._chance(0.12):
            tokens = list(self._with_environment(tokens))
        if not is_held and self._chance(0.04):  # a signature, or the mail that it answers
            tokens += [Token("", hint, "", Role.NONE) for hint in (Hint.BREAK, Hint.QUOTED)]
        if self._chance(0.1):  # chat has no punctuation
            tokens = [token for token in tokens if token.text not in (".", ",", "?", "!")] or tokens
        return [self._blurred(token) for token in tokens]

    def _chance(self, odds: float) -> bool:
        return self._random.random() < odds

    def _renamed(self, tokens: list[Token]) -> list[Token]:
        """A workload gets a name that is an everyday word, or one that is not."""
        names = dict.fromkeys(t.text for t in tokens if t.hint is Hint.WORKLOAD)
        new = {
            name: self._random.choice(self._everyday) if self._chance(0.4) else "a-name"
            for name in names
            if self._chance(0.5 if name.isalpha() else 0.25)
        }
        return [replace(t, text=new.get(t.text, t.text)) if t.hint is Hint.WORKLOAD else t for t in tokens]

    def _with_environment(self, tokens: list[Token]) -> Iterator[Token]:
        """Many tickets come from a company that has none."""
        place = self._random.choice(_ENVIRONMENTS)
        for token, following in zip(tokens, [*tokens[1:], None], strict=True):
            yield token
            is_last = following is None or following.label != token.label
            if place and is_last and token.label in WRITES and token.hint is not Hint.COMMAND:
                yield Token(self._random.choice(["in", "on"]), Hint.NONE, token.label, Role.NONE)
                yield Token(place, Hint.PLACE, token.label, Role.PLACE)
                place = ""

    def _blurred(self, token: Token) -> Token:
        """Elsewhere an everyday word is a live name, a name is not live, and people mistype."""
        if token.hint in LAYOUT or token.hint is Hint.COMMAND:
            return token
        if token.hint is Hint.NONE and token.text in self._parts and self._chance(0.2):
            return replace(token, hint=self._random.choice([Hint.PART, Hint.PART, Hint.WORKLOAD, Hint.KEY]))
        if token.hint in (Hint.PART, Hint.CAPITALS, Hint.CONTAINER) and self._chance(0.25):
            return replace(token, hint=Hint.NONE)
        if token.hint in (Hint.WORKLOAD, Hint.JOB) and token.text != "a-name" and self._chance(0.08):
            text = self._mistyped(token.text) if self._chance(0.5) else token.text
            return replace(token, text=text, hint=Hint.NONE if text.isalpha() else Hint.NAME)
        if token.hint is Hint.NONE and self._chance(0.015):
            return replace(token, text=self._mistyped(token.text))
        return token

    def _mistyped(self, text: str) -> str:
        if len(text) < 5:
            return text
        at = self._random.randrange(1, len(text) - 1)
        return text[:at] + text[at + 1] + (text[at] if self._chance(0.5) else "") + text[at + 2 :]
