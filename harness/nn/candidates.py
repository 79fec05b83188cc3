"""The items that a network scores, so that one `forward` serves both training and ranking."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from harness.data.ragged import Ragged
from harness.nn.bags import Bags
from harness.nn.device import tensor
from harness.nn.layers import Embedding
from harness.nn.products import linear, product, product_gradients


class Candidates(ABC):
    """Each example has a row of candidates: all items, or its target and then its negatives."""

    device: torch.device
    ids: Tensor  # the items in play

    def rows(self, table: Embedding) -> Tensor:
        """The table's row for each of `ids`. Work out from them what `dot` takes."""
        rows: Tensor = table(self.ids)
        return rows

    @abstractmethod
    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        """Examples x candidates: each example's query times each candidate's vector, plus bias."""

    @abstractmethod
    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _among(self, lists: Ragged, list_of: np.ndarray) -> np.ndarray: ...

    def among(self, lists: Ragged, list_of: np.ndarray | None = None) -> np.ndarray:
        """Examples x candidates: whether it is in the example's list, `lists[list_of[example]]`."""
        list_of = np.arange(len(lists)) if list_of is None else list_of
        return self._among(lists, list_of)

    def pairs(self, chosen: np.ndarray) -> tuple[Bags, Tensor, Tensor]:
        """Some of examples x candidates, as bags whose ids are numbers in `rows`.

        Also the column of each member, and the item of each id.
        """
        examples, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
        lists = Ragged.from_rows(examples, self._row_numbers(examples, columns), len(chosen))
        bags = Bags(lists, self.device)
        return bags, tensor(columns, self.device), self.ids[bags.ids]

    def closeness(self, points: Tensor, table: Embedding, bias: Embedding | None = None) -> Tensor:
        """Minus the squared distance to an item table, plus a bias, by one matrix product."""
        vectors = self.rows(table)
        offsets = -vectors.square().sum(1) + (0 if bias is None else self.rows(bias)[:, 0])
        return self.dot(2 * points, vectors, offsets).sub_(points.square().sum(1, keepdim=True))

    def score(self, queries: Tensor, table: Embedding, bias: Embedding | None = None) -> Tensor:
        """The usual last step: a dot product with an item table, plus an item bias."""
        return self.dot(queries, self.rows(table), None if bias is None else self.rows(bias)[:, 0])


class AllItems(Candidates):
    def __init__(self, n_items: int, device: torch.device) -> None:
        self.n_items, self.device = n_items, device
        self.ids = torch.arange(n_items, device=device)

    def rows(self, table: Embedding) -> Tensor:
        return table.weight

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        return linear(queries, vectors, bias)

    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return columns

    def _among(self, lists: Ragged, list_of: np.ndarray) -> np.ndarray:
        found = np.zeros((len(lists), self.n_items), bool)
        found[lists.rows, lists.values] = True
        return np.asarray(found[list_of])


class SharedNegatives(Candidates):
    """With the same negatives for a whole batch, the scores are one small matrix product."""

    def __init__(self, targets: np.ndarray, negatives: np.ndarray, device: torch.device) -> None:
        self.targets, self.negatives, self.device = targets, np.sort(negatives), device
        self.ids = tensor(np.concatenate([targets, self.negatives]), device)

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        scores: Tensor = _SharedScores.apply(queries, vectors, bias)  # type: ignore[no-untyped-call]
        return scores

    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.where(columns == 0, examples, len(self.targets) + columns - 1)

    def _among(self, lists: Ragged, list_of: np.ndarray) -> np.ndarray:
        size = max(self.negatives[-1], lists.values.max(initial=0)) + 1
        column = np.zeros(size, np.int32)
        column[self.negatives] = np.arange(1, len(self.negatives) + 1)
        found = np.zeros((len(lists), 1 + len(self.negatives)), bool)
        found[lists.rows, column[lists.values]] = True
        found = found[list_of]
        found[:, 0] = Ragged(self.targets, np.arange(len(found) + 1)).is_in(lists, list_of)
        return np.asarray(found)


class _SharedScores(torch.autograd.Function):
    """From the rows of the targets and then of the negatives, with no copy of the scores.

    The last target's row is multiplied along with the negatives, to make room for column 0.
    """

    @staticmethod
    def forward(ctx: Any, queries: Tensor, vectors: Tensor, bias: Tensor | None) -> Tensor:
        count, queries, vectors = len(queries), queries.contiguous(), vectors.contiguous()
        ctx.save_for_backward(queries, vectors)
        own = (queries * vectors[:count]).sum(1)
        scores = product(queries, vectors[count - 1 :], None if bias is None else bias[count - 1 :])
        scores[:, 0] = own if bias is None else own + bias[:count]
        return scores

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        queries, vectors = ctx.saved_tensors
        count, own = len(queries), grad[:, :1]
        shared = vectors[count - 1 :].clone()
        shared[0] = 0
        queries_grad, shared_grad = product_gradients(queries, shared, grad)
        bias_grad = torch.cat([own[:, 0], grad.sum(0)[1:]]) if ctx.needs_input_grad[2] else None
        vectors_grad = torch.cat([own * queries, shared_grad[1:]])
        return queries_grad.addcmul_(own, vectors[:count]), vectors_grad, bias_grad


class OwnNegatives(Candidates):
    def __init__(self, targets: np.ndarray, negatives: np.ndarray, device: torch.device) -> None:
        self.items, self.device = np.column_stack([targets, negatives]), device
        self.ids = tensor(self.items.ravel(), device)

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        products = (vectors.view(*self.items.shape, -1) * queries[:, None]).sum(2)
        return products if bias is None else products + bias.view(self.items.shape)

    def _row_numbers(self, examples: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.asarray(examples * self.items.shape[1] + columns)

    def _among(self, lists: Ragged, list_of: np.ndarray) -> np.ndarray:
        width = self.items.shape[1]
        own = Ragged(self.items.ravel(), np.arange(len(self.items) + 1) * width)
        return own.is_in(lists, list_of).reshape(self.items.shape)
