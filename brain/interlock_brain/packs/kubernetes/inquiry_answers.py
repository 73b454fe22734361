"""Answers to a search, a comparison, room and certificates: one sentence, then a table."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from interlock_brain.halts import Escalation
from interlock_brain.packs.kubernetes.descriptions import scope_of
from interlock_brain.reading import Ask, Task
from interlock_brain.wording import ago, cut, paragraphs, table, when
from interlock_contracts.actions.questions import (
    Aspect,
    Certificate,
    Certificates,
    Comparison,
    Counterparts,
    Match,
    Matches,
    Placed,
    Room,
)
from interlock_contracts.markdown import code, counted, duration, joined, listed
from interlock_contracts.values import Value

_NAMED = 8  # in the first sentence
_ROWS = 100
_SEARCHED = {
    "tag": "the tag",
    "image": "the image",
    "label": "the label",
    "annotation": "the annotation",
    "variable": "the variable",
    "reference": "a reference to",
}
_ASPECTS: dict[Ask, Aspect] = {
    "image": "image",
    "replicas": "replicas",
    "memory_limit": "memory limit",
    "memory_request": "memory request",
    "cpu_limit": "CPU limit",
    "cpu_request": "CPU request",
}


def _some(parts: list[str]) -> str:
    return joined(parts[:_NAMED] + [f"{len(parts) - _NAMED} more"] * (len(parts) > _NAMED))


def _where(item: Placed, among: list[Match] | list[Certificate]) -> str:
    cluster = f" of {code(item.cluster)}" if len({each.cluster for each in among}) > 1 else ""
    return f"{code(item.namespace)}{cluster}"


def _verdict(task: Task, holds: bool, asked_as: str) -> str:
    """Only where the question's words show which way round it is: "is there room?", not "is it full?"."""
    is_closed = re.match(r"(?i)\W*(is|are|do|does|can|could|will|would|have|has)\b", task.words)
    is_negated = re.search(r"(?i)\b(not?|out of|too|need|lack\w*)\b", task.words)
    is_clear = is_closed and not is_negated and re.search(asked_as, task.words, re.I)
    return ("Yes, " if holds else "No, ") if is_clear else ""


def _unseen(kinds: list[str]) -> str | None:
    return f"The executor's account may not list {listed(kinds)}, so those are left out." if kinds else None


def matches(task: Task, result: Matches) -> str:
    found, text, by = result.matches, code(task.args["text"]), str(task.args.get("by") or "")
    if by == "name" and found:
        return f"{text} is in {_some([f'{_where(each, found)} (a {each.kind})' for each in found])}."
    what = f"{_SEARCHED[by]} {text}" if by in _SEARCHED else text
    limits = "Variables that come from `envFrom` are not searched." if by == "variable" else None
    if not found:
        lead = f"No workload{scope_of(task)} has {what}."
        if by in ("", "variable") or result.unseen:  # it may be where a search does not look
            raise Escalation("unanswered", " ".join(filter(None, [lead, limits, _unseen(result.unseen)])))
        return lead
    kinds = joined(
        [counted(count, kind) for kind, count in Counter(each.kind for each in found).most_common()]
    )
    names = [
        code(each.name) + ("" if task.args.get("namespace") else f" in {_where(each, found)}")
        for each in found
    ]
    verb = "has" if len(found) == 1 else "have"
    rows = (
        [m.cluster, m.namespace, f"{m.kind}/{m.name}", ", ".join(m.found), "only in pods" * m.only_in_pods]
        for m in found[:_ROWS]
    )
    return paragraphs(
        f"{'At least ' * result.cut}{kinds}{scope_of(task)} {verb} {what}: {_some(names)}.",
        table(["Cluster", "Namespace", "Workload", "Has", "Note"], rows),
        cut(_ROWS, len(found), "workload", "Name a namespace."),
        limits,
        _unseen(result.unseen),
    )


def comparison(task: Task, result: Comparison) -> str:
    left, right = code(task.args["left"]), code(task.args["right"])
    every, name = result.workloads, task.args.get("name")
    if result.cut or not every:
        what = f"no {code(name) if name else 'workload'}" if not result.cut else "only a part of what runs"
        raise Escalation("unanswered", f"I can see {what} in {left} and {right}, so I cannot compare them.")
    asked = [_ASPECTS[ask] for ask in task.asks if ask in _ASPECTS] or [_ASPECTS["image"]]
    shared = [each for each in every if each.left and each.right]
    alone = [f"{code(w.name)} is only in {left if w.left else right}" for w in every if w not in shared]

    def told(each: Counterparts, aspect: Aspect) -> str:
        one, other = map(code, each.values[aspect])
        sides = f"{one} in {left} and {other} in {right}" if each.differs(aspect) else f"{one} in both"
        return f"{code(each.name)} {'runs' if aspect == 'image' else f'has {aspect}'} {sides}"

    differences = [told(each, aspect) for each in shared for aspect in asked if each.differs(aspect)] + alone
    verdict = _verdict(task, not differences, r"\b(same|match\w*|sync|identical|aligned|equal\w*|agree)\b")
    if differences:
        more = f"; and {len(differences) - _NAMED} more" if len(differences) > _NAMED else ""
        lead = f"{left} does not match {right}: {'; '.join(differences[:_NAMED])}{more}."
    elif name:
        lead = f"{left} and {right} are the same: {joined([told(w, a) for w in shared for a in asked])}."
    else:
        lead = (
            f"{left} matches {right}: each of {counted(len(every), 'workload')} has the same {joined(asked)}."
        )
    rows = [[w.name, aspect, *w.values[aspect]] for w in shared for aspect in w.values if w.differs(aspect)]
    rows += [[w.name, "image", *w.values["image"]] for w in every if w not in shared]
    is_moving = any(
        re.search(r":latest\b(?!@)", w.values["image"][0]) for w in shared if not w.differs("image")
    )
    return paragraphs(
        verdict + lead,
        table(["Workload", "Differs in", str(task.args["left"]), str(task.args["right"])], rows[:_ROWS]),
        cut(_ROWS, len(rows), "difference", "Name a workload."),
        "The tag `latest` may be another build in each place." if is_moving else None,
        "This compares images, replicas and resources as the manifests give them, and no configuration.",
        _unseen(result.unseen),
    )


