"""Biased factor models: rhat = mu + b_u + b_i + q_i . (p_u + implicit feedback) + neighbours."""

import numpy as np
from numba import njit
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices


def baseline(
    train: harness.Interactions, l2_users: float = 15, l2_items: float = 10, sweeps: int = 10
) -> tuple[float, np.ndarray, np.ndarray]:
    """The mean, and user and item biases by alternating least squares (Koren 2010)."""
    mean = float(train.ratings.mean())
    residuals, user_bias = train.ratings - mean, np.zeros(train.n_users)
    for _ in range(sweeps):
        totals = np.bincount(train.items, residuals - user_bias[train.users], train.n_items)
        item_bias = totals / np.maximum(l2_items + train.item_counts(), 1e-12)
        totals = np.bincount(train.users, residuals - item_bias[train.items], train.n_users)
        user_bias = totals / np.maximum(l2_users + train.by_user.lengths, 1e-12)
    return mean, user_bias, item_bias


class FactorParams(harness.Recipes):
    dim: int = param(50, "factors", ge=1, le=10_000)
    lr: float = param(0.01, "SGD's rate", gt=0)
    l2: float = param(0.08, "the penalty, for each rating", ge=0)
    epochs: int = param(100, "the most passes over the training data", ge=1)
    patience: int | None = param(10, "stop after so many with no gain; null runs them all", ge=1)
    init_std: float = param(0.02, "factors start from N(0, this)", gt=0)

    search_space = {"dim": [20, 50, 100], "lr": {"log": [0.002, 0.03]}, "l2": {"log": [0.01, 0.3]}}


class Factors(harness.RatingModel):
    """`user_vectors` is p plus the implicit feedback, so that predicting is one product."""

    def start(self, train: harness.Interactions, rng: np.random.Generator) -> sparse.csr_array:
        self.mean = float(train.ratings.mean())
        self.user_bias, self.item_bias = np.zeros(train.n_users), np.zeros(train.n_items)
        self.has_user, self.has_item = train.by_user.lengths > 0, train.item_counts() > 0
        self.user_vectors, self.item_vectors = (
            rng.normal(0, self.params.init_std, (len(seen), self.params.dim)) * seen[:, None]
            for seen in (self.has_user, self.has_item)
        )
        return matrices.by_user(train, train.ratings)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        estimates = matrices.pair_dots(self.user_vectors, self.item_vectors, users, items)
        estimates += self.mean + self.user_bias[users] + self.item_bias[items]
        return np.where(self.has_user[users] | self.has_item[items], estimates, np.nan)


class Sgd:
    """Stochastic gradient descent on a `Factors` model, user by user."""

    def __init__(
        self, model: Factors, ratings: sparse.csr_array, rng: np.random.Generator, implicit: bool
    ) -> None:
        self.model, self.ratings, self.rng = model, ratings, rng
        self.p = model.user_vectors.copy()
        n_items, dim = model.item_vectors.shape
        self.y = rng.normal(0, model.params.init_std, (n_items if implicit else 0, dim))
        rated = ratings.copy()
        rated.data = np.diff(ratings.indptr).repeat(np.diff(ratings.indptr)) ** -0.5
        self.rated = rated
        # The integrated model sets these: see `neighbour_term`.
        self.residuals: np.ndarray = ratings.data
        self.neighbours: np.ndarray = np.zeros((n_items, 0), np.int64)
        self.w: np.ndarray = np.zeros((n_items, 0))
        self.c: np.ndarray = self.w

    def epoch(self, lr: float, l2: float, l2_bias: float, neighbour_lr: float = 0) -> float:
        model, ratings = self.model, self.ratings
        users = self.rng.permutation(ratings.shape[0])
        squared_error = _epoch(
            (ratings.indptr, ratings.indices, ratings.data - model.mean, self.residuals),
            (model.user_bias, model.item_bias, self.p, model.item_vectors, self.y),
            (self.neighbours, self.w, self.c),
            (float(lr), float(l2), float(l2_bias), float(neighbour_lr)),
            users,
            self.rng.random(ratings.nnz),
        )
        model.user_vectors = self.p + self.rated @ self.y if len(self.y) else self.p
        return float(squared_error / ratings.nnz)


