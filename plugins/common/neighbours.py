"""Prediction from the nearest neighbours. No matrix of all similarities is ever built."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy import sparse

import harness

CHUNK = 1 << 20  # possible neighbours held at once
PEARSON, COSINE, DOT, MSD = range(4)

# For subjects, possible neighbours, and those neighbours' entries in the matrix: their similarity,
# or NaN for one that is no neighbour. Equal subjects come together.
Similarity = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def nearest_mean(
    matrix: sparse.csr_array,
    rows: np.ndarray,
    subjects: np.ndarray,
    similarity: Similarity,
    k: int,
    *,
    weighted: bool,
    of_similarity: bool = False,
) -> np.ndarray:
    """For each (row, subject), the row's mean over the k columns most like the subject.

    A weighted mean takes only positive similarities. Those tied for the last places share them, so
    no id decides. With no neighbour it is NaN.
    """
    means, order = np.empty(len(rows)), np.argsort(subjects, kind="stable")
    starts, ends = matrix.indptr[rows].astype(np.int64), matrix.indptr[rows + 1].astype(np.int64)
    chunk_of = np.cumsum((ends - starts)[order]) // CHUNK
    for pairs in np.split(order, np.flatnonzero(np.diff(chunk_of)) + 1):
        entries = harness.Ragged.ranges(starts[pairs], ends[pairs])
        own, others = subjects[pairs].repeat(entries.lengths), matrix.indices[entries.values]
        alike = similarity(own, others, entries.values)
        alike[(own == others) | (weighted & (alike <= 0))] = np.nan
        values = alike if of_similarity else matrix.data[entries.values]
        means[pairs] = _top_means(entries.offsets, alike, values, k, weighted)
    return means


@njit(cache=True)
def _top_means(
    offsets: np.ndarray, alike: np.ndarray, values: np.ndarray, k: int, weighted: bool
) -> np.ndarray:
    means, valid = np.full(len(offsets) - 1, np.nan), np.empty(len(alike))
    for row in range(len(means)):
        count = 0
        for at in range(offsets[row], offsets[row + 1]):
            valid[count] = alike[at]
            count += not np.isnan(alike[at])
        floor, share = -np.inf, 1.0
        if count > k:
            floor = np.partition(valid[:count], count - k)[count - k]
            share = (k - np.sum(valid[:count] > floor)) / np.sum(valid[:count] == floor)
        total = weights = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            if alike[at] >= floor:
                weight = (share if alike[at] == floor else 1.0) * (alike[at] if weighted else 1.0)
                total += weight * values[at]
                weights += weight
        if count:
            means[row] = total / weights
    return means


def overlap(
    matrix: sparse.csr_array, a: np.ndarray, b: np.ndarray, kind: int, shrink: float = 0
) -> np.ndarray:
    """The similarity of rows a and b over the n columns that both have, times n / (n + shrink).

    It is 0 where it is undefined, and quick where equal values of `a` come together.
    """
    parts = matrix.indptr, matrix.indices, matrix.data
    return _overlap(*parts, matrix.shape[1], a, b, kind, float(shrink))


@njit(cache=True)
def _overlap(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_columns: int,
    a: np.ndarray,
    b: np.ndarray,
    kind: int,
    shrink: float,
) -> np.ndarray:
    found = np.empty(len(a))
    spread, spread_for = np.empty(n_columns), np.full(n_columns, -1)
    known, known_for = np.empty(len(offsets)), np.full(len(offsets), -1)
    for pair in range(len(a)):
        one, other = a[pair], b[pair]
        if pair == 0 or one != a[pair - 1]:
            for at in range(offsets[one], offsets[one + 1]):
                spread[columns[at]], spread_for[columns[at]] = values[at], one
        if known_for[other] != one:
            n = sum_x = sum_y = xx = yy = xy = 0.0
            for at in range(offsets[other], offsets[other + 1]):
                if spread_for[columns[at]] == one:
                    x, y = spread[columns[at]], values[at]
                    n, sum_x, sum_y = n + 1, sum_x + x, sum_y + y
                    xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
            if kind == PEARSON:
                xx, yy, xy = n * xx - sum_x**2, n * yy - sum_y**2, n * xy - sum_x * sum_y
            if kind == MSD:  # 1 / (1 + the mean squared difference)
                xy = n / (n + xx + yy - 2 * xy) * n / (n + shrink) if n else 0.0
            elif kind != DOT:
                xy = xy / np.sqrt(xx * yy) * n / (n + shrink) if min(xx, yy) > 1e-9 else 0.0
            known[other], known_for[other] = xy, one
        found[pair] = known[other]
    return found


@njit(cache=True)
def closeness(left: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Minus the Euclidean distance of `left[a]` from `right[b]`."""
    found = np.empty(len(a))
    for pair in range(len(a)):
        total = 0.0
        for k in range(left.shape[1]):
            total += (left[a[pair], k] - right[b[pair], k]) ** 2
        found[pair] = -np.sqrt(np.round(total, 12))  # so that equal distances truly tie
    return found
