"""Sources of alerts, and the configured rules that turn an alert into a write."""

from fnmatch import fnmatchcase
from typing import Self

from pydantic import Field, model_validator

from interlock_contracts.catalogue import askable_writes
from interlock_contracts.messages import ActionRequest
from interlock_contracts.placeholders import fill
from interlock_contracts.values import JsonObject
from interlock_executor.common.sections import Section, Some
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.requests import write_arguments
from interlock_executor.sources.source import Alert, Source


class AlertRule(Section):
    name: str = Field(pattern=r"^[\w.-]{1,60}$")
    labels: dict[str, str] = Field(min_length=1)  # each must match its glob
    action: str
    args: JsonObject  # "{label}" stands for that label's value
    teams: Some[str] = []  # as whose request the policy sees it

    @model_validator(mode="after")
    def _fits_the_catalogue(self) -> Self:
        writes = askable_writes()
        if self.action not in writes:
            raise ValueError(f"there is no write {self.action!r}; choose from {', '.join(writes)}")
        fields = writes[self.action].arguments.model_fields
        required = {name for name, field in fields.items() if field.is_required()}
        if not required <= self.args.keys() <= fields.keys():
            raise ValueError(
                f"{self.action} needs {', '.join(sorted(required))}, and takes only {', '.join(fields)}"
            )
        return self

    def matches(self, alert: Alert) -> bool:
        return all(
            name in alert.labels and fnmatchcase(alert.labels[name], glob)
            for name, glob in self.labels.items()
        )

    def request(self, alert: Alert) -> ActionRequest:
        def label(name: str) -> str:
            if not (value := alert.labels.get(name)):
                raise Invalid(f"The alert has no label {name!r}.")
            return value

        request = ActionRequest(name=self.action, args=fill(self.args, label))
        write_arguments(request)
        return request


class AlertSource(Source):
    identity: str | None = None  # whom its alerts are from
    rules: list[AlertRule] = []  # the first that matches an alert counts
