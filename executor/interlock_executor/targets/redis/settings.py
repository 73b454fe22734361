"""One entry of the configuration's `redis` section."""

from typing import Annotated, Any

from pydantic import Field
from redis.asyncio.connection import parse_url

from interlock_executor.common.sections import Secret, Section, Some, Url


class RedisSettings(Section):
    url: Url  # of a server, of any node of a Cluster, or of a Sentinel
    # Asked if the one in `url` does not answer.
    other_nodes: Some[Annotated[str, Field(pattern=r"^[\w.:\[\]-]+:\d{1,5}$")]] = []
    master_name: str | None = None  # needed if the Sentinels watch several primaries
    sentinel_username: str | None = None
    sentinel_password: Secret | None = None

    def options(self) -> dict[str, Any]:
        """Those of a connection to a server that holds keys."""
        return dict(parse_url(self.url.get_secret_value()))

    def sentinel_options(self) -> list[dict[str, Any]]:
        """The logins to try at a Sentinel, which has no databases."""
        shared = self.options() | {"db": 0}
        password = self.sentinel_password and self.sentinel_password.get_secret_value()
        return [shared, shared | {"username": self.sentinel_username, "password": password}]

    def addresses(self) -> list[tuple[str, int]]:
        options, others = self.options(), (node.rpartition(":") for node in self.other_nodes)
        first = options.get("host", "localhost"), options.get("port", 6379)
        return [first, *((host.strip("[]"), int(port)) for host, _, port in others)]
