"""Answers about Redis."""

from interlock_brain.reading import Task
from interlock_brain.wording import bullets, cut, paragraphs, table, when
from interlock_contracts.actions.redis import KeyDetails, KeyList, MemoryUse, RedisInfo, SlowLog
from interlock_contracts.markdown import block, code, counted, duration

_EXAMPLES = 10  # keys shown to someone who only asked how many
_IN_A_SENTENCE = 80  # characters of a value
_MEMBERS = {"string": "byte", "hash": "field", "list": "item", "stream": "entry"}
_FACTS = {
    "memory": ("used_memory_human", "uses {} of memory"),
    "clients": ("connected_clients", "has {} clients connected"),
    "version": ("redis_version", "runs Redis {}"),
}


def key_list(task: Task, found: KeyList) -> str:
    where = f"{code(found.pattern)} in {code(found.instance)}"
    if not found.total and not found.cut:
        return f"No key matches {where}."
    # A list, as a table could not hold a key with a pipe verbatim.
    shown = found.keys[:_EXAMPLES] if "count" in task.asks else found.keys
    lengths = {
        each.key: counted(each.length, _MEMBERS.get(each.type, "member")) for each in found.collections
    }
    lead = f"{counted(found.total, 'key')} {'matches' if found.total == 1 else 'match'} {where}"
    if "length" in task.asks and found.collections and not found.cut:
        longest = sorted(found.collections, key=lambda each: -each.length)
        lead += f", with {counted(sum(each.length for each in longest), 'item')} in all"
        shown = [*dict.fromkeys([*(each.key for each in longest), *shown])]
    return paragraphs(
        f"{lead}.",
        bullets(f"{code(key)}: {lengths[key]}" if key in lengths else code(key) for key in shown),
        cut(len(shown), found.total, "key", "Narrow the pattern to see others.")
        or ("The scan was cut short, so there may be more." if found.cut else None),
    )


def expiry(key: KeyDetails) -> str:
    if key.ttl_seconds is None:
        return "has no TTL: it never expires"
    return f"expires in {duration(key.ttl_seconds)} (a TTL of {code(key.ttl_seconds)} seconds)"


def shape(key: KeyDetails) -> str:
    member = _MEMBERS.get(key.type or "", "member")
    return f"a {code(key.type)}" + ("" if key.length is None else f" of {counted(key.length, member)}")


def _part(key: KeyDetails, part: str) -> str:
    name = code(key.key)
    if not key.sample:
        return f"{name} has no {_MEMBERS.get(key.type or '', 'member')} {code(part)}."
    if key.type == "hash":
        return f"{code(part)} in {name} is {code(key.sample[0])}."
    return f"{code(part)} is in {name}" + (
        f", with the score {code(key.sample[0])}." if key.sample[0] else "."
    )


def key(task: Task, key: KeyDetails) -> str:
    name = code(key.key)
    if not key.exists:
        empty = ", so as a queue it holds 0 items" if "length" in task.asks else ""
        return f"There is no key {name} in {code(key.instance)}{empty}."
    if key.field:
        return f"{_part(key, key.field)} It is {shape(key)}, and {expiry(key)}."
    facts = {"type": f"is {shape(key)}", "ttl": expiry(key)}
    if key.memory_bytes is not None:
        facts["memory"] = f"takes {counted(key.memory_bytes, 'byte')} of memory"
    asked = {"type" if ask == "length" else ask for ask in task.asks}
    first, *rest = (facts[fact] for fact in sorted(facts, key=lambda fact: fact not in asked))
    lead = " ".join([f"{name} {first}.", *(f"It {fact}." for fact in rest)])
    if not key.sample or (task.asks and "value" not in task.asks):
        return lead
    if key.type == "string" and task.asks and len(key.sample[0]) <= _IN_A_SENTENCE:
        return f"{name} holds {code(key.sample[0])}. It is {shape(key)}, and {expiry(key)}."
    return paragraphs(lead, "It holds (cut short):" if key.cut else "It holds:", block("\n".join(key.sample)))


def info(task: Task, redis: RedisInfo) -> str:
    name = code(redis.instance)
    asked = [_FACTS[ask] for ask in task.asks if ask in _FACTS]
    lead = [f"{name} {says.format(code(redis.facts[fact]))}." for fact, says in asked if fact in redis.facts]
    lead.append(f"{name} holds {counted(redis.keys, 'key')}.")
    return paragraphs(" ".join(lead), table(["Field", "Value"], redis.facts.items()))


def slow_log(_: Task, log: SlowLog) -> str:
    if not log.commands:
        return f"The slow log of {code(log.instance)} is empty."
    rows = [(f"{c.microseconds / 1000:.1f} ms", c.command, c.key, when(c.at), c.client) for c in log.commands]
    took, command, key, *_rest = rows[0]
    return paragraphs(
        f"The slowest of the {counted(log.total, 'command')} in the slow log of {code(log.instance)} is "
        f"{code(command)}{f' on {code(key)}' if key else ''}, which took {took}.",
        table(["Took", "Command", "Key", "When", "Client"], rows),
        cut(len(rows), log.total, "command", "These are the slowest."),
    )


def memory_use(_: Task, use: MemoryUse) -> str:
    name = code(use.instance)
    if not use.keys:
        return f"I see no key in {name}."
    largest = use.keys[0]
    lead = f"The largest key in {name} is {code(largest.key)}, a {code(largest.type)}"
    lead += f" of {_size(largest.memory_bytes)}"
    if use.prefixes and (most := use.prefixes[0]).memory_bytes > largest.memory_bytes:
        lead += f", but the {most.count} keys under {code(most.prefix)} take more: {_size(most.memory_bytes)}"
    return paragraphs(
        f"{lead}. The {counted(use.measured, 'key')} that I measured take {_size(use.memory_bytes)}.",
        f"Those are not all its {use.total} keys, so a larger one may be among the rest."
        if use.cut
        else None,
        table(["Key", "Type", "Memory"], [(k.key, k.type, _size(k.memory_bytes)) for k in use.keys]),
        table(
            ["Prefix", "Keys", "Memory"], [(p.prefix, p.count, _size(p.memory_bytes)) for p in use.prefixes]
        ),
    )


def _size(size: int) -> str:
    units = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))
    return next((f"{size / one:.1f} {unit}" for unit, one in units if size >= one), counted(size, "byte"))
