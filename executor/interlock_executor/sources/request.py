"""The body of `POST /api/v1/tickets`, which the generic webhook shares."""

from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from interlock_contracts.messages import ActionRequest, Label
from interlock_contracts.timing import Timed
from interlock_contracts.values import MAX_PLAN, JsonObject
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.incoming import Incoming
from interlock_executor.domain.ledger.ticket import TRIAL, RawEvent
from interlock_executor.store.filters import Text

# A lone surrogate, as a paste cut in the middle of an emoji leaves, is no reason to lose a ticket.
Prose = Annotated[
    str, BeforeValidator(lambda v: v.encode(errors="replace").decode() if isinstance(v, str) else v)
]


class TypedWrite(Timed):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: Label
    args: JsonObject = {}


class TicketRequest(BaseModel):
    body: Prose | None = None
    subject: Prose | None = None
    thread: Annotated[Text, BeforeValidator(lambda v: str(v) if type(v) is int else v)] | None = None
    actions: list[TypedWrite] | None = Field(
        None, max_length=MAX_PLAN, description="Writes that need no brain."
    )
    dry_run: bool = Field(False, description="Only preview, whatever the mode.")

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_dry_run(cls, fields: object) -> object:
        # Other unknown fields are ignored, but ignoring this one would make a trial real.
        for name in fields if isinstance(fields, dict) else ():
            if name != "dry_run" and get_close_matches(name[:20].lower(), ["dry_run"], cutoff=0.75):
                raise ValueError("a field looks like `dry_run`; spell it so")
        return fields

    def incoming(
        self, source: str, author: Identity, delivery: str | None = None, raw: RawEvent | None = None
    ) -> Incoming:
        return Incoming(
            source=TRIAL if self.dry_run else source,
            author=author,
            body=self.body or "",
            subject=self.subject or "",
            requests=[ActionRequest(**dict(write)) for write in self.actions or []] or None,
            thread=self.thread or None,
            delivery=delivery,
            raw=raw,
        )
