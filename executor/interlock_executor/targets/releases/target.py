"""The release store, as the executor registers it.

It works on workloads through the clusters' accounts, so it shares their settings, policy keys and checks.
"""

from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.policy import POLICY
from interlock_executor.targets.releases.connector import Releases
from interlock_executor.targets.releases.reads import READERS
from interlock_executor.targets.releases.rollback import Rollback
from interlock_executor.targets.releases.undo_rollout import UndoTemplate
from interlock_executor.targets.target import Target

RELEASES = Target[Releases](
    name="releases",
    connect=lambda _, context: Releases(context.connector(Clusters), context.database),
    policy=POLICY,
    readers=READERS,
    handlers=[Rollback, UndoTemplate],
)