def room(task: Task, room: Room) -> str:
    size = joined([f"{code(amount)} of {name}" for name, amount in room.requests.items()]) or "nothing"
    name, place = task.args.get("name"), scope_of(task) or f" in cluster {code(room.cluster)}"
    whose = f" of {code(name)}{place}" if name else f" of the usual size{place}"
    if room.in_quota is not None and room.in_quota <= room.on_nodes:
        limit = f"the quota {code(room.quota)}"
    else:
        limits = Counter(node.limit for node in room.nodes if node.fits or not room.on_nodes)
        limit = f"the nodes ({listed(limit for limit, _ in limits.most_common(3)) or 'none'})"
    there_is = f"room for {room.fits or 'no'} more"
    if room.wanted is None:
        lead = f"There is {there_is} {'pod' if room.fits == 1 else 'pods'}{whose}, limited by {limit}."
    else:
        fits = room.wanted <= room.fits
        total = f" ({task.args['replicas']} in all)" if task.args.get("replicas") is not None else ""
        verb = ("fits", "does not fit") if room.wanted == 1 else ("fit", "do not fit")
        lead = (
            f"{_verdict(task, fits, 'room|fit|space|capacity|enough|headroom')}"
            f"{counted(room.wanted, 'more pod')}{whose}{total} {verb[not fits]}: "
            f"there is {there_is}, limited by {limit}."
        )
    rows = ([n.name, n.fits, n.limit, n.free["cpu"], n.free["memory"], n.free["pods"]] for n in room.nodes)
    return paragraphs(
        lead,
        f"Each pod requests {size}. This counts requests on the present nodes, and no node that an "
        "autoscaler might add."
        + (f" It does not check {joined(room.unchecked)}, so fewer may fit." if room.unchecked else ""),
        table(["Node", "Fits", "Limited by", "Free CPU", "Free memory", "Free pods"], rows),
        cut(len(room.nodes), room.total_nodes, "node", "The roomiest come first."),
    )


def certificates(task: Task, result: Certificates) -> str:
    found, name, days, place = (
        result.certificates,
        task.args.get("name"),
        task.args.get("days"),
        scope_of(task),
    )
    if not found and (days is None or not result.installed):
        which = f" for {code(name)}" if name else ""
        raise Escalation(
            "unanswered",
            f"I find no certificate of cert-manager{which}{place}. One that is kept elsewhere, I cannot see.",
        )
    when_due = f"within {counted(int(str(days)), 'day')}" if days else "already"
    if not found:
        return f"No certificate of cert-manager{place} {f'expires {when_due}' if days else 'has expired'}."
    each = [f"{code(c.name)} in {_where(c, found)} {_expiry(c)}" for c in found]
    if name:
        lead = f"{'; '.join(f'the certificate {one}' for one in each[:_NAMED])}.".replace("the", "The", 1)
    elif days is None:
        lead = f"Of {counted(len(found), 'certificate')}{place}, the first to run out: {each[0]}."
    else:
        due = (
            f"{counted(len(found), 'certificate')}{place} {'is' if len(found) == 1 else 'are'} due {when_due}"
        )
        lead = f"{due}: {'; '.join(each[:_NAMED])}."
    rows = (
        [c.namespace, c.name, ", ".join(c.hosts), when(c.not_after), when(c.renewal_time), c.issuer]
        for c in found[:_ROWS]
    )
    troubles = [
        f"{code(c.name)} is not being renewed or is not ready: {code(c.trouble)}" for c in found if c.trouble
    ]
    return paragraphs(
        lead,
        *troubles[:_NAMED],
        table(["Namespace", "Certificate", "Hosts", "Expires", "Renewal due", "Issuer"], rows),
        cut(_ROWS, len(found), "certificate", "Name a host or a namespace."),
    )


def _expiry(certificate: Certificate) -> str:
    if (end := certificate.not_after) is None:
        return "has not been issued"
    left = (end - datetime.now(UTC)).total_seconds()
    return (
        f"expires on {when(end)}, in {duration(left)}" if left > 0 else f"expired on {when(end)}, {ago(end)}"
    )


ANSWERS: dict[type[Value], Callable[[Task, Any], str]] = {
    Matches: matches,
    Comparison: comparison,
    Room: room,
    Certificates: certificates,
}
