import math
from typing import Literal

import numpy as np
from numba import njit
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices, products

EXACT = 1000  # steps that no row takes: it stops at the tolerance
TOLERANCE = 1e-4  # of a row's residual, beside its solution


class Ials(harness.Ranker):
    """Implicit alternating least squares (Hu, Koren and Volinsky 2008): s(j) = p . q_j.

    It minimises, over all pairs of a user and an item,

        sum of c_ui (x_ui - p_u . q_i)^2 + l2 (|P|^2 + |Q|^2)

    x is binary. c is 1 for an unseen pair, and for a seen one 1 + alpha, or
    1 + alpha log(1 + 1 / eps). A query's p is solved from its items, so new users are served too.

    An epoch moves each vector by a few conjugate-gradient steps (Takacs et al. 2011). The published
    recipe solves it exactly, with the paper's alpha; the paper gives no l2.
    """

    name = "ials"

    class Params(harness.Recipes):
        dim: int = param(128, "factors", ge=1, le=10_000)
        alpha: float = param(20.0, "the confidence in a seen pair", ge=0)
        scaling: Literal["linear", "log"] = param("linear", "of the confidence")
        eps: float = param(1.0, "of the log scaling", gt=0)
        l2: float = param(30.0, "the penalty, against the sum of errors", gt=0)
        steps: int | None = param(3, "of conjugate gradients; null solves exactly", ge=1)
        epochs: int = param(15, "the most sweeps over users and items", ge=1)
        patience: int | None = param(None, "stop after so many with no gain on validation", ge=1)

        published = {"dim": 100, "alpha": 40, "steps": None, "epochs": 10}
        search_space = {
            "dim": [32, 64, 128, 256],
            "alpha": {"log": [0.5, 100]},
            "l2": {"log": [0.1, 300]},
        }

    @property
    def extra(self) -> float:
        """c - 1, for a seen pair."""
        p = self.params
        return float(p.alpha * (math.log1p(1 / p.eps) if p.scaling == "log" else 1))

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, by_user = self.params, matrices.binary(train.by_user, train.n_items)
        by_item, users = by_user.T.tocsr(), np.zeros((train.n_users, p.dim), np.float32)
        self.set_items(run.rng.random((train.n_items, p.dim), np.float32) / math.sqrt(p.dim))

        def epoch() -> float:
            nonlocal users
            users, _ = self.solve(by_user, self.whitened, self.basis, users, p.steps)
            items, loss = self.solve(by_item, *whiten(users, p.l2), self.item_vectors, p.steps)
            self.set_items(items)
            return float((loss + p.l2 * float(np.vdot(users, users))) / by_user.nnz)

        run.train(self, epoch, p.epochs, p.patience)

    def set_items(self, vectors: np.ndarray) -> None:
        self.item_vectors = vectors
        self.whitened, self.basis = whiten(vectors, self.params.l2)

    def solve(
        self,
        seen: sparse.csr_array,
        whitened: np.ndarray,
        basis: np.ndarray,
        start: np.ndarray,
        steps: int | None,
    ) -> tuple[np.ndarray, float]:
        """The vectors of the rows of `seen`, and their part of the loss."""
        rows = start @ np.linalg.inv(basis.astype(float)).T.astype(np.float32)
        loss = _descend(
            products.parts(seen), whitened, rows, np.float32(self.extra), steps or EXACT
        )
        return rows @ basis.T, loss

    def score(self, queries: harness.Queries) -> np.ndarray:
        rows = np.zeros((len(queries), self.params.dim), np.float32)
        seen = products.parts(matrices.known(queries))
        _descend(seen, self.whitened, rows, np.float32(self.extra), EXACT)
        return np.asarray(rows @ self.whitened.T)


def whiten(vectors: np.ndarray, l2: float) -> tuple[np.ndarray, np.ndarray]:
    """Z = Q B, and the basis B in which Q'Q + l2 I is the identity.

    There the unseen pairs and the penalty cost a row nothing to compute, and it needs fewer steps.
    """
    spectrum, axes = np.linalg.eigh((vectors.T @ vectors).astype(float))
    floor = 1e-6 * spectrum[-1]  # below which single precision leaves only noise
    basis = (axes / np.sqrt(np.maximum(spectrum + l2, floor))).astype(np.float32)
    return vectors @ basis, basis


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _descend(
    seen: products.Parts, z: np.ndarray, rows: np.ndarray, extra: np.float32, steps: int
) -> float:
    """Conjugate gradients on (I + extra Z'Z) y = (1 + extra) Z'1, over each row's own Z."""
    (offsets, columns, _), dim, loss = seen, z.shape[1], 0.0
    residual, direction, image = np.empty((3, dim), np.float32)
    for row in range(len(rows)):
        y, own = rows[row], columns[offsets[row] : offsets[row + 1]]
        for k in range(dim):
            residual[k] = -y[k]
        loss += float(_dot(y, y))
        for column in own:
            s = _dot(z[column], y)
            _add(residual, np.float32(1) + extra - extra * s, z[column])
            loss += float((1 + extra) * (1 - s) ** 2 - s**2)
        size, carry = _dot(residual, residual), np.float32(0)
        direction[:] = 0
        for _ in range(steps):
            if size <= TOLERANCE**2 * _dot(y, y) + 1e-30:
                break
            for k in range(dim):
                image[k] = direction[k] = residual[k] + carry * direction[k]
            for column in own:
                _add(image, extra * _dot(z[column], direction), z[column])
            step = size / _dot(direction, image)
            _add(y, step, direction)
            _add(residual, -step, image)
            loss -= float(step * size)
            before, size = size, _dot(residual, residual)
            carry = size / before
    return loss


@njit(cache=True, inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@njit(cache=True, inline="always")
def _add(onto: np.ndarray, weight: np.float32, vector: np.ndarray) -> None:
    for k in range(len(onto)):
        onto[k] += weight * vector[k]
