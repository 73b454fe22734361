"""The undo of a Redis write, through the whole product."""

import pytest


@pytest.fixture
def undo(world):
    world.admin.set_mode("auto")

    def undo(ticket):
        world.approver.post(f"/api/v1/actions/{ticket['actions'][0]['id']}/undo").raise_for_status()
        if (latest := world.settled(ticket)["actions"][-1])["status"] == "awaiting_approval":
            world.approver.approve(latest)
        return world.settled(ticket)

    return undo


def test_an_undo_stays_on_offer_until_no_key_is_in_its_way(world, undo):
    keys, redis = ["orders:1", "orders:2"], world.redis
    for key in keys:
        redis.rpush(key, *range(1000))
    ticket = world.requester.do("redis.delete", keys=keys)
    for key in keys:
        redis.rpush(key, "new")

    ticket = undo(ticket)
    assert (ticket["status"], ticket["actions"][-1]["status"]) == ("escalated", "failed")
    assert "No key can be put back" in ticket["reply"]
    assert [redis.llen(key) for key in keys] == [1, 1]

    redis.delete(keys[0])
    assert undo(ticket)["actions"][0]["undoable"]
    assert [redis.llen(key) for key in keys] == [1000, 1]

    redis.delete(keys[1])
    assert undo(ticket)["actions"][-1]["status"] == "succeeded"
    assert [redis.llen(key) for key in keys] == [1000, 1000]


def test_the_undo_of_an_expiry_sets_the_old_moment(world, undo):
    moment = world.redis.pexpiretime("hotel:price:1")
    ticket = world.requester.do("redis.expire", key="hotel:price:1", seconds=10**6)

    assert undo(ticket)["actions"][-1]["status"] == "succeeded"
    assert world.redis.pexpiretime("hotel:price:1") == pytest.approx(moment, abs=1000)
    asked = {"name": "redis.expire", "args": ticket["actions"][0]["args"] | {"until": 1}}
    assert world.requester.post("/api/v1/tickets", json={"actions": [asked]}).is_client_error


def test_a_flag_waits_for_approval_in_auto_and_is_undone(world, undo):
    ticket = world.requester.do("redis.set", key="feature:flags", field="instalments", value="off")
    [action] = ticket["actions"]
    assert (action["status"], world.redis.hget("feature:flags", "instalments")) == (
        "awaiting_approval",
        b"on",
    )
    assert "`feature:flags[instalments]`: `on` → `off`" in ticket["reply"]

    world.approver.approve(action)
    assert world.settled(ticket)["status"] == "resolved"
    assert world.redis.hget("feature:flags", "instalments") == b"off"

    assert undo(ticket)["actions"][-1]["status"] == "succeeded"
    assert world.redis.hget("feature:flags", "instalments") == b"on"
