"""How a ticket is typed must not change what it asks for, and nothing that is quoted is a request."""

from uuid import uuid4

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from interlock_brain.reading import Memory
from interlock_brain.understanding.prose import own_words
from interlock_contracts.actions.inventory import Found
from interlock_contracts.messages import Post
from tests.brain.understanding.worlds import SANDBOX

REQUESTS = st.sampled_from(
    [
        "restart checkout",
        "Hi team,\nplease scale booking-api to 5 replicas.\nThanks",
        "roll back checkin to 2.3.1",
        "cordon node-2, then run nightly-reindex",
        "set the memory limit of image-resizer to 256Mi",
        "kubectl rollout restart deployment/ledger -n payments",
    ]
)
RETYPINGS = st.sampled_from(
    [
        str.upper,
        str.lower,
        str.title,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace(" ", "  "),
        lambda text: f"\n\n{text} \n",
        lambda text: f"{text}\n🙏",
    ]
)
QUOTINGS = st.sampled_from(
    [
        lambda text: "\n".join(f"> {line}" for line in text.splitlines()),
        lambda text: f"{{quote}}{text}{{quote}}",
        lambda text: f"<blockquote>{text}</blockquote>",
        lambda text: f"On Monday, Sam <sam@example.com> wrote:\n{text}",
        lambda text: f"-----Original Message-----\nFrom: sam@example.com\n\n{text}",
        lambda text: f"<!-- {text} -->",
        lambda text: f"From the log:\n````\n12:00:01 done\n```\n{text}\n````",
    ]
)
WORDS = """
    restart scale delete expire roll back set memory cpu limit min max to by and or not then it checkout
    search-api hotels node-1 nightly-reindex ledger-6d5f7c9b8-x2k40 session:* feature:flags kubectl redis-cli
    -n --replicas= 0 6 -3 1.5 99999999999 50% 2x 1Gi 500m 2.3.1 5 minutes tonight
    , . : ? - | ` ``` " ' ( * > é 日本
"""
PIECES = st.sampled_from([*WORDS.split(), "\n"])
quick = settings(derandomize=True, deadline=None, max_examples=150, database=None, phases=[Phase.generate])


@quick
@given(REQUESTS, st.lists(RETYPINGS, max_size=3, unique=True))
def test_case_spacing_and_line_ends_do_not_change_the_plan(text, retypings):
    plan = SANDBOX.plan(SANDBOX.read(text))
    for retyped in retypings:
        text = retyped(text)
    assert plan
    assert SANDBOX.plan(SANDBOX.read(text)) == plan


@quick
@given(REQUESTS, QUOTINGS, st.sampled_from(["", "FYI", "Please see below.", "Can you do this?"]))
def test_a_quoted_request_is_never_a_write(text, quoted, lead):
    assert SANDBOX.plan(SANDBOX.read(f"{lead}\n\n{quoted(text)}")) == []


@quick
@given(
    REQUESTS,
    st.sampled_from([" ", ", ", ". ", "\n"]),
    st.sampled_from(
        [
            "tonight",
            "at 02:00",
            "in 20 minutes",
            "if it gets worse",
            "once Sam agrees",
            "in staging",
            "unless it recovers",
            "after the freeze",
            "but not yet",
            "except the busy ones",
            "when I say so",
        ]
    ),
)
def test_a_reservation_keeps_a_plan_from_running_unattended(text, joint, reservation):
    reading = SANDBOX.read(f"{text}{joint}{reservation}")
    is_scheduled = all(task.when and task.when.run_at for task in reading.tasks)
    assert reading.review or is_scheduled or not SANDBOX.plan(reading)


@settings(quick, max_examples=300)
@given(st.lists(PIECES, max_size=14).map(" ".join) | st.text(max_size=60), st.booleans())
def test_any_text_gets_a_reading_that_names_only_live_workloads(text, is_an_answer):
    asked = Post(id=uuid4(), body="scale search-api", answered=True)
    thread = {"thread": [asked], "memory": Memory(tasks=SANDBOX.read(asked.body).tasks, posts=[asked.id])}
    live = {found.name for found in SANDBOX.objects}
    for task in SANDBOX.read(text, **(thread if is_an_answer else {})).tasks:
        is_looked_up = task.intent == "tickets.recent" or "environment" in task.args
        assert task.gap or is_looked_up or task.args.get("name", "ledger") in live


@pytest.mark.parametrize(
    "paste", ["at a.b.C(D.java:1)\n", "restart ", "a, ", "*a ", "<a ", "`", '"', "> x\n", "word\n", "-a b "]
)
def test_a_large_paste_is_read_without_hanging(paste):
    reading = SANDBOX.read("why is ledger pending?\n\n" + paste * (200_000 // len(paste)))
    assert SANDBOX.plan(reading) == []


def test_own_words_leave_out_quotes_records_and_the_signature():
    body = "Please **restart** web.\n```\nERROR drain n1\n```\n> flush it all\n\nThanks,\nSam\nBilling Team"
    post = Post(id="00000000-0000-0000-0000-000000000000", subject="Re: scale web", body=body)
    assert own_words(post) == "Please restart web.\nThanks,"


def test_a_typed_key_is_used_verbatim_though_it_does_not_exist():
    assert SANDBOX.plan(SANDBOX.read("delete Cart:EU:AbC-9")) == [
        ("redis.delete", {"keys": ["Cart:EU:AbC-9"]})
    ]


def test_a_mistyped_name_is_planned_for_review():
    reading = SANDBOX.read("restart chekout")
    assert SANDBOX.plan(reading) == [("k8s.restart", {"namespace": "payments", "name": "checkout"})]
    assert reading.review == ["I took `chekout` to mean `payments/checkout`."]


@pytest.mark.parametrize(
    "text", ["restart checkout-v2", "cordon node-4", "restart checkout and payment-gateway"]
)
def test_a_name_that_does_not_exist_gets_a_question(text):
    assert SANDBOX.read(text).tasks[-1].gap


def test_a_cut_inventory_proves_no_name_absent():
    assert "could not look up" in SANDBOX.read("restart payment-gateway", cut=True).tasks[0].gap.question


def test_a_request_that_is_not_ours_stops_the_whole_plan():
    reading = SANDBOX.read("restart checkout and rotate the database password")
    assert (reading.tasks, reading.obstacle) == ([], "unsupported")


def test_namesakes_in_two_clusters_get_a_question_unless_one_is_named():
    twins = [
        Found(cluster=name, kind="Deployment", namespace="shop", name="web") for name in ("east", "west")
    ]
    fleet = {"objects": twins, "clusters": ["east", "west"]}
    assert SANDBOX.read("restart web", **fleet).tasks[0].gap.choices == ["east", "west"]
    assert SANDBOX.read("restart web in west", **fleet).tasks[0].args["cluster"] == "west"
