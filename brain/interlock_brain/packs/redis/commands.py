"""Parses a pasted Redis command. An option that is not understood stops the plan."""

import re
from dataclasses import replace

from interlock_brain.understanding.commands import command, not_understood
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.words import phrase, table, wordset
from interlock_contracts.actions.redis import (
    BIGGEST,
    DELETE_KEYS,
    EXPIRE,
    INSPECT,
    LIST_KEYS,
    REDIS_INFO,
    REMOVE_MEMBERS,
    SET_VALUE,
    SLOWLOG,
)

_INSPECTING = table(
    "get hget hgetall hkeys lrange smembers zrange = value; llen hlen scard zcard xlen strlen = length;"
    "pttl = ttl; type = type; exists = exists"
)
_OF_ONE_PART = wordset("hget hexists sismember zscore")
_EDITS = wordset("set hset hmset sadd hdel srem zrem")
_OTHER_WRITES = wordset("setex zadd hincrby lrem ltrim")
# A sentence may begin like a command and go on in words, which would pass for more members.
_PROSE = wordset(
    "and or but then from to in on of for if after before when once until at the not tonight tomorrow"
)
# What a shell or redis-cli would send as something else: a variable, an escape, a redirection.
_NOT_LITERAL = re.compile(r"\$[\w{(]|\\|^[<>()&|;]+$|^\{[^\"]*:[^\"]*\}$")


def parse(words: list[str]) -> Frame | None:
    is_cli = words[0].lower() == "redis-cli"
    words, host = words[is_cli:], ""
    while is_cli and words[1:] and words[0] in ("-h", "-c"):  # -c only follows a Cluster's redirections
        host, words = (words[1].partition(".")[0], words[2:]) if words[0] == "-h" else (host, words[1:])
    verb, *rest = words or [""]
    verb = verb.lower()
    if verb in ("keys", "--scan", "scan"):
        return _scan(verb, rest, host)
    if "|" in rest:
        return None
    if verb in ("del", "unlink") and rest:
        return command(DELETE_KEYS.name, rest, place=host)
    if verb == "expire" and len(rest) == 2 and rest[1].isdecimal() and len(rest[1]) < 10:
        return command(EXPIRE.name, rest[:1], {"seconds": int(rest[1])}, place=host)
    rest, named = _without_place(rest, least=3 if verb in ("hset", "hmset") else 2 if verb in _EDITS else 1)
    if host and named:
        return not_understood(named)
    if verb in _EDITS and rest:
        return _edit(verb, rest[0], rest[1:], host or named)
    if verb in _OTHER_WRITES:
        return not_understood(verb.upper())
    return _read(verb, rest, host or named)


def _without_place(words: list[str], least: int) -> tuple[list[str], str]:
    """Takes off a closing "in staging", if `least` arguments stand before it."""
    for at in range(least, len(words) - 1):
        place = re.fullmatch(r"(?:in|on) (?:the )?(\S+)(?: redis)?", " ".join(words[at:]))
        if place and re.fullmatch(r"[a-z][\w-]+", place[1]) and place[1] not in _PROSE:
            return words[:at], place[1]
    return words, ""


def _edit(verb: str, key: str, rest: list[str], place: str) -> Frame:
    fields, values = {"hset": (rest[::2], rest[1::2]), "hmset": (rest[::2], rest[1::2])}.get(
        verb, ([], rest) if verb in ("set", "sadd") else (rest, [])
    )
    if verb == "set" and [word.lower() for word in values[1:]] == ["keepttl"]:
        values = values[:1]
    names = fields or (values if verb == "sadd" else [])
    odd = [word for word in [key, *rest] if _NOT_LITERAL.search(word)] + [
        n for n in names if n.lower() in _PROSE
    ]
    odd += values[1:] if verb == "set" else rest[-1:] if verb in ("hset", "hmset") and len(rest) % 2 else []
    if odd or not rest:
        return not_understood(" ".join(odd) or verb.upper())
    label = SET_VALUE.name if values else REMOVE_MEMBERS.name
    frame = command(label, [key], {"type": "set"} if verb == "sadd" else {}, place=place)
    parts = [
        Mark(role, phrase(text)) for role, own in ((Role.FIELD, fields), (Role.VALUE, values)) for text in own
    ]
    return replace(frame, marks=[*frame.marks, *parts])


def _read(verb: str, rest: list[str], place: str) -> Frame | None:
    if verb in _OF_ONE_PART and len(rest) == 2:
        return command(INSPECT.name, rest[:1], {"field": rest[1]}, place=place)
    if verb in _INSPECTING and rest:
        return command(INSPECT.name, rest[:1], field=_INSPECTING[verb], place=place)
    if verb == "memory" and len(rest) == 2 and rest[0].lower() == "usage":
        return command(INSPECT.name, rest[1:], field="memory", place=place)
    if verb in ("info", "dbsize"):
        return command(REDIS_INFO.name, place=place)
    if verb == "slowlog":
        is_a_read = re.fullmatch(r"|len|get( -?\d+)?", " ".join(rest), re.I)
        return command(SLOWLOG.name, place=place) if is_a_read else not_understood(" ".join(rest))
    if verb in ("--bigkeys", "--memkeys") and not rest:
        return command(BIGGEST.name, place=place)
    return not_understood(verb) if verb.startswith("-") else None


def _pattern(verb: str, options: list[str]) -> str | None:
    """None unless the options are the pattern and nothing else."""
    match verb, options:
        case ("keys", [pattern]) | ("--scan", ["--pattern", pattern]):
            return pattern
        case "--scan", [option] if option.startswith("--pattern="):
            return option.partition("=")[2]
        case "scan", ["0", "match" | "MATCH", pattern, *_]:
            return pattern
    return None


def _scan(verb: str, rest: list[str], host: str) -> Frame:
    own, piped = (rest[: rest.index("|")], rest[rest.index("|") + 1 :]) if "|" in rest else (rest, [])
    pattern = _pattern(verb, own)
    if "xargs" not in piped:
        is_everything = own in ([], ["0"])
        return (
            command(LIST_KEYS.name, [pattern or "*"], place=host)
            if pattern or is_everything
            else not_understood(" ".join(own))
        )
    # Anything between the scan and the delete, such as a grep, narrows it.
    deleting = [word.lower() for word in piped if word not in ("-r", "-h", host)]
    if (
        deleting[:2] == ["xargs", "redis-cli"]
        and deleting[2:] in (["del"], ["unlink"])
        and pattern
        and verb != "scan"
    ):
        return command(DELETE_KEYS.name, [pattern], place=host)
    return not_understood(" ".join(piped))
