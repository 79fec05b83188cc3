import numpy as np

import harness


class Recall(harness.Metric):
    """The share of a query's targets that are in its first k."""

    name = "recall"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return np.asarray(ranking.hits(k) / ranking.targets.lengths)
