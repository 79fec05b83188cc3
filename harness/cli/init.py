"""The command that writes a first suite."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.cli.shared import say
from harness.plugin import registry

app = typer.Typer()


@app.command()
def init(
    file: Annotated[Path, Argument(help="A table with a row for each event.")],
    encoding: Annotated[str, Option(help="The file's.")] = "utf-8",
) -> None:
    """Print a first suite for a data file."""
    say(list(registry.current().load("command", "init")(file, encoding)))
