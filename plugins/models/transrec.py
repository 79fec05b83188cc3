import torch
from torch import Tensor

from harness import nn


class TransRecNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.items = nn.Embedding(self.n_items, dim, penalised=False, unit_ball=True)
        self.deltas = nn.Embedding(self.n_users, dim, std=0.0)
        self.t0 = torch.nn.Parameter(torch.zeros(dim))
        self.bias = nn.Embedding.bias(self.n_items)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        translation = batch.per_example(self.t0 + self.deltas(batch.past_users))
        return candidates.closeness(self.destination(batch, translation), self.items, self.bias)

    def destination(self, batch: nn.Batch, translation: Tensor) -> Tensor:
        last = batch.sequence(1)
        return last.sum(self.items(last.ids)) + translation


class TransRec(nn.NeuralRanker):
    """TransRec (He, Kang and McAuley 2017): a user is a translation from one item to the next.

        s(j) = b_j - |x_last + t0 + delta_u - x_j|^2

    Items stay in the unit ball, and `l2` applies to delta. The distance is squared, where the
    paper's is not: that is smooth at 0, and ranks by one matrix product. The published recipe has
    the paper's 10 dimensions and BPR by SGD; its rate and batch size are ours.
    """

    name = "transrec"
    architecture = TransRecNetwork

    class Params(nn.PairwiseParams):
        lr: float = nn.lr(0.03)

        published = nn.PairwiseParams.published | {"dim": 10}
