import numpy as np
from scipy import sparse

import harness
from harness import param


class Cooccurrence(harness.Ranker):
    """Items that have shared sessions with the items of the context.

        s(j) = sum over i in C of n(i, j) / ((n(i) + shrink)^alpha (n(j) + shrink)^beta)

    where n counts training sessions, or users if the data has no sessions.
    """

    name = "cooccurrence"
    deterministic = True

    class Params(harness.Params):
        shrink: float = param(5.0, "damps rare items", gt=0)
        alpha: float = param(0.5, "discounts a popular context item", ge=0)
        beta: float = param(0.25, "discounts a popular candidate", ge=0)

        search_space = {"alpha": {"uniform": [0, 1]}, "beta": {"uniform": [0, 1]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        sessions = train.baskets.matrix(train.n_items)
        counts = (sessions.sum(axis=0) + self.params.shrink).astype(np.float32)
        sources, candidates = counts**-self.params.alpha, counts**-self.params.beta
        self.weights = sparse.csr_array((sessions.T @ sessions) * sources[:, None] * candidates)

    def score(self, queries: harness.Queries) -> np.ndarray:
        context = queries.context.distinct().matrix(self.weights.shape[0])
        return np.asarray((context @ self.weights).toarray())
