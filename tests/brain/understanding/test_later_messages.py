"""Threads through the whole graph, with a faultless tagger."""

import pytest

from interlock_brain.reading import Memory
from tests.brain.understanding.marked import converse, read

STAGING = "[[k8s.restart: restart {t:shop-web} in {p:staging}]]"
RESTART, SCALE = "[[k8s.restart: restart {t:admin}]]", "[[k8s.scale: scale {t:admin} to {v:3}]]"
OTHER = "[[k8s.scale: scale {t:reports} to {v:2}]]"
WAITING = "awaiting_approval"


@pytest.mark.parametrize(
    "thread",
    [
        (STAGING, RESTART),
        (STAGING, "[[redis.delete: delete {t::1:rates}]]"),
        (STAGING, "[[k8s.restart: restart {t:emailservice}]]", RESTART),
        (f"[[k8s.restart: restart {{t:shop-web}}]] and {RESTART}", "[[answer: {p:staging}]]"),
        ("kubectl rollout restart deploy/shop-web -n staging\nredis-cli DEL :1:rates",),
    ],
)
async def test_a_ticket_stays_in_its_environment_until_its_requester_says_otherwise(thread):
    asked, _ = await converse(*thread)
    assert (asked.outcome, asked.reply.split(",")[0]) == ("needs_info", "This ticket is about `staging`")
    answered, _ = await converse(*thread, "[[answer: {p:production}]]")
    assert {"prod", "prod-cache"} & {answered.plan[-1].args.get(place) for place in ("namespace", "instance")}


@pytest.mark.parametrize(
    "reply", ["[[remark: INC-42]]", "[[remark: #4711]]", "[[remark: +1]]", "[[answer: it is {o:2}]]"]
)
async def test_what_only_looks_like_a_value_is_no_answer(reply):
    decision, _ = await converse("[[k8s.scale: scale {t:admin}]]", reply)
    assert (decision.outcome, decision.plan) == ("needs_info", [])


async def test_a_bare_number_does_not_choose_between_an_autoscalers_bounds():
    asked = "[[k8s.set_autoscaler: change the autoscaler of {t:admin}]]"
    assert (await converse(asked, "[[answer: {v:8}]]"))[0].outcome == "needs_info"
    decision, _ = await converse(asked, "[[answer: {f:max} {v:8}]]")
    assert (decision.plan[0].args["max_replicas"], decision.plan[0].args.get("min_replicas")) == (8, None)


@pytest.mark.parametrize(
    "reply",
    [
        "[[again: do it again]] {x:as a dry run}",
        "[[same: same for {s:all the workers}]]",
        "[[correct: no, set {f:WORKERS} to {v:8}]]",
        "[[correct: make that {v:5}]] and [[k8s.restart: restart {t:reports}]]",
        "[[again: do it again]] and [[k8s.logs: show the logs of {t:admin}]]",
    ],
)
async def test_a_follow_up_is_never_taken_in_part(reply):
    decision, _ = await converse(SCALE, reply)
    assert (decision.outcome, decision.plan) == ("escalated", [])


@pytest.mark.parametrize(("lead", "stays"), [("Sorry, one more:", True), ("No rush.", True), ("No,", False)])
async def test_a_new_request_replaces_one_that_waits_only_if_it_says_so(lead, stays):
    _, actions = await converse(RESTART, f"{lead} {OTHER}", status=WAITING)
    assert [action.status for action in actions] == [WAITING if stays else "skipped", WAITING]


async def test_a_corrected_write_stops_waiting_while_the_correction_is_asked_about():
    decision, actions = await converse(RESTART, "[[correct: no, {t:billing}]]", status=WAITING)
    assert (decision.outcome, actions[0].status) == ("needs_info", "skipped")


async def test_a_place_says_which_write_to_undo():
    scale = "[[k8s.scale: scale {t:shop-web} in {p:prod} to {v:3}]]"
    decision, actions = await converse(
        scale, "[[same: same in {p:staging}]]", "[[undo: undo it in {p:prod}]]"
    )
    assert decision.undoes == [actions[0].id]


async def test_a_request_that_is_dropped_with_its_question_is_named():
    decision, _ = await converse("[[k8s.restart: restart {t:shop-web}]]", OTHER)
    assert "I have dropped `restart shop-web`" in decision.reply


