"""A tiny input, and the pieces from which tests write a ranking model's equations."""

import numpy as np
from support import interactions, plugin

import harness

N_ITEMS, DIM = 9, 3
TRAINING = [
    (0, [0, 1, 2]), (0, [1, 3]), (0, [4, 5, 1, 6]), (1, [2, 3]), (1, [7, 8, 0]),
    (2, [1, 2]), (2, [5, 6, 7]), (3, [8, 1, 2, 3]),
]  # fmt: skip
TRAIN = interactions(
    [(user, item, day) for day, (user, items) in enumerate(TRAINING) for item in items]
)
SESSIONS = [set(items) for _, items in TRAINING]
# user, earlier sessions, context
CASES = [
    (0, [[0, 1, 2], [1, 3], [4, 0, 6]], [5, 1, 7]),
    (1, [[2, 3]], [8]),
    (2, [], [6, 4]),
    (3, [[7], [7, 2]], []),
    (1, [], []),
]
QUERIES = harness.Queries.from_lists(*zip(*CASES, strict=True), N_ITEMS)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def relu(x):
    return np.maximum(x, 0)


def attend(vectors, logit, size=DIM):
    weights = np.exp([logit(vector) for vector in vectors])
    return sum(
        (w * v for w, v in zip(weights / weights.sum(), vectors, strict=True)), np.zeros(size)
    )


def pooled(how, vectors):
    return how(vectors, axis=0) if len(vectors) else np.zeros(vectors.shape[1])


def long_term(sessions, limit=50):
    """G: distinct items, by their latest occurrence."""
    newest_first = [item for session in sessions for item in session][::-1]
    return list(dict.fromkeys(newest_first))[:limit][::-1]


class Weights(dict):
    def table(self, name):
        return self[f"{name}.weight"]

    def layer(self, name, x):
        return self[f"{name}.weight"] @ x + self.get(f"{name}.bias", 0)

    @property
    def bias(self):
        return self["bias.weight"][:, 0] if "bias.weight" in self else 0


def fitted(name, train=TRAIN, task="session-completion", **params):
    model = plugin("model", name)(**params)
    model.fit(train, harness.Run(task))
    return model


def with_random_weights(name, **params):
    model, rng = fitted(name, dim=DIM, epochs=1, **params), np.random.default_rng(0)
    state = {
        key: rng.normal(0, 0.7, array.shape).astype(np.float32)
        if array.dtype.kind == "f"
        else array
        for key, array in model.state().items()
    }
    model.restore(state)
    return model, Weights({key: array.astype(float) for key, array in state.items()})


def assert_scores(model, equation):
    expected = [equation(*case) for case in CASES]
    np.testing.assert_allclose(model.score(QUERIES), expected, rtol=1e-4, atol=1e-5)
