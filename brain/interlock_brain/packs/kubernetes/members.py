"""Picks the members of a set by its words. Every word must narrow it or be known to say nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from interlock_brain.halts import Escalation
from interlock_brain.understanding.names import unglued
from interlock_brain.understanding.sets import ALL, EXCEPT
from interlock_brain.understanding.words import fold, parts, singular, squashed, table, wordset
from interlock_contracts.actions.candidates import Candidate
from interlock_contracts.containers import is_sidecar
from interlock_contracts.markdown import code

Test = Callable[[Candidate], bool]

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout")

_SILENT = ALL | wordset("""
    the our of my its their in on for from across a any single one whole entire lot them these those that
    which are is have has with by s k8s kubernetes cluster namespace environment env everywhere currently
    stuff thing named name called matching like label labelled labeled tagged whose stack
""")
_COUNTS = {"both": 2, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_KINDS = table("""
    deployment deploy = Deployment; statefulset sts = StatefulSet; daemonset ds = DaemonSet;
    rollout = Rollout;
    cronjob cron cj scheduled schedule = CronJob; node machine host = Node;
    pvc claim volume disk = PersistentVolumeClaim
""")
_OF_WORKLOADS = wordset("service svc app application workload microservice component pod replica instance")
# Words for every object of a kind.
_NOUNS = {
    **dict.fromkeys(WORKLOADS, _OF_WORKLOADS),
    "CronJob": wordset("job task"),
    "Job": wordset("job run"),
    "Pod": wordset("pod replica instance"),
}
_ROLES = wordset("worker server consumer pool")  # "the sidekiq workers" need not be called workers
_SICK = dict.fromkeys(wordset("unhealthy broken failing"), lambda found: not found.healthy)
_STATES: dict[str, dict[str, Test]] = {
    **dict.fromkeys(
        WORKLOADS,
        _SICK | dict.fromkeys(("hpa", "autoscaler", "autoscaled"), lambda found: found.autoscaled),
    ),
    "CronJob": dict.fromkeys(("suspended", "paused", "disabled"), lambda found: found.status == "Suspended"),
    "Job": {
        "failed": lambda found: found.status == "Failed",
        **dict.fromkeys(("completed", "finished"), lambda found: found.status == "Complete"),
        **dict.fromkeys(("running", "active"), lambda found: found.status == "Running"),
    },
    "Node": _SICK | {"cordoned": lambda found: "SchedulingDisabled" in found.status},
    "Pod": _SICK
    | {
        **dict.fromkeys(
            ("crashing", "crashlooping", "crashloopbackoff"), lambda found: "CrashLoop" in found.status
        ),
        "pending": lambda found: found.status == "Pending",
    },
}
_USING = re.compile(
    r"\b(?:us(?:es?|ing)|mount(?:s|ing)?|read(?:s|ing)?(?: from)?|consum(?:es?|ing)|referenc(?:es?|ing)"
    r"|depend\w* on)"
    r" (?:the )?(?:(?:config ?map|cm|secret|pvc)[ /])?([\w.-]+)(?: (?:config ?map|cm|secret|pvc))?"
)
_STARTING = re.compile(r"\b(?:(?:start|begin)\w* with|prefix\w*(?: with)?) ([\w.-]+)\*?")
_ENDING = re.compile(r"\b(?:end\w* (?:with|in)|suffix\w*(?: with)?) \*?([\w.-]+)")


def pick(words: str, kinds: Sequence[str], candidates: list[Candidate]) -> list[Candidate]:
    """Of those `kinds`. Other candidates are there to be excepted: "all deployments but postgres"."""
    wanted, _, excepted = fold(words).partition(EXCEPT)
    own = [found for found in candidates if found.kind in kinds]
    chosen = {id(found) for part in _alternatives(wanted) for found in _fitting(part, kinds, own)}
    count = next((word for word in wanted.split() if word in _COUNTS), None)
    if count and len({found.name for found in own if id(found) in chosen}) > _COUNTS[count]:
        raise _inexact(wanted)
    for exception in filter(None, excepted.split(", ")):
        chosen -= {id(found) for found in _excepted(exception, kinds, candidates)}
    members = (found for found in own if id(found) in chosen)
    return sorted(members, key=lambda found: (found.cluster, found.namespace or "", _in_order(found.name)))


def _in_order(name: str) -> list[str]:
    """`node-2` comes before `node-10`."""
    return [piece.zfill(12) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def _alternatives(words: str) -> list[str]:
    """In "all web and api deployments", the last word belongs to both."""
    *firsts, last = re.split(r",? (?:and|or|&) |, (?![\w./-]+=)", words)
    noun = last.rpartition(" ")[2]
    shares = singular(noun) in _KINDS and " " in last
    return [*(f"{first} {noun}" if shares and not _kinds_in(first) else first for first in firsts), last]


def _kinds_in(words: str) -> set[str]:
    return {_KINDS[word] for word in map(singular, words.split()) if word in _KINDS}


def _fitting(words: str, kinds: Sequence[str], candidates: list[Candidate]) -> list[Candidate]:
    tests = [_using(name, candidates) for name in _USING.findall(words)]
    words = _ENDING.sub(r"*\1", _STARTING.sub(r"\1*", _USING.sub("", words)))
    words = re.sub(r"(?<=[a-z]) (?=\d+\b)", "-", re.sub(r" ?==? ?", "=", words))  # "rack 4"
    nouns, states, traits = _NOUNS.get(kinds[0], frozenset()), _STATES.get(kinds[0], {}), []
    for typed in re.findall(r"[\w*?./=!-]+", words):
        word = singular(typed)
        if "=" in typed or "*" in typed:
            tests.append(_labelled(typed) if "=" in typed else _named_like(typed))
        elif word in _KINDS:
            tests.append(_of_kind(typed, kinds))
        elif word in states:
            tests.append(states[word])
        elif not {typed, word} & (_SILENT | nouns | _COUNTS.keys()):
            traits.append(typed)
    # "All the checkout pods" are those of `checkout`, and not also those of `checkout-worker`.
    is_of_one = len(traits) == 1 and re.search(r"\b(pod|replica|instance)", words)
    described = (is_of_one and _named(traits[0], candidates)) or _described(traits, candidates)
    return [found for found in described if all(test(found) for test in tests)]


def _using(name: str, candidates: list[Candidate]) -> Test:
    if not any(
        name in found.uses for found in candidates
    ):  # It may be a database, whose users no spec tells.
        nobody = f"Nothing there refers to a ConfigMap, a Secret or a claim named {code(name)}"
        raise Escalation("inexact_set", f"{nobody}, and I cannot tell what else may use it.")
    return lambda found: name in found.uses


def _named_like(pattern: str) -> Test:
    return lambda found: fnmatchcase(found.name, pattern)


def _labelled(pair: str) -> Test:
    """By the object's own labels, as kubectl does, or else by those of its pods."""
    key, _, value = pair.partition("=")

    def test(found: Candidate) -> bool:
        labels = {fold(k): fold(v) for k, v in (found.pod_labels | found.own_labels).items()}
        return (labels.get(key.removesuffix("!")) == value) != key.endswith("!")

    return test


