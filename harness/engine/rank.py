"""Ranks all items for each query, a block of queries at a time."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from harness.base.errors import ModelError
from harness.data.queries import EvalSet
from harness.data.ragged import Ragged
from harness.data.ranking import Ranking
from harness.plugin.run import Scorer, Scorers

# Queries x items is never held whole: a block has about this many scores.
BLOCK_SCORES = 1 << 22
MIN_BLOCK, MAX_BLOCK = 16, 512


def _blocks(eval_set: EvalSet) -> Iterator[EvalSet]:
    size = min(max(BLOCK_SCORES // eval_set.n_items, MIN_BLOCK), MAX_BLOCK)
    for start in range(0, len(eval_set), size):
        block = eval_set.take(np.arange(start, min(start + size, len(eval_set))))
        batches = block.queries.history.batches()  # several, where histories are very long
        yield from map(block.take, batches) if len(batches) > 1 else [block]


def listed_depth(scorer: Scorer, eval_set: EvalSet) -> int | None:
    """The fewest candidates of a query that have a finite score, unless all always have."""
    short = []
    for block in _blocks(eval_set):
        listed = np.isfinite(scorer(block.queries))
        listed[block.excluded.rows, block.excluded.values] = False
        counts = listed.sum(axis=1)
        if block.negatives is not None:
            own = block.targets.then(block.negatives)
            counts = own.sums(listed[own.rows, own.values])
        whole = block.n_rivals + block.targets.sums(~block.targets.is_in(block.excluded))
        short += counts[counts < whole].tolist()
    return int(min(short)) if short else None


def rank_each(scorers: Scorers, eval_set: EvalSet, list_length: int = 0) -> list[Ranking]:
    pieces = defaultdict(list)
    for block in _blocks(eval_set):
        for number, scores in enumerate(scorers(block.queries)):
            pieces[number].append(_mark(scores, block, min(list_length, eval_set.n_items)))
    return [
        Ranking(eval_set, *map(np.concatenate, zip(*each, strict=True))) for each in pieces.values()
    ]


def best_items(scorer: Scorer, eval_set: EvalSet, k: int) -> tuple[Ragged, np.ndarray]:
    """Each query's first k items, and the scores of them all."""
    tops, scores = [], []
    for block in _blocks(eval_set):
        if np.isnan(scored := np.asarray(scorer(block.queries))).any():
            raise ModelError("score returned NaN")
        top = Ranking(block, *_mark(scored, block, min(k, block.n_items))).lists(k)
        tops.append(top)
        scores.append(scored[top.rows, top.values].astype(float))
    return Ragged.joined(tops), np.concatenate(scores)


def _mark(scores: np.ndarray, block: EvalSet, length: int) -> tuple[np.ndarray, ...]:
    wanted = (len(block), block.n_items)
    if np.shape(scores) != wanted:
        raise ModelError(
            f"score returned the shape {np.shape(scores)}; queries x items is {wanted}"
        )
    scores = np.asarray(scores)
    if block.negatives is None:
        return _mark_columns(scores, block, block.targets, block.excluded, length)
    # A row of each query's own candidates. What pads it is excluded.
    candidates = block.targets.then(block.negatives)
    items = np.full((len(block), max(candidates.lengths.max(), 1)), -1)
    items[candidates.rows, candidates.places] = candidates.values
    gone = items < 0
    gone[block.targets.rows, block.targets.places] = block.targets.is_in(block.excluded)
    own_scores = np.where(items < 0, -np.inf, np.take_along_axis(scores, items, axis=1))
    targets = block.targets.holding(block.targets.places)
    gone_rows, gone_columns = np.nonzero(gone)
    excluded = Ragged.from_rows(gone_rows, gone_columns.copy(), len(block))
    *marks, top, unmasked = _mark_columns(
        own_scores, block, targets, excluded, min(length, items.shape[1])
    )
    lists = np.full((2, len(block), length), -1, np.int32)
    for whole, columns in zip(lists, (top, unmasked), strict=True):
        whole[:, : top.shape[1]] = np.where(
            columns < 0, -1, np.take_along_axis(items, columns, axis=1)
        )
    return *marks, *lists


def _mark_columns(
    scores: np.ndarray,
    block: EvalSet,
    target_columns: Ragged,
    excluded_columns: Ragged,
    length: int,
) -> tuple[np.ndarray, ...]:
    from harness.engine import kernels  # a run from the cache does not pay for numba

    scores = np.require(
        scores, np.float32 if scores.dtype == np.float32 else np.float64, ["C", "W"]
    )
    targets = target_columns.values, target_columns.offsets
    excluded = excluded_columns.values, excluded_columns.offsets
    ranks, beaten_by, nans = kernels.rank_targets(scores, block.tie_seeds, *targets, *excluded)
    if nans:
        raise ModelError("score returned NaN")
    if not length:
        nothing = np.empty((len(block), 0), np.int32)
        return ranks, beaten_by, nothing, nothing
    return ranks, beaten_by, *kernels.top_lists(scores, block.tie_seeds, *excluded, length)
