"""Which keys a text may mean, worked out from a bounded summary of the key space."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse, islice

from interlock_executor.targets.redis.ids import KeysById
from interlock_executor.targets.redis.keys import key_bytes, key_text
from interlock_executor.targets.redis.spelling import WORD, stem, tokens_of, words_of_key, words_of_text

MAX_FAMILIES = 3000
MAX_CHILDREN = 100  # a prefix with more is followed by ids, such as user names
SMALL = 30  # keys of a family that are remembered one by one
MAX_WORDED = 300  # keys without a digit that are remembered in a larger family, such as locks and queues
MAX_ALL_WORDED = 10_000
SAMPLED = 200  # keys of one batch whose shape is looked at
MAX_MENTIONED = 30  # families, or remembered keys, for one text
MAX_LITERALS = 1000  # tokens of one text that are looked up

# A part of a prefix is a word, with perhaps one digit as in `v2`. More digits make it an id.
_PART = rb"[{\[]?[A-Za-z\x80-\xff]{1,40}+\d?[A-Za-z]{0,20}+[}\]]?[:./_|-]{1,2}+"
_LEAD = rb"(?::\d{1,3}:|[:/_])?"  # Django starts its keys with a version, as in `:1:`
_PREFIX = re.compile(rb"%s(?:%s){1,6}|" % (_LEAD, _PART))
_FIRST_PART = re.compile(_LEAD + _PART)
_PARTS = re.compile(_PART)
_DIGIT = re.compile(rb"\d")


def broad_prefix(key: bytes) -> bytes:
    """The first two parts of a key's prefix, as in `cache:views/`. Empty if it has none."""
    longest = _PREFIX.match(key)[0]  # type: ignore[index]  # it also matches nothing
    return longest[: max((part.end() for part in islice(_PARTS.finditer(longest), 2)), default=0)]


@dataclass
class Family:
    count: int = 0
    children: int = 0
    keys: list[bytes] = field(default_factory=list)  # of those with no longer prefix, the first few
    worded: list[bytes] = field(default_factory=list)  # likewise, of those without a digit

    def remembered(self) -> list[bytes]:
        if len(self.keys) <= SMALL:
            return self.keys
        return self.worded if len(self.worded) <= MAX_WORDED else []


@dataclass(frozen=True)
class Mentions:
    families: dict[bytes, int]  # with their counts, the best match first
    keys: list[bytes]  # guesses: most do not exist
    patterns: list[bytes]
    cut: bool


