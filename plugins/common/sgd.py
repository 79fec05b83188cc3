"""Stochastic gradient descent on a `Factors` model, user by user."""

import numpy as np
from numba import njit
from scipy import sparse

from harness_plugins.common.factors import Factors, random_factors

Arrays = tuple[np.ndarray, ...]


class Sgd:
    def __init__(
        self, model: Factors, ratings: sparse.csr_array, rng: np.random.Generator, implicit: bool
    ) -> None:
        self.model, self.ratings, self.rng = model, ratings, rng
        self.targets = (ratings.data - model.mean).astype(np.float32)
        self.p, n_items = model.user_vectors.copy(), len(model.item_vectors)
        self.y = random_factors(n_items if implicit else 0, model.params, rng)
        counts = np.diff(ratings.indptr)
        self.rated = ratings.astype(np.float32)
        self.rated.data[:] = (np.maximum(counts, 1) ** -0.5).repeat(counts)
        # The integrated model sets these: see `neighbour_term`.
        self.residuals: np.ndarray = ratings.data
        self.neighbours: np.ndarray = np.zeros((n_items, 0), np.int64)
        self.w: np.ndarray = np.zeros((n_items, 0))
        self.c: np.ndarray = self.w

    def epoch(self, lr: float, l2: float, l2_bias: float, neighbour_lr: float = 0) -> float:
        model, ratings = self.model, self.ratings
        users = self.rng.permutation(ratings.shape[0])
        squared_error = _epoch(
            (ratings.indptr, ratings.indices, self.targets, self.residuals),
            (model.user_bias, model.item_bias, self.p, model.item_vectors, self.y),
            (self.neighbours, self.w, self.c),
            tuple(np.array([lr, l2, l2_bias, neighbour_lr], np.float32)),
            users,
            shuffled_rows(ratings.indptr, self.rng.random(ratings.nnz, np.float32)),
        )
        model.user_vectors = self.p + self.rated @ self.y if len(self.y) else self.p
        return float(squared_error / ratings.nnz)


@njit(cache=True)
def shuffled_rows(offsets: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The numbers of the entries, in a random order within each row (Fisher and Yates)."""
    order = np.empty(len(draws), np.uint64)
    for row in range(len(offsets) - 1):
        first = np.uint64(offsets[row])  # unsigned, an index needs no check of sign
        for at in range(first, np.uint64(offsets[row + 1])):
            other = first + np.uint64(np.int64(np.float64(draws[at]) * (np.int64(at - first) + 1)))
            order[at] = order[other]
            order[other] = at
    return order


@njit(cache=True, fastmath={"reassoc", "contract"})
def _epoch(
    data: Arrays,
    factors: Arrays,
    neighbourhood: Arrays,
    rates: tuple[np.float32, ...],
    users: np.ndarray,
    order: np.ndarray,
) -> float:
    """The implicit factors y are the same for all of a user's ratings, and each rating moves all of
    them alike. So only their sum is tracked, and they are written once for each user. That is
    exactly the rating-by-rating update, at a cost that does not grow with the user's ratings."""
    (offsets, items, targets, residuals), (neighbours, w, c) = data, neighbourhood
    (user_bias, item_bias, p, q, y), (lr, l2, l2_bias, neighbour_lr) = factors, rates
    dim, total, decay = p.shape[1], 0.0, np.float32(1 - lr * l2)
    # What multiplies q is p plus the implicit feedback. `moved` is the sum of p's steps.
    whole, start = np.zeros(dim, np.float32), np.zeros(dim, np.float32)
    moved = np.zeros(dim, np.float32)
    own = np.full(len(q), np.nan)
    for user in users:
        first, end = np.uint64(offsets[user]), np.uint64(offsets[user + 1])
        if first == end:
            continue
        norm, kept, pull = np.float32((end - first) ** -0.5), np.float32(1), np.float32(1)
        for k in range(dim):
            whole[k] = p[user, k]
        if len(y):
            pull = np.float32(2)  # a step moves the feedback as far as it moves p
            for at in range(first, end):
                own[items[at]] = residuals[at]
                for k in range(dim):
                    whole[k] += norm * y[items[at], k]
        bias, following, product = user_bias[user], np.uint64(items[order[first]]), np.float32(0)
        for k in range(dim):
            start[k] = whole[k]
            product += q[following, k] * whole[k]
        for place in range(first, end):
            at, item, term, weight = order[place], following, 0.0, 0.0
            after = place + np.uint64(1)
            following = np.uint64(items[order[after if after < end else first]])
            if neighbours.shape[1]:
                term, weight = neighbour_term(own, neighbours[item], w[item], c[item])
            error = np.float32(targets[at] - bias - item_bias[item] - term) - product
            total += float(error * error)
            bias += lr * (error - l2_bias * bias)
            item_bias[item] += lr * (error - l2_bias * item_bias[item])
            step, kept, product = lr * error, kept * decay, np.float32(0)
            for k in range(dim):  # with the next rating's product, whose row is fetched meanwhile
                old, new = q[item, k], decay * whole[k] + pull * step * q[item, k]
                product += q[following, k] * new
                q[item, k], whole[k] = decay * old + step * whole[k], new
            for n in range(neighbours.shape[1]):
                j = neighbours[item, n]
                if j >= 0 and not np.isnan(own[j]):
                    w[item, n] += neighbour_lr * (weight * error * own[j] - l2 * w[item, n])
                    c[item, n] += neighbour_lr * (weight * error - l2 * c[item, n])
        user_bias[user] = bias
        for k in range(dim):
            moved[k] = (whole[k] - kept * start[k]) / pull
            p[user, k] = kept * p[user, k] + moved[k]
        if len(y):
            for at in range(first, end):
                own[items[at]] = np.nan
                for k in range(dim):
                    y[items[at], k] = kept * y[items[at], k] + norm * moved[k]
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
