"""The words of keys and texts, and the stretches of a text that may be keys as they stand."""

import re
from collections.abc import Iterator
from itertools import pairwise

WORD = re.compile(r"[^\W_]+")

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_QUOTED = [
    re.compile(pattern)
    for pattern in (
        r"`([^`\n]{1,500}+)`",
        r'"([^"\n]{1,500}+)"',
        r"(?<!\w)'([^'\n]{1,500}+)'",
        r"[“„]([^“„”\n]{1,500}+)[”“]",
        r"‘([^‘’\n]{1,500}+)’",
        r"\{\{([^{}\n]{1,500}+)\}\}",  # Jira
    )
]
_AROUND = "\"'`“”‘’()<>,;!?…"


def stem(word: str) -> str:
    """Not English, but the same for `cache`, `caches` and `cached`."""
    if len(word) < 4:
        return word
    word = word.removesuffix("d") if len(word) > 5 and word.endswith("ed") else word.removesuffix("s")
    return f"{word[:-2]}y" if word.endswith("ie") else word.removesuffix("e")


def words_of_key(key: bytes) -> set[str]:
    """`tokenCleanup` gives itself, `token` and `cleanup`."""
    # The numbers of an address are no words: they would make its neighbours match.
    text = _ADDRESS.sub(" ", key.decode(errors="replace"))
    return {stem(word) for word in WORD.findall(f"{text} {_HUMP.sub(' ', text)}".lower()) if len(word) > 1}


def words_of_name(name: str) -> set[str]:
    """Only its parts: `newCheckout` gives `new` and `checkout`."""
    return {*map(stem, WORD.findall(_HUMP.sub(" ", name).lower()))}


def words_of_text(text: str) -> set[str]:
    """Pairs too: "rate limit" for `ratelimit`."""
    in_order = WORD.findall(_HUMP.sub(" ", text).lower())
    whole = WORD.findall(text.lower())
    return {stem(word) for word in {*whole, *in_order, *map("".join, pairwise(in_order))}}


def tokens_of(text: str) -> list[str]:
    """Each stretch that could be a key, with and without the punctuation and markup around it."""
    tokens = dict.fromkeys(quoted for pattern in _QUOTED for quoted in pattern.findall(text))
    for raw in dict.fromkeys(text.split()):
        if len(raw) <= 1000:
            tokens[raw] = None
            if not raw.isalnum():
                tokens.update(dict.fromkeys(_unwrapped(raw)))
    return [token for token in tokens if token]


def _unwrapped(raw: str) -> Iterator[str]:
    # A key may itself start with `:` or `_`, and end with `:`, `]` or `)`. So each layer is tried.
    raw = raw.replace("\\_", "_")
    yield raw.rstrip(".,;!?…")
    yield raw.lstrip(_AROUND).rstrip("." + _AROUND)
    yield (bare := raw.lstrip(_AROUND).rstrip(".:" + _AROUND))
    yield bare.strip("*~" + _AROUND)
    yield (stripped := re.sub("['’]s$", "", bare.strip("*_~#[]{}|" + _AROUND)))
    yield from (part.strip(_AROUND) for part in re.split("[,=]", stripped))
