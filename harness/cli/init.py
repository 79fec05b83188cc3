"""The command that writes a first suite."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from harness.base.errors import printable
from harness.plugin import registry

app = typer.Typer()

Text = str | None


@app.command()
def init(
    context: typer.Context,
    files: Annotated[
        list[Path], Argument(help="Your data: one file, or training, (validation,) and test.")
    ],
    user: Annotated[Text, Option(help="The column of users, or none.")] = None,
    item: Annotated[Text, Option(help="The column of items.")] = None,
    time: Annotated[
        list[str] | None, Option(help="The column of times, or none. Again for a time of day.")
    ] = None,
    session: Annotated[Text, Option(help="The column of sessions, or none.")] = None,
    rating: Annotated[Text, Option(help="The column of ratings, or none.")] = None,
    columns: Annotated[Text, Option(help="For a file with no header: user,item,time.")] = None,
    time_format: Annotated[Text, Option(help="Such as day-first, seconds or %d%m%y.")] = None,
    decimal: Annotated[Text, Option(help="A point or a comma, for numbers such as 1,234.")] = None,
    missing: Annotated[list[str] | None, Option(help="A text for no value; repeatable.")] = None,
    item_separator: Annotated[Text, Option(help="Between the items that one row lists.")] = None,
    first: Annotated[Text, Option(help="What a sequence begins with: user, item or count.")] = None,
    separator: Annotated[Text, Option(help="Between columns.")] = None,
    quotes: Annotated[bool | None, Option(help="Whether quotation marks enclose values.")] = None,
    sheet: Annotated[Text, Option(help="Of a spreadsheet.")] = None,
    encoding: Annotated[Text, Option(help="Such as cp1252, latin-1 or utf-16.")] = None,
) -> None:
    """Print a first suite for a data file, and say on stderr what was understood."""
    options: dict[str, Any] = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in context.params.items()
        if name != "files" and value not in (None, (), [])
    }
    for role in ("user", "time", "session", "rating"):
        if options.get(role) in ("none", ["none"]):
            options[role] = None
    if columns:
        options["columns"] = [name.strip() for name in columns.split(",")]
    suite, understood = registry.current().load("command", "init")(files, options)
    for line in understood:
        print(printable(line), file=sys.stderr)
    sys.stdout.buffer.write(suite.encode())  # a suite is UTF-8, whatever the terminal is
