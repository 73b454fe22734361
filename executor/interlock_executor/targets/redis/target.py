"""Redis, as the executor registers it."""

from interlock_executor.targets.redis import doctor
from interlock_executor.targets.redis.connector import RedisConnector
from interlock_executor.targets.redis.deletes import DeleteKeys, DeleteMatching, Restore
from interlock_executor.targets.redis.edits import PutBack, RemoveMembers, SetValue
from interlock_executor.targets.redis.expiry import Expire, Persist
from interlock_executor.targets.redis.policy import POLICY
from interlock_executor.targets.redis.reads import READERS, withhold_names
from interlock_executor.targets.redis.settings import RedisSettings
from interlock_executor.targets.target import ConfigSection, Target

REDIS = Target[RedisConnector](
    name="redis",
    config=ConfigSection("redis", RedisSettings, "a Redis"),
    connect=lambda settings, context: RedisConnector(
        settings, context.database, context.retention.snapshot_hours, context.environments
    ),
    policy=POLICY,
    readers=READERS,
    handlers=[DeleteKeys, DeleteMatching, Expire, Persist, Restore, SetValue, RemoveMembers, PutBack],
    doctor=doctor.examine,
    withhold_names=withhold_names,
)
