import numpy as np

import harness


class Top(harness.Ranker):
    """Popularity: an item's number of training events."""

    name = "top"
    deterministic = True
    is_floor = True

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.counts = train.item_counts()

    def score(self, queries: harness.Queries) -> np.ndarray:
        return np.broadcast_to(self.counts, (len(queries), len(self.counts)))
