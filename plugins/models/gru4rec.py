from torch import Tensor

from harness import nn, param
from harness_plugins.common.gru import Gru


class Gru4RecNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.items = nn.Embedding(self.n_items, dim)
        self.gru = Gru(dim, dim)
        self.dropout = nn.Dropout(self.params.dropout)
        self.outputs = nn.Embedding(self.n_items, dim)
        self.bias = nn.Embedding.bias(self.n_items)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        sequences, readable = batch.prefixes(self.params.length, session_only=True)
        last = readable.last(1)
        state = last.sum(self.gru(sequences, self.items(sequences.ids)).index_select(0, last.ids))
        return candidates.score(self.dropout(state), self.outputs, self.bias)


class Gru4Rec(nn.NeuralRanker):
    """GRU4Rec (Hidasi et al. 2016): s(j) = O_j . h + o_j, with h a GRU's state after the context.

    It knows no user. In a session it reads that alone; otherwise, the user's last events.

    Unlike the paper's, it learns input embeddings in place of one-hot inputs, and its negatives are
    uniform and not the batch's other targets. The published recipe is the paper's BPR variant, by
    Adagrad in batches of 50.
    """

    name = "gru4rec"
    architecture = Gru4RecNetwork

    class Params(nn.TrainingParams):
        length: int = param(10, "how many last items it reads", ge=1, le=10_000)
        dropout: float = nn.dropout(0.5)
        l2: float = nn.l2(1.0)

        published = {
            "dropout": 0.0,
            "loss": "bpr",
            "negatives": 49,
            "shared_negatives": True,
            "optimizer": "adagrad",
            "lr": 0.05,
            "batch_size": 50,
        }
