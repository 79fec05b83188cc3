"""The task of predicting held-out ratings."""

import numpy as np

from harness.data.interactions import Interactions
from harness.data.ratings import RatingEvalSet, mean_by
from harness.protocol.rules import Rules


def rating_eval_set(
    data: Interactions, is_held: np.ndarray, train: Interactions, rules: Rules
) -> RatingEvalSet:
    users, items, ratings = data.users[is_held], data.items[is_held], data.ratings[is_held]
    fallback = mean_by(train.users, train.ratings, train.n_users)[users]
    item_means = mean_by(train.items, train.ratings, train.n_items)[items]
    fallback = np.where(np.isnan(fallback), item_means, fallback)
    return RatingEvalSet(
        users=users,
        items=items,
        times=data.times[is_held],
        ratings=ratings,
        liked=ratings >= train.least_like(rules.relevant),
        fallback=np.nan_to_num(fallback, nan=train.ratings.mean()),
        history_lengths=train.by_user.lengths[users],
        scale=train.rating_scale,
    )
