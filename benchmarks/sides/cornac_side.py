"""Cornac's rating models and BPR."""

from collections import OrderedDict

import cornac
import numpy as np
from clock import quickest
from common import data, held, n_items, n_users, ndcg_of_factors, rmse, serve, task, training

triples = zip(data.users[training], data.items[training], data.ratings[training], strict=True)
user_index, item_index = (
    OrderedDict(zip(range(n), range(n), strict=True)) for n in (n_users, n_items)
)
train = cornac.data.Dataset.build(
    list(triples), global_uid_map=user_index, global_iid_map=item_index
)


def trained():
    return getattr(cornac.models, task.model)(verbose=False, **task.settings).fit(train)


def predicted(model):
    return list(map(model.rate, data.users[held], data.items[held]))


def fit():
    seconds, model = quickest(trained)
    if task.model == "BPR":
        users = np.column_stack([model.u_factors, np.ones(len(model.u_factors))])
        accuracy = ndcg_of_factors(users, np.column_stack([model.i_factors, model.i_biases]))
    else:
        accuracy = rmse(predicted(model))
    return {"seconds": seconds, "accuracy": accuracy}


def fit_and_predict():
    seconds, predictions = quickest(lambda: predicted(trained()))
    return {"seconds": seconds, "accuracy": rmse(predictions)}


serve(fit=fit, fit_and_predict=fit_and_predict)
