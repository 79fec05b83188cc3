"""What a network reads: training examples and queries, in one form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numba import njit
from torch import Tensor

from harness.data.queries import Queries
from harness.data.ragged import Ragged, run_offsets
from harness.nn.bags import Bags
from harness.nn.device import tensor


@dataclass(frozen=True, eq=False)
class Pasts:
    """Past `p` is the events from `starts[p]` up to `ends[p]`. They are not copied out."""

    users: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    items: np.ndarray
    sessions: np.ndarray  # for each event, a number that changes with the session


class Batch:
    """Examples, each with a user, a past and a context.

    The examples of one session share their past, so that a network can encode it once. `past_users`
    and `history` have a row for each past, and `per_example` spreads such rows over the examples.
    """

    def __init__(
        self, pasts: Pasts, past_of: np.ndarray, context: Ragged, device: torch.device
    ) -> None:
        self.pasts, self.past_of, self.device = pasts, past_of, device
        self.context = Bags(context, device)

    @classmethod
    def of(cls, queries: Queries, device: torch.device) -> "Batch":
        history = queries.history
        bounds = history.offsets[:-1].copy(), history.offsets[1:].copy()
        pasts = Pasts(queries.users, *bounds, history.values, queries.history_sessions.values)
        return cls(pasts, np.arange(len(queries)), queries.context, device)

    def __len__(self) -> int:
        return len(self.past_of)

    @cached_property
    def past_users(self) -> Tensor:
        return tensor(self.pasts.users, self.device)

    def per_example(self, rows: Tensor) -> Tensor:
        return rows.index_select(0, tensor(self.past_of, self.device))

    def history(self, limit: int) -> Bags:
        """Each past's last `limit` distinct items, ordered by their latest occurrence."""
        pasts = self.pasts
        return Bags(Ragged(*_latest(pasts.items, pasts.starts, pasts.ends, limit)), self.device)

    def sequence(self, limit: int) -> Bags:
        """For each example, the last `limit` items of its `history` and then its context."""
        history = self.history(limit).lists.take(self.past_of)
        return Bags(history.then(self.context.lists), self.device).last(limit)

    def recent_sessions(self, limit: int) -> tuple[Bags, Bags]:
        """The items of each past's last `limit` sessions, and which of those each past has."""
        pasts = self.pasts
        starts = _session_starts(pasts.sessions, pasts.starts, pasts.ends, limit)
        events = Ragged.ranges(starts, pasts.ends)
        offsets = run_offsets(events.rows, pasts.sessions[events.values])
        numbers = np.arange(len(offsets) - 1)
        of_past = Ragged.from_rows(events.rows[offsets[:-1]], numbers, len(starts))
        sessions = Ragged(pasts.items[events.values], offsets)
        return Bags(sessions, self.device), Bags(of_past, self.device)


@njit(cache=True)
def _latest(
    items: np.ndarray, starts: np.ndarray, ends: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    found = np.empty(np.minimum(ends - starts, limit).sum(), np.int64)
    offsets = np.zeros(len(starts) + 1, np.int64)
    for past in range(len(starts)):
        first = end = offsets[past]
        for event in range(ends[past] - 1, starts[past] - 1, -1):
            if end - first == limit:
                break
            seen = False
            for other in found[first:end]:
                seen |= other == items[event]
            if not seen:
                found[end] = items[event]
                end += 1
        for step in range((end - first) // 2):
            left, right = first + step, end - 1 - step
            found[left], found[right] = found[right], found[left]
        offsets[past + 1] = end
    return found[: offsets[-1]], offsets


@njit(cache=True)
def _session_starts(
    sessions: np.ndarray, starts: np.ndarray, ends: np.ndarray, limit: int
) -> np.ndarray:
    found = ends.copy()
    for past in range(len(starts)):
        begun = 0
        while found[past] > starts[past] and begun < limit:
            found[past] -= 1
            begun += (
                found[past] == starts[past] or sessions[found[past] - 1] != sessions[found[past]]
            )
    return found
