"""The API server's refusals, as errors that the pipeline understands and a requester can act on."""

import re
from dataclasses import dataclass

from interlock_contracts.markdown import code
from interlock_executor.common.text import shorten
from interlock_executor.domain.errors import NotFound, Refused, TargetError, Unavailable, Uncertain
from interlock_executor.targets.kubernetes.kinds import RESOURCES, ApiResource, Object


class Forbidden(Refused):
    """The account lacks a permission, which the message names. An admission's 403 is a plain Refused."""


class Conflict(Refused):
    """409: a precondition failed, or the name is taken."""


class Invalid(Refused):
    """400 or 422: the request makes no sense for this object, or a JSON Patch `test` failed."""


class Disruptive(Refused):
    """429 to an eviction: a PodDisruptionBudget or an admission webhook does not allow it now."""


class Expired(Unavailable):
    """410: the server no longer remembers where a list or a watch had got to."""


@dataclass(frozen=True)
class Call:
    """A request, in the words of RBAC."""

    verb: str
    kind: str
    namespace: str | None = None
    name: str | None = None
    subresource: str | None = None
    discovered: ApiResource | None = None  # of a custom kind

    @property
    def resource(self) -> ApiResource:
        return self.discovered or RESOURCES[self.kind]

    @property
    def permission(self) -> str:
        resource = "/".join(filter(None, (self.resource.plural, self.subresource)))
        return f"{code(self.verb)} on {code(resource)}{self.place or ' across the cluster'}"

    @property
    def place(self) -> str:
        return f" in {code(self.namespace)}" if self.namespace else ""


def refusal(cluster: str, call: Call | None, status: int, body: Object, *, changes: bool) -> TargetError:
    """`body` is the server's Status; `changes` says whether the request could have changed anything."""
    where = f"The cluster {code(cluster)}"
    causes = (body.get("details") or {}).get("causes", [])
    message = str(body.get("message") or f"HTTP {status}")
    # A rejected value may be quoted as a whole object, env values and all.
    said = code(shorten(re.sub(r"(?s)\{.*\}", "{…}", message)))
    if status == 401:
        return Unavailable(f"{where} does not accept Interlock's credentials. An admin must renew them.")
    if status == 403 and call and f"cannot {call.verb} resource" in message:
        command = f"interlock rbac --kind {call.resource.plural}.{call.resource.group}"
        return Forbidden(
            f"Interlock's account in the cluster {code(cluster)} lacks the permission {call.permission}. "
            f"An admin can add it to the account's role{f': {code(command)}' if call.discovered else ''}."
        )
    if status == 404 and call and call.name:
        return NotFound(f"There is no {call.kind} {code(call.name)}{call.place}.")
    if status == 429 and (budgets := [c for c in causes if c.get("reason") == "DisruptionBudget"]):
        return Disruptive(f"A disruption budget forbids it: {code(shorten(budgets[0].get('message', '')))}")
    # A webhook chooses its own status code. Whichever it is, the server is up and nothing was changed.
    if re.match(r'admission webhook ".*" denied the request', message):
        later = status == 429 and call is not None and call.subresource == "eviction"
        if later or status >= 500:
            return (Disruptive if later else Refused)(f"{where} refused: {said}")
    if status == 429:
        return Unavailable(f"{where} is turning requests away: {said}. Ask again shortly.")
    if status == 410:
        return Expired(f"{where} changed too much while it was being read. Ask again.")
    if status >= 500 and changes:
        return Uncertain(f"{where} failed while it handled the change: {said}")
    if status >= 500:
        return Unavailable(f"{where} could not answer: {said}. Ask again shortly.")
    error = {400: Invalid, 404: NotFound, 409: Conflict, 422: Invalid}.get(status, Refused)
    return error(f"{where} refused: {said}")
