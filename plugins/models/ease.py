from typing import Literal

import numpy as np
from scipy.linalg import lapack

import harness
from harness import param

BLOCK = 256  # rows at a time, so that nothing but the weights is ever items x items
SHARE = 0.9  # of the free memory; ranking needs a little too


class Ease(harness.Ranker):
    """EASE, the shallow autoencoder (Steck 2019).

        P = (X'X + l2 I)^-1,   B_ij = -P_ij / P_jj,   B_jj = 0,   s = x B

    X says which items each training session (or user) holds. In x the context's items count 1, and
    the history's `history_weight`; where no session is under way, they count 1 too.

    B is dense in items, so the model refuses at once if it would not fit in the machine's free
    memory, or in `max_gb`. With `max_items` it knows only the most popular; the rest score 0.

    The published recipe is the paper's for MovieLens 20M.
    """

    name = "ease"
    deterministic = True

    class Params(harness.Recipes):
        l2: float = param(30.0, "the ridge penalty", gt=0)
        rows: Literal["sessions", "users"] = param(
            "sessions", "of X; users if there are no sessions"
        )
        history_weight: float = param(0.03, "of an item that is only in the history", ge=0)
        max_items: int | None = param(None, "model only this many most popular items", ge=1)
        max_gb: float | None = param(
            None, "the most that B may take; by default, what is free", gt=0
        )

        published = {"l2": 500, "rows": "users", "history_weight": 1}
        search_space = {"l2": {"log": [1, 3000]}, "history_weight": {"log": [0.01, 1]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        counts = train.item_counts()
        popular = np.argsort(-counts, kind="stable")[: self.params.max_items]
        self.known = np.sort(popular[counts[popular] > 0])  # an unseen item's weights are all 0
        size = len(self.known)
        self.require_memory(size)
        rows = train.baskets if self.params.rows == "sessions" else train.by_user.distinct()
        x = rows.matrix(train.n_items)[:, self.known]
        gram = np.empty((size, size), np.float32)
        by_item = x.T.tocsr()
        for start in range(0, size, BLOCK):
            gram[start : start + BLOCK] = (by_item[start : start + BLOCK] @ x).toarray()
        gram.flat[:: size + 1] += self.params.l2
        self.weights = _invert_in_place(gram)
        self.weights /= -self.weights.diagonal()
        self.weights.flat[:: size + 1] = 0

    def require_memory(self, size: int) -> None:
        needed, limit = 4 * size**2 / 1e9, self.params.max_gb
        if needed > (limit or SHARE * harness.free_memory() / 1e9):
            room = f"'max_gb' is {limit:g}" if limit else "this machine has too little free"
            raise harness.ModelError(
                f"ease needs {needed:.3g} GB for {size:,} items, and {room}; "
                "set 'max_items', or use 'elsa', which is EASE for large catalogues"
            )

    def score(self, queries: harness.Queries) -> np.ndarray:
        history = queries.history.distinct()
        x = history.keep(~history.is_in(queries.context)).matrix(queries.n_items)
        x = x * (self.params.history_weight if queries.in_session else 1)
        x = x + queries.context.distinct().matrix(queries.n_items)
        scores = np.zeros((len(queries), queries.n_items), np.float32)
        scores[:, self.known] = x[:, self.known] @ self.weights
        return scores


def _invert_in_place(matrix: np.ndarray) -> np.ndarray:
    factor, failed = lapack.spotrf(matrix.T, overwrite_a=True)
    if failed:
        raise harness.ModelError("X'X + l2 I is too near to singular; raise 'l2'")
    lower: np.ndarray = lapack.spotri(factor, overwrite_c=True)[0].T
    for start in range(0, len(lower), BLOCK):  # LAPACK fills one triangle, and zeroes the other
        rows = slice(start, start + BLOCK)
        lower[rows, start:] += np.triu(lower[start:, rows].T, 1)
    return lower
