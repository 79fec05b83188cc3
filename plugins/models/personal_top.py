from typing import Literal

import numpy as np

import harness


class PersonalTop(harness.Ranker):
    """The number of the user's earlier sessions that hold the item, with ties by popularity."""

    name = "personal-top"
    deterministic = True

    class Params(harness.Params):
        ties: Literal["popularity", "random"] = harness.param("popularity", "among equal counts")

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        counts = train.item_counts() * (self.params.ties == "popularity")
        self.popularity = counts / (counts.max() + 1)  # below 1, so it only breaks ties

    def score(self, queries: harness.Queries) -> np.ndarray:
        scores = np.tile(self.popularity, (len(queries), 1))
        np.add.at(scores, (queries.history.rows, queries.history.values), 1)
        return scores
