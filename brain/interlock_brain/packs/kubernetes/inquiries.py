"""Turns a search, a comparison, or a question about room or certificates into its read."""

import math
import re
from dataclasses import replace
from itertools import pairwise

from interlock_brain.packs.kubernetes import scopes
from interlock_brain.packs.kubernetes.kinds import KINDS
from interlock_brain.packs.kubernetes.matching import Fit, best, is_only_a_sort
from interlock_brain.packs.kubernetes.objects import locate
from interlock_brain.reading import Ask, Relative, Task
from interlock_brain.understanding import amounts
from interlock_brain.understanding.asking import question_words, said, unanswered
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.names import HINTS
from interlock_brain.understanding.pack import Action, Located, Scene, task_of
from interlock_brain.understanding.places import places_in
from interlock_brain.understanding.words import OBJECTS, Hint, Word, shape, table, wordset
from interlock_contracts.actions.kubernetes import LIST
from interlock_contracts.actions.questions import CAPACITY, CERTIFICATES, COMPARE, SEARCH
from interlock_contracts.values import JsonObject

ALIASES = {SEARCH.name: "search", COMPARE.name: "compare", CAPACITY.name: "capacity"}
ACTIONS = [
    Action("search"),
    Action("compare", on=OBJECTS, may_lack_target=True),
    Action("capacity", on=OBJECTS, may_lack_target=True),
    Action(CERTIFICATES.name),
]

_SEARCHED = table("""
    tagged version build digest sha commit release = tag; registry repo repository sidecar = image;
    labelled labeled = label; annotated = annotation; var env envvar = variable;
    configmap secret claim pvc volume account serviceaccount mount mounted map = reference
""")
# A search finds what a manifest says, and only what is equal to it.
_NOT_SEARCHED = wordset("""
    not no without missing lack lacking isn aren don doesn older newer below above before behind than
    base based talk call connect hit send reach consume listen library package dependency cve vulnerable
""")
_RUNNING = wordset("on running runs run using uses tag version")
_NO_NAMES = wordset("""
    same wrong right old new newest oldest previous current next first last tls ssl is are do does did of for
    in on and or that from has have tag tags
""")
_COMPARED: dict[Ask, str] = {
    "image": "image tag version build release sha commit patch code",
    "replicas": "replica pod instance scale scaled sized size",
}
_NOT_COMPARED = wordset("""
    config configured configuration configmap setting env var variable flag secret probe data schema database
    key redis hpa autoscaler autoscaling node kubernetes k8s schedule label annotation ingress
""")
RESOURCES = table("mem ram = memory; core = cpu; cap = limit; requesting requested = request")
_ADDING = wordset("more additional extra another further add adding")
# Room is counted for the nodes as they are, and for pods as they are.
_NOT_COUNTED = wordset("lose lost losing drain draining drained remove removed removing absorb disk storage")
_OF_ROOM = wordset(
    "memory cpu core pod replica node quota capacity room headroom allocatable space resource max"
)
_CERTIFICATES = wordset("certificate cert tls ssl https mtls")
_OF_A_CERTIFICATE = wordset("""
    expiry expiration expire date validity notafter renewal issuer day certificate cert tls ssl host domain
""")
_DAYS = {
    "expired": 0,
    "today": 1,
    "tomorrow": 2,
    "week": 7,
    "soon": 30,
    "month": 31,
    "quarter": 92,
    "year": 366,
}


def tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    read = {"search": _search, "compare": _compare, "capacity": _capacity, CERTIFICATES.name: certificates}
    return read[action.label](frame, scene)


def resources_asked(frame: Frame) -> list[Ask]:
    words = {RESOURCES.get(word, word) for word in question_words(frame)}
    resources, sides = words & {"memory", "cpu"}, words & {"limit", "request"}
    every: list[Ask] = ["memory_limit", "memory_request", "cpu_limit", "cpu_request"]
    is_asked = resources or sides or "resource" in words
    return [
        ask
        for ask in every
        if is_asked and ask.split("_")[0] in (resources or ask) and ask.split("_")[1] in (sides or ask)
    ]


