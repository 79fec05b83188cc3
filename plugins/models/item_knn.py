from abc import abstractmethod

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices, neighbours


class ItemNeighbours(harness.RatingModel, harness.Ranker):
    """Predicts the item's mean plus the user's weighted deviations on the most similar items."""

    class Params(harness.Params):
        k: int = param(40, "neighbours, in predicting a rating", ge=1)

    def fit_ratings(self, train: harness.Interactions) -> None:
        means = harness.mean_by(train.items, train.ratings, train.n_items)
        self.means = np.nan_to_num(means, nan=train.ratings.mean())
        self.deviations = matrices.by_user(train, train.ratings - self.means[train.items])

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        deviations = neighbours.nearest_mean(
            self.deviations, users, items, self.similarity, self.params.k, weighted=True
        )
        return np.asarray(self.means[items] + deviations)

    @abstractmethod
    def similarity(
        self, items: np.ndarray, others: np.ndarray, entries: np.ndarray
    ) -> np.ndarray: ...


class ItemKnn(ItemNeighbours):
    """Item-based nearest neighbours.

    A rating is the item's mean plus the weighted deviations of the user's ratings on the k most
    similar items: by the cosine of user-centred ratings over the n common raters, times
    n / (n + shrink).

    To rank, it needs no ratings: s(j) is the sum, over the user's items i, of the cosine of the
    sets of users of i and j. It is not divided by the weights, which would make every score 1.
    """

    name = "item-knn"

    class Params(ItemNeighbours.Params):
        shrink: float = param(10, "damps a similarity that rests on few users", ge=0)

        search_space = {"k": {"int": [5, 100]}, "shrink": {"log": [1, 200]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        users = train.by_user.distinct().matrix(train.n_items, np.float64)
        self.user_items = sparse.csr_array(users / np.sqrt(np.maximum(users.sum(axis=0), 1)))
        self.item_users = self.user_items.T.tocsr()
        if train.has_ratings:
            self.fit_ratings(train)
            user_means = harness.mean_by(train.users, train.ratings, train.n_users)
            self.centred = matrices.by_item(train, train.ratings - user_means[train.users])

    def similarity(self, items: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.overlap(
            self.centred, items, others, neighbours.COSINE, self.params.shrink
        )

    def score(self, queries: harness.Queries) -> np.ndarray:
        known = queries.history.then(queries.context).distinct().matrix(queries.n_items, np.float64)
        return np.asarray((known @ self.item_users @ self.user_items).toarray())
