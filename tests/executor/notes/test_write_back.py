"""Replies reach the thread that asked, once, and only as far as the mode and the author allow."""

import asyncio
import re
from uuid import UUID

import httpx
import pytest
from pydantic import SecretStr

from interlock_executor.pipeline.delivery import NoteSender
from interlock_executor.sources.service import Undeliverable
from tests.executor.sources.hooks import STRANGER, WITH_AUTHORS, Thread
from tests.executor.sources.vendors import PAUSE, Comment
from tests.support.waiting import eventually

QUESTION = "which version of refund-worker is running?"
ANSWER = "1.12.0"


def held(install, ticket):
    return [note for note in install.notes(ticket) if note["status"] == "held"]


def dead_letter(install, ticket):
    letters = install.world.viewer.get("/api/v1/dead-letters", params={"ticket_id": ticket["id"]}).json()[
        "items"
    ]
    assert [letter["kind"] for letter in letters] == ["note"]
    return letters[0]


@pytest.mark.parametrize("source", WITH_AUTHORS)
def test_in_auto_the_reply_is_posted_and_does_not_come_back(auto, source):
    thread, ticket = auto.ask(source, QUESTION)
    (reply,) = auto.posted(thread, ticket)
    assert ANSWER in reply.text and f"/tickets/{ticket['id']}" in reply.text and not reply.private

    shown = re.sub(r"</?(?:p|br|code|strong|a)\b[^>]*>", " ", reply.text)  # Zendesk's events have no HTML
    comment_id = None if source == "generic" else reply.id
    assert auto.post(thread.comment(shown, comment_id=comment_id)).status_code == 200
    assert len(auto.turns(ticket)) == 1
    quote = "".join(f"> {line}\n" for line in shown.splitlines())
    auto.file(thread.comment(f"thanks\n\n{quote}"))
    assert (len(auto.turns(ticket)), len(auto.notes(ticket))) == (2, 1)  # heard, and not answered


def test_a_timed_write_tells_its_thread_when_it_ran_and_when_it_was_taken_back(auto):
    thread, ticket = auto.ask("github", "scale checkout to 5 in 5 seconds for 8 seconds")

    def is_over():
        found = auto.world.settled(ticket)
        assert found["status"] == "resolved", found["reply"]
        return True

    eventually(is_over)
    scheduled, applied, *later = (comment.text for comment in auto.posted(thread, ticket))
    assert "Scheduled" in scheduled and "Applied" in applied and "Undo the change" in applied
    assert any("Applied" in text and "from 5 to 4" in text for text in later)
    assert auto.world.cluster.replicas("payments", "checkout") == 4


def test_follow_ups_say_what_was_applied_and_that_it_became_healthy(auto):
    thread, ticket = auto.ask("jira", "scale checkout to 5")
    eventually(lambda: auto.world.settled(ticket)["actions"][0]["verified"])
    applied, verified = auto.posted(thread, ticket)
    assert "Applied" in applied.text and "being checked" in applied.text
    assert "Verified" in verified.text


@pytest.mark.parametrize(("source", "private_notes"), [("zendesk", 1), ("jira", 1), ("github", 0)])
def test_in_copilot_a_person_edits_and_sends_the_reply(copilot, source, private_notes):
    world = copilot.world
    thread, ticket = copilot.ask(source, QUESTION)
    assert [c.private and ANSWER in c.text for c in copilot.posted(thread, ticket)] == [True] * private_notes

    (draft,) = held(copilot, ticket)
    path = f"/api/v1/notes/{draft['id']}/send"
    assert world.requester.post(path).status_code == 403
    assert world.approver.post(path, json={"text": " "}).status_code == 422
    assert world.approver.post(path, json={"text": "The newest one."}).status_code == 200
    assert world.approver.post(path).status_code == 409
    (public,) = [comment for comment in copilot.posted(thread, ticket) if not comment.private]
    assert "The newest one." in public.text and ANSWER not in public.text


