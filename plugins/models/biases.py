import numpy as np

import harness
from harness import param
from harness_plugins.common.factors import baseline


class Biases(harness.RatingModel):
    """The mean plus a user bias and an item bias, by alternating least squares (Koren 2010)."""

    name = "biases"
    deterministic = True

    class Params(harness.Params):
        l2_users: float = param(15, "shrinks a user's bias, as so many mean ratings would", ge=0)
        l2_items: float = param(10, "shrinks an item's bias", ge=0)
        epochs: int = param(10, "sweeps", ge=1)

        search_space = {"l2_users": {"log": [1, 100]}, "l2_items": {"log": [1, 100]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p = self.params
        self.mean, self.user_bias, self.item_bias = baseline(
            train, p.l2_users, p.l2_items, p.epochs
        )

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.asarray(self.mean + self.user_bias[users] + self.item_bias[items])
