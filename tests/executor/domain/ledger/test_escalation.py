"""Trouble is ended only by a later request about the same thing."""

import pytest

from interlock_contracts.messages import ActionRequest, Decision
from interlock_executor.domain.ledger import escalation, subjects, turn_lifecycle
from interlock_executor.domain.ledger.turn import Message
from tests.executor.domain.ledger.test_ledger import AUTHOR, planned


def escalated(text, reason, intent=None, **more):
    return text, {"outcome": "escalated", "reason": reason, "intent": intent or reason, **more}


def plan(action, name):
    request = ActionRequest(name=action, args={"namespace": "shop", "name": name})
    return "", {"outcome": "planned", "intent": action, "plan": [request]}


def question(name):
    return "", {"outcome": "answered", "intent": "k8s.logs", "subjects": [f"shop/{name}"]}


CERTIFICATE = escalated("rotate the certificate of cart", "unsupported")
GERMAN = escalated("Bitte den Mail Worker neu starten", "language")
UNSURE = escalated("cart, you know", "low_confidence", "k8s.restart", subjects=["shop/cart"])
SLOW = escalated("cart is slow", "cause_not_found", "diagnose", subjects=["shop/cart"])


@pytest.mark.parametrize(
    ("thread", "ends"),
    [
        ([CERTIFICATE, plan("k8s.restart", "cart")], False),
        ([CERTIFICATE, ("", {"outcome": "answered", "intent": "retraction", "retracts": True})], True),
        ([CERTIFICATE, escalated("eh", "unclear"), plan("k8s.restart", "cart")], False),
        ([escalated("eh", "unclear"), plan("k8s.restart", "cart")], True),
        (
            [
                escalated("roll cart back", "unsupported", "release.rollback"),
                plan("release.rollback", "cart"),
            ],
            True,
        ),
        ([escalated("restart cart once it is idle", "conditional"), plan("k8s.restart", "cart")], True),
        ([escalated("restart cart-db once it is idle", "conditional"), plan("k8s.restart", "cart")], False),
        ([GERMAN, plan("k8s.restart", "mail-worker")], True),
        ([GERMAN, plan("k8s.restart", "cart")], False),
        ([GERMAN, question("cart")], False),
        ([UNSURE, plan("k8s.restart", "cart")], True),
        ([UNSURE, plan("k8s.restart", "search")], False),
        ([UNSURE, question("cart")], False),
        ([SLOW, plan("k8s.scale", "cart")], True),
        ([SLOW, question("cart")], False),
    ],
)
def test_a_message_that_went_to_a_person_is_ended_only_by_one_that_stands_for_it(thread, ends):
    ticket = planned([])
    for text, fields in thread:
        turn = turn_lifecycle.receive(ticket, Message(author=AUTHOR, body=text))
        decision = Decision(ticket_id=ticket.id, turn_id=turn.id, confidence=1, **fields)
        ended = escalation.is_ended_by(ticket, turn, decision)
        turn.found_escalated &= not ended
        turn_lifecycle.decide(ticket, turn, decision)
    assert ended == ends


@pytest.mark.parametrize(
    ("first", "later", "alike"),
    [
        ({"name": "cart", "memory_limit": "64Gi"}, {"name": "cart", "memory_limit": "1Gi"}, True),
        ({"name": "chekout"}, {"name": "checkout", "cluster": "main"}, True),
        ({"name": "amdin"}, {"name": "admin"}, True),
        ({"name": "cart"}, {"name": "search"}, False),
        ({"node": "worker-03"}, {"node": "worker-05"}, False),
        ({"namespace": "prod", "name": "cart"}, {"namespace": "staging", "name": "cart"}, False),
    ],
)
def test_a_write_with_no_preview_is_mended_only_on_its_own_target(first, later, alike):
    assert subjects.are_alike(first, later) == alike
