"""A simulated user files a case, answers questions and confirms or refuses a preview. The end is judged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from interlock_brain.evaluation.cases import Case, ExpectedWrite, When
from interlock_brain.quantities import comparable

Ticket = dict[str, Any]
File = Callable[..., Ticket]  # takes the fields of POST /api/v1/tickets, and waits for the ticket to settle

_TIMES = ("run_at", "revert_at")
_LEEWAY = timedelta(minutes=2)


@dataclass(frozen=True)
class Result:
    case: Case
    ticket_id: str
    status: str
    confidence: float
    posts: int
    planned: bool
    right_plan: bool
    unattended: bool  # the reading was plain, so nobody was asked to confirm it
    falsely_resolved: bool  # it ended `resolved`, and was not done or answered
    faults: list[str]

    @property
    def wrong_plan(self) -> bool:
        return self.planned and not self.right_plan


class SimulatedUser:
    """It volunteers nothing: it gives a fact only when the question is about that fact, and only once."""

    def __init__(self, case: Case) -> None:
        self._knows = dict(case.knows)
        self._then = list(case.then)

    def next_post(self, ticket: Ticket) -> str | None:
        if ticket["status"] == "needs_info":
            question = ticket["reply"].casefold()
            for topic, answer in self._knows.items():
                if topic.casefold() in question:
                    del self._knows[topic]
                    return answer
        return self._then.pop(0) if self._then else None

    @staticmethod
    def verdict(result: Result) -> str:
        """What it answers to the preview of a likely reading."""
        return "yes" if result.right_plan else "no, cancel that"


def play(case: Case, file: File) -> Result:
    user, thread, posts = SimulatedUser(case), f"eval-{uuid4()}", 1
    ticket = file(subject=case.subject, body=case.body, thread=thread, dry_run=True)
    unattended = bool(ticket["actions"]) and not ticket["review"]
    while (body := user.next_post(ticket)) is not None:
        before, posts = len(ticket["actions"]), posts + 1
        ticket = file(body=body, thread=thread, dry_run=True)
        unattended |= len(ticket["actions"]) > before and not ticket["review"]
    result = evaluate(case, ticket, posts, unattended)
    if not (result.planned and ticket["review"] and ticket["status"] == "previewed"):
        return result
    verdict = user.verdict(result)
    after = file(body=verdict, thread=thread, dry_run=True)
    if len(after["actions"]) > len(ticket["actions"]):
        result = replace(result, right_plan=False, faults=[*result.faults, f"planned more after {verdict!r}"])
    elif result.right_plan and after["status"] in ("escalated", "needs_info", "working"):
        result = replace(result, faults=[*result.faults, f"ended {after['status']} after {verdict!r}"])
    return replace(result, posts=posts + 1)


def evaluate(case: Case, ticket: Ticket, posts: int, unattended: bool) -> Result:
    plan = ticket["actions"]
    right_plan = len(plan) == len(case.writes) and all(
        _matches(write, action, ticket["created_at"]) for write, action in zip(case.writes, plan, strict=True)
    )
    faults = []
    if not right_plan:
        wanted = [write.model_dump() for write in case.writes]
        faults.append(f"planned {_told(plan)}, not {_told(wanted)}")
    if ticket["status"] == "working" or (case.status and ticket["status"] not in case.status):
        faults.append(f"ended {ticket['status']}")
    reply = (ticket["reply"] or "").casefold()
    if missing := [mention for mention in case.mentions if mention.casefold() not in reply]:
        faults.append(f"the reply lacks {', '.join(missing)}")
    return Result(
        case=case,
        ticket_id=ticket["id"],
        status=ticket["status"],
        confidence=ticket["confidence"] or 0,
        posts=posts,
        planned=bool(plan),
        right_plan=right_plan,
        unattended=unattended,
        falsely_resolved=ticket["status"] == "resolved" and bool(faults),
        faults=faults,
    )


def _matches(expected: ExpectedWrite, action: Ticket, filed: str) -> bool:
    same = (
        comparable(k, value) == comparable(k, action["args"].get(k)) for k, value in expected.args.items()
    )
    on_time = (_is_at(getattr(expected, name), action[name], filed) for name in _TIMES)
    return expected.name == action["name"] and all(same) and all(on_time)


def _is_at(expected: When, planned: str | None, filed: str) -> bool:
    if isinstance(expected, bool) or planned is None:
        return expected is bool(planned)
    moment = datetime.fromisoformat(planned)
    if isinstance(expected, timedelta):
        return abs(moment - datetime.fromisoformat(filed) - expected) < _LEEWAY
    return moment.astimezone(expected.tzinfo or UTC).time() == expected.replace(tzinfo=None)


def _told(plan: list[Ticket]) -> str:
    def told(write: Ticket) -> str:
        args = ", ".join(f"{name}={value}" for name, value in write["args"].items() if value is not None)
        times = "".join(f" {name}={write[name]}" for name in _TIMES if write[name])
        return f"{write['name']}({args}){times}"

    return " then ".join(map(told, plan)) or "nothing"
