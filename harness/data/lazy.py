"""Rows that are made when they are needed.

Each query has its user's whole history, so together they can be the square of the events.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from harness.data.ragged import Ragged, read_only, run_offsets

BATCH = 1 << 20  # values at once
MOST_HELD = 1 << 22  # values, or
TIMES_THE_EVENTS = 4

Maker = Callable[[np.ndarray], Ragged]  # the rows with these numbers


def held_or_lazy(make: Maker, sizes: np.ndarray, n_events: int) -> Ragged:
    """`sizes` says how long each row is at most."""
    if sizes.sum() <= max(MOST_HELD, TIMES_THE_EVENTS * n_events):
        return make(np.arange(len(sizes)))
    return LazyRagged(make, sizes)


class LazyRagged(Ragged):
    """What is not overridden here reads `values`, and so makes all the rows."""

    def __init__(self, make: Maker, sizes: np.ndarray) -> None:
        self._make, self._sizes = make, sizes

    def __len__(self) -> int:
        return len(self._sizes)

    def __getitem__(self, row: int) -> np.ndarray:
        return self._make(np.array([row])).values

    @cached_property
    def _whole(self) -> Ragged:
        return Ragged.joined([self._make(rows) for rows in self.batches()])

    @property
    def values(self) -> np.ndarray:
        return self._whole.values

    @property
    def offsets(self) -> np.ndarray:
        return self._whole.offsets

    @cached_property
    def lengths(self) -> np.ndarray:
        return read_only(np.concatenate([self._make(rows).lengths for rows in self.batches()]))

    def batches(self) -> list[np.ndarray]:
        before = np.cumsum(self._sizes) - self._sizes
        return np.split(np.arange(len(self)), run_offsets(before // BATCH)[1:-1])

    def take(self, rows: np.ndarray) -> Ragged:
        if self._sizes[rows[:-1]].sum() < BATCH:
            return self._make(rows)
        return LazyRagged(lambda some: self._make(rows[some]), self._sizes[rows])

    def map(self, change: Callable[[Ragged], Ragged]) -> Ragged:
        return LazyRagged(lambda rows: change(self._make(rows)), self._sizes)

    def then(self, other: Ragged) -> Ragged:
        sizes = self._sizes + other.lengths
        return LazyRagged(lambda rows: self._make(rows).then(other.take(rows)), sizes)

    def distinct(self) -> Ragged:
        return self.map(Ragged.distinct)

    def _holds(self, sought: Ragged, row_of: np.ndarray | None) -> np.ndarray:
        if row_of is not None:
            return self._whole._holds(sought, row_of)
        return np.concatenate([sought.take(r).is_in(self._make(r)) for r in self.batches()])
