from collections.abc import Iterator

import numpy as np

import harness


class Precision(harness.Metric):
    """Targets in the first k, divided by k. With one target it is recall / k."""

    name = "precision"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return np.asarray(ranking.hits(k) / k)

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        if claim.one_target and claim.k:
            if claim.low > 1 / claim.k:
                yield f"above 1/{claim.k}, the most that one target allows"
            low, high = claim.beside.get(("recall", claim.k), (-np.inf, np.inf))
            if claim.low > high / claim.k or claim.high < low / claim.k:
                yield f"not recall@{claim.k} / {claim.k}"
