"""Each specialist's tools, derived from the catalogue: a read calls the executor, a write joins the plan."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import get_origin

from pydantic import Field

from interlock_brain.reading import Specialist
from interlock_contracts.actions.activity import RECENT
from interlock_contracts.actions.base import Arguments
from interlock_contracts.actions.releases import LAST_ROLLOUT
from interlock_contracts.assignments import assignments
from interlock_contracts.catalogue import READS, askable_writes


@dataclass(frozen=True)
class Tool:
    action: str
    arguments: type[Arguments]
    summary: str

    @property
    def name(self) -> str:
        """As a model calls it: OpenAI allows no dot."""
        return self.action.replace(".", "_")

    @property
    def maps(self) -> list[str]:
        """The arguments that map names to values."""
        return [n for n, field in self.arguments.model_fields.items() if get_origin(field.annotation) is dict]

    def parse(self, args: Mapping[str, object]) -> Arguments:
        """A model gives a map as a list of NAME=value, since Gemini allows no object with open properties."""
        parsed = dict(args)
        for name in self.maps:
            if isinstance(texts := args.get(name), list):
                entries = [assignments(str(text)) for text in texts]
                if all(entries):
                    parsed[name] = {key: value for each in entries for key, value in (each or {}).items()}
        return self.arguments.model_validate(parsed)


class HandBack(Arguments):
    reason: str = Field(min_length=1)


class Ask(Arguments):
    argument: str = Field(description="The argument that the answer will fill.")
    question: str = Field(min_length=1)


COMPLETE_OR_ESCALATE = Tool("CompleteOrEscalate", HandBack, "Hand the task to a person, with the reason.")
ASK_REQUESTER = Tool("AskRequester", Ask, "Ask the requester one question.")

# What a ticket can ask for, by its name in the catalogue.
ACTIONS = {
    **{
        n: Tool(n, read.arguments, read.summary)
        for n, read in READS.items()
        if not n.startswith("inventory.") and read is not LAST_ROLLOUT
    },
    **{n: Tool(n, write.arguments, write.summary) for n, write in askable_writes().items()},
}


@cache
def tools_for(agent: Specialist, intent: str) -> tuple[Tool, ...]:
    """The agent's reads, and no write but the one that was asked for: a question has none to call."""
    reads = [n for n in READS if n in ACTIONS and (n.startswith(f"{agent}.") or n == RECENT.name)]
    actions = [ACTIONS[name] for name in dict.fromkeys([intent, *reads])]
    return (*actions, ASK_REQUESTER, COMPLETE_OR_ESCALATE)
