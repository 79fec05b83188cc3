"""The CSV files that harness writes and reads back. Text in them stays text in a spreadsheet."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from harness.base.errors import InputError
from harness.base.files import atomic_write

_FORMULA = re.compile(r"'*\s*[=+@-]")
_NUMBER = re.compile(r"-[0-9.]+(e[-+]?[0-9]+)?")


def write(path: Path, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with atomic_write(path) as file:
        write_to(codecs.getwriter("utf-8")(file), columns, rows)


def text(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    write_to(file := io.StringIO(), columns, rows)
    return file.getvalue()


def write_to(file: Any, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(
        chain([columns], (map(_inert, row) for row in rows))
    )


def header(path: Path) -> list[str]:
    return next((row for _, row in _rows(path)), [])


def read(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number. A missing file has none."""
    rows = _rows(path)
    if next(rows, (1, columns))[1] != columns:
        raise InputError(f"{path}:1: expected the columns {','.join(columns)}")
    return rows


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        reader = csv.reader(io.StringIO(path.read_text("utf-8-sig") if path.exists() else ""))
        for row in filter(any, reader):
            yield reader.line_num, [v.removeprefix("'") if _FORMULA.match(v) else v for v in row]
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"{path} is damaged, or not a CSV file: {error}") from error


def _inert(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return "" if value != value else value  # NaN
