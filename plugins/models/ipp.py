from collections.abc import Set
from typing import ClassVar, Literal

import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices, neighbours
from harness_plugins.common.profiles import ProfileParams, item_profiles


class IppAverage(harness.RatingModel, harness.Ranker):
    """Item personality profiles (Alharthi 2015): an item is the mean Big Five scores of its fans.

    A rating is the user's mean rating of the k items, of any domain, whose profiles are nearest. A
    user with no more than k ratings gets their mean, which counts as a fallback. To rank, it takes
    minus the mean distance to the k nearest items that the user likes.

    The user's own traits are taken out of the profiles of the items that they rated. Only the first
    chapters of the source were available, so k, the levels and the voting rule are ours.
    """

    name = "ipp-average"
    deterministic = True
    profile: ClassVar[Literal["average", "proportion"]] = "average"

    class Params(ProfileParams):
        k: int = param(5, "neighbours", ge=1)

        search_space = {"k": {"int": [1, 40]}, "pseudo_fans": [0, 1, 3, 10]}

    def needed(self) -> Set[str]:
        return set(self.params.needs)

    def is_deterministic(self) -> bool:
        return super().is_deterministic() and not self.params.shuffled

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.profiles, self.rated_profiles = item_profiles(train, self.params, run, self.profile)
        self.liked = matrices.by_user(train, matrices.likes(train, self.params.like))
        if train.has_ratings:
            self.ratings = matrices.by_user(train, train.ratings)

    def near(self, items: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.closeness(self.profiles, self.rated_profiles, items, entries)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        k = self.params.k
        means = neighbours.nearest_mean(self.ratings, users, items, self.near, k, weighted=False)
        return np.where(np.diff(self.ratings.indptr)[users] > k, means, np.nan)

    def score(self, queries: harness.Queries) -> np.ndarray:
        def near_if_liked(items: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
            return np.where(self.liked.data[entries], self.near(items, others, entries), np.nan)

        def nearness(users: np.ndarray, items: np.ndarray) -> np.ndarray:
            return neighbours.nearest_mean(
                self.liked,
                users,
                items,
                near_if_liked,
                self.params.k,
                weighted=False,
                of_similarity=True,
            )

        return self.score_pairs(queries, nearness)


class IppProportion(IppAverage):
    """`ipp-average` with 15 values: each trait's shares of low, average and high fans.

    Low and high are beyond half a standard deviation. The source speaks of both counts and
    proportions; counts would measure popularity.
    """

    name = "ipp-proportion"
    deterministic = True
    profile = "proportion"
