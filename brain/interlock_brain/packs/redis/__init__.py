"""Redis: keys, patterns and instances."""

import re
from dataclasses import replace
from pathlib import Path

from interlock_brain.packs.redis import answers, commands, edits, flags
from interlock_brain.packs.redis.instances import Scope, located, scope_of
from interlock_brain.packs.redis.keys import Keys, keys_of, which_key
from interlock_brain.reading import Ask, Gap, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.asking import asks_of, unanswered
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.pack import Action, Located, Pack, Scene, task_of
from interlock_brain.understanding.places import combinations, places_in
from interlock_brain.understanding.slots import Slot, Slots
from interlock_brain.understanding.words import Hint, wordset
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.actions.redis import (
    BIGGEST,
    DELETE_KEYS,
    DELETE_MATCHING,
    EXPIRE,
    INSPECT,
    LIST_KEYS,
    REDIS_INFO,
    SLOWLOG,
    KeyDetails,
    KeyList,
    MemoryUse,
    RedisInfo,
    SlowLog,
)
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code

_KEYS = frozenset({Hint.KEY, Hint.PATTERN})
_LIKELY = 0.5  # a read with no target fits any question, so the tagger must have meant it
# The total is no answer to this, though the two questions share most of their words.
_WHAT_TAKES_MEMORY = re.compile(
    r"(?i)\b(what|which)('?s| is| keys?( are)?)? (us|eat|tak|hog|fill|consum)(es?|s|g?ing)? "
)
_ASKS: dict[Ask, str] = {
    "type": "type kind",
    "ttl": "ttl expire expires expiry expiration left",
    "length": "length many size big deep depth items llen long lengths backlog backed waiting pending empty",
    "value": "value content contain field stored inside hold enabled on off",
    "exists": "exist still",
    "memory": "memory full",
    "clients": "client connection",
    "count": "many count number",
    "version": "version",
}
_OF_AN_INSTANCE = wordset(
    "memory client connection key version uptime up eviction evicted hit miss used usage full"
)


def _tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    inventory = scene.inventory
    texts = [mark.text for mark in frame.marked(Role.PLACE)] + [str(frame.given.get("instance", ""))]
    made = []
    for places in combinations(places_in(filter(None, texts), inventory)):
        scope = scope_of(places, inventory)
        if not action.on:
            made.append(_about_the_instance(action, frame, scope, inventory))
        elif action in edits.ACTIONS:
            made += edits.tasks(action, frame, scope, scene)
        else:
            named = _keys(action, frame, scope.within(inventory), scene)
            made += [_task(action, frame, keys, scope, scene) for keys in named]
    return made


def _about_the_instance(action: Action, frame: Frame, scope: Scope, inventory: Inventory) -> Task:
    where = located(None, scope, inventory, is_write=False)
    if action.label == REDIS_INFO.name and _WHAT_TAKES_MEMORY.search(frame.text):
        return task_of(BIGGEST.name, frame, where)
    if action.label == REDIS_INFO.name:
        lacking = unanswered(frame, _OF_AN_INSTANCE)
    else:  # neither can be narrowed to some keys
        narrowing = (mark for mark in frame.marked(Role.TARGET) if mark.words[0].hint in _KEYS)
        lacking = next((mark.text for mark in narrowing if not mark.text.isalpha()), None)
        lacking = frame.text if frame.odds.get(action.label, 1) < _LIKELY else lacking
    return task_of(action.label, frame, where, asks=asks_of(frame, _ASKS), unanswered=lacking)


def _keys(action: Action, frame: Frame, live: Inventory, scene: Scene) -> list[Keys]:
    named = keys_of(frame, scene.passage.words, live)
    if action.label not in WRITES:
        named = flags.asked_about(frame, named, live) or _as_queues(frame, named, live)
    return named or [Keys("*", is_pattern=True) if action.label == LIST_KEYS.name else Keys()]


