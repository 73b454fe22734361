"""Reads one runbook's YAML, and says on which line each mistake is."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, Field, ValidationError, model_validator

from interlock_contracts.actions.runbooks import RUN_RUNBOOK, RUN_TASK, Parameter, Runbook, Step
from interlock_contracts.catalogue import WRITES
from interlock_contracts.placeholders import PLACEHOLDER, fill
from interlock_contracts.values import MAX_PLAN, JsonObject
from interlock_executor.common.yaml_text import Mistakes, Place, load
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.policy.model import Section, Some, closest
from interlock_executor.domain.policy.targets import Text
from interlock_executor.domain.redaction import is_secret_name
from interlock_executor.domain.requests import refuse_credentials

_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?")


class _Loader(yaml.SafeLoader):
    """Leaves each scalar but null a string, or `on` would be true and the tag `1.10` a number."""

    yaml_implicit_resolvers = {}


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])


def _is_a_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("use lower-case letters, digits and dashes, as in unblock-partner")
    return name


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return pattern


def _may_be_a_step(name: str) -> str:
    known = [each for each, write in WRITES.items() if not write.undo_only and write is not RUN_RUNBOOK]
    if name == RUN_RUNBOOK.name:
        raise ValueError("a runbook cannot run another. Copy its steps")
    if name not in known:
        raise ValueError(f"no write is named {name!r}.{closest(name, known)}")
    return name


class _File(Section):
    """Parameters and steps are checked one by one, so that one mistake hides no other."""

    name: Annotated[str, AfterValidator(_is_a_name)]
    summary: str = ""
    examples: Some[Text] = []
    parameters: dict[str, Any] = {}
    steps: list[Any] = Field(min_length=1, max_length=MAX_PLAN)


class _Parameter(Section):
    description: str = ""
    pattern: Annotated[Text, AfterValidator(_compiles)] | None = None
    example: Text | None = None
    choices: Some[Text] = []

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if bool(self.pattern) == bool(self.choices):
            raise ValueError("give either `pattern` or `choices`")
        return self


class _Step(Section):
    name: Annotated[str, AfterValidator(_may_be_a_step)]
    args: JsonObject = {}


def parse(text: str, taken: Mapping[str, str]) -> Runbook | Mistakes:
    """`taken` has the file of each runbook that was read before. Raises BadYaml."""
    data, lines = load(text, _Loader)
    mistakes = Mistakes(lines)
    file = mistakes.validate(_File, data)
    if file and file.name in taken:
        mistakes.add(("name",), f"{taken[file.name]} already has a runbook of this name")
    declared, steps = data.get("parameters"), data.get("steps")
    parameters = {
        name: _parameter(name, given, mistakes)
        for name, given in (declared.items() if isinstance(declared, dict) else ())
    }
    checked = [
        _step(("steps", index), given, parameters, mistakes)
        for index, given in enumerate(steps if isinstance(steps, list) else ())
    ]
    if mistakes or not file:
        return mistakes
    return Runbook.model_validate(dict(file) | {"parameters": [*parameters.values()], "steps": checked})


def _parameter(name: str, given: object, mistakes: Mistakes) -> Parameter | None:
    place = ("parameters", name)
    if not PLACEHOLDER.fullmatch(f"{{{name}}}"):
        mistakes.add(place, "use letters, digits and underscores in a parameter's name")
    elif is_secret_name(str(name)):
        mistakes.add(place, "this name suggests a credential, which no ticket may give. Choose another")
    if not (fields := mistakes.validate(_Parameter, given, place)):
        return None
    parameter = Parameter(name=str(name), **dict(fields))
    if parameter.example and not parameter.accept(parameter.example):
        mistakes.add((*place, "example"), "it does not match its own pattern or choices")
    return parameter


def _step(
    place: Place, given: object, parameters: Mapping[str, Parameter | None], mistakes: Mistakes
) -> Step | None:
    if not (fields := mistakes.validate(_Step, given, place)):
        return None
    step = Step(**dict(fields))
    found = list(_misplaced(step, parameters))
    misplaced = {at[0] for at, _ in found}
    found += [(at, what) for at, what in _unfit(step, parameters) if misplaced.isdisjoint(at[:1])]
    for at, what in found:
        mistakes.add((*place, "args", *at), what)
    return step


def _parts(value: object, place: Place = ()) -> Iterator[tuple[Place, object]]:
    """The value and all that is in it, keys too."""
    yield place, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*place, key), key
            yield from _parts(item, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _parts(item, (*place, index))


def _placeholders(value: object) -> set[str]:
    return {name for _, part in _parts(value) if isinstance(part, str) for name in PLACEHOLDER.findall(part)}


def _misplaced(step: Step, parameters: Mapping[str, object]) -> Iterator[tuple[Place, str]]:
    env = step.args.get("env") if step.name == RUN_TASK.name else None
    # The kubelet puts a variable's value in place of $(NAME) in a command.
    references = [f"$({name})" for name in env if _placeholders(env[name])] if isinstance(env, dict) else []
    for at, part in _parts(step.args):
        if at and isinstance(part, dict) and [*part.values()] == [None] and part.keys() <= parameters.keys():
            yield at, f'put quotes around a parameter: "{{{next(iter(part))}}}"'
        if not isinstance(part, str):
            continue
        names = _placeholders(part)
        if at[0] == "command":
            if names & parameters.keys() or any(reference in part for reference in references):
                yield at, "a parameter cannot stand in a command. Let the program read it from `env`"
        elif at == ("env", part) and names:
            yield at, "a parameter cannot stand in the name of a task's variable"
        else:
            for name in names - parameters.keys():
                hint = closest(name, map(str, parameters)) or " Declare it under `parameters`"
                yield at, f"there is no parameter {name!r}.{hint}"


def _trials(parameters: Mapping[str, Parameter | None]) -> list[dict[str, str]]:
    """Values to try a step with: each example, and each choice in turn."""
    known = {
        p.name: p.choices or [str(p.example)] for p in parameters.values() if p and (p.choices or p.example)
    }
    first = {name: values[0] for name, values in known.items()}
    return [first, *(first | {name: value} for name, values in known.items() for value in values[1:])]


def _unfit(step: Step, parameters: Mapping[str, Parameter | None]) -> Iterator[tuple[Place, str]]:
    return chain.from_iterable(_unfit_with(step, values) for values in _trials(parameters))


def _unfit_with(step: Step, values: dict[str, str]) -> Iterator[tuple[Place, str]]:
    model = WRITES[step.name].arguments
    # With no example to try, such an argument is checked only when the runbook is run.
    untried = {name for name, value in step.args.items() if _placeholders(value) - values.keys()} - {
        "command"
    }
    args = fill(step.args, lambda name: values.get(name, f"{{{name}}}"))
    try:
        arguments = model.model_validate(args)
        if not untried:
            refuse_credentials(step.name, args, arguments)
    except Invalid as refusal:
        yield (), str(refusal)
    except ValidationError as invalid:
        for error in invalid.errors():
            if error["type"] == "extra_forbidden":
                hint = closest(str(error["loc"][0]), model.model_fields)
                yield error["loc"], f"{step.name} has no such argument.{hint}"
            elif untried.isdisjoint(error["loc"][:1]):
                yield error["loc"], error["msg"].removeprefix("Value error, ")
