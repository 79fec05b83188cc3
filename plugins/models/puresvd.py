import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices, spectral


class PureSvd(harness.Ranker):
    """PureSVD (Cremonesi et al. 2010): s = x V V'.

    V holds the top right singular vectors of the binary user-by-item matrix, which is not centred.
    The published recipe has the smaller of the paper's two sizes.
    """

    name = "puresvd"
    deterministic = True

    class Params(harness.Recipes):
        dim: int = param(64, "singular vectors", ge=1, le=10_000)
        rounds: int = param(7, "of the subspace iteration that finds them", ge=1)

        published = {"dim": 50}
        search_space = {"dim": [8, 16, 32, 64, 128, 256, 512]}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        x = matrices.binary(train.by_user, train.n_items)
        self.vectors = spectral.right_vectors(x, self.params.dim, self.params.rounds)

    def score(self, queries: harness.Queries) -> np.ndarray:
        return np.asarray(matrices.known(queries) @ self.vectors @ self.vectors.T)
