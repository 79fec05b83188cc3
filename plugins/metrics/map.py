import numpy as np

import harness


class Map(harness.Metric):
    """The precision at each target in the first k, averaged over all targets, as in trec_eval."""

    name = "map"
    cutoff = "optional"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        targets = ranking.targets
        ranks = ranking.ranks[np.lexsort((ranking.ranks, targets.rows))]
        precisions = (ranks <= k) * (targets.places + 1) / ranks
        return np.asarray(targets.sums(precisions) / targets.lengths)
