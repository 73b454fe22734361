"""Follows the pods of every node, and brings each one to its fate."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable

import aiohttp
from aiohttp import web
from redis import RedisError
from redis.asyncio import Redis

from interlock_sandbox.kube import Json
from interlock_sandbox.node import fate, logs, status
from interlock_sandbox.node.fate import Fate, Outcome
from interlock_sandbox.world.apps import REINDEX_LOCK
from interlock_sandbox.world.survey import holds, uid

log = logging.getLogger(__name__)

_WORKERS = 8
_RETRY_SECONDS = 1
_WATCH_SECONDS = 3600


class Kubelet:
    def __init__(self, api: aiohttp.ClientSession, redis_url: str) -> None:
        self._api, self._redis_url = api, redis_url
        self._pods: dict[str, Json] = {}
        self._unready_nodes: set[str] = set()
        # A pod is reported again only when its fate changes, so a status that a test has set by hand stays.
        self._reported: dict[str, object] = {}
        # A pod always goes to the same worker, so that two never report it at once.
        self._queues: list[asyncio.Queue[str]] = [asyncio.Queue() for _ in range(_WORKERS)]

    async def run(self) -> None:
        await asyncio.gather(
            self._follow("/api/v1/nodes", {}, self._see_node),
            self._follow("/api/v1/pods", {"fieldSelector": "spec.nodeName!="}, self._see_pod),
            self._follow("/apis/autoscaling/v2/horizontalpodautoscalers", {}, self._see_autoscaler),
            self._follow("/api/v1/persistentvolumeclaims", {}, self._see_claim),
            *(self._work(queue) for queue in self._queues),
        )

    async def serve_log(self, request: web.Request) -> web.StreamResponse:
        pod = await self._call(
            "GET", "/api/v1/namespaces/{namespace}/pods/{pod}".format_map(request.match_info)
        )
        if pod is None:
            raise web.HTTPNotFound
        try:
            chunks = logs.read(pod, request.match_info["container"], request.query)
        except (logs.NoLog, ValueError) as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        with contextlib.suppress(ConnectionError):  # The reader has had enough.
            await response.prepare(request)
            for chunk in chunks:
                await response.write(chunk)
        return response

    async def _follow(
        self, path: str, query: dict[str, str], see: Callable[[Json, bool], Awaitable[None]]
    ) -> None:
        while True:
            try:
                async for change in self._watch(path, query):
                    if change["type"] != "ERROR":
                        await see(change["object"], change["type"] == "DELETED")
            except (aiohttp.ClientError, TimeoutError) as error:
                log.warning("The watch of %s broke: %s", path, error)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _watch(self, path: str, query: dict[str, str]) -> AsyncIterator[Json]:
        # With no resourceVersion, a watch begins with everything that exists.
        query = {**query, "watch": "true", "timeoutSeconds": str(_WATCH_SECONDS)}
        timeout = aiohttp.ClientTimeout(total=_WATCH_SECONDS + 30)
        async with self._api.get(path, params=query, timeout=timeout, read_bufsize=2**22) as response:
            response.raise_for_status()
            async for line in response.content:
                yield json.loads(line)

    async def _see_node(self, node: Json, gone: bool) -> None:
        name = node["metadata"]["name"]
        if not gone and not holds(node, "Ready"):
            self._unready_nodes.add(name)
        elif name in self._unready_nodes:
            self._unready_nodes.remove(name)
            for pod in self._pods.values():
                if pod["spec"]["nodeName"] == name:
                    self._reported.pop(uid(pod), None)
                    self._enqueue(uid(pod))

    async def _see_pod(self, pod: Json, gone: bool) -> None:
        if gone:
            self._pods.pop(uid(pod), None)
            self._reported.pop(uid(pod), None)
        else:
            self._pods[uid(pod)] = pod
            self._enqueue(uid(pod))

    async def _see_autoscaler(self, autoscaler: Json, gone: bool) -> None:
        """What a real one does even without metrics: bring the workload within its bounds."""
        meta, spec = autoscaler["metadata"], autoscaler["spec"]
        within, target = f"namespaces/{meta['namespace']}", spec["scaleTargetRef"]
        path = f"/apis/apps/v1/{within}/{target['kind'].lower()}s/{target['name']}/scale"
        scale = None if gone else await self._call("GET", path)
        if not scale or not (replicas := scale["spec"].get("replicas")):  # At zero, autoscaling is off.
            return
        bounded = min(max(replicas, spec["minReplicas"]), spec["maxReplicas"])
        if bounded != replicas:
            await self._call("PATCH", path, {"spec": {"replicas": bounded}})
        own = f"/apis/autoscaling/v2/{within}/horizontalpodautoscalers/{meta['name']}/status"
        await self._call("PATCH", own, {"status": {"currentReplicas": bounded, "desiredReplicas": bounded}})

    async def _see_claim(self, claim: Json, gone: bool) -> None:
        """What a storage driver does: grow the volume of a bound claim that asks for more."""
        meta, asked = claim["metadata"], claim["spec"]["resources"]["requests"]["storage"]
        held = claim["status"].get("capacity", {}).get("storage")
        if not gone and held and fate.size(asked) > fate.size(held):
            path = f"/api/v1/namespaces/{meta['namespace']}/persistentvolumeclaims/{meta['name']}/status"
            await self._call("PATCH", path, {"status": {"capacity": {"storage": asked}}})

    def _enqueue(self, pod_uid: str) -> None:
        self._queues[hash(pod_uid) % _WORKERS].put_nowait(pod_uid)

    async def _work(self, queue: asyncio.Queue[str]) -> None:
        while True:
            pod_uid = await queue.get()
            try:
                again = pod_uid in self._pods and await self._tend(self._pods[pod_uid])
            except (aiohttp.ClientError, TimeoutError) as error:
                log.warning("Could not tend the pod %s: %s", pod_uid, error)
                again = True
            if again:
                asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._enqueue, pod_uid)

    async def _tend(self, pod: Json) -> bool:
        """True if the pod waits for something that no change to the pod will announce."""
        meta, containers = pod["metadata"], pod["spec"]["containers"]
        namespace = f"/api/v1/namespaces/{meta['namespace']}"
        path = f"{namespace}/pods/{meta['name']}"
        if meta.get("deletionGracePeriodSeconds"):
            await self._call("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": uid(pod)}})
        ended = "deletionTimestamp" in meta or pod["status"]["phase"] in ("Succeeded", "Failed")
        if ended or pod["spec"]["nodeName"] in self._unready_nodes:
            return False

        fates = [await self._judge(pod, container) for container in containers]
        report = status.status(pod, fates)
        news = status.gist(report)
        if news != self._reported.get(uid(pod), status.gist(pod["status"])):
            # The UID keeps a late report off a new pod of the same name.
            if not await self._call(
                "PATCH", f"{path}/status", {"metadata": {"uid": uid(pod)}, "status": report}
            ):
                return False
            for container, its_fate in zip(containers, fates, strict=True):
                for event in status.events(pod, container, its_fate):
                    await self._call("POST", f"{namespace}/events", event)
        if uid(pod) in self._pods:
            self._reported[uid(pod)] = news
        return any(f.message and f.outcome in (Outcome.CREATING, Outcome.CONFIG_ERROR) for f in fates)

    async def _judge(self, pod: Json, container: Json) -> Fate:
        if scripted := fate.scripted(pod, container):
            return scripted
        namespace = pod["metadata"]["namespace"]
        if pod["status"]["phase"] == "Pending":  # A container that has started has read its configuration.
            for need in fate.needs(pod, container):
                found = await self._call(
                    "GET", f"/api/v1/namespaces/{namespace}/{need.kind.lower()}s/{need.name}"
                )
                if unmet := need.unmet(found, namespace):
                    return unmet
        if fate.program(container) == "nightly-reindex":
            try:
                async with Redis.from_url(self._redis_url, socket_timeout=10) as redis:
                    if await redis.exists(REINDEX_LOCK):
                        return Fate(Outcome.CRASH, f"cannot start: the Redis key {REINDEX_LOCK} is held")
            except RedisError:
                return Fate(Outcome.CRASH, "cannot reach Redis")
        return fate.natural(pod, container)

    async def _call(self, method: str, path: str, body: Json | None = None) -> Json | None:
        """None if the object is gone or replaced, or its namespace is closing: none of that will pass."""
        media = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        async with self._api.request(method, path, json=body, headers={"Content-Type": media}) as response:
            if response.status == 422:
                log.warning("%s %s was refused: %s", method, path, await response.text())
            if response.status in (403, 404, 409, 422):
                return None
            response.raise_for_status()
            answer: Json = await response.json()
            return answer
