"""Cells that train alike train once, and give the numbers that they would have given alone."""

from pathlib import Path

import pytest
from support import run, suite, write

import harness
from harness.engine import trainings
from harness.plugin import checkpoint

HRM = {"use": "hrm", "with": {"dim": 8, "epochs": 2}}
HALVING = """
import numpy as np
import harness

class Halving(harness.Ranker):
    "Trains its child on half of the users."
    name = "halving"

    class Params(harness.Params):
        child: harness.Child

    def fit(self, train, run):
        self.part = run.fit_child(self.params.child, train.keep(train.users % 2 == 0))

    def score(self, queries):
        return self.part.score(queries)
"""


@pytest.fixture(autouse=True)
def every_training_is_kept(monkeypatch):
    monkeypatch.setattr(checkpoint, "WORTH_KEEPING", 0)


class Epochs:
    count = 0

    @harness.hookimpl
    def harness_epoch_done(self):
        self.count += 1


def epochs_and_results(given, **options):
    epochs = Epochs()
    results = run(given, trackers=[epochs], plugins=[Path("halving.py")], **options).results
    return epochs.count, results


@pytest.mark.parametrize(
    ("later", "epochs"),
    [
        ({"candidates": {"sample": 9, "validation": "all"}}, 0),
        ({"models": [{"use": "hybrid", "with": {"models": ["top", HRM]}}]}, 0),
        ({"candidates": {"sample": 9}}, 2),
        ({"seeds": [1], "models": [{"use": "hybrid", "with": {"models": ["top", HRM]}}]}, 2),
        ({"models": [{"use": "halving", "with": {"child": HRM}}]}, 2),
    ],
)
def test_only_what_trains_alike_is_shared(later, epochs):
    write("halving.py", HALVING)
    given = suite(**{"models": [HRM]} | later)
    assert epochs_and_results(suite(models=[HRM]))[0] == 2
    count, shared = epochs_and_results(given)
    assert count == epochs
    assert shared.equals(epochs_and_results(given, no_cache=True)[1])


def test_only_the_newest_trainings_are_kept(monkeypatch):
    run(suite(models=[HRM]))
    [first] = Path("cache").rglob("*.trained")
    monkeypatch.setattr(trainings, "MOST_BYTES", 1.5 * first.stat().st_size)
    run(suite(models=[HRM], seeds=[1]))
    [second] = Path("cache").rglob("*.trained")
    assert second != first