def _of_kind(word: str, kinds: Sequence[str]) -> Test:
    if (kind := _KINDS[singular(word)]) not in kinds:
        raise Escalation("unsupported", f"I cannot do this to {code(word)}, so I am changing nothing.")
    # People call an Argo Rollout a deployment too.
    return lambda found: found.kind == kind or (kind, found.kind) == ("Deployment", "Rollout")


def _named(name: str, candidates: list[Candidate]) -> list[Candidate]:
    def names(found: Candidate) -> list[str]:
        return [found.name, found.name.partition(".")[0], found.owner or ""]

    exactly = [found for found in candidates if name in names(found)]
    return exactly or [found for found in candidates if squashed(name) in map(squashed, names(found))]


def _described(words: list[str], candidates: list[Candidate]) -> list[Candidate]:
    traits = [(found, "".join(map(_spelled, _traits(found)))) for found in candidates]

    def having(some: list[str]) -> list[Candidate]:
        return [found for found, own in traits if all(_spelled(word) in own for word in some)]

    telling = [word for word in words if singular(word) not in _ROLES] or words
    if candidates and (unknown := [word for word in telling if not having([word])]):
        raise _inexact(unknown[0])
    return having(words) or having(telling)


def _traits(found: Candidate) -> Iterator[str]:
    """What people call it by: its name, its labels, what it runs, and where."""
    yield from (found.name, "-".join(map(unglued, parts(found.name))), found.owner or "", found.node or "")
    yield from (*found.labels, found.namespace or "")
    for container, image in zip(found.containers, found.images, strict=True):
        yield from () if is_sidecar(container) and len(found.containers) > 1 else (container, image)
    if found.kind == "Node":
        labels = found.own_labels.items()
        yield from (f"{key.rpartition('/')[2]}-{value}" for key, value in labels if value != "false")


def _spelled(text: str) -> str:
    """So that `web-workers` is found in `web-worker-mail`, and `api` is not found in `rapid`."""
    return f"-{'-'.join(map(singular, parts(text)))}-"


def _excepted(words: str, kinds: Sequence[str], candidates: list[Candidate]) -> list[Candidate]:
    """An exception that fits nothing may be a name that was mistyped, whose bearer must not be touched."""
    found = _named(words, candidates)
    found = found or [each for each in candidates if words in (each.namespace, *each.environments)]
    if not found and words.isalpha() and len(words) > 4:  # "postgres" for `postgresql`
        found = [each for each in candidates if f"-{words}" in f"-{each.name}"]
    everything = [*kinds, *(each.kind for each in candidates)]
    if not (found := found or _fitting(words, everything, candidates)) or len(found) == len(candidates) > 1:
        raise _inexact(words)
    return found


def _inexact(words: str) -> Escalation:
    return Escalation(
        "inexact_set",
        f"I cannot tell exactly what {code(words)} takes in, so I am changing nothing. Name the members, "
        "or give a pattern such as `web-*` or a label such as `tier=web`.",
    )
