"""harness."""

from functools import partial
from pathlib import Path

import numpy as np
from clock import neural_epoch, quickest
from common import (
    data,
    fit_and_rank,
    given_factors,
    held,
    n_items,
    n_users,
    ndcg,
    rmse,
    serve,
    task,
)

import harness
from harness.api.workspace import workspace
from harness.engine.cell import validate
from harness.engine.rank import rank_each
from harness.plugin import registry
from harness.plugin.metric import Measure
from harness.plugin.run import alone
from harness.protocol.rules import Rules
from harness.protocol.splitting import split_by_parts

events = harness.Interactions(
    users=data.users,
    items=data.items,
    times=np.arange(len(data.users)),
    session_offsets=np.arange(len(data.users) + 1),
    user_ids=np.arange(n_users).astype(str),
    item_ids=np.arange(n_items).astype(str),
    dated=False,
    has_sessions=False,
    side={"event_rating": data.ratings},
)
plugin = registry.current().load("model", task.model)
NDCG = Measure("ndcg", 10)


def next_item(exclude):
    return split_by_parts(events, data.part, Rules("next-item", exclude))


def trained(train, run=None, **settings):
    model = plugin(**task.settings | settings)
    rates = task.work == "fit_and_predict"
    model.fit(train, run or harness.Run("rating" if rates else "next-item"))
    return model


def curve():
    split_data = next_item("none")
    run = harness.Run("next-item", validator=partial(validate, split_data.validation, NDCG))
    trained(split_data.train, run, epochs=min(task.epochs, plugin().params.epochs))
    return {"curve": [each.validation for each in run.epochs]}


def epoch():
    train = next_item("none").train
    return {"seconds": neural_epoch(lambda: trained(train, epochs=1))}


def fit():
    train = events.keep(data.part == 0)
    seconds, model = quickest(lambda: trained(train))
    if isinstance(model, harness.RatingModel):
        return {"seconds": seconds, "accuracy": rmse(predicted(model, train))}
    [accuracy] = validate(next_item("history").validation, NDCG, alone(model.score))
    return {"seconds": seconds, "accuracy": accuracy}


def predicted(model, train):
    estimates = model.predict(data.users[held], data.items[held])
    return np.nan_to_num(estimates, nan=train.ratings.mean())


def fit_and_predict():
    train = events.keep(data.part == 0)
    seconds, predictions = quickest(lambda: predicted(trained(train), train))
    return {"seconds": seconds, "accuracy": rmse(predictions)}


def lists():
    split_data = next_item("history")
    model = trained(split_data.train, dim=64, epochs=1)
    model.user_vectors, model.item_vectors = given_factors()
    seconds, [ranking] = quickest(lambda: rank_each(alone(model.score), split_data.validation, 10))
    return {"seconds": seconds, "accuracy": ndcg(ranking.top)}


def fit_and_list():
    split_data = next_item("history")
    return fit_and_rank(
        lambda: trained(split_data.train),
        lambda model: rank_each(alone(model.score), split_data.validation, 10)[0].top,
    )


def rank():
    split_data = next_item("none")
    scorers = alone(trained(split_data.train, epochs=1).score)
    seconds, [accuracy] = quickest(lambda: validate(split_data.validation, NDCG, scorers))
    return {"seconds": seconds, "accuracy": accuracy}


def load():
    file = Path(task.file)
    columns = {"user": "user_id:token", "item": "item_id:token", "time": "timestamp:float"}
    given = {"path": file.with_name(f"{file.parent.name}.inter"), **columns}
    suite = {
        "datasets": {"d": {"use": "table", "with": given, "split": "last-item"}},
        "experiments": {
            "e": {"datasets": ["d"], "task": "next-item", "models": ["top"], "metrics": ["mrr"]}
        },
    }

    def read_and_split():
        with workspace(suite, no_cache=True) as work:
            return work.builder.datasets(*work.plan.only([]))

    return {"seconds": quickest(read_and_split)[0]}


serve(
    curve=curve,
    epoch=epoch,
    fit=fit,
    fit_and_predict=fit_and_predict,
    fit_and_rank=fit_and_list,
    lists=lists,
    rank=rank,
    load=load,
)
