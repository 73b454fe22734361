"""Puts a ticket's requests in the order that it asks for, and joins those that say one thing twice."""

import re

from interlock_brain.quantities import comparable
from interlock_brain.reading import Gap, Task
from interlock_brain.understanding.frames import Frame
from interlock_brain.understanding.names import describes
from interlock_brain.understanding.places import ENVIRONMENT, PLACE_ARGUMENTS
from interlock_brain.understanding.recall import targets_of
from interlock_brain.understanding.words import Word, parts
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code

_FIRST = re.compile(r"(start|begin) by|before anything|(?<!the )\bfirst\b")
_EARLIER = re.compile(r"before (that|this|you do|doing)|beforehand")
_PREREQUISITE = re.compile(r"\W*(but |only )*(after|once) (?!that|this|which|it|,)")
_POSTPONED = re.compile(r"\W*before (?!that|this|anything)")
_CORRECTED = re.compile(r"\b(sorry|actually|instead|meant?|no wait|scratch|edit|correction|make (it|that))\b")
_INSTEAD = re.compile(
    r"\b(actually|instead|or rather|better|correction|no wait)\b(?!.*\b(also|too|as well|then)\b)"
)
_IDENTITY = (*PLACE_ARGUMENTS, ENVIRONMENT, "name", "node", "key", "keys", "pattern", "container")
_NARROWING = ("environment", "labels", "status", "text", "left", "right", "more", "days")  # of a read
TARGET_GAPS = ("name", "node", "key")


def in_order(frames: list[Frame], words: list[Word]) -> list[Frame]:
    """Undoes "A, but first B", "A after B" and "before A, B"."""

    def said(start: int, end: int) -> str:
        return " ".join(word.lower or "." for word in words[max(start, 0) : end])

    ordered = frames[:1]
    for frame in frames[1:]:
        last, start, end = ordered[-1], frame.words[0].at, frame.words[-1].at + 1
        _, stop, lead = f" {said(last.words[-1].at + 1, end)}".rpartition(" . ")
        lead = (
            re.sub(r"^\s*first\b|.*\bthen\b", "", lead) if not stop or "then" in lead else lead
        )  # "A first, then B"
        opening = said(last.words[0].at - 3, last.words[0].at + 2).rpartition(". ")[2]
        is_postponed = last is frames[0] and _POSTPONED.match(opening)
        if start <= last.words[-1].at:  # a share of the same words
            ordered.append(frame)
        elif _FIRST.search(lead) or said(end, end + 1) == "first":
            ordered.insert(0, frame)
        elif _EARLIER.search(f"{lead} {said(end, end + 1)}") or (
            not stop and (_PREREQUISITE.match(lead) or is_postponed)
        ):
            ordered.insert(-1, frame)
        else:
            ordered.append(frame)
    return ordered


def is_correction(words: list[Word]) -> bool:
    return bool(_CORRECTED.search(" ".join(word.lower for word in words)))


def is_instead(words: list[Word]) -> bool:
    return bool(_INSTEAD.search(" ".join(word.lower for word in words)))


def replaced(plan: list[Task], new: list[Task]) -> Task | None:
    """The last write, if the new one does another thing to its target: "drain it, or rather cordon it"."""
    if not plan or len(new) != 1 or not {plan[-1].intent, new[0].intent} <= WRITES.keys():
        return None
    is_on_it = targets_of(new[0]) and targets_of(plan[-1]) == targets_of(new[0])
    return plan[-1] if is_on_it and not is_same_target(plan[-1], new[0]) else None


def add(plan: list[Task], new: Task, *, corrects: bool, is_next: bool = False) -> None:
    """Adds a task, unless it repeats, completes or corrects one. `is_next`: it follows a "then"."""
    for at, old in enumerate(plan):
        if is_same_target(old, new) and (corrects or not _is_another_step(old, new, plan[at + 1 :], is_next)):
            plan[at] = _joined(old, new, corrects)
            return
    last = plan[-1] if plan else None
    keys, more = last.args.get("keys") if last else None, new.args.get("keys")
    is_beside = last and (last.gap, last.args.get("instance")) == (new.gap, new.args.get("instance"))
    if last and is_beside and isinstance(keys, list) and isinstance(more, list):
        args = last.args | {"keys": list(dict.fromkeys(keys + more))}
        plan[-1] = last.model_copy(update={"args": args, "doubts": [*last.doubts, *new.doubts]})
    else:
        plan.append(new)


