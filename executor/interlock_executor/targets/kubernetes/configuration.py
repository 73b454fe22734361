"""`k8s.config`: a workload's variables and mounted keys, or a ConfigMap's values and its users."""

from typing import Any

from interlock_contracts.actions.configuration import CONFIG, Config, Setting, ShowConfig
from interlock_executor.domain.reader import Reader, nothing_to_withhold
from interlock_executor.targets.kubernetes import argo
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.config_maps import USER_KINDS, data_for, usage_of
from interlock_executor.targets.kubernetes.kinds import Object, containers_of, main_of, pod_template
from interlock_executor.targets.kubernetes.locate import locate
from interlock_executor.targets.kubernetes.setting_names import best_matches
from interlock_executor.targets.kubernetes.variables import setting, settings_of, unread_sources
from interlock_executor.targets.kubernetes.withholding import named_place
from interlock_executor.targets.kubernetes.writes.containers import pick_container

SETTINGS_SHOWN = 200
CHARACTERS_SHOWN = 50_000  # of all values together
OTHERS_SHOWN = 50


async def show_config(clusters: Clusters, args: ShowConfig) -> Config:
    tiers = [[args.kind]] if args.kind else [[*USER_KINDS], ["ConfigMap"]]
    index, entry = await locate(clusters.indexes.among(args.cluster), tiers, args.namespace, args.name)
    cluster, obj = index.cluster, await index.cluster.get(entry.kind, args.namespace, args.name)
    if entry.kind == "ConfigMap":
        settings, fields = await _of_config_map(cluster, obj)
    else:
        settings, fields = await _of_workload(cluster, await argo.completed(cluster, obj), args.container)
    if args.setting:
        names = {each.key for each in settings}
        fit, matching = best_matches(args.setting, names)
        fields |= {"fit": fit, "others": sorted(names - matching)[:OTHERS_SHOWN]}
        settings = [each for each in settings if each.key in matching]
    shown = _bounded(settings)
    return Config(
        cluster=cluster.name,
        kind=entry.kind,
        namespace=args.namespace,
        name=args.name,
        settings=shown,
        total=len(settings),
        cut=shown != settings,
        **fields,
    )


async def _of_workload(
    cluster: Cluster, workload: Object, container: str | None
) -> tuple[list[Setting], dict[str, Any]]:
    containers = [pick_container(workload, container)] if container else containers_of(workload)
    pod, data = pod_template(workload)["spec"], await data_for(cluster, workload)
    return [found for each in containers for found in settings_of(pod, each, data)], {
        "containers": [each["name"] for each in containers_of(workload)],
        "main_container": main_of(workload),
        "unread": sorted({source for each in containers for source in unread_sources(each, data)}),
    }


async def _of_config_map(cluster: Cluster, config_map: Object) -> tuple[list[Setting], dict[str, Any]]:
    usage, values = await usage_of(cluster, config_map), config_map.get("data", {})
    hidden = usage.hidden(values) | dict.fromkeys(config_map.get("binaryData", {}), "its value is binary")
    settings = [
        Setting(key=key, hidden=hidden[key]) if key in hidden else setting(key, values[key])
        for key in [*values, *config_map.get("binaryData", {})]
    ]
    immutable = config_map.get("immutable", False)
    return settings, {"users": usage.users(values), "unread": usage.unseen, "immutable": immutable}


def _bounded(settings: list[Setting]) -> list[Setting]:
    """A value is shown whole or not at all, so that nobody takes a part for it."""
    shown, room = [], CHARACTERS_SHOWN
    for each in settings[:SETTINGS_SHOWN]:
        if len(each.value or "") > room:
            each = each.model_copy(update={"value": None, "hidden": "there is no room: ask for it by name"})
        room -= len(each.value or "")
        shown.append(each)
    return shown


READER = Reader(CONFIG, show_config, touches=named_place, withhold=nothing_to_withhold)
