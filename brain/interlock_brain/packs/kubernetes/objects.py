"""Finds the object that a frame acts on, in the place that it names, and its container. Or it asks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from interlock_brain.packs.kubernetes.matching import Fit, best, is_only_a_sort
from interlock_brain.reading import Gap
from interlock_brain.understanding.asking import is_about_each
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.names import HINTS, unglued
from interlock_brain.understanding.pack import Located, Scene
from interlock_brain.understanding.places import (
    ENVIRONMENT,
    EVERYWHERE,
    Place,
    combinations,
    is_an_everyday_word,
    is_only_production,
    places_in,
)
from interlock_brain.understanding.sets import is_a_set
from interlock_brain.understanding.words import Hint, parts, squashed
from interlock_contracts.actions.inventory import Found, Inventory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.containers import main_container
from interlock_contracts.markdown import code, joined, listed
from interlock_contracts.values import MAX_REQUESTS, JsonObject

_NOUNS = {Hint.WORKLOAD: "workload", Hint.JOB: "CronJob", Hint.NODE: "node", Hint.POD: "pod"}
_MOST_CHOICES = 10


@dataclass(frozen=True)
class Object(Located):
    found: Found | None = None


def locate(
    frame: Frame, on: frozenset[Hint], scene: Scene, *, any_kind: bool = False, kinds: Sequence[str] = ()
) -> list[Object]:
    """One entry for each target and each place. A write's set is one entry, with its words for a name.

    With `any_kind`, a Service or a claim will do as well. With `kinds`, only those will, the first best.
    """
    search = _Search(frame, on, scene, any_kind, kinds)
    targets = frame.marked(Role.TARGET)
    sets = [mark.text for mark in targets if frame.label in WRITES and is_a_set(mark.text)]
    if not (
        targets := [mark for mark in targets if mark.text in sets or not is_only_a_sort(mark.text)] or targets
    ):
        return [Object(gap=Gap(argument=search.argument, question=f"Which {search.noun} do you mean?"))]
    places = places_in((mark.text for mark in frame.marked(Role.PLACE)), scene.inventory)
    if len(targets) * len(combinations(places)) > MAX_REQUESTS:
        question = f"I take {MAX_REQUESTS} targets at most. Which {search.noun} do you want first?"
        return [Object(gap=Gap(argument=search.argument, question=question))]
    return [
        replace(found, typed=mark.text)
        for mark in targets
        for each in combinations(places)
        for found in (search.all_of if mark.text in sets else search.find)(mark.text, each)
    ]


def scopes(frame: Frame, scene: Scene) -> list[Object]:
    """Where to list objects, for a write that names none: one entry for each place."""
    places = places_in((mark.text for mark in frame.marked(Role.PLACE)), scene.inventory)
    return [_scope(frame, each, scene.inventory) for each in combinations(places)]


def _scope(frame: Frame, places: list[Place], inventory: Inventory) -> Object:
    """It always has an `environment`, which the ticket's other steps may fill in."""
    args: JsonObject = {ENVIRONMENT: None if places else frame.given.get(ENVIRONMENT)}
    doubts = []
    namespaces = {found.namespace or found.name for found in inventory.objects if found.kind != "Node"}
    has_environments = any(environment.places for environment in inventory.environments)
    for place in places:
        if frame.has("namespace", "ns") and place.is_environment and place.typed.lower() in namespaces:
            args["namespace"] = place.typed.lower()
        elif len(place.names) == 1 and place.sort != "instance":
            args[place.sort] = min(place.names)
            doubts += [] if place.exact else [f"I took {code(place.typed)} to mean {listed(place.names)}."]
        elif is_only_production(place, has_environments):
            doubts.append(f"Nothing here is named {code(place.typed)}, so I took it to be all there is.")
        elif "namespace" not in frame.given:
            question = (
                f"I know of no one environment or namespace {code(place.typed)}. Which namespace do you mean?"
            )
            return Object(gap=Gap(argument="namespace", question=question, choices=sorted(place.names)))
    given = {key: frame.given[key] for key in ("cluster", "namespace") if key in frame.given}
    return Object(args | given, doubts=tuple(doubts))


def narrowing(noun: str, found: Sequence[Found]) -> Gap | None:
    """The question that leaves fewer of them, if there are several."""
    for key in ("cluster", "namespace", "name"):
        if len(choices := sorted({getattr(each, key) or "" for each in found})) > 1:
            question = f"Which {noun if key == 'name' else key} do you mean: {listed(choices, 'or')}?"
            return Gap(argument=key, question=question, choices=choices)
    return None


