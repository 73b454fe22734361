"""Gives each value of a frame to an argument: by the value's type, then by the words beside it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from interlock_brain.reading import Gap, Relative
from interlock_brain.understanding import amounts
from interlock_brain.understanding.amounts import Amount, SlotType
from interlock_brain.understanding.frames import AMOUNTS, Frame, Mark, Role
from interlock_brain.understanding.words import VALUES, Hint, Word, parts, phrase, singular, typed
from interlock_contracts.markdown import code
from interlock_contracts.values import JsonObject

_MORE = re.compile(r"\b(add|adding|(?<!for )another|extra|additional) $|\+$|\badd \w+ [^.,]+ and $")
_LESS = re.compile(r"\b(remove|subtract|shed|take away) $")
_DIRECTION = re.compile(
    r"(?<![\w-])(?:((?<!set )(?<!spin )up|increase|raise|grow|boost|extend|bump)"
    r"|(down|reduce|decrease|lower(?! bound| limit)|cut|shrink|drop|trim|shorten))(?![\w-])"
)
_OLD = re.compile(r"(current|bad|old|broken|from)( \w+){0,2} ?[:=] *", re.I)
_NEW = re.compile(r"(target|new|desired|requested|wanted|min\w*|max\w*|memory|cpu)( \w+){0,2} ?[:=] *", re.I)
_TAKEN_BACK = re.compile(r"\b(back out( (?!to )\S+)?|roll back|revert|undo) $", re.I)
_SEPARATORS = (",", ";", "and", "/", "&", ".", "with")


@dataclass(frozen=True)
class Slot:
    argument: str
    type: SlotType
    question: str = ""  # asked if no value is given; without one, the argument may be left out
    facets: tuple[str, ...] = ()  # what tells it from its siblings, such as ("memory", "limit")
    usual: bool = True  # False: it is never meant unless its facets are said


@dataclass
class Filled:
    args: JsonObject = field(default_factory=dict)
    relative: list[Relative] = field(default_factory=list)
    directions: dict[str, int] = field(default_factory=dict)
    gap: Gap | None = None
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Slots:
    slots: tuple[Slot, ...] = ()
    facets: Mapping[str, str] = field(default_factory=dict)  # by the words that say them

    def fill(self, frame: Frame) -> Filled:
        own = {slot.argument for slot in self.slots}
        filled = Filled(
            {name: value for name, value in frame.given.items() if name in own}, [*frame.relative]
        )
        values = list(self._values(frame)) if self.slots else []
        said = self._said(frame, values) if values else []
        new: dict[str, object] = {}
        for place, (value, facets) in enumerate(zip(values, said, strict=True)):
            fitting = [slot for slot in self.slots if self._fits(slot, facets) and _parsed(slot, value)]
            if not facets and len(values) == len(fitting) > 1:
                fitting = [fitting[place]]  # "between 2 and 8"
            chosen = self._chosen(fitting, facets, frame)
            if not chosen:
                filled.gap = self._gap(facets, f"I could not use {code(value.text)}. ")
            for slot in chosen:
                parsed = _parsed(slot, value)
                if new.setdefault(slot.argument, parsed) != parsed:
                    filled.gap = self._gap({*slot.facets}, "This gives more than one value. ")
                _put(filled, slot, value, guessed=not facets.issuperset(slot.facets[1:]))
        if len(values) == 1 and not frame.parsed:
            lead = typed([word for word in frame.words if word.at < values[0].words[0].at]).lower()
            filled.directions = {
                name: way for name in new if name in filled.args and (way := _direction(lead))
            }
        if not (values or filled.args or filled.relative) and any(slot.question for slot in self.slots):
            filled.gap = self._gap({facet for _, facet in self._keywords(frame)})
        return filled

    def _values(self, frame: Frame) -> Iterator[Mark]:
        marks = [_with_unit(mark, frame) for mark in map(_as_labelled, frame.marks) if mark.role in AMOUNTS]
        taken = {word for mark in frame.marks for word in mark.words}
        spare = [word for word in frame.words if word not in taken and _is_a_number(word)]
        if not marks and len(spare) == 1 and any(slot.question for slot in self.slots):
            marks = [_with_unit(Mark(Role.VALUE, spare), frame)]
        marks = [mark for mark in marks if not any(mark.words[0] in other.words[1:] for other in marks)]
        marks = [_directed(mark) for mark in marks if not self._is_old(mark, marks, frame)]
        marks = [mark for mark in marks if _has_digits(mark) or self._is_usable(mark)] or marks
        for is_better in (self._is_usable, _has_digits, lambda mark: mark.role is Role.VALUE):
            # "Double it, to 8" and "add two, to 6" say one thing twice.
            marks = [*filter(is_better, marks)] or marks if len(self.slots) == 1 else marks
        for mark in marks:
            if len(self.slots) > 1 and (span := re.fullmatch(r"(\d+) ?(?:-|\.\.|to|/) ?(\d+)", mark.text)):
                yield from (Mark(mark.role, phrase(end)) for end in span.groups())
            else:
                yield mark

    def _is_usable(self, mark: Mark) -> bool:
        return any(_parsed(slot, mark) for slot in self.slots)

    def _is_old(self, mark: Mark, marks: list[Mark], frame: Frame) -> bool:
        """The first of "from 2 to 4" and of "2 -> 4", unless the two are a range that no word tells apart."""
        line, end = mark.words[-1].line, mark.words[-1].end
        between = (line.text[end : m.words[0].start].strip() for m in marks if m.words[0].line is line)
        is_range = len(self.slots) == 2 and not self._keywords(frame)
        moves_on = any(re.fullmatch(r"([a-z]+ )?(to|-+>|=>)", text.lower()) for text in between)
        is_taken_back = self.slots[0].type is amounts.version and _TAKEN_BACK.search(_before(mark))
        return bool(is_labelled_old(mark) or is_taken_back or (moves_on and not is_range))

    def _keywords(self, frame: Frame) -> list[tuple[Word, str]]:
        """The words that say a facet. Where the tagger marked such words, the unmarked ones are prose."""
        fields = [word for mark in frame.marked(Role.FIELD) for word in mark.words]
        others = {word for mark in frame.marks for word in mark.words if mark.role not in AMOUNTS}

        def among(words: list[Word]) -> list[tuple[Word, str]]:
            named = ((word, singular(part)) for word in words for part in [word.lower, *parts(word.text)])
            return [(word, self.facets[part]) for word, part in named if part in self.facets]

        marked = among(fields)
        labels = {word for word in frame.words if word.start == 0 and word.line.text[word.end :][:1] == ":"}
        rest = among([word for word in frame.words if word not in others and not (marked and word in labels)])
        groups = {self._group(facet) for _, facet in marked}
        is_enough = len(frame.marked(*AMOUNTS)) <= len({facet for _, facet in marked}) - len(groups) + 1
        rest = [(word, facet) for word, facet in rest if not (is_enough and self._group(facet) in groups)]
        return sorted(marked + rest, key=lambda pair: pair[0].at)

    def _group(self, facet: str) -> int:
        return next(slot.facets.index(facet) for slot in self.slots if facet in slot.facets)

    def _said(self, frame: Frame, values: list[Mark]) -> list[set[str]]:
        """For each value, the facets said beside it, else those said last: "limits 1Gi and 500m"."""
        keywords = self._keywords(frame)
        if len(values) == 1:
            return [{facet for _, facet in keywords}]
        places = [value.words[0].at for value in values]
        leads = bool(keywords) and keywords[0][0].at < places[0]
        edges = [-1, *(_edge(frame, left, right, leads) for left, right in pairwise(values)), 10**9]
        said: list[set[str]] = [set() for _ in values]
        for group in range(len(self.slots[0].facets)):
            own = [(word.at, facet) for word, facet in keywords if self._group(facet) == group]
            beside = [{facet for at, facet in own if start < at <= end} for start, end in pairwise(edges)]
            carried: set[str] = set()
            order = range(len(values))
            for at in order if own and own[0][0] < places[0] else reversed(order):
                fitting = [slot for slot in self.slots if _parsed(slot, values[at])]
                carried = beside[at] or {f for f in carried if any(f in slot.facets for slot in fitting)}
                said[at] |= carried
        return said

    def _fits(self, slot: Slot, facets: set[str]) -> bool:
        said = {self._group(facet) for facet in facets}
        return all(facet in facets for group, facet in enumerate(slot.facets) if group in said)

    def _chosen(self, fitting: list[Slot], facets: set[str], frame: Frame) -> list[Slot]:
        """Several, if all their facets were said: "request and limit to 1Gi"."""
        if len(fitting) < 2:
            return fitting
        open_groups = {*range(len(fitting[0].facets))} - {self._group(facet) for facet in facets}
        if not open_groups or len({tuple(slot.facets[g] for g in open_groups) for slot in fitting}) == 1:
            return fitting
        earlier = {*frame.given, *(relative.argument for relative in frame.relative), frame.answers}
        return [slot for slot in fitting if slot.argument in earlier] or [s for s in fitting if s.usual][:1]

    def _gap(self, facets: set[str], lead: str = "") -> Gap:
        slot, *others = [slot for slot in self.slots if self._fits(slot, facets)] or self.slots
        # A bare answer goes to the argument that was asked for, so an open choice must name none.
        argument = slot.argument if slot.usual or not others else "value"
        question = lead + (slot.question or f"Which {slot.argument}?")
        return Gap(argument=argument, question=question, has_value=bool(lead))


def is_labelled_old(mark: Mark) -> bool:
    """True for the value of a form's field such as "Current replicas" or "Bad version"."""
    return bool(_OLD.fullmatch(_before(mark)))