def test_a_draft_is_kept_up_to_date_and_can_be_dropped(copilot):
    thread, ticket = copilot.ask("slack", "scale checkout to 6")
    (first,) = held(copilot, ticket)
    copilot.world.approver.reject(ticket["actions"][0])
    (second,) = held(copilot, ticket)
    assert "Waiting for approval" in first["text"] and "Rejected" in second["text"]
    assert copilot.world.approver.post(f"/api/v1/notes/{first['id']}/send").status_code == 409

    copilot.world.admin.set_mode("dry_run")
    assert copilot.world.approver.post(f"/api/v1/notes/{second['id']}/send").status_code == 409
    assert copilot.world.approver.post(f"/api/v1/notes/{second['id']}/drop").json()["status"] == "dropped"
    assert copilot.posted(thread, ticket) == []


def test_a_stranger_gets_no_write_and_no_data_without_a_person(auto):
    thread, ticket = auto.ask("github", "scale checkout to 17", by=STRANGER)
    assert (ticket["status"], ticket["actions"][0]["rule"]) == ("awaiting_approval", "unknown-author")
    assert auto.world.cluster.replicas("payments", "checkout") != 17

    auto.file(thread.comment(QUESTION))  # by somebody known, but the stranger would read the answer
    assert auto.posted(thread, ticket) == []
    auto.world.approver.post(f"/api/v1/notes/{held(auto, ticket)[-1]['id']}/send")
    assert [ANSWER in comment.text for comment in auto.posted(thread, ticket)] == [True]


def test_a_private_question_is_answered_in_private_and_only_to_known_staff(auto):
    thread = Thread("zendesk", STRANGER)
    ticket = auto.file(thread.comment(QUESTION, by=STRANGER, private=True))
    assert auto.posted(thread, ticket) == []
    auto.file(thread.comment(f"Hello, {QUESTION}", private=True))
    assert [(c.private, ANSWER in c.text) for c in auto.posted(thread, ticket)] == [(True, True)]


def test_each_service_is_left_alone_for_as_long_as_it_asks(auto):
    asked = [auto.ask(source, QUESTION, faults=["limit"]) for source in WITH_AUTHORS]
    for thread, ticket in asked:
        assert len(auto.posted(thread, ticket)) == 1
        first, second = auto.vendors.attempts[thread.id]
        assert second - first >= PAUSE


@pytest.mark.parametrize("faults", [["hang"], ["lose", "error"]], ids="-".join)
def test_after_a_timeout_there_is_exactly_one_copy(auto, faults):
    asked = [auto.ask(source, QUESTION, faults=faults) for source in WITH_AUTHORS if source != "generic"]
    for thread, ticket in asked:
        assert len(auto.posted(thread, ticket)) == 1, thread.source
        assert [note["status"] for note in auto.notes(ticket)] == ["sent"]


def test_an_executor_killed_while_it_posts_leaves_one_copy(auto):
    thread = Thread("github")
    comments = auto.vendors.threads[thread.id]
    comments += [Comment("+1", False, {}) for _ in range(150)]  # so that ours is on the second page
    auto.vendors.faults[thread.id] = ["hang"]
    ticket = {"id": auto.post(thread.opened(QUESTION)).json()["ticket_id"]}
    eventually(lambda: len(comments) == 151)
    auto.world.sandbox.kill("executor")
    auto.world.sandbox.start("executor")
    assert len(auto.posted(thread, ticket)) == 151
    assert [note["status"] for note in auto.notes(ticket)] == ["sent"]


async def test_several_executors_post_a_note_once(auto, peer):
    tickets, config = peer
    thread, ticket = auto.ask("jira", QUESTION, by=STRANGER)
    draft = UUID(held(auto, ticket)[0]["id"])
    assert len(auto.posted(thread, ticket)) == 1  # the private note
    senders = [NoteSender(tickets, config.sources.services(), auto.world.url) for _ in range(5)]
    auto.world.approver.post(f"/api/v1/notes/{draft}/send")
    await asyncio.gather(*(sender.deliver(UUID(ticket["id"]), draft) for sender in senders))
    await asyncio.gather(*(sender.close() for sender in senders))
    assert len(auto.posted(thread, ticket)) == 2


