"""Tells a cache entry, which may be refreshed after a preview, from a key that may be a lock.

Redis does not know which is which. So a key must stay as previewed, unless it is plainly a cache entry.
"""

import hmac
import re
from hashlib import sha256
from typing import NamedTuple

from interlock_executor.targets.redis.live import MAX_SNAPSHOT, LiveKey
from interlock_executor.targets.redis.server import Keyspace

_LOCK_NAME = re.compile(
    rb"(?<![bcf])lock|mutex|(?<![a-z])(?:leases?|leader|election|owner|holder)(?![a-z])|semaphore", re.I
)
_LOCK_HUMP = re.compile(rb"Lock|Lease|Leader|Owner|Holder|(?:job|db|sync)lock")
_CACHE_NAME = re.compile(rb"cache|session|rate.?limit|throttle", re.I)
_LONGEST_HOLDER = 200  # bytes of a value that may say who holds a lock
_DATA = re.compile(rb"\A(?:[\[{<\x80]|-?\d{1,9}\.\d+\Z)")  # JSON, markup, a pickle, an amount
_HOLDER_FIELD = re.compile(rb"owner|holder|host|pid|worker|lock|acquired", re.I)
# These give a lock away wherever it is: applications take locks through their cache, too.
_HOLDER = rb"owner|holder|pid|locked_?(?:by|at)|acquired(?:_?at)?"
_HOLDER_NAME = re.compile(rb"%b|[0-9a-f-]{36}:\d+" % _HOLDER, re.I)  # or a client's id and its thread
_SAYS_HELD = re.compile(rb'\A(?:(?:locked|held|busy|running)\Z|\{[^{]*"(?:%b)" ?:)' % _HOLDER, re.I)
_LARGEST_LOCK = 1000  # bytes of memory
_COUNT = re.compile(rb"-?\d+")
_NO_HOLDER = re.compile(rb"[01]?|true|yes|on|ok|x|locked|held|busy|running", re.I)


class Mark(NamedTuple):
    """What a key must still be. It is stored with the action."""

    digest: str  # of its type and value; empty for a cache entry
    # If its value does not say who holds it, only a later expiry shows that it was taken again.
    latest_expiry: int | None = None


CACHE_ENTRY = Mark("")


def named_as_lock(key: bytes) -> bool:
    return bool(_LOCK_NAME.search(key) or _LOCK_HUMP.search(key))


def _is_cache_entry(found: LiveKey, start: bytes | None, fields: list[bytes]) -> bool:
    """`start` is that of a string, and `fields` those of a small hash."""
    if found.ttl_ms is None or named_as_lock(found.key) or any(map(_HOLDER_NAME.fullmatch, fields)):
        return False
    if start is not None and _SAYS_HELD.search(start):
        return False
    if _CACHE_NAME.search(found.key) or start is None or len(start) > _LONGEST_HOLDER:
        return True
    return bool(_DATA.search(start)) and not _HOLDER_FIELD.search(start)


async def marks(link: Keyspace, live: list[LiveKey], secret: bytes) -> dict[bytes, Mark]:
    strings = [found.key for found in live if found.type == "string"]
    replies = await link.ask(*(("GETRANGE", key, 0, _LONGEST_HOLDER) for key in strings), strict=False)
    starts = {key: reply or b"" for key, reply in zip(strings, replies, strict=True)}
    values = {key: start for key, start in starts.items() if len(start) <= _LONGEST_HOLDER}
    hashes = [f.key for f in live if f.type == "hash" and f.ttl_ms is not None and f.size <= _LARGEST_LOCK]
    fields = dict(zip(hashes, await link.ask(*(("HKEYS", key) for key in hashes), strict=False), strict=True))
    guarded = [f for f in live if not _is_cache_entry(f, starts.get(f.key), fields.get(f.key) or [])]
    room = MAX_SNAPSHOT
    to_dump = [
        found.key
        for found in sorted(guarded, key=lambda found: found.size)
        if found.key not in values and (room := room - found.size) >= 0
    ]
    values |= zip(to_dump, await link.ask(*(("DUMP", key) for key in to_dump)), strict=True)
    return {found.key: CACHE_ENTRY for found in live} | {
        found.key: _mark(found, values.get(found.key) or b"", secret) for found in guarded
    }


def _mark(found: LiveKey, value: bytes, secret: bytes) -> Mark:
    # A counter goes up under one expiry. A lock that holds a process id gets a new expiry with each holder.
    if found.expiry and _COUNT.fullmatch(value) and not named_as_lock(found.key):
        value = b"0"
    digest = hmac.digest(secret, b"%b %b" % (found.type.encode(), value), sha256).hex()[:16]
    return Mark(digest, found.expiry[1] if found.expiry and _NO_HOLDER.fullmatch(value) else None)


def unchanged(then: Mark, found: LiveKey, now: Mark) -> bool:
    if then == CACHE_ENTRY:
        return found.expiry is not None
    if then.latest_expiry is not None and (found.expiry is None or found.expiry[0] > then.latest_expiry):
        return False
    return now.digest == then.digest
