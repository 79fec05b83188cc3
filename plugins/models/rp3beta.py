import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices, products


class Rp3Beta(harness.Ranker):
    """RP3beta (Paudel et al. 2016): a walk from an item to a user to an item.

        w_ij = n_i^-alpha n_j^-beta (sum over the users u of both of n_u^-alpha),   s = x W

    where n counts an item's users, or a user's items. P3alpha (Cooper et al. 2014) is beta = 0.

    W is pruned as by Ferrari Dacrema et al. (2021), whose code's defaults are the published recipe:
    no diagonal, the k largest of each row, perhaps scaled to sum to 1, then those of each column.
    """

    name = "rp3beta"
    deterministic = True

    class Params(harness.Recipes):
        k: int = param(200, "neighbours", ge=1)
        alpha: float = param(0.6, "the power of each step's probability", ge=0, le=4)
        beta: float = param(0.3, "discounts a popular candidate", ge=0, le=4)
        normalise: bool = param(False, "scale each item's weights to sum to 1")

        published = {"k": 100, "alpha": 1, "beta": 0.6, "normalise": True}
        search_space = {
            "k": {"int": [20, 1000]},
            "alpha": {"uniform": [0, 1.5]},
            "beta": {"uniform": [0, 1]},
            "normalise": [False, True],
        }

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, x = self.params, matrices.binary(train.by_user, train.n_items)
        n_u, n_i = matrices.degrees(x)
        to_users = matrices.scaled(x.T.tocsr(), n_i**-p.alpha)
        to_items = matrices.scaled(x, n_u**-p.alpha, n_i**-p.beta)
        weights = products.nearest(to_users, to_items, p.k, own=np.arange(train.n_items))
        if p.normalise:
            weights = matrices.summing_to_one(weights)
        self.weights = products.largest(weights.T.tocsr(), p.k).T.tocsr()

    def score(self, queries: harness.Queries) -> np.ndarray:
        return products.dense(matrices.known(queries), self.weights)
