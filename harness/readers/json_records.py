"""JSON lines, or a JSON array of records, as a source for DuckDB."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from harness.base.errors import InputError, explain
from harness.readers.header import Layout
from harness.readers.sql import Source, quoted, quoted_path

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_KEYS = 1000


def is_json(lines: Sequence[str]) -> bool:
    return bool(re.match(r"""\s*\[?\s*\{\s*["']""", "".join(line[:100] for line in lines)))


def source(
    db: DuckDBPyConnection, path: Path, lines: Sequence[str], rest: TextIO, rows: Path
) -> Source:
    """Each key is a column. Values stay as they are written, with no type guessed."""
    import duckdb

    with rows.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(lines)
        shutil.copyfileobj(rest, copy, 1 << 22)
    file = f"read_json_objects({quoted_path(rows)}, format = 'auto')"
    try:
        found = db.sql(
            "SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place "
            f"FROM (SELECT json_keys(json) AS keys FROM {file})) "
            f"GROUP BY key ORDER BY min(place), key LIMIT {MAX_KEYS + 1}"
        ).fetchall()
    except duckdb.InvalidInputException as error:
        fault = _fault(rows) or f" {explain(error).replace(str(rows), path.name)}"
        raise InputError(f"{path}:{fault}") from error
    names = [name for (name,) in found]
    if len(names) > MAX_KEYS:
        raise InputError(f"{path} has over {MAX_KEYS:,} keys; it should have a record for each row")
    pointers = ", ".join(quoted("/" + n.replace("~", "~0").replace("/", "~1")) for n in names)
    values = ", ".join(f"found[{number + 1}] AS c{number}" for number in range(len(names)))
    return Source(
        Layout("", names, 0),
        f"(SELECT {values} FROM (SELECT json_extract_string(json, [{pointers}]) AS found "
        f"FROM {file}))",
    )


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
