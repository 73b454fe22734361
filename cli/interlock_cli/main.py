"""Gathers the commands."""

import gc

import typer

from interlock_cli.client import ApiError
from interlock_cli.commands import (
    administering,
    approving,
    asking,
    audit,
    brain,
    browsing,
    demo,
    dlq,
    doctor,
    dry_run,
    evaluating,
    events,
    executor,
    installing,
    mcp,
    policy,
    runbooks,
    sandbox,
    sources,
)
from interlock_cli.output import fail

app = typer.Typer(
    help="Hand platform tickets to an agent that can only ask.",
    no_args_is_help=True,
    # A traceback's locals would show tokens and connection strings.
    pretty_exceptions_enable=False,
)

for module in (  # in the order of the help
    *(demo, sandbox, asking, browsing, approving, dry_run, evaluating, installing, policy, runbooks, doctor),
    *(administering, audit, dlq, events, sources, executor, brain, mcp),
):
    app.add_typer(module.app)


def main() -> None:
    try:
        app(prog_name="interlock")
    except ApiError as error:
        fail(str(error))
    finally:
        gc.freeze()  # or Python would collect all that is loaded as it exits, which is a tenth of `ask`
