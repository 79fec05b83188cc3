"""No cell affects another, and no damaged file is believed."""

import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import lists, run, split_with, suite, value

import harness
from harness.base import archive
from harness.data import lazy
from harness.protocol.index import index_tables


class Vandal(harness.Ranker):
    def fit(self, train, run):
        import torch

        torch.from_numpy(train.items).zero_()

    def score(self, queries):
        return np.zeros((len(queries), queries.n_items))


class Unseeded(harness.Ranker):
    """Draws from each global generator."""

    def fit(self, train, run):
        import random

        import torch

        self.scores = np.random.rand(train.n_items) + torch.rand(train.n_items).numpy()
        self.scores[random.randrange(train.n_items)] = 9

    def score(self, queries):
        return np.tile(self.scores, (len(queries), 1))


class Blank(harness.RatingModel):
    def fit(self, train, run):
        pass

    def predict(self, users, items):
        return np.full(len(users), np.nan)


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_a_model_that_writes_to_its_data_fails_and_harms_no_other_row():
    sound = run(suite(models=["top", "cooccurrence"]), no_cache=True).results
    outcome = run(suite(models=["top", Vandal, "cooccurrence"]))
    assert "wrote to its training data" in next(iter(outcome.failures.values())).message
    assert outcome.results.equals(sound)
    assert len(list(Path("cache/cells").iterdir())) == 2


def test_global_generators_follow_the_seed():
    one, other = (run(suite(models=[Unseeded], seeds=[0, 1], metrics=["auc"])) for _ in "ab")
    assert not other.timings["cached"].any()
    assert one.results.equals(other.results)
    assert one.results["value"].nunique() == 2


def test_nan_from_a_rating_model_fails_a_ranking_and_is_warned_of_in_a_rating_table():
    rated = {"with": {"users": 120, "items": 60, "ratings": True}, "split": "random"}
    outcome = run(suite(rated, task="top-n", models=[Blank]))
    assert "NaN" in next(iter(outcome.failures.values())).message
    outcome = run(suite(rated, task="rating", models=[Blank], metrics=["fallback"]))
    assert value(outcome, "Blank", "fallback") == 1
    assert "most predictions fell back to a mean: Blank (100%)" in repr(outcome)


def test_a_changed_byte_is_noticed_or_changes_nothing():
    path, arrays = Path("a.npz"), {"ranks": np.arange(5.0), "top": np.eye(2, dtype=np.int32)}
    archive.save(path, arrays, {"seed": 1})
    whole, noticed = path.read_bytes(), 0
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        if (found := archive.load_cached(path)) is None:
            noticed += 1
        else:
            np.testing.assert_equal(found, (arrays, {"seed": 1}))
    assert noticed > len(whole) / 2


def test_only_a_model_that_can_use_the_device_has_it_in_its_key(monkeypatch):
    monkeypatch.setattr("harness.nn.device.has_cuda", lambda: True)
    written = suite(models=["top", {"use": "fpmc", "with": {"epochs": 1}}])
    run(written)
    [(cell, why)] = harness.dry_run(written, device="cuda").to_train.items()
    assert (cell.model, why) == ("fpmc", "changed: the device (cpu to cuda)")


def one_heavy_user(n_events):
    rng = np.random.default_rng(0)
    events = pd.DataFrame({"user": 0, "item": rng.integers(500, size=n_events)})
    events["time"] = events["session"] = np.arange(n_events) // 2
    return index_tables(harness.Tables(events))


def test_histories_that_are_made_when_needed_are_those_that_would_be_held(monkeypatch):
    def asked():
        test = split_with(
            one_heavy_user(300), "random", "next-basket", "history", unit="session"
        ).test
        queries = test.take(np.arange(len(test))[::-1]).queries
        return [lists(each) for each in (test.excluded, queries.sequence, queries.context)], test

    held, _ = asked()
    for name, size in {"MOST_HELD": 0, "TIMES_THE_EVENTS": 0, "BATCH": 500}.items():
        monkeypatch.setattr(lazy, name, size)
    made, test = asked()
    assert isinstance(test.queries.history, lazy.LazyRagged)
    assert made == held


def test_memory_is_not_the_square_of_one_users_sessions():
    data = one_heavy_user(40_000)
    tracemalloc.start()
    test = split_with(data, "random", "next-basket", "none", unit="session").test
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < test.queries.history.lengths.sum() * 8 / 4


def test_memory_is_what_a_model_took_at_its_peak():
    class Hungry(Unseeded):
        def fit(self, train, run):
            self.scores = np.ones(25_000_000)[: train.n_items]
            time.sleep(0.5)
            self.scores = self.scores.copy()

    outcome = run(suite(models=[Hungry], metrics=["memory"]))
    assert 190 < value(outcome, "Hungry", "memory") < 300
