"""Checks a request against the catalogue, whoever made it."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError

from interlock_contracts.actions.base import Arguments, Read, Write
from interlock_contracts.catalogue import READS, askable_writes
from interlock_contracts.messages import ActionRequest
from interlock_contracts.validation import explain
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.redaction import redact, redact_json, why_hidden

Entry = TypeVar("Entry", Read[Any, Any], Write[Any])


def write_arguments(request: ActionRequest) -> Arguments:
    arguments = _arguments(request, "write", askable_writes())
    if request.revert_at and not askable_writes()[request.name].undo:
        raise Invalid(f"{request.name} has no undo, so it cannot have an end. Leave out `revert_at`.")
    if request.run_at and request.revert_at and request.revert_at <= request.run_at:
        raise Invalid("`revert_at` must be later than `run_at`.")
    # They are stored, shown and audited as they are.
    for name, value in arguments.named_values().items():
        if reason := why_hidden(name, value):
            raise Invalid(f"{redact(name)} is not set from a ticket: {reason}. A person must change it.")
    if redact_json(request.args) != request.args:
        raise Invalid(f"The arguments of {request.name} hold what looks like a credential. Use a pattern.")
    return arguments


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
