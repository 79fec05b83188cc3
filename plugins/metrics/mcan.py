import numpy as np

import harness


class Mcan(harness.Metric):
    """Novelty: the share of the first k that is not in the context (Yakhchi 2020, eq. 4.5, 6.13).

    It is taken before exclusions, since with the context excluded it is 1 for every model. A random
    ranking also scores almost 1, so read it beside recall. It has nothing to do with the model CAN.
    """

    name = "mcan"
    reads = "lists"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        lists = ranking.lists(k, unmasked=True)
        return np.asarray(
            1 - lists.sums(lists.is_in(self.seen(ranking.eval_set.queries))) / lists.lengths
        )

    def seen(self, queries: harness.Queries) -> harness.Ragged:
        return queries.context


class McanHistory(Mcan):
    """`mcan` against all that the user is known to have met: the history and the context."""

    name = "mcan-history"

    def seen(self, queries: harness.Queries) -> harness.Ragged:
        return queries.sequence
