"""Reads the wanted columns of a table as text."""

import glob
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TextIO

import pandas as pd

from harness.base.errors import InputError, explain
from harness.base.files import unreadable
from harness.readers import header
from harness.readers.columns import TextTable
from harness.readers.header import Layout
from harness.readers.text import open_text, wrong_encoding

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def read_table(
    path: Path,
    columns: Sequence[str],
    *,
    encoding: str = "utf-8",
    names: Sequence[str] | None = None,
    separator: str = ",",
    keep: Mapping[str, Sequence[str]] | None = None,
) -> TextTable:
    """Read Parquet or delimited text. Spaces around a value, and empty rows, are dropped.

    A file with no header needs its `names` and `separator`; otherwise both are found. `keep` maps
    a column to the values of the rows that are wanted.
    """
    import duckdb

    keep = keep or {}
    with TemporaryDirectory(prefix="harness-") as scratch:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": scratch,
        }
        rows = Path(scratch, "rows.csv")
        try:
            with duckdb.connect(config=settings) as db:
                db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                if path.suffix.lower() == ".parquet":
                    layout, source = _parquet(db, path)
                else:
                    given = Layout(separator, names, 0) if names else None
                    layout, source = _delimited(path, encoding, given, [*columns, *keep], rows)
                found = _select(db, path, layout, source, columns, keep)
                if layout.separator:
                    _refuse_rejects(db, path, layout, rows)
        except duckdb.Error as error:
            raise InputError(f"{path} cannot be read as a table: {explain(error)}") from error
    if not len(found[columns[0]]):
        raise InputError(f"{path} has no rows" + (f" with {dict(keep)}" if keep else ""))
    return TextTable(path, encoding, layout, found)


def column_names(path: Path, likely: Sequence[str], encoding: str = "utf-8") -> list[str]:
    """A table's header: the line that holds the most of these names."""
    if path.suffix.lower() == ".parquet":
        from pyarrow import ArrowException, parquet

        try:
            with unreadable(path), path.open("rb") as file:
                return list(parquet.read_schema(file).names)
        except ArrowException as error:
            raise InputError(f"{path} cannot be read as a table: {error}") from error
    with open_text(path, encoding) as text:
        return list(header.find_layout(path, _first_lines(text, path, encoding), likely).names)


def _first_lines(text: TextIO, path: Path, encoding: str) -> list[str]:
    lines = [text.readline(header.MAX_LINE_LENGTH) for _ in range(header.MAX_LINES_ABOVE + 1)]
    if "\0" in lines[0]:
        raise wrong_encoding(path, encoding)
    return lines


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _file(path: Path) -> str:
    return _quoted(glob.escape(str(path.resolve())))  # DuckDB takes a path for a pattern


def _parquet(db: "DuckDBPyConnection", path: Path) -> tuple[Layout, str]:
    with unreadable(path):
        path.open("rb").close()  # a cell's key learns only of files that Python opens
    source = f"read_parquet({_file(path)}, hive_partitioning = false)"
    names = db.sql(f"FROM {source}").columns
    aliases = ", ".join(f"c{number}" for number in range(len(names)))
    return Layout("", names, 0), f"{source} AS file({aliases})"


def _delimited(
    path: Path, encoding: str, layout: Layout | None, wanted: Sequence[str], rows: Path
) -> tuple[Layout, str]:
    # DuckDB reads a copy of the rows alone: unpacked, in UTF-8, with one kind of line end.
    with open_text(path, encoding) as text, rows.open("w", encoding="utf-8", newline="") as copy:
        lines = _first_lines(text, path, encoding)
        layout = layout or header.find_layout(path, lines, wanted)
        copy.writelines(lines[layout.header_line :])
        shutil.copyfileobj(text, copy, 1 << 22)
    types = ", ".join(f"c{number}: 'VARCHAR'" for number in range(len(layout.names)))
    return layout, (
        f"read_csv({_file(rows)}, auto_detect = false, header = false, columns = {{{types}}}, "
        f"delim = {_quoted(layout.separator)}, quote = '\"', escape = '\"', store_rejects = true)"
    )


def _select(
    db: "DuckDBPyConnection",
    path: Path,
    layout: Layout,
    source: str,
    columns: Sequence[str],
    keep: Mapping[str, Sequence[str]],
) -> dict[str, pd.Categorical]:
    place = f"{path}:{layout.header_line}" if layout.header_line else str(path)

    def text_of(number: int) -> str:
        return f"trim(coalesce(c{number}::VARCHAR, ''), ' \t\u00a0')"

    def column(name: str) -> str:
        return text_of(header.column_number(place, layout.names, name))

    tests = [f"{column(name)} IN ({', '.join(map(_quoted, keep[name]))})" for name in keep]
    not_blank = " OR ".join(f"{text_of(number)} <> ''" for number in range(len(layout.names)))
    selected = ", ".join(f"{column(name)} AS s{number}" for number, name in enumerate(columns))
    query = f"SELECT {selected} FROM {source} WHERE {' AND '.join(tests) or not_blank}"
    table = db.sql(query).to_arrow_table()
    return {
        name: pd.Categorical(values.dictionary_encode().to_pandas())
        for name, values in zip(columns, table.columns, strict=True)
    }


def _refuse_rejects(db: "DuckDBPyConnection", path: Path, layout: Layout, rows: Path) -> None:
    blank = _quoted(f" \t\n{layout.separator}")
    reject = db.execute(
        "SELECT line_byte_position, error_type, column_idx FROM reject_errors "
        f"WHERE trim(csv_line, {blank}) <> '' ORDER BY line, column_idx LIMIT 1"
    ).fetchone()
    if reject:
        position, kind, fields = reject
        with rows.open("rb") as file:  # DuckDB's own count misses the line ends inside quotes
            before, after = file.read(position - 1), file.read(1000)
        line = 1 + before.count(b"\n") + len(after) - len(after.lstrip(b"\n"))
        names = layout.names
        problems = {
            "MISSING COLUMNS": f"the row ends before column '{names[min(fields, len(names) - 1)]}'",
            "TOO MANY COLUMNS": f"the row has more than the header's {len(names)} columns",
            "UNQUOTED VALUE": "a quotation mark is not closed",
        }
        raise InputError(f"{path}:{line + layout.header_line}: {problems.get(kind, kind.lower())}")
