from typing import Literal

import torch
from torch import Tensor

from harness import nn, param


class HrmNetwork(nn.Network):
    def build(self) -> None:
        self.items = nn.Embedding(self.n_items, self.params.dim)
        self.users = nn.Embedding(self.n_users, self.params.dim)
        self.dropout = nn.Dropout(self.params.dropout)
        self.bias = nn.Embedding.bias(self.n_items) if self.params.item_bias else None

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        user, context = batch.per_example(self.users(batch.past_users)), batch.context
        pool = context.max if self.params.item_pooling == "max" else context.mean
        basket = pool(self.items(context.ids))
        both = (
            torch.maximum(user, basket)
            if self.params.user_pooling == "max"
            else (user + basket) / 2
        )
        return candidates.score(self.dropout(both), self.items, self.bias)


class Hrm(nn.NeuralRanker):
    """HRM, the hierarchical representation model (Wang et al. 2015).

        s(j) = v_j . f2(v_u, f1({v_i : i in C})) + o_j

    Each f is an element-wise maximum or mean. The paper's previous basket is here the context, so
    that HRM sees what DAS and SHAN see. The item bias o is not in the paper. The published recipe
    is max-max with BCE, SGD and dropout; its rate, batch size and 25 negatives are ours.
    """

    name = "hrm"
    architecture = HrmNetwork

    class Params(nn.TrainingParams):
        item_pooling: Literal["max", "mean"] = param("mean", "f1")
        user_pooling: Literal["max", "mean"] = param("mean", "f2")
        dropout: float = nn.dropout(0.0)
        item_bias: bool = nn.item_bias()
        l2: float = nn.l2(1.0)

        published = {
            "item_pooling": "max",
            "user_pooling": "max",
            "item_bias": False,
            "loss": "bce",
            "negatives": 25,
            "optimizer": "sgd",
            "lr": 0.01,
            "batch_size": 50,
            "dropout": 0.5,
        }
