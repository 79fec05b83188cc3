import numpy as np
from scipy import sparse

import harness

LISTS_AT_ONCE = 2_000


class Diversity(harness.Metric):
    """Intra-list diversity: the mean of 1 - cosine over the pairs of items in the first k.

    An item is the set of its training users, so it needs no side data. A cold item is unlike all
    others, and a list of one item scores 0.
    """

    name = "diversity"
    reads = "lists"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        lists, n_items = ranking.lists(k), ranking.eval_set.n_items
        owners = ranking.eval_set.users_items
        counts = np.bincount(owners.values, minlength=n_items)
        units = sparse.csr_array(
            (counts[owners.values] ** -0.5, (owners.values, owners.rows)), (n_items, len(owners))
        )
        chosen = lists.matrix(n_items, np.float64)
        # The cosines of all ordered pairs add up to the squared length of the vectors' sum.
        starts = range(0, len(lists), LISTS_AT_ONCE)
        sums = (chosen[start : start + LISTS_AT_ONCE] @ units for start in starts)
        cosines = np.concatenate([each.power(2).sum(axis=1) for each in sums])
        cosines -= lists.sums(counts[lists.values] > 0)
        pairs = lists.lengths * (lists.lengths - 1)
        return np.asarray((pairs - cosines) / pairs.clip(min=1)).clip(0, 1)
