"""Drives the Redis target as the pipeline does, on the real Redis and PostgreSQL."""

import asyncio
import contextlib
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from interlock_contracts.catalogue import READS
from interlock_executor.domain.handler import Approved
from interlock_executor.store.database import Database
from interlock_executor.store.schema import migrate
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.settings import RedisSettings
from interlock_executor.targets.redis.target import REDIS
from tests.support.built_in import checkup, parse
from tests.support.redis_servers import Servers


class Driver:
    """Calls the target as the pipeline does."""

    def __init__(self, connector):
        self.connector = connector
        self.handlers = {handler.write.name: handler(connector) for handler in REDIS.handlers}
        self.readers = {reader.read.name: partial(reader.run, connector) for reader in REDIS.readers}

    async def read(self, name, **args):
        return await self.readers[name](READS[name].arguments(**args))

    async def doctor(self):
        return await REDIS.doctor(self.connector, checkup(parse("default: approve")))

    async def plan(self, name, **args):
        handler, now = self.handlers[name], datetime.now(UTC)
        resolved = await handler.resolve(handler.write.arguments(**args))
        return handler, Approved(uuid4(), resolved, await handler.assess(resolved), now, now)

    async def do(self, name, **args):
        handler, action = await self.plan(name, **args)
        await handler.apply(action)
        return handler, action

    async def undo(self, handler, action):
        request = handler.undo(action)
        return await self.do(request.name, **request.args)


@pytest.fixture
async def connect(migrated, services, redis):
    async with contextlib.AsyncExitStack() as stack:
        database = await stack.enter_async_context(Database(migrated))

        async def stop(task):
            task.cancel()
            await asyncio.wait([task])

        async def connect(snapshot_hours=1, **urls):
            settings = {
                name: RedisSettings(url=url) if isinstance(url, str) else url
                for name, url in (urls or {"cache": services.redis_url}).items()
            }
            connector = RedisConnector(settings, database, snapshot_hours)
            stack.push_async_callback(stop, asyncio.create_task(connector.run()))
            await asyncio.sleep(0)
            return Driver(connector)

        connect.database = database
        yield connect


@pytest.fixture
def migrated(database):
    migrate(database, database)
    return database


@pytest.fixture
async def cache(connect):
    return await connect()


@pytest.fixture
def account(redis, services):
    def account(*rights):
        redis.execute_command("ACL", "SETUSER", "limited", "reset", "on", ">limited", "~*", *rights)
        return f"redis://limited:limited@127.0.0.1:{urlsplit(services.redis_url).port}"

    yield account
    redis.execute_command("ACL", "DELUSER", "limited")


class Wire:
    """A proxy that can lose the answer to a transaction, or every answer."""

    def __init__(self, url):
        self.port, self.transactions, self.silent, self.before_transaction = (
            urlsplit(url).port,
            0,
            False,
            None,
        )

    async def serve(self, reader, writer):
        answers, upstream = await asyncio.open_connection("127.0.0.1", self.port)
        losing = False

        async def back():
            while (data := await answers.read(65536)) and not losing:
                if not self.silent:
                    writer.write(data)
            writer.close()

        task = asyncio.create_task(back())
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(65536):
                if b"\r\nUNLINK\r\n" in data:
                    self.transactions += 1
                    if self.before_transaction:
                        self.before_transaction()
                    else:
                        losing = True
                upstream.write(data)
        upstream.close()
        await task


@pytest.fixture
async def wire(services):
    wire = Wire(services.redis_url)
    async with await asyncio.start_server(wire.serve, "127.0.0.1", 0) as wire.server:
        wire.own_port = wire.server.sockets[0].getsockname()[1]
        wire.url = services.redis_url.replace(f":{wire.port}", f":{wire.own_port}")
        yield wire


@pytest.fixture
def server(tmp_path):
    """Starts a Redis of its own, with these options."""
    with Servers(tmp_path) as servers:
        yield servers.start
