"""`pin`, `check` against a baseline, and the pytest plugin."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, SUITE, cli, run, write

import harness

MINE = """
    from harness_plugins.models.top import Top

    class Mine(Top):
        name = "mine"

        def score(self, queries):
            return +super().score(queries)
"""


@pytest.fixture
def path():
    write("mine.py", MINE)
    return write(
        "suites/s.yaml",
        SUITE.replace("[top, cooccurrence]", "[mine, random]") + "seeds: [0, 1, 2]\n",
    )


def test_check_passes_after_pin_and_names_the_cell_of_a_broken_model(path):
    options = ["--plugin", "mine.py", "--jobs", 1]
    assert cli("pin", path, *options).returncode == 0
    assert cli("check", path, *options).returncode == 0
    write("mine.py", MINE.replace("+super", "-super"))
    done = cli("check", path, *options)
    assert done.returncode == 1
    unmet = [line for line in done.stdout.splitlines() if line.startswith("Not met")]
    assert len(unmet) == 2
    assert "suites/s.baseline.csv: main: mine on toy: auc is 0." in unmet[1]
    assert "within 0.0001 (-0." in unmet[1]


def test_tolerances_come_from_the_spread_over_seeds(path):
    results = run(path, plugins=["mine.py"], pin=True).results
    pins = pd.read_csv("suites/s.baseline.csv").set_index(["model", "metric"])
    values = results.query("model == 'random' and metric == 'auc'")["value"]
    assert pins.loc[("random", "auc"), ["value", "within"]].tolist() == pytest.approx(
        [values.mean(), 3 * values.std()], abs=1e-6
    )
    assert run(path, plugins=["mine.py"], check=True, set=["seeds=[3, 4, 5]"]).passed


@pytest.mark.parametrize(("seeds", "named"), [("[0]", [False, True]), ("[0, 1]", [False, False])])
def test_the_processor_is_a_possible_cause_only_for_one_seed_of_a_trained_model(seeds, named):
    path = write("s.yaml", SUITE.replace("cooccurrence", "bpr") + f"seeds: {seeds}")
    run(path, pin=True)
    assert not any("processor" in each.text for each in run(path, check=True).verdicts)
    pins = pd.read_csv("s.baseline.csv").query("metric == 'auc'")
    pins.assign(value=2).to_csv("s.baseline.csv", index=False)
    assert ["processor" in each.text for each in run(path, check=True).verdicts] == named


def test_changed_data_is_said_to_be_the_cause(path):
    run(path, plugins=["mine.py"], pin=True)
    outcome = run(path, plugins=["mine.py"], check=True, set=["datasets/toy/with/seed=1"])
    assert all(
        not v.met and v.text.endswith("the data has changed since") for v in outcome.verdicts
    )
    assert len(outcome.verdicts) == 4


def test_a_missing_dataset_fails_check_and_is_never_pinned():
    rows = [
        f"{u},{(u + d + n) % 5},2,{d + 10:04}"
        for u in range(9)
        for d in (101, 102, 103)
        for n in (0, 1)
    ]
    data = write(
        "data/tmall/user_log_format1.csv",
        "\n".join(["user_id,item_id,action_type,time_stamp,cat_id", *(f"{r},1" for r in rows)]),
    )
    path = write("s.yaml", SUITE)
    settings = [
        "--set",
        "datasets/toy={use: tmall, prepare: [sessions], split: {use: last-session}}",
        "--jobs",
        1,
    ]
    assert cli("pin", path, *settings).returncode == 0
    pinned = Path("s.baseline.csv").read_text()
    data.unlink()
    done = cli("check", path, *settings)
    assert done.returncode == 1
    assert "main: top on toy: recall@5 is missing; pinned at" in done.stdout
    assert cli("pin", path, *settings).returncode == 1
    assert Path("s.baseline.csv").read_text() == pinned


def test_pinning_one_experiment_keeps_the_others_and_awkward_labels_survive():
    path = write("s.yaml", SUITE + "  other: {like: main, models: [{use: top, label: '=1+1'}]}")
    run(path, pin=True)
    run(path, pin=True, only="main")
    outcome = run(path, check=True)
    assert (len(outcome.verdicts), outcome.passed) == (6, True)
    assert len(run(path, check=True, only="other").verdicts) == 2


def test_a_shipped_suite_is_held_to_its_shipped_baseline_until_the_user_pins_their_own():
    fewer_users = {"only": "demo", "set": ["datasets/simulated/with/users=100"]}
    assert run("personality-profiles", only="demo", check=True).passed
    verdicts = run("personality-profiles", check=True, **fewer_users).verdicts
    assert verdicts and all("the data has changed" in each.text for each in verdicts)
    assert run("personality-profiles", pin=True, **fewer_users).pinned.parent == Path()
    assert run("personality-profiles", check=True, **fewer_users).passed


def test_a_damaged_baseline_is_refused_before_training():
    header = "experiment,dataset,model,slice,metric,value,within,data,format\n"
    write("s.baseline.csv", header + "main,toy,top,all,auc,high,0.1,ab,1\n")
    with pytest.raises(harness.InputError, match=r"s\.baseline\.csv:2: expected"):
        run(write("s.yaml", SUITE), check=True)
    assert not Path("cache").exists()


def pytest_with(suite):
    command = [sys.executable, "-m", "pytest", "-v", "--rootdir", ".", "--harness", str(suite)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_pytest_makes_a_test_of_each_expectation():
    expect = "[{model: top, metric: auc, at_least: 0.5}, {model: top, metric: auc, at_least: 0.99}]"
    done = pytest_with(write("s.yaml", f"{SUITE}    expect: {expect}"))
    assert done.returncode == 1
    assert "1-top-auc PASSED" in done.stdout
    assert "2-top-auc FAILED" in done.stdout
    assert "expected at least 0.99" in done.stdout


def test_the_projects_own_pinned_suite():
    path = ROOT / "tests/pinned/quick.yaml"
    assert path.with_suffix(".baseline.csv").exists()
    done = pytest_with(path)
    assert done.returncode == 0, done.stdout
    assert "4 passed" in done.stdout
