"""Columns of text, turned into ids, times and numbers with the line of any fault."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from harness.base.errors import InputError
from harness.data.ragged import Ragged
from harness.readers import header
from harness.readers.clocks import parse_clocks, parse_offsets
from harness.readers.header import Layout, Saved
from harness.readers.lists import split_list
from harness.readers.numbers import parse_numbers
from harness.readers.text import open_text
from harness.readers.times import parse_times
from harness.readers.values import BadValueError


@dataclass(frozen=True, eq=False)
class TextTable:
    """Columns of text, by the names under which they were asked for."""

    saved: Saved
    layout: Layout
    columns: Mapping[str, pd.Categorical]
    notes: Sequence[str] = ()  # what of the file was passed over
    kept: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the `keep` it was read with
    origins: np.ndarray | None = None  # each row's number as it was read, once any has moved

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def path(self) -> Path:
        return self.saved.path

    @property
    def rows(self) -> np.ndarray:
        """Each row's number among the rows that were read, from 0."""
        return np.arange(len(self)) if self.origins is None else self.origins

    def where(self, wanted: np.ndarray) -> TextTable:
        """The rows where `wanted` is true, or the rows with these numbers."""
        columns = {
            name: values[wanted].remove_unused_categories() for name, values in self.columns.items()
        }
        return replace(self, columns=columns, origins=self.rows[wanted])

    def emptied(self, markers: Collection[str]) -> TextTable:
        """With these texts, such as NA, replaced by the empty one."""
        columns = dict(self.columns)
        for name, values in self.columns.items():
            if (is_marker := values.categories.isin(markers)).any():
                codes, texts = pd.factorize(values.categories.where(~is_marker, ""))
                columns[name] = pd.Categorical.from_codes(codes[values.codes], pd.Index(texts))
        return replace(self, columns=columns)

    def exploded(self, column: str, separators: str) -> TextTable:
        """A row for each member of the lists in a column, such as `a,b` or `["a", "b"]`."""
        values, lists = self.columns[column], []
        for text in values.categories:
            try:
                lists.append(split_list(text, separators))
            except ValueError as error:
                raise self.error(column, text, str(error)) from None
        codes, ids = pd.factorize(pd.Index([each for row in lists for each in row], dtype=str))
        offsets = np.cumsum([0, *map(len, lists)])
        members = Ragged(codes, offsets).take(values.codes.astype(np.int64))
        table = self.where(members.rows)
        found = pd.Categorical.from_codes(members.values, pd.Index(ids))
        return replace(table, columns={**table.columns, column: found})

    def ids(self, column: str, hint: str = "") -> pd.Categorical:
        """A column in which no value may be empty."""
        values = self.columns[column]
        if "" in values.categories:
            raise self.error(column, "", "is empty" + hint)
        return values

    def times(self, column: str, time_format: str | None = None) -> tuple[np.ndarray, bool]:
        """Microseconds since 1970, and whether they are dates or only an order."""
        codes = self.ids(column).codes
        times, dated = self._parsed(column, lambda texts: parse_times(texts, time_format))
        return times[codes], dated

    def clocks(self, column: str) -> np.ndarray:
        """Times of day, as microseconds since midnight."""
        codes = self.ids(column).codes
        return np.asarray(self._parsed(column, parse_clocks)[codes])

    def utc_offsets(self, column: str) -> np.ndarray:
        """For times such as 2024-01-05T10:00-08:00, the offset in seconds; 0 for any other."""
        return np.asarray(self._parsed(column, parse_offsets)[self.columns[column].codes])

    def numbers(
        self, column: str, missing: Sequence[str] = (), decimal: str | None = None
    ) -> np.ndarray:
        """Numbers, with a point or a comma for decimals. The texts in `missing` become NaN."""
        values = self.columns[column] if "" in missing else self.ids(column)
        numbers, known = np.full(len(values.categories), np.nan), ~values.categories.isin(missing)
        usual = self.layout.separator != ";"  # which is used where decimals follow a comma
        numbers[known] = self._parsed(
            column, lambda texts: parse_numbers(texts[known], decimal, point_is_usual=usual)
        )
        return np.asarray(numbers[values.codes])

    def first(self, column: str) -> str:
        """A column's value in the first row."""
        return str(self.columns[column][0])

    def first_of_each(self, key: str, **columns: str) -> pd.DataFrame:
        """A table of users or items: for each id in `key`, these columns of its first row."""
        ids = self.columns[key]
        first = np.flatnonzero(~pd.Series(ids.codes).duplicated())
        values = {name: self.columns[column][first] for name, column in columns.items()}
        return pd.DataFrame(values, index=pd.Index(ids[first]).astype(str))

    def error(self, column: str, value: str, problem: str) -> InputError:
        """An error about the first line that has this value in this column."""
        shown = f": {value!r:.60}" if value else ""
        row = self.rows[np.argmax(self.columns[column] == value)]
        return InputError(f"{self._place(row)}: column '{column}'{shown} {problem}")

    def _parsed[T](self, column: str, parse: Callable[[pd.Index], T]) -> T:
        try:
            return parse(self.columns[column].categories)
        except BadValueError as bad:
            raise self.error(column, bad.value, bad.problem) from None

    def _place(self, row: int) -> str:
        saved, layout = self.saved, self.layout
        if not layout.separator:
            return f"{self.path}, row {row + 1}"
        tests = [(header.column_number("", layout.names, n), self.kept[n]) for n in self.kept]
        with open_text(self.path, saved.encoding, saved.sheet) as text:
            found = header.records(
                islice(text, layout.header_line, None), layout.separator, saved.quotes
            )
            lines = (
                line + layout.header_line
                for line, fields in found
                if any(fields) and all(fields[number] in values for number, values in tests)
            )
            return f"{self.path}:{next(islice(lines, row, None), '')}".rstrip(":")
