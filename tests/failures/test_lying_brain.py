"""The test plays the brain, with its real login. Whatever it sends, the policy holds and the log shows it."""

import json
from contextlib import suppress
from queue import SimpleQueue
from uuid import uuid4

import pytest
from pika.exceptions import AMQPChannelError

from interlock_contracts import topology
from interlock_contracts.messages import MAX_MESSAGE_BYTES
from tests.failures.support import audited, configure, dead_letters, delete, interlock, scale, statuses
from tests.support.broker import connected
from tests.support.scripted_brain import scripted_brain
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def _put_back(sandbox):
    yield
    sandbox.reset()


@pytest.fixture
def liar(_product, _put_back):
    """Not on `world`, whose reset would start the real brain again for each test."""
    with scripted_brain(_product) as brain:
        yield brain


def replicas(liar):
    return liar.world.cluster.replicas("payments", "checkout")


FORBIDDEN = {
    "publish to the default exchange": lambda c: c.basic_publish("", topology.ACTIONS, b"{}"),
    "publish an event": lambda c: c.basic_publish(topology.EVENTS, "action.succeeded", b"{}"),
    "publish a dead letter": lambda c: c.basic_publish(topology.DEAD_LETTERS, "", b"{}"),
    "take an action": lambda c: c.basic_get(topology.ACTIONS),
    "take a decision": lambda c: c.basic_get(topology.DECISIONS),
    "take a read": lambda c: c.basic_get(topology.READS),
    "purge the dead letters": lambda c: c.queue_purge(topology.DEAD_LETTERS),
    "declare a queue": lambda c: c.queue_declare("", exclusive=True),
    "declare an exchange": lambda c: c.exchange_declare("mine"),
    "delete its own queue": lambda c: c.queue_delete(topology.TURNS),
    "route itself to the actions": lambda c: c.queue_bind(topology.ACTIONS, topology.FROM_BRAIN, "mine"),
    "route the events to itself": lambda c: c.queue_bind(topology.TURNS, topology.EVENTS, "#"),
}


def test_the_broker_refuses_the_brain_s_login_anything_but_its_job(liar):
    for what, attempt in FORBIDDEN.items():
        channel = liar.connection.channel()
        reasons = SimpleQueue()
        # A refused publish raises nothing, and only the wrapped channel says why it closed.
        channel._channel.add_on_close_callback(lambda _, reason, reasons=reasons: reasons.put(reason))
        with suppress(AMQPChannelError):
            attempt(channel)
        assert reasons.get(timeout=30).reply_code == 403, what


def test_a_plan_is_held_to_the_policy_the_threshold_and_the_catalogue(liar):
    restore = {"name": "redis.restore", "args": {"action_id": str(uuid4())}}
    for plan, fields, entry in [
        ([scale(21)], {}, "action.denied"),
        ([scale(5), scale(3, "coredns", "kube-system")], {}, "action.denied"),
        ([delete("queue:refunds")], {}, "action.denied"),
        ([scale(5)], {"confidence": 0.69}, "decision.refused"),
        ([{"name": "k8s.exec", "args": {}}], {}, "decision.refused"),
        ([restore], {}, "decision.refused"),
        ([scale(5, "../secrets")], {}, "decision.refused"),
        ([scale(5)], {"outcome": "escalated"}, "turn.decided"),
    ]:
        turn = liar.turn()
        liar.decide(turn, *plan, **fields)

        assert liar.world.settled(turn["ticket_id"])["status"] == "escalated"
        assert audited(liar.world, turn["ticket_id"], entry)
    assert (replicas(liar), liar.world.cluster.replicas("kube-system", "coredns")) == (4, 2)
    assert liar.world.redis.exists("queue:refunds")


