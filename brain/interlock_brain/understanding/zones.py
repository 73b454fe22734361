"""The time zones that people name: "CET", "UTC+2", "Europe/Berlin", "Berlin time"."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from interlock_brain.understanding.words import table

_REGIONS = table("""
    utc gmt z zulu = UTC; cet cest = Europe/Berlin; eet eest = Europe/Athens; bst uk = Europe/London;
    et est edt eastern = America/New_York; ct cst cdt central = America/Chicago;
    mt mst mdt mountain = America/Denver; pt pst pdt pacific = America/Los_Angeles; ist = Asia/Kolkata;
    sgt = Asia/Singapore; jst = Asia/Tokyo; aest aedt = Australia/Sydney; nzst nzdt = Pacific/Auckland
""")
_SHARED = ("ist", "cst", "bst")  # by several regions
_OFFSET = r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?"
NAMED = re.compile(
    rf"\b(?:(?:utc|gmt) ?[+-][\d:]+|(?:{'|'.join(_REGIONS)})(?: time)?|[a-z]+/[a-z_/]+"
    r"|(?:(?:new|los|san|sao|hong) )?[a-z]+ time|local)(?![\w/])|(?<!\S)\+\d\d:?\d\d\b"
)


def zone(said: str, home: ZoneInfo) -> tzinfo | None:
    """`home` is the configured zone. It wins where it goes by the same abbreviation."""
    said = said.removesuffix(" time")
    if offset := re.fullmatch(_OFFSET, said):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if _REGIONS.get(said) == "UTC":
        return UTC
    if said in ("", "local") or said in _abbreviations(home):
        return home
    name = _REGIONS.get(said) or _by_place().get(said.replace(" ", "_"))
    return ZoneInfo(name) if name else None


def is_doubtful(said: str, moment: datetime, home: ZoneInfo) -> bool:
    """True for "CET" in summer, and for an abbreviation that another region has too."""
    is_seasonal = said in _REGIONS and re.fullmatch(r"\w+[sde]t", said)
    is_foreign = said in _SHARED and said not in _abbreviations(home)
    return bool(is_foreign or (is_seasonal and (moment.tzname() or "").lower() != said))


def _abbreviations(region: ZoneInfo) -> set[str]:
    return {(datetime(2030, month, 1, tzinfo=region).tzname() or "").lower() for month in (1, 7)}


@cache
def _by_place() -> dict[str, str]:
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc"))
    return {key.lower(): name for name in names for key in (name, name.rpartition("/")[2])}