def test_two_robots_cannot_answer_each_other_for_ever(auto):
    thread = Thread("generic")
    for _ in range(21):
        ticket = auto.file(thread.comment(QUESTION))
    assert len(auto.posted(thread, ticket)) == 20
    assert "20 replies" in held(auto, ticket)[0]["reason"]


@pytest.mark.parametrize(("mode", "status"), [("dry_run", "dropped"), ("copilot", "held")])
def test_a_mode_tightened_before_a_retry_stops_it(auto, mode, status):
    thread, ticket = auto.ask("jira", QUESTION, faults=["error"] * 50)
    eventually(lambda: auto.vendors.attempts[thread.id])
    auto.world.admin.set_mode(mode)
    assert auto.posted(thread, ticket) == []
    assert [note["status"] for note in auto.notes(ticket)] == [status]


@pytest.mark.parametrize(("source", "cause"), [("github", "403"), ("slack", "not_in_channel")])
def test_a_refused_note_is_a_dead_letter_that_replays_once(auto, source, cause):
    thread, ticket = auto.ask(source, QUESTION, faults=["refuse"])
    assert auto.posted(thread, ticket) == []
    letter = dead_letter(auto, ticket)
    assert cause in letter["reason"] and "may have been posted" not in letter["reason"]

    replays = [auto.world.approver.post(f"/api/v1/dead-letters/{letter['id']}/replay") for _ in range(2)]
    assert [response.status_code for response in replays] == [200, 409]
    assert len(auto.posted(thread, ticket)) == 1


def test_a_note_that_cannot_be_looked_for_is_not_posted_again(auto):
    cases = {"pagerduty": ["blind"], "generic": ["error", "hang"]}  # a plain error is tried again
    for thread, ticket in [auto.ask(source, QUESTION, faults=faults) for source, faults in cases.items()]:
        assert len(auto.posted(thread, ticket)) == 1
        assert "may have been posted" in dead_letter(auto, ticket)["reason"]


def test_a_note_whose_time_has_run_out_is_a_dead_letter(auto):
    thread, ticket = auto.ask("jira", QUESTION, faults=["error"] * 50)

    def hurry():
        auto.world.sql("UPDATE notes SET deadline = now() WHERE ticket_id = %s", [ticket["id"]])
        return auto.notes(ticket)[0]["status"] == "dead"

    eventually(lambda: auto.vendors.attempts[thread.id] and hurry())
    assert "502" in dead_letter(auto, ticket)["reason"]


@pytest.mark.parametrize("source", ["github", "jira", "zendesk", "slack", "pagerduty"])
async def test_credentials_can_be_checked_without_posting(peer, source):
    service = peer[1].sources.services()[source]
    wrong = service.model_copy(update=dict.fromkeys(("token", "client_secret"), SecretStr("wrong")))
    async with httpx.AsyncClient(trust_env=False) as http:
        assert await service.check(http)
        with pytest.raises(Undeliverable, match=r"401|invalid_auth"):
            await wrong.check(http)


def test_zendesk_gets_a_new_token_when_it_revokes_one(auto):
    auto.posted(*auto.ask("zendesk", QUESTION))
    auto.vendors.access_tokens.clear()
    assert len(auto.posted(*auto.ask("zendesk", QUESTION))) == 1


def test_a_reply_follows_a_repository_that_was_renamed(auto):
    thread = Thread("github")
    event = thread.opened(QUESTION)
    event.payload["repository"]["full_name"] = "acme/renamed"
    assert [ANSWER in comment.text for comment in auto.posted(thread, auto.file(event))] == [True]


def test_a_mail_that_quotes_the_reply_without_marks_is_no_echo(auto):
    thread, ticket = auto.ask("generic", QUESTION)
    (reply,) = auto.posted(thread, ticket)
    with_a_log = reply.text.replace("Interlock note", "\n--\nInterlock note")
    assert "ignored" in auto.post(thread.comment(with_a_log)).json()

    auto.file(thread.comment(f"thanks\n\nFrom: Interlock <it@example.com>\nSent: Monday\n\n{reply.text}"))
    assert len(auto.turns(ticket)) == 2
