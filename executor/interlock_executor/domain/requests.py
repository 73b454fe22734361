"""Checks a request against the catalogue, whoever made it."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError

from interlock_contracts.actions.base import Arguments, Read, Write
from interlock_contracts.catalogue import READS, WRITES, askable_writes
from interlock_contracts.messages import ActionRequest
from interlock_contracts.validation import explain
from interlock_contracts.values import JsonObject
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.redaction import redact, redact_json, why_hidden

Entry = TypeVar("Entry", Read[Any, Any], Write[Any])


class RunbookStep(ActionRequest):
    """Only the executor makes these. No message or route is parsed as one, so nobody can claim a runbook."""

    runbook: str


def write_arguments(request: ActionRequest) -> Arguments:
    is_a_step = isinstance(request, RunbookStep)
    if not is_a_step and request.name in WRITES and WRITES[request.name].runbook_only:
        raise Invalid(f"Only a runbook can start {request.name}. Ask for the runbook that has it as a step.")
    arguments = _arguments(request, "write", WRITES if is_a_step else askable_writes())
    if request.revert_at and not WRITES[request.name].undo:
        raise Invalid(f"{request.name} has no undo, so it cannot have an end. Leave out `revert_at`.")
    if request.run_at and request.revert_at and request.revert_at <= request.run_at:
        raise Invalid("`revert_at` must be later than `run_at`.")
    refuse_credentials(request.name, request.args, arguments)
    return arguments


def refuse_credentials(action: str, given: JsonObject, arguments: Arguments) -> None:
    """Arguments are stored, shown and audited as they are."""
    for name, value in arguments.named_values().items():
        if reason := why_hidden(name, value):
            raise Invalid(f"{redact(name)} is not set from a ticket: {reason}. A person must change it.")
    if redact_json(given) != given:
        raise Invalid(f"The arguments of {action} hold what looks like a credential. Use a pattern.")


def read_arguments(request: ActionRequest) -> Arguments:
    return _arguments(request, "read", READS)


def _arguments(request: ActionRequest, kind: str, known: Mapping[str, Entry]) -> Arguments:
    if request.name not in known:
        choices = get_close_matches(request.name, known) or known
        raise Invalid(f"There is no {kind} {redact(request.name)!r}. Choose from: {', '.join(choices)}.")
    try:
        arguments: Arguments = known[request.name].arguments.model_validate(request.args)
    except ValidationError as error:
        raise Invalid(redact(f"Bad arguments for {request.name}: {explain(error.errors())}.")) from None
    return arguments
