"""A table as lines of text, for the terminal and for formats like Markdown."""

from collections.abc import Callable

from tabulate import tabulate

from harness.report import Table

Style = Callable[[str], str]


def as_text(table: Table, headers: list[str], plain: Style, bold: Style, layout: str) -> str:
    """`plain` escapes a user's text, and `layout` is one of tabulate's formats."""
    # In a column with marks, the other entries are padded so that the digits line up.
    pads = [" " * any(entry.mark for entry in column.entries) for column in table.columns]
    body = [
        [plain(label)]
        + [
            (bold if entry.bold else str)(plain(entry.text)) + (entry.mark or pad)
            for entry, pad in zip(entries, pads, strict=True)
        ]
        for label, entries in table.rows()
    ]
    align = ["left", *["right"] * len(table.columns)]
    return tabulate(
        body, headers, layout, disable_numparse=True, colalign=align, preserve_whitespace=True
    )
