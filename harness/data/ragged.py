"""Lists of different lengths, held as one array with offsets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from scipy import sparse


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_offsets(*keys: np.ndarray) -> np.ndarray:
    """The offsets of the runs over which all the keys stay the same."""
    is_edge = np.ones(len(keys[0]) + 1, bool)
    is_edge[1:-1] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(is_edge)


def stable_order(ids: np.ndarray) -> np.ndarray:
    """A stable argsort of indices, several times quicker than NumPy's."""
    keys = np.left_shift(ids, 32, dtype=np.int64) | np.arange(len(ids))
    order: np.ndarray = np.sort(keys) & 0xFFFFFFFF
    return order


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        read_only(self.values)
        read_only(self.offsets)

    @classmethod
    def from_lists(cls, rows: Iterable[Sequence[int]]) -> Ragged:
        rows = list(rows)
        values = np.array([value for row in rows for value in row], np.int64)
        return cls(values, offsets_of(np.array([len(row) for row in rows], np.int64)))

    @classmethod
    def from_rows(cls, rows: np.ndarray, values: np.ndarray, n_rows: int) -> Ragged:
        """From values, and the row of each in ascending order."""
        return cls(values, offsets_of(np.bincount(rows, minlength=n_rows)))

    @classmethod
    def ranges(cls, starts: np.ndarray, ends: np.ndarray) -> Ragged:
        """Row `i` counts from `starts[i]` up to `ends[i]`."""
        offsets = offsets_of(ends - starts)
        return cls(
            np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts), offsets
        )

    @classmethod
    def places_by_value(cls, ids: np.ndarray) -> Ragged:
        """For each distinct id, in ascending order, the places where it stands."""
        order = stable_order(ids)
        return cls(order, run_offsets(ids[order]))

    @classmethod
    def joined(cls, pieces: Sequence[Ragged]) -> Ragged:
        """The rows of each piece in turn."""
        lengths = np.concatenate([piece.lengths for piece in pieces])
        return Ragged(np.concatenate([piece.values for piece in pieces]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @cached_property
    def lengths(self) -> np.ndarray:
        return read_only(np.diff(self.offsets))

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each value."""
        return read_only(np.repeat(np.arange(len(self)), self.lengths))

    @property
    def firsts(self) -> np.ndarray:
        """The first value of each row. None may be empty."""
        return np.asarray(self.values[self.offsets[:-1]])

    @property
    def places(self) -> np.ndarray:
        """Each value's place in its row, from 0."""
        places: np.ndarray = np.arange(len(self.values)) - self.offsets[self.rows]
        return places

    def holding(self, values: np.ndarray) -> Ragged:
        """Rows of the same lengths, with other values."""
        return Ragged(values, self.offsets)

    def pick(self, array: np.ndarray) -> Ragged:
        """Look each value up in an array."""
        return self.holding(array[self.values])

    def take(self, rows: np.ndarray) -> Ragged:
        """The rows with these numbers."""
        return Ragged.ranges(self.offsets[rows], self.offsets[rows + 1]).pick(self.values)

    def keep(self, wanted: np.ndarray) -> Ragged:
        """Only the values where `wanted` is true."""
        return Ragged(self.values[wanted], offsets_of(wanted)[self.offsets])

    def last(self, count: int) -> Ragged:
        """At most the last `count` values of each row."""
        ends = self.offsets[1:]
        return Ragged.ranges(np.maximum(self.offsets[:-1], ends - count), ends).pick(self.values)

    def then(self, other: Ragged) -> Ragged:
        """Each row followed by the same row of `other`."""
        values = np.empty(len(self.values) + len(other.values), self.values.dtype)
        values[np.arange(len(self.values)) + other.offsets[self.rows]] = self.values
        values[np.arange(len(other.values)) + self.offsets[other.rows + 1]] = other.values
        return Ragged(values, self.offsets + other.offsets)

    def is_first(self) -> np.ndarray:
        """Whether each value occurs for the first time in its row."""
        first = np.ones(len(self.values), bool)
        # A few rows at a time, so that the sort stays in the processor's cache.
        edges = self.offsets[np.searchsorted(self.offsets, np.arange(0, len(first), 1 << 16))]
        for start, end in pairwise([*edges, len(first)]):
            order = start + stable_order(self.values[start:end])
            values, rows = self.values[order], self.rows[order]
            first[order[1:]] = (values[1:] != values[:-1]) | (rows[1:] != rows[:-1])
        return first

    def is_last(self) -> np.ndarray:
        """Whether each value occurs for the last time in its row."""
        backwards = Ragged(self.values[::-1], self.offsets[-1] - self.offsets[::-1])
        return backwards.is_first()[::-1]

    def distinct(self) -> Ragged:
        """Each row without its repeats."""
        return self.keep(self.is_first())

    def is_in(self, other: Ragged, row_of: np.ndarray | None = None) -> np.ndarray:
        """Whether each value is in the same row of `other`, or in its row `row_of[row]`."""
        return other._holds(self, row_of)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """Each row's total, given a number per value."""
        return np.bincount(self.rows, weights, minlength=len(self))

    def matrix(self, n_columns: int, dtype: Any = np.float32) -> sparse.csr_array:
        """How often each row holds each value."""
        from scipy import sparse

        ones = np.ones(len(self.values), dtype)
        return sparse.csr_array((ones, (self.rows, self.values)), shape=(len(self), n_columns))

    def batches(self) -> list[np.ndarray]:
        """The numbers of all rows, in runs that are small enough to hold at once."""
        return [np.arange(len(self))]

    def map(self, change: Callable[[Ragged], Ragged]) -> Ragged:
        """The result of a function that treats each row on its own."""
        return change(self)

    def _holds(self, sought: Ragged, row_of: np.ndarray | None) -> np.ndarray:
        known = np.append(np.sort(self._pairs()), np.iinfo(np.int64).max)
        pairs = sought._pairs(row_of)
        found: np.ndarray = known[np.searchsorted(known, pairs)] == pairs
        return found

    def _pairs(self, row_of: np.ndarray | None = None) -> np.ndarray:
        rows = self.rows if row_of is None else row_of[self.rows]
        pairs: np.ndarray = (rows << 32) | self.values
        return pairs
