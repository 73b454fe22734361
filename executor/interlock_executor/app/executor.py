"""Wires the executor together, and runs its background loops."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import SecretStr

from interlock_executor.app.readiness import Readiness
from interlock_executor.common.tasks import Tasks, keep_running
from interlock_executor.config.policy_file import PolicyFile
from interlock_executor.config.settings import Settings
from interlock_executor.domain.redaction import keep_secret
from interlock_executor.pipeline.applying import Applier
from interlock_executor.pipeline.broker import Broker
from interlock_executor.pipeline.consumers import Consumers
from interlock_executor.pipeline.dead_letters import DeadLetters
from interlock_executor.pipeline.deciding import Decider
from interlock_executor.pipeline.delivery import NoteSender
from interlock_executor.pipeline.held_notes import HeldNotes
from interlock_executor.pipeline.intake import Intake
from interlock_executor.pipeline.operations import Operations
from interlock_executor.pipeline.outbox import Outbox
from interlock_executor.pipeline.planning import Planner
from interlock_executor.pipeline.reads import Reads
from interlock_executor.pipeline.scheduling import Scheduler
from interlock_executor.pipeline.sweeper import Sweeper
from interlock_executor.pipeline.throttle import Throttle
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.pipeline.verifying import Verifier
from interlock_executor.pipeline.webhooks import Webhooks
from interlock_executor.store import events, retention
from interlock_executor.store.audit import AuditLog
from interlock_executor.store.database import Database, until_database_answers
from interlock_executor.store.tickets import TicketStore
from interlock_executor.store.tokens import Tokens
from interlock_executor.store.waiting import Waiters
from interlock_executor.targets.registry import Targets
from interlock_executor.targets.runbooks.folder import Runbooks
from interlock_executor.targets.target import Context

_GRACE = 20  # seconds for running tasks at shutdown; Kubernetes allows 30


class Executor:
    def __init__(self, settings: Settings) -> None:
        keep_secret(*_secrets(settings.model_dump()))
        self.settings = settings
        self.policy = policy = PolicyFile(settings.registry.policy_model, settings.policy)
        self._tasks = tasks = Tasks()

        # What the executor connects to.
        self.database = database = Database(settings.database_url.get_secret_value())
        self.broker = broker = Broker(settings.amqp_url.get_secret_value(), tasks)
        context = Context(database, settings.environments, settings.retention, settings.runbooks)
        self.targets = targets = Targets(settings.registry, settings.target_sections(), context)
        self.runbooks = targets.connector(Runbooks)
        self.readiness = Readiness(database, broker, targets)

        # The store, and the one way to change a ticket.
        store, outbox = TicketStore(database), Outbox(broker, tasks, settings.timezone.key)
        write_back = settings.sources.services()
        self.audit = AuditLog(database)
        self.tokens = Tokens(database)
        self.waiters = Waiters(database, store)
        self.tickets = tickets = Tickets(store, outbox, write_back.keys(), settings.notices)

        # The pipeline, in the order in which a ticket passes through it.
        throttle = Throttle()
        self.intake = Intake(tickets, throttle)
        self.webhooks = Webhooks(settings, database, tickets, self.intake)
        self.reads = Reads(database, self.audit, targets, policy)
        planner = Planner(database, targets.handlers, policy, settings.timezone.key)
        decider = Decider(tickets, self.audit, planner, self.runbooks)
        scheduler = Scheduler(tickets, planner)
        applier = Applier(database, tickets, targets.handlers, policy)
        verifier = Verifier(tickets, targets.handlers, self.reads)
        self._sender = NoteSender(tickets, write_back | settings.notices.services(), settings.public_url)

        # What people do to tickets.
        self.operations = Operations(tickets, planner, targets.handlers)
        self.held_notes = HeldNotes(database, tickets)
        self.dead_letters = DeadLetters(database, tickets, planner)

        # What drives the pipeline: messages from the queues, and records that are due.
        consumers = Consumers(
            database, broker, outbox, tasks, throttle, tickets, self.reads, decider, applier
        )
        sweeper = Sweeper(
            database, broker, tasks, throttle, tickets, scheduler, applier, verifier, self._sender
        )
        # Each loop's step, and the seconds to pause after a step that failed or found nothing more to do.
        self._loops: dict[str, tuple[Callable[[], Awaitable[bool | None]], float]] = {
            "broker": (partial(broker.serve, consumers.by_queue(), sweeper.after_reconnect), 1),
            "typed turns": (consumers.consume_typed_turns, 1),
            "sweeper": (sweeper.run_once, 0.25),
            "audit chain": (self.audit.chain, 0.5),
            "events": (partial(events.publish_next, database, broker.publish_events), 0.5),
            "retention": (partial(retention.enforce, database, settings.retention), 600),
            "waiters": (self.waiters.listen, 1),
            **{f"target {target.name}": (connector.run, 1) for target, connector in targets.connected},
        }

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.database:
            if token := self.settings.admin_token:
                await until_database_answers(self.tokens.adopt_admin)(token.get_secret_value())
            loops = {
                name: asyncio.create_task(keep_running(name, *loop)) for name, loop in self._loops.items()
            }
            try:
                yield
            finally:
                self.broker.stop_accepting()
                loops["sweeper"].cancel()
                await self._tasks.finish(_GRACE)
                for loop in loops.values():
                    loop.cancel()
                await asyncio.wait(loops.values(), timeout=3)
                await self._sender.close()


def _secrets(value: object) -> Iterator[str]:
    """Every key and password in the configuration."""
    if isinstance(value, SecretStr):
        secret = value.get_secret_value()
        # A server's address may be shown. Any other URL, such as a webhook's, can be a credential itself.
        if not secret.startswith(("postgres", "amqp", "redis")) or "://" not in secret:
            yield secret
        yield from _passwords_in_url(secret)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _secrets(item)


def _passwords_in_url(text: str) -> list[str]:
    try:
        url = urlsplit(text)
    except ValueError:
        return []
    in_login = [url.password, unquote(url.password)] if url.password else []
    return in_login + parse_qs(url.query).get("password", [])
