"""Finds the keys that a frame means: typed out, or described in words ("the session of u-7")."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise

from interlock_brain.reading import Gap
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.words import Hint, Word, singular, stem, wordset
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.markdown import code, listed

_PREFIXED = (
    r"(prefix(ed)?( with| by| is)?|(start|begin)\w* with|under( the)?):? ['\"]?{key}|{key}['\"]? prefix"
)
_STARTING_WITH = re.compile(
    r"(?i)\bkeys? (?:that |which )?(?:start|begin)\w* with ['\"`]?([\w:/.|-]*[\w:/|])"
)
_ONLY = re.compile(r"(?i)(?<!not )(?<!n't )\b(only|just) `?$")
_SEPARATORS = ":/._|-"
_MANY = wordset("all every everything everyone everybody entire whole keys entries any each cache caches")
_FILLERS = (_MANY - {"cache"}) | wordset("""
    the a an our my their that this those these of for in on from with to s key entry redis cached stale old
    stuck leftover bad current active existing data value record hash set list counter held stored belonging
    please pls now
""")
# These often describe keys without standing in them.
_VAGUE = wordset("cache user customer id login page partner client account store job bucket")
# A word for a sort of key, and the types that such a key has.
_SORTS = {
    "queue": ("list", "zset", "stream"),
    "set": ("set", "zset"),
    "hash": ("hash",),
    "list": ("list", "set", "zset"),
}
_OF_A_QUEUE = wordset("queue queued waiting pending backlog backed deep depth")
_ALL = wordset("all every everything")
_GLOB = re.compile(r"[*?]")


@dataclass(frozen=True)
class Keys:
    """A key or a pattern. With `choices`, the words fit several, or fit none well."""

    text: str = ""
    is_pattern: bool = False
    doubt: str = ""
    choices: tuple[str, ...] = ()
    field: str = ""  # the one that a question is about


def which_key(keys: Keys) -> Gap:
    question = f"Which key do you mean: {listed(keys.choices, 'or')}?" if keys.choices else ""
    question = question or "Which key do you mean? Give its name, or a pattern such as `prefix:*`."
    return Gap(argument="key", question=question, choices=[*keys.choices][:10])


def keys_of(frame: Frame, ticket: list[Word], inventory: Inventory) -> list[Keys]:
    """Keys that are typed out outrank words about them. `ticket` may say whose key "her session" is."""
    live = {found.key for found in inventory.keys}
    spelled, described = [], []
    for mark in frame.marked(Role.TARGET):
        shaped = [
            word for word in mark.words if word.hint in (Hint.KEY, Hint.PATTERN) and not word.text.isalpha()
        ]
        if not frame.parsed and _is_an_id(mark, live):
            described.append(mark.text)
        elif mark.text in live or (" " not in mark.text and _is_typed(mark)):
            spelled.append(mark.text)
        else:
            spelled += [word.text for word in shaped]
            described += [] if shaped else [mark.text]
    prefix = _STARTING_WITH.search(frame.words[0].line.text, frame.words[0].start)
    if (
        prefix
        and not spelled
        and len(described) == 1
        and described[0].endswith(prefix[1].rstrip(_SEPARATORS))
    ):
        return [_under(prefix[1], live | {family.prefix for family in inventory.families})]
    if spelled:
        return [_narrowed(_typed(text, frame, inventory), ticket) for text in spelled]
    found = _all_described(described, frame, ticket, inventory) if described else []
    is_settled = len(found) > 1 or any(keys.text and not keys.is_pattern for keys in found)
    if not (is_settled or frame.parsed) and (wider := _telling(frame, inventory)):
        # The tagger may have marked only a part of the description, or none of it.
        again = _all_described(wider, frame, ticket, inventory)
        # "All 500 prices" must not turn from a pattern into price 500.
        is_alike = not any(keys.text for keys in found) or all(keys.is_pattern for keys in again)
        found = again if not found or (is_alike and all(keys.text for keys in again)) else found
    return [each for keys in found for each in _through_an_index(_narrowed(keys, ticket), frame, inventory)]


def _narrowed(keys: Keys, ticket: list[Word]) -> Keys:
    """In "of `lock:*` delete only `lock:7`", the pattern only says where to look."""
    singled = [
        word.text
        for word in ticket
        if word.hint in (Hint.KEY, Hint.PATTERN) and _ONLY.search(word.line.text[: word.start][-20:])
    ]
    inside = [key for key in singled if keys.is_pattern and key != keys.text and fnmatchcase(key, keys.text)]
    doubt = f"I took this to be about only {listed(inside)}, and not all of {code(keys.text)}."
    return Keys(inside[0], bool(_GLOB.search(inside[0])), doubt) if len(inside) == 1 else keys


def _through_an_index(keys: Keys, frame: Frame, inventory: Inventory) -> list[Keys]:
    """A user's sessions are the keys that their index lists. Deleting the index would log nobody out."""
    sessions = [key for found in inventory.keys if found.key == keys.text for key in found.refers_to]
    if not sessions or frame.has("index", "set") or not all("session" in words_in(key) for key in sessions):
        return [keys]
    return [
        Keys(key, doubt=f"I took this to mean the sessions that {code(keys.text)} lists.") for key in sessions
    ]


