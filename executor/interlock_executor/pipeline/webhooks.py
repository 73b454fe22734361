"""Verifies a webhook and passes it to its ticket. Every authentic one is in the raw log before we answer."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import TypeVar

import structlog

from interlock_executor.config.settings import Person, Settings
from interlock_executor.domain.errors import DatabaseDown, Invalid, Missing
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.incoming import Incoming
from interlock_executor.domain.ledger.action import Action
from interlock_executor.domain.ledger.note import Note
from interlock_executor.domain.ledger.ticket import TRIAL, RawEvent, Ticket
from interlock_executor.domain.ledger.turn import Message
from interlock_executor.domain.mail import own_lines
from interlock_executor.domain.mode import Mode
from interlock_executor.pipeline import alerts
from interlock_executor.pipeline.intake import Intake, Stored, take_message
from interlock_executor.pipeline.tickets import Tickets
from interlock_executor.sources.alerts import AlertSource
from interlock_executor.sources.commands import Command
from interlock_executor.sources.source import (
    TRIAL_HEADER,
    AlertGroup,
    ButtonEvent,
    Event,
    Handshake,
    Hook,
    Ignored,
    MessageEvent,
    Source,
)
from interlock_executor.store import raw_events
from interlock_executor.store.database import Database

log = structlog.get_logger()

AnyIncoming = TypeVar("AnyIncoming", bound=Incoming)

_REPEAT_WINDOW = timedelta(minutes=2)  # between a new ticket and the comment that repeats its text


@dataclass(frozen=True)
class Answered:
    """The result of a command or a button. Neither opens a turn."""

    outcome: str


class Webhooks:
    def __init__(self, settings: Settings, database: Database, tickets: Tickets, intake: Intake) -> None:
        self._people = settings.people
        self._names = _names_by_author(settings.people)
        self._sources = settings.sources.by_name()
        self._write_back: Collection[str] = settings.sources.services().keys()
        self._database = database
        self._tickets = tickets
        self._intake = intake

    def source(self, name: str) -> Source:
        if name not in self._sources:
            raise Missing(f"No source {name[:50]!r} is configured. See docs/sources.md.")
        return self._sources[name]

    async def receive(
        self, source: Source, hook: Hook, count: Callable[[Identity], None]
    ) -> Handshake | Stored | Answered:
        """Raises Ignored, or says why it is declined. `count` is the rate limit."""
        source.verify(hook)
        kept = {name: value for name in (*source.headers_read, TRIAL_HEADER) if (value := hook.header(name))}
        raw = RawEvent(source=source.name, headers=kept, body=hook.body)
        try:
            event = _read(source, hook)
            if isinstance(event, Handshake):
                return event
            if isinstance(event, AlertGroup):  # never limited: a storm of alerts is when they matter
                return await self._on_alerts(source, event, hook, raw)
            author = self._identify(source, event.author)
            count(author)
            if isinstance(event, ButtonEvent):
                return await self._on_button(event, author, raw)
            if command := _command_in(event):
                return await self._on_command(command, _routed(replace(event, author=author), hook, raw))
            return await self._on_message(source, event, hook, raw)
        except DatabaseDown:
            raise
        except Exception:
            await raw_events.add(self._database, raw)
            raise

    async def replay(self, source: Source, hook: Hook) -> Stored:
        """A webhook from the raw log."""
        event = _read(source, hook)
        if isinstance(event, AlertGroup):
            return await self._on_alerts(source, event, hook, None)
        if isinstance(event, MessageEvent) and not _command_in(event):
            return await self._on_message(source, event, hook, None)
        raise Ignored("An approval counts only when it is given.")

    def _identify(self, source: Source, author: Identity) -> Identity:
        name = (
            getattr(source, "identity", None) if author.name == source.name else self._names.get(author.name)
        )
        if name is None:
            return author
        person = self._people.get(name, Person())
        return Identity(name=name, role=person.role, teams=person.teams)

    async def _on_message(
        self, source: Source, event: MessageEvent, hook: Hook, raw: RawEvent | None
    ) -> Stored:
        if not (event.subject.strip() or event.body.strip() or event.requests):
            raise Ignored("The message has no text.")
        strangers = event.audience.strangers or bool(
            event.opener and not self._identify(source, event.opener).known
        )
        incoming = replace(
            event,
            author=self._identify(source, event.author),
            audience=event.audience.model_copy(update={"strangers": strangers}),
        )
        incoming = _routed(incoming, hook, raw)
        return await self._intake.store(incoming, partial(_take_unless_echo, incoming))

    async def _on_alerts(self, source: Source, group: AlertGroup, hook: Hook, raw: RawEvent | None) -> Stored:
        assert isinstance(source, AlertSource)
        incoming = Incoming(
            source=source.name,
            author=self._identify(source, source.author("")),
            role="alert",
            subject=group.subject,
            body=alerts.text_of(group),
            thread=group.thread,
            address=group.address,
        )
        return await self._intake.store(_routed(incoming, hook, raw), partial(alerts.take, source, group))

    async def _on_command(self, command: Command, incoming: MessageEvent) -> Answered:
        outcome = "This command was already answered."

        def execute(ticket: Ticket, _: Message) -> None:
            nonlocal outcome
            if not ticket.turns:
                raise Ignored("There is no ticket in this thread.")
            _ignore_if_ours(incoming, ticket)
            ticket.remember(incoming.key or "")
            done, outcome = command.execute(ticket, incoming.author)
            # Only a refusal gets a receipt, and only for a known author: a stranger must not make us post.
            if not done and incoming.author.known and ticket.source in self._write_back:
                private = incoming.audience.private_notes and (
                    incoming.audience.privately or ticket.mode is not Mode.AUTO
                )
                address = incoming.audience.restrict(ticket.address)
                ticket.add_note("receipt", ticket.source, outcome, address=address, private=private)

        await self._intake.store(incoming, execute)
        return Answered(outcome)

    async def _on_button(self, press: ButtonEvent, person: Identity, raw: RawEvent) -> Answered:
        outcome = "This button was already answered."

        def execute(ticket: Ticket, _: Action) -> None:
            nonlocal outcome
            ticket.raw_events.append(raw)
            if press.delivery in ticket.seen:
                return
            ticket.remember(press.delivery)
            notices = [
                note
                for note in ticket.notes
                if note.kind == "approval"
                and note.action_id == press.action_id
                and note.remote_id == press.remote_id != ""
            ]
            shown = [action_id for notice in notices for action_id in notice.told]
            done, outcome = Command(press.verb, str(press.action_id), shown=shown).execute(ticket, person)
            # As for a command: only a refusal gets a receipt, and only for a known author.
            if press.verb == "confirm" and not done and person.known and ticket.source in self._write_back:
                ticket.add_note("receipt", ticket.source, outcome, address=ticket.address)
            for notice in notices:
                thread = notice.address | {"thread_ts": notice.remote_id}
                ticket.add_note("receipt", notice.destination, outcome, address=thread)

        try:
            await self._tickets.change_action(press.action_id, execute)
        except Missing as error:
            raise Ignored(str(error)) from None
        return Answered(outcome)


def _names_by_author(people: Mapping[str, Person]) -> dict[str, str | None]:
    names: dict[str, str | None] = {}
    for name, person in people.items():
        for author in {f"{source}:{i.strip()}" for source, ids in person.authors.items() for i in ids}:
            if author in names:
                log.warning("an author is listed under two people, and counts as unknown", author=author)
            names[author] = None if author in names else name
    return names


def _read(source: Source, hook: Hook) -> Event:
    try:
        return source.read(hook)
    except RecursionError:
        raise Invalid("The body is nested too deeply.") from None


def _command_in(event: MessageEvent) -> Command | None:
    return None if event.subject or event.requests else Command.in_text(event.body)


def _routed(incoming: AnyIncoming, hook: Hook, raw: RawEvent | None) -> AnyIncoming:
    source = TRIAL if hook.header(TRIAL_HEADER) else incoming.source
    # What is replayed was asked a while ago, so a person should look before it runs.
    return replace(incoming, source=source, raw=raw, ceiling=Mode.AUTO if raw else Mode.COPILOT)


def _take_unless_echo(event: MessageEvent, ticket: Ticket, message: Message) -> None:
    _ignore_if_ours(event, ticket)
    # If the event names no opener, only a thread's first message can tell who that is.
    if not (ticket.turns or event.opener) and (event.opener_hidden or not event.author.known):
        ticket.audience = ticket.audience.model_copy(update={"strangers": True})
    if event.may_be_first and len(ticket.turns) == 1:
        first = ticket.latest
        if first.body == message.body and ticket.now - first.created_at < _REPEAT_WINDOW:
            ticket.remember(event.key or "")
            return
    take_message(event, ticket, message)


def _ignore_if_ours(event: MessageEvent, ticket: Ticket) -> None:
    if any(note.destination == ticket.source and _is_echo(event, note) for note in ticket.notes):
        raise Ignored("This is one of Interlock's own notes.")


def _is_echo(event: MessageEvent, note: Note) -> bool:
    if note.remote_id:
        return note.remote_id == event.remote_id
    # The webhook can arrive before the API gives us the id. Use the marker only then: people quote it too.
    unquoted = (line for line in event.body.splitlines() if not line.startswith(">"))
    if not (note.attempt > 0 and any(note.marker in line for line in unquoted)):
        return False
    # Some mail programs quote without `>`. But a log in our own note can look like the start of such a quote.
    own = "\n".join(own_lines(event.body))
    return note.marker in own or _letters(note.text.partition("\n")[0]) in _letters(own)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
