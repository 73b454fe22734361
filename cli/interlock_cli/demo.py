"""One short story on the sandbox. Every answer in it comes from the running product."""

import shutil
import sys
from pathlib import Path

from tenacity import retry, retry_if_result, stop_after_delay, wait_fixed

from interlock_cli.client import Client, Json
from interlock_cli.output import console, fail, print_markdown, print_status
from interlock_sandbox.errors import SandboxError
from interlock_sandbox.paths import default_dir
from interlock_sandbox.sandbox import Sandbox

_NEXT = [
    ('ask "what is unhealthy in the cluster?"', "probes every namespace"),
    ('ask "why is image-resizer crashing?"', "finds the cause"),
    ("mode auto", "lets the policy decide"),
    ('ask "restart checkout"', "the second time, it waits for a person"),
    ("sandbox down", "stops everything"),
]


def run(*, down: bool) -> None:
    sandbox = Sandbox(default_dir(), say=lambda news: console().print(news, style="dim"))
    try:
        sandbox.require_only_seeded_targets()
    except SandboxError as error:
        fail(str(error))
    try:
        state = sandbox.up()
        sandbox.reset()
        requester, approver, admin = (
            Client(state.url, state.tokens[role]) for role in ("requester", "approver", "admin")
        )
        _tell(requester, approver, admin)
        _suggest(down=down)
        if not down:
            link = admin.call("POST", "/sign-in-links")["url"]
            console().print(f"\nThe dashboard (this link signs you in once): {link}", soft_wrap=True)
    except SandboxError as error:
        fail(str(error))
    finally:
        if down:
            sandbox.down()


def _tell(requester: Client, approver: Client, admin: Client) -> None:
    _heading("1. A question is answered from the cluster")
    _ask(requester, "list all pods in flights namespace", "resolved")

    _heading("2. A new install is in dry_run: it shows the change, and makes none")
    _ask(requester, "scale checkout to 6", "previewed")

    _heading("3. In copilot, another person approves the preview")
    admin.call("PUT", "/mode", {"mode": "copilot"})
    _ask(requester, "why is checkin down?", "resolved")
    waiting = _ask(requester, "roll back checkin", "awaiting_approval")
    _says("approver", "approves")
    approver.call("POST", f"/actions/{waiting['actions'][0]['id']}/approve")
    _show(_verified(requester, waiting["id"]), "resolved")

    _heading("4. A change can have an end, and is then taken back")
    admin.call("PUT", "/mode", {"mode": "auto"})
    timed = _ask(requester, "scale checkout to 6 for 15 seconds", "scheduled")
    _show(_over(requester, timed["id"]), "resolved")
    admin.call("PUT", "/mode", {"mode": "dry_run"})

    _heading("5. A setting is read, and changed where its value comes from")
    _ask(requester, "what is DB_POOL set to on refund-worker?", "resolved")
    _ask(requester, "set DB_POOL to 20 on refund-worker", "previewed")

    _heading("6. A team's own runbook is picked from a ticket in any words")
    if requester.call("POST", "/reads/runbook.list", {})["runbooks"]:
        _ask(requester, "a customer lost the receipt of order 70555, can you send it once more?", "previewed")
    else:
        console().print("This sandbox's config.yaml names no runbooks. See docs/runbooks.md.")

    _heading("7. What is not its job goes to a person")
    _ask(requester, "my office key card expired", "escalated")


def _heading(text: str) -> None:
    console().print(f"\n{text}", style="bold underline")


def _says(who: str, text: str) -> None:
    console().print(f"\n{who}> {text}\n", style="bold blue")


def _ask(requester: Client, text: str, expected: str) -> Json:
    _says("requester", text)
    return _show(requester.file(body=text), expected)


def _show(ticket: Json, expected: str) -> Json:
    print_markdown(ticket["reply"])
    print_status(ticket)
    if ticket["status"] != expected:
        fail(f"This ticket should have been {expected}. See `interlock sandbox logs brain`, and `executor`.")
    return ticket


@retry(
    retry=retry_if_result(lambda t: t["actions"][0]["verified"] is None and t["status"] != "escalated"),
    wait=wait_fixed(0.25),
    stop=stop_after_delay(120),
    retry_error_callback=lambda _: fail("The rollback was not verified in two minutes."),
)
def _verified(requester: Client, ticket_id: str) -> Json:
    return requester.settled(ticket_id)


@retry(
    retry=retry_if_result(lambda ticket: ticket["status"] == "scheduled"),
    wait=wait_fixed(0.25),
    stop=stop_after_delay(120),
    retry_error_callback=lambda _: fail("The scale was not taken back in two minutes."),
)
def _over(requester: Client, ticket_id: str) -> Json:
    return requester.settled(ticket_id)


def _suggest(*, down: bool) -> None:
    program = Path(sys.executable).with_name("interlock")
    if shutil.which("interlock") == str(program):
        program = Path("interlock")
    elif program.is_relative_to(Path.cwd()):
        program = program.relative_to(Path.cwd())
    _heading("Try next")
    for command, remark in [("sandbox up --detach", "starts it again")] * down + _NEXT:
        console().print(f"  {program} {command:<40} # {remark}", soft_wrap=True)
