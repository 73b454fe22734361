"""Finds keys by an id anywhere in them: `cache:users/4217/profile` for "the profile of user 4217".

The names of a small instance are all kept, and searched. For a larger one, the id is put into sample keys.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from interlock_executor.targets.redis.spelling import words_of_key

MAX_NAME_BYTES = 2**20  # of the names that are kept: some 20,000
MAX_SHAPES = 2000
MAX_SHAPES_OF_FAMILY = 30
MAX_IDS = 20  # of one text
MAX_HITS = 300  # of one id in the kept names
MAX_GUESSES = 200  # from shapes, for one text
MAX_PATTERNS = 30
LONGEST_KEY = 300

_ID = re.compile(
    rb"(?P<mail>[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)+)"
    rb"|(?P<address>\d{1,3}(?:\.\d{1,3}){3})"
    rb"|(?P<uuid>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"
    rb"|(?P<hash>(?<![A-Za-z0-9])[0-9a-f]{16,}+)"
    rb"|(?P<number>\d++)"
)
_GLOB_SIGN = re.compile(rb"[*?\[\]\\]")


def _is_distinctive(id_: bytes) -> bool:
    """True if the id is long enough to match alone. Most tickets hold some short number."""
    return len(id_) >= (4 if id_.isdigit() else 6)


class KeysById:
    def __init__(self) -> None:
        self._names = bytearray(b"\n")  # one to a line
        self._has_all = True
        self._shapes: set[bytes] = set()
        self._patterns: dict[bytes, set[str]] = {}  # of shapes, with the words that follow the first id
        self._shapes_in: Counter[bytes] = Counter()
        # By the sort of id: what stands before and after one in a sample key, and that key's words.
        self._slots: defaultdict[str | None, list[tuple[bytes, bytes, set[str]]]] = defaultdict(list)

    def keep(self, keys: Sequence[bytes]) -> None:
        if len(self._names) >= MAX_NAME_BYTES:
            self._has_all = False
            return
        kept = [key + b"\n" for key in keys if len(key) <= LONGEST_KEY and b"\n" not in key]
        self._has_all &= len(kept) == len(keys)
        self._names += b"".join(kept)

    def learn(self, family: bytes, key: bytes) -> None:
        """Take the key as a sample, unless an earlier one differs from it only in its ids."""
        full = len(self._shapes) >= MAX_SHAPES or self._shapes_in[family] >= MAX_SHAPES_OF_FAMILY
        if full or len(key) > LONGEST_KEY:
            return
        shape = _ID.sub(lambda found: b" %d " % (found.lastindex or 0), key)
        if shape != key and shape not in self._shapes:
            self._shapes.add(shape)
            self._shapes_in[family] += 1
            words = words_of_key(shape)
            pattern = family + _ID.sub(b"*", key[len(family) :])
            if not _GLOB_SIGN.search(key) and (own := words_of_key(pattern.partition(b"*")[2])):
                self._patterns[pattern] = own
            for found in islice(_ID.finditer(key), 4):
                self._slots[found.lastgroup].append((key[: found.start()], key[found.end() :], words))

    def patterns(self, words: set[str]) -> list[bytes]:
        """The globs of the shapes that have one of these words after an id."""
        return sorted((each for each, own in self._patterns.items() if own & words), key=len)[:MAX_PATTERNS]

    def count(self, prefix: bytes) -> int:
        """How many keys start with it; 0 if that is not known."""
        return self._names.count(b"\n" + prefix) if self._has_all else 0

    def guesses(self, tokens: Sequence[bytes], words: set[str], *, about_keys: bool) -> list[bytes]:
        """The best first. `tokens` are those of a text that hold a digit or an `@`."""
        sorts = {found[0]: found.lastgroup for token in tokens for found in _ID.finditer(token)}
        usable = (id_ for id_ in dict.fromkeys([*sorts, *tokens]) if about_keys or _is_distinctive(id_))
        ids = sorted(usable, key=lambda id_: not _is_distinctive(id_))[:MAX_IDS]
        words = {word for word in words if not word.isdigit()}

        kept: dict[bytes, int] = {}
        formed: dict[bytes, int] = {}
        for id_ in ids:
            for key in self._holding(id_):
                if fit := len(words & words_of_key(key)) + _is_distinctive(id_):
                    kept[key] = kept.get(key, 0) + fit
            for before, after, its_words in self._slots.get(sorts.get(id_), ()):
                if fit := len(words & its_words) + (sorts[id_] != "number"):
                    formed[before + id_ + after] = fit
        return [*_best_first(kept)[:MAX_HITS], *_best_first(formed)[:MAX_GUESSES]]

    def _holding(self, id_: bytes) -> Iterator[bytes]:
        names = self._names
        if id_ not in names:
            return
        # A long number may be glued to a word, as in `user4217`.
        edge = rb"[0-9]" if id_.isdigit() and _is_distinctive(id_) else rb"[0-9A-Za-z]"
        alone = re.compile(rb"%s(?<!%s.{%d})(?!%s)" % (re.escape(id_), edge, len(id_), edge))
        for found in islice(alone.finditer(names), MAX_HITS):
            key = bytes(names[names.rfind(b"\n", 0, found.start()) + 1 : names.find(b"\n", found.end())])
            # Not a number that is only a part of an address or a hash.
            if not id_.isdigit() or any(each[0] == id_ for each in _ID.finditer(key)):
                yield key


def _best_first(fits: dict[bytes, int]) -> list[bytes]:
    return sorted(fits, key=lambda key: (-fits[key], len(key), key))
