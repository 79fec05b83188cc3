from collections.abc import Iterable
from typing import Literal

import torch
from torch import Tensor

from harness import nn, param


class CanNetwork(nn.Network):
    def build(self) -> None:
        p = self.params
        self.items = nn.Embedding(self.n_items, p.dim)
        self.users = nn.Embedding(self.n_users, p.dim)
        self.convolution = nn.Linear(p.window * p.dim, p.filters)
        self.dropout = nn.Dropout(p.dropout)
        self.w1, self.w2 = nn.Linear(p.dim, p.query_dim), nn.Linear(p.query_dim, p.filters)
        self.w3, self.w4 = nn.Linear(p.dim, p.query_dim), nn.Linear(p.query_dim, p.filters)
        self.wo = nn.Linear(p.filters, p.dim, bias=False)
        self.vanilla_queries = nn.uniform(2, p.filters).requires_grad_(p.attention == "vanilla")
        self.bias = nn.Embedding.bias(self.n_items) if p.item_bias else None

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        p = self.params
        query = nn.tanh(self.w2(torch.relu(self.w1(self.users(batch.past_users)))))
        terms = []
        if p.purpose:
            query = self.purpose(batch.history(p.history), query)
            terms.append(batch.per_example(self.wo(query)))
        if p.preference and not p.literal:
            terms.append(self.preference(batch.context, batch.per_example(query)))
        return candidates.score(sum(terms[1:], terms[0]), self.items, self.bias)

    def purpose(self, history: nn.Bags, query: Tensor) -> Tensor:
        windows = history.windows(self.items(history.ids), self.params.window)
        features, places = self.dropout(torch.relu(self.convolution(windows))), history.places()
        if self.params.attention == "none":
            return places.mean(features)
        if self.params.attention == "vanilla":
            query = self.vanilla_queries[0].expand_as(query)
        return places.attend(features, places.dot(features, query))

    def preference(self, context: nn.Bags, query: Tensor) -> Tensor:
        vectors = self.items(context.ids)
        if self.params.attention == "none":
            return context.mean(vectors)
        if self.params.attention == "vanilla":
            query = self.vanilla_queries[1].expand_as(query)
        keys = nn.tanh(self.w4(torch.relu(self.w3(vectors))))
        return context.attend(vectors, context.dot(keys, query))

    def penalties(self) -> Iterable[tuple[Tensor, float]]:
        layers = self.w1, self.w2, self.w3, self.w4
        return [(layer.weight, self.params.l2_attention) for layer in layers]


class Can(nn.NeuralRanker):
    """CAN, the convolutional attention network (Yakhchi 2020, eq. 7.1-7.10), repaired.

    The purpose encoder reads the history G in order, and the preference encoder the context C:

        c_i  = dropout(ReLU(K [e_(i-1); e_i; e_(i+1)] + b))         along G, padded with zeros
        q_u  = tanh(W2 ReLU(W1 v_u + b1) + b2)
        m    = sum over i in G of softmax_i(c_i . q_u) c_i
        a_i  = m . tanh(W4 ReLU(W3 e_i + b3) + b4)
        s(j) = (Wo m + sum over i in C of softmax_i(a_i) e_i) . e_j + o_j

    Departures from the text:

    - Eq. 7.9 sums the weights times m, which does not depend on the summed index: its output is m,
      and the session is discarded. The repair sums the session's items and keeps m beside them.
      `literal: true` is the printed form, Wo m alone, which equals CAN-PurEn.
    - Eq. 7.10 multiplies 400 by 100 dimensions; Wo is new. Output vectors are never defined, so
      they are the e_j. The item bias o is new too, and the published recipe has none.
    - Eq. 7.8 normalises the long-term logits where the short-term ones are meant, and W1 to W4 are
      printed with their shapes transposed.
    - Eq. 7.11 takes positives from the whole history, which is also the input, so copying would
      solve the task. Examples here are as for every other model.
    - No optimiser or epochs are given: the published recipe is Adam at the printed rate, stopped on
      validation. `l2` and `l2_attention` are lambda_uv and lambda_a, published as best for Tmall.

    CAN-PurEn is `preference: false`. CAN-PreEn is `purpose: false`, with q_u in place of m.
    """

    name = "can"
    architecture = CanNetwork

    class Params(nn.TrainingParams):
        purpose: bool = param(True, "use the purpose encoder")
        preference: bool = param(True, "use the preference encoder")
        literal: bool = param(False, "eq. 7.9 as printed, which discards the session")
        attention: Literal["personalised", "vanilla", "none"] = param(
            "personalised", "vanilla learns one query for each encoder; none takes means"
        )
        filters: int = param(400, "Nf", ge=1)
        window: int = param(3, "items under a filter; odd", ge=1, le=99)
        query_dim: int = param(200, "Dp and Dq", ge=1)
        history: int = nn.history()
        dropout: float = nn.dropout(0.2)
        item_bias: bool = nn.item_bias()
        l2_attention: float = param(0.0, "lambda on W1 to W4", ge=0)
        lr: float = nn.lr(0.012)
        # On sparse data a quicker convolution overfits before the embeddings have learned much.
        dense_lr_ratio: float = param(0.1, "other weights learn at this share of lr", gt=0)

        published = {
            "item_bias": False,
            "loss": "bpr",
            "negatives": 1,
            "lr": 0.01,
            "batch_size": 50,
            "filters": 400,
            "dropout": 0.2,
            "l2": 0.01,
            "l2_attention": 50,
        }

        def check(self) -> None:
            if not self.purpose and (self.literal or not self.preference):
                raise ValueError("with 'purpose: false' the repaired preference encoder must stay")
            if self.window % 2 == 0:
                raise ValueError("'window' should be odd, so that it has a middle")
