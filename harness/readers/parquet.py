"""A Parquet file, or a folder of parts, as a source for DuckDB."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.errors import InputError
from harness.base.files import files_in, unreadable
from harness.readers.header import Layout
from harness.readers.sql import Source, quoted_path

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SUFFIXES = (".parquet", ".parq", ".pq")


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in SUFFIXES


def source(db: DuckDBPyConnection, path: Path) -> Source:
    from pyarrow import ArrowException, parquet

    parts = _parts(path) if path.is_dir() else [path]
    for part in parts:
        try:
            with unreadable(part), part.open("rb") as file:  # a cell's key learns of it here
                schema = parquet.read_schema(file)
        except ArrowException as error:
            raise InputError(f"{part} cannot be read as Parquet: {error}") from error
    # Folders such as date=2024-01-05 hold a column, whose values stay text.
    files = (
        f"read_parquet([{', '.join(map(quoted_path, parts))}], union_by_name = true, "
        f"hive_partitioning = {path.is_dir()}, hive_types_autocast = false)"
    )
    found = db.sql(f"FROM {files}")
    aliases = ", ".join(f"c{number}" for number in range(len(found.columns)))
    values = ", ".join(
        f"to_json(c{number}) AS c{number}" if str(kind).endswith("]") else f"c{number}"
        for number, kind in enumerate(found.types)
    )
    zones = {field.name: getattr(field.type, "tz", None) for field in schema}
    return Source(
        Layout("", found.columns, 0),
        f"(SELECT {values} FROM {files} AS file({aliases}))",
        zones={
            number: zone
            for number, name in enumerate(found.columns)
            if (zone := zones.get(name)) and zone != "UTC"
        },
    )


def _parts(folder: Path) -> list[Path]:
    """In the order of their numbers, without such files as Spark's `_SUCCESS`."""
    parts = [
        file
        for file in files_in(folder)
        if not any(re.match("[._][^=]*$", name) for name in file.relative_to(folder).parts)
    ]
    others = [file for file in parts if file.suffix.lower() not in (*SUFFIXES, "")]
    if others or not parts:
        found = others[0].name if others else "nothing"
        raise InputError(f"{folder} is a folder, so it should hold Parquet parts; it holds {found}")
    return sorted(parts, key=lambda part: re.sub("[0-9]+", lambda n: n[0].zfill(20), str(part)))
