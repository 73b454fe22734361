"""Finds the primaries of an instance: a server by itself, the one that its Sentinels name, or a Cluster's.

redis-py has clients for the last two, but they send a command again when its answer is lost.
"""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from interlock_contracts.markdown import code, listed
from interlock_executor.domain.errors import Refused, TargetError, Unavailable
from interlock_executor.targets.redis.server import Address, LoginRefused, Server, Servers
from interlock_executor.targets.redis.settings import RedisSettings

TIMEOUT = 2.0  # seconds for one node, before the next is asked

T = TypeVar("T")


class Layout:
    """Which primary holds which keys."""

    def __init__(self, by_first_slot: Mapping[int, Server], *, is_cluster: bool = False) -> None:
        self.is_cluster = is_cluster
        self._starts = sorted(by_first_slot)
        self._owners = [by_first_slot[start] for start in self._starts]
        self.shards = list(dict.fromkeys(self._owners))

    def is_across_slots(self, keys: list[bytes]) -> bool:
        """If so, the keys cannot share a transaction."""
        return self.is_cluster and len({*map(key_slot, keys)}) > 1

    def shard_of(self, key: bytes) -> Server:
        return self._owners[bisect_right(self._starts, key_slot(key)) - 1]


class Topology(ABC):
    """Remembers the nodes that it has seen, to find the primaries when the configured one is gone."""

    def __init__(self, servers: Servers, configured: list[Address]) -> None:
        self._servers = servers
        self._configured = configured
        self._seen: list[Address] = []

    @abstractmethod
    async def layout(self) -> Layout:
        """As it is now."""

    async def _from_any_node(self, ask: Callable[[Address], Awaitable[T]]) -> T:
        return await _first_answer([*self._configured, *self._seen], ask)


class Standalone(Topology):
    """A primary is followed to its successor. A server that was a replica from the start is not."""

    _history: str | None = None  # the primary's replication id, which its successor keeps

    async def layout(self) -> Layout:
        # A remembered address may be another Redis's by now, so that one must show our history.
        trusted, queue = {*self._configured}, [*self._seen[:1], *self._configured, *self._seen[1:]]
        outage = None
        for address in queue:
            server = self._servers[address]
            try:
                facts = await self._replication(server)
            except Unavailable as error:
                outage = outage or error
                continue
            histories = (facts.get("master_replid", ""), facts.get("master_replid2", ""))
            if address not in trusted and self._history not in histories:
                continue
            if facts.get("role") != "slave":
                self._history, self._seen = histories[0], [address, *_replicas(facts)]
                server.was_primary = True
                return Layout({0: server})
            if self._history is None and len(self._configured) == 1:
                return Layout({0: server})
            if (successor := (facts["master_host"], int(facts["master_port"]))) not in trusted:
                trusted.add(successor)
                queue.append(successor)
        raise outage or Unavailable(f"Redis {code(self._servers.name)} is failing over.")

    @staticmethod
    async def _replication(server: Server) -> dict[str, str]:
        facts = await server.info("replication", strict=False, timeout=TIMEOUT)
        if facts.get("role") == "slave" and server.was_primary:
            # A hosted service points the name at the new primary, and leaves old connections as they are.
            await server.close(in_use=False)
            facts = await server.info("replication", strict=False, timeout=TIMEOUT)
        return facts


