"""Layers that are quick on a CPU at the sizes that recommenders have."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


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
    """Several times quicker than torch's: one 64-bit draw decides four entries."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64, device=x.device)
        draws = bits.random_(-(2**63), None).view(torch.int16)[: x.numel()].view(x.shape)
        kept = draws.to(x.dtype).ge_(self.rate * 2**16 - 2**15)
        return x * kept.div_(1 - self.rate)


def tanh(x: Tensor) -> Tensor:
    """torch's CPU sigmoid is many times quicker than its tanh."""
    return torch.sigmoid(2 * x) * 2 - 1


# oneDNN multiplies twice as fast as torch's default on some processors, but compiles a kernel for
# each new shape. So it gets only large products, with their rows padded to a round number.
_LARGE_PRODUCT = 1 << 23
_ROUND_ROWS = 128


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias`, for a matrix `x`."""
    fast = x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available()
    if not fast or len(x) * weight.numel() < _LARGE_PRODUCT:
        return functional.linear(x, weight, bias)
    product: Tensor = _OneDnnLinear.apply(x, weight, bias)  # type: ignore[no-untyped-call]
    return product


def _padded(x: Tensor) -> Tensor:
    extra = -len(x) % _ROUND_ROWS
    return torch.cat([x, x.new_zeros(extra, x.shape[1])]) if extra else x


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return product


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padded = _padded(x) if any(ctx.needs_input_grad) or len(x) > _ROUND_ROWS else x
        weight = weight.contiguous()
        ctx.save_for_backward(padded, weight)
        return _product(padded, weight, None if bias is None else bias.contiguous())[: len(x)]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        padded = _padded(grad).contiguous()
        # The first factor is copied to transpose it, so it should be the narrower.
        if x.shape[1] < grad.shape[1]:
            weight_grad = _product(x.T, padded.T).T.contiguous()
        else:
            weight_grad = _product(padded.T, x.contiguous().T)
        bias_grad = grad.sum(0) if ctx.needs_input_grad[2] else None
        return _product(padded, weight.T)[: len(grad)], weight_grad, bias_grad
