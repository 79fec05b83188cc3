"""Matrix products by oneDNN, which on some processors is twice as fast as torch's default."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# It compiles a kernel for each new shape. So it gets only large products, with their rows padded
# to a round number.
_LARGE_PRODUCT = 1 << 23
_ROUND_ROWS = 128


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias`, along the last axis of `x`."""
    if x.ndim != 2:
        return linear(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], len(weight))
    if not _suits(x, weight):
        return functional.linear(x, weight, bias)
    result: Tensor = _Linear.apply(x, weight, bias)  # type: ignore[no-untyped-call]
    return result


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`linear`, outside autograd."""
    if not _suits(x, weight):
        return functional.linear(x, weight, bias)
    padded = _padded(x) if len(x) > _ROUND_ROWS else x
    result = _by_onednn(padded, weight.contiguous(), None if bias is None else bias.contiguous())
    return result[: len(x)].data if len(result) > len(x) else result


def product_gradients(x: Tensor, weight: Tensor, grad: Tensor) -> tuple[Tensor, Tensor]:
    """By `x` and by `weight`, given the gradient by their `product`."""
    if not _suits(x, weight):
        return grad @ weight, grad.T @ x
    rows, x, grad = len(grad), _padded(x).contiguous(), _padded(grad).contiguous()
    # The first factor is copied to transpose it, so it should be the narrower.
    narrow_x = x.shape[1] < grad.shape[1]
    weight_grad = _by_onednn(x.T, grad.T).T if narrow_x else _by_onednn(grad.T, x.T)
    return _by_onednn(grad, weight.contiguous().T)[:rows], weight_grad


def _suits(x: Tensor, weight: Tensor) -> bool:
    usable = x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available()
    return usable and len(x) * weight.numel() >= _LARGE_PRODUCT


def _padded(x: Tensor) -> Tensor:
    extra = -len(x) % _ROUND_ROWS
    return torch.cat([x, x.new_zeros(extra, x.shape[1])]) if extra else x


def _by_onednn(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows, x = len(x), _padded(x) if any(ctx.needs_input_grad) else x
        ctx.save_for_backward(x, weight)
        return product(x, weight, bias)[:rows].data

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        return *product_gradients(x, weight, grad), grad.sum(0) if ctx.needs_input_grad[2] else None
