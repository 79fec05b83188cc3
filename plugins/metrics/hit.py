from collections.abc import Iterator

import numpy as np

import harness
from harness_plugins.common.identities import never_falls


class Hit(harness.Metric):
    """Whether any target is in the first k."""

    name = "hit"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return (ranking.hits(k) > 0).astype(float)

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        yield from never_falls(self.name, claim)
