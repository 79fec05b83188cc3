import torch
from torch import Tensor

from harness import nn, param
from harness_plugins.common.gru import Gru


class NarmNetwork(nn.Network):
    def build(self) -> None:
        p = self.params
        self.items = nn.Embedding(self.n_items, p.dim)
        self.gru = Gru(p.dim, p.hidden)
        self.a1 = nn.Linear(p.hidden, p.hidden, bias=False)
        self.a2 = nn.Linear(p.hidden, p.hidden, bias=False)
        self.v = nn.uniform(p.hidden)
        self.b = nn.Linear(2 * p.hidden, p.dim, bias=False)
        self.item_dropout, self.dropout = nn.Dropout(p.item_dropout), nn.Dropout(p.dropout)
        self.bias = nn.Embedding.bias(self.n_items) if p.item_bias else None

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        sequences, steps = batch.prefixes(self.params.length, session_only=True)
        every_state = self.gru(sequences, self.item_dropout(self.items(sequences.ids)))
        states, final = every_state.index_select(0, steps.ids), steps.last(1)
        last = final.sum(every_state.index_select(0, final.ids))
        pairs = steps.spread(self.a1(states)) + self.a2(last).index_select(0, steps.owner)
        both = torch.cat([steps.attend(states, torch.sigmoid(pairs) @ self.v), last], dim=1)
        return candidates.score(self.b(self.dropout(both)), self.items, self.bias)


class Narm(nn.NeuralRanker):
    """NARM, the neural attentive recommendation machine (Li et al. 2017).

    One GRU over the context gives h_1 to h_t:

        c    = [sum over i of softmax_i(v . sigmoid(A1 h_i + A2 h_t)) h_i; h_t]
        s(j) = e_j . B c + o_j

    It knows no user. In a session it reads that alone; otherwise, the user's last events.

    The thesis's eq. 4.24 sums h_t where h_i is
    meant. The item bias o is not in the paper. An item has one dropout mask for a whole batch.
    """

    name = "narm"
    architecture = NarmNetwork

    class Params(nn.TrainingParams):
        hidden: int = param(100, "the size of the GRU's state", ge=1, le=10_000)
        length: int = param(10, "how many last items it reads", ge=1, le=10_000)
        item_dropout: float = nn.dropout(0.0)
        dropout: float = nn.dropout(0.3)
        item_bias: bool = nn.item_bias()

        published = {
            "dim": 50,
            "length": 19,
            "item_dropout": 0.25,
            "dropout": 0.5,
            "item_bias": False,
            "negatives": "all",
            "shared_negatives": True,
            "negatives_outside": "session",
            "epochs": 30,
        }
