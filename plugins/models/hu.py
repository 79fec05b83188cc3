from collections.abc import Set

import numpy as np

import harness
from harness import param
from harness_plugins.common.matrices import pair_dots
from harness_plugins.common.traits import TraitParams, big_five
from harness_plugins.models.user_knn import UserNeighbours


class Hu(UserNeighbours):
    """User-kNN with personality in its similarity (Hu and Pu 2011; Yakhchi, eq. 4.7).

        sim = alpha (correlation of co-rated items) + (1 - alpha) (correlation of the five traits)

    Traits are standardised over users first, or their common profile would make every pair
    correlate. Either correlation is 0 where it is undefined. No source gives alpha.
    """

    name = "hu"
    unrated_last = True
    deterministic = True

    class Params(TraitParams, UserNeighbours.Params):
        alpha: float = param(0.5, "the weight of ratings", ge=0, le=1)
        shrink: float = param(0, "damps a correlation that rests on few items", ge=0)

        search_space = {"k": {"int": [5, 100]}, "alpha": {"uniform": [0, 1]}}

    def needed(self) -> Set[str]:
        return set(self.params.needs)

    def is_deterministic(self) -> bool:
        return super().is_deterministic() and not self.params.shuffled

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        super().fit(train, run)
        traits = np.nan_to_num(big_five(train, self.params, run))
        traits -= traits.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(traits, axis=1, keepdims=True)
        self.shapes = traits / np.where(lengths > 1e-9, lengths, np.inf)

    def similarity(self, users: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        by_ratings = super().similarity(users, others, entries)
        by_traits = pair_dots(self.shapes, self.shapes, users, others)
        return np.asarray(self.params.alpha * by_ratings + (1 - self.params.alpha) * by_traits)
