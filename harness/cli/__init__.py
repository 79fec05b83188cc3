"""The `harness` command. Each command imports what it needs, so that `--help` is quick."""

import importlib.metadata
import io
import logging
import sys
from typing import Annotated

import typer

from harness.base.errors import ClusterError, HarnessError, ModelError, StorageError, explain
from harness.cli import init, models, past, plugins, suites
from harness.cli.shared import BAD_INPUT, FAILED, complain, wants_traceback

app = typer.Typer(
    help="Benchmark recommender systems from YAML suites.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (suites, init, past, plugins, models):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"harness {importlib.metadata.version('recsys-harness')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("harness")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="harness")
    except Exception as error:
        if wants_traceback():
            raise
        known = isinstance(error, HarnessError)
        complain(explain(error) + ("" if known else " (HARNESS_TRACEBACK=1 shows where)"))
        in_running = isinstance(error, ModelError | StorageError | ClusterError)
        sys.exit(BAD_INPUT if known and not in_running else FAILED)
