"""Setting the amounts of a ResourceQuota."""

from interlock_contracts.actions.repairs import SET_QUOTA, SetQuota
from interlock_contracts.markdown import code, joined
from interlock_contracts.values import JsonObject
from interlock_executor.domain.assessment import Change
from interlock_executor.domain.handler import Approved, Health
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.writes.base import needs, title
from interlock_executor.targets.kubernetes.writes.patching import Edit, ObjectHandler, request
from interlock_executor.targets.kubernetes.writes.pod_resources import amount, comparable
from interlock_executor.targets.kubernetes.writes.verification import pending


def _hard(args: SetQuota, part: Object) -> dict[str, str | None]:
    """The amounts that are asked about, from a quota's `spec` or `status`."""
    return {resource: part.get("hard", {}).get(resource) for resource in args.hard}


def _warning(resource: str, old: str | None, new: str | None, used: str) -> str | None:
    if new is None:
        return f"The quota would no longer limit {code(resource)}."
    if old is None:
        must_declare = " A new pod that does not declare it is refused." * resource.endswith(
            ("cpu", "memory")
        )
        return f"The quota did not limit {code(resource)} before.{must_declare}"
    if amount(used) > amount(new):
        return (
            f"{code(used)} of {code(resource)} is in use. That stays, but nothing that needs more can start."
        )
    return None


class SetAmounts(ObjectHandler[SetQuota]):
    write = SET_QUOTA
    kind = "ResourceQuota"
    aspect = "quota"
    permissions = needs("get patch", "ResourceQuota")

    def values(self, args: SetQuota, obj: Object) -> JsonObject:
        return comparable(_hard(args, obj["spec"]))

    async def edit(self, cluster: Cluster, args: SetQuota, obj: Object) -> Edit:
        old, used = _hard(args, obj["spec"]), obj.get("status", {}).get("used", {})
        moves = [(resource, old[resource], new) for resource, new in args.hard.items()]
        phrases = [
            f"{code(of)} from {code(was or 'none')} to {code(new or 'none')}" for of, was, new in moves
        ]
        return Edit(
            summary=f"For {title(obj)}, change {joined(phrases)}.",
            patch={"spec": {"hard": args.hard}},
            changes=[Change(path=f"spec.hard[{of}]", before=was, after=new) for of, was, new in moves],
            after=comparable(args.hard),
            warnings=[*filter(None, (_warning(of, was, new, used.get(of, "0")) for of, was, new in moves))],
            undo=request(self.write, args, hard=old),
        )

    async def settled(self, cluster: Cluster, action: Approved[SetQuota], obj: Object) -> Health:
        # Admission goes by the status, so the next step could still be refused.
        if comparable(_hard(action.args, obj.get("status", {}))) != self.values(action.args, obj):
            return pending("Its controller has not yet seen the change.")
        return await super().settled(cluster, action, obj)
