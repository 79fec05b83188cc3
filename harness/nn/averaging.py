"""A running mean of a network's weights. It ranks as if the rate had been lowered by then."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

SAMPLES = 8  # of the weights, in each epoch. One for every step would cost more than the step


class Average:
    """Between epochs the network holds the mean, and this the weights that are being trained.

    The mean reaches back over about the last `share` of training. With 0 there is none.
    """

    def __init__(self, network: torch.nn.Module, share: float) -> None:
        self.share, self.count = share, 0
        self.weights = [w for w in network.parameters() if share and w.requires_grad]
        self.others = [weight.detach().clone() for weight in self.weights]

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For an epoch, the two change places."""
        self._swap()
        yield
        self._swap()

    @torch.no_grad()
    def after_step(self, done: int, of: int) -> None:
        """`done` of the epoch's steps have been taken."""
        if self.weights and done * SAMPLES // of > (done - 1) * SAMPLES // of:
            self.count += 1
            for mean, weight in zip(self.others, self.weights, strict=True):
                mean.lerp_(weight, 1 / (1 + self.share * (self.count - 1)))

    @torch.no_grad()
    def _swap(self) -> None:
        for at, weight in enumerate(self.weights):
            held = weight.clone()
            weight.copy_(self.others[at])
            self.others[at] = held

    def state_dict(self) -> dict[str, Any]:
        return {"count": self.count, "others": self.others}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.count, self.others = state["count"], state["others"]
