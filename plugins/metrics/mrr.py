import numpy as np

import harness


class Mrr(harness.Metric):
    """One over the rank of the first target, or 0 if that is beyond k."""

    name = "mrr"
    cutoff = "optional"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        first = np.minimum.reduceat(ranking.ranks, ranking.targets.offsets[:-1])
        return np.where(first <= k, 1 / first, 0.0)
