"""Each takes scores, with the target in column 0, and which columns are not to count."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid


def softmax(scores: Tensor, ignored: Tensor) -> Tensor:
    first = torch.zeros(len(scores), dtype=torch.long, device=scores.device)
    return cross_entropy(_ruled_out(scores, ignored), first)


def bpr(scores: Tensor, ignored: Tensor) -> Tensor:
    target, negatives = _ruled_out(scores, ignored).split([1, scores.shape[1] - 1], dim=1)
    return -logsigmoid(target - negatives).mean()


def bce(scores: Tensor, ignored: Tensor) -> Tensor:
    target, negatives = _ruled_out(scores, ignored).split([1, scores.shape[1] - 1], dim=1)
    return -(logsigmoid(target).sum() + logsigmoid(-negatives).sum()) / len(scores)


def hinge(scores: Tensor, ignored: Tensor) -> Tensor:
    target, negatives = _ruled_out(scores, ignored).split([1, scores.shape[1] - 1], dim=1)
    return torch.relu(1 + negatives - target).mean()


def _ruled_out(scores: Tensor, ignored: Tensor) -> Tensor:
    # A score this low has no loss and no gradient. Adding is much quicker than `masked_fill`.
    return torch.add(scores, ignored.view(torch.uint8).to(scores.dtype), alpha=-1e9)


LOSSES = {"softmax": softmax, "bpr": bpr, "bce": bce, "hinge": hinge}
