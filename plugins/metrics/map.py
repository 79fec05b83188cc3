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


class MapMin(Map):
    """`map@k` over min(k, targets) and not over all targets, so that it can always reach 1."""

    name = "map-min"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        sizes = ranking.targets.lengths
        return np.asarray(super().per_query(ranking, k) * sizes / np.minimum(sizes, k))
