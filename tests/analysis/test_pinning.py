"""`pin`, `check` against a baseline, and the pytest plugin."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, SUITE, cli, run, write

import harness
from harness.analysis.baseline import read_pins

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
    assert unmet[1].endswith("it must be exact; the move is beyond the seeds' noise")


NOISY = """
    from harness_plugins.models.top import Top
    import harness

    class Noisy(Top):
        name = "noisy"

        class Params(harness.Params):
            noise: float = 0.1
            sign: int = 1
            salt: int = 0

        def fit(self, train, run):
            draws = run.rng.normal(size=(self.params.salt + 1, train.n_items))[-1]
            self.counts = self.params.sign * train.item_counts() * (1 + self.params.noise * draws)
"""


def noisy(row="{use: noisy}", **options):
    path = write("s.yaml", SUITE.replace("cooccurrence", row))
    return run(path, plugins=[write("noisy.py", NOISY)], **options)


def test_a_pin_is_exact_here_and_statistical_elsewhere(monkeypatch):
    outcome = noisy(pin=True)
    assert set(outcome.results["seed"]) == {0}
    pins = pd.read_csv("s.baseline.csv").set_index(["model", "metric"])
    three = noisy(set=["seeds=[0, 1, 2]"])
    assert three.timings["cached"].all()  # `pin` trained the further seeds
    values = three.results.query("model == 'noisy' and metric == 'auc'")["value"]
    expected = [values.mean(), values.std(), 2]
    assert pins.loc[("noisy", "auc"), ["value", "spread", "freedom"]].tolist() == pytest.approx(
        expected, abs=1e-6
    )
    assert pins.loc[("top", "auc"), "freedom"] == 0

    rerolled, broken = "{use: noisy, with: {salt: 1}}", "{use: noisy, with: {sign: -1}}"
    assert noisy(check=True).passed
    assert noisy(check=True, set=["seeds=[7, 8, 9]"]).passed
    unmet = [each.text for each in noisy(rerolled, check=True).verdicts if not each.met]
    assert unmet[-1].endswith("it must be exact; the move is within the seeds' noise")

    monkeypatch.setenv("MKL_ENABLE_INSTRUCTIONS", "SSE4_2")
    elsewhere = noisy(rerolled, check=True, no_cache=True)
    assert elsewhere.passed
    assert ["corrected p" in each.text for each in elsewhere.verdicts] == [False, False, True]
    assert not noisy(broken, check=True, no_cache=True).passed
    worse_top = "experiments/main/models=[{use: personal-top, label: top}, noisy]"
    assert not noisy(check=True, no_cache=True, set=[worse_top]).passed


def test_one_point_of_a_large_grid_gets_further_seeds_for_all():
    noisy("{use: noisy, grid: {salt: [0, 1, 2, 3, 4]}}", pin=True)
    pins = pd.read_csv("s.baseline.csv").query("model != 'top' and metric == 'auc'")
    assert sorted(pins["seeds"].str.count(":")) == [1, 1, 1, 1, 3]
    assert (pins["spread"].nunique(), set(pins["freedom"])) == (1, {2})


def test_check_fails_with_nothing_to_hold_or_a_pinned_row_gone_and_names_what_has_no_pin():
    path = write("s.yaml", SUITE + "  other: {like: main}")
    assert "nothing to hold the results to" in run(path, check=True).verdicts[0].text
    run(path, pin=True, only="main")
    assert not run(path, check=True, only="other").passed
    grown = run(path, check=True, set=["experiments/main/metrics=[recall@5, auc, mrr]"])
    assert grown.passed
    assert grown.unpinned[0] == "main: top on toy: mrr"
    assert grown.unpinned[-1] == "other: cooccurrence on toy: recall@5, auc, mrr"
    assert not run(path, check=True, set=["experiments/main/models=[top]"]).passed
    run(path, pin=True)
    assert not run(write("s.yaml", SUITE), check=True, only="main").passed


def test_pin_refuses_while_an_expectation_is_unmet():
    done = cli(
        "pin", write("s.yaml", SUITE + "    expect: [{model: top, metric: auc, at_least: 1}]")
    )
    assert (done.returncode, Path("s.baseline.csv").exists()) == (1, False)
    assert "Nothing was pinned: an expectation is not met." in done.stdout


def test_a_baseline_that_is_cut_anywhere_is_refused():
    run(write("s.yaml", SUITE), pin=True)
    whole = Path("s.baseline.csv").read_bytes()
    for length in range(len(whole) - 1):
        Path("cut.csv").write_bytes(whole[:length])
        with pytest.raises(harness.InputError, match="the baseline is"):
            read_pins(Path("cut.csv"))
    Path("s.baseline.csv").write_bytes(b"\xff" + whole)
    with pytest.raises(harness.InputError, match="damaged"):
        run("s.yaml", check=True)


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
    with pytest.raises(harness.InputError, match=r"s\.baseline\.csv:2: the baseline is damaged"):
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


def test_pytest_fails_an_experiment_that_nothing_holds_and_one_that_is_gone():
    path = write("s.yaml", SUITE + "  other: {like: main}")
    run(path, pin=True, only="main")
    done = pytest_with(path)
    assert "main::runs-as-pinned PASSED" in done.stdout
    assert "other::runs-as-pinned FAILED" in done.stdout
    assert "no pin: other: top on toy: recall@5, auc" in done.stdout
    run(path, pin=True)
    assert "other: top on toy: auc is missing" in pytest_with(write("s.yaml", SUITE)).stdout


def test_the_projects_own_pinned_suite():
    path = ROOT / "tests/pinned/quick.yaml"
    assert path.with_suffix(".baseline.csv").exists()
    done = pytest_with(path)
    assert done.returncode == 0, done.stdout
    assert "4 passed" in done.stdout
