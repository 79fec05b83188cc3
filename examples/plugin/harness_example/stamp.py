"""A neural model on the training kit."""

import torch
from torch import Tensor

from harness import nn, param


class StampNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.items = nn.Embedding(self.n_items, dim)
        self.keys, self.query = nn.Linear(dim, dim), nn.Linear(2 * dim, dim, bias=False)
        self.weigh = nn.uniform(dim)
        self.general, self.present = nn.Linear(dim, dim), nn.Linear(dim, dim)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        recent = batch.sequence(self.params.length)
        vectors, newest = self.items(recent.ids), recent.last(1)  # one for each distinct item
        last = newest.sum(self.items(newest.ids))
        query = self.query(torch.cat([recent.mean(vectors), last], dim=1))
        gates = torch.sigmoid(recent.spread(self.keys(vectors)) + query[recent.owner])
        memory = recent.attend(vectors, gates @ self.weigh)
        both = nn.tanh(self.general(memory)) + nn.tanh(self.present(last))
        return candidates.score(both, self.items)


class Stamp(nn.NeuralRanker):
    """Attention over the last items, guided by the very last: after STAMP (Liu et al. 2018).

    Its attention is normalised, and its two halves are added where the paper multiplies them.
    """

    name = "stamp"
    architecture = StampNetwork

    class Params(nn.TrainingParams):
        length: int = param(10, "how many last items it reads", ge=1)
