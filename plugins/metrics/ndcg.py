from collections.abc import Iterator

import numpy as np

import harness


class Ndcg(harness.Metric):
    """The sum of 1 / log2(rank + 1) over targets in the first k, over the most that it could be."""

    name = "ndcg"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        def gain(ranks: np.ndarray) -> np.ndarray:
            return ranking.targets.sums((ranks <= k) / np.log2(ranks + 1))

        return np.asarray(gain(ranking.ranks) / gain(ranking.targets.places + 1))

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        for name in ("recall", "hit") if claim.one_target else ():
            if claim.low > claim.beside.get((name, claim.k), (0, 1))[1]:
                yield f"above {name}@{claim.k}, which one target does not allow"
