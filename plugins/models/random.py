import numpy as np

import harness


class Random(harness.Ranker, harness.RatingModel):
    """Uniform random scores, or ratings drawn uniformly from the scale: what chance gives."""

    name = "random"

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.seed = int(run.rng.integers(2**62))
        self.low, self.high = train.rating_scale if train.has_ratings else (0.0, 1.0)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        uniform = harness.random_keys(self.seed, users, items) / 2.0**64
        return np.asarray(self.low + (self.high - self.low) * uniform)

    def score(self, queries: harness.Queries) -> np.ndarray:
        scores = np.empty((len(queries), queries.n_items), np.float32)
        for row, user in enumerate(queries.users):
            # Seeded by the query itself, so that the others in its batch make no difference.
            key = [self.seed, user, queries.history.lengths[row], *queries.context[row]]
            np.random.default_rng(key).random(dtype=np.float32, out=scores[row])
        return scores
