"""Changing a probe that a container already has. None is added or removed, and none changes its type."""

from interlock_contracts.actions.repairs import PROBE_SETTINGS, SET_PROBE, SetProbe
from interlock_contracts.markdown import code, joined, listed
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Change
from interlock_executor.domain.errors import NotFound, Refused
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes.containers import (
    ContainerHandler,
    container_path,
    in_container,
    pick_container,
    whose,
)
from interlock_executor.targets.kubernetes.writes.patching import Edit, request

_TIMINGS = {
    "initial_delay_seconds": "initialDelaySeconds",
    "timeout_seconds": "timeoutSeconds",
    "period_seconds": "periodSeconds",
    "failure_threshold": "failureThreshold",
}
_CHECKS = {"httpGet": ("path", "port"), "tcpSocket": ("port",), "grpc": ("port",), "exec": ()}


def _asked(args: SetProbe) -> JsonObject:
    return args.model_dump(include=set(PROBE_SETTINGS), exclude_none=True)


def _check_of(probe: Object) -> str:
    return next((check for check in _CHECKS if check in probe), "")


def _settings(probe: Object) -> JsonObject:
    """By the names of the arguments. The API server leaves out a delay of 0."""
    check = _check_of(probe)
    timings = {name: probe.get(field, 0) for name, field in _TIMINGS.items()}
    return timings | {name: probe[check].get(name) for name in _CHECKS[check]} if check else {}


class AdjustProbe(ContainerHandler[SetProbe]):
    write = SET_PROBE
    aspect = "probe"

    def values(self, args: SetProbe, obj: Object) -> JsonObject:
        settings = _settings(pick_container(obj, args.container).get(f"{args.probe}Probe", {}))
        return {name: settings.get(name) for name in _asked(args)}

    async def edit(self, cluster: Cluster, args: SetProbe, obj: Object) -> Edit:
        container, field = pick_container(obj, args.container), f"{args.probe}Probe"
        if field not in container:
            has = [name.removesuffix("Probe") for name in container if name.endswith("Probe")]
            way = f"It has {listed(has)}." if has else "Add one in its manifest."
            raise NotFound(f"There is no {args.probe} probe on {whose(obj, args)}. {way}")
        asked, old, check = _asked(args), self.values(args, obj), _check_of(container[field])
        if lacking := [name for name, value in old.items() if value is None]:
            raise Refused(
                f"The {args.probe} probe of {whose(obj, args)} is of the type {code(check)}, which has no "
                f"{lacking[0]}. Change its type in the manifest."
            )
        probe: Object = {_TIMINGS[name]: value for name, value in asked.items() if name in _TIMINGS}
        if address := {name: value for name, value in asked.items() if name not in _TIMINGS}:
            probe[check] = address
        paths = {name: f"{field}.{_TIMINGS.get(name, f'{check}.{name}')}" for name in asked}
        phrases = [
            f"{name.replace('_', ' ')} from {code(old[name])} to {code(asked[name])}" for name in asked
        ]
        edit = Edit(
            summary=f"For {whose(obj, args)}, change the {args.probe} probe's {joined(phrases)}.",
            patch=in_container(args, {field: probe}),
            changes=[
                Change(path=container_path(args, paths[name]), before=old[name], after=new)
                for name, new in asked.items()
            ],
            after=asked,
            warnings=_port_warnings(container, args.port),
            undo=request(self.write, args, **old),
        )
        return await self.rolling(cluster, obj, edit)


def _port_warnings(container: Object, port: int | str | None) -> list[str]:
    ports = container.get("ports", [])
    declared = [each[key] for each in ports for key in ("containerPort", "name") if key in each]
    if port is None or port in declared:
        return []
    if isinstance(port, str):
        return [f"The container has no port named {code(port)}, so the probe cannot pass."]
    return [f"The container declares {listed(declared)}, and not {code(port)}."] if declared else []
