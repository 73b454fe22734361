"""Talks to one server over plain connections, so that nothing is retried and each failure has one meaning."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool
from redis.asyncio.connection import AbstractConnection

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import Refused, TargetError, Unavailable, Uncertain

TIMEOUT = 5.0  # seconds for one exchange

Command = Sequence[bytes | str | int]  # its first argument of bytes is its key
Address = tuple[str, int]

_BROKEN = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.InvalidResponse, OSError)
_REDIRECTS = 3
_POOL: dict[str, Any] = {"max_connections": 32, "timeout": None, "socket_timeout": None, "driver_info": None}


class OutOfMemory(Refused):
    pass


class LoginRefused(Unavailable):
    pass


class Keyspace(ABC):
    """Whatever can be asked about keys: a connection, a server, or all the shards of an instance."""

    @abstractmethod
    async def ask(self, *commands: Command, strict: bool = True) -> list[Any]:
        """Pipelined reads. Unless `strict`, a refused command gives None."""

    async def split(self, keys: list[bytes]) -> Mapping["Keyspace", list[bytes]]:
        """The keys, by the shard that holds them."""
        return {self: keys}


class Link(Keyspace):
    """One connection, held for as long as a WATCH must last."""

    def __init__(self, server: "Server", connection: AbstractConnection, timeout: float) -> None:
        self._server = server
        self._connection = connection
        self._timeout = timeout

    async def ask(self, *commands: Command, strict: bool = True) -> list[Any]:
        return self._server.checked(commands, await self.read(commands), strict=strict)

    async def read(self, commands: Sequence[Command]) -> list[Any]:
        """The reply to each command, or its error."""
        try:
            return await self._exchange(commands) if commands else []
        except _BROKEN as error:
            raise self._server.unavailable(error) from None

    async def write(self, commands: Sequence[Command]) -> list[Any]:
        """As `read`, for commands that may have taken effect if no answer comes."""
        try:
            return await self._exchange(commands) if commands else []
        except _BROKEN:
            raise Uncertain(f"{self._server.title} gave no answer to the write.") from None

    async def commit(self, commands: list[Command], *, watching: bool) -> list[Any] | None:
        """Send one transaction, once. None means that a watched key moved, and nothing ran."""
        # Redis 7.0 queues nothing after MULTI when it is full, which is just when keys must be deleted.
        bare = len(commands) <= 1 and not watching
        transaction = commands if bare else [("MULTI",), *commands, ("EXEC",)]
        replies = self._server.checked(transaction, await self.write(transaction))
        results: list[Any] | None = replies if bare else replies[-1]
        return results

    async def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        replies: list[Any] = []
        try:
            async with asyncio.timeout(self._timeout):
                packed = self._connection.pack_commands(commands)
                await self._connection.send_packed_command(packed, check_health=False)
                for _ in commands:
                    try:
                        replies.append(await self._connection.read_response())
                    except exceptions.ResponseError as refusal:
                        replies.append(refusal)
        except BaseException:
            # An answer that is still on its way must not be taken for the next command's.
            await self._connection.disconnect(nowait=True)
            raise
        if any(isinstance(reply, exceptions.ReadOnlyError) for reply in replies):
            await self._connection.disconnect(nowait=True)  # by now, the host's name may lead to the primary
        return replies


class Server(Keyspace):
    def __init__(self, servers: "Servers", address: Address, options: Mapping[str, Any]) -> None:
        self.address = address
        self.title = f"Redis {code(servers.name)}"
        self.was_primary = False  # if so, a write that it refuses as a replica can go to its successor
        self._servers = servers
        self._pool = BlockingConnectionPool(**{**_POOL, **options, "protocol": 2})
        self._hung_until = 0.0

    @asynccontextmanager
    async def link(self, timeout: float = TIMEOUT, *, probing: bool = False) -> AsyncIterator[Link]:
        # After a timeout, fail fast for a while. Otherwise every caller would wait for the hung server.
        if not probing and time.monotonic() < self._hung_until:
            raise Unavailable(f"{self.title} is not answering.")
        try:
            async with asyncio.timeout(timeout):
                connection = await self._pool.get_connection()  # type: ignore[no-untyped-call]
        except exceptions.ResponseError as error:
            raise self.refusal(("SELECT",), error) from None
        except _BROKEN as error:
            raise self.unavailable(error) from None
        try:
            yield Link(self, connection, timeout)
            self._hung_until = 0
        finally:
            await self._pool.release(connection)

    async def ask(self, *commands: Command, strict: bool = True, timeout: float = TIMEOUT) -> list[Any]:
        async with self.link(timeout) as link:
            replies = await link.read(commands)
        for _ in range(_REDIRECTS):
            for server, places in self.redirections(replies).items():
                async with server.link(timeout) as link:
                    answers = await link.read(redirected([commands[place] for place in places]))
                for place, answer in zip(places, answers[1::2], strict=True):
                    replies[place] = answer
        return self.checked(commands, replies, strict=strict)

    def redirections(self, replies: list[Any]) -> dict["Server", list[int]]:
        """The places of the commands that did not run because their slot has moved, by its new node."""
        moved = defaultdict(list)
        for place, reply in enumerate(replies):
            if isinstance(reply, exceptions.AskError):  # MOVED too
                moved[self._servers[reply.host or self.address[0], reply.port]].append(place)
        return moved

    async def info(self, *sections: str, strict: bool = True, timeout: float = TIMEOUT) -> dict[str, str]:
        [text] = await self.ask(("INFO", *sections), strict=strict, timeout=timeout)
        return dict(line.partition(":")[::2] for line in (text or b"").decode(errors="replace").splitlines())

    async def size(self) -> int:
        """The number of keys. It asks even a server that hangs, and so finds out when it is back."""
        async with self.link(probing=True) as link:
            return int((await link.ask(("DBSIZE",)))[0])

    async def scan(self, pattern: bytes = b"*", count: int = 2000) -> AsyncIterator[list[bytes]]:
        cursor = b"0"
        while True:
            [(cursor, keys)] = await self.ask(("SCAN", cursor, "MATCH", pattern, "COUNT", count))
            yield keys
            if cursor == b"0":
                return

    def checked(self, commands: Sequence[Command], replies: list[Any], *, strict: bool = True) -> list[Any]:
        for command, reply in zip(commands, replies, strict=True):
            if isinstance(reply, Exception):
                refusal = self.refusal(command, reply)
                if strict or isinstance(refusal, Unavailable):
                    raise refusal
        return [None if isinstance(reply, Exception) else reply for reply in replies]

    def unavailable(self, error: Exception) -> Unavailable:
        if isinstance(error, exceptions.AuthenticationError):
            return LoginRefused(f"{self.title} does not accept the login. Check its `url`.")
        if isinstance(error, TimeoutError | exceptions.TimeoutError):
            self._hung_until = time.monotonic() + 2 * TIMEOUT
            return Unavailable(f"{self.title} is not answering.")
        return Unavailable(f"{self.title} cannot be reached.")

    def refusal(self, command: Command, error: Exception) -> TargetError:
        # For an unknown command Redis quotes the arguments, which may be a key's value.
        said = str(error).partition(", with args")[0][:200]
        if said.startswith("BUSY "):
            return Unavailable(f"{self.title} is busy with a script.")
        if isinstance(error, exceptions.AskError | exceptions.TryAgainError):
            return Unavailable(f"{self.title} is moving keys to another node.")
        if isinstance(error, exceptions.ClusterDownError):
            return Unavailable(f"{self.title} is down: {code(said)}")
        if isinstance(error, exceptions.ReadOnlyError) and self.was_primary:
            return Unavailable(f"{self.title} is failing over.")
        if isinstance(error, exceptions.NoPermissionError):
            return Refused(
                f"Interlock's account on {self.title} lacks a permission for {code(command[0])}: {code(said)}"
            )
        if isinstance(error, exceptions.OutOfMemoryError):
            return OutOfMemory(
                f"{self.title} is full, and refused {code(command[0])}. Free some memory, then ask again."
            )
        return Refused(f"{self.title} refused {code(command[0])}: {code(said)}")

    async def close(self, *, in_use: bool = True) -> None:
        await self._pool.disconnect(inuse_connections=in_use)


def redirected(commands: list[Command]) -> list[Command]:
    """A node that is still importing a slot serves it only after ASKING. To any other, that is harmless."""
    return [each for command in commands for each in (("ASKING",), command)]


class Servers(dict[Address, Server]):
    """The servers that share one login, each made when it is first needed."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name = name
        self.options = options

    def __missing__(self, address: Address) -> Server:
        place = {} if "path" in self.options else {"host": address[0], "port": address[1]}  # a Unix socket
        self[address] = Server(self, address, {**self.options, **place})
        return self[address]

    async def close(self) -> None:
        for server in [*self.values()]:
            await server.close()
