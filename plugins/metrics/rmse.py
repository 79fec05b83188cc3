import numpy as np

import harness


class Rmse(harness.RatingMetric):
    """The root of the mean squared error over test ratings."""

    name = "rmse"
    higher_is_better = False
    bounds = (0.0, np.inf)

    def per_rating(self, predictions: harness.Predictions) -> np.ndarray:
        return np.asarray(predictions.errors**2)

    def summarise(self, values: np.ndarray) -> float:
        return float(np.sqrt(values.mean()))
