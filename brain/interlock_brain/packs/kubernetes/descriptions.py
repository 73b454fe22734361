"""Answers about Kubernetes objects: a list of them, or one described."""

from collections.abc import Callable, Iterable
from typing import get_args

from interlock_brain.halts import Escalation
from interlock_brain.packs.kubernetes.filters import STATUSES
from interlock_brain.reading import Task
from interlock_brain.wording import bullets, cut, paragraphs, plain, table
from interlock_contracts.actions.kubernetes import Container, Description, Kind, Listing, Pod, Row
from interlock_contracts.markdown import code, counted, joined, listed

_SAID_ELSEWHERE = ("ready", "images", "up-to-date", "available")
_FACTS_OF_THEIR_OWN = ("HorizontalPodAutoscaler", "PodDisruptionBudget")
_SYNONYMS = {"version": "image", "memory": "memory_limit"}


def named(row: Row) -> str:
    return code(row.name) + (f" in {code(row.namespace)}" if row.namespace else "")


def rows_table(rows: list[Row], *, namespaces: bool = False) -> str:
    columns = list(dict.fromkeys(heading for row in rows for heading in row.columns))
    return table(
        [*(["NAMESPACE"] if namespaces else []), "NAME", "STATUS", *columns],
        (
            [*([row.namespace] if namespaces else []), row.name, row.status, *map(row.columns.get, columns)]
            for row in rows
        ),
    )


def scope_of(task: Task) -> str:
    """What a read was narrowed to, as words that follow a noun."""
    place = next((name for name in ("namespace", "environment") if task.args.get(name)), None)
    words = {
        "labels": "with",
        "owner": "of",
        "node": "on",
        place: "in",
        "cluster": "of cluster" if place else "in cluster",
    }
    return "".join(
        f" {word} {code(task.args[name])}" for name, word in words.items() if name and task.args.get(name)
    )


def _with_status(status: str) -> str:
    words = listed(status.removeprefix("!").split(","), "or")
    return f" whose status is {'not ' * status.startswith('!')}{words}"


def listing(task: Task, found: Listing) -> str:
    noun = found.kind.lower() if found.kind in ("Pod", "Node", "Namespace") else found.kind
    scope, status = scope_of(task) or f" in cluster {code(found.cluster)}", str(task.args.get("status") or "")
    if status and not found.total and found.kind not in get_args(Kind) and status not in STATUSES.values():
        raise Escalation(
            "unanswered", f"No {noun}{scope} shows {code(status)}, which may not be a status at all."
        )
    scope += _with_status(status) if status else ""
    unhealthy = [row for row in found.rows if not row.healthy]
    which = joined([f"{code(row.name)} ({code(row.status)})" for row in unhealthy[:5]])
    which = f"{': ' if found.unhealthy <= 5 else ', among them '}{which}" if which else ""
    verb = "is" if found.unhealthy == 1 else "are"

    only_unhealthy = bool(task.args.get("unhealthy"))
    if only_unhealthy or "unhealthy" in task.asks:
        lead = f"{counted(found.unhealthy, noun)}{scope} {verb} not healthy{which}."
        if not found.unhealthy:
            lead = f"No {noun}{scope} is unhealthy."
    elif not found.total:
        lead = (
            f"There are {counted(0, noun)}{scope}." if "count" in task.asks else f"There is no {noun}{scope}."
        )
    elif status:
        names = f": {listed(row.name for row in found.rows)}" if found.total <= 5 else ""
        lead = f"There {'is' if found.total == 1 else 'are'} {counted(found.total, noun)}{scope}{names}."
    else:
        each = sorted(found.statuses.items(), key=lambda item: -item[1]) if "statuses" in task.asks else []
        scope += f": {joined([f'{count} {code(word)}' for word, count in each])}" if each else ""
        health = f"{found.unhealthy} {verb} not healthy{which}" if found.unhealthy else "None is unhealthy"
        lead = f"There {'is' if found.total == 1 else 'are'} {counted(found.total, noun)}{scope}. {health}."
    if found.unseen:
        lead += f" The executor's account may not list {listed(found.unseen)}, so their health is not judged."
    spread = not task.args.get("namespace") and any(row.namespace for row in found.rows)
    total = found.unhealthy if only_unhealthy else found.total
    return paragraphs(
        lead,
        rows_table(found.rows, namespaces=spread),
        cut(len(found.rows), total, noun, "The unhealthy ones come first. Name a namespace or a workload."),
    )


def _pairs(values: dict[str, str]) -> str:
    return ", ".join(code(f"{name}={value}") for name, value in values.items())


def _each(containers: list[Container], says: Callable[[Container], str]) -> str:
    if len(containers) == 1:
        return says(containers[0])
    return "; ".join(f"{says(c) or 'none'} in container {code(c.name)}" for c in containers)


