import numpy as np
from numba import njit
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices, products

BLOCK = 256  # items at a time, so that X'X is never whole


class Slim(harness.Ranker):
    """SLIM (Ning and Karypis 2011) as an elastic net (Levy and Jack 2013): s = x W.

    Column j of W has no negative weight and none on j itself, and minimises

        |x_j - X w|^2 / (2 users) + alpha r |w|_1 + alpha (1 - r) |w|^2 / 2

    by coordinate descent, where r is `l1_ratio`. It then keeps its k largest. The published recipe
    is that of the BARS benchmark for Gowalla (Zhu et al. 2022).
    """

    name = "slim"
    deterministic = True

    class Params(harness.Recipes):
        k: int = param(500, "weights kept for each item", ge=1)
        alpha: float = param(0.003, "the penalty, against the mean error", gt=0)
        l1_ratio: float = param(0.001, "the share of the penalty that makes W sparse", ge=0, le=1)
        sweeps: int = param(100, "the most passes over an item's weights", ge=1)
        tolerance: float = param(
            1e-4, "stop once no weight moves by this share of the largest", gt=0
        )

        published = {"alpha": 0.005, "l1_ratio": 1e-6}
        search_space = {"alpha": {"log": [1e-4, 1]}, "l1_ratio": {"log": [1e-5, 0.1]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, x = self.params, matrices.binary(train.by_user, train.n_items)
        by_item, columns = x.T.tocsr(), []
        l1, l2 = (train.n_users * p.alpha * share for share in (p.l1_ratio, 1 - p.l1_ratio))
        for first in range(0, train.n_items, BLOCK):
            # Nothing is negative, so only an item that shares more than l1 users can get weight.
            w = by_item[first : first + BLOCK] @ x
            w.data = (w.data > l1).astype(np.float32)
            w.eliminate_zeros()
            w.data[:] = 0
            lists = products.parts(w), products.parts(by_item)
            _regress(*lists, first, train.n_users, l1, l2, p.sweeps, p.tolerance)
            columns.append(products.largest(w, p.k))
        self.weights = sparse.vstack(columns).T.tocsr()

    def score(self, queries: harness.Queries) -> np.ndarray:
        return products.dense(matrices.known(queries), self.weights)


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _regress(
    block: products.Parts,
    by_item: products.Parts,
    first: int,
    n_users: int,
    l1: float,
    l2: float,
    sweeps: int,
    tolerance: float,
) -> None:
    """Fill in the weights of the block's rows, which are the items from `first` on."""
    (offsets, items, weights), (starts, users, _) = block, by_item
    residuals = np.empty(n_users, np.float32)
    for row in range(len(offsets) - 1):
        target, every = first + row, True
        residuals[:] = 0
        residuals[users[starts[target] : starts[target + 1]]] = 1
        for _ in range(sweeps):
            moved = largest = 0.0
            for at in range(offsets[row], offsets[row + 1]):
                item, old = items[at], weights[at]
                if item == target or not (every or old > 0):
                    continue
                start, end, fit = starts[item], starts[item + 1], np.float32(0)
                for entry in range(start, end):
                    fit += residuals[users[entry]]
                weights[at] = max(fit + (end - start) * old - l1, 0.0) / (end - start + l2)
                change = weights[at] - old
                if change != 0:
                    for entry in range(start, end):
                        residuals[users[entry]] -= change
                moved, largest = max(moved, abs(change)), max(largest, weights[at])
            settled = moved <= tolerance * largest
            if settled and every:
                break
            every = settled  # the zeros are looked at again only once the others have settled