def _as_labelled(mark: Mark) -> Mark:
    """A form's "Target version" or "Minimum" is the new value, though the tagger took it for the old."""
    last = mark.words[-1]
    is_alone = last.hint in VALUES and not last.line.text[last.end :].strip(" .,")
    is_new = mark.role is Role.OLD and is_alone and _NEW.fullmatch(_before(mark))
    return Mark(Role.VALUE, mark.words) if is_new else mark


def _before(mark: Mark) -> str:
    return mark.words[0].line.text[: mark.words[0].start]


def _is_a_number(word: Word) -> bool:
    if word.lower == "one":  # mostly a pronoun: "the agreed one"
        return bool(re.search(r"\b(to|at|on|with|just|only) $", word.line.text[: word.start], re.I))
    return word.hint in VALUES or (word.hint is Hint.NONE and word.lower in amounts.NUMBER_WORDS)


def _has_digits(mark: Mark) -> bool:
    return any(map(str.isdigit, mark.text))


def _with_unit(mark: Mark, frame: Frame) -> Mark:
    """The tagger may leave out the unit of "2 GB" or of "half an hour"."""
    last = mark.words[-1]
    after = [word for word in frame.words if last.at < word.at <= last.at + 2 and word.line is last.line]
    after = after if after and after[0].lower in ("a", "an") else after[:1]
    return Mark(mark.role, [*mark.words, *after]) if after and after[-1].lower in amounts.UNITS else mark


