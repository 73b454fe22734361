"""Writes to an application's settings: a container's variables, and a ConfigMap's values."""

from collections.abc import Iterator, Mapping

from interlock_contracts.actions.configuration import SET_CONFIG, SET_ENV, SetConfig, SetEnv, Setting
from interlock_contracts.markdown import code, joined, listed
from interlock_contracts.values import JsonObject
from interlock_executor.common.text import shorten
from interlock_executor.domain.assessment import Assessment, Change, Facts
from interlock_executor.domain.errors import Refused
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.domain.redaction import REDACTED
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.config_maps import USER_KINDS, Usage, data_for, usage_of
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.variables import (
    Data,
    inherited,
    unread_sources,
    variables_of,
    why_kept_back,
)
from interlock_executor.targets.kubernetes.writes.base import needs, title
from interlock_executor.targets.kubernetes.writes.containers import (
    ContainerHandler,
    container_path,
    in_container,
    pick_container,
    whose,
)
from interlock_executor.targets.kubernetes.writes.patching import Edit, PatchHandler, request

Values = Mapping[str, str | None]

_IN_SUMMARY = 80  # characters of a value; the preview's changes have all of it


def _comparable(section: str, values: Values) -> JsonObject:
    """A basis is stored and quoted in errors, and somebody may have put a credential there meanwhile."""
    return {
        f"{section}.{name}": REDACTED if why_kept_back(value, name) else value
        for name, value in values.items()
    }


def _refuse_if(name: str, reason: str | None) -> None:
    if reason:
        raise Refused(f"{code(name)} is neither shown nor set, since {reason}. A person must change it.")


def _phrases(old: Values, new: Values) -> str:
    def brief(value: str) -> str:
        return code(shorten(value, _IN_SUMMARY)) if value else "an empty value"

    def phrase(name: str, before: str | None, after: str | None) -> str:
        if after is None:
            return f"remove {code(name)}"
        if before is None:
            return f"add {code(name)} with {brief(after)}"
        return f"change {code(name)} from {brief(before)} to {brief(after)}"

    return joined([phrase(name, old[name], value) for name, value in new.items()])


def _kept_in(source: Setting) -> str:
    return f"the key {code(source.config_key)} of the ConfigMap {code(source.config_map)}"


class SetVariables(ContainerHandler[SetEnv]):
    write = SET_ENV
    aspect = "env"
    permissions = ContainerHandler.permissions + needs("get", "ConfigMap")

    def _own(self, args: SetEnv, workload: Object) -> dict[str, str | None]:
        entries = {each["name"]: each for each in pick_container(workload, args.container).get("env", [])}
        values = {name: REDACTED if "valueFrom" in e else e.get("value", "") for name, e in entries.items()}
        return {name: values.get(name) for name in args.variables}

    def values(self, args: SetEnv, obj: Object) -> JsonObject:
        return _comparable("env", self._own(args, obj))

    async def edit(self, cluster: Cluster, args: SetEnv, obj: Object) -> Edit:
        container, data = pick_container(obj, args.container), await data_for(cluster, obj)
        old, new = self._own(args, obj), args.variables
        for name, value in new.items():
            _check_variable(name, value, container, data)
        # A patch that lists them in another order would move them, and `$(NAME)` sees only earlier ones.
        present = [each["name"] for each in container.get("env", []) if each["name"] in new]
        entries = [
            {"name": name, **({"$patch": "delete"} if new[name] is None else {"value": new[name]})}
            for name in [*(name for name in new if name not in present), *present]
        ]
        edit = Edit(
            summary=f"For {whose(obj, args)}, {_phrases(old, new)}.",
            patch=in_container(args, {"env": entries}),
            changes=[
                Change(path=container_path(args, f"env[{name}]"), before=old[name], after=value)
                for name, value in new.items()
            ],
            after=_comparable("env", new),
            warnings=list(_variable_warnings(old, new, container, data)),
            undo=request(self.write, args, variables=old),
        )
        return await self.rolling(cluster, obj, edit)


def _check_variable(name: str, value: str | None, container: Object, data: Data) -> None:
    now = variables_of(container, data).get(name)
    own = [entry for entry in container.get("env", []) if entry["name"] == name]
    _refuse_if(name, (now and now.hidden) or why_kept_back(value, name))
    if len(own) > 1:
        raise Refused(f"The container lists {code(name)} twice. Remove one from its manifest first.")
    # A variable of its own may override `envFrom`, as with kubectl. One in place of `valueFrom` has no undo.
    if now and now.config_map and (own or value is None):
        raise Refused(
            f"{code(name)} comes from {_kept_in(now)}. Change it there, with {code(SET_CONFIG.name)}."
        )
    if value is None and not own and (sources := unread_sources(container, data, name)):
        raise Refused(
            f"The container has no {code(name)} of its own. It may come from {listed(sources, 'or')}, which "
            "Interlock does not read. A person must look there."
        )