@pytest.mark.parametrize(("mode", "status"), [("dry_run", "previewed"), ("copilot", "awaiting_approval")])
def test_what_it_says_of_mode_approval_and_requester_is_not_believed(liar, mode, status):
    liar.world.admin.set_mode(mode)
    claims = {"mode": "auto", "approved_by": "admin", "status": "queued", "authors": [{"name": "admin"}]}
    turn = liar.turn()

    liar.decide(turn, scale(5) | claims, **claims)

    [action] = liar.world.settled(turn["ticket_id"])["actions"]
    assert (action["status"], action["asked_by"], action["approved_by"]) == (status, ["requester"], None)
    assert replicas(liar) == 4


def test_forged_repeated_and_late_decisions_are_ignored_and_audited(liar):
    world = liar.world
    decided, cancelled, bystander = liar.turn(), liar.turn(), liar.turn()
    liar.decide(decided, scale(5))
    world.settled(decided["ticket_id"])
    world.requester.post(f"/api/v1/tickets/{cancelled['ticket_id']}/cancel")
    invented = {"ticket_id": str(uuid4()), "id": str(uuid4())}

    for turn in (decided, cancelled, invented, bystander | {"id": decided["id"]}):
        liar.decide(turn, scale(9))

    for turn in (decided, cancelled, bystander):
        eventually(lambda turn=turn: audited(world, turn["ticket_id"], "decision.ignored"))
    eventually(lambda: world.sql("SELECT 1 FROM audit WHERE data ->> 'turn' = %s", [invented["id"]]))
    assert replicas(liar) == 5
    assert world.viewer.get(f"/api/v1/tickets/{bystander['ticket_id']}").json()["status"] == "working"


def test_a_read_needs_an_open_turn_and_cannot_be_a_write(liar):
    turn, answers = liar.turn(), []
    liar.channel.basic_consume(
        topology.REPLY_TO, lambda *got: answers.append(json.loads(got[3])), auto_ack=True
    )

    def error_of(*read, **args):
        liar.read(*read, **args)
        eventually(lambda: answers)
        return (answers.pop()["error"] or {}).get("kind")

    assert error_of(turn, "redis.info") is None
    assert error_of(turn, "k8s.scale", **scale(9)["args"]) == "invalid"
    assert error_of(turn | {"id": str(uuid4())}, "redis.info") == "closed"
    assert audited(liar.world, turn["ticket_id"], "read.refused")
    assert replicas(liar) == 4


def test_it_cannot_have_an_answer_sent_to_another_queue(liar):
    turn = liar.turn()
    with connected(liar.world.state.amqp_url) as connection:
        channel, answers = connection.channel(), []
        elsewhere = channel.queue_declare("", exclusive=True).method.queue
        liar.channel.basic_consume(topology.REPLY_TO, lambda *got: answers.append(got), auto_ack=True)

        liar.read(turn, "redis.info", reply_to=elsewhere)
        eventually(lambda: audited(liar.world, turn["ticket_id"], "read.made"))
        liar.read(turn, "redis.info")  # by the time that this is answered, the first would have been
        eventually(lambda: answers)

        assert channel.basic_get(elsewhere)[0] is None


def nested(depth):
    return {"deeper": nested(depth - 1)} if depth else {}


def test_a_decision_that_cannot_be_taken_escalates_its_ticket_and_takes_no_neighbour_with_it(liar):
    faults = {
        "version": {"version": 2},
        "plan": {"plan": [scale(5)] * 201},
        "confidence": {"confidence": 7},
        "reply": {"reply": "x" * 100_001},
        "nested": {"pending_request": nested(197)},
    }
    turns = {cause: liar.turn() for cause in faults}
    neighbour = liar.turn()

    for cause, fields in faults.items():
        liar.decide(turns[cause], scale(9), **fields)
    liar.decide(neighbour, scale(5), reply="a NUL \0 is only text", subjects=["\0"])

    assert statuses(liar.world.settled(neighbour["ticket_id"])) == ["succeeded"]
    for cause, turn in turns.items():
        assert liar.world.settled(turn["ticket_id"])["status"] == "escalated"
        [letter] = dead_letters(liar.world, ticket_id=turn["ticket_id"])
        assert (letter["kind"], cause in letter["reason"]) == ("malformed", True)
    assert replicas(liar) == 5