def _all_described(texts: list[str], frame: Frame, ticket: list[Word], inventory: Inventory) -> list[Keys]:
    """The tagger may cut one description in two, and one may hold several ids: "prices of hotels 7 and 9"."""
    apart = [_described(text, frame, inventory) for text in texts]
    are_several = len(apart) > 1 and all(keys.text for keys in apart)
    if are_several and not any(keys.is_pattern for keys in apart):
        return apart
    words = " ".join(texts).split()
    ids = [word for word in words if re.search(r"\d", word)]
    rest = " ".join(word for word in words if word not in ids)
    by_id = [_described(f"{rest} {one}", frame, inventory) for one in ids]
    if len(by_id) > 1 and all(keys.text for keys in by_id):
        return by_id
    whole = _described(" ".join(words), frame, inventory)
    is_one_key = whole.text and not whole.is_pattern
    if are_several and not ids and not is_one_key:
        return apart
    return [whole if whole.text else _named_elsewhere(whole, " ".join(words), ticket, inventory)]


def _telling(frame: Frame, inventory: Inventory) -> list[str]:
    """The request from its first word that is marked as its target, or that stands in some live key."""
    names = [*(found.key for found in inventory.keys), *(family.prefix for family in inventory.families)]
    values = {word for mark in frame.marked(*AMOUNTS) for word in mark.words}
    words = [word for word in frame.words if word not in values]
    said = words_in(" ".join(word.text for word in words))
    fitting = {word for name in names for word in _fitting(said, name)} - _FILLERS
    marked = {word for mark in frame.marked(Role.TARGET) for word in mark.words}
    places = [at for at, word in enumerate(words) if {*words_in(word.text)} & fitting or word in marked]
    is_elsewhere = not marked <= {*words}
    return [" ".join(word.text for word in words[places[0] :])] if places and not is_elsewhere else []


def _named_elsewhere(unsure: Keys, text: str, ticket: list[Word], inventory: Inventory) -> Keys:
    """Of the keys that the words fit, the only one whose own last part stands in the ticket."""
    said = {part for word in ticket for part in words_in(word.text)}
    stems = tuple(choice.removesuffix("*") for choice in unsure.choices)
    keys = {found.key for found in inventory.keys if found.key.startswith(stems)}
    named = [key for key in keys if {*words_in(re.split(r"[:/|]", key)[-1])} - {*words_in(text)} <= said]
    named = [
        key
        for key in named
        if {*re.findall(r"\d{2,}", key)} <= said and {*words_in(key)} & said - {*words_in(text)}
    ]
    has_ids = {*re.findall(r"\d+", text)} - {digits for key in named for digits in re.findall(r"\d+", key)}
    if len(named) == 1 and not has_ids:
        return Keys(named[0], doubt=f"I took {code(text)} to mean {code(named[0])}.")
    return unsure


def _is_an_id(mark: Mark, live: set[str]) -> bool:
    """True for an address or a task's name, which looks like a key and is only a part of live ones."""
    inside = re.compile(rf"(?<![^\W_]){re.escape(mark.text)}($|[:/|])")
    is_plain = mark.text not in live and not re.search(r"[*:/|]", mark.text)
    return is_plain and any(inside.search(key, 1) for key in live)


def _is_typed(mark: Mark) -> bool:
    """A mail address on its own says whose key it is."""
    first = mark.words[0]
    return first.literal or (first.hint is not Hint.LINK and bool(re.search(r"[*:/|]|\w[._]\w", mark.text)))


