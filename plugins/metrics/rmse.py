from collections.abc import Iterator

import numpy as np

import harness
from harness_plugins.common.identities import fits_the_scale


class Rmse(harness.RatingMetric):
    """The root of the mean squared error over test ratings."""

    name = "rmse"
    higher_is_better = False
    bounds = (0.0, np.inf)

    def per_rating(self, predictions: harness.Predictions) -> np.ndarray:
        return np.asarray(predictions.errors**2)

    def summarise(self, values: np.ndarray) -> float:
        return float(np.sqrt(values.mean()))

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        yield from fits_the_scale(claim)
        if claim.high < claim.beside.get(("mae", None), (0, 0))[0]:
            yield "below the MAE"
