from collections.abc import Callable, Iterable
from typing import Literal

import torch
from torch import Tensor

from harness import nn, param

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "centred": lambda x: torch.sigmoid(x) - 0.5,
    "sigmoid": torch.sigmoid,
    "identity": lambda x: x,
}


class DasNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.f = ACTIVATIONS[self.params.activation]
        self.items = nn.Embedding(self.n_items, dim)
        self.users = nn.Embedding(self.n_users, dim)
        self.long_query, self.short_query = nn.uniform(dim), nn.uniform(dim)
        self.dropout = nn.Dropout(self.params.dropout)
        self.mix = nn.Linear(2 * dim, dim, std=0.01 if self.params.recipe == "published" else None)
        width = dim if self.params.tied else 2 * dim
        self.outputs = nn.Embedding(self.n_items, width, penalised=False)
        self.bias = nn.Embedding.bias(self.n_items)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        user = batch.per_example(self.f(self.users(batch.past_users)))
        long = short = torch.zeros_like(user)
        if self.params.long_term:
            long = batch.per_example(self.pool(batch.history(self.params.history), self.long_query))
        if self.params.short_term:
            short = self.pool(batch.context, self.short_query)
        mix = torch.relu(self.mix(self.dropout(torch.cat([long, short], dim=1))))
        if self.params.skip:
            mix = mix + long + short
        query = self.dropout(torch.cat([mix, user], dim=1))
        if not self.params.tied:
            return candidates.score(query, self.outputs, self.bias)
        mix, user = query.chunk(2, dim=1)
        return candidates.score(mix, self.items) + candidates.score(user, self.outputs, self.bias)

    def pool(self, bags: nn.Bags, query: Tensor) -> Tensor:
        vectors = self.f(self.items(bags.ids))
        return bags.attend(vectors, bags.spread(vectors @ query))

    def penalties(self) -> Iterable[tuple[Tensor, float]]:
        return [(query, self.params.l2_attention) for query in (self.long_query, self.short_query)]


class Das(nn.NeuralRanker):
    """DAS, the deep attention-based sequential recommender (Yakhchi 2020, eq. 6.1-6.11).

    With G the user's earlier items and C the context:

        h_i = f(E_i),  h_u = f(U_u)
        long  = sum over i in G of softmax_i(a . h_i) h_i
        short = sum over i in C of softmax_i(b . h_i) h_i
        s(j)  = O_j . [ReLU(W [long; short] + c); h_u] + o_j

    Departures from the text:

    - f is printed as the sigmoid. Every input then starts at 0.5 +- 0.0025, all look alike, and the
      model learns popularity only. The default is sigmoid - 1/2: the same family of functions,
      since softmax ignores the shift and c and o absorb it. By default W starts uniform, not small.
    - Eq. 6.12 multiplies its two log sums, which rewards wrong predictions. The published recipe
      adds them (BCE), with three negatives, and takes the held-out item as the positive.
    - The mixing layer's activation is not named; it is ReLU. The "context matrices" of eq. 6.4 and
      6.7 must be the vectors a and b.
    - Algorithm 2 can leave the target in the input. Here it is taken out of C.
    - `l2` and `l2_attention` are the thesis's lambda_uv and lambda_a. The published recipe has its
      best pair for Tmall; for Gowalla it gives lambda_uv = 0.001.

    DAS-long is `short_term: false`, and DAS-short is `long_term: false`. Both keep h_u.

    Two options are not in the thesis. `skip` adds long + short to the mixing layer's output, and
    `tied` scores that output against E_j, in place of the first half of O_j.
    """

    name = "das"
    architecture = DasNetwork

    class Params(nn.TrainingParams):
        activation: Literal["centred", "sigmoid", "identity"] = param("centred", "f")
        long_term: bool = param(True, "read the earlier sessions")
        short_term: bool = param(True, "read the context")
        tied: bool = param(False, "score the mixed items against the input table")
        skip: bool = param(False, "add the pooled items to the mixing layer's output")
        history: int = nn.history()
        dropout: float = nn.dropout(0.5)
        l2_attention: float = param(0.0, "lambda on a and b", ge=0)
        l2: float = nn.l2(1.0)

        published = {
            "dropout": 0.0,
            "activation": "sigmoid",
            "loss": "bce",
            "negatives": 3,
            "targets": "one",
            "optimizer": "sgd",
            "lr": 0.001,
            "batch_size": 50,
            "epochs": 10,
            "patience": None,
            "l2": 0.01,
            "l2_attention": 50,
        }
