from collections.abc import Iterator

import numpy as np

import harness
from harness_plugins.common.identities import fits_the_scale


class Mae(harness.RatingMetric):
    """The mean absolute error over test ratings. (The thesis's eq. 4.1 says users.)"""

    name = "mae"
    higher_is_better = False
    bounds = (0.0, np.inf)

    def per_rating(self, predictions: harness.Predictions) -> np.ndarray:
        return np.asarray(np.abs(predictions.errors))

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        yield from fits_the_scale(claim)
