import json
import re
import sys

import pandas as pd
import pytest
from support import plugin, run, suite, write

import harness
from harness.plugin import checkpoint, registry
from harness.suite.planner import make_plan

DIAL = """
    import os
    import numpy as np
    import harness
    from harness_plugins.models.cooccurrence import Cooccurrence

    calls = []

    class Dial(Cooccurrence):
        "The nearer x is to 0.7, the less noise."
        name = "dial"

        class Params(Cooccurrence.Params):
            x: float = 0.0
            search_space = {"x": {"uniform": [0, 1]}}

        def fit(self, train, run):
            if len(calls) == int(os.environ.get("STOP", -1)):
                raise KeyboardInterrupt
            super().fit(train, run)
            self.noise = np.random.default_rng(0).random(train.n_items)
            calls.append([self.params.x, run.seed, 0])

        def score(self, queries):
            calls[-1][2] += 1
            return super().score(queries) + 5 * abs(self.params.x - 0.7) * self.noise
"""


def tuned(trials=12, **options):
    models = [{"use": "dial", "tune": {"trials": trials}}]
    outcome = run(suite(models=models, seeds=[5, 6]), plugins=[write("dial.py", DIAL)], **options)
    cells = json.loads((outcome.out / "manifest.json").read_text())["experiments"]["main"]["cells"]
    return outcome, [cell["tuned"]["x"] for cell in cells]


def calls():
    return sys.modules["harness_file_dial"].calls


def test_a_search_finds_the_optimum_on_validation_alone_and_reports_it():
    outcome, chosen = tuned()
    assert chosen[0] == chosen[1] == pytest.approx(0.7, abs=0.1)
    assert f"dial tuned in 12 trials: x={chosen[0]}." in (outcome.out / "report.md").read_text()
    # A trial is scored once, on validation; only the final cells also take the test.
    assert [call[1:] for call in calls()] == [[5, 1]] * 12 + [[5, 2], [6, 2]]
    assert calls()[0][0] == 0  # the row's own setting is the first trial


def test_a_search_is_repeatable_and_goes_on_where_it_stopped(monkeypatch):
    whole, chosen = tuned(no_cache=True, jobs=2)
    monkeypatch.setenv("STOP", "6")
    with pytest.raises(KeyboardInterrupt):
        tuned()
    monkeypatch.delenv("STOP")
    resumed, again = tuned()
    assert len(calls()) == 6 + 2
    assert again == chosen
    assert resumed.results.equals(whole.results)


CLIMBER = """
    from harness_file_dial import Dial, calls

    class Climber(Dial):
        "Its noise falls with each epoch."
        name = "climber"

        def fit(self, train, run):
            if self.params.x > 0.95:
                raise ValueError("too far")
            super().fit(train, run)
            run.train(self, self.epoch, 10, 10, resume=[])

        def epoch(self):
            self.noise = self.noise * 0.9
            return 0.0
"""


def searched(prune, **options):
    models = [{"use": "climber", "tune": {"trials": 20, "prune": prune}}]
    plugins = [write("dial.py", DIAL), write("climber.py", CLIMBER)]
    outcome = run(suite(models=models), plugins=plugins, **options)
    return pd.read_csv(outcome.out / "trials.csv")


def test_losing_trials_are_pruned_and_every_trial_is_written_down(monkeypatch):
    pruned = searched(True, no_cache=True)
    monkeypatch.setattr(checkpoint, "WORTH_KEEPING", 0)
    whole = searched(False)
    assert pruned["trial"].tolist() == list(range(1, 21))
    assert json.loads(pruned["params"][0]) == {"x": 0}
    assert set(pruned["state"]) - {"failed"} == {"complete", "pruned"}
    assert set(whole.query("state != 'failed'")["epochs"]) == {10}
    failed = whole["params"].map(lambda text: json.loads(text)["x"] > 0.95)
    assert failed.any() and failed.equals(whole["state"] == "failed")
    assert pruned["epochs"].sum() < 0.6 * whole["epochs"].sum()
    assert pruned["validation"].max() > 0.98 * whole["validation"].max()
    # Now some trials find a finished training, and are pruned all the same.
    assert searched(True).equals(pruned)


def test_an_experiments_budget_goes_to_every_model_with_a_space_and_leaves_what_is_set():
    own = {"use": "bpr", "tune": {"trials": 2, "space": {"dim": [4, 8]}}}
    models = ["top", "ease", {"use": "das", "with": {"lr": 0.1}}, own]
    rows = make_plan(suite(models=models, tune={"trials": 7})).experiments["main"].rows
    assert [row.search and (row.search.trials, list(row.search.space)) for row in rows] == [
        None,
        (7, ["l2", "history_weight"]),
        (7, ["l2", "dropout"]),
        (2, ["dim"]),
    ]


def test_every_model_that_trains_has_a_valid_default_space():
    names = [
        n
        for n in registry.current().names("model")
        if "epochs" in plugin("model", n).Params.model_fields
    ]
    rows = make_plan(suite(models=names, task="top-n", tune={"trials": 1})).experiments["main"].rows
    assert len(rows) > 20
    assert all(row.search for row in rows)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"space": {"rl": {"log": [0.1, 1]}}}, "unknown key 'rl'"),
        ({"space": {"lr": {"log": [0, 1]}}}, "log starts above 0"),
        ({"space": {"lr": {"normal": [0.1, 1]}}}, "should be a list of values, or"),
        ({"space": {"dim": {"uniform": [4, 8]}}}, "'dim' should be a valid integer"),
        ({"space": {"dropout": {"uniform": [0, 2]}}}, "'dropout' should be less than 1"),
        ({"space": {"epochs": [1, 2]}}, "'epochs' is both set and tuned"),
    ],
)
def test_a_bad_space_is_refused(row, message):
    with pytest.raises(harness.InputError, match=re.escape(message)):
        make_plan(
            suite(models=[{"use": "das", "with": {"epochs": 1}, "tune": {"trials": 2} | row}])
        )


def test_tuning_is_refused_without_validation_or_without_a_space():
    split = {"use": "last-session", "with": {"validation": False}}
    with pytest.raises(harness.InputError, match="'tune' needs validation data"):
        make_plan(suite({"split": split}, models=["ease"], tune={"trials": 2}))
    with pytest.raises(harness.InputError, match="'top' has nothing to tune"):
        make_plan(suite(models=[{"use": "top", "tune": {"trials": 2}}]))
