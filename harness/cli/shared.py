"""What commands have in common, apart from their options."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from harness.base.errors import printable
from harness.plugin import registry

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def given(context: typer.Context) -> dict[str, Any]:
    """A command's arguments, under the names that the Python function takes."""
    values = {name: value for name, value in context.params.items() if value is not None}
    return {"set" if name == "settings" else name: value for name, value in values.items()}


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)


def complain(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


def wants_traceback() -> bool:
    return os.environ.get("HARNESS_TRACEBACK", "0") != "0"


@contextmanager
def progress() -> Iterator[list[object]]:
    """The trackers that show a run."""
    display = registry.current().load("command", "display")()
    try:
        yield [display]
    except KeyboardInterrupt:
        display.close()
        complain("interrupted; the cells that are in the cache will not be computed again")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        display.close()