def _directed(mark: Mark) -> Mark:
    """Taking "two more" for two would be a bad mistake, so these words outrank the tagger."""
    line = mark.words[0].line.text.lower()
    before, after = line[: mark.words[0].start], line[mark.words[0].start :]
    if re.search(r"\bto -?$", before) and re.match(r"-\d", after):
        return Mark(Role.OLD, mark.words)
    if re.match(r"an? (lot|few|bit|little|bunch)\b", after):
        return Mark(Role.OLD, mark.words)
    if before.endswith("all but "):
        return Mark(Role.VALUE, mark.words)
    if _LESS.search(before) or re.match(r"\S+ (\w+ )?(fewer|less)\b", after):
        return Mark(Role.LESS, mark.words)
    if _MORE.search(before) or re.match(r"\S+ (more|extra|additional)\b", after):
        return mark if mark.role is Role.LESS else Mark(Role.MORE, mark.words)
    if re.search(r"\bby $", before) and (mark.role is Role.VALUE or _direction(before)):
        return Mark(Role.LESS if _direction(before) < 0 else Role.MORE, mark.words)
    if mark.role is Role.MORE and re.search(r"\bmore \w+[,:] $|\bso $", before):  # "more memory, 4Gi"
        return Mark(Role.VALUE, mark.words)
    return mark


def _direction(text: str) -> int:
    """1 or -1 by the last word of the last clause that says up or down, else 0."""
    said = _DIRECTION.findall(re.split(r"[,;.!?] ", text)[-1])
    return 0 if not said else 1 if said[-1][0] else -1


def _edge(frame: Frame, left: Mark, right: Mark, leads: bool) -> int:
    """Where the words about one value end, and those about the next begin."""
    start, end = left.words[-1].at, right.words[0].at
    between = (word for word in frame.words if start < word.at < end)
    first = next((word.at for word in between if word.lower in _SEPARATORS or word.hint is Hint.BREAK), None)
    return first or (start if leads else end - 1)


def _parsed(slot: Slot, value: Mark) -> Amount | Relative | None:
    if value.role is Role.OLD:
        return None
    sign = {"+": 1, "-": -1}.get(value.text[:1]) or {Role.MORE: 1, Role.LESS: -1}.get(value.role, 0)
    if slot.type not in (amounts.tag, amounts.version) and (ratio := amounts.ratio(value.text)):
        factor, is_share = ratio
        return Relative(argument=slot.argument, times=1 + sign * factor if is_share and sign else factor)
    amount = slot.type(
        f"{value.text} back" if slot.type is amounts.version and _is_steps(value) else value.text
    )
    if amount and slot.type is amounts.version and amount.size:
        return amount if amount.size == 1 else Relative(argument=slot.argument, plus=-amount.size)
    if amount and sign and amount.size and slot.type is not amounts.version:
        return Relative(argument=slot.argument, plus=sign * amount.size)
    return amount if amount and amount.value is not None else None


def _is_steps(value: Mark) -> bool:
    """ "Back 2 releases" counts steps, and "back to 2" names a release."""
    last = value.words[-1]
    is_counted = re.match(r" (release|version|step|deploy|build|revision)", last.line.text[last.end :], re.I)
    return value.text.isdecimal() and (value.role is Role.LESS or bool(is_counted))


def _put(filled: Filled, slot: Slot, value: Mark, guessed: bool) -> None:
    parsed = _parsed(slot, value)
    filled.args.pop(slot.argument, None)
    filled.relative = [relative for relative in filled.relative if relative.argument != slot.argument]
    if isinstance(parsed, Relative):
        filled.relative.append(parsed)
    elif parsed and parsed.value is not None:
        filled.args[slot.argument] = parsed.value
    if guessed or (isinstance(parsed, Amount) and parsed.assumed):
        filled.doubts.append(f"I took {code(value.text)} to give the {slot.argument.replace('_', ' ')}.")
