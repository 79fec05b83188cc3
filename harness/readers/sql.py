"""What the readers of each kind of file hand to DuckDB."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.readers.header import Layout


@dataclass(frozen=True)
class Source:
    layout: Layout
    sql: str  # a relation with the columns c0, c1, ...
    notes: Sequence[str] = ()
    swallowed: str | None = None  # an expression: a value that seems to hold whole rows, or NULL
    zones: Mapping[int, str] = field(default_factory=dict)  # of columns of times, by number


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quoted_path(path: Path) -> str:
    return quoted(glob.escape(str(path.resolve())))  # DuckDB takes a path for a pattern
