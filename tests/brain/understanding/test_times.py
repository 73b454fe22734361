"""From the words of a time to exact moments, a question, or a person. Never to "now" by mistake."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_brain.engines.keyless import EmbeddedEngine
from interlock_brain.understanding.clock import Clock
from interlock_contracts.messages import ActionRequest, TicketAction
from tests.brain.turns import run, turn
from tests.brain.understanding.marked import COMPANY, post_of, reader_of

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2030, 1, 9, 14, tzinfo=BERLIN)
SCALE = "[[k8s.scale: scale {t:shop-web} in {p:prod} to {v:8}]]"
RESTART = "[[k8s.restart: restart {t:admin}]]"
SUSPEND = "[[k8s.suspend_job: suspend {t:invoices} in {p:prod}]]"


def shown(moment):
    return moment and f"{moment.astimezone(BERLIN):%a %d %H:%M}"


def meaning(words, now=WEDNESDAY):
    clock = Clock(now.astimezone(UTC), BERLIN)
    if not (span := clock.span(words)):
        return None
    when = clock.when(span, words)
    if when.gap:
        return f"{len(when.gap.choices)} choices"
    moments = when.on(clock.now)
    return f"{shown(moments['run_at']) or 'now'} - {shown(moments['revert_at']) or ''}".strip(
        " -"
    ) + "?" * len(when.doubts)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("for two hours", "now - Wed 09 16:00"),
        ("for 6h", "now - Wed 09 20:00"),
        ("For the next hour", "now - Wed 09 15:00"),
        ("in an hour and a half", "Wed 09 15:30"),
        ("tonight at 2", "Thu 10 02:00"),
        ("TONIGHT AT 10:30", "Wed 09 22:30"),
        ("tonight at 2am UTC", "Thu 10 03:00"),
        ("at 2 a.m. tomorrow, New York time", "Thu 10 08:00"),
        ("until Monday", "now - Mon 14 00:00?"),
        ("until Wednesday 9am", "now - Wed 16 09:00"),
        ("from 6pm to 9pm CET", "Wed 09 18:00 - Wed 09 21:00"),
        ("6–9pm tomorrow", "Thu 10 18:00 - Thu 10 21:00"),
        ("22:00-02:00", "Wed 09 22:00 - Thu 10 02:00"),
        ("from Monday 18:00 until Friday", "Mon 14 18:00 - Fri 18 00:00?"),
        ("at 18:00 for 30 minutes", "Wed 09 18:00 - Wed 09 18:30"),
        ("now, and back to 3 at 18:00", "now - Wed 09 18:00"),
        ("at 6pm and revert it after 2 hours", "Wed 09 18:00 - Wed 09 20:00"),
        ("for an hour, then put it back", "now - Wed 09 15:00"),
        ("not until 6pm", "Wed 09 18:00"),
        ("at 2030-01-12T06:00:00Z", "Sat 12 07:00"),
        ("at 2030-01-12T06:00-05:00", "Sat 12 12:00"),
        ("When: Sat 12 Jan, 04:00", "Sat 12 04:00"),
        ("at 13:55", "Thu 10 13:55?"),
        ("at 6", "2 choices"),
        ("next Friday at noon", "2 choices"),
        ("Friday at midnight", "2 choices"),
        ("on 03/04 at 18:00", "2 choices"),
        ("tomorrow morning", "0 choices"),
        ("today at 09:00", "0 choices"),
        *((words, None) for words in ("after the freeze", "every night at 2", "by 18:00", "for a few hours")),
        *((words, None) for words in ("Fri 12 Jan 04:00", "at 25:00", "from 3 to 8", "at ten to seven")),
        *((words, None) for words in ("on 31 February at noon", "at 6pm my time", "at 6pm CET 5pm UTC")),
    ],
)
def test_the_words_of_a_time(words, expected):
    assert meaning(words) == expected


def test_the_small_hours_and_daylight_saving():
    spring, autumn = datetime(2030, 3, 30, 22, tzinfo=BERLIN), datetime(2030, 10, 26, 22, tzinfo=BERLIN)
    assert meaning("tonight at 2:30", spring) == "0 choices"
    assert meaning("tonight at 2:30", autumn) == "2 choices"
    assert meaning("for 8 hours", spring) == "now - Sun 31 07:00"
    assert meaning("tomorrow at 09:00", spring) == "Sun 31 09:00"
    assert meaning("at 23:00 CET", autumn) == "Sat 26 23:00?"
    assert meaning("tomorrow at 9am", WEDNESDAY.replace(hour=1)) == "2 choices"


_WORDS = """at from until to - for in tonight tomorrow next monday noon midnight 0 2 12 24 31st 9999 18:00
    6pm 12am hours weeks half a and back now cet utc+14 feb 2030-02-30 13/13 between through é"""


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(_WORDS.split()), min_size=1, max_size=6), st.integers(0, 365 * 24))
def test_whatever_is_understood_is_still_to_come_and_ends_after_it_starts(words, hours):
    clock = Clock(WEDNESDAY.astimezone(UTC) + timedelta(hours=hours), BERLIN)
    if (span := clock.span(" ".join(words))) and not (when := clock.when(span, "")).gap:
        moments = [moment for moment in (when.run_at, when.on(clock.now)["revert_at"]) if moment]
        assert moments or span.now
        assert [clock.now, *moments] == sorted({clock.now, *moments})


class Thread:
    """Each message is tagged as it is marked. Its writes then wait, or have run and wait for their end."""

    def __init__(self):
        self.posts, self.actions, self.kept = [], [], {}

    async def say(self, line, *, runs=False, kind=None):
        post = post_of(line).model_copy(update={"at": WEDNESDAY})
        reader = reader_of([f">> {line}" if self.posts else line], COMPANY, kind)
        waiting = [
            ActionRequest(**a.model_dump()) for a in self.actions if a.status == "scheduled" and not a.is_undo
        ]
        fields = {"thread": self.posts, "waiting": waiting, "actions": self.actions, "timezone": BERLIN.key}
        self.decision = await run(
            EmbeddedEngine(reader), turn(post=post, **fields, **self.kept), {"inventory.find": COMPANY}
        )
        self.posts = [*self.posts, post.model_copy(update={"answered": True})]
        self.kept = self.decision.model_dump(include={"dialog_stack", "pending_request"})
        for write in self.decision.plan:
            made = TicketAction(
                **write.model_dump(), status="succeeded" if runs else "scheduled", post_id=post.id
            )
            revert = {"id": uuid4(), "status": "scheduled", "is_undo": True, "run_at": write.revert_at}
            self.actions += [made, *([made.model_copy(update=revert)] if runs else [])]
        plan = [(w.name.partition(".")[2], shown(w.run_at), shown(w.revert_at)) for w in self.decision.plan]
        return plan or self.decision.reason or self.decision.outcome


@pytest.mark.parametrize(
    ("line", "expected", "is_plain"),
    [
        (f"{SCALE} [[later: for two hours]]", [("scale", None, "Wed 09 16:00")], True),
        (f"[[later: Tonight at 2]], please {RESTART}", [("restart", "Thu 10 02:00", None)], True),
        (f"{SUSPEND} [[later: until Monday]]", [("suspend_job", None, "Mon 14 00:00")], False),
        (f"{RESTART} tomorrow [[later: at 6pm]] UTC", [("restart", "Thu 10 19:00", None)], True),
        (f"{SCALE} for 2 hours", [("scale", None, "Wed 09 16:00")], False),
        (
            f"{SCALE}\n[[later: Start: 18:00]]\n[[later: End: 21:00]]",
            [("scale", "Wed 09 18:00", "Wed 09 21:00")],
            True,
        ),
        (
            "[[k8s.scale: scale {t:shop-web} in {p:prod}]] [[later: at 18:00]] [[k8s.scale: to {v:8}]]",
            [("scale", "Wed 09 18:00", None)],
            True,
        ),
        (
            "[[k8s.scale: kubectl scale deploy/shop-web -n prod --replicas=8]]\n[[later: at 18:00]]",
            [("scale", "Wed 09 18:00", None)],
            True,
        ),
        (
            f"{RESTART} [[later: at 18:00]] and {SCALE} now",
            [("scale", None, None), ("restart", "Wed 09 18:00", None)],
            True,
        ),
        (
            f"{RESTART} and {SCALE} [[later: for an hour]]",
            [("restart", None, None), ("scale", None, "Wed 09 15:00")],
            False,
        ),
        (f"{RESTART}, it died at 13:00", [("restart", None, None)], None),
        (f"{RESTART} [[later: for an hour]]", "later", None),
        (f"{RESTART} [[later: after the sale]]", "later", None),
        (f"{RESTART} [[later: at 18:00]] every day", "later", None),
        (f"{RESTART} [[later: at 18:00]] and {RESTART} [[later: at 20:00]]", "later", None),
        (f"{SCALE}, but it can wait a bit [[later: until 18:00]]", "later", None),
        (f"{SCALE}\nMaintenance window: [[later: 22:00-23:00]]", "later", None),
        (f"{SCALE} [[later: at 18:00]] [[condition: if it is busy]]", "later", None),
    ],
)
async def test_a_request_with_a_time(line, expected, is_plain):
    thread = Thread()
    assert await thread.say(line) == expected
    assert is_plain in (None, not thread.decision.review), thread.decision.review


async def test_a_time_that_is_not_understood_stops_a_sure_request_and_talk_is_never_scheduled():
    assert await Thread().say(f"{RESTART} [[later: after the sale]]", kind="request") == "later"
    assert await Thread().say(f"I will {RESTART} [[later: at 18:00]]", kind="talk") == "later"


@pytest.mark.parametrize(
    ("line", "way_back"),
    [
        (f"{SCALE} [[later: now, and back to 3 at 18:00]]", ("k8s.scale", {"replicas": 3})),
        (
            f"{SCALE} now, and [[k8s.scale: back to {{v:3}}]] [[later: at 18:00]]",
            ("k8s.scale", {"replicas": 3}),
        ),
        (
            f"{SCALE} [[later: until 18:00]], then [[k8s.scale: back to {{v:3}}]]",
            ("k8s.scale", {"replicas": 3}),
        ),
        (f"{SUSPEND} and [[k8s.resume_job: resume it]] [[later: at 18:00]]", ("k8s.resume_job", {})),
    ],
)
async def test_a_way_back_is_the_end_and_the_executor_is_told_what_it_should_be(line, way_back):
    thread = Thread()
    assert [step[1:] for step in await thread.say(line)] == [(None, "Wed 09 18:00")]
    [write] = thread.decision.plan
    assert (write.way_back.name, write.way_back.args) == way_back


@pytest.mark.parametrize(
    ("time", "answers", "start", "end"),
    [
        ("at 6", ["pm"], "Wed 09 18:00", None),
        ("at 6", ["the second one"], "Thu 10 06:00", None),
        ("at 6", ["[[answer: the {v:5} thing]]", "18:00 please"], "Wed 09 18:00", None),
        ("at 6", ["now"], None, None),
        ("tomorrow for an hour", ["7", "in the morning"], "Thu 10 07:00", "Thu 10 08:00"),
        ("from Friday evening until Monday morning", ["7", "8"], "Fri 11 19:00", "Mon 14 08:00"),
        ("today at 09:00", ["tomorrow"], "Thu 10 09:00", None),
    ],
)
async def test_an_ambiguous_time_is_a_question_whose_answer_resumes_the_request(time, answers, start, end):
    thread, said = Thread(), [f"{SCALE} [[later: {time}]]", *answers]
    assert [await thread.say(line) for line in said] == [
        *["needs_info"] * len(answers),
        [("scale", start, end)],
    ]
    assert thread.decision.plan[0].args["replicas"] == 8


async def test_a_time_outlives_another_question_and_a_correction():
    thread = Thread()
    assert await thread.say("[[k8s.scale: scale {t:shop-web} to {v:8}]] [[later: at 6]]") == "needs_info"
    assert await thread.say("[[answer: {p:prod}]]") == "needs_info"
    assert await thread.say("6pm") == [("scale", "Wed 09 18:00", None)]
    assert await thread.say("[[correct: make that {v:9}]]") == [("scale", "Wed 09 18:00", None)]
    assert await thread.say(SCALE) == [("scale", None, None)]
    assert "runs at once" in thread.decision.review[-1]


@pytest.mark.parametrize(
    ("line", "runs", "start", "end"),
    [
        ("extend it by an hour please", True, None, "Wed 09 17:00"),
        ("can we have another 30 minutes?", True, None, "Wed 09 16:30"),
        ("one more hour", True, None, "Wed 09 17:00"),
        ("keep shop-web up until 9pm", True, None, "Wed 09 21:00"),
        ("revert it at 15:00", True, None, "Wed 09 15:00"),
        ("actually do it at 7pm", False, "Wed 09 19:00", "Wed 09 21:00"),
        ("make it 3 hours", False, None, "Wed 09 17:00"),
    ],
)
async def test_another_time_is_a_new_request_that_its_author_confirms(line, runs, start, end):
    thread = Thread()
    await thread.say(f"{SCALE} [[later: for two hours]]", runs=runs)
    assert await thread.say(f"[[later: {line}]]") == [("scale", start, end)]
    assert thread.decision.review and bool(thread.decision.withdraws) is not runs
