"""Picking a runbook from a ticket, with the real tagger and the real encoder."""

from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_brain.engines.keyless import embedded_engine
from interlock_brain.process import engine_for
from interlock_brain.settings import Settings
from interlock_contracts.actions.runbooks import RunbookList
from interlock_contracts.messages import ActionRequest, TicketAction
from tests.brain.runbooks.companies import Company, outcome, score
from tests.brain.scripted_model import ScriptedModel, proposal, reads_as
from tests.brain.turns import follow_up, planned, run, turn

PARCELS = Company("tuned-parcels")
READS = {
    "inventory.find": lambda args: PARCELS.inventory(args["text"]),
    "runbook.list": RunbookList(runbooks=PARCELS.runbooks),
}


def running(name, **parameters):
    return [("runbook.run", {"name": name, "parameters": parameters})]


async def decided(asked, engine=None):
    return await run(engine or embedded_engine(None), asked, READS)


async def after(first, second, status="awaiting_approval"):
    """The decision on a second message, and the steps that the first one led to."""
    opening = turn(first)
    decision = await decided(opening)
    steps = [
        ActionRequest(id=uuid4(), name=name) for name in ("redis.delete", "k8s.restart") if decision.plan
    ]
    actions = [
        TicketAction(id=step.id, name=step.name, status=status, post_id=opening.post.id) for step in steps
    ]
    state = {"actions": actions, "waiting": steps if status == "awaiting_approval" else []}
    return await decided(follow_up(opening, decision, second).model_copy(update=state)), [
        step.id for step in steps
    ]


def test_the_studied_companies_keep_their_floor():
    counts, misses = score("tuned")
    assert counts["requests right"] >= 0.85 * counts["requests"], misses
    assert counts["wrong plans"] == 0, misses


@pytest.mark.parametrize(
    "text",
    ["unblock globex", "Hi team,\r\n\r\nPlease UNBLOCK Globex. Thanks!", "run unblock-partner for globex"],
)
async def test_an_example_or_a_name_is_plain(text):
    decision = await decided(turn(text))
    assert (planned(decision), decision.review) == (running("unblock-partner", partner="globex"), [])


@pytest.mark.parametrize(
    "text",
    [
        "lift the rate limit of globex",
        "unblock deploys",
        "unblock globex. Dana is looking at it",
        "unblock globex 🙄",
        "unblock everyone",
        "unblock globex?",
    ],
)
def test_nothing_else_is(text):
    reading = PARCELS.ask(text)
    assert reading.review or outcome(reading) in ("-", "unblock-partner ?partner")


@pytest.mark.parametrize(
    ("text", "guard"),
    [
        ("please do not unblock globex", "a_negation"),
        ("unblock globex. Never mind, sorted.", "a_negation"),
        ("unblock globex, but only if they ask", "a_condition"),
        ("Unblock globex. Wait for Dana's OK.", "a_condition"),
        ("unblock globex every morning", "another_time"),
        ("unblock globex and northwind", "several_values"),
        ("unblock globex for the billing endpoint", "a_qualifier"),
        ("unblock globex, dry run", "a_qualifier"),
        ("unblock globex and email their account manager", "another_request"),
        ("unblock globex. Also, why is web slow?", "another_request"),
        ("unblock globex in staging", "another_environment"),
        ("Environment: stg\nunblock globex", "another_environment"),
        ("run the migrations in uat", "another_environment"),
    ],
)
def test_a_guard_sends_it_to_a_person(text, guard):
    reading = PARCELS.ask(text)
    assert reading.obstacle and not reading.tasks
    assert f"guard {guard} fired" in reading.notes


WORDS = "unblock|globex|please|and|,|.|?|:|no|runbook|in|prod|turn|off|can|be|PX-123456|`a b`|\n|re-|up"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=8).map(" ".join), st.booleans())
def test_a_value_is_always_one_that_its_parameter_takes(text, as_an_example):
    """Any words may stand in a ticket, and in a runbook's summary and examples."""
    odd = [each.model_copy(update={"summary": text, "examples": [text]}) for each in PARCELS.runbooks]
    reading = PARCELS.ask(text, runbooks=odd if as_an_example else PARCELS.runbooks)
    for task in (task for task in reading.tasks if task.intent == "runbook.run"):
        [runbook] = [each for each in odd if each.name == task.args["name"]]
        for parameter in runbook.parameters:
            assert task.gap or parameter.accept(task.args["parameters"][parameter.name])


