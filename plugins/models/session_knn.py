import numpy as np
from scipy import sparse

import harness
from harness import param


class SessionKnn(harness.Ranker):
    """Session-based nearest neighbours (Jannach and Ludewig 2017).

    Of the `sample` latest training sessions that share an item with the context, take the `k` most
    like it, by the cosine of their item sets and then by recency. An item scores the sum of the
    cosines of the neighbours that hold it. Where data has no dates, later in the file is later.
    Where it has no sessions, all of a user's events are one, and the history is the context.
    """

    name = "session-knn"
    deterministic = True

    class Params(harness.Params):
        k: int = param(100, "neighbours", ge=1)
        sample: int = param(5000, "the latest sessions among which they are sought", ge=1)

        search_space = {"k": [30, 100, 300, 1000], "sample": [1000, 5000]}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.by_user = not train.has_sessions
        times = train.session_times
        if self.by_user:
            times = train.times[np.maximum(train.by_user.offsets[1:] - 1, 0)]
        latest_first = np.argsort(-times, kind="stable")
        self.sessions = train.baskets.take(latest_first).matrix(train.n_items, np.float64)
        # A sampled session is among the `sample` latest of each context item that it holds.
        by_item = sparse.csr_array(self.sessions.T)
        rows = harness.Ragged(by_item.indices.astype(np.int64), by_item.indptr.astype(np.int64))
        self.holders = rows.keep(rows.places < self.params.sample).matrix(len(times), float)

    def score(self, queries: harness.Queries) -> np.ndarray:
        context = (queries.history if self.by_user else queries.context).distinct()
        shared = context.matrix(queries.n_items, np.float64) @ self.holders
        shared.sort_indices()
        sizes = np.diff(self.sessions.indptr)
        for row, context_size in enumerate(context.lengths):
            span = slice(shared.indptr[row], shared.indptr[row + 1])
            sample = shared.indices[span][: self.params.sample]
            # Squared, so that equal cosines are equal quotients of integers, and truly tie.
            squares = shared.data[span][: len(sample)] ** 2 / (sizes[sample] * context_size)
            nearest = np.argsort(-squares, kind="stable")[: self.params.k]
            shared.data[span] = 0
            shared.data[span][nearest] = np.sqrt(squares[nearest])
        shared.eliminate_zeros()
        return np.asarray((shared @ self.sessions).toarray())