def _typed(text: str, frame: Frame, inventory: Inventory) -> Keys:
    live = {found.key for found in inventory.keys}
    prefixes = {family.prefix for family in inventory.families}
    if text in live:
        return Keys(text)
    if " " in text and text.split()[0] in live:  # a key with a space, or a line of a log?
        return Keys(choices=(text.split()[0],))
    if frame.parsed or _GLOB.search(text):
        is_pattern = bool(_GLOB.search(text))
        # Redis's own DEL would take the wildcard as a letter.
        is_unlike = is_pattern and frame.words[0].hint is Hint.COMMAND and "xargs" not in frame.text
        return Keys(text, is_pattern, f"I took {code(text)} as a pattern." if is_unlike else "")
    if text.endswith(":") or re.search(_PREFIXED.format(key=re.escape(text)), frame.text, re.I):
        return _under(text, live | prefixes)
    if family := next((prefix for prefix in prefixes if text in (prefix, prefix.rstrip(":/._|"))), None):
        return Keys(_pattern(family), True, f"I took {code(text)} to mean every key under {code(family)}.")
    if alike := next((key for key in live if key.lower() == text.lower()), None):
        return Keys(alike, doubt=f"I took {code(text)} to mean {code(alike)}.")
    return Keys(text, bool(re.search(r"\[.+-.+\]", text)))


def _under(prefix: str, names: set[str]) -> Keys:
    """The keys under `user:41` are not those of user 417."""
    if prefix[-1] in _SEPARATORS:
        return Keys(_pattern(prefix), is_pattern=True)
    ends = {name[len(prefix) : len(prefix) + 1] for name in names if name.startswith(prefix)} & {*_SEPARATORS}
    pattern = _pattern(prefix + ends.pop() if len(ends) == 1 else prefix)
    return Keys(pattern, True, f"I took {code(prefix)} to mean {code(pattern)}.")


def _pattern(prefix: str) -> str:
    return re.sub(r"[\[\]*?]", r"\\\g<0>", prefix) + "*"


def words_in(text: str) -> list[str]:
    """An address stays whole, so that 10.0.0.7 is not found in 10.7.0.0."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    spaced = re.sub(r"^:\d:", "", spaced)  # a cache's version, which is nobody's id
    return [singular(part) for part in re.findall(r"\d+(?:\.\d+){3}|[^\W_]+", spaced.lower())]


def _fitting(said: list[str], name: str) -> set[str]:
    """The words that stand in a name. Two may stand as one ("rate limit"), and one as two."""
    own = words_in(name)
    forms = {*own, *map("".join, pairwise(own))}
    pairs = [pair for pair in pairwise(said) if "".join(pair) in forms]
    stems = {word for word in said for part in own if len(word) > 4 < len(part) and stem(word) == stem(part)}
    return {word for word in said if word in forms} | {word for pair in pairs for word in pair} | stems


def _described(text: str, frame: Frame, inventory: Inventory) -> Keys:
    """ "The celery queue" is the list `celery`, and not the results under `celery-task-meta-`."""
    *rest, last = text.lower().split() or [""]
    sort = "queue" if last not in _SORTS and singular(last) == last and frame.has(*_OF_A_QUEUE) else last
    if sort in _SORTS and (keys := [found for found in inventory.keys if found.type in _SORTS[sort]]):
        of_that_sort = inventory.model_copy(update={"keys": keys, "families": [], "shapes": []})
        for words in dict.fromkeys([text, " ".join(rest) if sort == last else text]):
            if (found := _best_fit(words, frame, of_that_sort)).text and _fits_a_name(words, found.text):
                return replace(found, doubt=f"I took {code(text)} to mean {code(found.text)}.")
    return _best_fit(text, frame, inventory)


def _fits_a_name(text: str, key: str) -> bool:
    """True if the words have the key's own name: any queue has "queue" in it, and that names none."""
    own = [part for part in words_in(key) if part not in _SORTS]
    return not own or bool(_fitting(words_in(text), key) - _SORTS.keys())