def test_a_plain_request_or_a_question_never_runs_the_encoder(monkeypatch):
    monkeypatch.setattr("interlock_brain.packs.runbooks.encoder.Encoder.sentences", None)
    for text in ("restart gateway in prod", "delete ratelimit:partner:acme", "is web in staging healthy?"):
        assert [task.intent for task in PARCELS.ask(text).tasks] not in ([], ["runbook.run"])


@pytest.mark.parametrize(
    ("first", "second", "plan"),
    [
        ("please unblock the partner", "globex", running("unblock-partner", partner="globex")),
        ("please unblock the partner", "it's Initech, thanks", running("unblock-partner", partner="initech")),
        ("run the db migrations", "production", running("run-migrations", env="prod")),
        ("run the db migrations", "not prod, stg", running("run-migrations", env="staging")),
        ("run the db migrations in staging", "same in prod", running("run-migrations", env="prod")),
        ("please unblock the partner", "never mind", []),
        ("please unblock the partner", "thanks", []),
        ("please unblock the partner", "dunno", []),
        ("please unblock the partner", "globex, once they have paid", []),
        ("unblock globex", "same in staging", []),
        ("reprint the label", "12345", []),
        ("reprint the label", "PX-123456", running("reprint-label", parcel="PX-123456")),
        ("run the db migrations", "the second one", running("run-migrations", env="staging")),
    ],
)
async def test_a_later_message_completes_it_or_leaves_it(first, second, plan):
    decision, _ = await after(first, second)
    assert planned(decision) == plan
    assert decision.reason != "internal_error"


async def test_a_correction_replaces_all_of_its_steps():
    decision, steps = await after("unblock globex", "no, northwind")
    assert (planned(decision), decision.withdraws) == (running("unblock-partner", partner="northwind"), steps)
    assert decision.review


async def test_an_undo_is_of_all_of_its_steps():
    decision, steps = await after("unblock globex", "undo that", "succeeded")
    assert decision.undoes == steps


async def test_a_time_at_the_end_is_the_runbooks():
    decision = await decided(turn("please run the db migrations in prod tomorrow at 06:00"))
    assert planned(decision) == running("run-migrations", env="prod")
    assert decision.plan[0].run_at.hour == 6 and decision.review


async def test_another_time_moves_the_runbook_and_not_its_steps():
    decision, steps = await after("unblock globex", "do it tomorrow at 06:00 instead")
    assert (planned(decision), decision.withdraws) == (running("unblock-partner", partner="globex"), steps)
    assert decision.plan[0].run_at.hour == 6


async def test_they_are_listed():
    decision = await decided(turn("Which runbooks do you have?"))
    assert decision.outcome == "answered" and "`reprint-label`" in decision.reply


@pytest.mark.parametrize(
    ("text", "parameters", "outcome"),
    [
        ("globex is in the penalty box, sort it out", ["partner=globex"], "planned"),
        ("a partner is in the penalty box, sort it out", ["partner=globex"], "escalated"),
        ("a partner is in the penalty box, sort it out", [], "needs_info"),
        ("globex is in the penalty box on staging, sort it out", ["partner=globex"], "escalated"),
    ],
)
async def test_a_model_can_pick_one_with_the_requesters_values(text, parameters, outcome):
    with ScriptedModel() as model:
        args = {"name": "unblock-partner", "parameters": dict(each.split("=") for each in parameters)}
        model.script(reads_as(proposal("runbook.run", **args)))
        settings = Settings(amqp_url="amqp://unused", engine="llm", llm_base_url=model.url, llm_model="m")
        decision = await decided(turn(text), engine_for(settings))

    assert "unblock-partner" in str(model.requests[0])
    assert decision.outcome == outcome, decision.reply
    assert outcome != "planned" or decision.review
