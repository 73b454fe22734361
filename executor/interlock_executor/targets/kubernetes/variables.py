"""What a container is configured with, and where each value comes from. No I/O, and no Secret's data."""

from collections.abc import Iterator, Mapping
from posixpath import join, normpath

from interlock_contracts.actions.configuration import LONGEST_VALUE, Setting
from interlock_executor.domain.redaction import why_hidden
from interlock_executor.targets.kubernetes.kinds import Object

Data = Mapping[str, Mapping[str, str]]  # by ConfigMap; one that could not be read is left out


def why_kept_back(value: str | None, *names: str) -> str | None:
    """The filter of named values, under each name that the value goes by."""
    if value and len(value) > LONGEST_VALUE:
        return "its value is too long"
    return next(filter(None, (why_hidden(name, value) for name in names)), None)


def setting(key: str, value: str | None, **fields: object) -> Setting:
    """The only way in for a value, so that none gets past the filter."""
    hidden = why_kept_back(value, key, str(fields.get("config_key", key)))
    return Setting.model_validate({"key": key, "value": None if hidden else value, "hidden": hidden} | fields)


def config_maps_of(pod: Object) -> set[str]:
    """The names of those that a pod's spec refers to."""
    references = [source for volume in pod.get("volumes", []) for source in _sources(volume)]
    for container in pod["containers"] + pod.get("initContainers", []):
        references += [each.get("configMapRef") for each in container.get("envFrom", [])]
        references += [each.get("valueFrom", {}).get("configMapKeyRef") for each in container.get("env", [])]
    return {reference["name"] for reference in references if reference}


def settings_of(pod: Object, container: Object, data: Data) -> list[Setting]:
    found = [*variables_of(container, data).values(), *_files(pod, container, data)]
    return [each.model_copy(update={"container": container["name"]}) for each in found]


def variables_of(container: Object, data: Data) -> dict[str, Setting]:
    """As the kubelet has it: a later source overrides an earlier one, and `env` overrides them all."""
    variables = inherited(container, data)
    for entry in container.get("env", []):
        own = _own(entry, data)
        is_skipped = not (own.value is not None or own.hidden or own.required)  # an optional key, absent
        if not (is_skipped and own.key in variables):
            variables[own.key] = own
    return variables


def inherited(container: Object, data: Data) -> dict[str, Setting]:
    """The variables that `envFrom` gives."""
    variables: dict[str, Setting] = {}
    for source in container.get("envFrom", []):
        prefix, name = source.get("prefix", ""), source.get("configMapRef", {}).get("name")
        for key, value in data.get(name, {}).items():
            variables[prefix + key] = setting(prefix + key, value, config_map=name, config_key=key)
        for key, each in variables.items():
            if rivals := unread_sources({"envFrom": [source]}, data, key):
                variables[key] = each.model_copy(update={"unread": each.unread + rivals})
    return variables


def unread_sources(container: Object, data: Data, variable: str | None = None) -> list[str]:
    """The Secrets and unreadable ConfigMaps of `envFrom`; with a `variable`, those that could give it."""
    return [
        f"{kind}/{source[field]['name']}"
        for source in container.get("envFrom", [])
        for field, kind in (("secretRef", "Secret"), ("configMapRef", "ConfigMap"))
        if field in source
        and (kind == "Secret" or source[field]["name"] not in data)
        and (variable is None or variable.startswith(source.get("prefix", "")))
    ]


def _own(entry: Object, data: Data) -> Setting:
    name, source = entry["name"], entry.get("valueFrom")
    if not source:
        return setting(name, entry.get("value", ""))
    if not (reference := source.get("configMapKeyRef")):
        origin = "a Secret" if "secretKeyRef" in source else "the pod itself"
        return Setting(key=name, hidden=f"its value comes from {origin}")
    if reference["name"] not in data:
        return Setting(key=name, hidden="its value comes from a ConfigMap that Interlock may not read")
    return setting(
        name,
        data[reference["name"]].get(reference["key"]),
        config_map=reference["name"],
        config_key=reference["key"],
        required=not reference.get("optional"),
    )


def _sources(volume: Object) -> list[Object]:
    parts = [volume, *(volume.get("projected", {}).get("sources") or [])]
    return [part["configMap"] for part in parts if "configMap" in part]


def _files(pod: Object, container: Object, data: Data) -> Iterator[Setting]:
    volumes = {volume["name"]: volume for volume in pod.get("volumes", [])}
    for mount in container.get("volumeMounts", []):
        # The kubelet never updates what is mounted by `subPath`.
        is_whole = not (mount.get("subPath") or mount.get("subPathExpr"))
        below = f"{mount['subPath']}/" if mount.get("subPath") else ""
        for source in _sources(volumes.get(mount["name"], {})):  # A StatefulSet's claim is no volume.
            values = data.get(source["name"], {})
            for item in source.get("items") or ({"key": key, "path": key} for key in values):
                if item["key"] in values and (path := f"{item['path']}/").startswith(below):
                    yield setting(
                        item["key"],
                        values[item["key"]],
                        config_map=source["name"],
                        config_key=item["key"],
                        required=bool(source.get("items")) and not source.get("optional"),
                        file=normpath(join(mount["mountPath"], path.removeprefix(below))),
                        refreshed=is_whole and container in pod["containers"],
                    )
