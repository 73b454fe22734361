"""Which kinds a cluster serves outside the core group, which holds Secrets and is never asked."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from pydantic_core import from_json

from interlock_contracts.markdown import code, listed
from interlock_executor.domain.errors import Ambiguous, Refused, TargetError
from interlock_executor.targets.kubernetes.columns import SUMMARIES
from interlock_executor.targets.kubernetes.connection import Connection
from interlock_executor.targets.kubernetes.kinds import RESOURCES, ApiResource, Object

REFRESH_SECONDS = 2  # an unchanged answer is a 304 with no body
_NEVER = ("Secret", "Event")  # events have a read of their own, with its own rules in the policy

# Every group in one answer. A server before 1.27 sends plain JSON, and so has no custom kinds here.
_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


@dataclass(frozen=True)
class ServedKind:
    name: str
    resource: ApiResource
    short_names: tuple[str, ...] = ()

    @property
    def full_name(self) -> str:
        return f"{self.resource.plural}.{self.resource.group}"

    @property
    def is_custom(self) -> bool:
        return self.name not in SUMMARIES or RESOURCES[self.name].group != self.resource.group

    def is_called(self, word: str) -> bool:
        """As kubectl takes it, or after its maker's name: `velerobackups`."""
        group, names = self.resource.group, (self.name.lower(), self.resource.plural)
        forms = (form for name in names for form in (name, f"{name}.{group}", group.split(".")[0] + name))
        return word.lower() in (*forms, *self.short_names)


class Discovery:
    def __init__(self, cluster: str, connection: Connection) -> None:
        self.kinds: list[ServedKind] = []  # as last seen
        self._cluster, self._connection = cluster, connection
        self._etag = ""

    async def run(self) -> None:
        while True:
            with suppress(TargetError):
                await self.refresh()
            await asyncio.sleep(REFRESH_SECONDS)

    async def refresh(self) -> None:
        headers = {"Accept": f"{_AGGREGATED},application/json", "If-None-Match": self._etag}
        async with self._connection.request("GET", "/apis", None, headers=headers) as response:
            if response.status != HTTPStatus.NOT_MODIFIED:
                groups = from_json(await response.read()).get("items") or []
                self.kinds = [kind for group in groups for kind in _kinds_of(group)]
                self._etag = response.headers.get("ETag", "")

    def serves(self, kind: str) -> bool:
        """Whether a kind of `RESOURCES` was there when last asked."""
        return not RESOURCES[kind].optional or any(k.name == kind and not k.is_custom for k in self.kinds)

    async def named(self, word: str) -> ServedKind:
        await self.refresh()
        found = [kind for kind in self.kinds if kind.is_called(word)]
        if not found:
            # Not NotFound, which is an answer: the word may be for something outside the cluster.
            raise Refused(
                f"The cluster {code(self._cluster)} has no kind {code(word)} that Interlock can read. "
                "`kubectl api-resources` shows what it has."
            )
        if len(found) > 1:
            raise Ambiguous(f"Say which kind: {listed((kind.full_name for kind in found), 'or')}.")
        return found[0]


def _kinds_of(group: Object) -> list[ServedKind]:
    """Each kind in its preferred version, which comes first."""
    kinds: dict[str, ServedKind] = {}
    for version in group.get("versions", []):
        api_version = f"{group['metadata']['name']}/{version['version']}"
        for each in version.get("resources", []):
            name = (each.get("responseKind") or {}).get("kind")
            if name and name not in _NEVER and "list" in (each.get("verbs") or []):
                resource = ApiResource(api_version, each["resource"], each["scope"] == "Namespaced")
                kinds.setdefault(name, ServedKind(name, resource, tuple(each.get("shortNames", []))))
    return list(kinds.values())
