"""Finds a table's header line and separator, by looking for the wanted columns."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import InputError, suggest

SEPARATORS = (",", ";", "\t", "|", "::", " ")  # a space stands for any run of spaces and tabs
MAX_LINES_ABOVE = 50
MAX_LINE_LENGTH = 2_000_000


@dataclass(frozen=True)
class Saved:
    """A table's file, and what its reader was told about how it was saved."""

    path: Path
    encoding: str = "utf-8"
    names: Sequence[str] | None = None
    separator: str | None = None
    quotes: bool | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Layout:
    separator: str  # empty for Parquet and JSON
    names: Sequence[str]
    header_line: int  # from 1, or 0 if the file has none


def single_spaced(line: str) -> str:
    return " ".join(line.split()) + "\n"


def records(
    lines: Iterable[str], separator: str, quotes: bool | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number, and its fields."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    lines = map(single_spaced, lines) if separator == " " else lines
    # `csv` takes only a separator of one character.
    single = (line.replace(separator, "\x1f") for line in lines)
    mark = None if quotes is False else '"'
    reader, line = csv.reader(single, delimiter="\x1f", skipinitialspace=True, quotechar=mark), 1
    for fields in reader:
        yield line, [field.replace("\x1f", separator).strip() for field in fields]
        line = reader.line_num + 1


def fold_name(name: str) -> str:
    """A column's name without its case, spacing, punctuation or RecBole's type."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", folded) or name


def find_layout(saved: Saved, lines: Sequence[str], wanted: Sequence[str]) -> Layout:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        raise InputError(f"{saved.path} is empty")
    if saved.names:
        return _without_header(saved, saved.names, filled[0][1])
    layouts = []
    for (number, line), (_, below) in zip(filled, [*filled[1:], filled[-1]], strict=True):
        for separator in [saved.separator] if saved.separator else _separators(line, below):
            if names := _fields(line, separator, saved.quotes):
                layouts.append(Layout(separator, names, number))
    folded = set(map(fold_name, wanted))

    def fit(layout: Layout) -> tuple[int, bool, int]:
        found = len(folded.intersection(map(fold_name, layout.names)))
        if found == len(folded):
            return found, True, 0
        # A row of data may hold a word such as `cart` or `book`, but it holds numbers too.
        has_numbers = any(name[:1].isdigit() for name in layout.names)
        return found - has_numbers if found else 0, len(layout.names) > 1, len(layout.names)

    if not layouts:
        raise InputError(f"{saved.path} is empty")
    return max(layouts, key=fit)  # the first of the best


def _fields(line: str, separator: str, quotes: bool | None) -> list[str]:
    _, fields = next(records([line], separator, quotes))
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separators(line: str, below: str) -> Sequence[str]:
    """Titles and names hold spaces too, so these separate only where nothing else could."""
    by_spaces = len(line.split()) <= len(below.split()) and not re.search(r"[,;\t|]|::", line)
    return SEPARATORS if by_spaces else SEPARATORS[:-1]


def _without_header(saved: Saved, names: Sequence[str], line: str) -> Layout:
    if saved.separator:
        return Layout(saved.separator, names, 0)
    counts = {each: len(next(records([line], each, saved.quotes))[1]) for each in SEPARATORS}
    for separator, count in counts.items():
        if len(_fields(line, separator, saved.quotes)) <= len(names) <= count:
            return Layout(separator, names, 0)
    raise InputError(
        f"{saved.path}: {len(names)} columns are named, and the first row, {line.strip()!r:.100}, "
        "has another number; set 'columns' to a name for each"
    )


def column_number(place: str, names: Sequence[str], wanted: str) -> int:
    matches = [number for number, name in enumerate(names) if name == wanted] or [
        number for number, name in enumerate(names) if fold_name(name) == fold_name(wanted)
    ]
    if not matches:
        raise InputError(f"{place}: no column '{wanted}'; {suggest(wanted, names):.300}")
    if len(matches) > 1:
        raise InputError(f"{place}: {len(matches)} columns are called '{wanted}'")
    return matches[0]
