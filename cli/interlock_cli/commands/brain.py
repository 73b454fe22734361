"""Run the brain, draw it, or get its model. Each command imports the brain itself, which takes seconds."""

import os
from pathlib import Path
from typing import Annotated

import typer

from interlock_cli.output import fail

app = typer.Typer()


@app.command(rich_help_panel="Processes")
def brain() -> None:
    """Run a brain. It reads INTERLOCK_AMQP_URL, INTERLOCK_ENGINE, INTERLOCK_LLM_* and its other settings."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads: a brain is one core's work
    import uvloop
    from pydantic import ValidationError

    from interlock_brain.process import serve
    from interlock_brain.settings import Settings
    from interlock_brain.understanding.base_model import NoBaseModel

    try:
        settings = Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        names = [f"INTERLOCK_{name}: ".upper() for name in problem["loc"]]
        fail("".join([*names, problem["msg"].removeprefix("Value error, ")]))
    try:
        uvloop.run(serve(settings))
    except NoBaseModel as error:
        fail(str(error))
    except OSError as error:
        fail(f"The brain cannot start: {error}")


@app.command("base-model", rich_help_panel="Processes")
def get_base_model(
    folder: Annotated[
        Path | None, typer.Argument(help="Copy it here, for a brain's INTERLOCK_BASE_MODEL_DIR.")
    ] = None,
) -> None:
    """Download the brain's base model (90 MB) if need be, check it, and print its folder."""
    from interlock_brain.understanding.base_model import NoBaseModel, base_model, fetch_into

    chosen = os.environ.get("INTERLOCK_BASE_MODEL_DIR")
    try:
        typer.echo(fetch_into(folder) if folder else base_model(Path(chosen) if chosen else None))
    except NoBaseModel as error:
        fail(str(error))
    except OSError as error:
        fail(f"Cannot write to {folder}: {error.strerror}.")


@app.command(rich_help_panel="Processes")
def graph() -> None:
    """Print the brain's graph as Mermaid."""
    from interlock_brain.graph import turn_graph

    typer.echo(turn_graph().get_graph(xray=True).draw_mermaid(with_styles=False))
