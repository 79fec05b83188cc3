"""implicit's BPR, and its top lists."""

import numpy as np
from clock import quickest
from common import (
    data,
    given_factors,
    n_items,
    n_users,
    ndcg,
    ndcg_of_factors,
    serve,
    task,
    training,
)
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy import sparse

cells = data.users[training], data.items[training]
seen = sparse.csr_matrix((np.ones(len(cells[0]), np.float32), cells), (n_users, n_items))


def fit():
    def train():
        model = BayesianPersonalizedRanking(random_state=0, **task.settings)
        model.fit(seen, show_progress=False)
        return model

    seconds, model = quickest(train)
    return {"seconds": seconds, "accuracy": ndcg_of_factors(model.user_factors, model.item_factors)}


def lists():
    model = BayesianPersonalizedRanking()
    model.user_factors, model.item_factors = given_factors()
    seconds, (found, _) = quickest(lambda: model.recommend(np.arange(n_users), seen, N=10))
    return {"seconds": seconds, "accuracy": ndcg(found)}


serve(fit=fit, lists=lists)