class _Search:
    def __init__(
        self, frame: Frame, on: frozenset[Hint], scene: Scene, any_kind: bool, kinds: Sequence[str]
    ) -> None:
        self._frame, self._scene, self._inventory = frame, scene, scene.inventory
        self.argument = "node" if on == {Hint.NODE} else "name"
        self.noun = kinds[0] if kinds else next(noun for hint, noun in _NOUNS.items() if hint in on)
        # A command or an earlier turn may have settled these.
        fixed = {key: frame.given[key] for key in ("cluster", "namespace", "kind") if key in frame.given}
        self._first_kind = kinds[0] if kinds else None
        kinds = kinds or [kind for kind, hint in HINTS.items() if hint in on]
        objects = [o for o in self._inventory.objects if o.kind in kinds or any_kind]
        self._all = [o for o in objects if o.kind != "Namespace"]
        self._fitting = [
            o for o in self._all if all(getattr(o, key) in (None, v) for key, v in fixed.items())
        ]
        self._fixed = [str(value) for key, value in fixed.items() if key != "kind"]

    def all_of(self, words: str, places: list[Place]) -> Iterator[Object]:
        """Its members are listed when the plan is made."""
        scope = _scope(self._frame, places, self._inventory)
        args = scope.args | ({"kind": kind} if (kind := self._frame.given.get("kind")) else {})
        if self.argument == "node" and "namespace" in args:  # a pool may be named like a namespace
            words = words.replace(" ", f" {args.pop('namespace')} ", 1)
        doubt = f"I took {code(words)} to mean all that are listed here, and no other."
        yield replace(scope, args=args | {self.argument: words}, doubts=(*scope.doubts, doubt))

    def find(self, text: str, places: list[Place]) -> Iterator[Object]:
        text, places = self._without_places(text, places)
        doubts = [
            f"I took {code(p.typed)} to mean {listed(p.names, 'or')}."
            for p in places
            if p.names and not p.exact
        ]
        has_environments = any(environment.places for environment in self._inventory.environments)
        assumed = [place for place in places if is_only_production(place, has_environments)]
        if assumed and not self._best(text, places)[1]:
            places = [place for place in places if place not in assumed]
            doubts.append(f"Nothing here is named {code(assumed[0].typed)}, so I took it to be all there is.")
        fit, found = self._best(text, places)
        for place in (p for p in places if not p.is_environment and (not found or fit is Fit.SOME)):
            # A word of the name may also be a namespace: "the default workers".
            others = [other for other in places if other is not place]
            if (joint := self._best(f"{place.typed} {text}", others))[0] <= Fit.RUNS:
                (fit, found), text, places = joint, f"{place.typed} {text}", others
        if not found or fit is Fit.SOME:
            yield Object(gap=self._missing(text, places, found))
            return
        narrowed = self._narrowed(found)
        doubts += self._doubts(text, fit, found, narrowed, places)
        wants_all = self._frame.has("both", "everywhere") or is_about_each(self._frame)
        if wants_all and len(self._frame.marked(Role.TARGET)) == 1 and 1 < len(narrowed) <= _MOST_CHOICES:
            doubts.append(f"I took this to mean each of {listed(map(_full_name, narrowed))}.")
            yield from (self._pinned([each], doubts) for each in narrowed)
        else:
            rivals = [] if places or self._fixed else self._in_the_mentioned_environment(text, narrowed)
            yield self._pinned([*narrowed, *rivals], doubts)

    def _without_places(self, text: str, places: list[Place]) -> tuple[str, list[Place]]:
        """The tagger may leave a place inside a name: "the staging kafka"."""
        words = text.split()
        if len(words) > 1 and best(text, self._all)[0] > Fit.PART:
            for word in (words[0], words[-1]):
                if (named := places_in([word], self._inventory)) and (
                    named[0].names or named[0].is_environment
                ):
                    return " ".join(other for other in words if other != word), [*places, *named]
        return text, places

    def _best(self, text: str, places: list[Place]) -> tuple[Fit, list[Found]]:
        inside = [found for found in self._fitting if all(place.holds(found) for place in places)]
        fit, found = best(text, inside)
        if fit is not Fit.EXACT and (owners := self._scene.names.owners_of(text.lower())):
            # A pod or a Job stands for its workload, also one that has gone, but never for another Job.
            return Fit.PART, [owner for owner in owners if owner in inside and not self._first_kind]
        if fit is Fit.EXACT and (asked_for := [each for each in found if each.kind == self._first_kind]):
            return fit, asked_for
        # A Deployment that only lends its template stands for the Argo Rollout that runs the pods.
        rollouts = {(o.cluster, o.namespace, o.name): o for o in inside if o.kind == "Rollout"}
        meant = [rollouts.get((o.cluster, o.namespace, o.template_of or ""), o) for o in found]
        fit = fit if {o.name for o in meant} == {o.name for o in found} else max(fit, Fit.PART)
        found = list({id(each): each for each in meant}.values())
        # A Service or an HPA usually bears its workload's name.
        return fit, [each for each in found if each.kind in HINTS] or found

    def _narrowed(self, found: list[Found]) -> list[Found]:
        """Of several, those that the rest of the ticket, or an earlier message, points to."""
        frame, inventory = self._frame, self._inventory
        ruled_out = [
            place for place in places_in((m.text for m in frame.marked(Role.OLD)), inventory) if place.names
        ]
        found = [o for o in found if not any(place.holds(o) for place in ruled_out)] or found
        for place in places_in(frame.near, inventory):
            found = [o for o in found if place.holds(o)] or found
        return found

    def _in_the_mentioned_environment(self, text: str, found: list[Found]) -> list[Found]:
        """In "Prod is down! Restart postgres", a closer name from elsewhere must not hide prod's own."""
        words = (w for w in self._scene.passage.words if w.hint is Hint.PLACE and not is_an_everyday_word(w))
        mentioned = [p for p in places_in((w.text for w in words), self._inventory) if p.is_environment]
        if len(mentioned) != 1 or any(map(mentioned[0].holds, found)):
            return []
        fit, rivals = self._best(text, mentioned)
        return [each for each in rivals if each.name != found[0].name] if fit <= Fit.PART else []

    def _doubts(
        self, text: str, fit: Fit, found: list[Found], left: list[Found], places: list[Place]
    ) -> list[str]:
        first = left[0]
        rivals = [
            other
            for other in self._fitting
            if other.namespace != first.namespace
            and other.name != first.name
            and (
                unglued(squashed(other.name)) == squashed(first.name) or other.name.endswith(f"-{first.name}")
            )
            and all(place.holds(other) for place in places)
        ]
        is_one = len({each.name for each in left}) == 1
        if is_one and (fit is not Fit.EXACT or rivals or len(left) < len(found)):
            return [
                f"I took {code(text)} to mean {code(_full_name(first) if len(left) == 1 else first.name)}."
            ]
        return []

    def _pinned(self, found: list[Found], doubts: list[str]) -> Object:
        first = found[0]
        names = sorted({each.name for each in found})
        if len(names) > 1:
            question = f"Which {self.noun} do you mean: {listed(names, 'or')}?"
            return Object(gap=Gap(argument=self.argument, question=question, choices=names[:_MOST_CHOICES]))
        args: JsonObject = {self.argument: first.name}
        for key in ("namespace", "cluster", "kind"):
            choices = sorted({getattr(each, key) or "" for each in found})
            if len(choices) > 1:
                return Object(args, self._which(first.name, key, choices, found), tuple(doubts))
            if choices[0] and (
                key == "namespace" or (key == "cluster" and len(self._inventory.clusters) > 1)
            ):
                args[key] = choices[0]
        if (
            "kind" in self._frame.given
            and not self._first_kind
            and len({o.kind for o in self._all if o.name == first.name}) > 1
        ):
            args["kind"] = first.kind
        return Object(args, doubts=tuple(doubts), found=first)

    def _which(self, name: str, key: str, choices: list[str], found: list[Found]) -> Gap:
        if key == "kind":
            return Gap(
                argument=key, question=f"Do you mean the {listed(choices, 'or the')}?", choices=choices
            )
        environments = sorted({environment for each in found for environment in each.environments})
        what = f"environment ({joined(environments, 'or')}) or {key}" if len(environments) > 1 else key
        question = f"There is a {code(name)} in {listed(choices)}. Which {what} do you mean?"
        return Gap(argument=key, question=question, choices=choices)

    def _missing(self, text: str, places: list[Place], like: list[Found]) -> Gap:
        """Never a namesake from elsewhere: it is only offered."""
        inventory = self._inventory
        fit, elsewhere = best(text, self._all)
        where = [*(place.typed for place in places), *self._fixed]
        if elsewhere and fit is not Fit.SOME and where:
            key = (
                "namespace"
                if elsewhere[0].namespace and not self._only_clusters_differ(places)
                else "cluster"
            )
            homes = sorted({getattr(found, key) or "" for found in elsewhere})
            unknown = [place.typed for place in places if place.sort == "unknown"]
            lead = f"I know of no environment or namespace {listed(unknown)}" if unknown else ""
            lead = lead or f"I found no {code(text)} in {listed(where)}"
            there = f"There is {listed(found.name for found in elsewhere)} in {listed(homes)}"
            return Gap(argument=key, question=f"{lead}. {there}. Which {key} do you mean?", choices=homes)
        if inventory.cut or inventory.unavailable_clusters:
            question = f"I could not look up {code(text)}. What is its exact name?"
            return Gap(argument=self.argument, question=question)
        names = sorted({found.name for found in like})[:_MOST_CHOICES]
        other = next((o for o in inventory.objects if squashed(o.name) == squashed(text)), None)
        lead = f"I found no {self.noun} named {code(text)}" + (f", only a {other.kind}" if other else "")
        hint = f"Do you mean {listed(names, 'or')}?" if names else "What is its exact name?"
        return Gap(argument=self.argument, question=f"{lead}. {hint}", choices=names)

    def _only_clusters_differ(self, places: list[Place]) -> bool:
        return (
            len(self._inventory.clusters) > 1
            and not any(p.sort == "namespace" for p in places)
            and not self._fixed
        )


