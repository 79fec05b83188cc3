"""Each takes scores, with the target in column 0, and the flat places of those not to count.

It returns the mean loss and its gradient. Autograd would make several times as many passes over
the scores, which are the largest array of a step.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Formula = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
TINY = torch.finfo(torch.float32).tiny


def softmax(scores: Tensor, ignored: Tensor) -> tuple[Tensor, Tensor]:
    flat = scores.data.view(-1)  # put back before autograd can see it
    kept = flat[ignored]
    flat[ignored] = -torch.inf
    chances = scores.softmax(1)
    flat[ignored] = kept
    loss = _surprise(chances[:, 0]) / len(scores)
    chances[:, 0] -= 1
    return loss, chances.mul_(1 / len(scores))


def bpr(scores: Tensor, ignored: Tensor) -> tuple[Tensor, Tensor]:
    in_order = (scores[:, :1] - scores).sigmoid_()
    in_order.view(-1)[ignored] = in_order[:, 0] = 1
    return _pairwise(_surprise(in_order), 1 - in_order)


def hinge(scores: Tensor, ignored: Tensor) -> tuple[Tensor, Tensor]:
    shortfalls = (scores - (scores[:, :1] - 1)).relu_()
    shortfalls.view(-1)[ignored] = shortfalls[:, 0] = 0
    return _pairwise(shortfalls.sum(), shortfalls.sign_())


def bce(scores: Tensor, ignored: Tensor, weight: float = 1.0) -> tuple[Tensor, Tensor]:
    """`weight` is that of the target's term, which gBCE lowers."""
    right = (-scores).sigmoid_()
    right[:, 0] = scores[:, 0].sigmoid()
    right.view(-1)[ignored] = 1
    slopes = (1 - right).mul_(1 / len(scores))
    slopes[:, 0] *= -weight
    if weight != 1:
        right[:, 0] **= weight
    return _surprise(right) / len(scores), slopes


def _surprise(chances: Tensor) -> Tensor:
    return -chances.clamp(min=TINY).log_().sum()


def _pairwise(total: Tensor, slopes: Tensor) -> tuple[Tensor, Tensor]:
    """The mean over pairs, from the total loss and its slope by each negative's score."""
    pairs = slopes.numel() - len(slopes)
    slopes[:, 0] = -slopes.sum(1)
    return total / pairs, slopes.mul_(1 / pairs)


LOSSES: dict[str, Formula] = {
    "softmax": softmax,
    "bpr": bpr,
    "bce": bce,
    "gbce": bce,
    "hinge": hinge,
}


def mean_loss(formula: Formula, scores: Tensor, ignored: Tensor) -> Tensor:
    loss: Tensor = _Loss.apply(formula, scores, ignored)
    return loss


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, formula: Formula, scores: Tensor, ignored: Tensor) -> Tensor:
        loss, slopes = formula(scores.contiguous(), ignored)
        ctx.save_for_backward(slopes)
        return loss

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, None]:
        [slopes] = ctx.saved_tensors
        # The usual gradient is 1, which saves a pass. Only the CPU can look without waiting.
        return None, slopes if grad.is_cpu and grad.item() == 1 else slopes * grad, None