class Families:
    """Filled with `add`, then searched with `mentioned_in`."""

    def __init__(self) -> None:
        self._families: dict[bytes, Family] = {b"": Family()}
        self._by_id = KeysById()
        self._worded = 0
        self._by_word: tuple[dict[str, list[bytes]], dict[str, list[bytes]]] | None = None

    def add(self, keys: Iterable[bytes]) -> None:
        self._by_word, keys = None, list(keys)
        self._by_id.keep(keys)
        by_prefix: defaultdict[bytes, list[bytes]] = defaultdict(list)
        for key in keys:
            by_prefix[_PREFIX.match(key)[0]].append(key)  # type: ignore[index]  # it also matches nothing
        for longest, members in by_prefix.items():
            prefix = self._count(longest, len(members))
            self._remember(self._families[prefix], members)
            for key in members[: 1 + SAMPLED // len(by_prefix)]:
                self._by_id.learn(prefix, key)

    def _count(self, longest: bytes, keys: int) -> bytes:
        """Count keys in each family that they belong to, and give the narrowest that there is room for."""
        narrowest = b""
        for depth, part in enumerate(_PARTS.finditer(longest)):
            prefix, parent = longest[: part.end()], self._families[narrowest]
            if prefix not in self._families:
                if len(self._families) > MAX_FAMILIES or parent.children >= MAX_CHILDREN * (
                    1 if depth else 10
                ):
                    break
                parent.children += 1
                self._families[prefix] = Family()
            self._families[prefix].count += keys
            narrowest = prefix
        return narrowest

    def _remember(self, family: Family, members: list[bytes]) -> None:
        family.keys += [key for key in members[: SMALL + 1 - len(family.keys)] if len(key) <= 200]
        room = min(MAX_WORDED + 1 - len(family.worded), MAX_ALL_WORDED - self._worded)
        worded = [key for key in islice(filterfalse(_DIGIT.search, members), room) if len(key) <= 200]
        family.worded += worded
        self._worded += len(worded)

    def _indexes(self) -> tuple[dict[str, list[bytes]], dict[str, list[bytes]]]:
        if self._by_word is None:
            prefixes, keys = self._by_word = defaultdict(list), defaultdict(list)
            for prefix, family in self._families.items():
                # Not `lock:nightly-` or `session:u-`, which only look like families.
                incidental = prefix.endswith((b"-", b"_", b".")) and (
                    family.count == 1 or re.search(r"[\W_]\w.$", prefix.decode(errors="replace"))
                )
                for word in () if incidental else words_of_key(prefix):
                    prefixes[word].append(prefix)
                shared = words_of_key(self._shared(prefix))
                for key in family.remembered():
                    for word in words_of_key(key) - shared:
                        keys[word].append(key)
        return self._by_word

    def _shared(self, prefix: bytes) -> bytes:
        """The start that a family's keys have in common with others, whose words do not single one out."""
        if self._families[prefix].count > 1 and not prefix.endswith((b"-", b"_", b".")):
            return prefix
        starts = (prefix[: part.end()] for part in _PARTS.finditer(prefix))
        return max((start for start in starts if self._families[start].count > SMALL), key=len, default=b"")

    def named_like(self, words: set[str]) -> list[bytes]:
        """The remembered keys with one of these words in them, the shortest first."""
        keys = {key for family in self._families.values() for key in family.remembered()}
        return sorted((key for key in keys if words & words_of_key(key)), key=lambda key: (len(key), key))

    def holding(self, id_: bytes) -> list[bytes]:
        """Guesses at the keys with this id in them."""
        return [key for key in self._by_id.guesses([id_], set(), about_keys=False) if id_ in key]

    def mentioned_in(self, text: str) -> Mentions:
        words, tokens = words_of_text(text), tokens_of(text)
        prefixes, remembered = (_best(index, words) for index in self._indexes())
        literals, cut = self._literals(tokens)
        ids = [key_bytes(token) for token in tokens if len(token) <= 100 and _is_id(token)]
        plain = list(
            islice((token for token in tokens if re.fullmatch(r"[^\W\d]+([-.][^\W\d]+)*", token)), 40)
        )
        formed = [
            prefix + ending
            for rank, prefix in enumerate(prefixes[:6])
            for ending in (
                *ids[:20],
                *(map(key_bytes, plain) if rank < 2 and self._is_open_ended(prefix, words) else ()),
            )
        ]
        by_id = self._by_id.guesses(ids[:MAX_LITERALS], words, about_keys=bool(prefixes or remembered))
        families = self._typed_prefixes(tokens) | {p: self._families[p].count for p in prefixes}
        keys = list(dict.fromkeys([*literals, *formed, *remembered, *by_id]))
        return Mentions(families, keys, self._by_id.patterns(words), cut)

    def _literals(self, tokens: list[str]) -> tuple[list[bytes], bool]:
        """The tokens to look up as they are, and whether likely ones were left out."""
        literals = [key_bytes(token) for token in tokens]
        if len(literals) <= MAX_LITERALS:
            return literals, False
        likely = [key for key in literals if (p := _FIRST_PART.match(key)) and p[0] in self._families]
        chosen = [*likely, *literals[: MAX_LITERALS // 2], *literals[-MAX_LITERALS // 2 :]]
        return chosen[: 2 * MAX_LITERALS], len(likely) > MAX_LITERALS

    def _typed_prefixes(self, tokens: list[str]) -> dict[bytes, int]:
        """Those that the text spells out, as `cart:[eu]:` or `user:42:*`, with their counts."""
        typed = (token.removesuffix("*") for token in tokens if re.search(r".[:/|]\*?$|.[._-]\*$", token))
        counts = {
            prefix: self._families[prefix].count if prefix in self._families else self._by_id.count(prefix)
            for prefix in map(key_bytes, islice(typed, MAX_MENTIONED))
        }
        return {prefix: count for prefix, count in counts.items() if count}

    def _is_open_ended(self, prefix: bytes, words: set[str]) -> bool:
        """Whether the text names a large family, so that any other word could be one of its keys."""
        last = WORD.findall(key_text(prefix).lower())[-1:]
        return self._families[prefix].count > SMALL and any(stem(word) in words for word in last)


def _is_id(token: str) -> bool:
    return "@" in token or any(character.isdigit() for character in token)


def _best(index: dict[str, list[bytes]], words: set[str]) -> list[bytes]:
    """Those with the most of these words first; among equals, those with the rarest."""
    hits: Counter[bytes] = Counter()
    rarest: dict[bytes, int] = {}
    for word in sorted(words & index.keys(), key=lambda word: -len(index[word])):
        hits.update(index[word])
        rarest.update(dict.fromkeys(index[word], len(index[word])))
    return sorted(hits, key=lambda name: (-hits[name], rarest[name], len(name), name))[:MAX_MENTIONED]
