"""List, then watch, for ever: whatever breaks the watch, a new list makes up for what was missed."""

import asyncio
from contextlib import aclosing

import structlog

from interlock_executor.domain.errors import Refused, TargetError
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Expired
from interlock_executor.targets.kubernetes.kinds import Object

RETRY_SECONDS = (0.25, 10.0)  # the first pause, and the longest

log = structlog.get_logger()


class Follower:
    """Receives every object of a kind, then each change. If it raises, the list starts again."""

    async def changed(self, obj: Object) -> None:
        """The object is new, has changed or is being listed."""

    def deleted(self, obj: Object) -> None:
        """Not called for an object deleted while the watch was down. The next list lacks it."""

    def listed(self) -> None:
        """The list is complete."""

    def lost(self, error: Exception) -> None:
        """The watch has broken. Changes may be missed until the next `listed`."""


async def follow(cluster: Cluster, kind: str, scope: str | None, follower: Follower) -> None:
    clock = asyncio.get_running_loop().time
    pause, longest = RETRY_SECONDS
    while True:
        began = clock()
        try:
            await _until_broken(cluster, kind, scope, follower)
        except Exception as error:
            follower.lost(error)
            if not isinstance(error, TargetError):
                log.exception("watch failed", cluster=cluster.name, kind=kind)
            if clock() - began > longest or cluster.connection.fault:
                pause = RETRY_SECONDS[0]
            if not isinstance(error, Expired) or pause > RETRY_SECONDS[0]:
                await asyncio.sleep(pause)
            # Back off far only after a refusal. After an outage, the index should return quickly.
            pause = min(2 * pause, longest if isinstance(error, Refused) else 2)
        while cluster.connection.fault:  # noqa: ASYNC110 - probes come from several places
            await asyncio.sleep(0.1)


async def _until_broken(cluster: Cluster, kind: str, scope: str | None, follower: Follower) -> None:
    version = None
    async for page in cluster.pages(kind, scope):
        version = page["metadata"]["resourceVersion"]
        for obj in page["items"]:
            await follower.changed(obj)
    follower.listed()
    if version is None:  # the cluster lacks this kind, so list it again once it is installed
        while not cluster.discovery.serves(kind):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        return
    while True:
        async with aclosing(cluster.watch(kind, scope, version)) as changes:
            async for change, obj in changes:
                version = obj["metadata"]["resourceVersion"]
                if change == "DELETED":
                    follower.deleted(obj)
                elif change != "BOOKMARK":
                    await follower.changed(obj)
        await asyncio.sleep(0.05)  # A proxy that ends every watch at once must not make us spin.
