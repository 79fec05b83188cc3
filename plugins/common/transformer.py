"""The trunk of SASRec and its descendants. Each place of each sequence is a row of one matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harness import Ragged, nn, param

Trunk = Literal["sasrec", "s3rec"]
Positions = Literal["start", "end"]
S3REC_STD = 0.02


def trunk(default: Trunk) -> Any:
    return param(default, "sasrec normalises each layer's input, and s3rec each residual sum")


def feed_forward(default: int) -> Any:
    return param(default, "the feed-forward layer is so many times as wide as dim", ge=1, le=100)


def positions(default: Positions) -> Any:
    return param(default, "where in a sequence they are counted from")


class TrunkParams(nn.TrainingParams):
    dim: int = param(64, "the size of an embedding", ge=1, le=10_000)
    length: int = param(50, "how many last items it reads", ge=1, le=10_000)
    blocks: int = param(2, ge=1, le=100)
    trunk: Trunk = trunk("s3rec")
    feed_forward: int = feed_forward(4)
    dropout: float = nn.dropout(0.5)
    lr: float = nn.lr(0.012)


class AttentionParams(TrunkParams):
    heads: int = param(1, ge=1)
    attention_dropout: float = param(0.0, "the share of attention weights zeroed", ge=0, lt=1)

    def check(self) -> None:
        if self.dim % self.heads:
            raise ValueError("'dim' should be a multiple of 'heads'")


# The settings of Zhou et al. (2020), from which the later papers start.
S3REC = {"dim": 64, "trunk": "s3rec", "feed_forward": 4, "dropout": 0.5, "batch_size": 256}
S3REC |= {"loss": "bce", "negatives": 1, "epochs": 200, "patience": 10}


@dataclass(frozen=True)
class Outputs:
    """The rows that a block works out, and for each the rows that it may attend to."""

    visible: nn.Bags
    rows: Tensor | None = None  # None is all

    def of(self, x: Tensor) -> Tensor:
        return x if self.rows is None else x.index_select(0, self.rows)


class Block(torch.nn.Module, ABC):
    """A layer that mixes a sequence's rows, and then a feed-forward layer."""

    def __init__(self, params: Any) -> None:
        super().__init__()
        self.params, self.s3rec, dim = params, params.trunk == "s3rec", params.dim
        self.dropout = nn.Dropout(params.dropout)
        self.build()
        self.forward_norm = torch.nn.LayerNorm(dim)
        self.inner = self.dense(dim, params.feed_forward * dim)
        self.outer = self.dense(params.feed_forward * dim, dim)

    @abstractmethod
    def build(self) -> None:
        """Make the layers of `mix`."""

    @abstractmethod
    def mix(self, x: Tensor, outputs: Outputs) -> Tensor: ...

    def forward(self, x: Tensor, outputs: Outputs) -> Tensor:
        x = self.mix(x, outputs)
        hidden = self.inner(self.before(self.forward_norm, x))
        hidden = functional.gelu(hidden) if self.s3rec else torch.relu(hidden)
        return self.residual(self.forward_norm, x, self.outer(hidden))

    def dense(self, inputs: int, outputs: int, *, bias: bool = True) -> nn.Linear:
        return nn.Linear(inputs, outputs, bias=bias, std=S3REC_STD if self.s3rec else None)

    def before(self, norm: torch.nn.LayerNorm, x: Tensor) -> Tensor:
        """What a layer reads. Its norm applies either here or in `residual`."""
        read: Tensor = x if self.s3rec else norm(x)
        return read

    def residual(self, norm: torch.nn.LayerNorm, x: Tensor, change: Tensor) -> Tensor:
        x = x + self.dropout(change)
        total: Tensor = norm(x) if self.s3rec else x
        return total


