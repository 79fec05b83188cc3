from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices
from harness_plugins.common.nonnegative import (
    TINY,
    Factorisation,
    Peers,
    pulls,
    require_nonnegative,
)

Epoch = Callable[[], float]


class Nmf(harness.RatingModel):
    """Non-negative matrix factorisation: rhat = p_u . q_i, with no biases.

    It fits the observed ratings only; a general NMF routine would take the missing ones for zeros.
    It is APAR without peers, and shares its updates.

    The published recipe is the default of the library Surprise, with `updates: joint`: l2 counts
    for each rating, the factors start from U(0, 1), and both sides move at once (Luo et al. 2014):

        p_u <- p_u (sum of r q_i) / (sum of rhat q_i + l2 p_u), and q_i likewise
    """

    name = "nmf"
    unrated_last = True

    class Params(harness.Recipes):
        dim: int = param(15, "factors", ge=1, le=10_000)
        l2: float = param(0.1, "the penalty on all factors, against the sum of errors", ge=0)
        updates: Literal["alternating", "joint"] = param("alternating", "see above")
        epochs: int = param(200, "the most passes", ge=1)
        patience: int | None = param(
            40, "stop after so many with no gain; null runs them all", ge=1
        )

        published = {"updates": "joint", "dim": 15, "l2": 0.06, "epochs": 50, "patience": None}
        search_space = {"dim": [5, 15, 50], "l2": {"log": [0.01, 2]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, ratings = self.params, matrices.by_user(train, train.ratings)
        self.has_user, self.has_item = train.by_user.lengths > 0, train.item_counts() > 0
        updates = self.joint if p.updates == "joint" else self.alternating
        run.train(self, updates(ratings, run.rng), p.epochs, p.patience)

    def alternating(self, ratings: sparse.csr_array, rng: np.random.Generator) -> Epoch:
        alone = Peers(np.full(ratings.shape[0], -1), np.ones(ratings.shape[0]))
        solver = Factorisation(ratings, alone, self.params.dim, self.params.l2, rng)

        def epoch() -> float:
            objective = solver.step()
            self.user_vectors, self.item_vectors = solver.u, solver.q
            return objective

        return epoch

    def joint(self, ratings: sparse.csr_array, rng: np.random.Generator) -> Epoch:
        require_nonnegative(ratings)
        sides = ratings, ratings.T.tocsr()
        penalties = [self.params.l2 * np.diff(side.indptr)[:, None] for side in sides]
        p, q = (rng.random((rows, self.params.dim)) for rows in ratings.shape)
        self.user_vectors, self.item_vectors = p, q

        def epoch() -> float:
            p, q = self.user_vectors, self.item_vectors
            sums = pulls(sides[0], p, q), pulls(sides[1], q, p)
            for own, (wanted, given, _), penalty in zip((p, q), sums, penalties, strict=True):
                own *= wanted / np.maximum(given + penalty * own, TINY)
            return float(sums[0][2] / ratings.nnz)

        return epoch

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        estimates = matrices.pair_dots(self.user_vectors, self.item_vectors, users, items)
        return np.where(self.has_user[users] & self.has_item[items], estimates, np.nan)
