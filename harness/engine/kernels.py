"""The loops over a block of scores. Nothing here sorts a whole row.

numba's cache does not notice a change to a helper in another file, so all of them are in this one.
"""

import numpy as np
from numba import njit

FEW = 400  # so many are put in order quicker by comparing all pairs than by sorting


@njit(cache=True)
def _tie_key(seed: np.uint64, item: int) -> np.uint64:
    """Of two items with equal scores, the one with the lower key comes first (SplitMix64)."""
    key = seed + np.uint64(item) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@njit(cache=True)
def rank_targets(
    scores: np.ndarray,
    seeds: np.ndarray,
    targets: np.ndarray,
    target_offsets: np.ndarray,
    excluded: np.ndarray,
    excluded_offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each target's rank, the non-targets that beat it, and how many scores were NaN."""
    ranks, beaten_by, nans = np.empty(len(targets)), np.empty(len(targets)), 0
    for query in range(len(scores)):
        row, seed = scores[query], seeds[query]
        gone = excluded[excluded_offsets[query] : excluded_offsets[query + 1]]
        first, end = target_offsets[query], target_offsets[query + 1]
        for t in range(first, end):
            score, key = row[targets[t]], _tie_key(seed, targets[t])
            higher = tied = tied_ahead = 0
            for item in range(len(row)):
                higher += row[item] > score
                tied += row[item] == score
                nans += row[item] != row[item]
            if tied > 1:
                for item in range(len(row)):
                    tied_ahead += (row[item] == score) & (_tie_key(seed, item) < key)
            reachable = True
            for item in gone:
                higher -= row[item] > score
                tied -= row[item] == score
                tied_ahead -= (row[item] == score) & (_tie_key(seed, item) < key)
                reachable &= item != targets[t]
            ranks[t] = 1 + higher + tied_ahead if reachable else np.inf
            beaten_by[t] = higher + tied / 2 if reachable else np.inf
        for t in range(first, end):  # a target is no rival of a target, itself included
            for other in range(first, end):
                if ranks[other] < np.inf:
                    rival, score = row[targets[other]], row[targets[t]]
                    beaten_by[t] -= (rival > score) + (rival == score) / 2
    return ranks, beaten_by, nans


@njit(cache=True)
def _group_maxima(row: np.ndarray, size: int) -> np.ndarray:
    """Of several times `size` groups. A group is every so many items, so that this vectorises."""
    groups = row[: max(8 * size // 64 * 64, 256)].copy()
    for first in range(len(groups), len(row), len(groups)):
        part = row[first : first + len(groups)]
        for at in range(len(part)):
            groups[at] = part[at] if part[at] > groups[at] else groups[at]
    return groups


@njit(cache=True)
def _reached_by(values: np.ndarray, count: int) -> float:
    """A high value that at least `count` reach: a quickselect that counts, and moves nothing."""
    low, high, reached = -np.inf, np.inf, len(values)
    for pivot in values:
        if low < pivot < high:
            reaching = 0
            for at in range(len(values)):
                reaching += values[at] >= pivot
            if reaching < count:
                high = pivot
            else:
                low, reached = pivot, reaching
            if reached == count:
                break
    return low


@njit(cache=True)
def _in_order(scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
    if len(scores) > FEW:
        by_key = np.argsort(keys)
        return by_key[np.argsort(-scores[by_key], kind="mergesort")]
    order = np.empty(len(scores), np.int64)
    for one in range(len(scores)):
        score, key, ahead = scores[one], keys[one], 0
        for other in range(len(scores)):
            ahead += (scores[other] > score) | ((scores[other] == score) & (keys[other] < key))
        order[ahead] = one
    return order


@njit(cache=True)
def _best(row: np.ndarray, seed: np.uint64, size: int, space: np.ndarray) -> np.ndarray:
    """At least the first `size` items, in order."""
    groups = _group_maxima(row, size)
    floor, count = _reached_by(groups, size), np.uint64(0)
    for group in range(len(groups)):
        if groups[group] >= floor:
            for item in range(np.uint64(group), np.uint64(len(row)), np.uint64(len(groups))):
                space[count] = item
                count += np.uint64(row[item] >= floor)
    items = space[:count]
    keys = np.empty(len(items), np.uint64)
    for at in range(len(items)):
        keys[at] = _tie_key(seed, items[at])
    if len(items) > 2 * size:  # many are tied at the floor, and only their keys can choose
        claims = np.where(row[items] > floor, np.inf, -keys.astype(np.float64))
        chosen = np.flatnonzero(claims >= _reached_by(claims, size))
        items, keys = items[chosen], keys[chosen]
    return np.asarray(items[_in_order(row[items], keys)])


@njit(cache=True)
def top_lists(
    scores: np.ndarray,
    seeds: np.ndarray,
    excluded: np.ndarray,
    excluded_offsets: np.ndarray,
    length: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's best items, after exclusions and before them."""
    n_queries, n_items = scores.shape
    masked = np.full((n_queries, length), -1, np.int32)
    unmasked = np.empty((n_queries, length), np.int32)
    excluded_for, space = np.full(n_items, -1), np.empty(n_items + 1, np.uint32)
    for query in range(n_queries):
        gone = excluded[excluded_offsets[query] : excluded_offsets[query + 1]]
        excluded_for[gone] = query
        items = _best(scores[query], seeds[query], min(length + len(gone), n_items), space)
        unmasked[query] = items[:length]
        kept = items[excluded_for[items] != query][:length]
        masked[query, : len(kept)] = kept
    return masked, unmasked