class AttentionBlock(Block):
    def build(self) -> None:
        dim = self.params.dim
        self.attention_norm = torch.nn.LayerNorm(dim)
        self.projections = self.dense(dim, 3 * dim, bias=self.s3rec)  # queries, keys and values
        self.merge = self.dense(dim, dim) if self.s3rec else torch.nn.Identity()
        self.attention_dropout = nn.Dropout(self.params.attention_dropout)

    def mix(self, x: Tensor, outputs: Outputs) -> Tensor:
        read, visible = self.before(self.attention_norm, x), outputs.visible
        seen = read if len(visible.ids) == len(read) else read.index_select(0, visible.ids)
        weight, bias = self.projections.weight, self.projections.bias
        biases = [None] * 3 if bias is None else bias.chunk(3)
        parts = map(nn.linear, (outputs.of(read), seen, seen), weight.chunk(3), biases, strict=True)
        heads = []
        for query, key, value in zip(*(p.chunk(self.params.heads, 1) for p in parts), strict=True):
            shares = visible.softmax(visible.dot(key, query) * key.shape[1] ** -0.5)
            heads.append(visible.sum(value, self.attention_dropout(shares)))
        change = self.merge(torch.cat(heads, dim=1))
        return self.residual(self.attention_norm, outputs.of(x), change)


class Transformer(nn.Network):
    """Scores an item by its embedding's product with the state that `encode` gives."""

    block: ClassVar[type[Block]] = AttentionBlock
    extra_ids: ClassVar[int] = 0  # after the items': for a mask, or for padding

    def build(self) -> None:
        p = self.params
        std = S3REC_STD if p.trunk == "s3rec" else 0.01
        self.items = nn.Embedding(self.n_items + self.extra_ids, p.dim, std)
        self.positions = torch.nn.Parameter(torch.randn(p.length, p.dim) * std)
        self.dropout = nn.Dropout(p.dropout)
        self.blocks = torch.nn.ModuleList(self.block(p) for _ in range(p.blocks))
        self.norm = torch.nn.LayerNorm(p.dim)

    @abstractmethod
    def encode(self, batch: nn.Batch) -> Tensor:
        """Examples x dim."""

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        return candidates.score(self.encode(batch), self.items)

    def states(self, sequences: Ragged, visible: Ragged, wanted: np.ndarray) -> Tensor:
        """Of the rows `wanted`, where each row attends to those in its list of `visible`."""
        p, device = self.params, self.positions.device
        places = sequences.places
        if getattr(p, "positions", None) == "end":
            places = places + p.length - sequences.lengths[sequences.rows]
        x = self.items(nn.tensor(sequences.values, device))
        where = self.positions.index_select(0, nn.tensor(places, device))
        x = self.dropout(self.norm(x + where) if p.trunk == "s3rec" else x * p.dim**0.5 + where)
        *earlier, last = self.blocks
        outputs = Outputs(nn.Bags(visible, device))
        for block in earlier:
            x = block(x, outputs)
        if not np.array_equal(wanted, np.arange(len(x))):  # the last block can skip the rest
            outputs = Outputs(nn.Bags(visible.take(wanted), device), nn.tensor(wanted, device))
        x = last(x, outputs)
        states: Tensor = x if p.trunk == "s3rec" else self.norm(x)
        return states


class CausalTransformer(Transformer):
    """A row sees only earlier ones, so one pass serves every prefix of a sequence."""

    def encode(self, batch: nn.Batch) -> Tensor:
        sequences, readable = batch.prefixes(self.params.length)
        lists, last = sequences.lists, readable.last(1)
        starts = lists.offsets[lists.rows]
        visible = Ragged.ranges(starts, starts + lists.places + 1)
        return last.places().sum(self.states(lists, visible, last.lists.values))


class PaddedTransformer(Transformer):
    """For blocks that mix all `length` places, later ones too: each prefix is read anew.

    A prefix is padded on the left. Attention stays causal, and skips the padding.
    """

    extra_ids = 1

    def encode(self, batch: nn.Batch) -> Tensor:
        length = self.params.length
        recent = batch.sequence(length).lists
        ends = np.arange(1, len(batch) + 1) * length
        ids, rows = np.full(ends[-1], self.n_items), np.arange(ends[-1])
        ids[Ragged.ranges(ends - recent.lengths, ends).values] = recent.values
        firsts = np.minimum((ends - recent.lengths).repeat(length), rows + 1)
        return self.states(Ragged(ids, np.r_[0, ends]), Ragged.ranges(firsts, rows + 1), ends - 1)
