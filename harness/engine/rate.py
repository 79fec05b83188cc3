"""Asks a model for ratings, under the rules that every model shares."""

import numpy as np

from harness.base.errors import ModelError
from harness.data.ratings import Predictions, RatingEvalSet


def rate(estimates: np.ndarray, eval_set: RatingEvalSet, on_scale: bool) -> Predictions:
    """Where there is no estimate, a mean stands in. Predictions are clipped to the scale."""
    if np.shape(estimates) != (len(eval_set),):
        raise ModelError(
            f"predict returned the shape {np.shape(estimates)} for {len(eval_set)} pairs"
        )
    estimates = np.asarray(estimates, np.float64)
    if np.isinf(estimates).any():
        raise ModelError("predict returned infinity")
    missing = np.isnan(estimates)
    values = np.where(missing, eval_set.fallback if on_scale else 0, estimates)
    return Predictions(
        eval_set, values.clip(*eval_set.scale) if on_scale else values, missing, np.array(on_scale)
    )
