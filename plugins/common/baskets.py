"""Users' profiles from their baskets, for the neighbour models of the next basket."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

import harness


@dataclass(frozen=True, eq=False)
class Baskets:
    """Some users' items. Beside each, its basket's `place` from 0 and its user's `total`."""

    items: harness.Ragged
    place: np.ndarray
    total: np.ndarray
    n_items: int

    @classmethod
    def of_users(cls, train: harness.Interactions) -> Baskets:
        return cls.numbered(train.by_user, train.sessions.rows, train.n_items)

    @classmethod
    def of_queries(cls, queries: harness.Queries) -> Baskets:
        """A session that is under way is the latest basket."""
        numbers = queries.history_sessions
        if queries.in_session:
            numbers = numbers.then(
                queries.context.holding(np.full_like(queries.context.values, -1))
            )
        return cls.numbered(queries.sequence, numbers.values, queries.n_items)

    @classmethod
    def numbered(cls, items: harness.Ragged, numbers: np.ndarray, n_items: int) -> Baskets:
        """From a number for each item that changes with the basket."""
        begins = items.places == 0
        begins[1:] |= numbers[1:] != numbers[:-1]
        basket = np.cumsum(begins) - 1
        place = basket - basket[items.offsets[items.rows]]
        total = items.sums(begins).astype(np.int64)[items.rows]
        once = harness.Ragged.from_rows(basket, items.values, int(begins.sum())).is_first()
        return cls(items.keep(once), place[once], total[once], n_items)

    def profiles(self, weights: np.ndarray) -> sparse.csr_array:
        """Users x items: the sums of a weight for each item in each basket."""
        cells = self.items.rows.astype(np.int32), self.items.values.astype(np.int32)
        return sparse.csr_array((weights, cells), (len(self.items), self.n_items), np.float32)
