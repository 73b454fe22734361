"""A set in words, from the ticket to the preview of all its members."""

import asyncio
from contextlib import closing
from functools import partial

from bench.report import Check, Figure, Result
from bench.rig import Rig, interleaved
from tests.support.cluster import Cluster


def _fill(cluster: Cluster, size: int) -> str:
    """A namespace of its own, so that listing it grows with the set too."""
    namespace = cluster.make_namespace()
    for number in range(size):
        cluster.make("Deployment", namespace, f"shard-{number}", wait=number == size - 1)
    return namespace


async def ten_times(rig: Rig) -> Result:
    with closing(Cluster(rig.state)) as cluster:
        namespaces = {size: await asyncio.to_thread(_fill, cluster, size) for size in (100, 10)}
        try:
            jobs = (
                partial(rig.ask, f"restart all deployments in {namespace}", "previewed", f"{size} writes")
                for size, namespace in namespaces.items()
            )
            large, small = (Figure.of(taken, "ms") for taken in await interleaved(rig.scaled(15), *jobs))
        finally:
            for namespace in namespaces.values():
                cluster.delete("Namespace", None, namespace)
    return Result([Check("Previewing a set of 100 restarts, against one of 10", large, small, at_most=10)])
