from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor, nn

from harness.base.errors import ModelError
from harness.data.interactions import Interactions
from harness.nn.batch import Batch
from harness.nn.candidates import Candidates
from harness.nn.examples import TrainingBatch
from harness.nn.objective import Objective


class Network(nn.Module, ABC):
    """A model's mathematics. A subclass makes its layers in `build`."""

    def __init__(self, params: Any, n_users: int, n_items: int) -> None:
        super().__init__()
        self.params, self.n_users, self.n_items = params, n_users, n_items
        self.build()

    @abstractmethod
    def build(self) -> None:
        """Make the layers, from `self.params`, `self.n_users` and `self.n_items`."""

    @abstractmethod
    def forward(self, batch: Batch, candidates: Candidates) -> Tensor:
        """Scores: examples x candidates."""

    def prepare(self, train: Interactions) -> None:
        """Take what else is needed from the training data, before the first epoch.

        What `forward` reads of it must be a buffer, dense or sparse, to be saved with the model.
        """

    def batch_loss(self, step: TrainingBatch, objective: Objective) -> Tensor:
        """The mean loss of a step's examples: by default the objective's, of `forward`'s scores."""
        if step.targets is None:
            raise ModelError(f"{type(self).__name__} needs `batch_loss`: its examples lack targets")
        score = partial(self, step.batch)
        return objective.loss(score, step.targets, step.positives, step.batch.past_of)

    def finish_epoch(self) -> None:
        """Work out, into buffers, what ranking would otherwise work out for each batch."""

    def extra_loss(self, rng: np.random.Generator) -> Tensor | float:
        """A term that each step adds to its batch's mean loss."""
        return 0.0

    def penalties(self) -> Iterable[tuple[Tensor, float]]:
        """Dense weights with their lambda, which counts against the sum of all examples' losses."""
        return ()
