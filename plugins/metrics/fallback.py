import numpy as np

import harness


class Fallback(harness.RatingMetric):
    """The share of test ratings of which the model had no estimate."""

    name = "fallback"
    higher_is_better = False

    def per_rating(self, predictions: harness.Predictions) -> np.ndarray:
        return predictions.fell_back.astype(float)
