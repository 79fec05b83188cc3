"""Held-out ratings, and a model's predictions of them."""

from dataclasses import dataclass, replace

import numpy as np

from harness.data.ragged import read_only


def mean_by(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """The mean value of each group, or NaN for an empty one."""
    counts = np.bincount(groups, minlength=n_groups)
    return np.bincount(groups, values, n_groups) / np.where(counts, counts, np.nan)


@dataclass(frozen=True, eq=False)
class RatingEvalSet:
    """An entry for each held-out rating. The last three fields come from training data alone."""

    users: np.ndarray
    items: np.ndarray
    times: np.ndarray
    ratings: np.ndarray
    liked: np.ndarray
    fallback: np.ndarray  # the user's mean, or else the item's, or else the overall one
    history_lengths: np.ndarray
    scale: tuple[float, float]

    def __post_init__(self) -> None:
        for array in self._arrays().values():
            read_only(array)

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: np.ndarray) -> RatingEvalSet:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if name != "scale"}


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's value for each held-out rating, clipped to the training ratings' range."""

    eval_set: RatingEvalSet
    values: np.ndarray
    fell_back: np.ndarray  # where the model had no estimate
    on_scale: np.ndarray  # one boolean: false if the values order likes, and are not ratings

    @property
    def errors(self) -> np.ndarray:
        """NaN if the values are not ratings, which leaves an error metric blank."""
        return np.where(self.on_scale, self.values - self.eval_set.ratings, np.nan)

    def take(self, rows: np.ndarray) -> Predictions:
        return Predictions(
            self.eval_set.take(rows), self.values[rows], self.fell_back[rows], self.on_scale
        )