def _best_fit(text: str, frame: Frame, inventory: Inventory) -> Keys:
    everything = [word for word in words_in(text) if word not in ("s", "the")]
    said = [word for word in everything if word not in _FILLERS] or everything
    ids = {word for word in said if re.search(r"\d", word)}
    fit = partial(_fitting, everything)

    def score(name: str) -> tuple[int, int]:
        return len(fit(name) & {*said} - _VAGUE), len(fit(name))

    def best(names: set[str]) -> tuple[tuple[int, int], list[str]]:
        scores = {name: score(name) for name in names if ids <= fit(name)}
        top = max(scores.values(), default=(0, 0))
        return top, sorted(name for name in scores if scores[name] == top != (0, 0))

    key_score, keys = best({found.key for found in inventory.keys})
    family_score, families = best({family.prefix for family in inventory.families})
    # The widest prefix that has all the words: `price:`, and not `price:eu:` as well.
    families = [p for p in families if not any(p != other and p.startswith(other) for other in families)]
    is_many = frame.has(*_MANY) or any(singular(word) != word for word in text.lower().split()[-1:])
    is_many &= not re.search(r"\b(one|some|few|couple) of\b", frame.words[0].line.text, re.I)
    is_many &= not frame.has("her", "his")  # "her session from the cache" is not everyone's
    counts = {family.prefix: family.count for family in inventory.families}
    shape_score, shapes = best({shape.pattern for shape in inventory.shapes})
    if is_many and not ids and shape_score > family_score and shape_score >= key_score:
        chosen, is_sure = shapes, not {*said} - fit(shapes[0]) - _VAGUE
    elif families and (family_score > key_score or (family_score == key_score and is_many)):
        chosen = [_pattern(prefix) for prefix in families]
        # A word that fits nothing may be what singles one key out, so it must never mean them all.
        is_sure = not {*said} - fit(families[0]) - _VAGUE and (is_many or counts[families[0]] == 1)
    elif len(keys) > 1 and frame.has(*_ALL) and ids and ids <= fit(prefix := _shared_prefix(keys)):
        chosen, is_sure = [_pattern(prefix)], not {*said} - fit(prefix) - _VAGUE
    else:
        chosen = keys = _most_exact(keys)
        others = [*counts, *(shape.pattern for shape in inventory.shapes)]
        is_sure = bool(keys) and _singles_out(keys[0], said, fit(keys[0]), counts)
        if keys and ids and _is_a_neighbour(keys[0], everything, others):
            return Keys()
    if len(chosen) == 1 and is_sure:
        return Keys(chosen[0], chosen != keys, f"I took {code(text)} to mean {code(chosen[0])}.")
    return Keys(choices=tuple(chosen))


def _shared_prefix(keys: list[str]) -> str:
    starts = (keys[0][: sign.end()] for sign in re.finditer(r"[:/|]", keys[0]))
    return max((start for start in starts if all(key.startswith(start) for key in keys)), key=len, default="")


def _most_exact(keys: list[str]) -> list[str]:
    """Of keys that fit alike, one that the others only add to: `…/profile`, and not `…/profile/photo`."""
    own = {key: {*words_in(key)} for key in keys}
    return [key for key in keys if all(key == other or own[key] < own[other] for other in keys)] or keys


def _is_a_neighbour(key: str, said: list[str], others: list[str]) -> bool:
    """True if the key has the right id but is about something else, since the words fit other keys better.

    The profile of user 7 may have expired, and then `users/7/settings` is not it.
    """
    fitting = {word for word in _fitting(said, key) if word.isalpha()}
    if not {part for part in words_in(key) if part.isalpha()} - fitting - _FILLERS:
        return False
    rivals = ({word for word in _fitting(said, other) if word.isalpha()} for other in others)
    return any(
        rival > fitting or (rival - fitting - _VAGUE - _FILLERS and fitting <= _VAGUE) for rival in rivals
    )


def _singles_out(key: str, said: list[str], fitting: set[str], counts: dict[str, int]) -> bool:
    """Most of the words stand in the key, and one of them tells it from the rest of its family."""
    shared = max((p for p, count in counts.items() if key.startswith(p) and count > 1), key=len, default="")
    telling = [word for word in said if word not in _VAGUE] or said
    is_told = not shared or bool(fitting - _fitting(said, shared))
    is_told &= not all(word.isdecimal() and len(word) < 4 for word in fitting)  # any text has a small number
    return is_told and 2 * len(fitting & {*telling}) >= len(telling)
