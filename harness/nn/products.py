"""Large matrix products by NumPy, whose BLAS is quicker than torch's on AMD's processors."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.nn import functional

_LARGE_PRODUCT = 1 << 23  # multiplications. Below that, the detour costs what it saves


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy would otherwise take every core, whatever torch was told."""
    limit: AbstractContextManager[object] = _pools().limit(limits=1, user_api="blas")
    return limit


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias`, along the last axis of `x`."""
    if x.ndim != 2:
        return linear(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], len(weight))
    if not _suits(x, weight.T):
        return functional.linear(x, weight, bias)
    result: Tensor = _Linear.apply(x, weight, bias)
    return result


def gram(x: Tensor) -> Tensor:
    """`x.T @ x`, whose symmetry halves the work."""
    result: Tensor = _Gram.apply(x)
    return result


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, outside autograd."""
    if not _suits(left, right):
        return left @ right
    result = left.new_empty(len(left), right.shape[1])
    with np.errstate(all="ignore"):  # a loss that diverges is reported by the trainer
        np.matmul(left.detach().numpy(), right.detach().numpy(), out=result.numpy())
    return result


def _suits(left: Tensor, right: Tensor) -> bool:
    # With more threads, the two libraries' pools would fight for the cores.
    usable = left.is_cpu and left.dtype == torch.float32 and torch.get_num_threads() == 1
    return usable and len(left) * right.numel() >= _LARGE_PRODUCT


class _Gram(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return product(x.T, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return product(ctx.saved_tensors[0], grad + grad.T)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        result = product(x, weight.T)
        return result if bias is None else result.add_(bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        (x, weight), grad = ctx.saved_tensors, grad.contiguous()
        bias_grad = grad.sum(0) if ctx.needs_input_grad[2] else None
        return product(grad, weight), product(grad.T, x), bias_grad
