"""The one filter for a value with a name: a variable, a key of a ConfigMap, a flag.

It is stricter than `redact`, which must leave a log readable. Here a login or a random string is enough.
"""

import re

from interlock_executor.domain.redaction.names import is_about_a_secret, is_secret_name, telling
from interlock_executor.domain.redaction.text import redact
from interlock_executor.domain.redaction.values import REDACTED, looks_random

_LOGIN_NAME = re.compile(
    r"(?:(?<!PER_)USER(?:_?(?:NAME|ID))?|LOGIN|(?:^|_)(?:USR|DSN|BIND_?DN|HTPASSWD|NETRC|PGPASS|KUBECONFIG)"
    r"|(?:ACCESS_?KEY|CLIENT|ROLE)_?ID|ACCOUNT_SID|CONN(?:ECTION)?_?STR(?:ING)?|WEBHOOK(?:_UR[IL])?|JAAS_CONFIG)"
    r"S?(?:_\d+)?$"
)
_LOGIN_IN_URL = re.compile(r"://[^\s/@]{1,500}@")
_FIELD = re.compile(r"""(?<![\w./-])([\w.-]{1,100}+(?: (?i:id))?)["']? ?[:=] ?["']?(?=([^\s"',;&]{1,100}))""")
_SWITCH_OR_COUNT = re.compile(r"(?i)true|false|on|off|yes|no|(?:en|dis)abled|\d{1,3}(?:ms|[smhd%])?")
_WORD = re.compile(r"[A-Za-z0-9+_-]{10,200}")
_REFERENCE = re.compile(r"\$\([^()]{1,200}\)|\$\{[^{}]{1,200}\}")


def why_hidden(name: str, value: str | None) -> str | None:
    """Why this value may be neither shown nor set, as a phrase that does not repeat it. None if it may.

    With no value, only a name that always means a credential counts. A write must ask about the old value
    as well as the new one, since its preview shows both and its undo sets the old one.
    """
    if is_secret_name(name) or (value is not None and _suggests_a_credential(name, value)):
        return "its name suggests a credential or a login"
    if value is None:
        return None
    if _REFERENCE.search(value):
        return "its value refers to another"
    if _holds_a_credential(value):
        return "its value looks like a credential or a login"
    return None


def _suggests_a_credential(name: str, value: str) -> bool:
    if _SWITCH_OR_COUNT.fullmatch(value):
        return False  # SOCIAL_LOGIN=true
    # Each part of `a:b:c` is a name of its own.
    names = [_as_variable(part) for part in name.split(":")]
    return bool(_LOGIN_NAME.search(names[-1]) or telling(names[-1])) or any(
        is_secret_name(word) or is_secret_name(word.removesuffix("S"))
        for each in names
        if not is_about_a_secret(each)
        for word in (each, *each.split("_"))
    )


def _holds_a_credential(value: str) -> bool:
    return (
        REDACTED in value  # what is left of one, in a ticket's text
        or redact(value) != value
        or bool(_LOGIN_IN_URL.search(value))
        or any(looks_random(word) for word in _WORD.findall(value))
        or any(
            (is_secret_name(field) or _LOGIN_NAME.search(_as_variable(field)))
            and not _SWITCH_OR_COUNT.fullmatch(text)
            for field, text in _FIELD.findall(value)
        )
    )


def _as_variable(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name).upper().strip("_")