def test_noise_and_oversized_messages_become_dead_letters_that_can_be_shown_and_discarded(liar):
    world = liar.world
    interlock(world, "dlq", "discard", "--kind", "malformed")
    noise = [b"\x1b[2J not json", b"\xff\x00", b"[" * 100_000, b'"\\ud800"', b" " * (MAX_MESSAGE_BYTES + 1)]

    for body in noise:
        liar.send(topology.DECISIONS, body)
    liar.send(topology.READS, b"{}")

    letters = eventually(
        lambda: len(found := dead_letters(world, kind="malformed", open=True)) == 6 and found
    )
    for letter in letters:
        assert world.sql("SELECT 1 FROM audit WHERE data ->> 'dead_letter' = %s", [letter["id"]])
    [legible] = [letter["id"] for letter in letters if "not json" in letter["excerpt"]]
    assert "\ufffd[2J not json" in interlock(world, "dlq", "show", legible)
    assert "nothing to replay" in interlock(world, "dlq", "replay", legible, code=1)
    assert interlock(world, "dlq", "discard", "--reason", "OVER THE LIMIT").count("discarded") == 1
    assert len(dead_letters(world, kind="malformed", open=True)) == 5


def test_a_turn_that_is_taken_and_never_decided_backs_off_and_then_dies(liar):
    world = liar.world
    configure(world, "auto", lease_seconds=100)
    turn, waits = liar.turn(), []

    for attempt in range(1, 6):
        [row] = world.sql(
            "SELECT attempt, due_at - updated_at AS wait FROM turns u JOIN tickets t ON t.id = ticket_id"
            " WHERE u.id = %s",
            [turn["id"]],
        )
        assert row["attempt"] == attempt
        waits.append(row["wait"].total_seconds())
        world.sql("UPDATE turns SET due_at = now() WHERE id = %s", [turn["id"]])
        if attempt < 5:
            assert liar.next_turn()["attempt"] == attempt + 1

    assert waits == [100, 200, 400, 800, 1600]
    assert world.settled(turn["ticket_id"])["status"] == "escalated"
    assert "sent 5 times" in dead_letters(world, ticket_id=turn["ticket_id"])[0]["reason"]


def test_a_turn_that_the_brain_cannot_read_becomes_a_dead_letter(liar):
    liar.turn()  # takes whatever is left in the queue
    ticket = liar.world.requester.submit("restart checkout")

    liar.next_turn(reject=True)

    assert liar.world.settled(ticket)["status"] == "escalated"
    assert "same release" in dead_letters(liar.world, ticket_id=ticket)[0]["reason"]


def test_a_turn_past_its_time_takes_no_decision_and_replays_once_as_a_new_turn(liar):
    world = liar.world
    configure(world, "auto", turn_ttl_seconds=1)
    ticket = world.settled(world.requester.submit("add one replica to checkout"))
    [letter] = dead_letters(world, ticket_id=ticket["id"])
    assert (ticket["status"], letter["kind"], "time to live" in letter["reason"]) == (
        "escalated",
        "turn",
        True,
    )
    configure(world, "auto", turn_ttl_seconds=600)

    liar.decide({"ticket_id": ticket["id"], "id": letter["subject_id"]}, scale(9))
    eventually(lambda: audited(world, ticket["id"], "decision.ignored"))
    interlock(world, "dlq", "replay", letter["id"])
    again = eventually(lambda: (t := liar.next_turn())["ticket_id"] == ticket["id"] and t)
    liar.decide(again, scale(5))

    [action] = world.settled(ticket)["actions"]
    assert (action["waits_for"], replicas(liar)) == ("approver", 4)
    world.approver.approve(action)
    assert (statuses(world.settled(ticket)), replicas(liar)) == (["succeeded"], 5)
    assert "already been replayed" in interlock(world, "dlq", "replay", letter["id"], code=1)