def _as_queues(frame: Frame, named: list[Keys], live: Inventory) -> list[Keys]:
    """ "How long are the queues?" asks about each of them, and not about a set that lists their names."""
    prefixes = {family.prefix for family in live.families if re.search(r"(?i)queues?:$", family.prefix)}
    is_vague = all(not keys.text or keys.text.isalpha() for keys in named)
    if is_vague and len(prefixes) == 1 and frame.has("queues") and "length" in asks_of(frame, _ASKS):
        return [Keys(f"{prefixes.pop()}*", is_pattern=True)]
    return named


def _task(action: Action, frame: Frame, keys: Keys, scope: Scope, scene: Scene) -> Task:
    is_write = action.label in WRITES
    if action.label == LIST_KEYS.name and len(keys.choices) == 1:  # a wider list still has the answer
        keys = Keys(keys.choices[0], is_pattern=keys.choices[0].endswith("*"))
    families = {choice.rpartition(":")[0] for choice in keys.choices}
    if not is_write and frame.has("many") and len(families) == 1 and all(families):  # a count of all that fit
        keys = Keys(f"{families.pop()}:*", is_pattern=True)
    where = located(keys if keys.text else None, scope, scene.inventory, is_write=is_write)
    if not keys.text and scope.instances:
        where = Located(gap=which_key(keys))
    elif keys.is_pattern and action.label == EXPIRE.name:
        question = f"I can set the TTL of one key, and {code(keys.text)} is a pattern. Which key do you mean?"
        where = Located(gap=Gap(argument="key", question=question))
    intent, args = action.label, dict(where.args)
    if not is_write:
        intent = (LIST_KEYS if keys.is_pattern else INSPECT).name
    elif keys.is_pattern and intent == DELETE_KEYS.name:
        intent = DELETE_MATCHING.name
    if keys.text and not (where.gap and where.gap.argument == "key"):
        one = "pattern" if keys.is_pattern else "key"
        args |= {"keys": [keys.text]} if intent == DELETE_KEYS.name else {one: keys.text}
    if intent == INSPECT.name and keys.field:
        args["field"] = keys.field
    where = replace(where, args=args, doubts=(*where.doubts, *filter(None, [keys.doubt])))
    lacking = next((mark.text for mark in frame.marked(Role.EXTRA)), None)
    if is_write:
        return task_of(intent, frame, where, action, unanswered=lacking, unsupported=_misread(frame))
    return task_of(intent, frame, where, action, asks=asks_of(frame, _ASKS), unanswered=lacking)


def _misread(frame: Frame) -> str | None:
    """Why the marks, taken at their word, would give another write than the one that is asked for."""
    if frame.has("pexpire", "expireat", "pexpireat"):
        return "I set a TTL only in seconds, as `EXPIRE` does."
    if re.search(r"\b(take|remove|drop) (the|its) (ttl|expiry) (off|from)\b", frame.text, re.I):
        return "I can set a key's TTL, and not take it away."
    if not frame.parsed and re.search(r":\S*\d (through|thru|to|\.\.\.?) \S+:\S*\d\b", frame.text, re.I):
        return "It gives a range of keys. Name each key, or give a pattern."
    return None


_DELETE = Action(
    DELETE_KEYS.name,
    "delete Redis keys",
    _KEYS,
    words=wordset("key prefix pattern cache delete flush purge clear rate limit"),
)

PACK = Pack(
    folder=Path(__file__).parent,
    actions=[
        _DELETE,
        Action(
            EXPIRE.name,
            "set a key's time to live",
            _KEYS,
            Slots((Slot("seconds", amounts.duration, "How long should the key live?"),)),
            wordset("ttl expiry expiration expire lifetime life time timeout key lifespan timer lease"),
        ),
        *(Action(read.name, on=_KEYS) for read in (LIST_KEYS, INSPECT)),
        *edits.ACTIONS,
        *(Action(read.name) for read in (REDIS_INFO, SLOWLOG, BIGGEST)),
    ],
    aliases={DELETE_MATCHING.name: _DELETE.label},
    tasks=_tasks,
    command=commands.parse,
    answers={
        KeyList: answers.key_list,
        KeyDetails: answers.key,
        RedisInfo: answers.info,
        SlowLog: answers.slow_log,
        MemoryUse: answers.memory_use,
    },
)
