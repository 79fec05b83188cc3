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
from numba import njit
from scipy import sparse

import harness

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
        require_nonnegative(ratings)
        self.ratings, self.by_item = ratings, ratings.T.tocsr()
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
        self.of_rows = pulls(ratings, self.u, self.q)

    def step(self) -> float:
        """Update P and then Q, and return J."""
        pull, (wanted, given, _) = 2 * self.penalty * self.z, self.of_rows
        wanted = self._unblend(wanted) + pull * self.peer_sums
        given = self._unblend(given) + (2 * self.l2 + pull * self.c) * self.p
        self.p *= np.sqrt(wanted / np.maximum(given, TINY))
        self._blend()
        wanted, given, _ = pulls(self.by_item, self.q, self.u)
        self.q *= np.sqrt(wanted / np.maximum(given + 2 * self.l2 * self.q, TINY))
        self.of_rows = pulls(self.ratings, self.u, self.q)  # for J now, and for the next step
        return self.objective()

    def objective(self) -> float:
        apart = np.vdot(self.z * self.p, self.c * self.p - self.peer_sums)
        size = np.vdot(self.p, self.p) + np.vdot(self.q, self.q)
        return float(self.of_rows[2] / 2 + self.l2 * size + self.penalty * apart)

    def _others(self, x: np.ndarray) -> np.ndarray:
        if not self.members.nnz:
            return np.zeros((len(x), 1))
        return np.asarray(np.maximum(self.members @ (self.members.T @ x) - x, 0))

    def _blend(self) -> None:
        self.peer_sums = self._others(self.p)
        self.u = self.gamma * self.p + self.w * self.peer_sums

    def _unblend(self, x: np.ndarray) -> np.ndarray:
        """The transpose of the blend."""
        return np.asarray(self.gamma * x + self._others(self.w * x))


def require_nonnegative(ratings: sparse.csr_array) -> None:
    if ratings.data.min() < 0:
        raise harness.ModelError("a non-negative factorisation cannot fit negative ratings")


def pulls(
    ratings: sparse.csr_array, own: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """For each row, the sums over its ratings of r q and of rhat q; and the squared error."""
    columns = ratings.indices.astype(np.int32, copy=False).view(np.uint32)
    dim = own.shape[1]
    # Zeros fill up the last of the processor's vectors, which is quicker than stopping short.
    padded = (np.hstack([each, np.zeros((len(each), -dim % 4))]) for each in (own, others))
    wanted, given, error = _pulls(ratings.indptr.astype(np.int64), columns, ratings.data, *padded)
    return wanted[:, :dim], given[:, :dim], error


@njit(cache=True, fastmath={"reassoc", "contract"})
def _pulls(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    own: np.ndarray,
    others: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Four ratings at a time, since a loop over so few factors costs more to start than to run."""
    wanted, given, total = np.zeros_like(own), np.zeros_like(own), 0.0
    for row in range(len(own)):
        last = offsets[row + 1] - 1
        for at in range(offsets[row], last + 1, 4):
            # Past the end of the row its last rating is read again, and counts for nothing.
            second, third, fourth = min(at + 1, last), min(at + 2, last), min(at + 3, last)
            a, b, c, d = columns[at], columns[second], columns[third], columns[fourth]
            ra, rb, rc, rd = values[at], values[second], values[third], values[fourth]
            ea = eb = ec = ed = 0.0
            for k in range(own.shape[1]):
                p = own[row, k]
                ea, eb = ea + p * others[a, k], eb + p * others[b, k]
                ec, ed = ec + p * others[c, k], ed + p * others[d, k]
            rb, eb = (rb, eb) if second > at else (0.0, 0.0)
            rc, ec = (rc, ec) if third > second else (0.0, 0.0)
            rd, ed = (rd, ed) if fourth > third else (0.0, 0.0)
            total += (ra - ea) ** 2 + (rb - eb) ** 2 + (rc - ec) ** 2 + (rd - ed) ** 2
            for k in range(own.shape[1]):
                qa, qb, qc, qd = others[a, k], others[b, k], others[c, k], others[d, k]
                wanted[row, k] += ra * qa + rb * qb + rc * qc + rd * qd
                given[row, k] += ea * qa + eb * qb + ec * qc + ed * qd
    return wanted, given, total
