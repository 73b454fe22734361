"""Reads a pod's ConfigMaps, and finds the workloads that use one."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from interlock_contracts.actions.configuration import ConfigUser, Setting
from interlock_executor.targets.kubernetes import argo
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.kinds import WITH_ROLLOUTS, Object, pod_template, template_source
from interlock_executor.targets.kubernetes.variables import Data, config_maps_of, settings_of

USER_KINDS = (*WITH_ROLLOUTS, "CronJob")
_RELOADER = "reloader.stakater.com"


async def data_for(cluster: Cluster, workload: Object) -> Data:
    """A ConfigMap that does not exist gives no values."""
    data = {}
    for name in sorted(config_maps_of(pod_template(workload)["spec"])):
        with suppress(Forbidden):
            found = await cluster.get_or_none("ConfigMap", workload["metadata"]["namespace"], name)
            data[name] = (found or {}).get("data", {})
    return data


@dataclass(frozen=True)
class Usage:
    """A ConfigMap, and the workloads and CronJobs whose pods refer to it."""

    config_map: Object
    workloads: list[Object]
    unseen: list[str]  # kinds that the account may not list

    def settings(self, workload: Object, values: Mapping[str, str]) -> list[Setting]:
        """What the workload's containers would make of these values of the ConfigMap."""
        name, pod = self.config_map["metadata"]["name"], pod_template(workload)["spec"]
        return [
            each
            for container in pod["containers"] + pod.get("initContainers", [])
            for each in settings_of(pod, container, {name: values})
            if each.config_map == name and each.config_key in values
        ]

    def hidden(self, values: Mapping[str, str]) -> dict[str | None, str]:
        """Why, for each key that is a credential by a name that some pod gives it."""
        uses = (each for workload in self.workloads for each in self.settings(workload, values))
        return {each.config_key: each.hidden for each in uses if each.hidden}

    def users(self, keys: Collection[str]) -> list[ConfigUser]:
        """Each workload, with when a change to these keys reaches it."""
        return [self._user(each, self.settings(each, dict.fromkeys(keys, ""))) for each in self.workloads]

    def _user(self, workload: Object, settings: list[Setting]) -> ConfigUser:
        needs_restart = False
        if _is_reloaded(workload, self.config_map):
            effect = "is restarted by Reloader, if that is running"
        elif not settings:
            effect = "is not affected: it reads other keys, or has a value of its own"
        elif workload["kind"] == "CronJob":
            effect = "gets a new value at its next run"
        elif all(each.refreshed for each in settings):
            effect = "gets a new file in a minute or two, and needs a restart only if it does not reread it"
        else:
            effect, needs_restart = "needs a restart to get a new value", True
        name = workload["metadata"]["name"]
        return ConfigUser(kind=workload["kind"], name=name, needs_restart=needs_restart, effect=effect)


async def usage_of(cluster: Cluster, config_map: Object) -> Usage:
    metadata, usage = config_map["metadata"], Usage(config_map, [], [])
    for kind in USER_KINDS:
        try:
            async for each in cluster.each(kind, metadata["namespace"]):
                workload = await argo.completed(cluster, each)
                if metadata["name"] in config_maps_of(pod_template(workload)["spec"]):
                    usage.workloads.append(workload)
        except Forbidden:
            usage.unseen.append(kind)
    # A Deployment behind a `workloadRef` runs no pods: its Rollout is the user.
    lent = {("Deployment", template_source(each)) for each in usage.workloads}
    usage.workloads[:] = [w for w in usage.workloads if (w["kind"], w["metadata"]["name"]) not in lent]
    return usage


def _is_reloaded(workload: Object, config_map: Object) -> bool:
    asks, own = (each["metadata"].get("annotations", {}) for each in (workload, config_map))
    named = [name.strip() for name in asks.get(f"configmap.{_RELOADER}/reload", "").split(",")]
    return own.get(f"{_RELOADER}/ignore") != "true" and (
        "true" in (asks.get(f"{_RELOADER}/auto"), asks.get(f"configmap.{_RELOADER}/auto"))
        or asks.get(f"{_RELOADER}/search") == own.get(f"{_RELOADER}/match") == "true"
        or config_map["metadata"]["name"] in named
    )
