"""Non-negative factorisation of the observed ratings, with each row blended with its peers.

With c_u the number of other rows in u's group, N(X)_u the sum of their rows of X, z = 1 / c and
w = (1 - gamma) z:

    U = gamma P + w N(P)
    J = 1/2 sum (r - U_u . Q_i)^2 + l2 (|P|^2 + |Q|^2) + lambda sum_u z_u P_u . (c_u P_u - N(P)_u)

N is one grouped sum, so nothing is ever rows x rows. Each update minimises an upper bound of J,
which therefore never rises.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

import harness
from harness_plugins.common.matrices import pair_dots, rows_of

TINY = 1e-12


@dataclass(frozen=True)
class Peers:
    groups: np.ndarray  # for each row; -1 for one that has no peers
    gamma: np.ndarray  # each row's own weight
    penalty: float = 0.0  # lambda
    summed: bool = False  # w = 1 - gamma
    unweighted: bool = False  # z = 1 in the penalty


class Factorisation:
    def __init__(
        self, ratings: sparse.csr_array, peers: Peers, dim: int, l2: float, rng: np.random.Generator
    ) -> None:
        if ratings.data.min() < 0:
            raise harness.ModelError("a non-negative factorisation cannot fit negative ratings")
        self.ratings, self.cells = ratings, rows_of(ratings)
        self.l2, self.penalty = l2, peers.penalty
        grouped = np.flatnonzero(peers.groups >= 0)
        shape = len(peers.groups), peers.groups.max() + 2
        self.members = sparse.csr_array(
            (np.ones(len(grouped)), (grouped, peers.groups[grouped])), shape
        )
        self.c = np.maximum(self.members @ self.members.sum(axis=0) - 1, 0)[:, None]
        has_peers, inverse = self.c > 0, (self.c > 0) / np.maximum(self.c, 1)
        self.gamma = np.where(has_peers, peers.gamma[:, None], 1)
        self.w = (1 - self.gamma) * (has_peers if peers.summed else inverse)
        self.z = has_peers if peers.unweighted else inverse
        scale = np.sqrt(ratings.data.mean() / dim)  # so that predictions start near the mean
        self.p, self.q = (rng.uniform(0.5, 1.5, (n, dim)) * scale for n in ratings.shape)
        self._blend()

    def step(self) -> float:
        """Update P and then Q, and return J."""
        pull = 2 * self.penalty * self.z
        wanted = self._unblend(self.ratings @ self.q) + pull * self.peer_sums
        given = self._unblend(self._fitted() @ self.q) + (2 * self.l2 + pull * self.c) * self.p
        self.p *= np.sqrt(wanted / np.maximum(given, TINY))
        self._blend()
        given = self._fitted().T @ self.u + 2 * self.l2 * self.q
        self.q *= np.sqrt((self.ratings.T @ self.u) / np.maximum(given, TINY))
        return self.objective()

    def objective(self) -> float:
        errors = self.ratings.data - self._fitted().data
        apart = np.vdot(self.z * self.p, self.c * self.p - self.peer_sums)
        size = np.vdot(self.p, self.p) + np.vdot(self.q, self.q)
        return float(errors @ errors / 2 + self.l2 * size + self.penalty * apart)

    def _others(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(self.members @ (self.members.T @ x) - x, 0))

    def _blend(self) -> None:
        self.peer_sums = self._others(self.p)
        self.u = self.gamma * self.p + self.w * self.peer_sums

    def _unblend(self, x: np.ndarray) -> np.ndarray:
        """The transpose of the blend."""
        return np.asarray(self.gamma * x + self._others(self.w * x))

    def _fitted(self) -> sparse.csr_array:
        values = pair_dots(self.u, self.q, self.cells.rows, self.cells.values)
        return sparse.csr_array(
            (values, self.ratings.indices, self.ratings.indptr), self.ratings.shape
        )
