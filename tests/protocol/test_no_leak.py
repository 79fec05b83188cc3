"""Every task, split and exclusion that the registry knows: each is sound, or is refused."""

from dataclasses import fields
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args, get_origin

import numpy as np
import pandas as pd
import pytest
from support import choice, events_of, lists, plugin

import harness
from harness.engine.cell import evaluate
from harness.plugin import registry
from harness.plugin.run import alone
from harness.protocol.prepare import Source, prepare
from harness.protocol.rules import Exclude, Protocol, Rules
from harness.protocol.splitting import make_split
from harness.protocol.tasks import TASKS

USERS, ITEMS, DAYS, A_DAY = 150, 150, 8, 4
REQUIRED = {
    "time": {"at": "2024-01-07", "validation_days": 2},
    "held-out-users": {"users": 0.5},  # the default leaves too few queries for a standard error
    "held-out-domain": {"domain": "0"},
    "dsw-n-fci": {"degree": 0.2, "users": 100},
}
RANKERS = "top", "personal-top", "cooccurrence", "sequential-rules", "item-knn", "session-knn"
RATERS = "user-mean", "item-mean", "item-knn"


def variants(split):
    """Its required parameters, with each value of each that is a choice of words."""
    options = {
        name: get_args(field.annotation)
        for name, field in plugin("split", split).Params.model_fields.items()
        if get_origin(field.annotation) is Literal
    }
    for values in product(*options.values()):
        params = REQUIRED.get(split, {}) | dict(zip(options, values, strict=True))
        yield pytest.param(split, params, id="-".join([split, *values]))


SPLITS = [each for name in registry.current().names("split") for each in variants(name)]
CUTS = [each for each in SPLITS if plugin("split", each.values[0]).cut]


def noise(seed, items=ITEMS):
    """Items and ratings that are drawn without regard to anything."""
    rng = np.random.default_rng(seed)
    log = pd.DataFrame(
        product(range(USERS), range(DAYS), range(A_DAY)), columns=["user", "day", "hour"]
    )
    # Some sessions run past midnight, and so over a cut. Some events share a moment.
    hours = 24 * log["day"] + rng.integers(22, size=USERS)[log["user"]] + 2 + log["hour"] // 2 * 2
    return log.assign(
        item=rng.integers(items, size=len(log)),
        rating=rng.integers(1, 6, size=len(log)),
        time=pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, unit="h"),
        session=log["user"] * DAYS + log["day"],
    )


def loaded(log, cut, sessions):
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.parquet") for name in ("train", "valid", "test", "items")]
        part = np.searchsorted(pd.to_datetime(["2024-01-05", "2024-01-07"]), log["time"], "right")
        for number, path in enumerate(paths[:3]):
            log.loc[part == number, ["user", "item", "time", "rating", "session"]].to_parquet(path)
        pd.DataFrame({"item": range(ITEMS), "domain": np.arange(ITEMS) % 2}).to_parquet(paths[3])
        columns = {
            "rating": "rating",
            "domain": "domain",
            "session": "session" if sessions else None,
        }
        dataset = choice("dataset", "table", path=paths[:3], items=paths[3], **columns)
        return prepare(Source(dataset, (), cut=cut), paths)[0]


@cache
def nothing_to_learn(seed, cut, sessions):
    return loaded(noise(seed).drop_duplicates(["user", "item", "time"]), cut, sessions)


def splits_of(data, split, params, task):
    """One for each exclusion and way to choose targets, or none if it is refused."""
    excludes = [each for each in get_args(Exclude) if each != "liked" or task == "top-n"]
    rules = [Rules(task, each) for each in (excludes if TASKS[task].ask else ["none"])]
    if task == "next-item":
        rules += [Rules(task, "none", targets=each) for each in ("every", "random")]
    for each in rules:
        try:
            yield make_split(data, Protocol(choice("split", split, **params), 0, each))
        except harness.InputError:
            return


def edge_over_chance(name, split_data, task):
    """In standard errors."""
    model, test = plugin("model", name)(), split_data.test
    model.fit(model.view(split_data.final_train), harness.Run(task))
    [answers] = evaluate(test, alone(model.scorer(task)), 0)
    if task == "rating":
        gains = (test.ratings - 3) ** 2 - (test.ratings - answers.values) ** 2
    else:
        # An item that is known to be in the session cannot be its target: a fair, tiny edge.
        gains = plugin("metric", "auc")().per_query(answers, None) - 0.5 - A_DAY / ITEMS / 2
        gains = gains[~np.isnan(gains)]
    return gains.mean() / max(gains.std(), 0.1) * np.sqrt(len(gains))


@pytest.mark.parametrize("sessions", [True, False])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("split", "params"), SPLITS)
def test_no_counting_model_beats_chance_on_noise(split, params, task, sessions):
    data = nothing_to_learn(len(split) % 3, plugin("split", split).cut, sessions)
    served = list(splits_of(data, split, params, task))
    for number, each in enumerate(served):  # the exclusions share their training data
        for name in RATERS if task == "rating" else RANKERS[: 3 if number else None]:
            assert edge_over_chance(name, each, task) < 4, name
    if split in ("time", "given") and (sessions or TASKS[task].unit == "event"):
        assert served


def test_that_test_sees_a_basket_that_is_half_known(monkeypatch):
    monkeypatch.setattr("harness.protocol.leaks.later_pieces", lambda data, parts: parts < 0)
    log = noise(0)
    log["item"] = log.groupby("session")["item"].transform("first") // 5 * 5 + log["hour"]
    data = loaded(log, None, True)
    leaky = next(splits_of(data, "last-item", {}, "next-basket"))
    sound = next(splits_of(data, "last-session", {}, "next-basket"))
    assert edge_over_chance("cooccurrence", leaky, "next-basket") > 4
    assert edge_over_chance("cooccurrence", sound, "next-basket") < 4


def plain(value):
    if callable(value):
        return plain(value())
    if isinstance(value, harness.Ragged):
        return lists(value)
    if isinstance(value, harness.Interactions):
        sides = {name: plain(array) for name, array in value.side.items()}
        return events_of(value), plain(value.session_offsets), sides
    if hasattr(value, "__dataclass_fields__"):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    return value.tolist() if isinstance(value, np.ndarray) else value


@cache
def two_futures(seed, cut, sessions):
    """One past, in which items often repeat. The second future has other events and sessions."""
    log, other = (
        noise(seed + n, items=20).drop_duplicates(["user", "item", "time"]) for n in (0, 9)
    )
    other = other.sample(frac=0.7, random_state=seed)
    other["session"] = np.where(other["day"] % 2, other["session"], -1 - other["session"])
    past, futures = log.query("time < '2024-01-07'"), (log, other)
    logs = (pd.concat([past, each.query("time >= '2024-01-07'")]) for each in futures)
    return [loaded(each, cut, sessions) for each in logs]


@pytest.mark.parametrize("sessions", [True, False])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("split", "params"), CUTS)
def test_what_follows_a_cut_changes_neither_training_nor_validation(split, params, task, sessions):
    futures = two_futures(len(task) % 2, plugin("split", split).cut, sessions)
    ones, others = (list(splits_of(data, split, params, task)) for data in futures)
    assert ones or (TASKS[task].unit == "session" and not sessions)
    for one, other in zip(ones, others, strict=True):
        assert plain(one.train) == plain(other.train)
        assert plain(one.validation) == plain(other.validation)
        assert plain(one.test) != plain(other.test)
