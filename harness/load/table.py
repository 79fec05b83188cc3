"""Reads the wanted columns of a table as text, and names the line of any fault."""

import glob
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.errors import InputError, explain
from harness.load import header
from harness.load.header import Layout
from harness.load.text import open_text, wrong_encoding
from harness.load.times import BadTimeError, parse_times

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True, eq=False)
class TextTable:
    """Columns of text, by the names under which they were asked for."""

    path: Path
    encoding: str
    layout: Layout
    columns: Mapping[str, pd.Categorical]

    def ids(self, column: str) -> pd.Categorical:
        values = self.columns[column]
        if "" in values.categories:
            raise self.error(column, "", "is empty")
        return values

    def times(self, column: str, time_format: str | None = None) -> tuple[np.ndarray, bool]:
        """Microseconds since 1970, and whether they are dates or only an order."""
        values = self.ids(column)
        try:
            times, dated = parse_times(values.categories, time_format)
        except BadTimeError as bad:
            raise self.error(column, bad.value, bad.problem) from None
        return times[values.codes], dated

    def numbers(self, column: str, missing: Sequence[str] = ()) -> np.ndarray:
        """Numbers, with a point or a comma for decimals. The texts in `missing` become NaN."""
        values = self.columns[column] if "" in missing else self.ids(column)
        texts = values.categories
        numbers = np.asarray(
            pd.to_numeric(texts.str.replace(",", ".").to_series(), errors="coerce"), float
        )
        if (bad := ~np.isfinite(numbers) & ~texts.isin(missing)).any():
            raise self.error(column, texts[bad][0], "is not a number")
        if (unclear := texts.str.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}")).any():
            raise self.error(column, texts[unclear][0], "could be thousands or decimals")
        return np.asarray(numbers[values.codes])

    def first_of_each(self, key: str, **columns: str) -> pd.DataFrame:
        """A table of users or items: for each id in `key`, these columns of its first row."""
        ids = self.columns[key]
        first = np.flatnonzero(~pd.Series(ids.codes).duplicated())
        values = {name: self.columns[column][first] for name, column in columns.items()}
        return pd.DataFrame(values, index=pd.Index(ids[first]).astype(str))

    def error(self, column: str, value: str, problem: str) -> InputError:
        """An error about the first line that has this value in this column."""
        shown = f": {value!r:.60}" if value else ""
        return InputError(f"{self._place(column, value)}: column '{column}'{shown} {problem}")

    def _place(self, column: str, value: str) -> str:
        if not self.layout.separator:
            return f"{self.path}, row {np.argmax(self.columns[column] == value) + 1}"
        number = header.column_number(str(self.path), self.layout.names, column)
        with open_text(self.path, self.encoding) as text:
            rows = islice(text, self.layout.header_line, None)
            for line, fields in header.records(rows, self.layout.separator):
                if any(fields) and fields[number : number + 1] == [value]:
                    return f"{self.path}:{line + self.layout.header_line}"
        return str(self.path)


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


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _file(path: Path) -> str:
    return _quoted(glob.escape(str(path.resolve())))  # DuckDB takes a path for a pattern


def _parquet(db: "DuckDBPyConnection", path: Path) -> tuple[Layout, str]:
    source = f"read_parquet({_file(path)}, hive_partitioning = false)"
    names = db.sql(f"FROM {source}").columns
    aliases = ", ".join(f"c{number}" for number in range(len(names)))
    return Layout("", names, 0), f"{source} AS file({aliases})"


def _delimited(
    path: Path, encoding: str, layout: Layout | None, wanted: Sequence[str], rows: Path
) -> tuple[Layout, str]:
    # DuckDB reads a copy of the rows alone: unpacked, in UTF-8, with one kind of line end.
    with open_text(path, encoding) as text, rows.open("w", encoding="utf-8", newline="") as copy:
        lines = [text.readline(header.MAX_LINE_LENGTH) for _ in range(header.MAX_LINES_ABOVE + 1)]
        if "\0" in lines[0]:
            raise wrong_encoding(path, encoding)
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
