"""Loads the YAML of the configuration, the policy and runbooks. Errors quote no line: it may be secret."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from interlock_executor.domain.policy.model import UnknownKey

Place = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)


class BadYaml(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


class Mistakes:
    """What is wrong in one file. `lines` is what `load` gives."""

    def __init__(self, lines: dict[Place, int]) -> None:
        self._lines = lines
        self._found: set[tuple[int, str]] = set()

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, place: Place, message: str) -> None:
        nearest = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in self._lines)
        key = next((f"{part}: " for part in reversed(place) if isinstance(part, str)), "")
        self._found.add((self._lines[nearest], key + message))

    def validate(self, model: type[M], data: object, place: Place = ()) -> M | None:
        try:
            return model.model_validate(data)
        except ValidationError as invalid:
            for detail in invalid.errors():
                cause = detail.get("ctx", {}).get("error")
                key = (cause.key,) if isinstance(cause, UnknownKey) else ()
                is_shape = detail["type"] == "model_type"
                message = "expected keys and values" if is_shape else str(cause or detail["msg"])
                self.add((*place, *detail["loc"], *key), message)
            return None

    def told(self, source: str) -> list[str]:
        return [f"{source}, line {line}: {what}" for line, what in sorted(self._found)]


def load(
    text: str, loader: type[yaml.BaseLoader | yaml.SafeLoader]
) -> tuple[dict[str, Any], dict[Place, int]]:
    """The sections that hold anything, and the line of each key and item."""
    text = text.replace("\xa0", " ")  # A no-break space, pasted from a web page, would become part of a name.
    try:
        root, data = yaml.compose(text, loader), yaml.load(text, loader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        quotes_a_value = re.search(r"undefined alias|for the tag", str(error.problem))
        problem = (
            "put quotes around a value that starts with * or !"
            if quotes_a_value
            else f"{error.problem}{begun}"
        )
        raise BadYaml(line, problem) from None
    except yaml.reader.ReaderError as error:
        raise BadYaml(text.count("\n", 0, error.position) + 1, error.reason) from None
    if not isinstance(data, dict):
        raise BadYaml(1, "expected keys and values")
    lines: dict[Place, int] = {(): 1}
    for place, line in _places(root, ()):
        if place in lines:  # PyYAML would silently keep the second value.
            raise BadYaml(line, f"{place[-1]}: already given on line {lines[place]}")
        lines[place] = line
    return {str(name): section for name, section in data.items() if section not in (None, "")}, lines


def _places(node: yaml.Node | None, place: Place) -> Iterator[tuple[Place, int]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield (*place, key.value), key.start_mark.line + 1
            yield from _places(value, (*place, key.value))
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield (*place, index), item.start_mark.line + 1
            yield from _places(item, (*place, index))
