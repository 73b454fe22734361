"""The labels and the status by which a question narrows a list."""

import re
from dataclasses import dataclass, replace

from interlock_brain.packs.kubernetes.kinds import KINDS
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.words import Hint, Word, parts, singular, squashed, table, typed, wordset
from interlock_contracts.values import JsonObject

UNHEALTHY = wordset("""
    not unhealthy failing broken pending crashing down stuck failed crashlooping notready crashloopbackoff
""")
STATUSES = table("""
    unscheduled unschedulable = Pending; pending = Pending; evicted = Evicted; terminating = Terminating;
    crashloop crashlooping crashloopin crashloopbackoff = CrashLoopBackOff; oom oomkilled ooming = OOMKilled;
    imagepullbackoff errimagepull imagepull = ImagePullBackOff,ErrImagePull; error errored = Error;
    containercreating = ContainerCreating; createcontainerconfigerror = CreateContainerConfigError;
    completed complete succeeded finished = Completed; cordoned schedulingdisabled = SchedulingDisabled;
    memorypressure = MemoryPressure; diskpressure = DiskPressure; suspended = Suspended; paused = Paused;
    degraded = Degraded; progressing = Progressing; bound = Bound; released = Released; outofsync = OutOfSync;
    scaledtozero scaledto0 scaleddowntozero zeroreplicas 0replicas = ScaledToZero; synced = Synced;
    loadbalancer = LoadBalancer; nodeport = NodePort; clusterip = ClusterIP; externalname = ExternalName
""")
# What a kind calls by another word.
_OWN_WORDS = {
    "Job": {"completed": "Complete", "running": "Running", "failed": "Failed", "active": "Running"},
    "Node": {"unschedulable": "SchedulingDisabled"},
    "CronJob": {"paused": "Suspended", "disabled": "Suspended"},
}
_LABEL = re.compile(r"([A-Za-z0-9][\w./-]*) ?(!=|==?) ?[\"'`]?([A-Za-z0-9](?:[\w.-]*\w)?)", re.ASCII)
_AS_IN_YAML = re.compile(r"(?i)(\blabel(?:s|l?ed)? `?[\w./-]+):")
_NEGATIONS = wordset("not non aren't isn't arent isnt except excluding without")
_GLUE = wordset("""
    that which who are is were was be been have has got with where in on at of for a an the and or any all
    label labelled labeled matching selector state status phase type stuck still currently now right under
    carrying tagged pod
""")
# A list shows these for each of its rows, and counts them.
_SHOWN = UNHEALTHY | _NEGATIONS | wordset("running ready healthy up ok fine online haven't hasn't come back")
# After "which pods", these narrow nothing.
_IDLE = wordset("""
    we i you u me us our my your their its they them it this these those here there do does did can could
    would to by from into inside within across per each every both one some so if just only even also too as
    well s t re ve aren isn r what which how please pls plz thanks exist existing live living present defined
    configured set setup made make called named deployed installed hosted placed located sit sitting belong
    belonging part around lying left available exposed registered created marked listed grouped including
    along plus moment today atm presently actually altogether overall total quick quickly cluster kubernetes
    k8s platform environment env team object table wide output role hostname full whole entire again get see
    order sorted alphabetical alphabetically cd
""")


@dataclass(frozen=True)
class Filtered:
    frame: Frame  # without the words of its labels, which may look like names and places
    args: JsonObject
    unapplied: str | None = None  # words that narrow it in some other way


