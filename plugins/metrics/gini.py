import numpy as np

import harness


class Gini(harness.Metric):
    """How unevenly the first k places are shared among the catalogue: 0 if all items get as many.

    G = sum over i of (2 i - n - 1) c_i / (n sum of c), for the n items' counts c in rising order.
    """

    name = "gini"
    reads = "lists"
    higher_is_better = False
    testable = False

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        # Each list gets its items' terms of the sum, so that the mean is the index.
        lists, n = ranking.lists(k), ranking.eval_set.n_items
        places = np.bincount(lists.values, minlength=n).argsort().argsort() + 1
        terms = (2 * places - n - 1) / (n * max(len(lists.values), 1))
        return np.asarray(lists.sums(terms[lists.values]) * len(lists))
