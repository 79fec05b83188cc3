"""Products of sparse matrices, a row at a time, so that memory grows only with what is kept."""

import numpy as np
from numba import njit
from scipy import sparse

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]  # offsets, columns and values
_LOW = (1 << 32) - 1


def parts(matrix: sparse.csr_array) -> Parts:
    """In the types that the loops are compiled for. Unsigned, an index needs no check of sign."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data.astype(np.float32, copy=False)


def dense(
    left: sparse.csr_array, right: sparse.csr_array, onto: np.ndarray | None = None
) -> np.ndarray:
    """`left @ right` as an array, or added in place to `onto`."""
    if onto is None:
        onto = np.zeros((left.shape[0], right.shape[1]), np.float32)
    _add_product(parts(left), parts(right), onto)
    return onto


@njit(cache=True)
def _add_product(left: Parts, right: Parts, onto: np.ndarray) -> None:
    for row in range(len(onto)):
        _add_row(left, right, row, onto[row])


@njit(cache=True, inline="always")
def _add_row(left: Parts, right: Parts, row: int, sums: np.ndarray) -> None:
    (offsets, middles, weights), (right_offsets, columns, values) = left, right
    for at in range(offsets[row], offsets[row + 1]):
        middle, weight = middles[at], weights[at]
        for entry in range(right_offsets[middle], right_offsets[middle + 1]):
            sums[columns[entry]] += weight * values[entry]


def largest(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    """The k largest positive entries of each row."""
    return nearest(sparse.eye_array(matrix.shape[0], format="csr"), matrix, k)


def nearest(
    left: sparse.csr_array,
    right: sparse.csr_array,
    k: int,
    own: np.ndarray | None = None,
    sizes: tuple[np.ndarray, np.ndarray] | None = None,
    shrink: float = 0,
    jaccard: bool = False,
) -> sparse.csr_array:
    """The k largest entries in each row of `left @ right`, but for the row's `own` column.

    With the `sizes` a of the rows and b of the columns, an entry c is first divided by
    a b + shrink, or for `jaccard` by a + b - c + shrink. Of equal entries the first columns stay.
    Neither matrix may have a negative entry.
    """
    shape = left.shape[0], right.shape[1]
    a, b = (size.astype(np.float32) for size in sizes or map(np.ones, shape))
    skipped = np.full(shape[0], -1) if own is None else own.astype(np.int64)
    pairs = sparse.csr_array((np.ones(left.nnz), left.indices, left.indptr), left.shape)
    terms = pairs @ np.diff(right.indptr)
    room, is_full = int(np.minimum(terms, min(k, shape[1])).sum()), terms > shape[1]
    values, columns, offsets = _nearest(
        parts(left), parts(right), k, skipped, a, b, np.float32(shrink), jaccard, room, is_full
    )
    # scipy widens the columns to the type of the offsets.
    return sparse.csr_array(
        (values, columns, offsets.astype("i4" if room < 2**31 else "i8")), shape
    )


@njit(cache=True, error_model="numpy")
def _nearest(
    left: Parts,
    right: Parts,
    k: int,
    own: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    shrink: np.float32,
    jaccard: bool,
    room: int,
    is_full: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row `is_full` if searching its sums is quicker than noting each column that it meets."""
    (offsets, middles, weights), (right_offsets, columns, values) = left, right
    sums, met = np.zeros(len(b), np.float32), np.empty(len(b) + 1, np.uint32)
    keys, ends = np.empty(len(b) + 1, np.int64), np.zeros(len(a) + 1, np.int64)
    kept, kept_bits = np.empty(room, np.int32), np.empty(room, np.int32)
    for row in range(len(a)):
        count = np.uint64(0)
        if is_full[row]:
            _add_row(left, right, row, sums)
            for place in range(len(b)):
                met[count] = place
                count += np.uint64(sums[place] > 0)
        else:
            for at in range(offsets[row], offsets[row + 1]):
                middle, weight = middles[at], weights[at]
                for entry in range(right_offsets[middle], right_offsets[middle + 1]):
                    column, term = columns[entry], weight * values[entry]
                    met[count] = column
                    count += np.uint64((sums[column] == 0) & (term > 0))
                    sums[column] += term
        size = 0
        for column in met[:count]:
            c, sums[column] = sums[column], 0
            c /= (a[row] + b[column] - c if jaccard else a[row] * b[column]) + shrink
            # Positive floats are in the order of their bits, so one integer ranks an entry.
            keys[size] = np.int64(np.float32(c).view(np.int32)) << 32 | _LOW - column
            size += column != own[row]
        _largest_first(keys[:size], k)
        start = ends[row]
        ends[row + 1] = start + min(k, size)
        for at in range(min(k, size)):
            kept[start + at], kept_bits[start + at] = _LOW - (keys[at] & _LOW), keys[at] >> 32
    return kept_bits[: ends[-1]].view(np.float32), kept[: ends[-1]], ends


@njit(cache=True)
def _largest_first(keys: np.ndarray, k: int) -> None:
    """Move the k largest of distinct keys to the front: a quickselect without branches."""
    low, high = 0, len(keys)
    while low < k < high:
        part = keys[low:high]
        first, middle, last = part[0], part[len(part) // 2], part[-1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        pivot = max(pivot, min(first, last) + 1)  # so that neither side is empty
        count = np.uint64(0)
        for at in range(len(part)):
            key = part[at]
            part[at], part[count] = part[count], key
            count += np.uint64(key >= pivot)
        split = int(low + np.int64(count))
        low, high = (split, high) if split <= k else (low, split)
