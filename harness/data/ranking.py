"""All that is kept of a model's scores, and all that a metric reads."""

from dataclasses import dataclass

import numpy as np

from harness.data.queries import EvalSet
from harness.data.ragged import Ragged


@dataclass(frozen=True, eq=False)
class Ranking:
    """Where a model put each query's targets, and its best items."""

    eval_set: EvalSet
    # For each value of `eval_set.targets`: its rank from 1, or infinity if it is excluded.
    ranks: np.ndarray
    # For each value of `eval_set.targets`: the non-targets that scored higher, a tie counting half.
    beaten_by: np.ndarray
    # Queries x length, best first, padded with -1: after exclusions, and before them.
    top: np.ndarray
    unmasked_top: np.ndarray

    @property
    def targets(self) -> Ragged:
        return self.eval_set.targets

    def hits(self, k: float) -> np.ndarray:
        """How many of each query's targets are in its first k."""
        return self.targets.sums(self.ranks <= k)

    def lists(self, k: int, *, unmasked: bool = False) -> Ragged:
        """Each query's first k items."""
        top = (self.unmasked_top if unmasked else self.top)[:, :k]
        rows, places = np.nonzero(top >= 0)
        return Ragged.from_rows(rows, top[rows, places].astype(np.int64), len(top))

    def take(self, rows: np.ndarray) -> Ranking:
        offsets = self.targets.offsets
        targets = Ragged.ranges(offsets[rows], offsets[rows + 1]).values
        return Ranking(
            self.eval_set.take(rows),
            self.ranks[targets],
            self.beaten_by[targets],
            self.top[rows],
            self.unmasked_top[rows],
        )
