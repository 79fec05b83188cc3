import numpy as np

import harness


class Ndcg(harness.Metric):
    """The sum of 1 / log2(rank + 1) over targets in the first k, over the most that it could be."""

    name = "ndcg"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        def gain(ranks: np.ndarray) -> np.ndarray:
            return ranking.targets.sums((ranks <= k) / np.log2(ranks + 1))

        return np.asarray(gain(ranking.ranks) / gain(ranking.targets.places + 1))
