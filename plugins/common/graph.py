"""Relations between items or categories, as translations."""

import numpy as np
from torch import Tensor

from harness import nn

RELATIONS = ("complement", "substitute")
EDGES_PER_STEP = 256


def translation_gaps(
    heads: nn.Embedding,
    relation: Tensor,
    tails: nn.Embedding,
    edges: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    """For a sample of the edges, |head + relation - tail|^2; and the same to a random tail."""
    drawn = edges[rng.integers(len(edges), size=EDGES_PER_STEP)]
    ids = np.column_stack([drawn, rng.integers(len(tails.weight), size=len(drawn))])
    head, ends = nn.tensor(ids, relation.device).split([1, 2], dim=1)
    right, wrong = (heads(head) + relation - tails(ends)).square().sum(2).unbind(1)
    return right, wrong
