import numpy as np
from numba import njit

import harness
from harness import param


class Bpr(harness.Ranker):
    """Matrix factorisation with the BPR loss (Rendle et al. 2009): s(j) = p_u . q_j + o_j.

    It is trained by SGD on one triple (user, item, other item) at a time, always on the CPU. An
    epoch is `negatives` passes. Each takes the users in a random order, draws as many triples for a
    user as they have events, and passes over those whose other item is the user's too.

    The paper has no item bias o, and gives no settings: those of the published recipe are ours.
    The model reads neither the history nor the context of a query.
    """

    name = "bpr"

    class Params(harness.Recipes):
        dim: int = param(100, "factors", ge=1, le=10_000)
        negatives: int = param(20, "triples for each event in an epoch", ge=1, le=10**6)
        lr: float = param(0.02, "SGD's rate", gt=0)
        l2: float = param(0.001, "the penalty, for each triple", ge=0)
        item_bias: bool = param(False, "add a learned number to each item's score")
        epochs: int = param(50, "the most passes over the training data", ge=1)
        patience: int | None = param(4, "stop after so many with no gain; null runs them all", ge=1)

        published = {"negatives": 1, "lr": 0.05, "epochs": 200, "patience": 20}
        search_space = {"lr": {"log": [0.005, 0.2]}, "l2": {"log": [0.0002, 0.02]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p = self.params
        self.user_vectors, self.item_vectors = (
            0.01 * run.rng.standard_normal((rows, p.dim), np.float32)
            for rows in (train.n_users, train.n_items)
        )
        self.item_bias = np.zeros(train.n_items, np.float32)
        weights = self.user_vectors, self.item_vectors, self.item_bias
        rates = tuple(np.array([p.lr, p.l2, p.lr * p.item_bias], np.float32))

        def one_pass() -> float:
            events = train.by_user.offsets, train.items, run.rng.permutation(train.n_users)
            return _pass(events, weights, rates, int(run.rng.integers(2**63)))

        def epoch() -> float:
            return float(np.mean([one_pass() for _ in range(p.negatives)]))

        run.train(self, epoch, p.epochs, p.patience)

    def score(self, queries: harness.Queries) -> np.ndarray:
        scores: np.ndarray = self.user_vectors[queries.users] @ self.item_vectors.T
        return scores + self.item_bias if self.params.item_bias else scores


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "afn"})
def _pass(
    events: tuple[np.ndarray, ...],
    weights: tuple[np.ndarray, ...],
    rates: tuple[np.float32, ...],
    seed: int,
) -> float:
    """Returns the mean chance, by the model, of the wrong order."""
    (offsets, items, users), (p, q, bias), (lr, l2, bias_lr) = events, weights, rates
    dim, decay, bias_decay = p.shape[1], np.float32(1 - lr * l2), np.float32(1 - bias_lr * l2)
    owner, state, total, count = np.full(len(q), -1, np.int32), np.uint64(seed), 0.0, 0
    for user in users:
        first, size = np.uint64(offsets[user]), np.uint64(offsets[user + 1] - offsets[user])
        for at in range(offsets[user], offsets[user + 1]):
            owner[items[at]] = user
        for _ in range(int(size)):
            state, place = _draw(state, size)
            state, j = _draw(state, np.uint64(len(q)))
            if owner[j] == user:
                continue
            i = np.uint64(items[first + place])
            gap = bias[i] - bias[j]
            for k in range(dim):
                gap += p[user, k] * (q[i, k] - q[j, k])
            wrong = np.float32(1) / (np.float32(1) + np.exp(gap))
            total, count, step = total + wrong, count + 1, lr * wrong
            bias[i] = bias_decay * bias[i] + bias_lr * wrong
            bias[j] = bias_decay * bias[j] - bias_lr * wrong
            for k in range(dim):
                pu, qi, qj = p[user, k], q[i, k], q[j, k]
                p[user, k] = decay * pu + step * (qi - qj)
                q[i, k] = decay * qi + step * pu
                q[j, k] = decay * qj - step * pu
    return total / max(count, 1)


@njit(cache=True)
def _draw(state: np.uint64, below: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Knuth's linear congruential generator, whose high bits are sound. NumPy's costs a step."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, ((state >> np.uint64(32)) * below) >> np.uint64(32)
