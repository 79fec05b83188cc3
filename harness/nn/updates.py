"""SGD, Adagrad and Adam, applied to a table or to some of its rows.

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
from harness.nn.settings import DescentParams

MOMENTS = {"sgd": 0, "adagrad": 1, "adam": 2}  # the numbers that each keeps for a weight
_BETA1, _BETA2, _HALF, _ONE = np.array([0.9, 0.999, 0.5, 1], np.float32)
_ADAM_EPSILON, _ADAGRAD_EPSILON = np.array([1e-8, 1e-10], np.float32)
_FIRST_ROW, _READ_ONCE = np.zeros(1, np.int64), Ragged.from_lists([[0]])


class State(NamedTuple):
    moments: Tensor  # rows x `MOMENTS` x dim
    last_step: Tensor  # at which each row was touched

    @classmethod
    def of(cls, weight: Tensor, shape: tuple[int, ...], params: DescentParams) -> State:
        rows, dim = shape
        moments = weight.new_zeros(rows, MOMENTS[params.optimizer], dim)
        return cls(moments, weight.new_zeros(rows, dtype=torch.int64))


class Update(NamedTuple):
    lr: float
    decay: float  # the share of a weight that one step adds to its gradient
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


def apply_to_all(weights: Tensor, state: State, grad: Tensor, update: Update) -> None:
    """`weights` and `grad` are 1 x dim."""
    if weights.is_cpu:
        _on_cpu(weights, state, grad, (_FIRST_ROW, _READ_ONCE, np.array([update.decay])), update)
    else:
        _by_torch(weights, state.moments, grad.add(weights, alpha=update.decay), update)


def apply_to_rows(
    weights: Tensor, state: State, ids: Tensor, grads: Tensor, update: Update
) -> None:
    """`grads` has a row for each of `ids`, which may repeat.

    A row owes the penalty of every step since it was last touched.
    """
    if weights.is_cpu:
        read, last_step = ids.numpy(), state.last_step.numpy()
        reads = Ragged.places_by_value(read)
        touched = read[reads.firsts].astype(np.int64, copy=False)
        decays = update.decay * (update.step - last_step[touched])
        last_step[touched] = update.step
        _on_cpu(weights, state, grads, (touched, reads, decays), update)
        return
    # To count the distinct ids the host would wait for the device. So each read of a row works out
    # the same new row, from the sum of their gradients.
    slots = torch.searchsorted(ids.sort().values, ids.contiguous())
    sums = torch.zeros_like(grads).index_add_(0, slots, grads)[slots]
    rows, moments = weights[ids], state.moments[ids]
    sums.addcmul_(rows, update.decay * (update.step - state.last_step[ids, None]))
    _by_torch(rows, moments, sums, update)
    weights[ids], state.moments[ids] = rows, moments
    state.last_step.index_fill_(0, ids.long(), update.step)


def shorten(rows: Tensor) -> None:
    """To a length of at most 1."""
    rows /= rows.norm(dim=1, keepdim=True).clamp(min=1)


def _by_torch(rows: Tensor, moments: Tensor, move: Tensor, update: Update) -> None:
    if moments.shape[1] == 1:
        move, moments[:, 0] = _adagrad(move, moments[:, 0])
    elif moments.shape[1] == 2:
        debias = _debias(update.step)
        move, moments[:, 0], moments[:, 1] = _adam(move, moments[:, 0], moments[:, 1], debias)
    rows.sub_(move, alpha=update.lr)
    if update.unit_ball:
        shorten(rows)


def _on_cpu(
    weights: Tensor,
    state: State,
    grads: Tensor,
    touched: tuple[np.ndarray, Ragged, np.ndarray],
    update: Update,
) -> None:
    rows, reads, decays = touched  # distinct rows, and for each its places in `grads` and its decay
    _apply_by_numba(
        weights.numpy(),
        state.moments.numpy(),
        grads.contiguous().numpy(),
        (rows, reads.values, reads.offsets, decays.astype(np.float32)),
        np.float32(update.lr),
        _debias(update.step),
        update.unit_ball,
    )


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
