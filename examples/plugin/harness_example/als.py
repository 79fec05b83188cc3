"""A wrapper for another library's model."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse

import harness
from harness import param


class ImplicitAls(harness.Ranker):
    """Weighted matrix factorisation (Hu, Koren and Volinsky 2008), from the library implicit."""

    name = "implicit-als"

    class Params(harness.Params):
        dim: int = param(16, "factors", ge=1)
        l2: float = param(1.0, "the penalty", gt=0)
        alpha: float = param(2.0, "the weight of an event", gt=0)
        epochs: int = param(15, "sweeps", ge=1)

        search_space = {"dim": [16, 64, 256], "l2": {"log": [0.01, 100]}, "alpha": {"log": [1, 50]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        als = AlternatingLeastSquares(
            factors=self.params.dim,
            regularization=self.params.l2,
            alpha=self.params.alpha,
            iterations=self.params.epochs,
            num_threads=run.threads,
            random_state=run.seed,
        )
        als.fit(sparse.csr_matrix(train.by_user.matrix(train.n_items)), show_progress=False)
        # Keep the arrays and not the library's object, so that the model can be saved.
        self.users, self.items = als.user_factors, als.item_factors

    def score(self, queries: harness.Queries) -> np.ndarray:
        return np.asarray(self.users[queries.users] @ self.items.T)
