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
class Histories:
    """History `p` is the events from `starts[p]` up to `ends[p]`. They are not copied out."""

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
        self,
        histories: Histories,
        past_of: np.ndarray,
        context: Ragged,
        in_session: bool,
        device: torch.device,
    ) -> None:
        self.histories, self.past_of, self.device = histories, past_of, device
        self.in_session = in_session  # if not, the context repeats the past's last session
        self.context = Bags(context, device)

    @classmethod
    def of(cls, queries: Queries, device: torch.device) -> Batch:
        history = queries.history
        bounds = history.offsets[:-1].copy(), history.offsets[1:].copy()
        histories = Histories(
            queries.users, *bounds, history.values, queries.history_sessions.values
        )
        return cls(histories, np.arange(len(queries)), queries.context, queries.in_session, device)

    def __len__(self) -> int:
        return len(self.past_of)

    @cached_property
    def past_users(self) -> Tensor:
        return tensor(self.histories.users, self.device)

    def per_example(self, rows: Tensor) -> Tensor:
        """From a row for each past, a row for each example."""
        return rows.index_select(0, tensor(self.past_of, self.device))

    def history(self, limit: int) -> Bags:
        """Each past's last `limit` distinct items, ordered by their latest occurrence."""
        past = self.histories
        return Bags(Ragged(*_latest(past.items, past.starts, past.ends, limit)), self.device)

    def sequence(self, limit: int) -> Bags:
        """For each example, its last `limit` items in order.

        In a session they are the `history` and then the context. Otherwise they are the past's
        last events, repeats and all.
        """
        past = self.histories
        if self.in_session:
            lists = self.history(limit).lists.take(self.past_of).then(self.context.lists)
        else:
            events = Ragged.ranges(np.maximum(past.starts, past.ends - limit), past.ends)
            lists = events.pick(past.items).take(self.past_of)
        return Bags(lists.last(limit), self.device)

    def known_items(self) -> Bags:
        """For each example, all the distinct items of its past and its context."""
        return Bags(self.sequence(np.iinfo(np.int32).max).lists.distinct(), self.device)

    def prefixes(self, limit: int, *, session_only: bool = False) -> tuple[Bags, Bags]:
        """For a causal encoder: sequences of items, and the members that each example may read.

        The ids of the second are numbers of members of the first. Outside a session, a user's
        examples are prefixes of one sequence, so one pass serves them all; a longer one is cut
        into pieces, from its end.
        """
        if self.in_session:
            sequences = self.context.last(limit) if session_only else self.sequence(limit)
            return sequences, sequences.places()
        starts, ends = self.histories.starts, self.histories.ends
        users = Ragged(ends.copy(), run_offsets(starts))
        last = np.maximum.reduceat(ends, users.offsets[:-1])[users.rows]
        piece_ends = last - (last - ends) // limit * limit
        piece_starts = np.maximum(starts, piece_ends - limit)
        pieces = Ragged(piece_ends, run_offsets(piece_starts, piece_ends))
        firsts = pieces.offsets[:-1]
        events = Ragged.ranges(piece_starts[firsts], piece_ends[firsts])
        members = events.offsets[pieces.rows]
        readable = Ragged.ranges(members, members + ends - piece_starts).take(self.past_of)
        return Bags(events.pick(self.histories.items), self.device), Bags(readable, self.device)

    def recent_sessions(self, limit: int) -> tuple[Bags, Bags]:
        """The items of each past's last `limit` sessions, and which of those each past has."""
        past = self.histories
        starts = _session_starts(past.sessions, past.starts, past.ends, limit)
        events = Ragged.ranges(starts, past.ends)
        offsets = run_offsets(events.rows, past.sessions[events.values])
        numbers = np.arange(len(offsets) - 1)
        of_past = Ragged.from_rows(events.rows[offsets[:-1]], numbers, len(starts))
        sessions = Ragged(past.items[events.values], offsets)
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
