"""Calls handlers as the pipeline does, so that a test can stop between any two of its steps."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from interlock_executor.domain.handler import Approved
from interlock_executor.store.database import Database
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from interlock_executor.targets.kubernetes.target import KUBERNETES
from interlock_executor.targets.releases.connector import Releases
from interlock_executor.targets.releases.target import RELEASES


class Planned:
    def __init__(self, handler, args, assessment):
        self.handler, self.args, self.assessment = handler, args, assessment
        self.preview, self.facts = assessment.preview, assessment.facts
        self.warnings = " ".join(assessment.preview.warnings)
        self.action = None

    def start(self, seconds=300):
        now = datetime.now(UTC)
        self.action = self.action or Approved(
            uuid4(), self.args, self.assessment, now, now + timedelta(seconds=seconds)
        )
        return self.action

    async def apply(self):
        await self.handler.apply(self.start())
        return self

    async def landed(self):
        return await self.handler.landed(self.start())

    async def is_stale(self):
        return (await self.handler.assess(self.args)).basis != self.assessment.basis

    async def health(self):
        async with asyncio.timeout(60):
            while (health := await self.handler.verify(self.action)).state == "pending":  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return health


class Driver:
    def __init__(self, clusters, database):
        self.releases = Releases(clusters, database)
        handlers = [each(clusters) for each in KUBERNETES.handlers]
        handlers += [each(self.releases) for each in RELEASES.handlers]
        self.handlers = {each.write.name: each for each in handlers}

    async def plan(self, action, /, **args):
        handler = self.handlers[action]
        resolved = await handler.resolve(handler.write.arguments(**args))
        return Planned(handler, resolved, await handler.assess(resolved))

    async def do(self, action, /, **args):
        return await (await self.plan(action, **args)).apply()

    async def undo(self, done):
        request = done.handler.undo(done.action)
        return await self.do(request.name, **request.args)

    async def read(self, action, /, **args):
        [reader] = [each for each in [*RELEASES.readers, *KUBERNETES.readers] if each.read.name == action]
        connector = self.releases if reader in RELEASES.readers else self.releases.clusters
        return await reader.run(connector, reader.read.arguments(**args))


@asynccontextmanager
async def driving(database_url, **kubeconfigs):
    clusters = Clusters({name: ClusterSettings(kubeconfig=path) for name, path in kubeconfigs.items()})
    try:
        async with Database(database_url) as database:
            yield Driver(clusters, database)
    finally:
        await clusters.close()