def _each(
    intent: str, frame: Frame, found: list[Located], args: JsonObject, lacking: str | None
) -> list[Task]:
    return [
        task_of(intent, frame, replace(each, args=each.args | args), unanswered=lacking) for each in found
    ]


def _lost(frame: Frame) -> list[Task]:
    """What cannot be put as a read goes to a person, who is shown the place."""
    return [task_of(LIST.name, frame, Located({"kind": "Deployment"}), unanswered=frame.text)]


def _given(frame: Frame, *names: str) -> JsonObject:
    return {name: frame.given[name] for name in names if name in frame.given}


def _first(frame: Frame, words: frozenset[str]) -> str | None:
    return min(question_words(frame) & words, default=None)


def _search(frame: Frame, scene: Scene) -> list[Task]:
    places = scopes.across_clusters(frame, scene)
    if "text" in frame.given:
        return _each(SEARCH.name, frame, places, _given(frame, "text", "by"), None)
    marks = frame.marked(Role.VALUE) or frame.marked(Role.TARGET) or _unmarked_values(frame)
    values = {word for mark in marks for word in mark.words}
    words = question_words(replace(frame, words=[word for word in frame.words if word not in values]))
    sorts = {_SEARCHED[word] for word in words if word in _SEARCHED}
    texts = [_whole(mark.words[0], mark.words[-1]) for mark in marks]
    if not texts or any(" " in text for text in texts):
        return _lost(frame)
    lacking = min(words & _NOT_SEARCHED - ({"than"} if "other" in words else set()), default=None)
    lacking = lacking or unanswered(frame, frozenset({*_SEARCHED, "many", "count", *KINDS}))
    if {"many", "pod"} <= words or ("variable" in sorts and "=" in texts[0]):
        lacking = frame.text  # it finds workloads, and knows no variable's value
    return [
        task
        for text in dict.fromkeys(texts)
        for task in _each(SEARCH.name, frame, places, {"text": text[:400]} | _sort_of(text, sorts), lacking)
    ]


def _unmarked_values(frame: Frame) -> list[Mark]:
    """A version after "on" or "running", or the word beside "tag" or "image": "the latest tag"."""
    words = frame.words
    values = [
        word for before, word in pairwise(words) if word.hint is Hint.VERSION and before.lower in _RUNNING
    ]
    values = values or _named_as(words, ("tag", "image"))
    values = values or [after for word, after in pairwise(words) if word.lower in ("tag", "tagged", "image")]
    return [Mark(Role.VALUE, [word]) for word in values if not (word.is_mark or word.lower in _NO_NAMES)]


def _named_as(words: list[Word], nouns: tuple[str, ...]) -> list[Word]:
    """The X of "the X tag"."""
    threes = zip(words, words[1:], words[2:], strict=False)
    return [word for the, word, noun in threes if the.lower in ("the", "our") and noun.lower in nouns]


def _whole(first: Word, last: Word) -> str:
    """The tagger may mark a piece of `istio/proxyv2:1.19`."""
    text = first.line.text
    start = len(re.sub(r"[\w./:@=-]*$", "", text[: first.start][-400:])) + max(first.start - 400, 0)
    end = re.compile(r"[\w./:@=+-]*").match(text, last.end if last.line is first.line else first.end)
    return text[start : end.end() if end else None].strip(".:\"'` ")


def _sort_of(text: str, sorts: set[str]) -> JsonObject:
    if "=" in text:
        sorts = sorts & {"annotation"} or {"label"}
    elif sorts == {"tag", "image"} or (re.search(r"[:/]", text) and sorts <= {"tag"}):
        sorts = {"image"}
    elif not sorts and (shape(text) is Hint.VERSION or text.lower() == "latest"):
        sorts = {"tag"}
    return {"by": min(sorts)} if len(sorts) == 1 else {}


