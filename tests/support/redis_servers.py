"""Real Redis servers on loopback, alone, replicated, under Sentinels or as a Cluster."""

import contextlib
import socket
import subprocess

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from interlock_sandbox import programs
from tests.support.waiting import eventually

PASSWORD = "for-these-tests"


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server(Redis):
    """A client of one server, which can also kill it."""

    def __init__(self, process, port, password):
        super().__init__(
            "127.0.0.1", port, password=password, socket_timeout=30, protocol=2, retry=Retry(NoBackoff(), 0)
        )
        self.process, self.port = process, port
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{port}/0"

    def run(self, *words):
        """The reply as the server sends it."""
        connection = self.connection_pool.get_connection()
        try:
            connection.send_command(*words)
            return connection.read_response()
        finally:
            self.connection_pool.release(connection)

    def is_up(self):
        with contextlib.suppress(RedisError):
            return self.ping()
        return False

    def is_primary(self):
        return self.info("replication")["role"] == "master"

    def kill(self):
        self.process.kill()
        self.process.wait()


class Servers(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder

    def start(self, *options, password=None, config=""):
        port = _free_port()
        (home := self._folder / str(port)).mkdir()
        (home / "redis.conf").write_text(config)
        command = [programs.prefix() / "bin/redis-server", "redis.conf", *map(str, options)]
        command += ["--bind", "127.0.0.1", "--port", str(port)]
        if "--sentinel" not in options:
            command += ["--cluster-port", str(_free_port()), "--save", "", "--repl-diskless-sync-delay", "0"]
        command += ["--requirepass", password, "--masterauth", password] if password else []
        process = self.enter_context(subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL))
        self.callback(process.kill)
        server = self.enter_context(Server(process, port, password))
        eventually(server.is_up)
        return server

    def pair(self):
        """A primary and its replica."""
        primary = self.start(password=PASSWORD)
        replica = self.start("--replicaof", "127.0.0.1", primary.port, password=PASSWORD)
        eventually(lambda: replica.info("replication")["master_link_status"] == "up")
        return primary, replica

    def sentinel(self, **primaries):
        """It has no password of its own."""
        config = "".join(
            f"sentinel monitor {name} 127.0.0.1 {primary.port} 1\nsentinel auth-pass {name} {PASSWORD}\n"
            f"sentinel down-after-milliseconds {name} 1000\nsentinel failover-timeout {name} 3000\n"
            for name, primary in primaries.items()
        )
        return self.start("--sentinel", config=config)

    def cluster(self):
        """Three primaries, and a replica of the first."""
        *primaries, replica = nodes = [
            self.start("--cluster-enabled", "yes", password=PASSWORD) for _ in range(4)
        ]
        for node, (first, last) in zip(primaries, [(0, 5460), (5461, 10922), (10923, 16383)], strict=True):
            node.run("CLUSTER", "SET-CONFIG-EPOCH", first + 1)
            node.run("CLUSTER", "ADDSLOTSRANGE", first, last)
        for node in nodes:
            bus = node.config_get("cluster-port")["cluster-port"]
            for other in nodes[: nodes.index(node)]:
                other.run("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
        eventually(lambda: all(b"cluster_state:ok" in node.run("CLUSTER", "INFO") for node in nodes))
        replica.run("CLUSTER", "REPLICATE", primaries[0].run("CLUSTER", "MYID"))
        eventually(lambda: replica.info("replication").get("master_link_status") == "up")
        return nodes
