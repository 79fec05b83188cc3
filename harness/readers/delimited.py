"""Delimited text as a source for DuckDB, and the faults that it can have."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from harness.base.errors import InputError
from harness.readers import header
from harness.readers.header import Layout, Saved
from harness.readers.sheets import is_spreadsheet, read_sheet
from harness.readers.sql import Source, quoted, quoted_path

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

AS_TEXT = "set 'quotes' to false if quotation marks are plain text in this file"


def layout_of(saved: Saved, lines: Sequence[str], wanted: Sequence[str]) -> Layout:
    if not is_spreadsheet(saved.path):
        return header.find_layout(saved, lines, wanted)
    layout = header.find_layout(replace(saved, separator=",", quotes=True), lines, wanted)
    is_found = set(map(header.fold_name, layout.names)) & set(map(header.fold_name, wanted))
    for choice in [] if is_found else read_sheet(saved.path, saved.sheet)[1]:
        raise InputError(f"{saved.path}: {choice}, and its columns are not known; set 'sheet'")
    return layout


def source(
    saved: Saved, lines: Sequence[str], rest: TextIO, wanted: Sequence[str], rows: Path
) -> Source:
    """DuckDB reads `rows`, a copy of the rows alone: unpacked, in UTF-8, with one line end."""
    layout = layout_of(saved, lines, wanted)
    pieces: Iterable[str]
    if layout.separator == " ":
        pieces = map(header.single_spaced, chain(lines[layout.header_line :], rest))
    else:
        pieces = chain(lines[layout.header_line :], iter(lambda: rest.read(1 << 22), ""))
    has_quotes = False
    with rows.open("w", encoding="utf-8", newline="") as copy:
        for piece in pieces:
            has_quotes = has_quotes or '"' in piece
            copy.write(piece)

    notes = [*read_sheet(saved.path, saved.sheet)[1]] if is_spreadsheet(saved.path) else []
    if above := sum(bool(line.strip(" \t\n,;")) for line in lines[: layout.header_line][:-1]):
        notes.append(f"skipped {above} line{'s' * (above > 1)} above the header")
    types = ", ".join(f"c{number}: 'VARCHAR'" for number in range(len(layout.names)))
    quote = quoted("" if saved.quotes is False else '"')
    sql = (
        f"read_csv({quoted_path(rows)}, auto_detect = false, header = false, "
        f"columns = {{{types}}}, delim = {quoted(layout.separator)}, "
        f"quote = {quote}, escape = {quote}, store_rejects = true)"
    )
    unsure = has_quotes and saved.quotes is None and not is_spreadsheet(saved.path)
    return Source(layout, sql, notes, _swallowed(layout, lines) if unsure else None)


def _swallowed(layout: Layout, lines: Sequence[str]) -> str:
    """Between two stray quotation marks lie a line end and a whole row's separators."""
    separator, width = layout.separator, len(layout.names)
    # In prose a space follows a comma, which tells it from rows unless they are written so too.
    in_prose = separator in ",;" and f"{separator} " not in lines[max(layout.header_line - 1, 0)]
    cases = []
    for number in range(width):
        text = f"replace(c{number}, {quoted(separator + ' ')}, '')" if in_prose else f"c{number}"
        cases.append(
            f"WHEN contains(c{number}, chr(10)) "
            f"AND len(string_split({text}, {quoted(separator)})) >= {width} THEN c{number}"
        )
    return f"CASE {' '.join(cases)} END"


def swallowed_error(saved: Saved, layout: Layout, rows: Path, value: str) -> InputError:
    with rows.open(encoding="utf-8") as text:
        found = header.records(text, layout.separator)
        line = next((number for number, fields in found if value.strip() in fields), 1)
    count = value.count("\n") + 1
    return InputError(
        f"{saved.path}:{line + layout.header_line}: a quotation mark joins {count:,} lines that "
        f"look like rows into one value; {AS_TEXT}, or to true if it is one value"
    )


def refuse_rejects(db: DuckDBPyConnection, saved: Saved, layout: Layout, rows: Path) -> None:
    blank = quoted(f" \t\n{layout.separator}")
    reject = db.execute(
        "SELECT line_byte_position, error_type, column_idx, csv_line FROM reject_errors "
        f"WHERE trim(csv_line, {blank}) <> '' ORDER BY line, column_idx LIMIT 1"
    ).fetchone()
    if reject:
        position, kind, fields, text = reject
        with rows.open("rb") as file:  # DuckDB's own count misses the line ends inside quotes
            before, after = file.read(position - 1), file.read(1000)
        line = 1 + before.count(b"\n") + len(after) - len(after.lstrip(b"\n"))
        names = layout.names
        problems = {
            "MISSING COLUMNS": f"the row ends before column '{names[min(fields, len(names) - 1)]}'",
            "TOO MANY COLUMNS": f"the row has more than the header's {len(names)} columns",
            "UNQUOTED VALUE": "a quotation mark is not closed at the end of its value",
        }
        hint = f"; {AS_TEXT}" if '"' in text and saved.quotes is None else ""
        problem = problems.get(kind, kind.lower())
        raise InputError(f"{saved.path}:{line + layout.header_line}: {problem}{hint}")
