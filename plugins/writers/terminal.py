"""An experiment's tables and notes, fitted to a terminal."""

import textwrap
from collections.abc import Callable, Sequence

from harness.report import Report, Table, notes_of, printable, tables_of
from harness_plugins.writers.text import as_text


def terminal(report: Report, width: int | None) -> str:
    """`width` is the terminal's, or None where the text goes to a file or a pipe."""
    bold: Callable[[str], str] = "\x1b[1m{}\x1b[0m".format if width else str
    blocks = [bold(report.heading)]
    for table in tables_of(report):
        panels = table.panels(lambda part: not width or _width(part) <= width)
        blocks += [_panel(panel, bold) for panel in panels]
    notes = map(printable, notes_of(report))
    lines = [textwrap.fill(note, width) if width else note for note in notes]
    return "\n\n".join([*blocks, "\n".join(lines)]) + "\n"


def plain(reports: Sequence[Report]) -> str:
    return "\n".join(terminal(report, None) for report in reports)


def _width(table: Table) -> int:
    lines = _panel(table, str).splitlines()
    return len(next(line for line in lines if set(line) == {"-", " "}))


def _panel(table: Table, bold: Callable[[str], str]) -> str:
    caption, headers = table.caption, [table.corner, *(column.name for column in table.columns)]
    if len(spans := table.spans()) > 1:
        above = ["", *(top for name, width in spans for top in [name, *[""] * (width - 1)])]
        headers = [f"{printable(top)}\n{name}" for top, name in zip(above, headers, strict=True)]
    else:
        caption = ": ".join(filter(None, [caption, spans[0][0]]))
    text = as_text(table, headers, printable, bold, "simple")
    return f"{printable(caption)}\n{text}" if caption else text
