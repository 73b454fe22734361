"""What makes one sandbox itself: its folder, its ports and its generated credentials."""

import base64
import contextlib
import json
import random
import secrets
import socket
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from interlock_sandbox.errors import SandboxError
from interlock_sandbox.paths import write_private

SOURCES = ("generic", "github", "jira", "zendesk", "slack", "pagerduty", "alertmanager", "grafana")
_LOGINS = ("postgres", "postgres-executor", "rabbitmq", "rabbitmq-brain", "redis", "kubernetes")
_PORTS = (
    *("executor", "brain", "postgres", "redis", "rabbitmq", "rabbitmq-peer", "epmd"),
    *("apiserver", "etcd", "etcd-peer", "controller-manager", "scheduler", "node", "claim"),
)
# Below the ephemeral range, so that no outgoing connection takes the port of a killed part.
_BLOCKS = range(20_000, 30_000, 20)


def _webhook_secret(source: str) -> str:
    if source == "generic":
        return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"
    return secrets.token_hex(24)


@dataclass
class State:
    root: Path
    first_port: int = field(default_factory=lambda: random.SystemRandom().choice(_BLOCKS))
    passwords: dict[str, str] = field(default_factory=lambda: {n: secrets.token_hex(16) for n in _LOGINS})
    tokens: dict[str, str] = field(default_factory=lambda: {"admin": secrets.token_hex(24)})
    webhook_secrets: dict[str, str] = field(default_factory=lambda: {s: _webhook_secret(s) for s in SOURCES})
    seeded: list[str] = field(default_factory=list)
    own_targets: bool = False  # the user's cluster and Redis, in place of the sandbox's

    @classmethod
    def load(cls, root: Path) -> Self:
        try:
            return cls(root, **json.loads((root / "data" / "state.json").read_text()))
        except (FileNotFoundError, NotADirectoryError):
            raise SandboxError(
                f"There is no sandbox in {root}. Start one with `interlock sandbox up`."
            ) from None

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "root"}
        write_private(self.root / "data" / "state.json", json.dumps(fields, indent=2))

    def port(self, name: str) -> int:
        return self.first_port + _PORTS.index(name)

    @contextlib.contextmanager
    def claim_ports(self) -> Iterator[None]:
        """Keep our ports if all are free, or else move. The last is held meanwhile, to warn others off."""
        for first in (self.first_port, *random.SystemRandom().sample(_BLOCKS, len(_BLOCKS))):
            self.first_port = first
            with contextlib.ExitStack() as held:
                try:
                    held.enter_context(socket.create_server(("127.0.0.1", self.port("claim"))))
                    for name in _PORTS[:-1]:
                        socket.create_server(("127.0.0.1", self.port(name))).close()
                except OSError:
                    continue
                yield
                return
        raise SandboxError(
            f"No {len(_PORTS)} ports in a row are free from {_BLOCKS.start} to {_BLOCKS.stop}."
        )

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port('executor')}"

    @property
    def database_url(self) -> str:
        return f"postgresql://interlock:{self.passwords['postgres']}@{self._at('postgres')}/interlock"

    @property
    def executor_database_url(self) -> str:
        login = f"interlock_executor:{self.passwords['postgres-executor']}"
        return f"postgresql://{login}@{self._at('postgres')}/interlock"

    @property
    def amqp_url(self) -> str:
        return f"amqp://executor:{self.passwords['rabbitmq']}@{self._at('rabbitmq')}/%2F"

    @property
    def brain_amqp_url(self) -> str:
        return f"amqp://brain:{self.passwords['rabbitmq-brain']}@{self._at('rabbitmq')}/%2F"

    @property
    def redis_url(self) -> str:
        return f"redis://:{self.passwords['redis']}@{self._at('redis')}/0"

    @property
    def kubernetes_url(self) -> str:
        return f"https://{self._at('apiserver')}"

    @property
    def kubeconfig(self) -> Path:
        return self.root / "kubeconfig"

    @property
    def executor_kubeconfig(self) -> Path:
        return self.root / "executor.kubeconfig"

    @property
    def config(self) -> Path:
        return self.root / "config.yaml"

    @property
    def policy(self) -> Path:
        return self.root / "policy.yaml"

    @property
    def runbooks(self) -> Path:
        return self.root / "runbooks.d"

    @property
    def certificates(self) -> Path:
        return self.root / "data" / "certificates"

    def publish(self) -> None:
        """Write sandbox.json, which is how everything outside finds the sandbox."""
        names = ("url", "tokens", "database_url", "amqp_url", "brain_amqp_url")
        seeded = () if self.own_targets else ("webhook_secrets", "kubeconfig", "redis_url")
        facts = {name: getattr(self, name) for name in (*names, *seeded)}
        write_private(self.root / "sandbox.json", json.dumps(facts, indent=2, default=str) + "\n")

    def _at(self, name: str) -> str:
        return f"127.0.0.1:{self.port(name)}"
