import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices, products, spectral


class GfCf(harness.Ranker):
    """GF-CF (Shen et al. 2021): a linear and an ideal low-pass filter on the graph of items.

        R = D_u^-1/2 X D_i^-1/2,   s = x R'R + weight x D_i^-1/2 V V' D_i^1/2

    D counts a user's items, or an item's users, and V holds R's top right singular vectors. R'R is
    never formed. The defaults are the paper's.
    """

    name = "gf-cf"
    deterministic = True

    class Params(harness.Recipes):
        dim: int = param(256, "singular vectors", ge=1, le=10_000)
        weight: float = param(0.3, "of the low-pass filter", ge=0)
        rounds: int = param(12, "of the subspace iteration that finds V", ge=1)

        published = {"dim": 256, "weight": 0.3}
        search_space = {"dim": [16, 64, 256, 512], "weight": {"uniform": [0, 1]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        x = matrices.binary(train.by_user, train.n_items)
        n_u, self.n_i = matrices.degrees(x)
        self.r = matrices.scaled(x, n_u**-0.5, self.n_i**-0.5)
        self.r_by_item = self.r.T.tocsr()
        v = spectral.right_vectors(self.r, self.params.dim, self.params.rounds)
        self.vectors = np.sqrt(self.n_i)[:, None] * v  # D_i^1/2 V

    def score(self, queries: harness.Queries) -> np.ndarray:
        x, weights = matrices.known(queries), np.full(len(queries), self.params.weight)
        low_pass = matrices.scaled(x, weights, 1 / self.n_i) @ self.vectors @ self.vectors.T
        return products.dense(x @ self.r_by_item, self.r, onto=low_pass)