class Sentinels(Topology):
    def __init__(
        self, servers: Servers, configured: list[Address], sentinels: Servers, master_name: str | None
    ) -> None:
        super().__init__(servers, configured)
        self._sentinels = sentinels
        self._name = master_name

    async def layout(self) -> Layout:
        return Layout({0: await self._from_any_node(self._primary)})

    async def _primary(self, address: Address) -> Server:
        sentinel = self._sentinels[address]
        name = self._name = self._name or await self._only_name(sentinel)
        [named] = await sentinel.ask(("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name), timeout=TIMEOUT)
        if not named:
            raise Refused(
                f"The Sentinel of {sentinel.title} does not know {code(name)}. Check `master_name`."
            )
        [others] = await sentinel.ask(("SENTINEL", "SENTINELS", name), strict=False, timeout=TIMEOUT)
        peers = (_address(each[b"ip"], each[b"port"]) for each in map(_fields, others or []))
        self._seen = [address, *peers]
        primary = self._servers[_address(*named)]
        # A Sentinel that was cut off may not know of the last failover.
        if (await primary.info("replication", strict=False, timeout=TIMEOUT)).get("role") == "slave":
            raise Unavailable(f"{primary.title} is failing over.")
        primary.was_primary = True
        return primary

    @staticmethod
    async def _only_name(sentinel: Server) -> str:
        [watched] = await sentinel.ask(("SENTINEL", "MASTERS"), timeout=TIMEOUT)
        names: list[str] = sorted(_fields(each)[b"name"].decode() for each in watched)
        if len(names) != 1:
            raise Refused(
                f"The Sentinel of {sentinel.title} watches {listed(names) or 'nothing'}. "
                "Name one primary as `master_name`, beside the `url`."
            )
        return names[0]


class Cluster(Topology):
    async def layout(self) -> Layout:
        return await self._from_any_node(self._slots)

    async def _slots(self, asked: Address) -> Layout:
        [ranges] = await self._servers[asked].ask(("CLUSTER", "SLOTS"), timeout=TIMEOUT)
        if sum(last - first + 1 for first, last, *_ in ranges) < REDIS_CLUSTER_HASH_SLOTS:
            raise Unavailable(
                f"Redis {code(self._servers.name)} is a Redis Cluster, and some of its slots have no node."
            )
        # No host means the one that was asked. The primary comes first.
        nodes = {
            first: [_address(host or asked[0].encode(), port) for host, port, *_ in holders]
            for first, _, *holders in ranges
        }
        self._seen = [address for holders in nodes.values() for address in holders]
        layout = Layout({first: self._servers[each[0]] for first, each in nodes.items()}, is_cluster=True)
        for shard in layout.shards:
            shard.was_primary = True
            shard.title = f"Redis {code(self._servers.name)} at {code('{}:{}'.format(*shard.address))}"
        return layout


async def topology_of(settings: RedisSettings, servers: Servers, sentinel_logins: list[Servers]) -> Topology:
    """Asks a configured node what it is."""
    configured = settings.addresses()

    async def identify(address: Address) -> Topology:
        try:
            if (mode := await _mode(servers[address])) != "sentinel":
                return (Cluster if mode == "cluster" else Standalone)(servers, configured)
            return Sentinels(servers, configured, servers, settings.master_name)
        except (LoginRefused, Refused):
            # The login and the database of the URL may be meant for the primary of a Sentinel.
            for sentinels in sentinel_logins:
                with suppress(LoginRefused, Refused):
                    if await _mode(sentinels[address]) == "sentinel":
                        return Sentinels(servers, configured, sentinels, settings.master_name)
            raise

    return await _first_answer(configured, identify)


async def _mode(server: Server) -> str | None:
    # Any account may send HELLO, but an old server or a proxy knows only INFO.
    [hello] = await server.ask(("HELLO", 2), strict=False, timeout=TIMEOUT)
    if hello and (mode := _fields(hello).get(b"mode")):
        return str(mode.decode())
    return (await server.info("server", strict=False, timeout=TIMEOUT)).get("redis_mode")


async def _first_answer(addresses: Iterable[Address], ask: Callable[[Address], Awaitable[T]]) -> T:
    failures: list[TargetError] = []
    for address in dict.fromkeys(addresses):
        try:
            return await ask(address)
        except (Refused, Unavailable) as failure:
            failures.append(failure)
    raise failures[0]


def _fields(flat: list[Any]) -> dict[bytes, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=False))


def _address(host: bytes, port: bytes | int) -> Address:
    return host.decode(), int(port)


def _replicas(facts: Mapping[str, str]) -> list[Address]:
    found = (re.match(r"ip=([^,]+),port=(\d+)", fact) for fact in facts.values())
    return [(match[1], int(match[2])) for match in found if match]