@pytest.mark.parametrize(("remark", "holds"), [("thanks", False), ("hmm, Dana is unsure", True)])
async def test_only_thanks_lets_a_waiting_write_go_on_unattended(remark, holds):
    decision, _ = await converse(RESTART, f"[[remark: {remark}]]", status=WAITING)
    assert bool(decision.review) == holds


@pytest.mark.parametrize(
    "nudge",
    [
        "[[retraction: this is blocking us]]",
        "[[retraction: no rush]]",
        "[[correct: {+:+1}]]",
        "[[retraction: don't forget this one]]",
        "[[retraction: still not fixed]]",
        "[[drop: please don't skip the {f:restart}]]",
        f"[[retraction: no hurry]]. {OTHER}",
    ],
)
async def test_a_nudge_that_the_tagger_takes_for_a_withdrawal_withdraws_nothing(nudge):
    _, actions = await converse(RESTART, nudge, status=WAITING)
    overtaken, _ = await converse(f"~{RESTART}", nudge)
    assert (actions[0].status, overtaken.plan[0].name) == (WAITING, "k8s.restart")


@pytest.mark.parametrize(
    "words", ["never mind", "No rush, in fact skip it", "it recovered by itself", "don’t"]
)
async def test_a_withdrawal_in_usual_words_withdraws(words):
    _, actions = await converse(RESTART, f"[[retraction: {words}]]", status=WAITING)
    assert actions[0].status == "skipped"


async def test_a_request_that_goes_to_a_person_with_the_message_after_it_is_named():
    decision, _ = await converse(f"~{RESTART}", "[[correct: make that {v:5}]]")
    assert (decision.outcome, decision.retracts) == ("escalated", False)
    assert "I have not acted on `restart admin`" in decision.reply


async def test_overtaken_requests_are_all_planned_in_order():
    decision, _ = await converse(f"~{RESTART}", f"~{OTHER}", "[[redis.delete: delete {t:features}]]")
    assert [write.name for write in decision.plan] == ["k8s.restart", "k8s.scale", "redis.delete"]


async def test_withdrawing_an_overtaken_request_leaves_the_one_that_waits():
    decision, actions = await converse(
        OTHER, f"~{RESTART}", "[[drop: forget the {f:restart}]]", status=WAITING
    )
    assert (decision.plan, [action.status for action in actions]) == ([], [WAITING])


async def test_an_overtaken_undo_is_not_lost_to_the_next_request():
    decision, _ = await converse(SCALE, "~[[undo: undo that]]", OTHER)
    assert (decision.outcome, decision.plan) == ("escalated", [])


async def test_roll_it_back_is_a_rollback_where_the_ticket_has_written_nothing():
    asked = read("[[release.current: what does {t:admin} run?]]")
    reading = read(">> [[undo: roll it back]]", memory=Memory(tasks=asked.tasks, posts=[]))
    assert ([task.intent for task in reading.tasks], bool(reading.review)) == (["release.rollback"], True)


@pytest.mark.parametrize(
    ("reply", "stays"),
    [
        ("[[accept: yes]], [[same: but in {p:staging}]]", False),
        ("[[same: do it in {p:staging}]]", False),
        ("ok [[same: but for {t:emailservice}]]", False),
        ("[[same: same in {p:staging} instead]]", False),
        ("yes, but [[k8s.restart: restart it in {p:staging}]]", False),
        ("[[same: same in {p:staging}]]", True),
        ("yes, [[same: and in {p:staging} too]]", True),
        (f"ok, but first {OTHER}", True),
    ],
)
async def test_a_waiting_write_that_is_sent_elsewhere_stops_waiting(reply, stays):
    _, actions = await converse("[[k8s.restart: restart {t:shop-web} in {p:prod}]]", reply, status=WAITING)
    assert [action.status for action in actions] == [WAITING if stays else "skipped", WAITING]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("[[remark: it didn't work, still slow]]", "escalated"),
        ("[[progress: that made no difference]]", "escalated"),
        ("[[retraction: nope, same errors as before]]", "escalated"),
        ("[[retraction: that’s not what I asked]]", "escalated"),
        ("[[remark: thanks, still looking good]]", "answered"),
        ("[[progress: is it still running?]]", "answered"),
    ],
)
async def test_a_requester_who_was_not_helped_gets_a_person(reply, outcome):
    assert (await converse(RESTART, reply))[0].outcome == outcome