Arrays = tuple[np.ndarray, ...]


@njit(cache=True, fastmath={"reassoc", "contract"})
def _epoch(
    data: Arrays,
    factors: Arrays,
    neighbourhood: Arrays,
    rates: tuple[float, ...],
    users: np.ndarray,
    draws: np.ndarray,
) -> float:
    """The implicit factors y are the same for all of a user's ratings, and each rating moves all of
    them alike. So only their sum is tracked, and they are written once for each user. That is
    exactly the rating-by-rating update, at a cost that does not grow with the user's ratings."""
    (offsets, items, targets, residuals), (neighbours, w, c) = data, neighbourhood
    (user_bias, item_bias, p, q, y), (lr, l2, l2_bias, neighbour_lr) = factors, rates
    dim, total = p.shape[1], 0.0
    implicit, moved, own = np.zeros(dim), np.zeros(dim), np.full(len(q), np.nan)
    for user in users:
        first, end = offsets[user], offsets[user + 1]
        rated, pu, kept = items[first:end], p[user], 1.0
        norm = max(end - first, 1) ** -0.5
        implicit[:], moved[:], own[rated] = 0, 0, residuals[first:end]
        for j in rated[: len(y)]:
            for k in range(dim):
                implicit[k] += norm * y[j, k]
        for at in first + np.argsort(draws[first:end]):
            item, qi = items[at], q[items[at]]
            estimate = user_bias[user] + item_bias[item]
            for k in range(dim):
                estimate += qi[k] * (pu[k] + implicit[k])
            term, weight = neighbour_term(own, neighbours[item], w[item], c[item])
            error = targets[at] - estimate - term
            total += error * error
            user_bias[user] += lr * (error - l2_bias * user_bias[user])
            item_bias[item] += lr * (error - l2_bias * item_bias[item])
            step, decay, feedback = lr * error, 1 - lr * l2, 1.0 if len(y) else 0.0
            kept *= decay
            for k in range(dim):
                old = qi[k]
                qi[k] = decay * old + step * (pu[k] + implicit[k])
                pu[k] = decay * pu[k] + step * old
                implicit[k] = decay * implicit[k] + feedback * step * old
                moved[k] = decay * moved[k] + norm * step * old
            for n, j in enumerate(neighbours[item]):
                if j >= 0 and not np.isnan(own[j]):
                    w[item, n] += neighbour_lr * (weight * error * own[j] - l2 * w[item, n])
                    c[item, n] += neighbour_lr * (weight * error - l2 * c[item, n])
        for j in rated[: len(y)]:
            for k in range(dim):
                y[j, k] = kept * y[j, k] + moved[k]
        own[rated] = np.nan
    return total


@njit(cache=True, inline="always")
def neighbour_term(
    own: np.ndarray, neighbours: np.ndarray, w: np.ndarray, c: np.ndarray
) -> tuple[float, float]:
    """|R|^-1/2 sum over R of (own_j w_j + c_j), and |R|^-1/2.

    `own` holds the user's residuals, NaN for an unrated item. R is the rated among `neighbours`.
    """
    total, count = 0.0, 0
    for n in range(len(neighbours)):
        if neighbours[n] >= 0 and not np.isnan(own[neighbours[n]]):
            total += own[neighbours[n]] * w[n] + c[n]
            count += 1
    weight = 1 / np.sqrt(count) if count else 0.0
    return total * weight, weight


@njit(cache=True)
def neighbour_terms(
    residuals: Arrays, neighbourhood: Arrays, users: np.ndarray, items: np.ndarray
) -> np.ndarray:
    (offsets, rated, values), (neighbours, w, c) = residuals, neighbourhood
    terms, own = np.empty(len(users)), np.full(len(neighbours), np.nan)
    for pair, item in enumerate(items):
        first, end = offsets[users[pair]], offsets[users[pair] + 1]
        for at in range(first, end):
            own[rated[at]] = values[at]
        terms[pair] = neighbour_term(own, neighbours[item], w[item], c[item])[0]
        for at in range(first, end):
            own[rated[at]] = np.nan
    return terms
