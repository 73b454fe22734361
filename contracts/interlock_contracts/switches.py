"""The ways in which applications write "on" and "off"."""

_PAIRS = (
    ("1", "0"),
    ("true", "false"),
    ("on", "off"),
    ("yes", "no"),
    ("enabled", "disabled"),
    ("active", "inactive"),
    ("y", "n"),
    ("t", "f"),
)
_FORMS = {
    word.encode(): (on, off)
    for pair in _PAIRS
    for spell in (str.lower, str.title, str.upper)
    for quote in ("", '"')  # as JSON writes a string
    for on, off in [[f"{quote}{spell(word)}{quote}" for word in pair]]
    for word in (on, off)
}
LONGEST = max(map(len, _FORMS))


def form_of(value: bytes) -> tuple[str, str] | None:
    """How "on" and "off" are written where this value stands. None if it is no switch."""
    return _FORMS.get(value)
