"""From what the words of a time say to exact moments, or to the question that would settle them."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dateutil import tz

from interlock_brain.reading import TIME, Gap, When
from interlock_brain.understanding import zones
from interlock_brain.understanding.moments import Point, Span
from interlock_contracts.markdown import code, joined
from interlock_contracts.timing import exactly

Window = tuple[datetime | None, datetime | None]  # its start and its end, in UTC

_DAY = timedelta(days=1)
_NEARLY_A_DAY = timedelta(hours=18)  # an hour that is further off has only just passed
_LAST_OF_THE_NIGHT = 6


def when_of(span: Span, words: str, now: datetime, home: ZoneInfo, doubts: list[str]) -> When:
    found = windows(span, now, home)
    if len(found) != 1:
        gap = _question(span, words, found, now, home)
        return When(words=words, said=span.model_dump(mode="json"), gap=gap, doubts=doubts)
    [(start, end)] = found
    if _is_assumed(span, found[0], now, home):
        doubts = [*doubts, f"I took {code(words)} to mean {label(found[0], home)}."]
    said = span.model_dump(mode="json")
    if span.lasts and not start:
        return When(words=words, said=said, lasts=span.lasts, doubts=doubts)
    return When(words=words, said=said, run_at=start, revert_at=end, doubts=doubts)


def windows(span: Span, now: datetime, home: ZoneInfo) -> list[Window]:
    """All that the words could mean, and that is still to come."""
    region = zones.zone(span.zone, home) or home
    found: list[Window] = []
    for start in _moments(span.start, now, region) if span.start else [None]:
        if span.end:
            ends = _ends(span.end, start or now, region)
            # After a start, "to 9" is the next time that the clock shows 9.
            is_a_range = start and not (span.end.days or span.end.exact)
            found += [(start, end) for end in (ends[:1] if is_a_range else ends)]
        else:
            found.append((start, (start or now) + timedelta(seconds=span.lasts) if span.lasts else None))
    if span.start and span.end and span.end.exact and not (span.start.exact or span.end.days):
        # "From 6 to 9pm" does not begin in the morning.
        lengths = {window: window[1] - window[0] for window in found if window[0] and window[1]}
        found = [window for window in found if lengths[window] - min(lengths.values()) < timedelta(hours=2)]
    return found


def label(window: Window, home: ZoneInfo) -> str:
    start, end = (exactly(moment, home.key) if moment else "" for moment in window)
    return " ".join(filter(None, [start, end and f"until {end}"])) or "now"


def start_is_open(span: Span, now: datetime, home: ZoneInfo) -> bool:
    return bool(span.start and len(_moments(span.start, now, zones.zone(span.zone, home) or home)) != 1)


def _ends(end: Point, after: datetime, region: tzinfo) -> list[datetime]:
    if end.hour is None and not end.part:  # A day alone ends a write as that day begins.
        end = end.model_copy(update={"hour": 0, "exact": True})
    found = _moments(end, after, region)
    if end.weekly and not found:
        return _moments(end.model_copy(update={"days": [day + 7 * _DAY for day in end.days]}), after, region)
    return found


def _moments(point: Point, after: datetime, region: tzinfo) -> list[datetime]:
    if point.moment:
        return [point.moment] if point.moment > after else []
    today = after.astimezone(region).date()
    found: list[datetime] = []
    for hour in _hours(point):
        # Without a day, it is the next time that the clock shows this hour.
        for day in point.days or [today - _DAY, today, today + _DAY]:
            wall = _wall(day, hour, point.minute, region)
            # When the clocks change, an hour comes twice or not at all.
            twice = {tz.enfold(wall, fold).astimezone(UTC) for fold in (0, 1)}
            coming = [moment for moment in twice if moment > after]
            found += coming if tz.datetime_exists(wall) else []
            if coming and not point.days:
                break
    return sorted(set(found))


def _wall(day: date, hour: int, minute: int, region: tzinfo) -> datetime:
    return datetime.combine(day + _DAY * (hour // 24), time(hour % 24, minute), region)


def _hours(point: Point) -> list[int]:
    """Counted from the start of the point's day, so that 2 at night is 26."""
    if (hour := point.hour) is None:
        return []
    if point.part == "night":
        if hour <= _LAST_OF_THE_NIGHT and (point.exact or hour < _LAST_OF_THE_NIGHT):
            return [hour + 24]
        return [hour + 12] if hour <= 12 and (not point.exact or hour >= 10) else [hour] if hour > 16 else []
    if point.part == "pm":
        return [hour] if hour > 12 else [hour % 12 + 12] if not point.exact or hour >= 10 else []
    if point.part == "am":
        return [hour if point.exact else hour % 12] if hour <= 12 else []
    if hour == 24:
        return [0, 24]
    return [hour] if point.exact else [hour % 12, hour % 12 + 12]


def _is_assumed(span: Span, window: Window, now: datetime, home: ZoneInfo) -> bool:
    region = zones.zone(span.zone, home) or home
    start, end = window
    for point, moment, after in ((span.start, start, now), (span.end, end, start or now)):
        if point and moment and not point.moment:
            has_just_passed = not point.days and moment - after > _NEARLY_A_DAY
            if point.hour is None or has_just_passed:
                return True
            if zones.is_doubtful(span.zone, moment.astimezone(region), home):
                return True
    return span.rough


def _question(span: Span, words: str, found: list[Window], now: datetime, home: ZoneInfo) -> Gap:
    if found:
        choices = [label(window, home) for window in found]
        question = f"Which do you mean by {code(words)}: {joined([*map(code, choices)], 'or')}?"
        return Gap(argument=TIME, question=question, choices=choices)
    point, verb = (span.start, "start") if start_is_open(span, now, home) else (span.end, "end")
    if point and point.hour is None and not point.moment:
        question = f"At what time should it {verb}? {code(words)} gives none."
    else:
        question = f"{code(words)} has passed, or no clock shows it. When should it {verb}?"
    return Gap(argument=TIME, question=f"{question} It is now {exactly(now, home.key)}.")
