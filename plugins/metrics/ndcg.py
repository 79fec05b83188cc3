import math
from collections.abc import Iterator

import numpy as np

import harness


def gain(targets: harness.Ragged, ranks: np.ndarray, k: float) -> np.ndarray:
    return targets.sums((ranks <= k) / np.log2(ranks + 1))


class Ndcg(harness.Metric):
    """The sum of 1 / log2(rank + 1) over targets in the first k, over the most that it could be."""

    name = "ndcg"

    def per_query(self, ranking: harness.Ranking, k: int) -> np.ndarray:
        return np.asarray(gain(ranking.targets, ranking.ranks, k) / self.ideal(ranking.targets, k))

    def ideal(self, targets: harness.Ragged, k: float) -> np.ndarray:
        return gain(targets, targets.places + 1, k)

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        for name in ("recall", "hit") if claim.one_target else ():
            if (hits := claim.beside.get((name, claim.k))) and claim.low > hits[1]:
                yield f"above {name}@{claim.k}, which one target does not allow"
            elif hits:
                yield from self._unfit_gains(name, claim)

    def _unfit_gains(self, name: str, claim: harness.Claim) -> Iterator[str]:
        """A hit between the cut-offs a and b adds from 1 / log2(b + 1) to 1 / log2(a + 2)."""
        b, beside = claim.k or 0, claim.beside
        hits = {0: (0.0, 0.0)} | {k: v for (n, k), v in beside.items() if n == name and k}
        gains = {k: v for (n, k), v in beside.items() if n == self.name}
        gains |= {k: hits[k] for k in (0, 1) if k in hits}  # there the two are the same
        for a in sorted((k for k in hits if k < b and k in gains), reverse=True):
            fewest, most = hits[b][0] - hits[a][1], hits[b][1] - hits[a][0]
            low = gains[a][0] + fewest / math.log2(b + 1)
            high = gains[a][1] + most / math.log2(a + 2)
            if claim.high < low or claim.low > high:
                ranks = f"ranks {a + 1} to {b}"
                yield f"outside {low:.4f} to {high:.4f}, which {name} allows at {ranks}"
                return


class NdcgAll(Ndcg):
    """`ndcg@k` against an ideal list that holds all the targets, even if there are more than k."""

    name = "ndcg-all"

    def ideal(self, targets: harness.Ragged, k: float) -> np.ndarray:
        return super().ideal(targets, math.inf)
