import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import products
from harness_plugins.common.baskets import Baskets
from harness_plugins.common.similarity import squares


class TifuKnn(harness.Ranker):
    """TIFU-KNN (Hu et al. 2020): a user's own item frequencies, and those of their neighbours.

    Basket j of t weighs basket_decay^(t - j). The baskets are cut into m consecutive `groups`, of
    which the later take the spare ones. A profile u is the mean over groups g of
    group_decay^(m - g) times the group's mean basket.

        s = alpha u + (1 - alpha) (the mean profile of the k nearest other users)

    Distance is Euclidean. The defaults are the paper's for Ta-Feng.
    """

    name = "tifu-knn"
    deterministic = True

    class Params(harness.Recipes):
        k: int = param(300, "neighbours", ge=1)
        groups: int = param(7, "m, or fewer if there are fewer baskets", ge=1)
        basket_decay: float = param(0.9, "for each later basket", gt=0, le=1)
        group_decay: float = param(0.7, "for each later group", gt=0, le=1)
        alpha: float = param(0.7, "the weight of the user's own profile", ge=0, le=1)

        published = {"k": 300, "groups": 7, "basket_decay": 0.9, "group_decay": 0.7, "alpha": 0.7}
        search_space = {
            "k": [100, 300, 500, 900],
            "groups": {"int": [2, 12]},
            "basket_decay": {"uniform": [0.5, 1]},
            "group_decay": {"uniform": [0.3, 1]},
            "alpha": {"uniform": [0, 1]},
        }

    def profiles_of(self, baskets: Baskets) -> sparse.csr_array:
        p, place, total = self.params, baskets.place, baskets.total
        m = np.minimum(total, p.groups)
        size, spare = np.divmod(total, m)
        is_late = place >= (m - spare) * size
        later_groups = np.where(is_late, (total - 1 - place) // (size + 1), m - 1 - place // size)
        decays = p.basket_decay ** (total - 1 - place) * p.group_decay**later_groups
        return baskets.profiles(decays / ((size + is_late) * m))

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.profiles = self.profiles_of(Baskets.of_users(train))
        self.by_item = self.profiles.T.tocsr()
        self.squares = np.where(train.by_user.lengths > 0, squares(self.profiles), np.inf)

    def score(self, queries: harness.Queries) -> np.ndarray:
        p, own = self.params, self.profiles_of(Baskets.of_queries(queries))
        # |u - v|^2, less the |u|^2 that all of a query's neighbours share
        distances = products.dense(own, self.by_item)
        distances *= -2
        distances += self.squares
        distances[np.arange(len(queries)), queries.users] = np.inf
        k = min(p.k, len(self.squares))
        nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
        found = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
        shares = (1 - p.alpha) * found / np.maximum(found.sum(axis=1, keepdims=True), 1)
        entries = shares.ravel(), nearest.ravel(), k * np.arange(len(queries) + 1)
        neighbours = sparse.csr_array(entries, distances.shape)
        return products.dense(neighbours, self.profiles, onto=(p.alpha * own).toarray())
