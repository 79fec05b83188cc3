"""Ranks all items for each query, a block of queries at a time."""

from collections import defaultdict

import numpy as np

from harness.data.queries import Exam
from harness.data.ranking import Ranking
from harness.errors import ModelError
from harness.kinds.model import Scorer, Scorers

# Queries x items is never held whole: a block has about this many scores.
BLOCK_SCORES = 1 << 22
MIN_BLOCK, MAX_BLOCK = 16, 512


def rank(scorer: Scorer, exam: Exam, list_length: int = 0) -> Ranking:
    return rank_each(lambda queries: [scorer(queries)], exam, list_length)[0]


def rank_each(scorers: Scorers, exam: Exam, list_length: int = 0) -> list[Ranking]:
    size = min(max(BLOCK_SCORES // exam.n_items, MIN_BLOCK), MAX_BLOCK)
    pieces = defaultdict(list)
    for start in range(0, len(exam), size):
        block = exam.take(np.arange(start, min(start + size, len(exam))))
        for number, scores in enumerate(scorers(block.queries)):
            pieces[number].append(_mark(scores, block, min(list_length, exam.n_items)))
    return [
        Ranking(exam, *map(np.concatenate, zip(*each, strict=True))) for each in pieces.values()
    ]


def _mark(scores: np.ndarray, block: Exam, length: int) -> tuple[np.ndarray, ...]:
    from harness.fit import kernels  # a run from the cache does not pay for numba

    wanted = (len(block), block.n_items)
    if np.shape(scores) != wanted:
        raise ModelError(
            f"score returned the shape {np.shape(scores)}; queries x items is {wanted}"
        )
    scores = np.asarray(scores)
    scores = np.require(
        scores, np.float32 if scores.dtype == np.float32 else np.float64, ["C", "W"]
    )
    targets = block.targets.values, block.targets.offsets
    excluded = block.excluded.values, block.excluded.offsets
    ranks, beaten_by, nans = kernels.rank_targets(scores, block.tie_seeds, *targets, *excluded)
    if nans:
        raise ModelError("score returned NaN")
    if not length:
        nothing = np.empty((len(block), 0), np.int32)
        return ranks, beaten_by, nothing, nothing
    return ranks, beaten_by, *kernels.top_lists(scores, block.tie_seeds, *excluded, length)
