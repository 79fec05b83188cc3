"""Through the real command line."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from support import COMMAND, SUITE, cli, install, run, write

import harness

WITH_TMALL = SUITE.replace(
    "experiments:", "  tmall: {use: tmall, split: last-session}\nexperiments:"
)
TROUBLE = """
    import os
    import time
    from pathlib import Path

    from harness_plugins.models.top import Top

    class Waits(Top):
        name = "waits"

        def fit(self, train, run):
            Path("waiting").write_text(str(os.getpid()))
            while not Path("go").exists():
                time.sleep(0.02)
            super().fit(train, run)

    class Raises(Top):
        name = "raises"

        def fit(self, train, run):
            raise KeyError("oops")

    class Dies(Top):
        name = "dies"

        def fit(self, train, run):
            os._exit(9)

    class Narrow(Top):
        name = "narrow"

        def score(self, queries):
            return super().score(queries)[:, :3]
"""


def with_models(models):
    write("trouble.py", TROUBLE)
    return write("s.yaml", SUITE.replace("[top, cooccurrence]", models))


def test_run_prints_a_table_and_writes_the_report():
    done = cli("run", write("s.yaml", SUITE), "--set", "seeds=[4]")
    assert done.returncode == 0, done.stderr
    results = pd.read_csv("results/s/results.csv")
    [row] = [line.split() for line in done.stdout.splitlines() if line.startswith("top ")]
    assert [cell.strip("▲▼") for cell in row[1:]] == [
        f"{value:.4f}" for value in results.query("model == 'top'")["value"]
    ]
    assert set(results["seed"]) == {4}
    assert "[2/2]" in done.stderr


@pytest.mark.parametrize(
    ("expectation", "status"),
    [
        ("model: cooccurrence, beats: top, by: 0.05, at_least: 0.6, at_most: 1", 0),
        ("model: top, value: 0.6, within: 0.001", 1),
    ],
)
def test_check_holds_results_to_expectations(expectation, status):
    done = cli("check", write("s.yaml", SUITE + f"    expect: [{{metric: auc, {expectation}}}]"))
    assert done.returncode == status
    assert ("Not met: s.yaml:12: main: top on toy: auc is 0." in done.stdout) == bool(status)


def test_each_kind_of_expectation_can_fail():
    tests = ["at_least: 0.9", "at_most: 0.1", "beats: cooccurrence", "beats: random, by: 0.9"]
    expect = ", ".join(f"{{model: top, metric: auc, {test}}}" for test in tests)
    text = SUITE.replace("[top,", "[random, top,") + f"    expect: [{expect}]"
    outcome = run(write("s.yaml", text))
    assert [verdict.met for verdict in outcome.verdicts] == [False] * 4
    assert not outcome.passed


@pytest.mark.parametrize(
    ("command", "datasets", "status"),
    [("run", "[toy, tmall]", 0), ("run", "[tmall]", 2), ("check", "[toy, tmall]", 1)],
)
def test_a_public_dataset_that_cannot_be_had_is_skipped(command, datasets, status):
    done = cli(command, write("s.yaml", WITH_TMALL.replace("[toy]", datasets)), "--jobs", 1)
    assert done.returncode == status
    assert done.stdout.splitlines()[-1].startswith("Skipped tmall: user_log_format1.csv is not")
    assert "tianchi.aliyun.com" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "chapter66"], "did you mean 'chapter6'?"),
        (["run", "s.yaml", "--set", "datasets/toy={use: table, with: {path: gone.csv}}"], "gone.csv: No such"),
        (["run", "s.yaml", "--plugin", "gone.py"], "gone.py: no such Python file"),
        (["run", "s.yaml", "--device", "gpu"], "unknown device 'gpu'"),
        (["validate", "s.yaml", "--set", "seeds"], "write PATH=VALUE"),
        (["describe", "dass"], "did you mean 'das'?"),
        (["list", "modles"], "did you mean 'models'?"),
        (["data", "gowalla"], "downloads are off"),
    ],
)  # fmt: skip
def test_bad_input_is_one_line_and_status_2(arguments, message):
    write("s.yaml", SUITE)
    done = cli(*arguments)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert message in line


def test_an_unknown_flag_gets_the_nearest_one():
    done = cli("run", "chapter6", "--no-cach")
    assert done.returncode == 2
    assert "--no-cache" in done.stderr


def test_validate_describe_and_data():
    assert "table-6.1" in cli("validate", "chapter6").stdout
    assert not Path("cache").exists()
    described = cli("describe", "das").stdout
    assert all(word in described for word in ("Yakhchi 2020", "Departures", "short_term"))
    assert ["load", "500", "300"] in [
        line.split()[:3] for line in cli("data", "simulated").stdout.splitlines()
    ]


@pytest.mark.parametrize("arguments", [["--help"], ["list"]])
def test_help_and_list_import_no_plugin_and_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "harness", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "torch", "harness_plugins"}
    assert "das" in done.stdout.split() or arguments == ["--help"]


def test_a_failing_model_costs_only_its_own_cells():
    path = with_models("[dies, raises, narrow, top, random]")
    done = cli("run", path, "--plugin", "trouble.py", "--jobs", 2)
    assert done.returncode == 1
    assert set(pd.read_csv("results/s/results.csv")["model"]) == {"top", "random"}
    assert "raises on toy (seed 0) failed: KeyError: 'oops'" in done.stderr
    assert "narrow on toy (seed 0) failed: score returned the shape" in done.stderr
    assert "dies on toy (seed 0) failed: its process died" in done.stderr
    assert "Traceback" not in done.stderr
    assert ["dies", "failed", "failed"] in [line.split() for line in done.stdout.splitlines()]
    asked = cli("run", with_models("[raises]"), "--plugin", "trouble.py", "--traceback")
    assert 'raise KeyError("oops")' in asked.stderr


def test_an_installed_plugin_that_cannot_be_imported_fails_only_its_own_cells(monkeypatch):
    install("rival", "[harness.models]\nbroken = no_such_module:Model", monkeypatch)
    outcome = run(with_models("[broken, top]"))
    [failure] = outcome.failures.values()
    assert "'broken' of rival cannot be imported: ModuleNotFoundError" in failure.message
    assert set(outcome.results["model"]) == {"top"}


def test_two_plugins_of_one_name_are_an_error_that_names_both(monkeypatch):
    install("rival", "[harness.models]\ntop = rival:Top", monkeypatch)
    with pytest.raises(harness.InputError, match="both recsys-harness and rival"):
        run(write("s.yaml", SUITE))


def test_trackers_hear_of_epochs_in_workers_too():
    class Tracker(list):
        @harness.hookimpl
        def harness_epoch_done(self, cell, epoch):
            self.append((cell.model, epoch.number))

    tracker = Tracker()
    run(with_models("[top, {use: bpr, with: {epochs: 2}}]"), jobs=2, trackers=[tracker])
    assert tracker == [("bpr", 1), ("bpr", 2)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_loses_no_finished_cell(sent, jobs):
    path = with_models("[random, waits]")
    process = subprocess.Popen(
        [COMMAND, "run", path, "--plugin", "trouble.py", "--jobs", str(jobs)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: Path("waiting").exists() and list(Path("cache").glob("cells/*.npz")))
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)  # as a terminal does
        _, errors = process.communicate(timeout=60)
        wait_until(lambda: has_ended(Path("waiting").read_text()))
    finally:
        Path("go").touch()
    if sent == signal.SIGINT:
        assert process.returncode == 130
        assert "Traceback" not in errors

    resumed = run(path, plugins=["trouble.py"])
    assert resumed.timings["cached"].tolist() == [True, False]
    assert resumed.results.equals(run(path, plugins=["trouble.py"], no_cache=True).results)
