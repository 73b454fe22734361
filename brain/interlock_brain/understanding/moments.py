"""Parses the words of a time into what they say, and no more. One word that does not fit, and it is no time.

The grammar is here, because a date parser guesses where it is unsure. dateutil does the calendar.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser
from dateutil.relativedelta import relativedelta

from interlock_brain.understanding import amounts, zones
from interlock_brain.understanding.words import table
from interlock_contracts.values import Value


class Point(Value):
    """One moment, as far as the words give it."""

    days: list[date] = []  # several, if the words could mean any of them
    weekly: bool = False  # the day is a weekday's name, so an end may be in the week after
    part: str = ""  # of the day: am, pm or night
    hour: int | None = None
    minute: int = 0
    exact: bool = False  # the hour is on the 24-hour clock
    moment: datetime | None = None  # for "in ten minutes"


class Span(Value):
    now: bool = False  # it says that the start is now
    start: Point | None = None
    end: Point | None = None
    lasts: int | None = None  # seconds, in place of an end
    zone: str = ""  # as it was said
    rough: bool = False  # "around", "after", "a couple of"


_WEEKDAY = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_NTH = r"\d\d?(?:st|nd|rd|th)"
_COUNT = rf"(?:\d{{1,4}}(?:\.\d+)?|an?|and|of|quarter|{'|'.join(sorted(amounts.NUMBER_WORDS))})"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|fortnight)"
_DURATION = re.compile(rf"(?:(?:{_COUNT} ?){{1,5}}(?:more )?{_UNIT} ?){{1,3}}(?:and a half)?")
_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_PARTS = table("morning = am; afternoon evening = pm; tonight overnight = night")
_SPELLINGS = table("""
    tmrw tmr tomoz tomorow = tomorrow; tonite 2nite = tonight; till til untill = until; thru = through;
    like circa roughly approx approximately = about;
    midday = noon; @ = at; a.m = am; p.m = pm; oclock = o'clock; – — = -
