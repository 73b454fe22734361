"""What there is to look at, and what has been seen. Each look is one read, so that all can run at once."""

import re
from dataclasses import dataclass
from typing import Any, TypeVar

from interlock_brain.state import Subject
from interlock_contracts.actions.activity import RECENT, Recent, RecentActivity
from interlock_contracts.actions.base import Arguments, Read
from interlock_contracts.actions.inventory import FIND, Find, Inventory
from interlock_contracts.actions.kubernetes import (
    DESCRIBE,
    EVENTS,
    LIST,
    LOGS,
    Describe,
    Description,
    EventList,
    Events,
    Kind,
    Listing,
    ListObjects,
    Log,
    Logs,
    Row,
)
from interlock_contracts.messages import ReadError
from interlock_contracts.values import Value

V = TypeVar("V", bound=Value)

WORKLOADS: tuple[Kind, ...] = ("Deployment", "StatefulSet", "DaemonSet", "Rollout")
_SURVEYED: tuple[Kind, ...] = (
    *WORKLOADS,
    "CronJob",
    "Job",
    "Pod",
    "Service",
    "PersistentVolumeClaim",
    "ResourceQuota",
)
_ERROR = re.compile(
    r"\b(\w*error|err|fatal|panic|\w*exception|fail(ed|ure)|refused|denied|timed out|cannot|unable)\b", re.I
)
_WARNING = re.compile(r"\bwarn(ing)?\b", re.I)
_FINE = re.compile(r"\b(info|debug)\b|\b(no|none|0) (errors?|failed|failures?)\b", re.I)
_QUOTED_LINES = 5


@dataclass(frozen=True)
class Probe:
    read: Read[Any, Any]
    arguments: Arguments
    what: str  # for "what I could not see"
    subject: Subject | None = None


Evidence = dict[Probe, Value]  # a read's result, or a ReadError


def merge_evidence(evidence: Evidence, more: Evidence) -> Evidence:
    return evidence | more


def _unhealthy(kind: Kind, cluster: str | None, namespace: str | None = None) -> Probe:
    arguments = ListObjects(cluster=cluster, kind=kind, namespace=namespace, unhealthy=True)
    return Probe(LIST, arguments, f"the {kind} list")


def survey_probes(cluster: str | None, namespace: str | None) -> list[Probe]:
    return [_unhealthy("Node", cluster), *(_unhealthy(kind, cluster, namespace) for kind in _SURVEYED)]


def broken(evidence: Evidence, probes: list[Probe]) -> dict[Subject, Row]:
    """What a survey found, but for what is only a symptom of something else that it found."""
    listings = [seen for probe in probes if isinstance(seen := evidence.get(probe), Listing)]
    found = {
        Subject(row.name, row.namespace, row.kind, listing.cluster): row
        for listing in listings
        for row in listing.rows
        if not row.healthy
    }
    owners = {(s.cluster, s.namespace, s.name) for s in found if s.kind in (*WORKLOADS, "CronJob", "Job")}
    return {
        subject: row
        for subject, row in found.items()
        if (subject.cluster, subject.namespace, row.name if row.kind == "Service" else row.owner)
        not in owners
    }


def complaints(log: Log | None) -> list[str]:
    """The last errors of a log or, if it has none, its last warnings; of those that repeat, the last."""
    lines = [line[:500] for line in log.lines if not _FINE.search(line[:60])] if log else []
    bad = list(filter(_ERROR.search, lines)) or list(filter(_WARNING.search, lines))
    return list({re.sub(r"\d+", "", line): line for line in bad}.values())[-_QUOTED_LINES:]


@dataclass(frozen=True)
class Case:
    """The evidence about one subject."""

    subject: Subject
    evidence: Evidence

    def _seen(self, kind: type[V]) -> V | None:
        own = (seen for probe, seen in self.evidence.items() if probe.subject == self.subject)
        return next((seen for seen in own if isinstance(seen, kind)), None)

    @property
    def description(self) -> Description | None:
        return self._seen(Description)

    @property
    def workload(self) -> Subject:
        """What a fix would change: for a pod or a Job, what it belongs to."""
        if (seen := self.description) is None:
            return self.subject
        owners = (r for r in seen.related if r.name == seen.row.owner and r.kind in (*WORKLOADS, "CronJob"))
        row = next(owners, seen.row)
        return Subject(row.name, row.namespace, row.kind, seen.cluster)

    @property
    def events(self) -> EventList:
        return self._seen(EventList) or EventList(events=[], total=0)

    @property
    def log(self) -> Log | None:
        return self._seen(Log)

    @property
    def named_in_log(self) -> Inventory:
        return self._seen(Inventory) or Inventory()

    @property
    def recent(self) -> RecentActivity | None:
        return self._seen(RecentActivity)

    @property
    def bad_nodes(self) -> list[Row]:
        return self._rows(_unhealthy("Node", self.subject.cluster))

    @property
    def bad_services(self) -> list[Row]:
        """In its namespace. One whose selector is wrong is not among what a workload counts as related."""
        return self._rows(_unhealthy("Service", self.subject.cluster, self.workload.namespace))

    def _rows(self, probe: Probe) -> list[Row]:
        listing = self.evidence.get(probe)
        return listing.rows if isinstance(listing, Listing) else []

    @property
    def failure(self) -> ReadError | None:
        """Why it could not be described."""
        seen = self.evidence.get(self._describe())
        return seen if isinstance(seen, ReadError) else None

    def _describe(self) -> Probe:
        return Probe(DESCRIBE, Describe.model_validate(vars(self.subject)), "its state", self.subject)

    def probes(self, *, history: bool) -> list[Probe]:
        """What to look at, given what has been seen: its state leads to its log, and its log to names."""
        subject, seen = self.subject, self.description
        where: dict[str, Any] = {
            "cluster": subject.cluster,
            "namespace": subject.namespace,
            "name": subject.name,
        }
        probes = [
            self._describe(),
            Probe(EVENTS, Events(**where), "its events", subject),
            _unhealthy("Node", subject.cluster),
        ]
        if history:
            probes.append(Probe(RECENT, Recent(**where), "earlier tickets and writes", subject))
        if seen and seen.row.healthy and seen.row.kind in WORKLOADS:
            probes.append(_unhealthy("Service", subject.cluster, seen.row.namespace))
        # The least healthy pod of a CronJob that is well is that of a failure long past.
        if (
            seen
            and seen.row.namespace
            and seen.pods
            and not (seen.row.kind == "CronJob" and seen.row.healthy)
        ):
            pod = seen.pods[0]  # the least healthy
            started = [c for c in pod.containers if c.restarts or c.exit_code is not None or not c.reason]
            if container := min(started, key=lambda c: c.ready, default=None):
                # Its last run says why it ended; the new one may not have said anything yet.
                previous = not container.ready and container.last_reason is not None
                where |= {"namespace": seen.row.namespace, "name": pod.name}
                arguments = Logs(**where, container=container.name, previous=previous)
                probes.append(Probe(LOGS, arguments, "its log", subject))
        if lines := complaints(self.log):
            probes.append(Probe(FIND, Find(text="\n".join(lines)), "what its log names", subject))
        return probes
