"""Splits that pay no heed to time."""

import math
from abc import abstractmethod
from typing import Literal

import numpy as np

import harness
from harness import Part, param

VALIDATION_SHARE = 0.1  # of the training data


def in_file_order(data: harness.Interactions) -> np.ndarray:
    """The events, by row. Only where a file has no times is that order kept, in their place."""
    if data.dated or len(np.unique(data.times)) < len(data):
        raise harness.InputError("'draw: rows' needs the order of the rows; set 'time: null'")
    return np.argsort(data.times)


class Shuffled(harness.Split):
    class Params(harness.Split.Params):
        unit: Literal["event", "session"] = param("event", "what is held out whole")
        refit: bool = param(True, "train again with the validation data, for the test")
        draw: Literal["own", "rows"] = param(
            "own", "rows shuffles a file's rows by NumPy's RandomState(seed), as other libraries do"
        )

        def check(self) -> None:
            if self.draw == "rows" and (self.unit != "event" or self.seed >= 2**32):
                raise ValueError("'draw: rows' needs 'unit: event', and a seed below 2^32")

    @property
    def refits(self) -> bool:
        return bool(self.params.refit)

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        by_session = self.params.unit == "session"
        if by_session:
            data.require_sessions("'unit: session'")
        parts = np.full(data.n_sessions if by_session else len(data), Part.TRAIN)
        if self.params.draw == "rows":
            legacy = np.random.RandomState(self.params.seed)
            parts[in_file_order(data)[self.test_rows(len(parts), legacy, fold)]] = Part.TEST
        else:
            parts[self.test_units(len(parts), rng, fold)] = Part.TEST
        if self.params.validation:
            rest = rng.permutation(np.flatnonzero(parts == Part.TRAIN))
            parts[rest[: round(VALIDATION_SHARE * len(rest))]] = Part.VALIDATION
        return np.asarray(parts[data.sessions.rows] if by_session else parts)

    @abstractmethod
    def test_units(self, count: int, rng: np.random.Generator, fold: int) -> np.ndarray: ...

    @abstractmethod
    def test_rows(self, count: int, rng: np.random.RandomState, fold: int) -> np.ndarray: ...


class Random(Shuffled):
    """Test on a random share of the events or sessions.

    A tenth of the rest is validation data. A model is then trained again on all the rest, with what
    it chose on validation, so that "80% training" is true. With `draw: rows` the test is the
    end of the shuffled rows, as in Cornac's RatioSplit.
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

    def test_rows(self, count: int, rng: np.random.RandomState, fold: int) -> np.ndarray:
        for _ in range(fold):
            rng.permutation(count)
        return rng.permutation(count)[count - math.ceil(self.params.test * count) :]


class Folds(Shuffled):
    """Cross-validation: each event or session is tested once. Validation is as in `random`.

    With `draw: rows` the folds are those of Surprise's and scikit-learn's shuffled KFold.
    """

    name = "folds"

    class Params(Shuffled.Params):
        k: int = param(5, "folds", ge=2, le=1000)

    @property
    def n_folds(self) -> int:
        return int(self.params.k)

    def test_units(self, count: int, rng: np.random.Generator, fold: int) -> np.ndarray:
        return rng.permutation(count)[fold :: self.params.k]

    def test_rows(self, count: int, rng: np.random.RandomState, fold: int) -> np.ndarray:
        return np.array_split(rng.permutation(count), self.params.k)[fold]
