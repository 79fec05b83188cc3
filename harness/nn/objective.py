"""Draws negatives, and holds the targets' scores against theirs."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from harness.data.interactions import Interactions
from harness.data.ragged import Ragged
from harness.nn import losses
from harness.nn.candidates import Candidates, OwnNegatives, SharedNegatives
from harness.nn.device import tensor
from harness.nn.settings import DescentParams, TrainingParams


class Objective:
    """The loss and the negatives that the parameters ask for. `rng` is the run's."""

    def __init__(
        self,
        params: DescentParams,
        train: Interactions,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        params = params if isinstance(params, TrainingParams) else TrainingParams()
        self.rng, self._device, self._n_items = rng, device, train.n_items
        everything = params.negatives == "all"
        self._shared = everything or params.shared_negatives
        self._count = train.n_items if params.negatives == "all" else params.negatives
        self._cumulative, self._log_q = None, None
        if params.negatives_by == "popularity" and not everything:
            weights = train.item_counts() + 1  # so that an item with no event is drawn too
            self._cumulative = weights.cumsum()
            if params.log_q and params.loss == "softmax":
                expected = self._count * weights / weights.sum()
                self._log_q = tensor(np.log(expected).astype(np.float32), device)
        self._formula = losses.LOSSES[params.loss]
        if params.loss == "gbce":
            share = min(self._count / max(train.n_items - 1, 1), 1)
            self._formula = partial(losses.bce, weight=1 - params.calibration * (1 - share))

    def loss(
        self,
        score: Callable[[Candidates], Tensor],
        targets: np.ndarray,
        positives: Ragged | None = None,
        list_of: np.ndarray | None = None,
    ) -> Tensor:
        """The mean loss of the items `targets`. `score` gives targets x candidates.

        A negative does not count if it is in `positives[list_of[target's number]]`. By default
        each target has its own list, which holds it alone.
        """
        if positives is None:
            positives = Ragged(targets.copy(), np.arange(len(targets) + 1))
        candidates = self._draw(targets)
        hits = candidates.columns(positives, list_of)
        scores = score(candidates)
        if self._log_q is not None:
            # The negatives' sum then estimates that of all items, with no bias.
            scores = scores - candidates.of_negatives(self._log_q)
        ignored = (hits.rows * scores.shape[1] + hits.values)[hits.values > 0]
        return losses.mean_loss(self._formula, scores, tensor(ignored, self._device))

    def _draw(self, targets: np.ndarray) -> SharedNegatives | OwnNegatives:
        n_items, count, rng = self._n_items, self._count, self.rng
        shape = (count,) if self._shared else (len(targets), count)
        if self._cumulative is not None:
            draws = rng.integers(self._cumulative[-1], size=shape)
            negatives = self._cumulative.searchsorted(draws, side="right")
        elif self._shared:
            negatives = rng.choice(n_items, min(count, n_items), replace=False, shuffle=False)
        else:
            negatives = rng.integers(n_items, size=shape)
        return (SharedNegatives if self._shared else OwnNegatives)(targets, negatives, self._device)
