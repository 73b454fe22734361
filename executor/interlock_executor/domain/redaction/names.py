"""How much a name says about the value beside it."""

# A pattern reads best on one line.
# ruff: noqa: E501

import re
from enum import IntEnum
from functools import lru_cache


class Telling(IntEnum):
    NOTHING = 0
    HINT = 1  # `key`, `sig`, `session`: a credential only if the value looks random
    TOKEN = 2  # made by a machine, so a word or a small number beside it may well be something else
    PASSWORD = 3  # chosen by a person, so it can be anything


PASSWORD = r"pass(?:word|wd|phrase|code|wort)"
HINTS = ("pass", "pw", "psk", "secret", "token", "key", "cred", "auth", "cookie", "sess", "sid", "jwt", "sig", "otp", "cvv", "cvc", "srf", "dockerconfig", "pin", "code", "salt", "pepper", "bearer", "hmac", "pat", "mnemonic", "phrase", "assertion", "saml", "licen", "kennwort", "contrase", "senha", "seed")  # fmt: skip
_ANY_HINT = re.compile("|".join(HINTS))

_VARIANT = r"(?:_?(?:value|hash|digest|base|b64|base64|hex|old|new|prod|production|staging|live|test|dev|raw|plain|plaintext|text|string|str|data|bytes|enc|encrypted|confirm|confirmation|current|previous|primary|secondary|header|v?\d+))*$"
_PASSWORD = re.compile(
    rf"(?:{PASSWORD}s?|pass_(?:word|phrase)|kennwort|contraseña|senha|mot_de_passe|(?:require|store|key|db|ssh|bind|root|admin|user)pass|masterauth"
    r"|(?<!old)pwd|(?:root|bind)pw|mnemonic|(?:seed|recovery)_phrase|_pass|(?:^|_)(?:pw|psk|otp|totp|cvv|cvc|pin|(?:pin|otp|mfa|2fa|recovery|backup|verification)_code))"
    + _VARIANT
)
_TOKEN = re.compile(
    r"(?:(?:api|access|secret|private|priv|signing|encryption|account|licen[cs]e|master|client|auth|app|application|hmac|subscription|shared|admin|service|consumer|session|integration|storage|functions|unseal|deploy|write|jwt|aes)_?keys?"
    r"|secret|token|credentials?|authorization|cookie|dockerconfigjson|(?:^|_)(?:pass|auth|creds|jwt|csrf|xsrf|bearer|secret_id))"
    + _VARIANT
)
_HINT = re.compile(
    r"(?:key|sess(?:ion)?_?id|(?:^|_)(?:sig|signature|session|sess|sid|salt|pepper|hmac|pat|tokens|secrets|seed|assertion|saml_?response|licen[cs]e|authentication|code_verifier)|(?:auth|authorization|oauth|access|device|reset|invite)_code)"
    + _VARIANT
)
_NO_CREDENTIAL = re.compile(
    r"(?:(?:cache|partition|sort|range|hash|shard|foreign|idempotency|dedup|deduplication|object|s3|redis|lock|row|group|message|record|public|pub|host|topology|label|project|issue|translation|i18n|lookup|unique|index|flag|feature|map|config|metric|job|queue|publishable|site)_?key"
    r"|(?:page|next|continuation|continue|pagination|cursor|sync|resume|cancellation|max|min|num|per|eos|bos|pad|unexpected|fencing|idempotency|public_key)_?tokens?"
    r"|(?:pull|existing|tls|external|sealed)_?secrets?|(?:^|_)(?:has|is|use|show|require|requires|allow|enable|skip|automount)_\w+)$"
)
_TELLING_VARIABLE = re.compile(r"(?:^|_)(?:PASSWORD|SECRET|TOKEN|API_KEY)_|_KEY$")
_ABOUT_A_SECRET = re.compile(
    r"_(?:NAMES?|FILE|PATH|DIR|REF|URL|URI|HOST|PORT|TTL|SECONDS|MINUTES|HOURS|DAYS|MS|LENGTH|TYPE|ENABLED|REQUIRED|ID|ARN|ENDPOINT|ISSUER|AUDIENCE|ALGORITHM|POLICY|PROVIDER|BACKEND|STORE|MODE|HEADER|PREFIX|SIZE|LIMIT|COUNT|RATE|ROUNDS|VERSION|INTERVAL|TIMEOUT|LIFETIME|AGE|AT|IN|EXPIR[A-Z]+|NAMESPACE|REGION|SCOPES?|SOURCE|METHOD)$"
)
_USUALLY_PLAIN = re.compile(r"(?:PRIMARY|ROUTING)_KEY$")


@lru_cache(maxsize=4096)
def telling(name: str) -> Telling:
    name = name[-100:]
    if not _ANY_HINT.search(name.lower()):
        return Telling.NOTHING
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
    if _NO_CREDENTIAL.search(words):
        return Telling.NOTHING
    if _PASSWORD.search(words):
        return Telling.PASSWORD
    if _TOKEN.search(words):
        return Telling.TOKEN
    if _TELLING_VARIABLE.search(name) and not _ABOUT_A_SECRET.search(name):
        return Telling.HINT if _USUALLY_PLAIN.search(name) else Telling.TOKEN
    return Telling.HINT if _HINT.search(words) else Telling.NOTHING


def is_secret_name(name: str) -> bool:
    """True if a field, variable or flag of this name holds a credential, whatever its value looks like."""
    return telling(name) >= Telling.TOKEN or bool(
        re.search(r"(?i)(?:sess(?:ion)?.?id|(?<![a-z])sig(?:nature)?)$", name[-20:])
    )


def is_about_a_secret(variable: str) -> bool:
    """True for `TOKEN_TTL` or `MAX_TOKENS`, which only mention a credential's word."""
    return bool(_ABOUT_A_SECRET.search(variable) or _NO_CREDENTIAL.search(variable.lower()))
