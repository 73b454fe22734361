"""One cluster's API, in plain JSON: the generated client's models cost more than the requests do."""

import random
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Literal
from urllib.parse import quote

import aiohttp
from pydantic_core import from_json, to_json
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, stop_after_delay, wait_exponential

from interlock_contracts.markdown import code
from interlock_executor.domain.errors import NotFound, Unavailable
from interlock_executor.targets.kubernetes.connection import CALL_SECONDS, Connection
from interlock_executor.targets.kubernetes.discovery import Discovery, ServedKind
from interlock_executor.targets.kubernetes.errors import Call, Expired, Forbidden, refusal
from interlock_executor.targets.kubernetes.kinds import RESOURCES, CustomResource, Object
from interlock_executor.targets.kubernetes.selectors import selector_text
from interlock_executor.targets.kubernetes.settings import ClusterSettings

PAGE = 250  # objects parsed at once, which bounds both memory and the event loop's pause
WATCH_SECONDS = (45, 90)  # A watch that died silently is noticed when this time is up.
LOG_SECONDS = 45
FIELD_MANAGER = "interlock"

_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
_PATCH_TYPES = {
    "strategic": "application/strategic-merge-patch+json",
    "merge": "application/merge-patch+json",
    "json": "application/json-patch+json",
}


class Cluster:
    """Every method raises the errors of `domain.errors`. Reads are retried; writes never are."""

    def __init__(self, name: str, settings: ClusterSettings) -> None:
        self.name = name
        self.namespaces = list(dict.fromkeys(settings.namespaces))
        self.connection = Connection(name, settings)
        self.discovery = Discovery(name, self.connection)

    def scopes(self, kind: str, namespace: str | None = None) -> list[str | None]:
        """The namespaces to list or watch one by one; None is the whole cluster."""
        return self._namespaces(namespace) if RESOURCES[kind].namespaced else [None]

    def _namespaces(self, namespace: str | None) -> list[str | None]:
        return [namespace] if namespace or not self.namespaces else [*self.namespaces]

    def require_given(self, namespace: str | None) -> None:
        if namespace and self.namespaces and namespace not in self.namespaces:
            raise Forbidden(
                f"The namespace {code(namespace)} is not among those that Interlock is given in "
                f"the cluster {code(self.name)}. An admin can add it to the cluster's `namespaces`."
            )

    async def version(self) -> str:
        return str((await self._read("/version", None, {}))["gitVersion"])

    async def get(self, kind: str, namespace: str | None, name: str) -> Object:
        call = Call("get", kind, namespace, name)
        return await self._read(self._path(call), call, {})

    async def get_or_none(self, kind: str, namespace: str | None, name: str) -> Object | None:
        try:
            return await self.get(kind, namespace, name)
        except NotFound:
            return None

    async def custom(self, resource: CustomResource, namespace: str | None, name: str) -> list[Object]:
        """The objects of that name, in one namespace or in any. Empty if the cluster has no such resource."""
        # Discovery comes first, since RBAC answers 403 even for a resource that does not exist.
        try:
            versions = (await self._read(f"/apis/{resource.group}", None, {}))["versions"]
        except NotFound:
            return []
        for root in (f"/apis/{version['groupVersion']}" for version in versions):
            if any(
                each["name"] == resource.plural for each in (await self._read(root, None, {}))["resources"]
            ):
                scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
                query = {"fieldSelector": f"metadata.name={name}"}
                return list((await self._read(f"{root}{scope}/{resource.plural}", None, query))["items"])
        return []

    async def pages(
        self,
        kind: str,
        scope: str | None,
        *,
        labels: Object | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Object]:
        """There is no page of an optional kind that the cluster lacks."""
        size = PAGE // 10 if kind == "ConfigMap" else PAGE  # each may hold 1 MiB
        try:
            async for page in self._pages(Call("list", kind, scope), {"limit": str(size)}, labels, fields):
                page["items"] = [item | {"kind": kind} for item in page["items"] or []]
                yield page
        except (NotFound, Forbidden):  # RBAC answers 403 even for a resource that does not exist
            if RESOURCES[kind].optional:
                await self.discovery.refresh()
            if self.discovery.serves(kind):
                raise

    async def rows(
        self,
        kind: ServedKind,
        namespace: str | None,
        *,
        labels: Object | None = None,
        name: str | None = None,
    ) -> AsyncIterator[tuple[Object, dict[str, object]]]:
        """Each object of a custom kind, with the cells that `kubectl get` shows, by heading."""
        query = {"limit": str(PAGE // 5), "includeObject": "Object"}
        fields = {"metadata.name": name} if name else None
        for scope in self._namespaces(namespace) if kind.resource.namespaced else [None]:
            call = Call("list", kind.name, scope, discovered=kind.resource)
            async for page in self._pages(call, query, labels, fields, {"Accept": _TABLE}):
                headings = [column["name"] for column in page["columnDefinitions"] or []]
                for row in page["rows"] or []:
                    yield row["object"] | {"kind": kind.name}, dict(zip(headings, row["cells"], strict=False))

    async def _pages(
        self,
        call: Call,
        options: Mapping[str, str],
        labels: Object | None,
        fields: Mapping[str, str] | None,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Object]:
        query = dict(options)
        if labels:
            query["labelSelector"] = selector_text(labels)
        if fields:
            query["fieldSelector"] = ",".join(f"{path}={value}" for path, value in fields.items())
        while True:
            page = await self._read(self._path(call), call, query, headers)
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    async def each(
        self,
        kind: str,
        namespace: str | None = None,
        *,
        labels: Object | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Object]:
        """A list, one page in memory at a time. `labels` is a LabelSelector; `fields` holds valid names."""
        for scope in self.scopes(kind, namespace):
            async for page in self.pages(kind, scope, labels=labels, fields=fields):
                for item in page["items"]:
                    yield item

    async def watch(
        self, kind: str, scope: str | None, version: str
    ) -> AsyncGenerator[tuple[str, Object], None]:
        """Changes after a resourceVersion, until the server ends the watch."""
        call = Call("watch", kind, scope)
        seconds = random.randint(*WATCH_SECONDS)
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": version,
            "timeoutSeconds": str(seconds),
        }
        async with self.connection.request(
            "GET", self._path(call), call, query=query, seconds=seconds + CALL_SECONDS
        ) as response:
            rest = b""
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for event in map(from_json, lines):
                    if event["type"] == "ERROR":
                        status = event["object"]
                        raise refusal(self.name, call, status.get("code", 500), status, changes=False)
                    yield event["type"], event["object"]

    def log(
        self, namespace: str, pod: str, query: Mapping[str, str]
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        call = Call("get", "Pod", namespace, pod, "log")
        return self.connection.request("GET", self._path(call), call, query=query, seconds=LOG_SECONDS)

    async def patch(
        self,
        kind: str,
        namespace: str | None,
        name: str,
        patch: Object | list[Object],
        *,
        style: Literal["strategic", "merge", "json"] = "strategic",
        subresource: str | None = None,
        dry_run: bool = False,
    ) -> Object:
        call = Call("patch", kind, namespace, name, subresource)
        if style == "strategic" and call.resource.optional:  # only built-in kinds take that
            style = "merge"
        return await self._write("PATCH", call, patch, _PATCH_TYPES[style], dry_run)

    async def create(self, kind: str, namespace: str, body: Object, *, dry_run: bool = False) -> Object:
        body = {"apiVersion": RESOURCES[kind].api_version, "kind": kind} | body
        return await self._write("POST", Call("create", kind, namespace), body, "application/json", dry_run)

    async def delete(self, kind: str, namespace: str, name: str, uid: str, *, dry_run: bool = False) -> None:
        """With what it owns. Raises Conflict if the name is now another object's."""
        options = {
            "preconditions": {"uid": uid},
            "propagationPolicy": "Background",  # by default, a Job's pods would go on running
            "dryRun": ["All"] if dry_run else [],  # the server ignores the query if there is a body
        }
        call = Call("delete", kind, namespace, name)
        await self._write("DELETE", call, options, "application/json", dry_run)

    async def evict(self, namespace: str, pod: str, uid: str, *, dry_run: bool = False) -> None:
        """Raises Conflict if the name is now another pod's, and Disruptive if a budget forbids it."""
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": namespace, "name": pod},
            "deleteOptions": {"preconditions": {"uid": uid}, "dryRun": ["All"] if dry_run else []},
        }
        call = Call("create", "Pod", namespace, pod, "eviction")
        await self._write("POST", call, eviction, "application/json", dry_run)

    def _path(self, call: Call) -> str:
        resource = call.resource
        parts = [resource.plural, call.name, call.subresource]
        if resource.namespaced and call.namespace:
            self.require_given(call.namespace)
            parts = ["namespaces", call.namespace, *parts]
        return "/".join([resource.root, *(quote(part, safe="") for part in parts if part)])

    async def _read(
        self, path: str, call: Call | None, query: Mapping[str, str], headers: Mapping[str, str] | None = None
    ) -> Object:
        async def attempt() -> Object:
            async with self.connection.request("GET", path, call, query=query, headers=headers) as response:
                answer: Object = from_json(await response.read())
                return answer

        def passing(error: BaseException) -> bool:
            known_down = self.connection.fault is not None
            return isinstance(error, Unavailable) and not isinstance(error, Expired) and not known_down

        retrying = AsyncRetrying(
            retry=retry_if_exception(passing),
            stop=stop_after_attempt(3) | stop_after_delay(2),
            wait=wait_exponential(multiplier=0.1),
            reraise=True,
        )
        return await retrying(attempt)

    async def _write(self, method: str, call: Call, body: object, content_type: str, dry_run: bool) -> Object:
        query = {"fieldValidation": "Strict", "fieldManager": FIELD_MANAGER}
        if dry_run:
            query["dryRun"] = "All"
        headers = {"Content-Type": content_type}
        async with self.connection.request(
            method, self._path(call), call, query=query, body=to_json(body), headers=headers
        ) as response:
            answer: Object = from_json(await response.read())
            return answer
