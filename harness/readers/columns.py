"""Columns of text, turned into ids, times and numbers with the line of any fault."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from harness.base.errors import InputError
from harness.readers import header
from harness.readers.header import Layout
from harness.readers.text import open_text
from harness.readers.times import BadTimeError, parse_times


@dataclass(frozen=True, eq=False)
class TextTable:
    """Columns of text, by the names under which they were asked for."""

    path: Path
    encoding: str
    layout: Layout
    columns: Mapping[str, pd.Categorical]

    def where(self, wanted: np.ndarray) -> "TextTable":
        """The rows where `wanted` is true."""
        columns = {
            name: values[wanted].remove_unused_categories() for name, values in self.columns.items()
        }
        return replace(self, columns=columns)

    def ids(self, column: str, hint: str = "") -> pd.Categorical:
        """A column in which no value may be empty."""
        values = self.columns[column]
        if "" in values.categories:
            raise self.error(column, "", "is empty" + hint)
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