""")
_ROUGHLY = re.compile(
    r"\b(around|about|between|or so|couple|after(?! tomorrow| \d+ ?[mhd])|not before)\b|ish\b"
)
_NOW = re.compile(r"(from |starting |as of )?(right )?(now|immediately|asap|right away|straight away)")
_PIECE = re.compile(
    rf"""(?:
        (?P<iso>\d{{4}}-\d\d-\d\d)
      | (?P<date>(?:{_NTH}|\d\d?)\ (?:of\ )?{_MONTH}(?:\ 20\d\d)?
                |{_MONTH}\ (?:the\ )?(?:{_NTH}|\d\d?(?!\ [ap]m))(?:\ 20\d\d)?|{_NTH})
      | (?P<numeric>\d\d?/\d\d?(?:/20\d\d)?|\d\d?\.\d\d?\.20\d\d)
      | (?P<weekday>(?:next\ )?{_WEEKDAY})
      | (?P<day>day\ after\ tomorrow|tomorrow|today)
      | (?P<hour>\d\d?)(?:[:.h](?P<minute>[0-5]\d)(?::00)?)?(?:\ ?(?P<suffix>am|pm|h|o'clock))?
      | (?P<named>noon|midnight)
      | (?P<part>morning|afternoon|evening|tonight|overnight|night|am|pm)
      | (?P<lead>at|from|starting|around|about|after|not\ before)
      | on|the|this|coming|of|in|as\ of|sharp|exactly|ish
    )(?:\ |$)""",
    re.X,
)
_SMALL_HOURS = 5  # until then, "tomorrow" and "tonight" may still count from the evening before


def spoken(text: str) -> str:
    """In lower case and one spelling, with a space between all that the grammar tells apart."""
    text = re.sub(r"[,()!?;]|[.:](?= |$)", " ", text.lower()).replace("’", "'")
    text = re.sub(r"(\d{4}-\d\d-\d\d)t(\d\d:\d\d(?::00)?)-(?=\d\d:?\d\d)", r"\1 \2 utc-", text)
    text = re.sub(r"(?<=\d{4}-\d\d-\d\d)t|(?<=:\d\d)(?=z\b|utc|\+)|(?<=\d)(?=ish|[ap]\.m)|(?<=@)", " ", text)
    text = re.sub(r"(?<![\w+-])(\d\d?(?:[:.]\d\d)?(?:[ap]m)?)[-–](?=\d\d?\b(?!-)|\d\d?[ap]m)", r"\1 - ", text)
    text = re.sub(r"\b(at|@) ([01]\d|2[0-3])([0-5]\d)\b(?!-)", r"at \2:\3", text).replace("~", " about ")
    text = re.sub(r"(?<=[a-z])-(?=one|five)|(?<=\w)-(?=hour|min|day)", " ", text)
    return " ".join(_SPELLINGS.get(word, word) for word in text.split())


def span_of(text: str, now: datetime, home: ZoneInfo, *, bare: bool = False) -> Span | None:
    """`text` is `spoken`. With `bare`, a number alone is an hour, as it is in an answer."""
    if text == "until further notice":
        return Span(now=True, rough=True)
    text = re.sub(r"(?<=\w)(?<=s)'? time$", "", text) if text.startswith("in ") else text
    named = {found[0] for found in zones.NAMED.finditer(text)}
    said = min(named, default="")
    if len(named) > 1 or not (region := zones.zone(said, home)):
        return None
    text = " ".join(zones.NAMED.sub(" ", text).split())
    local = now.astimezone(region)
    fields = next(filter(None, _readings(text.removesuffix(" or so"), local, bare)), None)
    return Span(**fields, zone=said, rough=bool(_ROUGHLY.search(text))) if fields else None


def seconds_of(text: str) -> int | None:
    found = len(text) < 50 and _DURATION.fullmatch(text) and amounts.duration(text)
    return found.value if found and isinstance(found.value, int) else None


def _readings(text: str, now: datetime, bare: bool) -> Iterator[dict[str, Any] | None]:
    """Each way to cut the words into a start and an end."""

    def begun(words: str, end: dict[str, Any], *, bare: bool = False) -> dict[str, Any] | None:
        start = _start(words.strip(), now, bare) if words.strip() else {}
        return None if start is None else start | end

    if re.fullmatch(r"for (the rest of )?(the day|today)( only)?|until (the )?end of (the )?day", text):
        yield {"end": Point(days=[now.date() + timedelta(days=1)])}
    if "for " in text:
        before, _, rest = text.rpartition("for ")
        words = (
            rest.removeprefix("the next ")
            .removeprefix("about ")
            .removeprefix("a period of ")
            .removesuffix(" only")
            .split()
        )
        words = (
            ["one", *words] if rest.startswith(("the next hour", "the next day", "the next week")) else words
        )
        for cut in range(len(words), 0, -1):
            if lasts := seconds_of(" ".join(words[:cut])):
                yield begun(" ".join([before.removesuffix("and "), *words[cut:]]), {"lasts": lasts})
    yield _start(text, now, bare)
    if re.search(r"\b(five|ten|twenty|quarter) to ", text):  # minutes to the hour, and no range
        return
    text = re.sub(r"\bbetween (.+) and ", r"from \1 to ", text)
    for joint in re.finditer(r"(?:^| )(?:and )?(?:up )?(until|through|to|-) ", text):
        before, after = text[: joint.start()], text[joint.end() :]
        if not (end := _point(after, now, bare=True)) or (joint[1] in ("to", "-") and not before):
            continue
        if joint[1] == "through" and end.hour is None:
            end = end.model_copy(update={"days": [day + timedelta(days=1) for day in end.days]})
        found = begun(before, {"end": end}, bare=True)
        start = found and found.get("start")
        day_is_last = end.days and re.match(r"\d\d?(:|h| ?[ap]m| on| to| this)|noon|midnight", after)
        if found and start and day_is_last and not start.days and start.hour is not None:
            # In "from 6pm to 9pm tomorrow", the day is that of the start too.
            found |= {"start": start.model_copy(update={"days": end.days, "part": start.part or end.part})}
            found |= {"end": end.model_copy(update={"days": []})}
        # "From 3 to 8" is more often about replicas.
        yield found if bare or not re.fullmatch(r"(from )?\d+ (to|-) \d+", text) else None


def _start(text: str, now: datetime, bare: bool) -> dict[str, Any] | None:
    if _NOW.fullmatch(text):
        return {"now": True}
    delay = re.fullmatch(r"(?:starting )?(?:in|after) (?:about |exactly )?(.+)|(.+) from now", text)
    if delay and (seconds := seconds_of(delay[1] or delay[2])):
        return {"start": Point(moment=now.astimezone(UTC) + timedelta(seconds=seconds))}
    point = _point(text.removeprefix("for "), now, bare=bare)
    return {"start": point} if point else None


def _point(text: str, now: datetime, *, bare: bool) -> Point | None:
    text = " ".join(str(_HOURS.index(word) + 1) if word in _HOURS else word for word in text.split())
    said: dict[str, Any] = {}
    at, led = 0, bare
    while at < len(text):
        if not (piece := _PIECE.match(text, at)):
            return None
        at = piece.end()
        is_a_clock = led or piece["minute"] or piece["suffix"] or text[at:].startswith("in the")
        if piece["hour"] and not is_a_clock:
            return None
        led = bool(piece["lead"])
        fields = _clock(piece) if piece["hour"] or piece["named"] else _day(piece, now)
        if fields is None:
            return None
        if "days" in said and "days" in fields:  # "Saturday 16 January" must be one day
            fields |= {"days": _agreeing(said, fields), "weekly": False}
        if fields.get("days") == [] or (said.keys() & fields.keys()) - {"days", "weekly"}:
            return None
        said |= fields
    return Point(**said) if said else None


def _agreeing(one: dict[str, Any], other: dict[str, Any]) -> list[date]:
    weekday, dated = (other, one) if other.get("weekly") else (one, other)
    if weekday.get("weekly"):
        return [day for day in dated["days"] if day.weekday() == weekday["days"][0].weekday()]
    return [day for day in one["days"] if day in other["days"]]


def _clock(piece: re.Match[str]) -> dict[str, Any] | None:
    if piece["named"]:
        return {"hour": 12 if piece["named"] == "noon" else 24, "exact": True}
    hour, minute, suffix = int(piece["hour"]), int(piece["minute"] or 0), piece["suffix"]
    if hour > 24 or (hour == 24 and minute) or (suffix in ("am", "pm") and not 1 <= hour <= 12):
        return None
    if suffix in ("am", "pm"):
        # People say 12am of either end of a day, as they do midnight.
        hour = 24 if (hour, minute, suffix) == (12, 0, "am") else hour % 12 + 12 * (suffix == "pm")
        return {"hour": hour, "minute": minute, "exact": True}
    exact = hour > 12 or piece["hour"][0] == "0" or (hour >= 10 and bool(piece["minute"] or suffix == "h"))
    return {"hour": hour, "minute": minute, "exact": exact}


def _day(piece: re.Match[str], now: datetime) -> dict[str, Any] | None:
    today, text = now.date(), piece[0].strip()
    todays = [today - timedelta(days=1), today] if now.hour < _SMALL_HOURS else [today]
    if piece["part"]:
        days = {"days": todays} if text == "tonight" else {}
        return {"part": _PARTS.get(text, text), **days}
    if piece["day"]:
        ahead = timedelta(days=1 if text == "tomorrow" else 2)
        return {"days": [today] if text == "today" else [day + ahead for day in todays]}
    if piece["weekday"]:
        weekday = parser.parserinfo().weekday(text.removeprefix("next ")[:3])
        coming = today + relativedelta(days=1, weekday=weekday)
        if not text.startswith("next"):
            return {"days": [today, coming] if weekday == today.weekday() else [coming], "weekly": True}
        is_this_week = coming.weekday() > today.weekday()
        return {"days": [coming, coming + timedelta(days=7)] if is_this_week else [coming], "weekly": True}
    if piece["iso"] or piece["date"] or piece["numeric"]:
        # Only in 03/04 is it unclear which number is the day.
        orders = (True, False) if "/" in text else ("." in text,)
        return {"days": sorted({day for dayfirst in orders for day in _dated(text, today, dayfirst)})}
    return {}


def _dated(text: str, today: date, dayfirst: bool) -> Iterator[date]:
    """The next such date. One that has just passed stays in the past, and is not put off for a year."""
    months = 1 if re.fullmatch(_NTH, text) else 12
    for ahead in (0, months):
        default = datetime(today.year, today.month, 1) + relativedelta(months=ahead)  # noqa: DTZ001
        with suppress(ValueError, OverflowError):
            day = parser.parse(text, default=default, dayfirst=dayfirst).date()
            if ahead or day > today - timedelta(days=2 if months == 1 else 30):
                yield day
                return
