"""An executor that stops at a chosen step of its writes. The product itself has no such hook.

The file that TRAP names holds {"step", "writes", "signal"}. Once that many writes are held at the step,
the file is removed and the process sends itself the signal.
"""

import asyncio
import json
import os
from pathlib import Path

from interlock_contracts import topology
from interlock_executor.main import main
from interlock_executor.pipeline.applying import Applier
from interlock_executor.pipeline.broker import Broker
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.redis.server import Link

TRAP = Path(os.environ["TRAP"])
held = []
sprung = asyncio.Event()


def spring(step):
    """Whether this write is to be held here."""
    trap = json.loads(TRAP.read_text()) if TRAP.exists() else {}
    if step is None or trap.get("step") != step:
        return False
    held.append(step)
    if len(held) < trap["writes"]:
        return True
    TRAP.unlink()
    os.kill(os.getpid(), trap["signal"])
    held.clear()
    sprung.set()
    sprung.clear()
    return False


async def reach(step):
    if spring(step):
        await sprung.wait()


def rig(owner, name, before=None, after=None, only=lambda *_, **__: True):
    original = getattr(owner, name)

    async def rigged(self, *args, **kwargs):
        counts = only(*args, **kwargs)
        await reach(before if counts else None)
        result = await original(self, *args, **kwargs)
        await reach(after if counts else None)
        return result

    setattr(owner, name, rigged)


rig(Broker, "send", before="planned", only=lambda queue, *_: queue == topology.ACTIONS)
rig(Applier, "_claim", before="delivered", after="claimed")
rig(Cluster, "patch", before="about to send", after="sent", only=lambda *_, dry_run=False, **__: not dry_run)
rig(Link, "commit", before="about to send", after="sent")
rig(Applier, "_send", after="answered")
rig(Applier, "_apply", after="committed")
main()
