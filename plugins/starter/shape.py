"""Tells a table with a header from one without, and both from a file of sequences."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import harness
from harness_plugins.datasets.sequences import begins_with_counts
from harness_plugins.starter import names
from harness_plugins.starter.draft import Draft

LINES = 500


def header_of(path: Path, source: Draft) -> list[str]:
    """The header, or else a row."""
    given = source.values
    stated = [given[role] for role in ("user", "item", "session") if given.get(role)]
    return harness.column_names(
        path,
        [*stated, *names.LIKELY],
        given.get("encoding", "utf-8"),
        separator=given.get("separator"),
        sheet=given.get("sheet"),
    )


def _known_roles(header: list[str]) -> int:
    return sum(bool(names.named(header, role)) for role in ("user", "item", "session", "rating"))


def _numbered(header: list[str]) -> list[str]:
    """As pandas names columns."""
    return [str(number) for number in range(len(header))]


def is_row(header: list[str]) -> bool:
    """Whether what was taken for the header is data."""
    if header == _numbered(header):
        return False
    has_numbers = any(re.fullmatch(r"-?[0-9][0-9.,:/TZ +-]*", name) for name in header)
    all_ids = all(re.search("[0-9]", name) for name in header)
    return (has_numbers or all_ids) and _known_roles(header) < 2


def is_sequences(path: Path, source: Draft) -> bool:
    """Whether each line is a list of items. If so, `source` learns what a line begins with."""
    given = source.values
    if "first" in given:
        return True
    is_text = path.is_file() and not re.fullmatch(r"\.(parq.*|pq|xls.?|ods)", path.suffix.lower())
    if not is_text or given.keys() & {"columns", "user", "item", "session"}:
        return False
    encoding = given.get("encoding", "utf-8")
    with harness.open_text(path, encoding) as text:
        lines = [line.strip() for line in islice(text, LINES) if line.strip()]
    header = header_of(path, source)
    if re.fullmatch(r"[0-9]+:", lines[0]):
        raise harness.InputError(
            f"{path} has rows in blocks, under lines such as '{lines[0]}'; repeat that id in each "
            "row of its block, and give each column a name"
        )
    is_data = is_row(header) or lines[0] == " ".join(header) == " ".join(_numbered(header))
    if lines[0][0] in "[{" or (not is_data and _known_roles(header) > 1):
        return False
    separator = given.get("separator") or _separator(lines)
    rows = [_fields(line, separator) for line in lines]
    widths = Counter(map(len, rows))
    is_ragged = widths.most_common(1)[0][1] < 0.8 * len(rows)
    firsts = [row[0] for row in rows]
    # In a table some user has a second row, or else some column is plainly no item.
    is_one_each = len(set(firsts)) == len(firsts) > 1 and max(widths) > 2 and is_data
    if not is_ragged and not (is_one_each and _columns_are_alike(rows)):
        return False
    if separator and any(" " in field for row in rows for field in row[1:]):
        given.setdefault("separator", separator + "\t" * any("\t" in line for line in lines))
    _find_first(path, source)
    return True


def _separator(lines: list[str]) -> str | None:
    """None for spaces and tabs."""
    for separator in ("::", "\t", ",", ";", "|"):
        if sum(separator in line for line in lines) > len(lines) / 2:
            in_lists = separator == "\t" and all(line.count("\t") == 1 for line in lines)
            if not in_lists:
                return separator
    return None


def _fields(line: str, separator: str | None) -> list[str]:
    if not separator:
        return line.split()
    csv.field_size_limit(max(len(line), csv.field_size_limit()))
    fields = next(csv.reader([re.sub(re.escape(separator), "\x1f", line)], delimiter="\x1f"))
    return [field.strip() for field in fields]


def _columns_are_alike(rows: list[list[str]]) -> bool:
    """Items are of about one length, which an item, a rating and a time are not."""
    columns = list(zip(*rows, strict=False))[1:]
    lengths = [sum(map(len, column)) / len(column) for column in columns]
    return not lengths or max(lengths) - min(lengths) < 1.5


def _find_first(path: Path, source: Draft) -> None:
    encoding, separator = source.values.get("encoding", "utf-8"), source.values.get("separator")
    lines = list(islice(harness.read_sequences(path, encoding, separator), LINES))
    firsts = [first for _, first, _ in lines]
    items = {item for _, _, row in lines for item in row}
    are_items = sum(first in items for first in firsts) / len(firsts)
    if begins_with_counts(lines):
        source.set("first", "count", "a line begins with its number of items")
    elif len(set(firsts)) == len(firsts) or not are_items:
        source.set("first", "user", "a line begins with its user")
    elif are_items > 0.5 and not all(first.isdigit() for first in firsts):
        source.set("first", "item", "each line is a basket, with no user")
    else:
        raise harness.InputError(
            f"{path}: cannot tell whether a line begins with its user or with an item; "
            "set 'first' to user or item"
        )
