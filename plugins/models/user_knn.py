import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices, neighbours


class UserKnn(harness.RatingModel):
    """User-based nearest neighbours.

        rhat = mean_u + sum over v of sim(u, v) (r_vi - mean_v) / sum over v of sim(u, v)

    over the item's k most similar raters with sim > 0. sim is Pearson's correlation on the n items
    that both have rated, times n / (n + shrink).
    """

    name = "user-knn"
    unrated_last = True
    deterministic = True

    class Params(harness.Params):
        k: int = param(40, "neighbours", ge=1)
        shrink: float = param(10, "damps a similarity that rests on few items", ge=0)

        search_space = {"k": {"int": [5, 100]}, "shrink": {"log": [1, 200]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.means = harness.mean_by(train.users, train.ratings, train.n_users)
        self.ratings = matrices.by_user(train, train.ratings)
        self.deviations = matrices.by_item(train, train.ratings - self.means[train.users])

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        deviations = neighbours.nearest_mean(
            self.deviations, items, users, self.similarity, self.params.k, weighted=True
        )
        return np.asarray(self.means[users] + deviations)

    def similarity(self, users: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.overlap(
            self.ratings, users, others, neighbours.PEARSON, self.params.shrink
        )
