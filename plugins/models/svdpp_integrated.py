import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import matrices, neighbours
from harness_plugins.common.factors import FactorParams, Factors, baseline
from harness_plugins.common.sgd import Sgd, neighbour_terms

SHRINK = 100
BLOCK = 256  # items whose neighbours are sought at once


class IntegratedSvdPlusPlus(Factors):
    """Koren's (2008) integrated model: SVD++ plus a learned neighbourhood (Yakhchi, eq. 4.10).

    With R the user's items among the k nearest to i, by shrunk Pearson correlation, it adds

        |R|^-1/2 sum over j in R of ((r_uj - b_uj) w_ij + c_ij)

    where b_uj is a fixed baseline. Every rating is also implicit feedback, so Koren's two sets are
    one. The thesis omits b_u, and prints y_i for y_j and r_ui for r_uj; the last would leak the
    target. An item is not its own neighbour.
    """

    name = "svdpp-integrated"

    class Params(FactorParams):
        k: int = param(300, "neighbours of an item", ge=1)
        neighbour_lr: float = param(0.001, "the rate of w and c", gt=0)
        lr_decay: float = param(1.0, "the rates' factor after each epoch", gt=0, le=1)
        l2_bias: float = param(0.08, "the penalty on b_u and b_i", ge=0)

        published = {
            "lr": 0.007,
            "lr_decay": 0.9,
            "l2": 0.015,
            "l2_bias": 0.005,
            "epochs": 30,
            "patience": None,
        }

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, ratings = self.params, self.start(train, run.rng)
        mean, user_bias, item_bias = baseline(train)
        expected = mean + user_bias[train.users] + item_bias[train.items]
        self.residuals = matrices.by_user(train, train.ratings - expected)
        self.neighbours = nearest_items(ratings, min(p.k, train.n_items))
        self.w, self.c = np.zeros(self.neighbours.shape), np.zeros(self.neighbours.shape)
        sgd = Sgd(self, ratings, run.rng, implicit=True)
        sgd.residuals, sgd.neighbours = self.residuals.data, self.neighbours
        sgd.w, sgd.c = self.w, self.c

        def epoch() -> float:
            pace = p.lr_decay ** len(run.epochs)
            return sgd.epoch(pace * p.lr, p.l2, p.l2_bias, pace * p.neighbour_lr)

        run.train(self, epoch, p.epochs, p.patience)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        residuals = self.residuals.indptr, self.residuals.indices, self.residuals.data
        terms = neighbour_terms(residuals, (self.neighbours, self.w, self.c), users, items)
        return np.asarray(super().predict(users, items) + terms)


def nearest_items(ratings: sparse.csr_array, k: int) -> np.ndarray:
    """Items x k: those with the highest positive correlation, padded with -1."""
    by_item, rated = ratings.T.tocsr(), matrices.rows_of(ratings).matrix(ratings.shape[1])
    raters, nearest = rated.T.tocsr(), np.full((ratings.shape[1], k), -1)
    for start in range(0, len(nearest), BLOCK):
        pairs = matrices.rows_of(raters[start : start + BLOCK] @ rated)
        items, others = start + pairs.rows, pairs.values
        alike = neighbours.overlap(by_item, items, others, neighbours.PEARSON, SHRINK)
        order = np.lexsort((-alike, items))
        best = pairs.holding(others[order]).keep(((alike > 0) & (items != others))[order])
        best = best.keep(best.places < k)
        nearest[start + best.rows, best.places] = best.values
    return nearest
