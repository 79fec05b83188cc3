import numpy as np

import harness


class Precision(harness.Metric):
    """Targets in the first k, divided by k. With one target it is recall / k."""

    name = "precision"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return np.asarray(ranking.hits(k) / k)