def is_same_target(old: Task, new: Task) -> bool:
    if lacks_target(old) or lacks_target(new):
        is_alike = old.intent.removesuffix("_matching") == new.intent.removesuffix("_matching")
        return is_alike and old.words != new.words and (_only_heads(old, new) or _only_heads(new, old))
    if new.intent not in WRITES and any(old.args.get(name) != new.args.get(name) for name in _NARROWING):
        return False
    # Another field or member of one key is another step. What is added to a set is given as its value.
    of_a_key = ("field", "members", *(["value"] if old.args.get("type") == "set" else []))
    names = (*_IDENTITY, "kind", "owner", "setting", "probe", *of_a_key)
    shared = [name for name in names if name in old.args and name in new.args]
    same_pod = old.pod_of == new.pod_of or not (old.pod_of and new.pod_of)
    return old.intent == new.intent and same_pod and all(old.args[name] == new.args[name] for name in shared)


def lacks_target(task: Task) -> bool:
    return task.gap is not None and task.gap.argument in TARGET_GAPS


def _only_heads(vague: Task, other: Task) -> bool:
    """True if its words name nothing, or only describe the other's target: "the price cache"."""
    is_a_name = re.search(r"\w[-:_]\w", vague.target or "")
    return (
        lacks_target(vague) and not is_a_name and describes(vague.target or "", " ".join(targets_of(other)))
    )


def _is_another_step(old: Task, new: Task, between: list[Task], is_next: bool) -> bool:
    """As in "scale it to 0, then to 3", and in "cordon, uncordon, cordon"."""
    if old.gap or new.gap or new.intent not in WRITES:
        return False
    writes = [task for task in between if task.intent in WRITES]
    is_undone = any(task.intent != old.intent and targets_of(task) == targets_of(old) for task in writes)
    return is_undone or (is_next and bool(writes or _conflicts(old, new) or "again" in parts(new.words)))


def _conflicts(old: Task, new: Task) -> list[str]:
    shared = sorted(old.args.keys() & new.args.keys())
    return [name for name in shared if _differ(name, old.args[name], new.args[name])]


def _differ(name: str, old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):  # "set A to 1 and set B to 2"
        return any(old[entry] != new[entry] for entry in old.keys() & new.keys())
    return comparable(name, old) != comparable(name, new)


def _joined(old: Task, new: Task, corrects: bool) -> Task:
    if lacks_target(old) != lacks_target(new):
        return _completed(new, by=old) if lacks_target(old) else _completed(old, by=new)
    args = old.args | new.args
    for name, entries in old.args.items():
        if isinstance(entries, dict) and isinstance(more := args[name], dict):
            args[name] = entries | more
    counted = {relative.argument for relative in new.relative}
    relative = [r for r in old.relative if r.argument not in counted] + new.relative
    # A value that one of them gives is no longer lacking.
    gaps = [gap for gap in (new.gap, old.gap) if gap and gap.argument not in args]
    gap = next(
        (gap for gap in gaps if (old.gap and new.gap) or gap.has_value or gap.argument in _IDENTITY), None
    )
    doubts = list(dict.fromkeys([*(() if old.gap or old.pod_of else old.doubts), *new.doubts]))
    doubts += [
        f"I took {code(r.argument)} to be {code(args[r.argument])}." for r in relative if r.argument in args
    ]
    for name in _conflicts(old, new):
        doubts.append(f"This gives both {code(old.args[name])} and {code(new.args[name])} as {code(name)}.")
        gap = gap if corrects else Gap(argument=name, question=f"{doubts[-1]} Which is it?")
    update = {
        "args": args,
        "relative": [r for r in relative if r.argument not in args],
        "gap": gap,
        "doubts": doubts,
        "asks": list(dict.fromkeys([*old.asks, *new.asks])),
        "pod_of": None if "name" in args else new.pod_of,
        "placed": old.placed or new.placed,
        "confidence": max(old.confidence, new.confidence),
    }
    return new.model_copy(update=update)


def _completed(whole: Task, *, by: Task) -> Task:
    """A task with the values of one that names no target."""
    values = {name: value for name, value in by.args.items() if name not in _IDENTITY}
    if whole.gap and whole.gap.argument not in _IDENTITY and (values or by.relative):
        return whole.model_copy(update={"args": whole.args | values, "relative": by.relative, "gap": None})
    is_lost = any(whole.args.get(name) != value for name, value in values.items()) or by.relative
    is_described = not describes(by.target or "", "")
    doubts = [f"I took {code(by.words)} to be the same request."] if is_lost or is_described else []
    return whole.model_copy(update={"doubts": [*whole.doubts, *doubts]})
