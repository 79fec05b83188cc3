"""Splits that pay no heed to time."""

from abc import abstractmethod
from typing import Literal

import numpy as np

import harness
from harness import Part, param

VALIDATION_SHARE = 0.1  # of the training data


class Shuffled(harness.Split):
    class Params(harness.Split.Params):
        unit: Literal["event", "session"] = param("event", "what is held out whole")
        refit: bool = param(True, "train again with the validation data, for the test")

    @property
    def refits(self) -> bool:
        return bool(self.params.refit)

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        by_session = self.params.unit == "session"
        if by_session:
            data.require_sessions("'unit: session'")
        parts = np.full(data.n_sessions if by_session else len(data), Part.TRAIN)
        parts[self.test_units(len(parts), rng, fold)] = Part.TEST
        if self.params.validation:
            rest = rng.permutation(np.flatnonzero(parts == Part.TRAIN))
            parts[rest[: round(VALIDATION_SHARE * len(rest))]] = Part.VALIDATION
        return np.asarray(parts[data.sessions.rows] if by_session else parts)

    @abstractmethod
    def test_units(self, count: int, rng: np.random.Generator, fold: int) -> np.ndarray: ...


class Random(Shuffled):
    """Test on a random share of the events or sessions.

    A tenth of the rest is validation data. A model is then trained again on all the rest, with what
    it chose on validation, so that "80% training" is true.
    """

    name = "random"

    class Params(Shuffled.Params):
        test: float = param(0.2, "the share held out", gt=0, lt=1)
        repeats: int = param(1, "independent splits, shown as folds", ge=1, le=1000)

    @property
    def n_folds(self) -> int:
        return int(self.params.repeats)

    def test_units(self, count: int, rng: np.random.Generator, fold: int) -> np.ndarray:
        return rng.spawn(fold + 1)[fold].permutation(count)[: round(self.params.test * count)]


class Folds(Shuffled):
    """Cross-validation: each event or session is tested once. Validation is as in `random`."""

    name = "folds"

    class Params(Shuffled.Params):
        k: int = param(5, "folds", ge=2, le=1000)

    @property
    def n_folds(self) -> int:
        return int(self.params.k)

    def test_units(self, count: int, rng: np.random.Generator, fold: int) -> np.ndarray:
        return rng.permutation(count)[fold :: self.params.k]
