"""The loops over a block of scores. Nothing here sorts a whole row.

numba's cache does not notice a change to a helper in another file, so all of them are in this one.
"""

import numpy as np
from numba import njit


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
def _worse(score: float, key: np.uint64, other_score: float, other_key: np.uint64) -> bool:
    return bool((score < other_score) | ((score == other_score) & (key > other_key)))


@njit(cache=True)
def _replace_worst(
    scores: np.ndarray,
    keys: np.ndarray,
    items: np.ndarray,
    size: int,
    score: float,
    key: np.uint64,
    item: int,
) -> None:
    """Put an item in place of the root of a heap whose root is its worst."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += _worse(scores[child + 1], keys[child + 1], scores[child], keys[child])
        if not _worse(scores[child], keys[child], score, key):
            break
        scores[at], keys[at], items[at] = scores[child], keys[child], items[child]
        at = child
    scores[at], keys[at], items[at] = score, key, item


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
    excluded_for = np.full(n_items, -1)
    for query in range(n_queries):
        row, seed = scores[query], seeds[query]
        gone = excluded[excluded_offsets[query] : excluded_offsets[query + 1]]
        excluded_for[gone] = query
        size = min(length + len(gone), n_items)
        best = np.full(size, -np.inf, row.dtype)
        keys = np.full(size, np.iinfo(np.uint64).max, np.uint64)
        items = np.zeros(size, np.int64)
        floor = best[0]
        for item in range(n_items):
            if row[item] >= floor:
                key = _tie_key(seed, item)
                if not _worse(row[item], key, floor, keys[0]):
                    _replace_worst(best, keys, items, size, row[item], key, item)
                    floor = best[0]
        for last in range(size - 1, 0, -1):  # moving the worst to the end sorts the heap
            worst = items[0]
            _replace_worst(best, keys, items, last, best[last], keys[last], items[last])
            items[last] = worst
        unmasked[query] = items[:length]
        kept = items[excluded_for[items] != query][:length]
        masked[query, : len(kept)] = kept
    return masked, unmasked