def who_runs(frame: Frame, scene: Scene) -> list[Task]:
    """A question about a release or a list is a search if it names no workload: "who is still on 4.2.1?"."""
    values = _unmarked_values(frame)
    is_open = frame.has("who", "which", "what", "anything", "anyone", "anybody")
    bare = replace(frame, marks=[*frame.marked(Role.PLACE), *values])
    return _search(bare, scene) if values and is_open else []


def where_is(frame: Frame, scene: Scene) -> list[Task]:
    """ "Which namespace has it?" A place in such a question is only where it was looked for."""
    workloads = [o for o in scene.inventory.objects if HINTS.get(o.kind) in (Hint.WORKLOAD, Hint.JOB)]
    fits = [best(mark.text, workloads) for mark in frame.marked(Role.TARGET)]
    names = dict.fromkeys(
        each.template_of or each.name for fit, found in fits if fit < Fit.SOME for each in found
    )
    return [task_of(SEARCH.name, frame, Located({"text": name, "by": "name"})) for name in names][:5]


def _compare(frame: Frame, scene: Scene) -> list[Task]:
    sides = _given(frame, "left", "right") or _sides(frame, scene)
    if len(sides) != 2:
        return _lost(frame)
    words = question_words(frame)
    asks = [*(ask for ask, its in _COMPARED.items() if words & wordset(its)), *resources_asked(frame)]
    known = frozenset({*" ".join(_COMPARED.values()).split(), *RESOURCES, "resource", "drift", "difference"})
    lacking = None if frame.parsed else _first(frame, _NOT_COMPARED) or unanswered(frame, known)
    named = [mark for mark in frame.marked(Role.TARGET) if not is_only_a_sort(mark.text)]
    made = []
    for each in locate(replace(frame, marks=named, given={}), OBJECTS, scene) if named else [Located()]:
        # Its name is enough: that it is in several places is the point of the question.
        located = Located(sides | {"name": each.args["name"]}) if "name" in each.args else each
        located = located if named else Located(sides)
        made.append(task_of(COMPARE.name, frame, located, asks=asks, unanswered=lacking))
    return made


def _sides(frame: Frame, scene: Scene) -> JsonObject:
    marks = sorted(frame.marked(Role.PLACE, Role.OLD), key=lambda mark: mark.words[0].at)
    places = [p for p in places_in((mark.text for mark in marks), scene.inventory) if p.sort != "instance"]
    names = [min(place.names) for place in places if len(place.names) == 1]
    if len(names) < len(places):
        return {}
    clusters = [min(place.names) for place in places if place.sort == "cluster"]
    if len(clusters) == 2 and (spaces := [min(p.names) for p in places if p.sort == "namespace"]):
        names = [f"{cluster}/{space}" for cluster in clusters for space in spaces]
    return {"left": names[0], "right": names[1]} if len(names) == 2 else {}


def _capacity(frame: Frame, scene: Scene) -> list[Task]:
    args, relative, is_read = _amount(frame)
    has_a_size = any(w.hint is Hint.MEASURE and not amounts.ratio(w.text) for w in frame.words)
    has_a_size |= any(
        word.lower in ("core", "cores", "gb", "gi", "mb", "gpu", "gpus") for word in frame.words
    )
    is_of_a_node = any(word.hint is Hint.NODE for word in frame.words)
    lacking = _first(frame, _NOT_COUNTED) or unanswered(frame, _OF_ROOM)
    lacking = frame.text if has_a_size or is_of_a_node or not is_read else lacking
    named = [
        m
        for m in frame.marked(Role.TARGET)
        if not is_only_a_sort(m.text) and "cluster" not in said([*m.words])
    ]
    if is_of_a_node or not named:
        is_about_room = frame.parsed or said(frame.words) & (_OF_ROOM | {"fit", "cluster", "full"})
        lacking = lacking if is_about_room else frame.text
        bare = replace(frame, marks=frame.marked(Role.PLACE))
        count: JsonObject = {"more": number} if (number := args.get("more") or args.get("replicas")) else {}
        return _each(
            CAPACITY.name, bare, scopes.by_cluster(bare, scene), count, frame.text if relative else lacking
        )
    found: list[Located] = [*locate(frame, frozenset({Hint.WORKLOAD}), scene)]
    # Each is counted as if it alone grew.
    lacking = frame.text if len(named) > 1 else lacking
    return [
        t.model_copy(update={"relative": relative}) for t in _each(CAPACITY.name, frame, found, args, lacking)
    ]


