from functools import partial

import harness
from harness_plugins.common.factors import FactorParams, Factors
from harness_plugins.common.sgd import Sgd


class SvdPlusPlus(Factors):
    """SVD++ (Koren 2008), by SGD.

    With N(u) the user's training items:

        rhat = mu + b_u + b_i + q_i . (p_u + |N(u)|^-1/2 sum over j in N(u) of y_j)

    What the thesis prints as SVD++ (eq. 4.10) is `svdpp-integrated`. The published recipe is the
    default of the library Surprise.
    """

    name = "svdpp"

    class Params(FactorParams):
        published = {
            "dim": 20,
            "lr": 0.007,
            "l2": 0.02,
            "epochs": 20,
            "patience": None,
            "init_std": 0.1,
        }

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p = self.params
        sgd = Sgd(self, self.start(train, run.rng), run.rng, implicit=True)
        run.train(self, partial(sgd.epoch, p.lr, p.l2, p.l2), p.epochs, p.patience)
