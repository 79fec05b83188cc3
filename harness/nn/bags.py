"""Pooling and attention over lists of different lengths, with no padding."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional

from harness.data.ragged import Ragged
from harness.nn.device import tensor


class Bags:
    """Lists of ids, such as the items of each example's context.

    Work out a vector once for each distinct id, as in `table(bags.ids)`; the methods take those
    vectors. A "member" is one place in one list. An empty list pools to zero.
    """

    def __init__(self, lists: Ragged, device: torch.device) -> None:
        self.lists, self.device = lists, device

    def __len__(self) -> int:
        return len(self.lists)

    @cached_property
    def _members(self) -> Ragged:
        """Of each distinct id."""
        return Ragged.places_by_value(self.lists.values)

    @cached_property
    def _index(self) -> np.ndarray:
        index = np.empty(len(self.lists.values), np.int64)
        index[self._members.values] = self._members.rows
        return index

    @cached_property
    def ids(self) -> Tensor:
        """The distinct ids."""
        return tensor(self.lists.values[self._members.firsts], self.device)

    @cached_property
    def index(self) -> Tensor:
        """For each member, its place in `ids`."""
        return tensor(self._index, self.device)

    @cached_property
    def owner(self) -> Tensor:
        """For each member, its list."""
        return tensor(self.lists.rows, self.device)

    @cached_property
    def lengths(self) -> Tensor:
        return tensor(self.lists.lengths, self.device)

    def last(self, count: int) -> Bags:
        return Bags(self.lists.last(count), self.device)

    def places(self) -> Bags:
        """The same lists, for vectors that are worked out for each member and not for each id."""
        return Bags(self.lists.holding(np.arange(len(self.lists.values))), self.device)

    def with_extra(self, extra_of: np.ndarray, present: np.ndarray) -> Bags:
        """These lists, each after one extra vector, `extra_of[list]`, if that one is `present`.

        The new ids are row numbers in the extra vectors followed by those of `self.ids`.
        """
        extras = Ragged(extra_of.copy(), np.arange(len(self) + 1)).keep(present[extra_of])
        return Bags(extras.then(self.lists.holding(len(present) + self._index)), self.device)

    def spread(self, values: Tensor) -> Tensor:
        """From a value for each distinct id, one for each member."""
        return values.index_select(0, self.index)

    def sum(self, vectors: Tensor, weights: Tensor | None = None) -> Tensor:
        """Lists x dim, from a vector for each distinct id and perhaps a weight for each member."""
        weights = vectors.new_ones(len(self.index)) if weights is None else weights
        total: Tensor = _WeightedSum.apply(self, vectors.contiguous(), weights)
        return total

    def mean(self, vectors: Tensor) -> Tensor:
        return self.sum(vectors) / self.lengths.clamp(min=1)[:, None]

    def max(self, vectors: Tensor) -> Tensor:
        """Lists x dim: the largest of each entry."""
        if vectors.is_cpu:  # quicker, but on CUDA its gradient is not deterministic
            return functional.embedding_bag(self.index, vectors, self._starts, mode="max")
        members, zeros = self.spread(vectors), vectors.new_zeros(len(self), vectors.shape[1])
        owners = self.owner[:, None].expand_as(members)
        return zeros.scatter_reduce(0, owners, members, "amax", include_self=False)

    def dot(self, vectors: Tensor, queries: Tensor) -> Tensor:
        """For each member, its vector times its list's query."""
        products: Tensor = _Dot.apply(self, vectors.contiguous(), queries.contiguous())
        return products

    def softmax(self, logits: Tensor) -> Tensor:
        """Within each list, from a logit for each member."""
        zeros = logits.new_zeros(len(self))
        highest = zeros.scatter_reduce(0, self.owner, logits.detach(), "amax", include_self=False)
        powers = (logits - highest.index_select(0, self.owner)).exp()
        return powers / zeros.index_add(0, self.owner, powers).index_select(0, self.owner)

    def attend(self, vectors: Tensor, logits: Tensor) -> Tensor:
        """Lists x dim: the vectors, weighted by the softmax of a logit for each member."""
        return self.sum(vectors, self.softmax(logits))

    def padded(self, vectors: Tensor, length: int) -> Tensor:
        """Lists x length x dim: the last members of each list, with zeros on the left."""
        return self._gather(vectors, _grid(self.lists.holding(self._index), length, len(vectors)))

    def padded_ids(self, length: int, padding: int) -> Tensor:
        """Lists x length: the last ids of each list, with `padding` on the left."""
        return tensor(_grid(self.lists, length, padding), self.device)

    def windows(self, vectors: Tensor, width: int) -> Tensor:
        """For each member, the `width` vectors around it side by side, with zeros past the ends."""
        lists, shifts = self.lists, np.arange(width) - width // 2
        places = lists.places[:, None] + shifts
        inside = (places >= 0) & (places < lists.lengths[lists.rows, None])
        around = self._index.take(np.arange(len(places))[:, None] + shifts, mode="clip")
        return self._gather(vectors, np.where(inside, around, len(vectors))).flatten(1)

    def _gather(self, vectors: Tensor, grid: np.ndarray) -> Tensor:
        """The vector at each place of a grid, where the number after the last stands for zeros."""
        rows = functional.pad(vectors, (0, 0, 0, 1)).index_select(
            0, tensor(grid.ravel(), self.device)
        )
        return rows.view(*grid.shape, vectors.shape[1])

    # The members are a sparse lists x ids matrix. The three products below are each other's
    # gradients, and none of them builds a members x dim array as autograd's own would.

    @cached_property
    def _starts(self) -> Tensor:
        return tensor(self.lists.offsets[:-1], self.device)

    @cached_property
    def _transposed(self) -> tuple[Tensor, Tensor, Tensor]:
        order, starts = self._members.values, self._members.offsets[:-1]
        owners = self.lists.rows[order]
        return tensor(order, self.device), tensor(owners, self.device), tensor(starts, self.device)

    def _per_list(self, vectors: Tensor, weights: Tensor) -> Tensor:
        return _bag_sums(self.index, vectors, self._starts, weights)

    def _per_id(self, queries: Tensor, weights: Tensor) -> Tensor:
        order, owners, starts = self._transposed
        return _bag_sums(owners, queries, starts, weights.index_select(0, order))

    def _per_member(self, vectors: Tensor, queries: Tensor) -> Tensor:
        if not vectors.is_cpu:
            return (self.spread(vectors) * queries.index_select(0, self.owner)).sum(1)
        arrays = vectors.detach().numpy(), queries.detach().numpy()
        return torch.from_numpy(_dots(*arrays, self._index, self.lists.rows))


