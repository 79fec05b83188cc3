"""Finds a table's header line and separator, by looking for the wanted columns."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import InputError, suggest

SEPARATORS = (",", ";", "\t", "|", "::")
MAX_LINES_ABOVE = 50
MAX_LINE_LENGTH = 2_000_000


@dataclass(frozen=True)
class Layout:
    separator: str
    names: Sequence[str]
    header_line: int  # from 1, or 0 if the file has none


def records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number, and its fields."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    # `csv` takes only a separator of one character.
    single = (line.replace(separator, "\x1f") for line in lines)
    reader, line = csv.reader(single, delimiter="\x1f", skipinitialspace=True), 1
    for fields in reader:
        yield line, [field.replace("\x1f", separator).strip() for field in fields]
        line = reader.line_num + 1


def fold_name(name: str) -> str:
    """A column's name without its case, spacing, punctuation or RecBole's type."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.casefold()) or name


def find_layout(path: Path, lines: Sequence[str], wanted: Sequence[str]) -> Layout:
    layouts = []
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            _, names = next(records([line], separator))
            while names and not names[-1]:
                names.pop()
            if names:
                layouts.append(Layout(separator, names, number))
    if not layouts:
        raise InputError(f"{path} is empty")
    folded = set(map(fold_name, wanted))

    def fit(layout: Layout) -> tuple[int, int]:
        found = len(folded.intersection(map(fold_name, layout.names)))
        return found, 0 if found == len(folded) else len(layout.names)

    return max(layouts, key=fit)  # the first of the best


def column_number(place: str, names: Sequence[str], wanted: str) -> int:
    matches = [number for number, name in enumerate(names) if name == wanted] or [
        number for number, name in enumerate(names) if fold_name(name) == fold_name(wanted)
    ]
    if not matches:
        raise InputError(f"{place}: no column '{wanted}'; {suggest(wanted, names):.300}")
    if len(matches) > 1:
        raise InputError(f"{place}: {len(matches)} columns are called '{wanted}'")
    return matches[0]
