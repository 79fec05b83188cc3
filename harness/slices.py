"""Parts of the test set that are measured on their own."""

from itertools import pairwise
from typing import Literal

import numpy as np

from harness.data.queries import Exam
from harness.data.ratings import RatingExam
from harness.params import Params, param


class Slicing(Params):
    shorthand = "by"
    by: Literal["repeat", "context_length", "session_length", "history_length"]
    at: list[int] = param([], "the greatest length in each slice; one more slice takes the rest")

    def check(self) -> None:
        if self.by == "repeat" and self.at:
            raise ValueError("slices by 'repeat' take no 'at'")
        if self.by != "repeat" and not self.at:
            raise ValueError(f"say where to cut, as in {{by: {self.by}, at: [2, 5]}}")
        if any(low >= high for low, high in pairwise([-1, *self.at])):
            raise ValueError("'at' should be lengths in rising order")

    def names(self) -> list[str]:
        if self.by == "repeat":
            return ["repeat", "new"]
        middle = [
            f"={high}" if high == low + 1 else f"={low + 1}-{high}"
            for low, high in pairwise(self.at)
        ]
        return [self.by + span for span in (f"<={self.at[0]}", *middle, f">{self.at[-1]}")]

    def members(self, exam: Exam | RatingExam) -> dict[str, np.ndarray]:
        """The queries of each slice."""
        if isinstance(exam, RatingExam):
            numbers = np.searchsorted(self.at, exam.history_lengths)
        elif self.by == "repeat":
            numbers = (exam.targets.sums(exam.targets.is_in(exam.queries.history)) == 0).astype(int)
        else:
            queries = exam.queries
            lengths = {
                "context_length": queries.context.lengths,
                "session_length": queries.in_session * queries.context.lengths
                + exam.targets.lengths,
                "history_length": queries.history.lengths,
            }
            numbers = np.searchsorted(self.at, lengths[self.by])
        return {name: np.flatnonzero(numbers == n) for n, name in enumerate(self.names())}
