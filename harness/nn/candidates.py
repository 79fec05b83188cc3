"""The items that a network scores, so that one `forward` serves both training and ranking."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harness.data.ragged import Ragged
from harness.nn.bags import Bags
from harness.nn.device import tensor
from harness.nn.layers import Embedding
from harness.nn.products import linear, product

# A row for each item, and perhaps more after them.
Table = Embedding | torch.nn.Embedding | Tensor


class Candidates(ABC):
    """Each example has a row of candidates: all items, or its target and then its negatives."""

    device: torch.device
    ids: Tensor  # the items in play
    width: int  # how many each example has

    def rows(self, table: Table) -> Tensor:
        """The table's row for each of `ids`. Work out from them what `dot` takes."""
        rows: Tensor = (
            table.index_select(0, self.ids) if isinstance(table, Tensor) else table(self.ids)
        )
        return rows

    @abstractmethod
    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        """Examples x candidates: each example's query times each candidate's vector, plus bias."""

    @abstractmethod
    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _columns(self, lists: Ragged, list_of: np.ndarray) -> Ragged: ...

    def columns(self, lists: Ragged, list_of: np.ndarray | None = None) -> Ragged:
        """For each example, the columns of those that are in `lists[list_of[example]]`."""
        return self._columns(lists, np.arange(len(lists)) if list_of is None else list_of)

    def among(self, lists: Ragged, list_of: np.ndarray | None = None) -> np.ndarray:
        """`columns`, as a mask of examples x candidates."""
        columns = self.columns(lists, list_of)
        found = np.zeros((len(columns), self.width), bool)
        found[columns.rows, columns.values] = True
        return found

    def pairs(self, chosen: np.ndarray) -> tuple[Bags, Tensor, Tensor]:
        """Some of examples x candidates, as bags whose ids are numbers in `rows`.

        Also the column of each member, and the item of each id.
        """
        examples, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
        lists = Ragged.from_rows(examples, self._row_numbers(examples, columns), len(chosen))
        bags = Bags(lists, self.device)
        return bags, tensor(columns, self.device), self.ids[bags.ids]

    def closeness(self, points: Tensor, table: Table, bias: Table | None = None) -> Tensor:
        """Minus the squared distance to an item table, plus a bias, by one matrix product."""
        vectors = self.rows(table)
        offsets = -vectors.square().sum(1) + (0 if bias is None else self.rows(bias)[:, 0])
        return self.dot(2 * points, vectors, offsets).sub_(points.square().sum(1, keepdim=True))

    def score(self, queries: Tensor, table: Table, bias: Table | None = None) -> Tensor:
        """The usual last step: a dot product with an item table, plus an item bias."""
        return self.dot(queries, self.rows(table), None if bias is None else self.rows(bias)[:, 0])


class AllItems(Candidates):
    """Every item, in order: for ranking, and for a loss over the whole catalogue."""

    def __init__(self, n_items: int, device: torch.device) -> None:
        self.width, self.device = n_items, device
        self.ids = torch.arange(n_items, device=device)

    def rows(self, table: Table) -> Tensor:
        return (table if isinstance(table, Tensor) else table.weight)[: self.width]

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        return linear(queries, vectors, bias)

    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return columns

    def _columns(self, lists: Ragged, list_of: np.ndarray) -> Ragged:
        return lists.take(list_of)


class SharedNegatives(Candidates):
    """With the same negatives for a whole batch, the scores are one small matrix product."""

    def __init__(self, targets: np.ndarray, negatives: np.ndarray, device: torch.device) -> None:
        self.targets, self.negatives, self.device = targets, np.sort(negatives), device
        self.ids = tensor(np.concatenate([targets, self.negatives]), device)
        self.width = 1 + len(negatives)

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        scores: Tensor = _SharedScores.apply(queries, vectors, bias)
        return scores

    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.where(columns == 0, examples, len(self.targets) + columns - 1)

    def _columns(self, lists: Ragged, list_of: np.ndarray) -> Ragged:
        negatives = self.negatives  # in order, and perhaps with repeats
        drawn = np.zeros(max(negatives[-1], lists.values.max(initial=0)) + 1, bool)
        drawn[negatives] = True
        hits = lists.keep(drawn[lists.values])
        runs = Ragged.ranges(*(negatives.searchsorted(hits.values, s) for s in ("left", "right")))
        columns = Ragged(runs.values + 1, runs.offsets[hits.offsets]).take(list_of)
        targets = Ragged(self.targets, np.arange(len(self.targets) + 1))
        own = targets.holding(np.zeros_like(self.targets)).keep(targets.is_in(lists, list_of))
        return own.then(columns)

    def of_negatives(self, values: Tensor) -> Tensor:
        """From a value for each item, one for each candidate, with 0 for the target."""
        return functional.pad(values[self.ids[len(self.targets) :]], (1, 0))


class _SharedScores(torch.autograd.Function):
    """From the rows of the targets and then of the negatives, with no copy of the scores.

    The last target's row is multiplied along with the negatives, to make room for column 0.
    """

    @staticmethod
    def forward(ctx: Any, queries: Tensor, vectors: Tensor, bias: Tensor | None) -> Tensor:
        count, queries, vectors = len(queries), queries.contiguous(), vectors.contiguous()
        ctx.save_for_backward(queries, vectors)
        own = (queries * vectors[:count]).sum(1)
        scores = product(queries, vectors[count - 1 :].T)
        if bias is not None:
            scores += bias[count - 1 :]
        scores[:, 0] = own if bias is None else own + bias[:count]
        return scores

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        queries, vectors = ctx.saved_tensors
        count, own = len(queries), grad[:, :1]
        shared = vectors[count - 1 :].clone()
        shared[0] = 0
        queries_grad, shared_grad = product(grad, shared), product(grad.T, queries)
        bias_grad = torch.cat([own[:, 0], grad.sum(0)[1:]]) if ctx.needs_input_grad[2] else None
        vectors_grad = torch.cat([own * queries, shared_grad[1:]])
        return queries_grad.addcmul_(own, vectors[:count]), vectors_grad, bias_grad


class OwnNegatives(Candidates):
    def __init__(self, targets: np.ndarray, negatives: np.ndarray, device: torch.device) -> None:
        self.items, self.device = np.column_stack([targets, negatives]), device
        self.ids = tensor(self.items.ravel(), device)
        self.width = self.items.shape[1]

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        products = (vectors.view(*self.items.shape, -1) * queries[:, None]).sum(2)
        return products if bias is None else products + bias.view(self.items.shape)

    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.asarray(examples * self.width + columns)

    def _columns(self, lists: Ragged, list_of: np.ndarray) -> Ragged:
        own = Ragged(self.items.ravel(), np.arange(len(self.items) + 1) * self.width)
        return own.holding(own.places).keep(own.is_in(lists, list_of))

    def of_negatives(self, values: Tensor) -> Tensor:
        """From a value for each item, one for each candidate, with 0 for the target."""
        return functional.pad(values[self.ids.view(self.items.shape)[:, 1:]], (1, 0))
