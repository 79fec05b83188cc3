"""Slices by a length, in events."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any

import numpy as np

import harness


class Length(harness.Slice):
    class Params(harness.Params):
        at: list[int] = harness.param([], "the greatest length in each part; one more has the rest")

        def check(self) -> None:
            if not self.at:
                raise ValueError("say where to cut, as in {by: history_length, at: [2, 5]}")
            if any(low >= high for low, high in pairwise([-1, *self.at])):
                raise ValueError("'at' should be lengths in rising order")

    def names(self) -> list[str]:
        at = self.params.at
        middle = [
            f"={high}" if high == low + 1 else f"={low + 1}-{high}" for low, high in pairwise(at)
        ]
        return [self.name + span for span in (f"<={at[0]}", *middle, f">{at[-1]}")]

    def assign(self, test: Any, train: harness.Interactions) -> np.ndarray:
        return np.searchsorted(self.params.at, self.lengths(test))

    @abstractmethod
    def lengths(self, test: Any) -> np.ndarray: ...


class ContextLength(Length):
    """By the number of items in the context."""

    name = "context_length"

    def lengths(self, test: harness.EvalSet) -> np.ndarray:
        return test.queries.context.lengths


class SessionLength(Length):
    """By the number of items in the held-out session, with its targets."""

    name = "session_length"

    def lengths(self, test: harness.EvalSet) -> np.ndarray:
        known = test.queries.in_session * test.queries.context.lengths
        return np.asarray(known + test.targets.lengths)


class HistoryLength(Length):
    """By the number of events in the user's history."""

    name = "history_length"
    slices_ratings = True

    def lengths(self, test: harness.EvalSet | harness.RatingEvalSet) -> np.ndarray:
        if isinstance(test, harness.RatingEvalSet):
            return test.history_lengths
        return test.queries.history.lengths
