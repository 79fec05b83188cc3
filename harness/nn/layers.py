"""Layers that are quick on a CPU at the sizes that recommenders have."""

import math

import torch
from torch import Tensor, nn

from harness.nn.products import linear


class Embedding(nn.Module):
    """A table of which a step reads, and the trainer updates, only some rows."""

    weight: Tensor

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
        self.register_buffer("weight", torch.randn(rows, dim) * std)
        self.penalised = penalised  # whether `l2` applies
        self.unit_ball = unit_ball  # whether a step leaves each row no longer than 1
        self.reads: list[tuple[Tensor, Tensor]] = []

    @classmethod
    def bias(cls, rows: int) -> "Embedding":
        return cls(rows, 1, std=0.0, penalised=False)

    def forward(self, ids: Tensor) -> Tensor:
        rows = self.weight.index_select(0, ids.flatten())
        if self.training and torch.is_grad_enabled():
            self.reads.append((ids.flatten(), rows.requires_grad_()))
        return rows.view(*ids.shape, self.weight.shape[1])


def uniform(*shape: int) -> nn.Parameter:
    """Uniform(+-sqrt(3 / fan-in)), which keeps the scale of its input."""
    bound = math.sqrt(3 / shape[-1])
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class Linear(nn.Module):
    """A dense layer, for a matrix of examples x inputs."""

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
