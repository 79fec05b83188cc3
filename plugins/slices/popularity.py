from typing import Any

import numpy as np

import harness


class Popularity(harness.Slice):
    """Queries whose targets are mostly popular items (`head`), and the others (`tail`).

    Popularity is the number of training events. Items that tie at the border are all in the tail.
    """

    name = "popularity"
    slices_ratings = True

    class Params(harness.Params):
        head: float = harness.param(0.2, "the share of the catalogue", gt=0, lt=1)

    def names(self) -> list[str]:
        return ["head", "tail"]

    def assign(self, test: Any, train: harness.Interactions) -> np.ndarray:
        counts = train.item_counts()
        in_head = counts > np.sort(counts)[::-1][int(self.params.head * len(counts))]
        if isinstance(test, harness.RatingEvalSet):
            return np.where(in_head[test.items], 0, 1)
        return np.where(
            2 * test.targets.sums(in_head[test.targets.values]) > test.targets.lengths, 0, 1
        )
