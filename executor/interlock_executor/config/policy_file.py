"""Reads the policy file, says on which line it is wrong, and keeps the last good one in force."""

from pathlib import Path
from textwrap import indent

import structlog
import yaml

from interlock_executor.common.yaml_text import BadYaml, Mistakes, load
from interlock_executor.domain.policy.model import Policy

log = structlog.get_logger()

_BUILT_IN = """\
# In force while the configuration names no policy file.
default: approve
rules:
"""


class InvalidPolicy(ValueError):
    """One line for each mistake, as `FILE, line N: what`."""


def parse(model: type[Policy], text: str, source: str = "policy") -> Policy:
    try:
        # BaseLoader leaves each scalar a string, or `no` would be false and 17:00 the number 1020.
        data, lines = load(text, yaml.BaseLoader)
    except BadYaml as error:
        raise InvalidPolicy(f"{source}, {error}") from None
    mistakes = Mistakes(lines)
    if policy := mistakes.validate(model, data):
        names: set[str] = set()
        for section, entries in policy:
            for index, entry in enumerate(entries if isinstance(entries, list) else ()):
                if entry.name in names:
                    mistakes.add((section, index, "name"), f"another entry is named {entry.name!r}")
                names.add(entry.name)
        if not mistakes:
            return policy
    raise InvalidPolicy("\n".join(mistakes.told(source)))


class PolicyFile:
    """Checks the file for changes on each use, so an edit applies to the very next decision."""

    def __init__(self, model: type[Policy], path: Path | None) -> None:
        self.path = path
        self._model = model
        default_rules = dict.fromkeys(target.default_rules for target in model.targets.values())
        self._text = _BUILT_IN + indent("".join(default_rules), "  ")
        self._policy = parse(model, self._text)
        self._fault: str | None = None
        self._seen: tuple[int, ...] | None = None
        if path:
            self._load(path)

    @property
    def current(self) -> Policy:
        self._refresh()
        return self._policy

    @property
    def text(self) -> str:
        """The text of the policy in force."""
        self._refresh()
        return self._text

    @property
    def fault(self) -> str | None:
        """Why the current file is not in force. None if it is."""
        self._refresh()
        return self._fault

    def _load(self, path: Path) -> None:
        try:
            stat = path.stat()
            version = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            if version == self._seen:
                return
            text = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            self._seen = None
            raise InvalidPolicy(f"{path} cannot be read: {getattr(error, 'strerror', error)}") from None
        self._seen = version
        self._policy, self._text, self._fault = parse(self._model, text, str(path)), text, None

    def _refresh(self) -> None:
        if self.path is None:
            return
        before = self._policy
        try:
            self._load(self.path)
        except InvalidPolicy as error:
            if str(error) != self._fault:
                log.error("policy file is invalid, so the last good one stays in force", fault=str(error))
            self._fault = str(error)
        if self._policy is not before:
            log.info("policy reloaded", path=str(self.path))
