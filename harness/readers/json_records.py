"""JSON lines, or a JSON array of records, as a source for DuckDB."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from harness.base.errors import InputError, explain
from harness.readers.header import Layout, fold_name
from harness.readers.sql import Source, quoted, quoted_path

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_KEYS = 1000
MAX_NESTED_KEYS = 50  # with more, the keys are data and not names
SAMPLED_RECORDS = 1000  # from which nested keys are learnt


@dataclass(frozen=True)
class Column:
    keys: tuple[str, ...]
    within: tuple[str, ...] = ()  # the keys of the list whose records hold it

    @property
    def name(self) -> str:
        return "[].".join(".".join(keys) for keys in (self.within, self.keys) if keys)


def is_json(lines: Sequence[str]) -> bool:
    return bool(re.match(r"""\s*\[?\s*\{\s*["']""", "".join(line[:100] for line in lines)))


def source(
    db: DuckDBPyConnection,
    path: Path,
    lines: Sequence[str],
    rest: TextIO,
    wanted: Sequence[str],
    rows: Path,
) -> Source:
    """Each key is a column, and so is `user.id`. Values stay as written, with no type guessed.

    If a column such as `events[].item` is wanted, each record of that list is a row.
    """
    import duckdb

    with rows.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(lines)
        shutil.copyfileobj(rest, copy, 1 << 22)
    file = f"read_json_objects({quoted_path(rows)}, format = 'auto')"
    try:
        columns = _columns(db, path, file)
    except duckdb.InvalidInputException as error:
        fault = _fault(rows) or f" {explain(error).replace(str(rows), path.name)}"
        raise InputError(f"{path}:{fault}") from error
    folded = set(map(fold_name, wanted))
    lists = {c.within for c in columns if c.within and fold_name(c.name) in folded}
    if len(lists) > 1:
        names = " and ".join(sorted(".".join(each) for each in lists))
        raise InputError(f"{path}: the columns lie in several lists ({names}), and a row is of one")
    member = "NULL::JSON"
    for within in lists:  # a record whose list is empty stays, as a row with gaps
        members = f"json_extract(json, {_pointer(within)})::JSON[]"
        member = f"unnest(if(len({members}) > 0, {members}, [NULL]))"
    pointers = ", ".join(_pointer(column.keys) for column in columns)
    values = ", ".join(
        f"{'own' if column.within else 'found'}[{number + 1}] AS c{number}"
        if not column.within or column.within in lists
        else f"NULL AS c{number}"
        for number, column in enumerate(columns)
    )
    return Source(
        Layout("", [column.name for column in columns], 0),
        f"(SELECT {values} FROM (SELECT found, json_extract_string(member, [{pointers}]) AS own "
        f"FROM (SELECT json_extract_string(json, [{pointers}]) AS found, {member} AS member "
        f"FROM {file})))",
    )


def _columns(db: DuckDBPyConnection, path: Path, file: str) -> list[Column]:
    keys = db.sql(
        "SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place "
        f"FROM (SELECT json_keys(json) AS keys FROM {file})) "
        f"GROUP BY key ORDER BY min(place), key LIMIT {MAX_KEYS + 1}"
    ).fetchall()
    if len(keys) > MAX_KEYS:
        raise InputError(f"{path} has over {MAX_KEYS:,} keys; it should have a record for each row")
    [(found,)] = db.sql(
        f"SELECT json_group_structure(json) FROM (FROM {file} LIMIT {SAMPLED_RECORDS})"
    ).fetchall()
    if not isinstance(shapes := json.loads(found), dict):
        raise InputError(f'{path} should hold JSON records alone, such as {{"user": 7, ...}}')
    return [column for (key,) in keys for column in _leaves(shapes.get(key), Column((key,)))]


def _leaves(shape: Any, at: Column) -> Iterator[Column]:
    if isinstance(shape, list) and shape and isinstance(shape[0], dict) and not at.within:
        shape, at = shape[0], Column((), at.keys)
    if isinstance(shape, dict) and 0 < len(shape) <= MAX_NESTED_KEYS:
        for key, inner in shape.items():
            yield from _leaves(inner, Column((*at.keys, key), at.within))
    else:
        yield at if at.keys else Column(at.within)


def _pointer(keys: Sequence[str]) -> str:
    return quoted("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys))


def _fault(rows: Path) -> str | None:
    """The line that is not JSON. DuckDB's own number for it may be one too high."""
    with rows.open(encoding="utf-8") as text:
        is_array = text.read(1000).lstrip().startswith("[")
        text.seek(0)
        for before, piece in enumerate([text.read()] if is_array else text):
            try:
                json.loads(piece.rstrip() or "0")
            except json.JSONDecodeError as error:
                return f"{before + error.lineno}: not JSON: {error.msg.lower()}"
    return None
