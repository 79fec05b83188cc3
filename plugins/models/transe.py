import numpy as np
import torch
from torch import Tensor

import harness
from harness import nn, param
from harness_plugins.common.graph import RELATIONS, translation_gaps


class TransENetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.items = nn.Embedding(self.n_items, dim, std=dim**-0.5 / 2, unit_ball=True)
        self.relations = torch.nn.Parameter(torch.zeros(1 + len(RELATIONS), dim))  # `next` is first

    def prepare(self, train: harness.Interactions) -> None:
        self.edges = [train.side.get(f"relation_{name}", np.empty((0, 2))) for name in RELATIONS]

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        last = batch.sequence(1)
        closeness = candidates.closeness(
            last.sum(self.items(last.ids)) + self.relations[0], self.items
        )
        return -(-closeness).clamp(min=1e-12).sqrt()

    def extra_loss(self, rng: np.random.Generator) -> Tensor | float:
        total: Tensor | float = 0.0
        for relation, edges in zip(self.relations[1:], self.edges, strict=True):
            if len(edges):
                right, wrong = translation_gaps(self.items, relation, self.items, edges, rng)
                hinge = torch.relu(1 + (right + 1e-12).sqrt() - (wrong + 1e-12).sqrt())
                total = total + self.params.relation_weight * hinge.mean()
        return total


class TransE(nn.NeuralRanker):
    """TransE (Bordes et al. 2013) as a recommender: s(j) = -|x_last + r_next - x_j|.

    Items are the entities. The relations are `next`, and the data's complements and substitutes if
    the suite lets them in. The loss is the hinge with margin 1. Only tails are corrupted, and items
    stay in the unit ball and not on its surface. How it recommends is our reading of the HierTrans
    slides, which name it as a baseline and say no more.
    """

    name = "transe"
    architecture = TransENetwork
    wants = {f"relation_{name}" for name in RELATIONS}

    class Params(nn.TrainingParams):
        loss: nn.Loss = param("hinge", "the target against its negatives")
        relation_weight: float = param(0.1, "of the item relations' loss", ge=0)
        lr: float = nn.lr(0.01)

        published = nn.PairwiseParams.published | {"loss": "hinge", "lr": 0.01}
