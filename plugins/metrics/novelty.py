import numpy as np

import harness


class Novelty(harness.Metric):
    """The mean self-information of the first k, in bits (Zhou et al. 2010).

    An item's is -log2 of the share of training users who have it. A cold item counts as one
    user's. A random ranking scores high, so read it beside recall.
    """

    name = "novelty"
    reads = "lists"
    bounds = (0.0, np.inf)

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        lists, owners = ranking.lists(k), ranking.eval_set.users_items
        counts = np.bincount(owners.values, minlength=ranking.eval_set.n_items).clip(min=1)
        bits = np.log2(np.count_nonzero(owners.lengths) / counts)
        return np.asarray(lists.sums(bits[lists.values]) / lists.lengths.clip(min=1))
