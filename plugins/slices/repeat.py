import numpy as np

import harness


class Repeat(harness.Slice):
    """Queries with a target that is in the user's history (`repeat`), and the others (`new`)."""

    name = "repeat"

    def names(self) -> list[str]:
        return ["repeat", "new"]

    def assign(self, test: harness.EvalSet, train: harness.Interactions) -> np.ndarray:
        return np.where(test.targets.sums(test.targets.is_in(test.queries.history)), 0, 1)
