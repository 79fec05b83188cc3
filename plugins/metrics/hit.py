import numpy as np

import harness


class Hit(harness.Metric):
    """Whether any target is in the first k."""

    name = "hit"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return (ranking.hits(k) > 0).astype(float)
