from torch import Tensor

from harness import nn


class BprNetwork(nn.Network):
    def build(self) -> None:
        self.users = nn.Embedding(self.n_users, self.params.dim)
        self.items = nn.Embedding(self.n_items, self.params.dim)
        self.bias = nn.Embedding.bias(self.n_items) if self.params.item_bias else None

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        user = batch.per_example(self.users(batch.past_users))
        return candidates.score(user, self.items, self.bias)


class Bpr(nn.NeuralRanker):
    """Matrix factorisation with the BPR loss (Rendle et al. 2009): s(j) = p_u . q_j.

    It reads neither the history nor the context of a query. The published recipe is SGD on one
    negative for each example; its rate and batch size are ours.
    """

    name = "bpr"
    architecture = BprNetwork

    class Params(nn.PairwiseParams):
        item_bias: bool = nn.item_bias(False)
