"""irspack's neighbour, linear and factor models."""

import irspack
import numpy as np
from common import fit_and_rank, n_users, seen_matrix, serve, task
from irspack.utils.id_mapping import retrieve_recommend_from_score

seen = seen_matrix()


def train():
    return getattr(irspack, task.model)(seen, **task.settings).learn()


def rank(model):
    lists = np.zeros((n_users, 10), int)
    for first in range(0, n_users, 128):  # the block of its own evaluator
        scores = model.get_score_remove_seen_block(first, min(first + 128, n_users))
        for user, best in enumerate(retrieve_recommend_from_score(scores, [], 10, 1), first):
            lists[user, : len(best)] = [item for item, _ in best]
    return lists


serve(fit_and_rank=lambda: fit_and_rank(train, rank))
