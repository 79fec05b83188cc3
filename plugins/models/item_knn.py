from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices, neighbours, products, similarity
from harness_plugins.common.similarity import SimilarityParams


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

    To rank, it needs no ratings (Deshpande and Karypis 2004). Y is the binary matrix X, perhaps
    weighted; c = Y'Y, and q is the diagonal of c. Each candidate j keeps its k nearest other items:

        w_ij = c_ij / (q_j^a q_i^(1 - a) + shrink),   s(j) = sum over i of y_i w_ij

    Cosine is a = 1/2, and Jaccard divides by q_i + q_j - c_ij + shrink. TF-IDF weighs a user by
    log(items / (1 + n_u)), and BM25 also discounts popular items. With `average`, a candidate's
    weights sum to 1 and s(j) = m_j + sum of (y_i - m_i) w_ij, where m is the mean row of Y.

    The published recipe has the defaults of Ferrari Dacrema et al.'s code (2021).
    """

    name = "item-knn"
    deterministic = True

    class Params(SimilarityParams, ItemNeighbours.Params):
        average: bool = param(False, "rank as a rating is predicted, by a mean of deviations")

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, x = self.params, matrices.binary(train.by_user, train.n_items)
        self.item_weights = similarity.item_weights(x, p)
        y = similarity.weighted(x, self.item_weights, p)
        items, own = y.T.tocsr(), np.arange(train.n_items)
        nearest = similarity.neighbours_of(items, y, similarity.squares(items), own, p)
        self.base = similarity.tie_breaks(train, p)
        if p.average:
            nearest, m = matrices.summing_to_one(nearest), y.mean(axis=0)
            self.base += m - nearest @ m
        self.weights = nearest.T.tocsr()
        if train.has_ratings:
            self.fit_ratings(train)
            user_means = harness.mean_by(train.users, train.ratings, train.n_users)
            self.centred = matrices.by_item(train, train.ratings - user_means[train.users])

    def similarity(self, items: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.overlap(
            self.centred, items, others, neighbours.COSINE, self.params.shrink
        )

    def score(self, queries: harness.Queries) -> np.ndarray:
        y = similarity.weighted(matrices.known(queries), self.item_weights, self.params)
        return products.dense(y, self.weights, np.tile(self.base, (len(queries), 1)))

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        super().restore(state)
        if "popularity" in state:  # saved by 0.1.0, with X in place of the weights
            saved = vars(self)
            c = sparse.csr_array(saved.pop("item_users") @ saved.pop("user_items"))
            norms = np.maximum(c.diagonal(), 1) ** -0.5
            c.data *= c.data / (c.data + self.params.shrink)
            self.weights, self.item_weights = matrices.scaled(c, norms, norms), np.ones_like(norms)
            self.base = saved.pop("popularity")
