"""Reads the wanted columns of a table as text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TextIO

import pandas as pd

from harness.base.errors import InputError, explain
from harness.readers import delimited, header, json_records, parquet
from harness.readers.columns import TextTable
from harness.readers.header import Saved
from harness.readers.sql import Source, quoted
from harness.readers.text import open_text, wrong_encoding

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def read_table(
    path: Path,
    columns: Sequence[str],
    *,
    encoding: str = "utf-8",
    names: Sequence[str] | None = None,
    separator: str | None = None,
    quotes: bool | None = None,
    sheet: str | None = None,
    keep: Mapping[str, Sequence[str]] | None = None,
) -> TextTable:
    """Read delimited text, JSON records, a spreadsheet or Parquet (a file, or a folder of parts).

    Spaces around a value, and empty rows, are dropped. A file with no header needs its `names`.
    With `quotes=False` a quotation mark is plain text; unless it is true, a quoted value that seems
    to hold whole rows is refused. `keep` maps a column to the values of the rows that are wanted.
    """
    saved, keep = Saved(path, encoding, names, separator, quotes, sheet), keep or {}
    with _database(path) as (db, rows):
        source = _source(db, saved, [*columns, *keep], rows)
        found, swallowed = _select(db, path, source, columns, keep)
        if swallowed:
            raise delimited.swallowed_error(saved, source.layout, rows, swallowed)
        if source.layout.separator:
            delimited.refuse_rejects(db, saved, source.layout, rows)
    if not len(found[columns[0]]):
        raise InputError(f"{path} has no rows" + (f" with {dict(keep)}" if keep else ""))
    return TextTable(saved, source.layout, found, source.notes, keep)


def column_names(
    path: Path,
    likely: Sequence[str],
    encoding: str = "utf-8",
    *,
    separator: str | None = None,
    sheet: str | None = None,
) -> list[str]:
    """A table's header: in text, the line that holds the most of these names."""
    saved = Saved(path, encoding, separator=separator, sheet=sheet)
    if not parquet.is_parquet(path):
        with open_text(path, encoding, sheet) as text:
            if not json_records.is_json(lines := _first_lines(text, saved)):
                return list(delimited.layout_of(saved, lines, likely).names)
    with _database(path) as (db, rows):
        return list(_source(db, saved, (), rows).layout.names)


@contextmanager
def _database(path: Path) -> Iterator[tuple[DuckDBPyConnection, Path]]:
    """A connection, and a place for a copy of the rows."""
    import duckdb

    with TemporaryDirectory(prefix="harness-") as scratch:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": scratch,
        }
        try:
            with duckdb.connect(config=settings) as db:
                db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield db, Path(scratch, "rows.txt")
        except duckdb.Error as error:
            raise InputError(f"{path} cannot be read as a table: {explain(error)}") from error


def _source(db: DuckDBPyConnection, saved: Saved, wanted: Sequence[str], rows: Path) -> Source:
    if parquet.is_parquet(saved.path):
        return parquet.source(db, saved.path)
    with open_text(saved.path, saved.encoding, saved.sheet) as text:
        if json_records.is_json(lines := _first_lines(text, saved)):
            return json_records.source(db, saved.path, lines, text, wanted, rows)
        return delimited.source(saved, lines, text, wanted, rows)


def _first_lines(text: TextIO, saved: Saved) -> list[str]:
    lines = [text.readline(header.MAX_LINE_LENGTH) for _ in range(header.MAX_LINES_ABOVE + 1)]
    if "\0" in lines[0]:
        raise wrong_encoding(saved.path, saved.encoding)
    return list(filter(None, lines))


def _select(
    db: DuckDBPyConnection,
    path: Path,
    source: Source,
    columns: Sequence[str],
    keep: Mapping[str, Sequence[str]],
) -> tuple[dict[str, pd.Categorical], str | None]:
    """The columns, and the first value that has swallowed rows."""
    layout = source.layout
    place = f"{path}:{layout.header_line}" if layout.header_line else str(path)
    numbers = {name: header.column_number(place, layout.names, name) for name in [*columns, *keep]}

    def text_of(number: int) -> str:
        return f"trim(coalesce(c{number}::VARCHAR, ''), ' \t\u00a0')"

    tests = [f"{text_of(numbers[name])} IN ({', '.join(map(quoted, keep[name]))})" for name in keep]
    not_blank = " OR ".join(f"{text_of(number)} <> ''" for number in range(len(layout.names)))
    wanted = " AND ".join(tests) or not_blank
    selected = [f"{text_of(numbers[name])} AS s{place}" for place, name in enumerate(columns)]
    if source.swallowed:
        selected.append(f"{source.swallowed} AS swallowed")
        wanted = f"({wanted}) OR swallowed IS NOT NULL"
    table = db.sql(
        f"SELECT {', '.join(selected)} FROM {source.sql} WHERE {wanted}"
    ).to_arrow_table()
    found = {
        name: _in_zone(
            pd.Categorical(values.dictionary_encode().to_pandas()), source.zones.get(numbers[name])
        )
        for name, values in zip(columns, table.columns, strict=False)
    }
    swallowed = table["swallowed"].drop_null()[:1].to_pylist() if source.swallowed else []
    return found, next(iter(swallowed), None)


def _in_zone(times: pd.Categorical, zone: str | None) -> pd.Categorical:
    """DuckDB gives Parquet's times in UTC, and the file's own zone says where days begin."""
    if not zone:
        return times
    local = pd.to_datetime(times.categories, format="ISO8601", utc=True).tz_convert(zone)
    return pd.Categorical.from_codes(times.codes, local.astype(str).fillna(""))
