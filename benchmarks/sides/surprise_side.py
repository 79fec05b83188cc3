"""Surprise's rating models."""

import pandas as pd
import surprise
from clock import quickest
from common import data, held, rmse, serve, task, training

table = pd.DataFrame({"user": data.users, "item": data.items, "rating": data.ratings})
reader = surprise.Reader(rating_scale=(data.ratings.min(), data.ratings.max()))
train = surprise.Dataset.load_from_df(table[training], reader).build_full_trainset()
asked = list(table[held].itertuples(index=False, name=None))


def trained():
    return getattr(surprise, task.model)(**task.settings).fit(train)


def predicted(model):
    return [each.est for each in model.test(asked)]


def fit():
    seconds, model = quickest(trained)
    return {"seconds": seconds, "accuracy": rmse(predicted(model))}


def fit_and_predict():
    seconds, predictions = quickest(lambda: predicted(trained()))
    return {"seconds": seconds, "accuracy": rmse(predictions)}


serve(fit=fit, fit_and_predict=fit_and_predict)
