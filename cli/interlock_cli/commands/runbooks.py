"""`interlock runbooks`: check a team's runbooks with no executor, and list those that one has."""

from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from interlock_cli.client import connect
from interlock_cli.output import AsJson, fail, print_json
from interlock_sandbox.paths import default_dir

app = typer.Typer()
group = typer.Typer(help="Check your runbooks, and list those that can be run.", no_args_is_help=True)
app.add_typer(group, name="runbooks", rich_help_panel="Installing")

_PATHS = "Folders or files. Default: the sandbox's folder."


@group.command()
def check(
    paths: Annotated[list[Path] | None, typer.Argument(help=_PATHS, show_default=False)] = None,
) -> None:
    """Say whether runbooks are valid, and if not, on which lines."""
    from interlock_executor.targets.runbooks.folder import files_in, read

    paths = paths or [_of_the_sandbox()]
    try:
        files = [file for path in paths for file in (files_in(path) if path.is_dir() else [path])]
    except OSError as error:
        fail(f"{error.filename} cannot be read: {error.strerror}")
    if not files:
        fail(f"There is no .yaml file in {paths[0]}. Name the folder that holds your runbooks.")
    contents = read(dict.fromkeys(files))
    for name, runbook in contents.runbooks.items():
        typer.echo(f"{name} is valid: {', '.join(step.name for step in runbook.steps)}")
    if contents.mistakes:
        fail("\n".join(contents.mistakes))


def _of_the_sandbox() -> Path:
    folder = default_dir() / "runbooks.d"
    return folder if folder.exists() else Path(str(resources.files("interlock_sandbox") / "runbooks"))


@group.command("list")
def list_runbooks(as_json: AsJson = False) -> None:
    """List the executor's runbooks, with their parameters."""
    found = connect().call("POST", "/reads/runbook.list", {})
    if as_json:
        print_json(found)
        return
    for runbook in found["runbooks"]:
        typer.echo(f"{runbook['name']}: {runbook['summary']}")
        for parameter in runbook["parameters"]:
            typer.echo(f"  {parameter['name']}: {parameter['pattern'] or ', '.join(parameter['choices'])}")
    if not found["runbooks"]:
        typer.echo("There are none. Name their folder as `runbooks` in the executor's configuration.")
