from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common.factors import FactorParams, Factors
from harness_plugins.common.matrices import ridge_rows, rows_of
from harness_plugins.common.sgd import Sgd


class Mf(Factors):
    """Biased matrix factorisation: rhat = mu + b_u + b_i + p_u . q_i.

    Both solvers minimise the sum over ratings of e^2 + l2 (b_u^2 + b_i^2 + |p_u|^2 + |q_i|^2). SGD
    takes users in a random order, and each one's ratings in a random order. The published recipe
    is the default of the library Surprise.
    """

    name = "mf"

    class Params(FactorParams):
        solver: Literal["sgd", "als"] = param("sgd", "als has no use for lr")

        published = {
            "dim": 100,
            "lr": 0.005,
            "l2": 0.02,
            "epochs": 20,
            "patience": None,
            "init_std": 0.1,
        }

        def check(self) -> None:
            if self.solver == "als" and not self.l2:
                raise ValueError("als needs an 'l2' above 0")

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, ratings = self.params, self.start(train, run.rng)
        if p.solver == "sgd":
            epoch = partial(Sgd(self, ratings, run.rng, implicit=False).epoch, p.lr, p.l2, p.l2)
        else:
            epoch = partial(self.sweep, ratings, ratings.T.tocsr())
        run.train(self, epoch, p.epochs, p.patience)

    def sweep(self, by_user: sparse.csr_array, by_item: sparse.csr_array) -> float:
        self.user_vectors, self.user_bias = self.solve(by_user, self.item_vectors, self.item_bias)
        self.item_vectors, self.item_bias = self.solve(by_item, self.user_vectors, self.user_bias)
        cells = rows_of(by_user)
        return float(np.mean((self.predict(cells.rows, cells.values) - by_user.data) ** 2))

    def solve(
        self, ratings: sparse.csr_array, vectors: np.ndarray, bias: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        targets = ratings.copy()
        targets.data -= self.mean + bias[ratings.indices]
        features = np.column_stack([vectors, np.ones(len(vectors))])
        solved = ridge_rows(targets, features, self.params.l2 * np.diff(ratings.indptr))
        return solved[:, :-1].copy(), solved[:, -1].copy()
