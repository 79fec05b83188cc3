from collections.abc import Iterable

import torch
from torch import Tensor

from harness import nn, param


class ShanNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.items = nn.Embedding(self.n_items, dim)
        self.users = nn.Embedding(self.n_users, dim)
        self.first, self.second = nn.Linear(dim, dim), nn.Linear(dim, dim)
        self.dropout = nn.Dropout(self.params.dropout)
        self.bias = nn.Embedding.bias(self.n_items) if self.params.item_bias else None

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        user = self.users(batch.past_users)
        history = batch.history(self.params.history)
        vectors = self.items(history.ids)
        long = history.attend(vectors, history.dot(torch.relu(self.first(vectors)), user))

        # The second layer pools `long` as if it were one more item, where there is a history.
        pool = batch.context.with_extra(batch.past_of, history.lists.lengths > 0)
        vectors = torch.cat([long, self.items(batch.context.ids)]).index_select(0, pool.ids)
        logits = pool.dot(torch.relu(self.second(vectors)), batch.per_example(user))
        return candidates.score(self.dropout(pool.attend(vectors, logits)), self.items, self.bias)

    def penalties(self) -> Iterable[tuple[Tensor, float]]:
        return [(layer.weight, self.params.l2_attention) for layer in (self.first, self.second)]


class Shan(nn.NeuralRanker):
    """SHAN, the sequential hierarchical attention network (Ying et al. 2018).

        long = sum over i in G of softmax_i(u . ReLU(W1 v_i + b1)) v_i
        x    = the same pooling, with W2 and b2, of long and the v_i of the context
        s(j) = x . v_j + o_j

    With an empty history, `long` is left out. The item bias o is not in the paper. The published
    recipe is BPR by SGD; its rate and batch size are those that the thesis gives for DAS.
    """

    name = "shan"
    architecture = ShanNetwork

    class Params(nn.TrainingParams):
        history: int = nn.history()
        dropout: float = nn.dropout(0.0)
        item_bias: bool = nn.item_bias()
        l2_attention: float = param(0.0, "lambda on W1 and W2", ge=0)
        l2: float = nn.l2(1.0)

        published = {
            "item_bias": False,
            "loss": "bpr",
            "negatives": 1,
            "optimizer": "sgd",
            "lr": 0.01,
            "batch_size": 50,
            "l2": 0.01,
            "l2_attention": 50,
        }
