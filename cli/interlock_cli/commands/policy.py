"""`interlock policy`: try a policy file with no executor, before it is in force."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interlock_cli.options import parse_arguments
from interlock_cli.output import fail
from interlock_sandbox.paths import default_dir

if TYPE_CHECKING:
    from interlock_executor.domain.policy.model import Policy

app = typer.Typer()
group = typer.Typer(help="Check a policy file, and see which of its rules decides.", no_args_is_help=True)
app.add_typer(group, name="policy", rich_help_panel="Installing")

_FILE = "The policy file. Default: the sandbox's."


def load_policy(file: Path | None) -> tuple[Path, "Policy"]:
    from importlib import resources

    from interlock_executor.config.policy_file import InvalidPolicy, PolicyFile
    from interlock_executor.targets import built_in

    if file is None:
        file = default_dir() / "policy.yaml"
        if not file.exists():  # what a sandbox would start with
            file = Path(str(resources.files("interlock_sandbox") / "policy.yaml"))
    try:
        return file, PolicyFile(built_in.registry().policy_model, file).current
    except InvalidPolicy as error:
        fail(str(error))


@group.command()
def check(file: Annotated[Path | None, typer.Argument(help=_FILE, show_default=False)] = None) -> None:
    """Say whether a policy file is valid, and if not, on which lines."""
    from interlock_executor.domain.policy.matching import unnamed_writes

    path, policy = load_policy(file)
    typer.echo(f"{path} is valid.")
    for section, value in policy:
        if value:
            shown = ", ".join(entry.name for entry in value) if isinstance(value, list) else value
            typer.echo(f"  {section}: {shown}")
    if unnamed := unnamed_writes(policy):
        typer.echo(f"Never unattended, until an `auto` rule names them: {', '.join(unnamed)}")


@group.command()
def explain(
    action: Annotated[str, typer.Argument(help="A write or a read, such as k8s.scale.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    file: Annotated[Path | None, typer.Option(help=_FILE, show_default=False)] = None,
    mode: Annotated[Literal["dry_run", "copilot", "auto"], typer.Option(case_sensitive=False)] = "auto",
    team: Annotated[list[str] | None, typer.Option(help="A team of the author. May be repeated.")] = None,
) -> None:
    """Show what the policy says of an action, and which rule decides."""
    from pydantic import ValidationError

    from interlock_contracts.catalogue import READS, WRITES
    from interlock_executor.domain.identity import Identity
    from interlock_executor.domain.mode import Mode
    from interlock_executor.domain.policy.model import closest
    from interlock_executor.domain.policy.offline import unjudged
    from interlock_executor.domain.policy.reads import ReadAccess
    from interlock_executor.domain.policy.verdict import Proposal
    from interlock_executor.domain.policy.writes import findings
    from interlock_executor.targets import built_in

    (path, policy), action = load_policy(file), action.lower()
    entry = WRITES.get(action) or READS.get(action)
    if entry is None:
        fail(f"No action is named {action!r}.{closest(action, [*WRITES, *READS])}")
    try:
        args = entry.arguments.model_validate(parse_arguments(arguments or []))
    except ValidationError as invalid:
        fail("\n".join(f"{'.'.join(map(str, e['loc'])) or action}: {e['msg']}" for e in invalid.errors()))

    authors = [Identity(name="author", teams=team or [])]
    if action in READS:
        denial = ReadAccess(policy, action, authors).denial(built_in.registry().readers[action].touches(args))
        typer.echo(f"deny, by {denial.rule}\n  {denial.reason}" if denial else "allowed: no rule denies it")
    else:
        target, given = policy.targets[action], args.model_dump(exclude_none=True)
        estimate = target.estimate(given)
        proposal = Proposal(
            action, target.resource_of(given), estimate.facts, authors, Mode(mode), datetime.now(UTC)
        )
        verdict, *outranked = findings(proposal, policy)
        typer.echo(f"{verdict.effect}, by {verdict.rule}\n  {verdict.reason}")
        for other in outranked:
            typer.echo(f"Also applies: {other.rule} ({other.effect})")
        if verdict.effect != "deny" and (unknown := unjudged(proposal, estimate, policy)):
            typer.echo(f"Could still tighten it, given the live target: {', '.join(unknown)}")
    typer.echo(f"Policy: {path}")
