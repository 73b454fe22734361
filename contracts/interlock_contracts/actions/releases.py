"""The `release.*` actions: their arguments, their results and their entries."""

from datetime import datetime

from pydantic import Field

from interlock_contracts.actions.base import Read, Write
from interlock_contracts.actions.kubernetes import OnContainer, OnWorkload
from interlock_contracts.values import Value, Version


class AtVersion(OnContainer):
    version: Version | None = None


class BetweenVersions(OnContainer):
    old: Version | None = Field(None, description="The previous version, if left out.")
    new: Version | None = Field(None, description="The live version, if left out.")


class Release(Value):
    namespace: str
    name: str
    version: str
    image: str
    commit: str | None = None
    author: str | None = None
    notes: str | None = None
    deployed_at: datetime | None  # None: CI has announced it, and it has not run yet
    live: bool = False
    rolled_back: bool = False
    pods_behind: int = 0  # of the live release: pods that its rollout has yet to update


class ReleaseHistory(Value):
    releases: list[Release]  # newest first
    earlier: list[str]  # the versions that one, two, ... rollbacks would reach
    refusal: str | None = None  # Markdown: why a rollback with no version would be refused
    total: int
    cut: bool = False


class ReleaseDiff(Value):
    old: Release
    new: Release
    between: list[Release] = []


class LastRollout(Value):
    """The latest that did more than restart the pods."""

    changed: list[str]  # the names of fields; none if the cluster keeps no revision that differs
    image_of: str | None = None  # the container, if its image is all that changed


CURRENT_RELEASE = Read("release.current", OnContainer, Release, "Show the live release.")
SHOW_RELEASE = Read("release.show", AtVersion, Release, "Show one release.")
RELEASE_HISTORY = Read("release.history", OnContainer, ReleaseHistory, "List releases, newest first.")
RELEASE_DIFF = Read("release.diff", BetweenVersions, ReleaseDiff, "Compare two releases.")
LAST_ROLLOUT = Read(
    "release.last_rollout",
    OnWorkload,
    LastRollout,
    "Name the fields that the last rollout changed.",
    restricted_as=(RELEASE_HISTORY.name,),
)
ROLLBACK = Write(
    "release.rollback",
    AtVersion,
    "Go back to a release: the previous one, if no version is given.",
    "the version is resolved when planned",
    "roll forward",
)
