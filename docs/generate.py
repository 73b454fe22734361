"""Run this to rewrite the reference parts of the docs, and the chart's RBAC rules, from the code."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import typer
import yaml
from pydantic import BaseModel

from interlock_cli.main import app
from interlock_contracts.catalogue import READS, WRITES
from interlock_executor.domain.policy.model import Scope
from interlock_executor.targets import built_in
from interlock_executor.targets.kubernetes import rbac

REGISTRY = built_in.registry()
CHART_RULES = Path(__file__).parents[1] / "deploy/helm/interlock/files/rules.yaml"
MARK = "<!-- The rest of this page is written by docs/generate.py. -->"


def table(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def arguments(model: type[BaseModel]) -> str:
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    return ", ".join(f"**`{name}`**" if field.is_required() else f"`{name}`" for name, field in fields)


def summary(entry: Any) -> str:
    notes = [f"`{n}`: {f.description}" for n, f in entry.arguments.model_fields.items() if f.description]
    only = ["Only as an undo."] if getattr(entry, "undo_only", False) else []
    if getattr(entry, "opt_in", False):
        notes.append("[Opt-in](policy.md#an-upgrade-allows-nothing).")
    notes += [f"Restrictions on `{name}` bind it too." for name in entry.restricted_as]
    only += ["Only as a step of a [runbook](runbooks.md)."] if getattr(entry, "runbook_only", False) else []
    return " ".join(filter(None, [entry.summary, *only, entry.arguments.__doc__, *notes]))


def actions() -> list[str]:
    writes = [
        [f"`{w.name}`", summary(w), arguments(w.arguments), w.once, w.undo or "none"] for w in WRITES.values()
    ]
    reads = [[f"`{r.name}`", summary(r), arguments(r.arguments)] for r in READS.values()]
    return [
        "## Writes",
        "Required arguments are in bold.",
        table(["Action", "What it does", "Arguments", "Once, because", "Undo"], writes),
        "## Reads",
        table(["Action", "What it does", "Arguments"], reads),
    ]


def keys(meanings: dict[str, str]) -> str:
    return table(["Key", "Meaning"], [[f"`{key}`", text] for key, text in meanings.items()])


def policy() -> list[str]:
    sections = dict(REGISTRY.policy_model.model_fields)
    parts = ["## Reference", f"`default`: {sections.pop('default').description}"]
    shared = {name: field.description or "" for name, field in Scope.model_fields.items()}
    targets = REGISTRY.policy_model.targets.values()
    shared |= {each.key: each.description for target in targets for each in target.dimensions}
    parts += ["### Keys of every entry", Scope.__doc__ or "", keys(shared)]
    for name, field in sections.items():
        section = get_args(field.annotation)[0]
        described = {f.alias or key: f.description or "" for key, f in section.model_fields.items()}
        own = {key: text for key, text in described.items() if text != shared.get(key)}
        parts += [f"### `{name}`", section.__doc__, keys(own)]
    return parts


def chart_rules() -> str:
    rules = rbac.chart_rules(REGISTRY.policy_model(default="approve"), REGISTRY.handlers.values())
    heading = (
        "# Written by docs/generate.py: what `interlock rbac` prints for a policy that allows everything.\n"
    )
    return heading + yaml.safe_dump(rules, sort_keys=False, default_flow_style=None)


def leaves(command: Any, *words: str) -> Iterator[list[str]]:
    for name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, *words, name)
    if not hasattr(command, "commands"):
        given = [p for p in command.params if p.param_type_name == "argument"]
        usage = [p.name.upper() + "…" * (p.nargs < 0) for p in given]
        usage = [word if p.required else f"[{word}]" for p, word in zip(given, usage, strict=True)]
        options = [f"`{o}`" for p in command.params if p not in given for o in p.opts + p.secondary_opts]
        yield [f"`{' '.join([*words, *usage])}`", " ".join(command.help.split()), ", ".join(options)]


def commands() -> list[str]:
    panels = defaultdict(list)
    for name, command in typer.main.get_command(app).commands.items():
        panels[command.rich_help_panel] += leaves(command, name)
    headings = ["`interlock …`", "What it does", "Options"]
    return [part for panel, rows in panels.items() for part in (f"## {panel}", table(headings, rows))]


def pages() -> dict[Path, str]:
    """Each file as it should be."""
    written = {CHART_RULES: chart_rules()}
    for name, parts in (("actions.md", actions()), ("policy.md", policy()), ("commands.md", commands())):
        path = Path(__file__).with_name(name)
        by_hand = path.read_text("utf-8").partition(MARK)[0]
        written[path] = by_hand + "\n\n".join([MARK, *parts]) + "\n"
    return written


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
