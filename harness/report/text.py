"""Tables as terminal text and as Markdown. A user's label stays text in both."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from tabulate import tabulate

from harness.errors import printable
from harness.judge.report import Report
from harness.report.notes import notes
from harness.report.tables import Table, published_tables, tables


def _body(table: Table, plain: Callable[[str], str], bold: Callable[[str], str]) -> list[list[str]]:
    # In a column with marks, the other entries are padded so that the digits line up.
    pads = [" " * any(entry.mark for entry in column.entries) for column in table.columns]
    return [
        [plain(label)]
        + [
            (bold if entry.bold else str)(plain(entry.text)) + (entry.mark or pad)
            for entry, pad in zip(entries, pads, strict=True)
        ]
        for label, entries in table.rows()
    ]


def _tabulate(body: list[list[str]], headers: list[str], style: str) -> str:
    align = ["left", *["right"] * (len(headers) - 1)]
    return tabulate(
        body,
        headers,
        tablefmt=style,
        disable_numparse=True,
        colalign=align,
        preserve_whitespace=True,
    )


def terminal(report: Report, width: int | None) -> str:
    """`width` is the terminal's, or None where the text goes to a file or a pipe."""
    bold: Callable[[str], str] = "\x1b[1m{}\x1b[0m".format if width else str
    blocks = [bold(_title(report))]
    for table in tables(report):
        blocks += _panels(table, bold, width)
    lines = [textwrap.fill(printable(note), width) if width else note for note in notes(report)]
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
    text = _tabulate(_body(table, printable, bold), headers, "simple")
    rule = next(line for line in text.splitlines() if set(line) == {"-", " "})
    if width and len(rule) > width and len(table.columns) > 1:
        cut = sum(map(len, groups[: len(groups) // 2])) or len(table.columns) // 2
        for columns in (table.columns[:cut], table.columns[cut:]):
            yield from _panels(replace(table, columns=columns), bold, width)
    else:
        yield f"{printable(caption)}\n{text}" if caption else text


def escape_markdown(text: str) -> str:
    text = re.sub(r"[\\`*|~$#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("\n", " ")


def markdown(report: Report) -> str:
    remarks = "\n".join(f"- {escape_markdown(note)}" for note in notes(report, failures=True))
    blocks = [
        *map(_markdown_table, tables(report)),
        remarks,
        *map(_markdown_table, published_tables(report)),
    ]
    return "\n\n".join([f"## {escape_markdown(_title(report))}", *blocks]) + "\n"


def _markdown_table(table: Table) -> str:
    grouped = len({column.group for column in table.columns}) > 1
    names = [f"{c.group} {c.name}" if grouped else c.name for c in table.columns]
    headers = [escape_markdown(name) for name in (table.corner, *names)]
    text = _tabulate(_body(table, escape_markdown, "**{}**".format), headers, "pipe")
    caption = table.caption or ("" if grouped else table.columns[0].group)
    return f"### {escape_markdown(caption)}\n\n{text}" if caption else text


def _title(report: Report) -> str:
    experiment = report.staged.experiment
    named = experiment.title == experiment.name
    return experiment.title if named else f"{experiment.title} ({experiment.name})"