def without_labels(frame: Frame) -> Filtered:
    words = {*frame.words, *(word for mark in frame.marked(Role.EXTRA, Role.VALUE) for word in mark.words)}
    terms, used = [], set[Word]()
    for line in [] if frame.parsed else {id(word.line): word.line for word in words}.values():
        # The same length, so that each word keeps its place.
        for pair in _LABEL.finditer(_AS_IN_YAML.sub(r"\1=", line.text)):
            inside = {w for w in words if w.line is line and pair.start() <= w.start < pair.end()}
            if inside and pair[1].lower() not in ("status", "phase", "status.phase", "state", "namespace"):
                terms.append("".join(pair.groups()))
                used |= inside
    marks = [Mark(m.role, left) for m in frame.marks if (left := [w for w in m.words if w not in used])]
    bare = replace(
        frame, words=[word for word in frame.words if word not in used] or frame.words, marks=marks
    )
    # A selector can only say "and".
    is_either = len(terms) > 1 and (
        frame.has("or") or len({_LABEL.findall(t)[0][0] for t in terms}) < len(terms)
    )
    is_negated = terms and any(w.lower in _NEGATIONS and _is_before(w, used) for w in frame.words)
    labels = ",".join(sorted(terms)) or frame.given.get("labels")
    return Filtered(
        bare, {"labels": labels} if labels else {}, frame.text if is_either or is_negated else None
    )


def _is_before(word: Word, others: set[Word]) -> bool:
    return any(0 < other.at - word.at <= 4 for other in others)


def by_status(frame: Frame, kind: str, *, is_custom: bool) -> Filtered:
    names = {word for mark in frame.marked(Role.TARGET, Role.PLACE) for word in mark.words}
    narrowing = [word for mark in frame.marked(Role.EXTRA, Role.OLD) for word in mark.words]
    ruled_out = {word for mark in frame.marked(Role.OLD) for word in mark.words}
    words = sorted({*frame.words, *narrowing} - names, key=lambda word: word.at)
    found, used = _statuses(words, STATUSES | _OWN_WORDS.get(kind, {}))
    args: JsonObject = {name: frame.given[name] for name in ("status", "unhealthy") if name in frame.given}
    if node := next((word for word in narrowing if word.hint is Hint.NODE), None):
        args["node"] = node.lower
    left = [
        word
        for word in narrowing
        if word not in used and word is not node and not word.is_mark and singular(word.lower) not in _GLUE
    ]
    if (
        is_custom
        and not found
        and len(left) == 1
        and left[0].text.isalpha()
        and left[0].lower not in UNHEALTHY
    ):
        found, left = {left[0].text.capitalize() if left[0].text.islower() else left[0].text: left[0]}, []
    negated = {
        first in ruled_out or any(w.lower in _NEGATIONS and 0 < first.at - w.at <= 2 for w in words)
        for first in found.values()
    }
    # "Pending or failing" asks for more than one status.
    if found and not any(w.lower in UNHEALTHY - {"stuck", "not"} and w not in used for w in words):
        args["status"] = "!" * any(negated) + ",".join(found)
    left = [word for word in left if not {*word.lower.split("-")} <= _SHOWN]
    return Filtered(frame, args, frame.text if len(negated) > 1 else typed(left) or None)


def left_over(frame: Frame, kind: str, known: frozenset[str]) -> str | None:
    """Words after the kind that the tagger did not mark, and no filter took: "which pods run as root"."""
    start = next((word.at for word in frame.words if KINDS.get(singular(word.lower)) == kind), None)
    if start is None or frame.parsed:
        return None
    used = _statuses(frame.words, STATUSES | _OWN_WORDS.get(kind, {}))[1]
    used |= {word for mark in frame.marks for word in mark.words}
    words = (w for w in frame.words if w.at > start and w.hint in (Hint.NONE, Hint.NAME) and w not in used)
    idle = known | _IDLE | _GLUE | _SHOWN
    return (
        frame.text if any(idle.isdisjoint({p, singular(p)}) for w in words for p in parts(w.text)) else None
    )


def _statuses(words: list[Word], known: dict[str, str]) -> tuple[dict[str, Word], set[Word]]:
    """Each status with its first word, and all the words that spell one."""
    found, used = {}, set[Word]()
    for length in (4, 3, 2, 1):
        for run in (words[at : at + length] for at in range(len(words) - length + 1)):
            status = known.get(squashed("".join(word.text for word in run)))
            if status and used.isdisjoint(run) and not any(word.is_mark for word in run):
                found[status] = run[0]
                used.update(run)
    return found, used
