"""SGD, Adagrad and Adam, applied to some rows of a table.

Each rule is written once. On the CPU numba runs it on one number at a time, which reads and writes
each row once; on another device torch runs it on whole tensors.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit
from numba.extending import register_jitable
from torch import Tensor

from harness.data.ragged import Ragged
from harness.nn.device import tensor

MOMENTS = {"sgd": 0, "adagrad": 1, "adam": 2}  # the numbers that each keeps for a weight
_BETA1, _BETA2, _HALF, _ONE = np.array([0.9, 0.999, 0.5, 1], np.float32)
_ADAM_EPSILON, _ADAGRAD_EPSILON = np.array([1e-8, 1e-10], np.float32)


class Update(NamedTuple):
    rows: np.ndarray  # distinct
    reads: Ragged  # for each, the rows of the gradient that add up to its own
    decays: np.ndarray  # for each, the share of its weights that is added to its gradient
    lr: float
    step: int
    unit_ball: bool = False


@register_jitable
def _adagrad(grad: Any, squares: Any) -> tuple[Any, Any]:
    squares = squares + grad * grad
    return grad / (squares**_HALF + _ADAGRAD_EPSILON), squares


@register_jitable
def _adam(grad: Any, mean: Any, squares: Any, debias: tuple[Any, Any]) -> tuple[Any, Any, Any]:
    mean = mean * _BETA1 + grad * (_ONE - _BETA1)
    squares = squares * _BETA2 + grad * grad * (_ONE - _BETA2)
    return mean * debias[0] / ((squares * debias[1]) ** _HALF + _ADAM_EPSILON), mean, squares


def _debias(step: int) -> tuple[np.float32, np.float32]:
    return np.float32(1 / (1 - float(_BETA1) ** step)), np.float32(1 / (1 - float(_BETA2) ** step))


def apply(weights: Tensor, moments: Tensor, grads: Tensor, update: Update) -> None:
    """`weights` is rows x dim, and `moments` rows x `MOMENTS` x dim."""
    if not weights.is_cpu:
        apply_by_torch(weights, moments, grads, update)
        return
    _apply_by_numba(
        weights.numpy(),
        moments.numpy(),
        grads.contiguous().numpy(),
        (update.rows, update.reads.values, update.reads.offsets, update.decays.astype(np.float32)),
        np.float32(update.lr),
        _debias(update.step),
        update.unit_ball,
    )


def apply_by_torch(weights: Tensor, moments: Tensor, grads: Tensor, update: Update) -> None:
    ids, reads, starts, decays = (
        tensor(each, weights.device)
        for each in (update.rows, update.reads.values, update.reads.offsets[:-1], update.decays)
    )
    rows, kept = weights[ids], moments[ids]
    move = torch.nn.functional.embedding_bag(reads, grads, starts, mode="sum")
    move.addcmul_(rows, decays.to(rows)[:, None])
    if kept.shape[1] == 1:
        move, kept[:, 0] = _adagrad(move, kept[:, 0])
    elif kept.shape[1] == 2:
        move, kept[:, 0], kept[:, 1] = _adam(move, kept[:, 0], kept[:, 1], _debias(update.step))
    rows -= update.lr * move
    if update.unit_ball:
        rows /= rows.norm(dim=1, keepdim=True).clamp(min=1)
    weights[ids], moments[ids] = rows, kept


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "ninf", "afn"})
def _apply_by_numba(
    weights: np.ndarray,
    moments: np.ndarray,
    grads: np.ndarray,
    touched: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    lr: np.float32,
    debias: tuple[np.float32, np.float32],
    unit_ball: bool,
) -> None:
    (rows, reads, offsets, decays), dim = touched, weights.shape[1]
    move = np.empty(dim, weights.dtype)
    for at in range(len(rows)):
        row = np.uint64(rows[at])  # unsigned, so that numba checks for no negative index
        for k in range(dim):
            move[k] = weights[row, k] * decays[at]
        for place in range(offsets[at], offsets[at + 1]):
            read = np.uint64(reads[place])
            for k in range(dim):
                move[k] += grads[read, k]
        if moments.shape[1] == 1:
            for k in range(dim):
                move[k], moments[row, 0, k] = _adagrad(move[k], moments[row, 0, k])
        elif moments.shape[1] == 2:
            for k in range(dim):
                move[k], moments[row, 0, k], moments[row, 1, k] = _adam(
                    move[k], moments[row, 0, k], moments[row, 1, k], debias
                )
        squared_length = np.float32(0)
        for k in range(dim):
            weights[row, k] -= lr * move[k]
            squared_length += weights[row, k] * weights[row, k]
        if unit_ball and squared_length > 1:
            scale = _ONE / np.sqrt(squared_length)
            for k in range(dim):
                weights[row, k] *= scale
