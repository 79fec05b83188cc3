from abc import ABC, abstractmethod
from enum import IntEnum
from typing import ClassVar, Literal

import numpy as np

from harness.base import params
from harness.data.interactions import Interactions
from harness.plugin.base import Plugin


class Part(IntEnum):
    """Where a split puts an event: `TRAIN`, `VALIDATION`, `TEST` or `UNUSED`."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    UNUSED = 3


class Split(Plugin, ABC):
    """Divides events into training, validation and test data."""

    kind = "split"
    # What it cuts by, if it has an earlier and a later side. Nothing after a cut changes training.
    cut: ClassVar[Literal["time", "file"] | None] = None
    tasks: ClassVar[tuple[str, ...] | None] = None  # the only ones that it is sound for
    # True if a user with a held-out event is not trained on. Their `TRAIN` events are history only.
    holds_out_users: ClassVar[bool] = False

    class Params(params.Params):
        seed: int = params.param(0, "seeds the split, its targets and its ties", ge=0, lt=2**63)
        validation: bool = params.param(True, "set validation data aside")

    @property
    def n_folds(self) -> int:
        return 1

    @property
    def refits(self) -> bool:
        """Whether a model is trained again, on training and validation data, for the test."""
        return False

    @abstractmethod
    def assign(self, data: Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        """The `Part` of each event. `rng` is in the same state for every fold."""
