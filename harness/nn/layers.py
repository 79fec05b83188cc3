"""Layers that are quick on a CPU at the sizes that recommenders have."""

import math

import torch
from torch import Tensor, nn

from harness.nn.products import linear


class Embedding(nn.Module):
    """A table of vectors, drawn from N(0, std). Call it with ids, or use its `weight` whole.

    The kit's optimiser updates only the rows that a step has read. To any other it is an ordinary
    layer.
    """

    def __init__(
        self,
        rows: int,
        dim: int,
        std: float = 0.01,
        *,
        penalised: bool = True,
        unit_ball: bool = False,
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(rows, dim) * std)
        self.penalised = penalised  # whether `l2` applies
        self.unit_ball = unit_ball  # whether a step leaves each row no longer than 1
        self.reads: list[tuple[Tensor, Tensor]] | None = None  # ids and rows, for that optimiser

    @classmethod
    def bias(cls, rows: int) -> Embedding:
        """One number for each row, which starts at 0 and has no penalty."""
        return cls(rows, 1, std=0.0, penalised=False)

    def forward(self, ids: Tensor) -> Tensor:
        weight, flat = self.weight, ids.flatten()
        if self.reads is not None and weight.requires_grad and torch.is_grad_enabled():
            rows = weight.detach().index_select(0, flat).requires_grad_()
            self.reads.append((flat, rows))
        else:
            rows = weight.index_select(0, flat)
        return rows.view(*ids.shape, weight.shape[1])


def uniform(*shape: int) -> nn.Parameter:
    """Uniform(+-sqrt(3 / fan-in)), which keeps the scale of its input."""
    bound = math.sqrt(3 / shape[-1])
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class Linear(nn.Module):
    """A dense layer, from ... x inputs to ... x outputs."""

    def __init__(
        self, inputs: int, outputs: int, *, bias: bool = True, std: float | None = None
    ) -> None:
        super().__init__()
        shape = outputs, inputs
        self.weight = nn.Parameter(torch.randn(shape) * std) if std else uniform(*shape)
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Dropout(nn.Module):
    """Many times quicker than torch's: a mask is a random stretch of one long run of draws."""

    STRETCHES = 1 << 18

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate, self.draws = rate, torch.empty(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if len(self.draws) < x.numel() + self.STRETCHES:
            size = x.numel() * 3 // 2 + self.STRETCHES
            self.draws = x.new_empty(size).uniform_().ge_(self.rate).div_(1 - self.rate)
        start = int(torch.randint(len(self.draws) - x.numel(), ()))
        return x * self.draws[start : start + x.numel()].view(x.shape)


def tanh(x: Tensor) -> Tensor:
    """torch's CPU sigmoid is many times quicker than its tanh."""
    return torch.sigmoid(2 * x) * 2 - 1
