from collections.abc import Set

import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices, neighbours
from harness_plugins.common.traits import TraitParams, big_five


class Twin(harness.RatingModel):
    """TWIN (Roshchina et al.; Yakhchi, eq. 4.8): ask the users with the nearest personalities.

    The estimate is the plain mean rating of the item's k raters who are nearest in standardised
    traits. That rule is ours: the thesis gives only the distance, and its root covers only the
    first term where it should cover the sum.
    """

    name = "twin"
    unrated_last = True
    deterministic = True

    class Params(TraitParams):
        k: int = param(40, "neighbours", ge=1)

        search_space = {"k": {"int": [5, 100]}}

    def needed(self) -> Set[str]:
        return set(self.params.needs)

    def is_deterministic(self) -> bool:
        return super().is_deterministic() and not self.params.shuffled

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.traits = big_five(train, self.params, run)
        self.ratings = matrices.by_item(train, train.ratings)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        def near(users: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
            return neighbours.closeness(self.traits, self.traits, users, others)

        return neighbours.nearest_mean(
            self.ratings, items, users, near, self.params.k, weighted=False
        )
