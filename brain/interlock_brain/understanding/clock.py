"""Reads a phrase as a time, as of the moment at which its post arrived."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from interlock_brain.reading import When
from interlock_brain.understanding.moments import Span, span_of, spoken
from interlock_brain.understanding.windows import when_of
from interlock_contracts.messages import Post, Turn

_BEGINS = (
    r"(?:(?:planned|requested|scheduled?|implementation|maintenance|change) )?"
    r"(?:when|start|window|slot|date|time|scheduled?|run at)(?: time| date| window)?(?: (?:it|this|that))?"
    r"|(?:do|run) (?:it|this|that)|effective(?: date)?|with effect|valid|begins|not (?:now|yet)(?: but)?"
)
# These "until"s give a start.
_WAITS = r"(?:not|wait|hold(?: off| it)?) until|no (?:earlier|sooner) than"
_ENDS = r"end(?:s|ing)?(?: time| date)?"
_BACK = (
    r"(?:(?:(?:scale|put|set|bring|take|change|switch|turn|drop|go|roll) )?"
    r"(?:(?:it|them|that) )?back(?: down| up)?"
    r"|(?:revert|undo|restore)(?: (?:it|them|that))?)(?: again| automatically)?"
)
WAY_BACK = re.compile(
    rf"(?:(?P<start>.*?) )??(?:and )?(?:then )?{_BACK}(?: to (?P<value>\S+))?(?: (?P<end>.+))?"
)


@dataclass(frozen=True)
class Clock:
    """When a post arrived, and the configured zone."""

    now: datetime
    home: ZoneInfo

    @classmethod
    def of(cls, post: Post, turn: Turn) -> Self:
        return cls(post.at.replace(microsecond=0), ZoneInfo(turn.timezone))

    def span(self, text: str, *, bare: bool = False) -> Span | None:
        """Also with what people put before a time: a form's label, or "and back"."""
        text = spoken(text)
        if back := WAY_BACK.fullmatch(text):
            start = span_of(back["start"], self.now, self.home) if back["start"] else Span()
            if not back["end"]:  # "for an hour, and then back"
                return start if start and (start.end or start.lasts) else None
            end = span_of(back["end"], self.now, self.home)
            return merged([start, as_an_end(end, back["end"], self.now)]) if start and end else None
        text = re.sub(r"^wait (?:for )?(?=\S+ \S+$)(?!until)", "in ", text.removesuffix(" not now"))
        text = re.sub(rf"^(?:{_WAITS}) ", "at ", text)
        text = re.sub(rf"^(?:{_BEGINS}) ", "", re.sub(r"^(?:duration|a period of) (?:for )?", "for ", text))
        return span_of(re.sub(rf"^(?:{_ENDS}) ", "until ", text), self.now, self.home, bare=bare)

    def when(self, span: Span, words: str, doubts: Sequence[str] = ()) -> When:
        return when_of(span, words, self.now, self.home, [*doubts])


def as_an_end(span: Span, text: str, now: datetime) -> Span:
    """The time of a way back. "After two hours" counts from the write, and "in two hours" from now."""
    if span.start and span.start.moment and text.startswith("after"):
        return Span(lasts=round((span.start.moment - now).total_seconds()))
    is_a_point = span.start and not (span.end or span.lasts)
    return span.model_copy(update={"start": None, "end": span.start}) if is_a_point else span


def merged(spans: Sequence[Span | None]) -> Span | None:
    """One time from several that complete each other, such as a form's start and end. None if they differ."""
    fields: dict[str, object] = {}
    for span in spans:
        if span is None:
            return None
        for name in span.model_dump(exclude_defaults=True):
            old, new = fields.get(name), getattr(span, name)
            if name in ("start", "end") and isinstance(old, type(new)):
                given = new.model_dump(exclude_defaults=True)
                if any(given.get(key, v) != v for key, v in old.model_dump(exclude_defaults=True).items()):
                    return None
                new = old.model_copy(update=given)
            elif old not in (None, new):
                return None
            fields[name] = new
    whole = Span.model_validate(fields)
    return None if (whole.now and whole.start) or (whole.end and whole.lasts) else whole
