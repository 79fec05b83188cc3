"""An experiment's tables and notes, fitted to a terminal."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from harness.report import Report, Table, notes_of, printable, tables_of
from harness_plugins.writers.text import as_text


def terminal(report: Report, width: int | None) -> str:
    """`width` is the terminal's, or None where the text goes to a file or a pipe."""
    bold: Callable[[str], str] = "\x1b[1m{}\x1b[0m".format if width else str
    blocks = [bold(report.heading)]
    for table in tables_of(report):
        blocks += _panels(table, bold, width)
    notes = map(printable, notes_of(report))
    lines = [textwrap.fill(note, width) if width else note for note in notes]
    return "\n\n".join([*blocks, "\n".join(lines)]) + "\n"


def _panels(table: Table, bold: Callable[[str], str], width: int | None) -> Iterator[str]:
    """The table, cut between its columns if it is too wide."""
    groups = [list(group) for _, group in groupby(table.columns, lambda column: column.group)]
    caption, headers = table.caption, [table.corner, *(column.name for column in table.columns)]
    if len(groups) > 1:
        above = ["", *(c.group if c is group[0] else "" for group in groups for c in group)]
        headers = [f"{printable(top)}\n{name}" for top, name in zip(above, headers, strict=True)]
    else:
        caption = ": ".join(filter(None, [caption, groups[0][0].group]))
    text = as_text(table, headers, printable, bold, "simple")
    rule = next(line for line in text.splitlines() if set(line) == {"-", " "})
    if width and len(rule) > width and len(table.columns) > 1:
        cut = sum(map(len, groups[: len(groups) // 2])) or len(table.columns) // 2
        for columns in (table.columns[:cut], table.columns[cut:]):
            yield from _panels(replace(table, columns=columns), bold, width)
    else:
        yield f"{printable(caption)}\n{text}" if caption else text
