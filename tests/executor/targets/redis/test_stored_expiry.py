"""The undo of an expiry that release 0.1.0 stored held the time that was left. It must set the moment."""

import time

import psycopg
import pytest
from psycopg.types.json import Jsonb

from interlock_executor.store.schema import migrate
from tests.upgrade.test_released_data import DUMP

KEY = "hotel:price:1"
MOMENT = time.time() + 5000


@pytest.fixture
def migrated(database):
    """The dump's one Redis write becomes an expiry of long ago, as 0.1.0 stored one."""
    undo = {"name": "redis.expire", "args": {"instance": "cache", "key": KEY, "seconds": 90_000}}
    with psycopg.connect(database, autocommit=True) as connection:
        connection.execute(DUMP.read_bytes())
        connection.execute(
            "UPDATE public.actions SET name = 'redis.expire', undo = %s, "
            "assessment = jsonb_set(assessment, '{memo}', %s) WHERE name = 'redis.delete'",
            [Jsonb(undo), Jsonb({"existed": True, "old_expiry": MOMENT})],
        )
    migrate(database, database)
    return database


async def test_a_stored_undo_sets_the_old_moment(cache, connect, redis):
    [row] = await connect.database.fetch("SELECT undo FROM actions WHERE name = 'redis.expire'")

    await cache.do(row["undo"]["name"], **row["undo"]["args"])

    assert redis.expiretime(KEY) == pytest.approx(MOMENT, abs=5)
