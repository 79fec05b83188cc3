import numpy as np

import harness


class Coverage(harness.Metric):
    """The share of the catalogue that is in some query's first k."""

    name = "coverage"
    reads = "lists"
    testable = False

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        # An item's credit is divided among the lists that hold it, so that the mean is the share.
        lists = ranking.lists(k)
        credit = 1 / np.bincount(lists.values)[lists.values]
        return np.asarray(lists.sums(credit) * len(lists) / ranking.eval_set.n_items)