def _resource(containers: list[Container], resource: str, bound: str) -> str:
    def says(container: Container) -> str:
        value = (container.limits if bound == "limit" else container.requests).get(resource)
        return code(value) if value else ""

    return _each(containers, says)


def restarts(pod: Pod) -> int:
    return sum(container.restarts for container in pod.containers)


def _related(rows: Iterable[Row]) -> str:
    return "; ".join(
        f"{row.kind} {code(row.name)} ({_pairs(row.columns) or code(row.status)})" for row in rows
    )


def _autoscaler(seen: Description) -> str:
    return "; ".join(
        f"{code(row.name)}, an HPA from {code(row.columns.get('MINPODS'))} "
        f"to {code(row.columns.get('MAXPODS'))} replicas"
        for row in (seen.row, *seen.related)
        if row.kind == "HorizontalPodAutoscaler"
    )


def _budget(seen: Description) -> str:
    return "; ".join(
        f"{code(row.name)} with minAvailable {code(row.columns.get('MIN AVAILABLE'))} and maxUnavailable "
        f"{code(row.columns.get('MAX UNAVAILABLE'))}, "
        f"which allows {code(row.columns.get('ALLOWED DISRUPTIONS'))} disruptions now"
        for row in (seen.row, *seen.related)
        if row.kind == "PodDisruptionBudget"
    )


def _last_run(seen: Description) -> str:
    job = next((row for row in seen.related if row.kind == "Job"), None)
    if job is None or seen.row.kind != "CronJob":
        return ""
    return f"{code(job.name)} ({code(job.status)}, started {code(job.columns.get('AGE'))} ago)"


def _facts(seen: Description) -> dict[str, tuple[str, str]]:
    """By what a ticket asks for: the fact's label, and its value, which is empty if there is none."""
    containers = seen.containers
    facts = {
        "image": ("image", _each(containers, lambda c: code(c.image))),
        **{
            f"{resource}_{bound}": (f"{label} {bound}", _resource(containers, resource, bound))
            for resource, label in (("memory", "memory"), ("cpu", "CPU"))
            for bound in ("limit", "request")
        },
        "probes": ("probes", _each(containers, lambda c: _pairs(c.probes))),
        "env": ("environment variables", _each(containers, lambda c: ", ".join(map(code, c.env)))),
        "managed_by": ("manager", code(seen.managed_by) if seen.managed_by else ""),
        "autoscaler": ("autoscaler", _autoscaler(seen)),
        "budget": ("disruption budget", _budget(seen)),
        "last_run": ("last run", _last_run(seen)),
        "node": ("pods on", listed(p.node for p in seen.pods if p.node and p.node != seen.row.name)),
        "restarts": ("restart count", code(sum(map(restarts, seen.pods))) if seen.pods else ""),
        "labels": ("labels", _pairs(seen.labels)),
        "annotations": ("annotations", _pairs(seen.annotations)),
    }
    for heading, value in (seen.row.columns | seen.details).items():
        if value and not facts.get(ask := heading.lower(), ("", ""))[1] and ask not in _SAID_ELSEWHERE:
            facts[ask] = (code(heading) if "." in heading else plain(ask), code(value))
    return facts


def health(seen: Description) -> str:
    row = seen.row
    state = f"{row.kind} {named(row)} is {'healthy' if row.healthy else 'not healthy'} ({code(row.status)})"
    if seen.replicas is None:
        return f"{state}."
    return f"{state}, with {seen.ready or 0} of {counted(seen.replicas, 'replica')} ready."


def description(task: Task, seen: Description) -> str:
    facts = _facts(seen)
    asks = dict.fromkeys(fact for ask in task.asks if (fact := _SYNONYMS.get(ask, ask)) in facts)
    asked = [
        f"{label} {value}" if value else f"no {label.removesuffix(' on')}"
        for label, value in map(facts.pop, asks)
    ]
    lead = f"{named(seen.row)} has {joined(asked)}." if asked else None
    others = _related(row for row in seen.related if row.kind not in _FACTS_OF_THEIR_OWN)
    troubles = [c for c in seen.conditions if c.message and not seen.row.healthy]
    return paragraphs(
        lead,
        health(seen),
        bullets(
            [
                *(f"{label[0].upper()}{label[1:]}: {value}" for label, value in facts.values() if value),
                *([f"Related: {others}"] if others else []),
                *(f"Condition {code(f'{c.type}={c.status}')}: {code(c.message)}" for c in troubles),
            ]
        ),
        table(
            ["Pod", "Status", "Restarts", "Node"],
            ([p.name, p.status, restarts(p), p.node] for p in seen.pods),
        ),
        cut(len(seen.pods), seen.total_pods, "pod", "The unhealthy ones come first.")
        or ("Some details are cut." if seen.cut else None),
    )
