"""The connections to every configured Redis, and the indexes of their keys."""

import asyncio
from collections.abc import Mapping
from functools import partial

from interlock_contracts.actions.inventory import Inventory
from interlock_executor.common.tasks import keep_running
from interlock_executor.domain.errors import TargetError
from interlock_executor.store.database import Database
from interlock_executor.store.redis_journal import Journal
from interlock_executor.targets.environments import Environments, EnvironmentSettings
from interlock_executor.targets.redis.client import Instance, Instances
from interlock_executor.targets.redis.index import KeyIndex
from interlock_executor.targets.redis.settings import RedisSettings
from interlock_executor.targets.target import Connector

REFRESH_EVERY = 0.5  # seconds
DISCOVER_EVERY = 2
SWEEP_EVERY = 60


async def _follow(instance: Instance) -> None:
    await instance.discover()


class RedisConnector(Connector):
    def __init__(
        self,
        settings: Mapping[str, RedisSettings],
        database: Database,
        snapshot_hours: float,
        environments: Mapping[str, EnvironmentSettings] | None = None,
    ) -> None:
        self.instances = Instances({name: Instance(name, each) for name, each in settings.items()})
        self.journal = Journal(database, snapshot_hours)
        self._indexes = [KeyIndex(instance) for instance in self.instances.values()]
        self._environments = Environments(environments or {}, settings).survey({}).environments

    async def find(self, text: str) -> Inventory:
        """The keys and key families that the text may mean."""
        found = await asyncio.gather(*(index.find(text) for index in self._indexes))
        return Inventory(
            keys=[key for each in found for key in each.keys],
            families=[family for each in found for family in each.families],
            shapes=[shape for each in found for shape in each.shapes],
            flags=[flag for each in found for flag in each.flags],
            instances=list(self.instances),
            environments=self._environments,
            unavailable_instances=[name for each in found for name in each.unavailable_instances],
            cut=any(each.cut for each in found),
        )

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for index in self._indexes:
                    tasks.create_task(keep_running("key index", index.refresh, REFRESH_EVERY))
                for instance in self.instances.values():
                    tasks.create_task(keep_running("primaries", partial(_follow, instance), DISCOVER_EVERY))
                tasks.create_task(keep_running("snapshots", self.journal.sweep, SWEEP_EVERY))
        finally:
            for instance in self.instances.values():
                await instance.close()

    async def faults(self) -> dict[str, str | None]:
        async def fault(instance: Instance) -> tuple[str, str | None]:
            try:
                async with asyncio.timeout(1.9):
                    await instance.size()
            except TimeoutError:
                return f"redis:{instance.name}", "It is not answering."
            except TargetError as error:
                return f"redis:{instance.name}", str(error)
            return f"redis:{instance.name}", None

        return dict(await asyncio.gather(*map(fault, self.instances.values())))
