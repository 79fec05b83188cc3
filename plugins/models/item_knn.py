from abc import abstractmethod

import numpy as np
from numba import njit

import harness
from harness import param
from harness_plugins.common import matrices, neighbours

Lists = tuple[np.ndarray, np.ndarray]  # offsets and values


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
    sets of users of i and j, shrunk in the same way. It is not divided by the weights, which would
    make every score 1. Ties fall by popularity.
    """

    name = "item-knn"
    deterministic = True

    class Params(ItemNeighbours.Params):
        shrink: float = param(10, "damps a similarity that rests on few users", ge=0)

        search_space = {"k": {"int": [5, 100]}, "shrink": {"log": [1, 200]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.user_items = train.by_user.distinct().matrix(train.n_items)
        self.item_users = self.user_items.T.tocsr()
        self.popularity = 1e-9 * train.item_counts() / len(train)
        if train.has_ratings:
            self.fit_ratings(train)
            user_means = harness.mean_by(train.users, train.ratings, train.n_users)
            self.centred = matrices.by_item(train, train.ratings - user_means[train.users])

    def similarity(self, items: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.overlap(
            self.centred, items, others, neighbours.COSINE, self.params.shrink
        )

    def score(self, queries: harness.Queries) -> np.ndarray:
        known = queries.sequence.distinct().matrix(queries.n_items)
        scores = np.tile(self.popularity, (len(queries), 1))
        queries_of, users_of, items_of = (
            (m.indptr, m.indices) for m in (known.T.tocsr(), self.item_users, self.user_items)
        )
        _add_similarities(scores, queries_of, users_of, items_of, float(self.params.shrink))
        return scores


@njit(cache=True)
def _add_similarities(
    scores: np.ndarray, queries_of: Lists, users_of: Lists, items_of: Lists, shrink: float
) -> None:
    """One item's similarities at a time, since those of all items may not fit in memory."""
    n_items, lengths = scores.shape[1], np.sqrt(np.diff(users_of[0]))
    common, others = np.zeros(n_items), np.empty(n_items + 1, np.uint32)
    for item in range(n_items):
        askers = _row(queries_of, item)
        if len(askers) == 0:
            continue
        count = 0
        for user in _row(users_of, item):
            for other in _row(items_of, user):
                others[count] = other
                count += common[other] == 0
                common[other] += 1
        met = others[:count]
        n = common[met]
        alike = n / (lengths[item] * lengths[met]) * n / (n + shrink)
        common[met] = 0
        for query in askers:
            for at in range(count):
                scores[query, met[at]] += alike[at]


@njit(cache=True)
def _row(lists: Lists, row: int) -> np.ndarray:
    offsets, values = lists
    return values[offsets[row] : offsets[row + 1]]
