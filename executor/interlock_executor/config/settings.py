"""The executor's configuration: the YAML file that INTERLOCK_CONFIG names, under INTERLOCK_* variables."""

import os
import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any, ClassVar, cast
from zoneinfo import ZoneInfo

import yaml
from pydantic import Field, SecretStr, ValidationInfo, create_model, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from interlock_executor.common.sections import Section, Some, Url
from interlock_executor.common.yaml_text import load
from interlock_executor.config.sign_in import SignInSettings
from interlock_executor.domain.identity import Identity, Role
from interlock_executor.notes.settings import NoticeSettings
from interlock_executor.sources.settings import SourcesSettings
from interlock_executor.store.retention import Retention
from interlock_executor.targets.environments import EnvironmentSettings
from interlock_executor.targets.registry import Registry


def _check_words(environments: dict[str, EnvironmentSettings]) -> None:
    meanings: dict[str, str] = {}
    for name, environment in environments.items():
        for word in (name, *environment.aliases):
            if not word.strip():
                raise ValueError("a name or an alias is empty")
            if (other := meanings.setdefault(word.strip().lower(), name)) != name:
                raise ValueError(f"`{word}` names both `{other}` and `{name}`; keep it for one of them")


def _check_targets(environment: str, section: str, listed: list[str], known: Collection[str]) -> None:
    for name in listed:
        if name not in known and not re.search(r"[*?\[]", name):
            choices = ", ".join(f"`{each}`" for each in known) or "nothing"
            raise ValueError(f"`{environment}` lists `{name}`, but `{section}` has {choices}")


class Person(Section):
    """An identity. A token or a sign-in of the same name is the same person."""

    role: Role = Role.REQUESTER  # when they write through a source
    teams: Some[str] = []
    authors: dict[str, Some[str]] = {}  # their author ids, by source


class Settings(BaseSettings):
    """The executor's own sections. `settings_model` adds those of the targets."""

    registry: ClassVar[Registry]

    model_config = SettingsConfigDict(
        env_prefix="INTERLOCK_", env_nested_delimiter="__", hide_input_in_errors=True
    )

    database_url: Url
    owner_database_url: Url | None = None  # with it, the executor migrates when it starts
    amqp_url: Url
    admin_token: SecretStr | None = Field(None, min_length=24)  # the first token, named `admin`
    host: str = "127.0.0.1"
    port: int = 8080
    public_url: str = "http://127.0.0.1:8080"
    requests_per_minute: int = Field(30_000, ge=1)  # tickets and reads by one identity, on one executor

    timezone: ZoneInfo = ZoneInfo("UTC")  # for "tonight at 2"
    environments: dict[str, EnvironmentSettings] = {}  # without any, they are taken from names
    policy: Path | None = None
    runbooks: Path | None = None  # a folder of YAML files
    people: dict[str, Person] = {}
    sources: SourcesSettings = SourcesSettings()
    notices: NoticeSettings = NoticeSettings()
    sign_in: SignInSettings = SignInSettings()
    retention: Retention = Retention()

    @field_validator("environments")
    @classmethod
    def _are_clear(
        cls, environments: dict[str, EnvironmentSettings], info: ValidationInfo
    ) -> dict[str, EnvironmentSettings]:
        _check_words(environments)
        for name, environment in environments.items():
            for section, listed in environment:
                if section in info.data:  # It is a target's section, and has no error of its own.
                    _check_targets(name, section, listed, info.data[section])
        return environments

    def target_sections(self) -> dict[str, Mapping[str, Any]]:
        return {section.key: getattr(self, section.key) for section in self.registry.sections}

    def with_teams(self, person: Identity) -> Identity:
        listed = self.people.get(person.name)
        return (
            person.model_copy(update={"teams": sorted({*person.teams, *listed.teams})}) if listed else person
        )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        path = os.environ.get("INTERLOCK_CONFIG")
        if path and not Path(path).is_file():
            raise FileNotFoundError(f"INTERLOCK_CONFIG names {path}, which is not a file.")
        in_file, _ = load(Path(path).read_text("utf-8-sig") if path else "", yaml.SafeLoader)
        return init_settings, env_settings, InitSettingsSource(settings_cls, in_file)


@cache
def settings_model(registry: Registry) -> type[Settings]:
    """`Settings`, with a section for each registered target."""
    fields: dict[str, Any] = {
        each.key: (GenericAlias(dict, (str, each.model)), {}) for each in registry.sections
    }
    keys = [*Settings.model_fields, *(each.key for each in registry.sections)]
    if taken := [key for key in fields if keys.count(key) > 1]:
        raise ValueError(f"The configuration already has the key {taken[0]!r}. Choose another.")
    # As the later base, the targets' sections are validated first. `environments` is checked against them.
    bases: Any = (Settings, create_model("Targets", **fields))
    model = cast(type[Settings], create_model("Settings", __base__=bases))
    model.registry = registry
    return model
