"""The three means. Yakhchi's eq. 4.11-4.12 seem to count missing ratings as 0; these do not."""

import numpy as np

import harness


class GlobalMean(harness.RatingModel):
    """The mean training rating: the floor of every rating table."""

    name = "global-mean"
    deterministic = True
    is_floor = True

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.mean = float(train.ratings.mean())

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.full(len(users), self.mean)


class UserMean(harness.RatingModel):
    """The mean of the user's training ratings."""

    name = "user-mean"
    unrated_last = True
    deterministic = True

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.means = harness.mean_by(train.users, train.ratings, train.n_users)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.asarray(self.means[users])


class ItemMean(harness.RatingModel):
    """The mean of the item's training ratings."""

    name = "item-mean"
    unrated_last = True
    deterministic = True

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.means = harness.mean_by(train.items, train.ratings, train.n_items)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.asarray(self.means[items])
