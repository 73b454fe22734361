"""The sandbox's executor, restarted with known authors, write-back to loopback vendors, notices and rules."""

import contextlib

import httpx
import pytest
import yaml

from interlock_executor.common.tasks import Tasks
from interlock_executor.pipeline.broker import Broker
from interlock_executor.pipeline.outbox import Outbox
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.store.database import Database
from interlock_executor.store.tickets import TicketStore
from tests.executor.sources.hooks import DEV, LEAD, WITH_AUTHORS, Thread
from tests.executor.sources.vendors import CALLBACK_SECRET, EMAIL, TOKEN, Vendors
from tests.support.built_in import Settings
from tests.support.waiting import eventually


def _configured(config, url):
    def api(vendor, **more):
        return {"url": f"{url}/{vendor}", "timeout_seconds": 1.5, **more}

    write_back = {
        "generic": api("callback/replies", secrets=CALLBACK_SECRET),
        "github": api("github", token=TOKEN),
        "jira": api("jira", token=TOKEN, email=EMAIL),
        "zendesk": api("zendesk", client_id="interlock", client_secret=TOKEN),
        "slack": api("slack", token=TOKEN),
        "pagerduty": api("pagerduty", token=TOKEN, email=EMAIL),
    }
    for name, settings in write_back.items():
        config["sources"][name]["write_back"] = settings
    del config["sources"]["generic"]["identity"]
    config["sources"]["jira"]["account_id"] = "1"
    config["sources"]["alertmanager"]["rules"] = [
        {
            "name": "more-workers",
            "labels": {"alertname": "Backlog*"},
            "action": "k8s.scale",
            "args": {"namespace": "{namespace}", "name": "{deployment}", "replicas": "{replicas}"},
        }
    ]
    config["people"] = {
        "dev": {"authors": {source: [DEV] for source in WITH_AUTHORS}},
        "lead": {"role": "approver", "authors": {source: [LEAD] for source in WITH_AUTHORS}},
    }
    config["notices"] = {
        "slack": api("slack", token=TOKEN),
        "teams": {
            "flights": {"namespaces": "flights", "slack_channel": "CFLIGHTS"},
            "platform": {"webhook": api("callback/platform", secrets=CALLBACK_SECRET)},
        },
        "default_team": "platform",
    }
    return config


class Install:
    def __init__(self, world, vendors, http):
        self.world, self.vendors, self.http = world, vendors, http

    def post(self, event):
        hook = event.hook(self.world.state.webhook_secrets[event.source])
        return self.http.post(f"/webhook/{event.source}", content=hook.body, headers=hook.headers)

    def file(self, event):
        """The ticket, once it has settled."""
        response = self.post(event)
        assert response.status_code == 202, response.text
        return self.world.settled(response.json()["ticket_id"])

    def ask(self, source, text, by=DEV, faults=()):
        thread = Thread(source, by)
        self.vendors.faults[thread.id] = list(faults)
        return thread, self.file(thread.opened(text))

    def notes(self, ticket, kind="reply"):
        found = self.world.viewer.get("/api/v1/notes", params={"ticket_id": ticket["id"]}).json()["items"]
        return [note for note in reversed(found) if note["kind"] == kind]

    def posted(self, thread, ticket):
        """The thread's comments, once no reply is on its way."""
        eventually(lambda: all(note["status"] not in ("queued", "sending") for note in self.notes(ticket)))
        return self.vendors.threads[thread.id]

    def turns(self, ticket):
        return self.world.sql("SELECT * FROM turns WHERE ticket_id = %s ORDER BY number", [ticket["id"]])


@pytest.fixture(scope="package")
def _install(_product):
    sandbox, path = _product.sandbox, _product.state.config
    original = path.read_text()

    def restart_with(config):
        path.write_text(config)
        sandbox.kill("executor")
        sandbox.start("executor")
        sandbox.reset()

    with (
        contextlib.closing(Vendors()) as vendors,
        httpx.Client(base_url=_product.url, timeout=60, trust_env=False) as http,
    ):
        try:
            restart_with(yaml.safe_dump(_configured(yaml.safe_load(original), vendors.url)))
            yield Install(_product, vendors, http)
        finally:
            restart_with(original)


@pytest.fixture
def install(_install):
    """In dry_run. The world is not reset between tests: each has its own thread, and sets what it checks."""
    _install.world.admin.set_mode("dry_run")
    return _install


@pytest.fixture
def auto(install):
    install.world.admin.set_mode("auto")
    return install


@pytest.fixture
def copilot(install):
    install.world.admin.set_mode("copilot")
    return install


@pytest.fixture
async def peer(install):
    """What another executor would have: its own access to the same tickets, and the same configuration."""
    state = install.world.state
    urls = {"database_url": state.executor_database_url, "amqp_url": state.amqp_url}
    config, tasks = Settings(**yaml.safe_load(state.config.read_text()), **urls), Tasks()
    async with Database(state.executor_database_url) as database:
        outbox = Outbox(Broker(state.amqp_url, tasks), tasks, "UTC")
        yield Tickets(TicketStore(database), outbox, config.sources.services(), config.notices), config
