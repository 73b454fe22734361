"""Finds the commands that a Redis would refuse, by queueing each in a transaction that never runs.

`ACL DRYRUN` would say the same, but only to an admin.
"""

import asyncio
from collections.abc import Iterable
from uuid import uuid4

from interlock_contracts.markdown import counted
from interlock_executor.domain.errors import TargetError
from interlock_executor.domain.finding import Finding, fault, ok, warning
from interlock_executor.domain.policy.matching import could_allow, rules_about
from interlock_executor.domain.policy.targets import matches
from interlock_executor.targets.redis.client import Instance
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.policy import INSTANCES
from interlock_executor.targets.redis.server import Server
from interlock_executor.targets.redis.settings import RedisSettings
from interlock_executor.targets.redis.writing import SHARED_COMMANDS, RedisWrite
from interlock_executor.targets.target import Checkup

_READS = (
    *("SCAN 0", "INFO", "TYPE KEY", "TTL KEY", "STRLEN KEY", "GETRANGE KEY 0 0"),
    *("HLEN KEY", "HSCAN KEY 0", "LLEN KEY", "LRANGE KEY 0 0", "SCARD KEY", "SRANDMEMBER KEY"),
    *("ZCARD KEY", "ZRANGE KEY 0 0", "XLEN KEY", "XRANGE KEY - +"),
    *("HKEYS KEY", "HSTRLEN KEY f", "HGET KEY f", "SISMEMBER KEY m", "ZSCORE KEY m"),
)
# By their names in an ACL. Hosted services disable some, and only one read needs each.
_OPTIONAL = {
    "slowlog|get": "SLOWLOG GET",
    "command|info": "COMMAND INFO get",
    "memory|usage": "MEMORY USAGE KEY",
}


async def examine(redis: RedisConnector, checkup: Checkup) -> list[Finding]:
    found = await asyncio.gather(
        *(examine_instance(name, each.settings, checkup) for name, each in redis.instances.items())
    )
    return [finding for findings in found for finding in findings]


async def examine_instance(name: str, settings: RedisSettings, checkup: Checkup) -> list[Finding]:
    part = f"redis:{name}"
    needed = {command.split()[0].lower(): command for command in [*_READS, *_write_commands(name, checkup)]}
    instance = Instance(name, settings)  # our own, since closing it is what ends the transaction
    try:
        keys, layout = await instance.size(), await instance.layout()
        needed |= {"asking": "ASKING"} if layout.is_cluster else {}
        shards = await instance.on_each_shard(lambda shard: _refusals(shard, needed | _OPTIONAL))
    except TargetError as error:
        cure = (
            f"Check that it is up, `redis.{name}.url` (for TLS, with `ssl_ca_certs`), and that its user "
            "may run DBSIZE, MULTI, for a database other than 0 SELECT, and for a Cluster CLUSTER SLOTS."
        )
        return [fault(part, str(error), cure)]
    finally:
        await instance.close()

    def lacking(commands: Iterable[str]) -> list[str]:
        said = {command: " ".join(refusals[command] for refusals in shards) for command in commands}
        return [c for c in said if "to run the" in said[c] or "unknown command" in said[c]]

    def grant(commands: list[str]) -> str:
        where = " on each node" if layout.is_cluster else ""
        return f"Run `ACL SETUSER USER {' '.join(f'+{command}' for command in commands)}`{where}"

    findings = []
    if missing := lacking(needed):
        cure = f"{grant(missing)}, or for writes deny `redis.*` in the policy."
        findings.append(fault(part, f"Its user may not run {', '.join(missing).upper()}.", cure))
    if any("read only replica" in said for refusals in shards for said in refusals.values()):
        cure = f"Point `redis.{name}.url` at the primary, or deny `redis.*` in the policy."
        findings.append(fault(part, "It is a read-only replica.", cure))
    if not findings and (missing := lacking(_OPTIONAL)):
        detail = f"Its user may not run {', '.join(missing).upper()}."
        findings.append(warning(part, detail, f"{grant(missing)}, for `redis.slowlog` and `redis.biggest`."))
    held = f"{keys:,} keys" + (f" on {counted(len(shards), 'shard')}" if layout.is_cluster else "")
    return findings or [ok(part, f"{held}, and all {len(needed)} commands that it needs.")]


async def _refusals(shard: Server, commands: dict[str, str]) -> dict[str, str]:
    """A node checks the account before the slot, so a key of another shard does as well as its own."""
    queued = [command.replace(" KEY", f" interlock-doctor:{uuid4()}") for command in commands.values()]
    async with shard.link() as link:
        await link.ask(("MULTI",))
        replies = await link.read([command.split() for command in queued])
    return dict(zip(commands, map(str, replies), strict=True))


def _write_commands(instance: str, checkup: Checkup) -> list[str]:
    """The commands of the writes that the policy could allow."""

    def allowed(action: str) -> bool:
        rules = [r for r in rules_about(action, checkup.policy) if matches(r.patterns(INSTANCES), instance)]
        return could_allow(rules, checkup.policy, {INSTANCES})

    handlers = [
        each for each in checkup.handlers if issubclass(each, RedisWrite) and allowed(each.write.name)
    ]
    own = [command for each in handlers for command in each.commands]
    return [*SHARED_COMMANDS, *own] if own else []
