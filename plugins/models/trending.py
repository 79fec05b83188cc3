import numpy as np

import harness


class Trending(harness.Ranker):
    """Popularity in which an event's weight halves with each `half_life_days` of its age.

    Age is counted from the last training event. Only under the `time` split is that in the past of
    every query.
    """

    name = "trending"
    deterministic = True
    needs = {"dates"}

    class Params(harness.Params):
        half_life_days: float = harness.param(30.0, gt=0)

        search_space = {"half_life_days": {"log": [1, 365]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        half_lives = (train.times.max() - train.times) / harness.DAY / self.params.half_life_days
        self.weights = np.bincount(train.items, 0.5**half_lives, train.n_items)

    def score(self, queries: harness.Queries) -> np.ndarray:
        return np.broadcast_to(self.weights, (len(queries), len(self.weights)))
