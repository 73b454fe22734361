"""`k8s.compare`: what runs in one place, beside what runs in another."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, get_args

from pydantic import ValidationError

from interlock_contracts.actions.kubernetes import InPlace
from interlock_contracts.actions.questions import Aspect, Compare, Comparison, Counterparts, Placed
from interlock_contracts.environments import usual_name
from interlock_contracts.markdown import code
from interlock_executor.domain.errors import NotFound
from interlock_executor.targets.kubernetes import argo
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.images import Image
from interlock_executor.targets.kubernetes.kinds import WITH_ROLLOUTS, Object, containers_of
from interlock_executor.targets.kubernetes.scope import Scope
from interlock_executor.targets.kubernetes.writes.pod_resources import amount, shown

MOST = 1000


class _Running(NamedTuple):
    side: int
    placed: Placed
    values: dict[Aspect, str]


async def compare(clusters: Clusters, args: Compare) -> Comparison:
    places = (args.left, args.right)
    scopes = [Scope(clusters, _place(clusters, text)) for text in places]
    by_name: defaultdict[str, list[_Running]] = defaultdict(list)
    for side, scope in enumerate(scopes):
        async for index, obj in scope.objects([*WITH_ROLLOUTS, "CronJob"]):
            entry = entry_of(obj)
            name = _bare(entry.name, places)
            if (not args.name or name == _bare(args.name, places)) and not index.rollout_over(entry):
                placed = Placed(
                    cluster=index.cluster.name,
                    namespace=str(entry.namespace),
                    kind=entry.kind,
                    name=entry.name,
                )
                by_name[name].append(
                    _Running(side, placed, _values(await argo.completed(index.cluster, obj)))
                )
    workloads = [each for name in sorted(by_name) for each in _counterparts(name, by_name[name], places)]
    unseen = sorted(scopes[0].unseen | scopes[1].unseen)
    return Comparison(workloads=workloads[:MOST], unseen=unseen, cut=len(workloads) > MOST)


def _place(clusters: Clusters, text: str) -> InPlace:
    if Scope(clusters, InPlace()).environment_called(text):
        return InPlace(environment=text)
    if text in clusters.indexes:
        return InPlace(cluster=text)
    cluster, _, namespace = text.rpartition("/")
    try:
        return InPlace(cluster=cluster or None, namespace=namespace)
    except ValidationError:
        raise NotFound(f"There is no environment, cluster or namespace {code(text)}.") from None


def _bare(name: str, places: tuple[str, str]) -> str:
    """`web-staging` and `prod-web` are the same application."""
    words = name.split("-")
    ends = {0, len(words) - 1}
    kept = (w for at, w in enumerate(words) if at not in ends or not (w in places or usual_name(w)))
    return "-".join(kept) or name


def _counterparts(name: str, found: list[_Running], places: tuple[str, str]) -> Iterator[Counterparts]:
    """Namesakes within one place are different applications, and pair by their namespaces."""
    homes = {(each.side, _bare(each.placed.namespace, places)) for each in found}
    has_namesakes = len(homes) > len({side for side, _ in homes})
    groups: defaultdict[str, list[_Running]] = defaultdict(list)
    for each in found:
        groups[f"{_bare(each.placed.namespace, places)}/{name}" if has_namesakes else name].append(each)
    for title, group in groups.items():
        left, right = ([each for each in group if each.side == side] for side in (0, 1))
        yield Counterparts(
            name=title,
            left=[each.placed for each in left],
            right=[each.placed for each in right],
            values={
                aspect: (_distinct(left, aspect), _distinct(right, aspect)) for aspect in get_args(Aspect)
            },
        )


def _distinct(side: list[_Running], aspect: Aspect) -> str:
    return " / ".join(sorted({each.values[aspect] for each in side}))


def _values(workload: Object) -> dict[Aspect, str]:
    containers = sorted(containers_of(workload), key=lambda container: container["name"])

    def sizes(bound: str, resource: str) -> str:
        given = (each.get("resources", {}).get(bound, {}).get(resource) for each in containers)
        return ", ".join(shown(resource, amount(size)) if size else "none" for size in given)

    return {
        "image": ", ".join(sorted(_build(Image.parse(each.get("image", ""))) for each in containers)),
        "replicas": str(workload["spec"].get("replicas", "none")),
        "memory limit": sizes("limits", "memory"),
        "memory request": sizes("requests", "memory"),
        "CPU limit": sizes("limits", "cpu"),
        "CPU request": sizes("requests", "cpu"),
    }


def _build(image: Image) -> str:
    """Without its registry, since each environment may pull from its own."""
    digest = image.digest and image.digest[:19]
    return str(
        Image(image.repository.rpartition("/")[2], image.tag or (None if digest else "latest"), digest)
    )
