from typing import Literal

import numpy as np

import harness
from harness import param
from harness_plugins.common import factors, matrices, neighbours, products, similarity
from harness_plugins.common.similarity import SimilarityParams


class UserNeighbours(harness.RatingModel):
    """Predicts the user's mean plus the weighted deviations of the most similar raters."""

    class Params(harness.Params):
        k: int = param(40, "neighbours", ge=1)
        shrink: float = param(10, "damps a similarity that rests on few items", ge=0)

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.means = harness.mean_by(train.users, train.ratings, train.n_users)
        self.ratings = matrices.by_user(train, train.ratings)
        usual = self.usual(train.users, train.items)
        self.deviations = matrices.by_item(train, train.ratings - usual)

    def usual(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """What the ratings deviate from."""
        return np.asarray(self.means[users])

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        deviations = neighbours.nearest_mean(
            self.deviations, items, users, self.similarity, self.params.k, weighted=True
        )
        return np.asarray(self.usual(users, items) + deviations)

    def similarity(self, users: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.overlap(
            self.ratings, users, others, neighbours.PEARSON, self.params.shrink
        )


class UserKnn(UserNeighbours, harness.Ranker):
    """User-based nearest neighbours.

        rhat = b_ui + sum over v of sim(u, v) (r_vi - b_vi) / sum over v of sim(u, v)

    over the item's k most similar raters with sim > 0. b is the user's mean, the estimate of
    `biases`, or 0. sim is Pearson's correlation on the n items that both have rated, or
    1 / (1 + their mean squared difference), times n / (n + shrink).

    For a ranking task it needs no ratings: s = sum over v of w_v y_v. Y and w are those of
    `item-knn`, between rows: a query keeps the k other users who are nearest to all its items.
    With `reverse` it is they who choose, as in the code of Ferrari Dacrema et al. (2021), whose
    defaults are the published recipe. The model then reads only the query's user.
    """

    name = "user-knn"
    deterministic = True

    class Params(SimilarityParams, UserNeighbours.Params):
        reverse: bool = param(False, "a user's neighbours are those who have them among their k")
        agreement: Literal["pearson", "msd"] = param("pearson", "sim, in predicting a rating")
        centre: Literal["mean", "biases", "none"] = param("mean", "b, in predicting a rating")

        published = SimilarityParams.published | {"reverse": True}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        if train.has_ratings:
            if self.params.centre == "biases":
                self.mean, self.user_bias, self.item_bias = factors.baseline(train)
            super().fit(train, run)
        if run.task != "rating":
            self.fit_profiles(train)

    def fit_profiles(self, train: harness.Interactions) -> None:
        p, x = self.params, matrices.binary(train.by_user, train.n_items)
        self.item_weights = similarity.item_weights(x, p)
        self.profiles = y = similarity.weighted(x, self.item_weights, p)
        self.by_item, self.q = y.T.tocsr(), similarity.squares(y)
        self.base = similarity.tie_breaks(train, p)
        if p.reverse:
            own = np.arange(train.n_users)
            self.chosen_by = similarity.neighbours_of(y, self.by_item, self.q, own, p).T.tocsr()

    def usual(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        if self.params.centre == "biases":
            return np.asarray(self.mean + self.user_bias[users] + self.item_bias[items])
        return np.asarray(super().usual(users, items) * (self.params.centre == "mean"))

    def similarity(self, users: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        kind = neighbours.MSD if self.params.agreement == "msd" else neighbours.PEARSON
        return neighbours.overlap(self.ratings, users, others, kind, self.params.shrink)

    def score(self, queries: harness.Queries) -> np.ndarray:
        if not hasattr(self, "profiles"):  # trained to predict ratings, it ranks by them
            return super().score(queries)
        p = self.params
        if p.reverse:
            nearest = self.chosen_by[queries.users]
        else:
            y = similarity.weighted(matrices.known(queries), self.item_weights, p)
            nearest = similarity.neighbours_of(y, self.by_item, self.q, queries.users, p)
        return products.dense(nearest, self.profiles, np.tile(self.base, (len(queries), 1)))