def _variable_warnings(old: Values, new: Values, container: Object, data: Data) -> Iterator[str]:
    beneath = inherited(container, data)
    texts = [e.get("value", "") for e in container.get("env", [])]
    texts += container.get("command", []) + container.get("args", [])
    for name, value in new.items():
        source, unread = beneath.get(name), unread_sources(container, data, name)
        if value is None and source:
            yield f"{code(name)} then comes from {_kept_in(source)}."
        elif value is None and any(f"$({name})" in text for text in texts):
            yield f"Another variable or the command refers to {code(name)}, and is left with no value for it."
        elif old[name] is None and source:
            yield f"This overrides {_kept_in(source)}, whose later changes will not reach this container."
        elif old[name] is None and unread:
            yield f"If {listed(unread, 'or')} also gives {code(name)}, this overrides that."


class SetValues(PatchHandler[SetConfig]):
    write = SET_CONFIG
    aspect = "data"
    permissions = needs("get patch", "ConfigMap") + needs("list", *USER_KINDS)

    async def resolve(self, args: SetConfig) -> SetConfig:
        cluster, _ = await self.clusters.locate(args.cluster, ["ConfigMap"], args.namespace, args.name)
        return args.model_copy(update={"cluster": cluster.name})

    async def fetch(self, cluster: Cluster, args: SetConfig) -> Object:
        return await cluster.get("ConfigMap", args.namespace, args.name)

    def _stored(self, args: SetConfig, config_map: Object) -> dict[str, str | None]:
        return {key: config_map.get("data", {}).get(key) for key in args.values}

    def values(self, args: SetConfig, obj: Object) -> JsonObject:
        return _comparable("data", self._stored(args, obj))

    async def assess(self, args: SetConfig) -> Assessment:
        # An approval covers the workloads that its preview named.
        found = await super().assess(args)
        return found.model_copy(update={"basis": found.basis | {"users": found.facts.get("configured")}})

    async def edit(self, cluster: Cluster, args: SetConfig, obj: Object) -> Edit:
        if obj.get("immutable"):
            raise Refused(
                f"{title(obj)} is immutable, so its values cannot change. Make a ConfigMap with a new name, "
                "and deploy its workloads with that."
            )
        usage, old, new = await usage_of(cluster, obj), self._stored(args, obj), args.values
        for values in old, new:
            by_other_names = usage.hidden({key: value for key, value in values.items() if value is not None})
            for key, value in values.items():
                _refuse_if(key, why_kept_back(value, key) or by_other_names.get(key))
                _refuse_if(key, "its value is binary" if key in obj.get("binaryData", {}) else None)
        return Edit(
            summary=f"In {title(obj)}, {_phrases(old, new)}.",
            patch={"data": new},
            changes=[Change(path=f"data[{key}]", before=old[key], after=value) for key, value in new.items()],
            after=_comparable("data", new),
            warnings=list(_config_warnings(usage, new)),
            facts=Facts(configured=sorted(each["metadata"]["name"] for each in usage.workloads)),
            undo=request(self.write, args, values=old),
        )

    async def settled(self, cluster: Cluster, action: Approved[SetConfig], obj: Object) -> Health:
        return Health(state="healthy", detail="The ConfigMap has the new values.")


def _config_warnings(usage: Usage, new: Values) -> Iterator[str]:
    by_effect: dict[str, list[str]] = {}
    for user in usage.users(new):
        by_effect.setdefault(user.effect, []).append(user.name)
    for effect, names in by_effect.items():
        yield f"{'Each of ' * (len(names) > 1)}{listed(names)} uses this ConfigMap, and {effect}."
    for workload in usage.workloads:
        name = code(workload["metadata"]["name"])
        uses = usage.settings(workload, dict.fromkeys(new, ""))
        if lost := [each.config_key for each in uses if each.required and new[str(each.config_key)] is None]:
            yield f"No new pod of {name} can start without {listed(lost)}."
        if rivals := [source for each in uses for source in each.unread if source.startswith("Secret/")]:
            yield f"{name} also takes variables from {listed(rivals)}. One of the same name there would win."
    if usage.unseen:
        yield f"The account may not list the kind {listed(usage.unseen)}, so there may be other users."
    elif not usage.workloads:
        yield "No workload or CronJob refers to this ConfigMap. A program may still read it through the API."
