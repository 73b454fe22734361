"""Which namespaces and Redis instances make up each environment: as configured, or as their names say."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from interlock_contracts.actions.inventory import Environment, Place
from interlock_contracts.environments import USUAL, usual_in, usual_name
from interlock_executor.common.sections import Section, Some

MOST_PLACES = 100  # that are listed for one environment

Layout = Mapping[str, frozenset[str]]  # each cluster's live namespaces


class EnvironmentSettings(Section):
    """`clusters`, `namespaces` and `redis` take wildcards."""

    aliases: Some[str] = []
    clusters: Some[str] = []  # none means all
    namespaces: Some[str] = []
    redis: Some[str] = []


class Membership(ABC):
    aliases: dict[str, list[str]]  # by environment
    listed_when_empty: bool

    @abstractmethod
    def of_namespace(self, cluster: str, namespace: str) -> list[str]: ...

    @abstractmethod
    def of_cluster(self, cluster: str) -> list[str]:
        """The environments that have the cluster as a whole, unless a namespace says otherwise."""

    @abstractmethod
    def of_instance(self, instance: str) -> list[str]: ...


class _ByName(Membership):
    listed_when_empty = False

    def __init__(self) -> None:
        self.aliases = {name: list(words) for name, words in USUAL.items()}

    def of_namespace(self, cluster: str, namespace: str) -> list[str]:
        return _carried(namespace) or _carried(cluster)

    def of_cluster(self, cluster: str) -> list[str]:
        return _carried(cluster)

    def of_instance(self, instance: str) -> list[str]:
        return _carried(instance)


def _carried(name: str) -> list[str]:
    return [environment] if (environment := usual_in(name)) else []


class _Configured(Membership):
    listed_when_empty = True

    def __init__(self, settings: Mapping[str, EnvironmentSettings]) -> None:
        self._settings = settings
        self.aliases = _with_usual_aliases(settings)

    def of_namespace(self, cluster: str, namespace: str) -> list[str]:
        return [name for name in self._in(cluster) if _fits(self._settings[name].namespaces, namespace)]

    def of_cluster(self, cluster: str) -> list[str]:
        return [name for name in self._in(cluster) if "*" in self._settings[name].namespaces]

    def of_instance(self, instance: str) -> list[str]:
        return [name for name, each in self._settings.items() if _fits(each.redis, instance)]

    def _in(self, cluster: str) -> list[str]:
        return [name for name, each in self._settings.items() if _fits(each.clusters or ["*"], cluster)]


def _fits(patterns: Iterable[str], name: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def _with_usual_aliases(settings: Mapping[str, EnvironmentSettings]) -> dict[str, list[str]]:
    """Add the usual aliases, such as `prd` for `production`, unless two environments would share one."""
    own = {name: [word.strip().lower() for word in (name, *each.aliases)] for name, each in settings.items()}
    usual = {
        name: [word for meant in filter(None, map(usual_name, words)) for word in (meant, *USUAL[meant])]
        for name, words in own.items()
    }
    claims = Counter(word for name in settings for word in {*own[name], *usual[name]})
    return {
        name: list(dict.fromkeys([*words, *(word for word in usual[name] if claims[word] == 1)]))[1:]
        for name, words in own.items()
    }


class Survey:
    """The environments for one layout of the clusters."""

    def __init__(self, membership: Membership, layout: Layout, instances: Sequence[str]) -> None:
        self.layout = layout
        self._membership = membership
        self._known: dict[tuple[str, str | None], list[str]] = {}
        places: defaultdict[str, list[Place]] = defaultdict(list)
        for cluster, namespaces in layout.items():
            parts = self._parts_of(cluster, namespaces)
            self._known[cluster, None] = [name for name in membership.aliases if name in parts]
            for name, held in parts.items():
                places[name] += [Place(cluster=cluster, namespace=each) for each in held[:MOST_PLACES]]
        every = (
            Environment(
                name=name,
                aliases=aliases,
                places=sorted(places[name], key=lambda place: place.namespace is not None)[:MOST_PLACES],
                instances=[each for each in instances if name in membership.of_instance(each)],
            )
            for name, aliases in membership.aliases.items()
        )
        self.environments = [e for e in every if e.places or e.instances or membership.listed_when_empty]

    def _parts_of(self, cluster: str, namespaces: frozenset[str]) -> dict[str, list[str | None]]:
        """The namespaces that each environment has in this cluster, or `[None]` if it has all of it."""
        parts: defaultdict[str, list[str | None]] = defaultdict(list)
        for namespace in sorted(namespaces):
            for name in self.of(cluster, namespace):
                parts[name].append(namespace)
        for name in self._membership.of_cluster(cluster):
            if len(parts[name]) == len(namespaces):
                parts[name] = [None]
        return parts

    def of(self, cluster: str, namespace: str | None) -> list[str]:
        """With no namespace: each environment that has a part of the cluster."""
        if namespace and (cluster, namespace) not in self._known:
            self._known[cluster, namespace] = self._membership.of_namespace(cluster, namespace)
        return self._known[cluster, namespace]


class Environments:
    def __init__(self, settings: Mapping[str, EnvironmentSettings], instances: Iterable[str]) -> None:
        self._membership = _Configured(settings) if settings else _ByName()
        self.aliases = self._membership.aliases
        self._instances = list(instances)
        self._survey = Survey(self._membership, {}, self._instances)

    def survey(self, layout: Layout) -> Survey:
        """Every ticket asks, so it is worked out again only when a namespace comes or goes."""
        if layout != self._survey.layout:
            self._survey = Survey(self._membership, layout, self._instances)
        return self._survey

    def merge(self, parts: Sequence[Environment]) -> list[Environment]:
        """Each target reports its own part of an environment. This joins the parts that share a name."""
        merged = []
        for name, aliases in self._membership.aliases.items():
            if same := [part for part in parts if part.name == name]:
                places = [place for part in same for place in part.places]
                instances = [instance for part in same for instance in part.instances]
                merged.append(Environment(name=name, aliases=aliases, places=places, instances=instances))
        return merged
