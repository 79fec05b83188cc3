"""What every side of a comparison shares. It imports only NumPy, so it runs in each environment."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from clock import peak_gigabytes, quickest

LEARNING_SECONDS = 600
PATIENCE = 10  # RecBole's default

task = SimpleNamespace(**json.loads(sys.argv[1]))  # work, model, settings, epochs, file
# Events by user and then time. Each has a `part`: 0 training, 1 validation, 2 not to be looked at.
data = SimpleNamespace(**np.load(task.file))
n_users, n_items = int(data.users.max()) + 1, int(data.items.max()) + 1
training, held = data.part == 0, data.part == 1


def seen_matrix() -> Any:
    """The binary matrix of training events."""
    from scipy import sparse

    cells = data.users[training], data.items[training]
    seen = sparse.csr_matrix((np.ones(len(cells[0]), np.float32), cells), (n_users, n_items))
    seen.data[:] = 1
    return seen


def fit_and_rank(train: Callable[[], Any], rank: Callable[[Any], np.ndarray]) -> dict[str, float]:
    """Train, and list each user's best ten among the items that they do not have."""
    fitting, model = quickest(train)
    ranking, lists = quickest(lambda: rank(model))
    return {"seconds": fitting + ranking, "fitting": fitting, "accuracy": ndcg(lists)}


def ndcg(lists: np.ndarray) -> float:
    """NDCG@10, from each user's best items."""
    _, places = np.nonzero(lists[:, :10] == data.items[held, None])
    return float((1 / np.log2(places + 2)).sum() / n_users)


def ndcg_of_factors(users: np.ndarray, items: np.ndarray) -> float:
    """With each user's training items excluded."""
    lists = []
    for first in range(0, n_users, 1000):
        scores = users[first : first + 1000] @ items.T
        seen = training & (data.users >= first) & (data.users < first + 1000)
        scores[data.users[seen] - first, data.items[seen]] = -np.inf
        best = np.argpartition(-scores, 10)[:, :10]
        lists.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1))
    return ndcg(np.concatenate(lists))


def rmse(predictions: Iterable[float]) -> float:
    clipped = np.clip(list(predictions), data.ratings.min(), data.ratings.max())
    return float(np.sqrt(np.mean((clipped - data.ratings[held]) ** 2)))


def given_factors() -> tuple[np.ndarray, np.ndarray]:
    """The same model for every side to rank with: users are near the items that they have."""
    items = np.random.default_rng(0).standard_normal((n_items, 64), np.float32)
    users = np.zeros((n_users, 64), np.float32)
    np.add.at(users, data.users, items[data.items])
    return users, items


def learn(epoch: Callable[[], float], validate: Callable[[], float]) -> dict[str, Any]:
    """Validation NDCG after each epoch. `epoch` returns how much of one it had time for.

    The limit is on this process's own time, which other work on the machine does not use up.
    """
    curve, spent, share = [], 0.0, 1.0
    while len(curve) < task.epochs:
        started = time.process_time()
        share = epoch()
        spent += time.process_time() - started
        curve.append(validate())
        out_of_time = spent * (1 + 0.5 / len(curve)) > LEARNING_SECONDS  # to the nearest epoch
        if out_of_time or len(curve) - 1 - np.argmax(curve) >= PATIENCE:
            break
    return {"curve": curve, "share": share}


def serve(**works: Callable[[], dict[str, Any]]) -> None:
    result = works[task.work]()
    print("\n" + json.dumps(result | {"gigabytes": peak_gigabytes()}))
