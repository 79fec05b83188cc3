"""Asks a model for ratings, under the rules that every model shares."""

import numpy as np

from harness.data.ratings import Predictions, RatingExam
from harness.errors import ModelError


def rate(estimates: np.ndarray, exam: RatingExam, on_scale: bool) -> Predictions:
    """Where there is no estimate, a mean stands in. Predictions are clipped to the scale."""
    if np.shape(estimates) != (len(exam),):
        raise ModelError(f"predict returned the shape {np.shape(estimates)} for {len(exam)} pairs")
    estimates = np.asarray(estimates, np.float64)
    if np.isinf(estimates).any():
        raise ModelError("predict returned infinity")
    missing = np.isnan(estimates)
    values = np.where(missing, exam.fallback if on_scale else 0, estimates)
    return Predictions(
        exam, values.clip(*exam.scale) if on_scale else values, missing, np.array(on_scale)
    )
