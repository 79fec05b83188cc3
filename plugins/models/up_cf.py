import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices, products
from harness_plugins.common.baskets import Baskets


class UpCf(harness.Ranker):
    """UP-CF@r (Faggioli et al. 2020): what a user and their neighbours have bought lately.

    A profile u is the share of a user's last r baskets that hold each item. With I the set of all
    that a user has bought, and v over the k nearest other users,

        s = u + sum over v of (|I_u & I_v| / (|I_u|^a |I_v|^(1 - a)))^q v

    The published recipe is the one that Romanov et al. (2023) tuned on Ta-Feng.
    """

    name = "up-cf"
    deterministic = True

    class Params(harness.Recipes):
        recency: int = param(25, "r", ge=1)
        q: float = param(5.0, "the higher, the more the nearest count", gt=0)
        asymmetry: float = param(0.75, "a", ge=0, le=1)
        k: int = param(200, "neighbours", ge=1)

        published = {"recency": 24, "q": 5, "asymmetry": 0.8, "k": 200}
        search_space = {
            "recency": [1, 5, 10, 25, 100],
            "q": {"log": [1, 50]},
            "asymmetry": {"uniform": [0, 1]},
        }

    def profiles_of(self, baskets: Baskets) -> sparse.csr_array:
        r = np.minimum(baskets.total, self.params.recency)
        return baskets.profiles((baskets.place >= baskets.total - r) / r)

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.profiles = self.profiles_of(Baskets.of_users(train))
        x = matrices.binary(train.by_user, train.n_items)
        self.buyers, self.sizes = x.T.tocsr(), matrices.degrees(x)[0]

    def score(self, queries: harness.Queries) -> np.ndarray:
        p, x = self.params, matrices.known(queries)
        sizes = matrices.degrees(x)[0] ** p.asymmetry, self.sizes ** (1 - p.asymmetry)
        nearest = products.nearest(x, self.buyers, p.k, queries.users, sizes)
        nearest.data **= p.q
        # In double precision: a high q leaves the neighbours only the ties of u to break.
        own = self.profiles_of(Baskets.of_queries(queries)).toarray().astype(float)
        return products.dense(nearest, self.profiles, onto=own)
