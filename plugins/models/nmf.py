import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices
from harness_plugins.common.nonnegative import Factorisation, Peers


class Nmf(harness.RatingModel):
    """Non-negative matrix factorisation: rhat = p_u . q_i, with no biases.

    It fits the observed ratings only; a general NMF routine would take the missing ones for zeros.
    It is APAR without peers, and shares its updates.
    """

    name = "nmf"
    unrated_last = True

    class Params(harness.Params):
        dim: int = param(15, "factors", ge=1, le=10_000)
        l2: float = param(0.1, "the penalty on all factors, against the sum of errors", ge=0)
        epochs: int = param(200, "the most passes", ge=1)
        patience: int | None = param(
            40, "stop after so many with no gain; null runs them all", ge=1
        )

        search_space = {"dim": [5, 15, 50], "l2": {"log": [0.01, 2]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, alone = self.params, Peers(np.full(train.n_users, -1), np.ones(train.n_users))
        solver = Factorisation(matrices.by_user(train, train.ratings), alone, p.dim, p.l2, run.rng)
        self.has_user, self.has_item = train.by_user.lengths > 0, train.item_counts() > 0

        def epoch() -> float:
            objective = solver.step()
            self.user_vectors, self.item_vectors = solver.u, solver.q
            return objective

        run.train(self, epoch, p.epochs, p.patience)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        estimates = matrices.pair_dots(self.user_vectors, self.item_vectors, users, items)
        return np.where(self.has_user[users] & self.has_item[items], estimates, np.nan)
