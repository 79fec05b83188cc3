from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from harness.data.interactions import Interactions
from harness.plugin.base import Plugin


class Slice(Plugin, ABC):
    """Divides the test queries into parts that are measured on their own."""

    kind = "slice"
    slices_ratings: ClassVar[bool] = False  # whether `assign` takes a `RatingEvalSet` too

    @abstractmethod
    def names(self) -> list[str]:
        """The name of each part, as tables and expectations spell it."""

    @abstractmethod
    def assign(self, test: Any, train: Interactions) -> np.ndarray:
        """For each query of the `EvalSet` `test`, the place of its part in `names`."""
