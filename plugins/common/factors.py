"""Biased factor models: rhat = mu + b_u + b_i + q_i . (p_u + implicit feedback) + neighbours."""

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices


def baseline(
    train: harness.Interactions, l2_users: float = 15, l2_items: float = 10, sweeps: int = 10
) -> tuple[float, np.ndarray, np.ndarray]:
    """The mean, and user and item biases by alternating least squares (Koren 2010)."""
    mean = float(train.ratings.mean())
    residuals, own = train.ratings - mean, train.by_user
    # The ratings enter only through their sums, so a sweep is two sparse products.
    rated = sparse.csr_array(
        (np.ones(len(train)), own.values, own.offsets), (len(own), train.n_items)
    )
    raters, user_bias = rated.T, np.zeros(train.n_users)
    of_users, of_items = own.sums(residuals), np.bincount(train.items, residuals, train.n_items)
    n_u, n_i = l2_users + own.lengths, l2_items + train.item_counts()
    for _ in range(sweeps):
        item_bias = (of_items - raters @ user_bias) / np.maximum(n_i, 1e-12)
        user_bias = (of_users - rated @ item_bias) / np.maximum(n_u, 1e-12)
    return mean, user_bias, item_bias


class FactorParams(harness.Recipes):
    dim: int = param(50, "factors", ge=1, le=10_000)
    lr: float = param(0.01, "SGD's rate", gt=0)
    l2: float = param(0.08, "the penalty, for each rating", ge=0)
    epochs: int = param(100, "the most passes over the training data", ge=1)
    patience: int | None = param(10, "stop after so many with no gain; null runs them all", ge=1)
    init_std: float = param(0.02, "factors start from N(0, this)", gt=0)

    search_space = {"dim": [20, 50, 100], "lr": {"log": [0.002, 0.03]}, "l2": {"log": [0.01, 0.3]}}


def random_factors(rows: int, params: FactorParams, rng: np.random.Generator) -> np.ndarray:
    return params.init_std * rng.standard_normal((rows, params.dim), np.float32)


class Factors(harness.RatingModel):
    """`user_vectors` is p plus the implicit feedback, so that predicting is one product."""

    unrated_last = True

    def start(self, train: harness.Interactions, rng: np.random.Generator) -> sparse.csr_array:
        self.mean = float(train.ratings.mean())
        self.user_bias, self.item_bias = np.zeros(train.n_users), np.zeros(train.n_items)
        self.has_user, self.has_item = train.by_user.lengths > 0, train.item_counts() > 0
        self.user_vectors, self.item_vectors = (
            random_factors(len(seen), self.params, rng) * seen[:, None]
            for seen in (self.has_user, self.has_item)
        )
        return matrices.by_user(train, train.ratings)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        estimates = matrices.pair_dots(self.user_vectors, self.item_vectors, users, items)
        estimates += self.mean + self.user_bias[users] + self.item_bias[items]
        return np.where(self.has_user[users] | self.has_item[items], estimates, np.nan)
