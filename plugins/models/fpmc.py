import torch
from torch import Tensor

from harness import nn


class FpmcNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.users = nn.Embedding(self.n_users, dim)
        self.previous = nn.Embedding(self.n_items, dim)
        self.outputs = nn.Embedding(self.n_items, 2 * dim)  # q and a, side by side

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        user = batch.per_example(self.users(batch.past_users))
        basket = batch.context.mean(self.previous(batch.context.ids))
        return candidates.score(torch.cat([user, basket], dim=1), self.outputs)


class Fpmc(nn.NeuralRanker):
    """FPMC, factorised personalised Markov chains (Rendle et al. 2010).

        s(j) = p_u . q_j + mean over i in C of b_i . a_j

    The paper's previous basket is here the context, so that FPMC sees what DAS and SHAN see. Its
    third term, user by previous item, cancels in ranking. The published recipe is SGD on one
    negative for each example; its rate and batch size are ours.
    """

    name = "fpmc"
    architecture = FpmcNetwork
    Params = nn.PairwiseParams
