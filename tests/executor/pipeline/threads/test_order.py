"""No request on a thread vanishes, steps wait for each other, and trouble stays until it is dealt with."""

from tests.failures.support import configure, dead_letters, delete, scale, statuses
from tests.support.waiting import eventually

KEYS = [f"hotel:price:{number}" for number in range(301, 307)]
REMARK = {"intent": "remark"}


def submit(thread, text="", *writes):
    return thread.world.requester.submit(text, thread=thread.name, actions=list(writes) or None)


def next_turn(thread, text):
    return eventually(lambda: (turn := thread.brain.next_turn())["post"]["body"] == text and turn)


def unanswered(turn):
    return [post["body"] for post in turn["thread"] if not post["answered"]]


def post(user, path):
    response = user.post(f"/api/v1/{path}")
    assert response.is_success, response.text
    return response.json()


def test_typed_writes_all_run_in_order_also_behind_words_and_before_thanks(thread):
    world = thread.world
    world.redis.mset(dict.fromkeys(KEYS, 1))
    ticket = submit(thread, "how many pods?")
    for key in KEYS:
        submit(thread, "", delete(key))
    submit(thread, "thanks")

    thread.brain.decide(next_turn(thread, "how many pods?"), outcome="answered", reply="There are four.")
    ticket = thread.brain.answer(ticket, **REMARK)

    assert (ticket["status"], statuses(ticket)) == ("resolved", ["succeeded"] * 6)
    assert "There are four." in ticket["reply"] and not world.redis.exists(*KEYS)
    rows = world.sql("SELECT args FROM actions WHERE ticket_id = %s ORDER BY started_at", [ticket["id"]])
    assert [row["args"]["keys"][0] for row in rows] == KEYS


def test_a_request_is_read_however_many_comments_follow_and_the_last_can_still_retract_it(thread):
    for text in ("scale checkout to 6", "1", "2", "3", "4", "5", "never mind"):
        ticket = submit(thread, text)

    turn = next_turn(thread, "4")
    assert unanswered(turn) == ["scale checkout to 6", "1", "2", "3"]
    thread.brain.decide(turn, scale(6), adds=True)
    turn = next_turn(thread, "never mind")
    assert (unanswered(turn), len(turn["waiting"])) == (["5"], 1)
    thread.brain.decide(turn, outcome="answered", retracts=True)

    assert (statuses(thread.world.settled(ticket)), thread.replicas()) == (["skipped"], (4, 1))


def test_a_write_held_by_a_message_that_was_not_understood_goes_to_an_approver(thread):
    ticket = submit(thread, "hello")
    submit(thread, "", scale(6))
    submit(thread, "arrête")
    thread.brain.decide(next_turn(thread, "hello"), outcome="answered", **REMARK)

    ticket = thread.brain.answer(ticket, outcome="escalated", reason="language")

    assert (statuses(ticket), thread.replicas()) == (["awaiting_approval"], (4, 1))


def test_a_typed_write_replaces_only_what_it_corrects_and_cancel_shows_what_it_dropped(thread):
    world = thread.world
    world.admin.set_mode("copilot")
    for write in (scale(6), scale(2, "refund-worker"), scale(7)):
        ticket = submit(thread, "", write)
    assert statuses(world.settled(ticket)) == ["skipped", "awaiting_approval", "awaiting_approval"]
    submit(thread, "hello")
    submit(thread, "", delete(KEYS[0]))

    ticket = post(world.requester, f"tickets/{ticket}/cancel")

    assert (statuses(ticket), ticket["actions"][3]["reason"]) == (
        ["skipped"] * 4,
        "The ticket was cancelled.",
    )
    assert thread.replicas() == (4, 1)


def test_the_input_of_a_job_that_fails_is_not_deleted_and_only_closing_ends_the_trouble(thread, colleague):
    world = thread.world
    world.redis.mset({"lock:nightly-reindex": "held", KEYS[0]: "input"})
    job = {"name": "k8s.run_job", "args": {"namespace": "hotels", "name": "nightly-reindex"}}

    ticket = thread.say("run the job, then delete its input", job, delete(KEYS[0]))

    assert (statuses(ticket), ticket["actions"][0]["verified"]) == (["succeeded", "skipped"], False)
    assert world.redis.exists(KEYS[0])
    ticket = thread.say("how many pods?", reply="Four.", by=colleague)
    assert ticket["status"] == "escalated" and "did not turn out healthy" in ticket["reply"]
    post(world.approver, f"tickets/{ticket['id']}/close")
    assert thread.say("how many now?", reply="Four.")["status"] == "resolved"


def test_a_denied_write_is_mended_only_by_one_that_does_its_work(thread):
    thread.say("scale checkout to 21", scale(21), adds=True)
    assert thread.say("refund-worker to 2", scale(2, "refund-worker"), adds=True)["status"] == "escalated"
    assert (thread.say("then 6", scale(6), adds=True)["status"], thread.replicas()) == ("resolved", (6, 2))


