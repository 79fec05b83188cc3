import torch
from torch import Tensor

from harness import nn, param


class MeansNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.items = nn.Embedding(self.n_items, dim)
        self.users = nn.Embedding(self.n_users, dim)
        self.keys = nn.Linear(dim, dim)
        self.balance = torch.nn.Parameter(torch.zeros(1))
        self.dropout = nn.Dropout(self.params.dropout)
        self.bias = nn.Embedding.bias(self.n_items) if self.params.item_bias else None

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        sessions, memory = batch.recent_sessions(self.params.sessions)
        pooled = sessions.max(self.items(sessions.ids))
        logits = memory.dot(torch.relu(self.keys(pooled)), self.users(batch.past_users))
        long = batch.per_example(memory.attend(pooled, logits))
        short = batch.context.max(self.items(batch.context.ids))
        alpha = torch.sigmoid(self.balance)
        mix = self.dropout(alpha * long + (1 - alpha) * short)
        return candidates.score(mix, self.items, self.bias)


class Means(nn.NeuralRanker):
    """A reconstruction of MEANS (Hu et al. 2019), from the thesis's eq. 4.25-4.27.

    Each session is max-pooled into s_t, and the last few are a memory:

        m    = sum over t of softmax_t(u . ReLU(W s_t + b)) s_t
        s(j) = (alpha m + (1 - alpha) maxpool(C)) . v_j + o_j

    The thesis gives no form for the attention or the score, no loss and no settings. They are ours,
    as is learning alpha, so there is no published recipe.
    """

    name = "means"
    architecture = MeansNetwork

    class Params(nn.TrainingParams):
        sessions: int = param(5, "how many earlier sessions the memory holds", ge=1, le=10_000)
        dropout: float = nn.dropout(0.3)
        item_bias: bool = nn.item_bias()
