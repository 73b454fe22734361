"""The clusters, namespaces and environments that a question with no target covers."""

from collections import Counter

from interlock_brain.reading import Gap
from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.pack import Located, Scene
from interlock_brain.understanding.places import Place, combinations, is_only_production, places_in
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject

_MOST_SCOPES = 12


def by_namespace(frame: Frame, scene: Scene, *, cluster_wide: bool = False) -> list[Located]:
    """For a read that takes one cluster, and one namespace or all."""
    places = _places(frame, scene)
    pairs = [pair for each in combinations(places) for pair in _covered(each, scene)]
    found = [_args(scene, cluster, None if cluster_wide else namespace) for cluster, namespace in pairs]
    return _checked(found, places)


def by_cluster(frame: Frame, scene: Scene) -> list[Located]:
    """For a read that takes an environment too, so that its namespaces share one answer."""
    places, found = _places(frame, scene), []
    for each in combinations(places):
        named, pairs = {place.sort: place.names for place in each}, _covered(each, scene)
        spread = Counter(cluster for cluster, _ in pairs)
        is_whole = "namespace" not in named and len(named.get("environment", ())) == 1
        found += [
            _args(scene, cluster, None) | {"environment": min(named["environment"])}
            if is_whole and spread[cluster] > 1
            else _args(scene, cluster, namespace)
            for cluster, namespace in pairs
        ]
    return _checked(found, places)


def across_clusters(frame: Frame, scene: Scene) -> list[Located]:
    """For a read that covers every cluster at once."""
    places = _places(frame, scene)
    single = [Place(p.typed, p.sort, frozenset({name})) for p in places for name in sorted(p.names)]
    return _checked(
        [{place.sort: min(place.names) for place in each} for each in combinations(single)], places
    )


def _places(frame: Frame, scene: Scene) -> list[Place]:
    inventory = scene.inventory
    has_environments = any(environment.places for environment in inventory.environments)
    places = places_in((mark.text for mark in frame.marked(Role.PLACE)), inventory)
    places = [p for p in places if p.sort != "instance" and not is_only_production(p, has_environments)]
    if namespace := frame.given.get("namespace"):
        places.append(Place(str(namespace), "namespace", frozenset({str(namespace)})))
    return places


def _args(scene: Scene, cluster: str | None, namespace: str | None) -> JsonObject:
    given = {"cluster": cluster if len(scene.inventory.clusters) > 1 else None, "namespace": namespace}
    return {name: value for name, value in given.items() if value}


def _checked(found: list[JsonObject], places: list[Place]) -> list[Located]:
    distinct = list({str(args): args for args in found}.values())
    if unknown := [place.typed for place in places if place.sort == "unknown"]:
        lead = f"I know of no environment or namespace {listed(unknown)}"
    elif not 0 < len(distinct) <= _MOST_SCOPES:
        lead = f"{code(' '.join(place.typed for place in places))} has {len(distinct) or 'no'} namespaces"
    else:
        return [Located(args) for args in distinct]
    return [Located(gap=Gap(argument="namespace", question=f"{lead}. Which namespace do you mean?"))]


def _covered(places: list[Place], scene: Scene) -> list[tuple[str | None, str | None]]:
    inventory = scene.inventory
    named = {place.sort: place.names for place in places}
    pairs: list[tuple[str | None, str | None]] = [(cluster, None) for cluster in inventory.clusters] or [
        (None, None)
    ]
    if "environment" in named:
        inside = (e for e in inventory.environments if e.name in named["environment"])
        pairs = [(place.cluster, place.namespace) for environment in inside for place in environment.places]
    if "namespace" in named:
        live = {
            (o.cluster, o.namespace or o.name)
            for o in inventory.objects
            if o.namespace or o.kind == "Namespace"
        }
        pairs = [(at, name) for at, ns in pairs for name in sorted(named["namespace"]) if ns in (None, name)]
        pairs = [pair for pair in pairs if pair in live] or pairs
    return [(cluster, ns) for cluster, ns in pairs if cluster in named.get("cluster", {cluster})]