def _amount(frame: Frame) -> tuple[JsonObject, list[Relative], bool]:
    """The count that is asked about, and whether it was understood."""
    marks = frame.marked(Role.MORE) or frame.marked(Role.VALUE)
    texts = [mark.text for mark in marks] or [
        word.text
        for word in frame.words
        if word.hint is Hint.NUMBER or amounts.ratio(word.text) or word.lower in amounts.NUMBER_WORDS
    ]
    if frame.parsed or not texts:
        return _given(frame, "more", "replicas"), frame.relative, True
    is_more = bool(frame.marked(Role.MORE)) or (frame.has(*_ADDING) and not frame.has("nodes", "node", "to"))
    if ratio := amounts.ratio(texts[-1]):
        return {}, [Relative(argument="replicas", times=ratio[0] + is_more)], len(texts) == 1
    count = amounts.count(texts[-1])
    if not (count and count.size and count.size < 2**31):
        return {}, [], False
    return {"more" if is_more else "replicas": int(count.size)}, [], len(texts) == 1


def certificates(frame: Frame, scene: Scene) -> list[Task]:
    hosts = [word.text for word in frame.words if re.search(r"\w\.[a-z]{2,}(/|:|$)", word.lower)]
    if not (hosts or frame.parsed or said(scene.passage.words) & _CERTIFICATES):
        return _lost(frame)  # other things expire too
    placed = {word for mark in frame.marked(Role.PLACE) for word in mark.words}
    unmarked = (word for word in _named_as(frame.words, ("cert", "certificate")) if word not in placed)
    texts = hosts or [mark.text for mark in frame.marked(Role.TARGET)]
    names = [
        *map(_certificate_name, texts or [word.text for word in unmarked if word.lower not in _NO_NAMES])
    ]
    places = scopes.across_clusters(frame, scene)
    if names := [*filter(None, names)]:
        return [t for name in names for t in _each(CERTIFICATES.name, frame, places, {"name": name}, None)]
    days = frame.given.get("days", _days(frame))
    lacking = unanswered(frame, _OF_A_CERTIFICATE | {"ready", "failing"}) if days is None else None
    return _each(CERTIFICATES.name, frame, places, {} if days is None else {"days": days}, lacking)


def _certificate_name(text: str) -> str:
    words = re.sub(r"^\w+://|[:/].*", "", text.lower()).split()
    return " ".join(w for w in words if w.removesuffix("s") not in _OF_A_CERTIFICATE | {"the", "tl", "our"})[
        :400
    ]


def _days(frame: Frame) -> int | None:
    text = " ".join([frame.text, *(mark.text for mark in frame.marked(Role.EXTRA, Role.VALUE))]).lower()
    if span := re.search(r"(\w+)[ -]?(day|week|month|hour|d\b)", text):
        count = amounts.count(span[1])
        if count and count.size:
            return min(
                math.ceil(count.size * {"week": 7, "month": 31, "hour": 1 / 24}.get(span[2], 1)), 36500
            )
    if re.search(r"\bnext (week|month|quarter|year)", text) and "the next" not in text:
        return None  # it ends at another time than "within a week" does
    return max((days for word, days in _DAYS.items() if re.search(rf"\b{word}\b", text)), default=None)
