"""similaripy's neighbours. It scores only the items that some neighbour reaches."""

import numpy as np
import similaripy
from common import fit_and_rank, n_users, seen_matrix, serve, task

seen = seen_matrix()
QUIET = {"verbose": False, "num_threads": 1, "format_output": "csr"}


def train():
    """The two matrices whose product is the scores."""
    if task.model == "user-cosine":
        return similaripy.cosine(seen, **task.settings, **QUIET), seen
    weights = getattr(similaripy, task.model)(seen.T, **task.settings, **QUIET)
    return seen, weights.T if task.model == "cosine" else weights


def rank(factors):
    best = similaripy.dot_product(*factors, k=10, filter_cols=seen, **QUIET).tocoo()
    order = np.lexsort((-best.data, best.row))
    lists, users = np.full((n_users, 10), -1), best.row[order]
    lists[users, np.arange(len(users)) - np.searchsorted(users, users)] = best.col[order]
    return lists


serve(fit_and_rank=lambda: fit_and_rank(train, rank))