def test_a_step_that_was_skipped_is_still_owed_when_the_one_that_stopped_it_is_mended(thread):
    thread.world.redis.set(KEYS[0], 1)
    thread.say("scale checkout to 21 and delete the key", scale(21), delete(KEYS[0]))
    ticket = thread.say("then 6", scale(6))
    assert ticket["status"] == "escalated" and KEYS[0] in ticket["reply"]
    assert thread.say("and the key", delete(KEYS[0]))["status"] == "resolved"


def test_a_message_that_went_to_a_person_stays_there_until_its_author_asks_anew(thread, colleague):
    thread.say("make it bigger", outcome="escalated", reason="unclear")
    assert thread.say("how many pods?", reply="Four.", by=colleague)["status"] == "escalated"
    assert thread.say("scale checkout to 6", scale(6), adds=True)["status"] == "resolved"


def test_an_unrelated_plan_does_not_end_what_went_to_a_person(thread):
    thread.say(
        "rotate the certificate of checkout", outcome="escalated", reason="unsupported", intent="unsupported"
    )
    ticket = thread.say("scale checkout to 6", scale(6), adds=True)
    assert (ticket["status"], thread.replicas()) == ("escalated", (6, 1))
    assert "still waits for a person" in ticket["reply"]


def die(thread, text):
    """The brain refuses the turn for this message. Returns the dead letter."""
    ticket = submit(thread, text)
    eventually(lambda: thread.brain.next_turn(reject=True)["post"]["body"] == text)
    return eventually(lambda: dead_letters(thread.world, ticket_id=ticket, open=True))[0]


def test_a_replayed_request_waits_for_approval_with_the_messages_that_it_overtook(thread):
    submit(thread, "add two replicas")
    letter = die(thread, "please")

    post(thread.world.approver, f"dead-letters/{letter['id']}/replay")
    ticket = thread.brain.answer(letter["ticket_id"], scale(6), adds=True)

    assert unanswered(thread.brain.last_turn) == ["add two replicas"]
    assert (ticket["waits_for"], thread.replicas()) == ("approver", (4, 1))
    ticket = thread.world.settled(thread.world.approver.approve(ticket["actions"][0]))
    assert (ticket["status"], thread.replicas()) == ("resolved", (6, 1))


def test_a_replay_brings_back_the_steps_that_were_skipped_after_it(thread):
    world = thread.world
    world.redis.mset(dict.fromkeys(KEYS[:2], 1))
    configure(world, "copilot", approval_ttl_seconds=1)
    ticket = submit(thread, "", *map(delete, KEYS[:2]))
    [letter] = eventually(lambda: dead_letters(world, ticket_id=ticket))
    configure(world, "auto", approval_ttl_seconds=600)

    replayed = post(world.approver, f"dead-letters/{letter['id']}/replay")["actions"][2:]

    assert [action["waits_for"] for action in replayed] == ["approver"] * 2
    for action in replayed:
        world.approver.approve(action)
    assert (world.settled(ticket)["status"], world.redis.exists(*KEYS[:2])) == ("resolved", 0)


def test_closing_a_ticket_closes_its_dead_letters(thread):
    letter = die(thread, "add two replicas")

    post(thread.world.approver, f"tickets/{letter['ticket_id']}/close")

    assert thread.world.approver.post(f"/api/v1/dead-letters/{letter['id']}/replay").status_code == 409
    assert not dead_letters(thread.world, ticket_id=letter["ticket_id"], open=True)


def test_an_undo_over_later_work_says_so_and_needs_a_second_person(thread):
    world = thread.world
    ticket = thread.say("scale checkout to 6", scale(6))
    eventually(lambda: world.settled(ticket)["actions"][0]["verified"])
    world.cluster.scale("payments", "checkout", 9)

    undo = post(world.approver, f"actions/{ticket['actions'][0]['id']}/undo")["actions"][1]

    assert "`replicas` was left as `6` and is now `9`" in undo["preview"]["warnings"][0]
    assert world.approver.post(f"/api/v1/actions/{undo['id']}/approve").status_code == 403
    assert thread.replicas() == (9, 1)
    world.settled(world.admin.approve(undo))
    assert thread.replicas() == (4, 1)


def test_a_ttl_that_only_ran_down_is_no_later_work_but_a_new_one_is(thread):
    world = thread.world
    world.redis.mset(dict.fromkeys(KEYS[:2], 1))
    writes = [{"name": "redis.expire", "args": {"key": key, "seconds": 900}} for key in KEYS[:2]]
    done = thread.say("expire both", *writes)["actions"]
    world.redis.expire(KEYS[1], 5000)

    undos = [post(world.approver, f"actions/{action['id']}/undo")["actions"][-1] for action in done]

    answers = [world.approver.post(f"/api/v1/actions/{undo['id']}/approve").status_code for undo in undos]
    assert answers == [200, 403]
    eventually(lambda: world.redis.ttl(KEYS[0]) == -1)
    assert world.redis.ttl(KEYS[1]) > 900
