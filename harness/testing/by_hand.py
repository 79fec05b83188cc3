"""Small inputs for testing a metric."""

from collections.abc import Sequence

import numpy as np

from harness.data.queries import EvalSet, Queries
from harness.data.ragged import Ragged
from harness.data.ranking import Ranking
from harness.data.seeding import random_keys
from harness.engine.rank import rank_each


def ranking_of(scores: Sequence[Sequence[float]], targets: Sequence[Sequence[int]]) -> Ranking:
    """From each query's score of every item, and its targets. Nothing is excluded."""
    matrix, count = np.array(scores), len(targets)
    queries = Queries.from_lists(range(count), [[]] * count, [[]] * count, matrix.shape[1])
    eval_set = EvalSet(
        queries, Ragged.from_lists(targets), queries.context, random_keys(0, queries.users)
    )
    return rank_each(lambda block: [matrix[block.users]], eval_set, matrix.shape[1])[0]
