"""What may be shown of a value. The filter for named values decides, in reads and previews alike."""

import re

from interlock_executor.domain.redaction import REDACTED, redact, why_hidden
from interlock_executor.targets.redis.keys import key_text

SHOWN = 500  # characters of a value or a key
FETCHED = 8192  # bytes of a value that are searched for credentials, so that the cut splits none

_BINARY = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]")  # such as a pickle, in which no credential is recognised
_DOCUMENT = re.compile(r"\s*[\[{<]|.{200}", re.S)
_OPAQUE = re.compile(r"(?=[^\s\d]{0,40}\d)(?!\d{4}-\d\d-\d\d)[\w+/=.~-]{16,}")


def _name(key: bytes, field: bytes | None) -> str:
    return key_text(key if field is None else b"%b:%b" % (key, field[:FETCHED]))


def why_not_shown(key: bytes, field: bytes | None, value: bytes) -> str | None:
    """Why this value is not shown whole, and so is never replaced."""
    text = value[:FETCHED].decode(errors="replace")
    if _BINARY.search(text[:SHOWN]):
        return "its value is binary data"
    if b"sess" in key.lower() and _OPAQUE.search(text):
        return "its value may give access to a session"
    return why_hidden(_name(key, field), text)


def shown(key: bytes, field: bytes | None, value: bytes) -> str:
    """A document, such as a job in JSON, loses only its credentials. Anything else is whole or hidden."""
    text = value[:FETCHED].decode(errors="replace")
    if _BINARY.search(text[:SHOWN]):
        return "(binary data)"
    if _DOCUMENT.match(text) and not why_hidden(_name(key, field), "text"):
        text = _OPAQUE.sub(REDACTED, redact(text)) if b"sess" in key.lower() else redact(text)
    elif why_not_shown(key, field, value):
        return REDACTED
    return text[:SHOWN] + "…" * (len(text) > SHOWN)


def shown_key(key: bytes) -> str:
    return key_text(key[:SHOWN]) + "…" * (len(key) > SHOWN)
