import numpy as np

import harness


class Auc(harness.Metric):
    """The share of other candidates that a target outscores, a tie counting half.

    A target that the protocol excludes has 0.
    """

    name = "auc"
    cutoff = "none"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        targets, others = ranking.targets, np.maximum(ranking.eval_set.n_rivals, 1)
        shares = np.maximum(1 - ranking.beaten_by / others[targets.rows], 0)
        return np.asarray(targets.sums(shares) / targets.lengths)