@njit(cache=True, fastmath={"reassoc", "contract"})
def _dots(left: np.ndarray, right: np.ndarray, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
    products = np.zeros(len(lefts), left.dtype)
    for at in range(len(lefts)):
        one, other, total = np.uint64(lefts[at]), np.uint64(rights[at]), products[at]
        for k in range(left.shape[1]):
            total += left[one, k] * right[other, k]
        products[at] = total
    return products


def _grid(lists: Ragged, length: int, padding: int) -> np.ndarray:
    recent, grid = lists.last(length), np.full((len(lists), length), padding)
    grid[recent.rows, length - recent.lengths[recent.rows] + recent.places] = recent.values
    return grid


def _bag_sums(index: Tensor, rows: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
    rows, weights = rows.detach(), weights.detach().contiguous()
    return functional.embedding_bag(index, rows, starts, mode="sum", per_sample_weights=weights)


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, bags: Bags, vectors: Tensor, weights: Tensor) -> Tensor:
        ctx.bags = bags
        ctx.save_for_backward(vectors, weights)
        return bags._per_list(vectors, weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor | None]:
        (vectors, weights), grad = ctx.saved_tensors, grad.contiguous()
        weights_grad = ctx.bags._per_member(vectors, grad) if ctx.needs_input_grad[2] else None
        return None, ctx.bags._per_id(grad, weights), weights_grad


class _Dot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, bags: Bags, vectors: Tensor, queries: Tensor) -> Tensor:
        ctx.bags = bags
        ctx.save_for_backward(vectors, queries)
        return bags._per_member(vectors, queries)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        vectors, queries = ctx.saved_tensors
        return None, ctx.bags._per_id(queries, grad), ctx.bags._per_list(vectors, grad)
