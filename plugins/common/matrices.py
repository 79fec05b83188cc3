"""Events and ratings as sparse matrices, and the products that factor models take of them."""

import numpy as np
from numba import njit
from scipy import sparse

import harness


def binary(lists: harness.Ragged, n_items: int) -> sparse.csr_array:
    """1 where a list holds an item, however often."""
    # With 32-bit indices, which the loops of `products` read without a copy.
    offsets = lists.offsets.astype(np.int32 if len(lists.values) < 2**31 else np.int64)
    entries = np.ones(len(lists.values), np.float32), lists.values.astype(np.int32), offsets
    matrix = sparse.csr_array(entries, (len(lists), n_items))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def known(queries: harness.Queries) -> sparse.csr_array:
    """x: 1 for each item of a query's history and context."""
    return binary(queries.sequence, queries.n_items)


def scaled(
    matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray | None = None
) -> sparse.csr_array:
    """Each entry times a number for its row, and perhaps one for its column."""
    values = matrix.data * rows.astype(matrix.dtype).repeat(np.diff(matrix.indptr))
    if columns is not None:
        values *= columns.astype(matrix.dtype)[matrix.indices]
    return sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def degrees(x: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The entries in each row and in each column, or 1 for none, so that they can divide."""
    counts = np.diff(x.indptr), np.bincount(x.indices, minlength=x.shape[1])
    rows, columns = (np.maximum(each, 1).astype(np.float32) for each in counts)
    return rows, columns


def summing_to_one(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row over its sum."""
    sums = matrix.sum(axis=1)
    return scaled(matrix, 1 / np.where(sums > 0, sums, 1))


def by_user(train: harness.Interactions, values: np.ndarray) -> sparse.csr_array:
    """Users x items, from a value for each event. Of a repeated pair the latest counts."""
    latest = train.by_user.is_last()
    cells = train.users[latest], train.items[latest]
    return sparse.csr_array((values[latest], cells), (train.n_users, train.n_items), np.float64)


def by_item(train: harness.Interactions, values: np.ndarray) -> sparse.csr_array:
    return by_user(train, values).T.tocsr()


def rows_of(matrix: sparse.csr_array) -> harness.Ragged:
    """The columns of each row's entries."""
    return harness.Ragged(matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64))


def likes(train: harness.Interactions, least: float | None) -> np.ndarray:
    """Whether each event is a like. With no ratings, every event is."""
    return (
        train.ratings >= train.least_like(least) if train.has_ratings else np.ones(len(train), bool)
    )


@njit(cache=True, fastmath={"reassoc"})
def pair_dots(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """`left[row] . right[column]` for each pair, without gathering pairs x dim."""
    dots = np.empty(len(rows))
    for pair in range(len(rows)):
        a, b, total = left[rows[pair]], right[columns[pair]], 0.0
        for k in range(len(a)):
            total += a[k] * b[k]
        dots[pair] = total
    return dots


def ridge_rows(
    targets: sparse.csr_array, features: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """For each row, the w that minimises sum (target - w . features[column])^2 + penalty |w|^2."""
    return _ridge_rows(targets.indptr, targets.indices, targets.data, features, penalties)


@njit(cache=True)
def _ridge_rows(
    offsets: np.ndarray,
    columns: np.ndarray,
    targets: np.ndarray,
    features: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:
    size = features.shape[1]
    solutions = np.zeros((len(offsets) - 1, size))
    for row in range(len(solutions)):
        x = features[columns[offsets[row] : offsets[row + 1]]]
        y = targets[offsets[row] : offsets[row + 1]]
        if len(x) >= size:
            solutions[row] = np.linalg.solve(x.T @ x + penalties[row] * np.eye(size), y @ x)
        elif len(x):  # the same solution, from the smaller system
            solutions[row] = np.linalg.solve(x @ x.T + penalties[row] * np.eye(len(x)), y) @ x
    return solutions
