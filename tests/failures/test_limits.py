"""Within the limits a request is answered, past them it is refused, and none ends in a 500."""

import contextlib
import http.client
import json
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest

from interlock_executor.web.limits import MAX_BODY
from tests.chaos.fleet import Member, running
from tests.failures.support import post_webhook, scale
from tests.support.world import User


def both_ways(world, body):
    """The answers of the API and of the generic webhook."""
    headers = {"content-type": "application/json"}
    return [world.requester.post("/api/v1/tickets", content=body, headers=headers), post_webhook(world, body)]


def test_a_200_kb_paste_is_answered(world):
    log = "".join(f"2026-01-05T10:00:00Z WARN request {n} took too long\n" for n in range(4000))
    assert len(log) > 200_000

    ticket = world.requester.ask(f"why is checkin down?\n\n```\n{log}```")

    assert "2.4.0" in ticket["reply"]


@pytest.mark.parametrize("path", ["/api/v1/tickets", "/webhook/generic"])
def test_an_oversized_body_is_refused_unread_and_a_chunked_one_once_it_is_over(world, path):
    with contextlib.closing(http.client.HTTPConnection(world.url[7:], timeout=60)) as connection:
        connection.request("POST", path, headers={"Content-Length": str(MAX_BODY + 1)})  # and no body follows
        answer = connection.getresponse()
        assert (answer.status, "2 MiB" in json.load(answer)["detail"]) == (413, True)

    assert world.requester.post(path, content=iter([b" " * MAX_BODY, b"{}"])).status_code == 413


def test_too_much_text_too_long_a_plan_and_too_deep_a_body_are_refused(world):
    def with_args(depth):
        return b'{"actions": [{"name": "redis.delete", "args": {"keys": %s}}]}' % (
            b"[" * depth + b"]" * depth
        )

    for body, expected in [
        (json.dumps({"body": "x " * 250_001}).encode(), {413}),
        (json.dumps({"actions": [scale(5)] * 201}).encode(), {422}),
        *((with_args(depth), {400, 422}) for depth in (100, 250, 900, 100_000)),
    ]:
        for answer in both_ways(world, body):
            assert answer.status_code in expected, answer.text
            assert answer.headers["content-type"] == "application/problem+json"


@pytest.mark.parametrize("odd", ["\0", "\ud800"])
def test_nul_bytes_and_lone_surrogates_are_text_or_refused_but_never_a_500(world, odd):
    unique = str(uuid4())
    prose = json.dumps({"subject": f"{odd}", "body": f"restart checkout {odd}", "id": unique}).encode()
    for answer in both_ways(world, prose):
        assert answer.status_code == 202, answer.text
        assert world.settled(answer.json()["ticket_id"])["reply"]

    for fields in (
        {"body": "hello", "thread": odd},
        {"actions": [{"name": odd}]},
        {"actions": [{"name": "redis.delete", "args": {"keys": [odd], odd: 1}}]},
        {"actions": [{"name": "redis.delete", "args": {"keys": [odd]}}]},
        {"actions": [{"name": "redis.delete_matching", "args": {"pattern": "a*", "instance": odd}}]},
    ):
        for answer in both_ways(world, json.dumps(fields).encode()):
            assert answer.status_code in (202, 400, 422), (fields, answer.text)
            if answer.is_success:
                assert world.settled(answer.json()["ticket_id"])["status"] == "escalated"


def test_one_identity_s_flood_is_refused_and_the_others_go_on(world):
    limited = Member(world.state, "executor-2", INTERLOCK_REQUESTS_PER_MINUTE="3")
    tokens = world.state.tokens
    with (
        running(limited),
        User(limited.url, tokens["requester"]) as one,
        User(limited.url, tokens["admin"]) as other,
    ):
        answers = [one.post("/api/v1/tickets", json={"body": "hello"}) for _ in range(4)]

        assert [answer.status_code for answer in answers] == [202, 202, 202, 429]
        assert answers[-1].headers["Retry-After"]
        assert other.submit("hello")


@pytest.mark.parametrize(
    ("phases", "examples"), [("fuzzing", 5), pytest.param("coverage,fuzzing", 100, marks=pytest.mark.slow)]
)
@pytest.mark.timeout(900)
def test_schemathesis_finds_no_500_and_no_answer_that_the_openapi_document_does_not_describe(
    world, tmp_path, phases, examples
):
    checks = ["not_a_server_error", "status_code_conformance", "content_type_conformance"]
    options = {
        "header": f"Authorization: Bearer {world.state.tokens['admin']}",
        "checks": ",".join([*checks, "response_schema_conformance"]),
        "phases": phases,
        "max-examples": examples,
        "seed": 1,
        "request-timeout": 60,
        "suppress-health-check": "all",
        "exclude-method": "DELETE",  # it would find the sandbox's own tokens in the list, and revoke them
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{world.url}/openapi.json"]

    done = subprocess.run(
        [*command, *(f"--{name}={value}" for name, value in options.items())],
        cwd=tmp_path,
        env={"NO_COLOR": "1"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
