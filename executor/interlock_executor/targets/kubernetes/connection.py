"""HTTP to one API server: its credentials, a timeout on every request, and whether it is up.

What matters most is what a failure says of a write: Unavailable if it never left, Uncertain otherwise.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import aiohttp
from pydantic_core import from_json

from interlock_contracts.markdown import code
from interlock_executor.common.text import shorten
from interlock_executor.domain.errors import TargetError, Unavailable, Uncertain
from interlock_executor.targets.kubernetes.credentials import Credentials, load_credentials
from interlock_executor.targets.kubernetes.errors import Call, Forbidden, refusal
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.kubeconfig import Unusable
from interlock_executor.targets.kubernetes.login_plugin import PLUGIN_SECONDS, PluginFailed
from interlock_executor.targets.kubernetes.settings import ClusterSettings

CONNECT_SECONDS = 5
CALL_SECONDS = 15
PROBE_SECONDS = 4
CREDENTIALS_SECONDS = 60  # how often they are read again, as client-go does a token file
STARTING_SECONDS = 20  # an API server that is starting forbids everything, until it has loaded its roles
FORBIDDEN_SECONDS = 2  # how long a permission must be missing before that is believed
_MOST_FORBIDDEN = 1000  # permissions that are remembered as missing

_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class Connection:
    def __init__(self, name: str, settings: ClusterSettings) -> None:
        self.name = name
        self.fault: str | None = None  # why the last probe failed
        self.silent = False  # it timed out, so any other request would only wait as long
        self._settings = settings
        self._session: aiohttp.ClientSession | None = None
        self._credentials: Credentials | None = None
        self._loading: asyncio.Task[Credentials] | None = None
        self._renew_at = 0.0
        self._starting_until = 0.0
        self._forbidden_since: dict[str, float] = {}  # by permission

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def probe(self) -> None:
        """Tries twice, so that one slow answer does not mark the cluster as down."""
        for last in (False, True):
            try:
                async with self.request("GET", "/version", None, seconds=PROBE_SECONDS, probing=True) as sent:
                    await sent.read()
            except TargetError as error:
                if last:
                    self.fault, self.silent = str(error), isinstance(error.__cause__, TimeoutError)
            else:
                self.fault, self.silent = None, False
                return

    @asynccontextmanager
    async def request(
        self,
        method: str,
        path: str,
        call: Call | None,
        *,
        query: Mapping[str, str] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        seconds: float = CALL_SECONDS,
        probing: bool = False,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Repeats only a request that RBAC forbade. aiohttp itself never repeats a PATCH or a POST."""
        if self.silent and not probing:
            raise Unavailable(self.fault)
        changes = method != "GET" and "dryRun" not in (query or {})
        credentials = await self._current_credentials()
        try:
            while True:
                sent_at = time.monotonic()
                async with self._send(credentials, method, path, seconds, query, body, headers) as response:
                    refused = await self._refusal(credentials, call, response, changes=changes)
                    if not self._may_yet_be_allowed(call, refused, sent_at):
                        if refused:
                            raise refused
                        yield response
                        return
                await asyncio.sleep(FORBIDDEN_SECONDS / 4)
        except (aiohttp.ClientError, OSError, ValueError) as error:  # ValueError: the answer is not JSON
            cause = "it timed out" if isinstance(error, TimeoutError) else code(type(error).__name__)
            if probing or isinstance(error, _NEVER_SENT):
                self._starting_until = time.monotonic() + STARTING_SECONDS
            if changes and not isinstance(error, _NEVER_SENT):
                raise Uncertain(f"The cluster {code(self.name)} did not confirm it: {cause}.") from error
            raise Unavailable(
                f"The cluster {code(self.name)} cannot be reached: {cause}. Ask again when it is back."
            ) from error

    async def _refusal(
        self, credentials: Credentials, call: Call | None, response: aiohttp.ClientResponse, *, changes: bool
    ) -> TargetError | None:
        if response.status < 300 or response.status == 304:  # 304 answers an If-None-Match
            return None
        if response.status == 401:
            self._renew_at = min(self._renew_at, time.monotonic() + 1)
        answer = await _status(response)
        # A refused `as:` also forbids everything, but it does not pass.
        refused_as = "cannot impersonate" in str(answer.get("message"))
        if response.status == 403 and not refused_as and await self._is_starting(credentials):
            return Unavailable(f"The cluster {code(self.name)} is starting. Ask again shortly.")
        return refusal(self.name, call, response.status, answer, changes=changes)

    def _may_yet_be_allowed(self, call: Call | None, refused: TargetError | None, sent_at: float) -> bool:
        """The server may have become ready only after its 403, or another server may have said that it is.

        So only a permission that stays missing counts. Once that is known, nobody waits for it again.
        """
        if call is None or not (self._forbidden_since or isinstance(refused, Forbidden)):
            return False
        if not isinstance(refused, Forbidden):
            self._forbidden_since.pop(call.permission, None)
            return False
        if len(self._forbidden_since) > _MOST_FORBIDDEN:
            del self._forbidden_since[next(iter(self._forbidden_since))]
        return (
            sent_at < self._forbidden_since.setdefault(call.permission, time.monotonic()) + FORBIDDEN_SECONDS
        )

    def _send(
        self,
        credentials: Credentials,
        method: str,
        path: str,
        seconds: float,
        query: Mapping[str, str] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        # No limit on connections: watches hold theirs for good, and must not keep a write waiting.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), headers={"User-Agent": "interlock"}
        )
        return self._session.request(
            method,
            credentials.server + path,
            params=query,
            data=body,
            headers=[*credentials.headers, *(headers or {}).items()],
            ssl=credentials.tls,
            server_hostname=credentials.server_name,
            proxy=credentials.proxy,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=seconds, connect=CONNECT_SECONDS),
        )

    async def _is_starting(self, credentials: Credentials) -> bool:
        """Asks the server, since this process may not have seen it go down."""

        async def status_of(path: str) -> int:
            async with self._send(credentials, "GET", path, PROBE_SECONDS) as response:
                return response.status

        if time.monotonic() < self._starting_until:
            return True
        try:
            ready = await status_of("/readyz")
            # A proxy may always forbid `/readyz`. Every account may read `/version`, once roles are loaded.
            return ready >= 500 or (ready == 403 and await status_of("/version") == 403)
        except (aiohttp.ClientError, OSError):
            return True

    async def _current_credentials(self) -> Credentials:
        """Renews them in the background, so that only the very first request waits for a plugin."""
        if self._loading is None or (self._loading.done() and time.monotonic() >= self._renew_at):
            self._loading = asyncio.create_task(asyncio.to_thread(load_credentials, self._settings))
            self._loading.add_done_callback(self._loaded)
        if self._credentials:
            return self._credentials
        try:
            return await asyncio.wait_for(asyncio.shield(self._loading), PLUGIN_SECONDS + 1)
        except Exception as error:
            # Only these are sure not to quote the file, as a YAML error does.
            plain = (
                isinstance(error, OSError | Unusable | PluginFailed)
                or type(error).__name__ == "ConfigException"
            )
            cause = shorten(str(error) if plain else "") or type(error).__name__
            raise Unavailable(
                f"The credentials for the cluster {code(self.name)} cannot be loaded: {code(cause)}. "
                "An admin should check its entry under `clusters`."
            ) from None

    def _loaded(self, loading: asyncio.Task[Credentials]) -> None:
        failed = loading.cancelled() or loading.exception()
        self._renew_at = time.monotonic() + (1 if failed else CREDENTIALS_SECONDS)
        if not failed:
            self._credentials = loading.result()
        elif isinstance(failed, Unusable):  # The old ones may have rights that the new file takes away.
            self._credentials = None


async def _status(response: aiohttp.ClientResponse) -> Object:
    """A proxy in front of the server may answer with anything."""
    body = from_json(await response.read()) if response.content_type == "application/json" else None
    return body if isinstance(body, dict) else {}