def _full_name(found: Found) -> str:
    return f"{found.namespace}/{found.name}" if found.namespace else found.name


def with_container(located: Object, frame: Frame, *, needed: bool) -> Object:
    """The container that was named, else the workload's main one. `needed`: ask if there is neither."""
    found = located.found
    named = [mark.text for mark in frame.marked(Role.CONTAINER)]
    named = named or ([str(frame.given["container"])] if "container" in frame.given else [])
    if named and is_a_set(str(located.args.get("name"))):
        return replace(located, args=located.args | {"container": named[0].lower()})
    if found is None or not found.containers:
        return located
    if named:
        chosen = {name for text in named for name in _containers(text, found)}
    else:
        own = {word for mark in frame.marked(Role.TARGET, Role.OLD) for word in mark.words}
        said = {word.lower for word in frame.words if word not in own and word.hint is not Hint.NONE}
        line = frame.words[0].line.text.lower()
        said |= {*re.findall(r"([\w-]+) container\b", line)}
        said |= {
            name for word in re.findall(r"([\w-]+) sidecar\b", line) for name in _containers(word, found)
        }
        main = main_container(found.name, found.containers, found.default_container) if needed else None
        if len(found.containers) > 1 and "sidecar" in line:
            main = None  # it may well be the one that is not meant
        chosen = said & {*found.containers} or {*filter(None, [main])}
    if len(chosen) == 1:
        container = chosen.pop()
        doubts = [
            f"I took {code(text)} to mean container {code(container)}." for text in named if text != container
        ]
        args = located.args | ({"container": container} if len(found.containers) > 1 else {})
        return replace(located, args=args, doubts=(*located.doubts, *doubts))
    if not (needed or named):
        return located
    lead = f"{code(found.name)} has no container {listed(named, 'or')}. " if named and not chosen else ""
    question = f"{lead}Which container of {code(found.name)}: {listed(found.containers, 'or')}?"
    return replace(located, gap=Gap(argument="container", question=question, choices=found.containers))


def _containers(text: str, found: Found) -> list[str]:
    main = main_container(found.name, found.containers, found.default_container)
    said = {*parts(text)} - {"the", "container", *EVERYWHERE}
    if exact := [name for name in found.containers if squashed(name) == squashed(text)]:
        return exact
    if text.isdecimal():  # as a JSON patch counts them
        return found.containers[int(text[:3]) :][:1]
    if said == {"sidecar"}:
        return [name for name in found.containers if main and name != main]
    images = found.images or found.containers
    fitting = [
        name
        for name, image in zip(found.containers, images, strict=False)
        if said - {"sidecar"} <= {*parts(name), *parts(image), squashed(name)}
    ]
    return fitting or ([main] if main and said <= {"main", "app", "application", *parts(found.name)} else [])
