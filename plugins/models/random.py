import numpy as np

import harness


class Random(harness.Ranker):
    """Uniform random scores: what chance gives."""

    name = "random"

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.seed, self.n_items = int(run.rng.integers(2**62)), train.n_items

    def score(self, queries: harness.Queries) -> np.ndarray:
        scores = np.empty((len(queries), self.n_items), np.float32)
        for row, user in enumerate(queries.users):
            # Seeded by the query itself, so that the others in its batch make no difference.
            key = [self.seed, user, queries.history.lengths[row], *queries.context[row]]
            np.random.default_rng(key).random(dtype=np.float32, out=scores[row])
        return scores
