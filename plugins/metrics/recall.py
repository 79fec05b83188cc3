from collections.abc import Iterator

import numpy as np

import harness
from harness_plugins.common.identities import never_falls


class Recall(harness.Metric):
    """The share of a query's targets that are in its first k."""

    name = "recall"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return np.asarray(ranking.hits(k) / ranking.targets.lengths)

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        yield from never_falls(self.name, claim)
