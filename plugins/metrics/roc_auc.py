import numpy as np

import harness


class RocAuc(harness.RatingMetric):
    """How often a liked test item is predicted above a disliked one, over all users together.

    A tie counts half. The experiment's `relevant` is the least rating that is a like.
    """

    name = "roc-auc"
    testable = False

    def per_rating(self, predictions: harness.Predictions) -> np.ndarray:
        values, liked = predictions.values, predictions.eval_set.liked
        if liked.all() or not liked.any():
            return np.full(len(values), np.nan)

        def share_below(others: np.ndarray) -> np.ndarray:
            others = np.sort(others)
            twice = others.searchsorted(values, "left") + others.searchsorted(values, "right")
            return np.asarray(twice / (2 * len(others)))

        # The mean of either kind of entry is the area, so the mean of all of them is too.
        return np.where(liked, share_below(values[~liked]), 1 - share_below(values[liked]))
