import torch
from torch import Tensor

from harness import Ragged, nn, param


class Block(torch.nn.Module):
    def __init__(self, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.attention_norm, self.forward_norm = torch.nn.LayerNorm(dim), torch.nn.LayerNorm(dim)
        self.projections = nn.Linear(dim, 3 * dim, bias=False)
        self.inner, self.outer = nn.Linear(dim, dim), nn.Linear(dim, dim)

    def forward(self, x: Tensor, visible: nn.Bags) -> Tensor:
        """`x` has a row for each member of each sequence, and `visible` those that each can see."""
        parts = self.projections(self.attention_norm(x)).chunk(3 * self.heads, dim=1)
        heads = []
        for query, key, value in (parts[head :: self.heads] for head in range(self.heads)):
            heads.append(visible.attend(value, visible.dot(key, query) * key.shape[1] ** -0.5))
        x = x + self.dropout(torch.cat(heads, dim=1))
        change: Tensor = self.dropout(self.outer(torch.relu(self.inner(self.forward_norm(x)))))
        return torch.add(x, change)


class SasRecNetwork(nn.Network):
    def build(self) -> None:
        p = self.params
        self.items = nn.Embedding(self.n_items, p.dim)
        self.positions = torch.nn.Parameter(torch.randn(p.length, p.dim) * 0.01)
        self.dropout = nn.Dropout(p.dropout)
        self.blocks = torch.nn.ModuleList(Block(p.dim, p.heads, p.dropout) for _ in range(p.blocks))
        self.norm = torch.nn.LayerNorm(p.dim)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        sequences, readable = batch.prefixes(self.params.length)
        lists, last = sequences.lists, readable.last(1)
        x = sequences.spread(self.items(sequences.ids)) * self.params.dim**0.5
        places = nn.tensor(lists.places, batch.device)
        x = self.dropout(x + self.positions.index_select(0, places))
        starts = lists.offsets[lists.rows]
        visible = nn.Bags(Ragged.ranges(starts, starts + lists.places + 1), batch.device)
        for block in self.blocks:
            x = block(x, visible)
        return candidates.score(last.sum(self.norm(x.index_select(0, last.ids))), self.items)


class SasRec(nn.NeuralRanker):
    """SASRec, the self-attentive sequential recommender (Kang and McAuley 2018).

    Item embeddings times sqrt(dim), plus learned positions, pass through blocks of

        x <- x + dropout(causal self-attention(norm(x)));   x <- x + dropout(feed-forward(norm(x)))

    and s(j) = norm(x_last) . e_j. It knows no user. Positions count from the start of the window,
    so nothing is padded, and a sequence longer than the window is trained on in pieces. The paper
    has BCE with one negative, as the published recipe does, and ranks among 101 candidates: its
    figures cannot be compared with a full ranking's.
    """

    name = "sasrec"
    architecture = SasRecNetwork

    class Params(nn.TrainingParams):
        dim: int = param(64, "the size of an embedding", ge=1, le=10_000)
        length: int = param(50, "how many last items it reads", ge=1, le=10_000)
        blocks: int = param(2, ge=1, le=100)
        heads: int = param(1, ge=1)
        dropout: float = nn.dropout(0.5)
        lr: float = nn.lr(0.004)

        published = {
            "dim": 50,
            "dropout": 0.5,
            "loss": "bce",
            "negatives": 1,
            "batch_size": 1024,  # events: about the authors' 128 sequences
            "epochs": 200,
            "patience": 20,
        }

        def check(self) -> None:
            if self.dim % self.heads:
                raise ValueError("'dim' should be a multiple of 'heads'")
