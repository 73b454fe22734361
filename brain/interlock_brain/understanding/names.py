"""Marks the words that are live names, however they are spelled. It knows only the inventory's names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from interlock_brain.understanding.words import Hint, Word, parts, shape, singular, squashed, wordset
from interlock_contracts.actions.inventory import Found, Inventory
from interlock_contracts.environments import usual_name

HINTS = {
    "Deployment": Hint.WORKLOAD,
    "StatefulSet": Hint.WORKLOAD,
    "DaemonSet": Hint.WORKLOAD,
    "Rollout": Hint.WORKLOAD,
    "CronJob": Hint.JOB,
    "Node": Hint.NODE,
    "Pod": Hint.POD,
}
_LONGEST_NAME = 5  # words
_GENERATED = re.compile(r"(.+?)(-[a-z0-9]{8,10})?-([a-z0-9]{5}|\d{1,3}|\d{8,})|.+-[a-f0-9]{5,10}-\w{3,5}")
_GENERIC = wordset("""
    the a my our this that its their redis cache key entry lock service deployment app application workload
    pod replica instance worker job cronjob cron node box release stale rollout
""")
_OF_PODS = wordset("restart bounce recycle scale replicas")
_FIELDS = wordset("replicas namespace ns ttl min max cpu memory mem version tag env node service app cluster")


class Names:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self._objects: dict[str, list[Found]] = defaultdict(list)
        for found in inventory.objects:
            self._objects[found.name].append(found)
        self._rollouts = {found.name for found in inventory.objects if found.kind == "Rollout"}
        self._keys = {found.key for found in inventory.keys}
        self._prefixes = tuple({family.prefix for family in inventory.families})

        runners = [o for o in inventory.objects if HINTS.get(o.kind) in (Hint.WORKLOAD, Hint.JOB)]
        self.workloads = sorted({o.name for o in runners if HINTS[o.kind] is Hint.WORKLOAD})
        places = [
            *inventory.clusters,
            *inventory.instances,
            *(name for e in inventory.environments for name in (e.name, *e.aliases)),
            *(o.name if o.kind == "Namespace" else o.namespace or "" for o in inventory.objects),
        ]
        # A later entry wins: a workload that is named like its container is a workload.
        self._hints = {squashed(name): Hint.CONTAINER for o in runners for name in o.containers}
        self._hints |= {squashed(name): Hint.PLACE for name in places if name}
        for kind, hint in reversed(HINTS.items()):
            self._hints |= {squashed(o.name): hint for o in inventory.objects if o.kind == kind}
        self._hints |= {
            squashed(o.name.split(".")[0]): Hint.NODE for o in inventory.objects if o.kind == "Node"
        }
        self._parts = {
            singular(stem) for o in runners for part in parts(o.name) for stem in (part, unglued(part))
        }

    def mark(self, words: list[Word]) -> list[Word]:
        """The words of a line, with `prod/web:1.2` cut into its pieces and each name hinted."""
        words = [piece for word in words for piece in self._split(word)]
        shouted = bool(words) and words[0].line.text.isupper()
        at = 0
        while at < len(words):
            run = self._name_at(words, at)
            for word in run:
                word.hint = self._hints[squashed("".join(w.text for w in run))]
            if not run:
                words[at].hint = self._other_hint(words[at], shouted)
            at += len(run) or 1
        return self._without_their_kind(words)

    def _without_their_kind(self, words: list[Word]) -> list[Word]:
        """In "scale the web argo rollout", the last words are its kind, and not an update under way."""
        if not (self._rollouts and any(word.lower in _OF_PODS for word in words)):
            return words
        kinds = set[Word]()
        for at in (at for at, word in enumerate(words) if word.lower in self._rollouts):
            for side in (words[at + 1 :], reversed(words[:at])):
                kinds.update(takewhile(lambda word: word.lower in ("argo", "rollout"), side))
        return [word for word in words if word not in kinds]

    def owners_of(self, pod: str) -> list[Found]:
        """The workload or CronJob of a pod or a Job that may be gone, by the start of its name."""
        pieces = pod.split("-")
        names = ("-".join(pieces[:-cut]) for cut in (1, 2)) if _GENERATED.fullmatch(pod) else ()
        owners = ([o for o in self._objects.get(name, []) if o.kind in HINTS] for name in names)
        return next((found for found in owners if found and found[0].kind not in ("Pod", "Node")), [])

    def is_key(self, text: str) -> bool:
        return text in self._keys or (not text.isalpha() and text.startswith(self._prefixes))

    def _name_at(self, words: list[Word], at: int) -> list[Word]:
        run: list[Word] = []
        for word in words[at : at + _LONGEST_NAME]:
            if word.is_mark or word.hint in (Hint.KEY, Hint.PATTERN, Hint.COMMAND, Hint.LINK):
                break
            run.append(word)
        while run and squashed("".join(word.text for word in run)) not in self._hints:
            run.pop()
        is_key = len(run) == 1 and run[0].text in self._keys and run[0].text not in self._objects
        return [] if is_key and not run[0].text.isalpha() else run

    def _other_hint(self, word: Word, shouted: bool) -> Hint:
        if word.hint in (Hint.COMMAND, Hint.PATTERN):
            return word.hint
        if word.text in self._keys or (word.hint in (Hint.NAME, Hint.NONE) and self.is_key(word.text)):
            return Hint.KEY
        if usual_name(word.lower):
            return Hint.PLACE
        if word.hint is Hint.NAME and re.search(r"\d", word.text) and self.owners_of(word.lower):
            return Hint.POD
        if word.hint in (Hint.NONE, Hint.NAME) and word.text.isupper() and len(word.text) > 2 and not shouted:
            return Hint.CAPITALS
        if word.hint is Hint.NONE and singular(word.lower) in self._parts:
            return Hint.PART
        return word.hint

    def _split(self, word: Word) -> Iterator[Word]:
        if word.hint in (Hint.COMMAND, Hint.LINK, Hint.TIME) or word.text in self._keys or " " in word.text:
            yield word
            return
        start = word.start
        for text in filter(None, re.split(f"([{self._separators(word.text)}\0])", word.text)):
            yield Word(text, word.line, start, word.hint if text == word.text else shape(text), word.literal)
            start += len(text)

    def _separators(self, text: str) -> str:
        """The signs at which this word is really several."""
        path, _, tag = text.partition(":")
        name = path.rpartition("/")[2]
        is_image = squashed(name) in self._hints or "/" in path
        if tag and ":" not in tag and is_image and shape(tag) in (Hint.VERSION, Hint.NUMBER):
            return "" if shape(tag) is Hint.NUMBER and self.is_key(text) else "/:"
        if self.is_key(text) or "*" in text:
            return ""
        if tag.isdecimal() and self._separators(path) == ".":  # a Service and its port
            return ".:"
        if tag:
            is_tagged = "." in path.partition("/")[0] and "/" in path
            return "/:" if is_tagged or (name.lower() in _FIELDS and ":" not in tag) else ""
        host = text.lower().split(".")
        if len(host) > 1 and any(o.namespace == host[1] for o in self._objects.get(host[0], [])):
            return "."  # a Service's DNS name
        return "/"


def describes(text: str, name: str) -> bool:
    """True if the words could stand for that name: "the job", or "the price cache" for `price:*`."""
    said = {*map(singular, parts(text))} - _GENERIC
    return not said or bool(said & {*map(singular, parts(name))})


def unglued(name: str) -> str:
    """`cartservice` without its ending."""
    return re.sub(r"(?<=\w{2})(service|svc|server|api|app|worker)$", "", name)
