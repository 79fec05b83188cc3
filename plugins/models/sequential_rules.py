import numpy as np
from scipy import sparse

import harness


class SequentialRules(harness.Ranker):
    """What has followed the query's last item (Ludewig and Jannach 2018).

    Each time j comes d events after i in a user's training sequence, s(j | i) gains 1 / d. Ties
    fall by popularity. For a task inside a session, both must be in one session.
    """

    name = "sequential-rules"
    deterministic = True

    class Params(harness.Params):
        steps: int = harness.param(10, "the greatest distance", ge=1, le=1000)

        search_space = {"steps": {"int": [1, 20]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        within = train.has_sessions and run.task in ("session-completion", "next-item")
        owners, shape = train.sessions.rows if within else train.users, (train.n_items,) * 2
        self.rules = sparse.csr_array(shape)
        for distance in range(1, self.params.steps + 1):
            first = np.flatnonzero(owners[distance:] == owners[:-distance])
            pairs = train.items[first], train.items[first + distance]
            self.rules += sparse.csr_array((np.full(len(first), 1 / distance), pairs), shape)
        self.popularity = 1e-9 * train.item_counts() / len(train)

    def score(self, queries: harness.Queries) -> np.ndarray:
        last = queries.sequence.last(1).matrix(queries.n_items, np.float64)
        return np.asarray((last @ self.rules).toarray() + self.popularity)
