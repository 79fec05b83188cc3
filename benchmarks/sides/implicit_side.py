"""implicit's BPR, ALS and neighbours, and its top lists."""

import numpy as np
from clock import quickest
from common import (
    fit_and_rank,
    given_factors,
    n_users,
    ndcg,
    ndcg_of_factors,
    seen_matrix,
    serve,
    task,
)
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender

MODELS = {
    "ALS": AlternatingLeastSquares,
    "BPR": BayesianPersonalizedRanking,
    "Cosine": CosineRecommender,
}
seen = seen_matrix()


def train():
    model = MODELS[task.model](**task.settings)
    model.fit(seen, show_progress=False)
    return model


def rank(model):
    rows = seen.astype(float) if task.model == "Cosine" else seen  # which takes only doubles
    return model.recommend(np.arange(n_users), rows, N=10)[0]


def fit():
    seconds, model = quickest(train)
    return {"seconds": seconds, "accuracy": ndcg_of_factors(model.user_factors, model.item_factors)}


def lists():
    model = BayesianPersonalizedRanking()
    model.user_factors, model.item_factors = given_factors()
    seconds, found = quickest(lambda: rank(model))
    return {"seconds": seconds, "accuracy": ndcg(found)}


serve(fit=fit, lists=lists, fit_and_rank=lambda: fit_and_rank(train, rank))
