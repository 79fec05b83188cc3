"""Errors in which each user counts alike, as Cornac reports them."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

import harness
from harness_plugins.common.identities import fits_the_scale


class PerUser(harness.RatingMetric):
    higher_is_better = False
    bounds = (0.0, np.inf)
    testable = False

    @abstractmethod
    def of_users(self, users: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """The error of each user, numbered from 0."""

    def per_rating(self, predictions: harness.Predictions) -> np.ndarray:
        users = np.unique_inverse(predictions.eval_set.users).inverse_indices
        counts = np.bincount(users)
        # A user's ratings share their error, so that the mean over ratings is that over users.
        shares = self.of_users(users, predictions.errors) * counts.mean() / counts
        return np.asarray(shares[users])

    def faults(self, claim: harness.Claim) -> Iterator[str]:
        yield from super().faults(claim)
        yield from fits_the_scale(claim)


class MaePerUser(PerUser):
    """The mean over users of each one's mean absolute error."""

    name = "mae-per-user"

    def of_users(self, users: np.ndarray, errors: np.ndarray) -> np.ndarray:
        return harness.mean_by(users, np.abs(errors), 0)


class RmsePerUser(PerUser):
    """The mean over users of each one's root mean squared error."""

    name = "rmse-per-user"

    def of_users(self, users: np.ndarray, errors: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(harness.mean_by(users, errors**2, 0)))
