"""`interlock mcp` as a coding agent meets it: the SDK's client, over stdio."""

import json
from datetime import UTC, datetime, timedelta

from mcp import Client, StdioServerParameters

from interlock_contracts.catalogue import READS, askable_writes
from tests.support.commands import INTERLOCK

CHECKOUT = {"namespace": "payments", "name": "checkout"}


def agent(world, role, **options):
    env = {"INTERLOCK_URL": world.url, "INTERLOCK_TOKEN": world.state.tokens[role]}
    return Client(
        StdioServerParameters(command=INTERLOCK[0], args=[*INTERLOCK[1:], "mcp"], env=env), **options
    )


async def test_an_agent_gets_preview_policy_approval_and_audit(world):
    before = world.cluster.replicas("payments", "checkout")
    # Even an admin's token gives it no way to approve.
    async with agent(world, "admin") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        catalogue = [*READS, *askable_writes()]
        assert tools.keys() == {n.replace(".", "_") for n in catalogue} | {"ticket_status", "ticket_cancel"}
        assert tools["k8s_logs"].annotations.read_only_hint
        assert not tools["k8s_scale"].annotations.read_only_hint
        assert "replicas" in tools["k8s_scale"].input_schema["required"]

        listed = await client.call_tool("k8s_list", {"kind": "deployment", "namespace": "payments"})
        assert "checkout" in listed.content[0].text
        assert json.loads(listed.content[0].text) == listed.structured_content

        dry = (await client.call_tool("k8s_scale", CHECKOUT | {"replicas": 7})).structured_content
        assert dry["status"] == "previewed" and dry["actions"][0]["preview"]["changes"][0]["after"] == 7

        world.admin.set_mode("copilot")
        denied = await client.call_tool("k8s_scale", CHECKOUT | {"replicas": 500})
        assert denied.is_error and "max-replicas" in denied.structured_content["actions"][0]["reason"]

        unwanted = (await client.call_tool("k8s_restart", CHECKOUT)).structured_content
        cancelled = await client.call_tool("ticket_cancel", {"ticket_id": unwanted["ticket_id"]})
        assert cancelled.structured_content["actions"][0]["status"] == "skipped"

        waiting = (await client.call_tool("k8s_scale", CHECKOUT | {"replicas": 7})).structured_content
        ticket = {"ticket_id": waiting["ticket_id"]}
        assert (await client.call_tool("approve", ticket)).is_error
        assert waiting["status"] == "awaiting_approval"
        assert waiting["actions"][0]["waits_for"] == "approver"
        assert world.cluster.replicas("payments", "checkout") == before

        [action] = world.settled(waiting["ticket_id"])["actions"]
        assert action["asked_by"] == ["admin"]
        world.approver.approve(action)
        done = await client.call_tool("ticket_status", ticket)
        assert not done.is_error and done.structured_content["actions"][0]["status"] == "succeeded"
        assert world.cluster.replicas("payments", "checkout") == 7

        start = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
        timed = (await client.call_tool("k8s_restart", CHECKOUT | {"run_at": start})).structured_content
        assert datetime.fromisoformat(timed["actions"][0]["run_at"]) == datetime.fromisoformat(start)
        assert ["revert_at" in tools[n].input_schema["properties"] for n in ("k8s_scale", "k8s_restart")] == [
            True,
            False,
        ]


async def test_mistakes_come_back_as_errors_that_say_why(world):
    async with agent(world, "viewer", mode="legacy") as client:
        for name, args, cause in [
            ("k8s_scale", CHECKOUT | {"replica": 2}, "replicas: Field required"),
            ("k8s_restart", CHECKOUT, "needs the role requester"),
            ("ticket_status", {"ticket_id": "../tokens"}, "valid UUID"),
            ("redis_restore", {}, "no tool"),
        ]:
            result = await client.call_tool(name, args)
            assert result.is_error and cause in result.content[0].text
