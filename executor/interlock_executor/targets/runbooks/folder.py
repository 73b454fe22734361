"""The folder of runbooks. It is checked for changes on each use, so an edit needs no restart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.actions.runbooks import Parameter, Runbook
from interlock_contracts.environments import USUAL
from interlock_executor.common.yaml_text import BadYaml
from interlock_executor.domain.redaction import redact
from interlock_executor.targets.runbooks.parsing import parse
from interlock_executor.targets.target import Connector

log = structlog.get_logger()


@dataclass(frozen=True)
class Contents:
    runbooks: dict[str, Runbook] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)  # each as `FILE, line N: what`


def files_in(folder: Path) -> list[Path]:
    """Hidden entries are left out: a mounted ConfigMap has some, and so do editors."""
    named = (path for path in folder.iterdir() if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(path for path in named if not path.name.startswith("."))


def read(files: Iterable[Path]) -> Contents:
    """A file with a mistake gives no runbook, and does not affect the others."""
    contents, origins = Contents(), dict[str, str]()
    for path in files:
        try:
            found = parse(path.read_text("utf-8-sig"), origins)
        except BadYaml as error:
            contents.mistakes.append(f"{path}, {error}")
        except RecursionError:
            contents.mistakes.append(f"{path}, line 1: it is nested too deeply, or an alias refers to itself")
        except (OSError, UnicodeError) as error:
            contents.mistakes.append(_unreadable(path, error))
        else:
            if isinstance(found, Runbook):
                contents.runbooks[found.name], origins[found.name] = found, path.name
            else:
                contents.mistakes.extend(map(redact, found.told(str(path))))
    return contents


def _unreadable(path: Path, error: Exception) -> str:
    return f"{path} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}"


class Runbooks(Connector):
    def __init__(self, path: Path | None, aliases: Mapping[str, Sequence[str]]) -> None:
        """`aliases` are those of each environment."""
        self.path = path
        self._synonyms = [
            [word.lower() for word in (name, *words)] for name, words in (*aliases.items(), *USUAL.items())
        ]
        self._contents = Contents()
        self._seen: object = None

    @property
    def current(self) -> Contents:
        if self.path:
            try:
                self._refresh(self.path)
            except OSError as error:
                self._contents, self._seen = Contents(mistakes=[_unreadable(self.path, error)]), None
        return self._contents

    async def find(self, text: str) -> Inventory:
        """All of them, since a ticket may ask for one in any words."""
        return Inventory.model_construct(runbooks=list(self.current.runbooks.values()))

    def _refresh(self, folder: Path) -> None:
        stats = {path: path.stat() for path in files_in(folder) if path.exists()}
        version = {path: (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats.items()}
        if version == self._seen:
            return
        found = read(stats)
        runbooks = {name: self.with_aliases(runbook) for name, runbook in found.runbooks.items()}
        self._contents, self._seen = Contents(runbooks, found.mistakes), version
        log.info("runbooks read", names=list(runbooks))
        for mistake in found.mistakes:
            log.error("a runbook is not valid, so it cannot be run", mistake=mistake)

    def with_aliases(self, runbook: Runbook) -> Runbook:
        return runbook.model_copy(update={"parameters": [*map(self._with_aliases, runbook.parameters)]})

    def _with_aliases(self, parameter: Parameter) -> Parameter:
        """A word that fits two choices picks neither. A configured environment outranks the usual words."""
        fitting: dict[str, list[str]] = {}
        for choice in parameter.choices:
            own = self._synonyms_of(choice.lower())
            for word in (word for word in own if self._synonyms_of(word) is own):
                fitting.setdefault(word, []).append(choice)
        aliases = {word: choices[0] for word, choices in fitting.items() if len(choices) == 1}
        return parameter.model_copy(update={"aliases": aliases})

    def _synonyms_of(self, word: str) -> Sequence[str]:
        return next((words for words in self._synonyms if word in words), ())
