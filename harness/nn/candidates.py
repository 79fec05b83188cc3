"""The items that a network scores, so that one `forward` serves both training and ranking."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from harness.data.ragged import Ragged
from harness.nn.bags import Bags
from harness.nn.device import tensor
from harness.nn.layers import Embedding, linear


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
        self.sizes = [len(targets), len(negatives)]

    def dot(self, queries: Tensor, vectors: Tensor, bias: Tensor | None = None) -> Tensor:
        targets, negatives = vectors.split(self.sizes)
        own, shared_bias = (queries * targets).sum(1), None
        if bias is not None:
            own_bias, shared_bias = bias.split(self.sizes)
            own = own + own_bias
        return torch.cat([own[:, None], linear(queries, negatives, shared_bias)], dim=1)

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
