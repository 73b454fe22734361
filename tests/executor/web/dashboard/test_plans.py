"""A whole plan is approved, retried and shown with its times, from its ticket's page."""

import re
from datetime import UTC, datetime, timedelta

from tests.failures.support import scale, statuses


def test_a_timed_plan_is_approved_at_once_and_retried_when_stale(world, visitor):
    world.admin.set_mode("copilot")
    end = datetime.now(UTC) + timedelta(hours=1)
    writes = [
        scale(6) | {"revert_at": end.isoformat()},
        scale(2, "refund-worker") | {"run_at": end.isoformat()},
    ]
    ticket = world.settled(world.requester.submit("", actions=writes))
    page, approver = f"/tickets/{ticket['id']}", visitor(world.approver)

    def approve_all():
        text = approver.get(page).text
        assert "Approve all 2" in text and f"Until {end:%a %Y-%m-%d %H:%M}" in text
        approver.submit(f"{page}/approve", shown=re.findall(r'name="shown" value="([^"]+)"', text))
        return statuses(world.settled(ticket))

    world.cluster.scale("payments", "checkout", 5)
    assert approve_all() == ["stale", "skipped"]
    retry, requester = f"/actions/{ticket['actions'][0]['id']}/retry", visitor(world.requester)
    assert retry in requester.get(page).text and retry not in requester.submit(retry).text
    assert approve_all()[2:] == ["succeeded", "scheduled", "scheduled"]
    assert "as the end of a timed write" in approver.get(page).text
    assert page in approver.get("/?status=scheduled").text
    assert world.cluster.replicas("payments", "checkout") == 6
