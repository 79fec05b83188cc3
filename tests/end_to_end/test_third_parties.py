"""Other people's models: scaffolded, packaged, or living elsewhere."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, SUITE, cli, run, suite, value, write

import harness

EXAMPLES = ROOT / "examples"


def python(*arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(monkeypatch, *folders):
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        "site",
        *folders,
    )
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=os.pathsep)


def test_scaffolded_packages_install_pass_their_tests_and_work_throughout(monkeypatch):
    names = {"model": "new-model", "dataset": "my-data", "metric": "gain"}
    for kind, name in names.items():
        assert cli("new", kind, name).returncode == 0
    assert "already exists" in cli("new", "model", "new-model").stderr
    assert "should be lower-case" in cli("new", "model", "../x").stderr
    install(monkeypatch, *(f"./{name}" for name in names.values()))
    assert "10 passed" in python("-m", "pytest", "-q", *names.values())
    assert set(cli("list").stdout.split()) >= set(names.values())

    rows = [
        f"u{u},i{(u + d * n) % 9},2020-01-0{d}"
        for u in range(30)
        for d in range(1, 6)
        for n in range(3)
    ]
    write("data/my-data/events.csv", "\n".join(["user,item,time", *rows]))
    experiment = {
        "models": [{"use": "new-model", "tune": {"trials": 3}}],
        "metrics": ["gain@5", "mrr@5"],
    }
    path = write(
        "s.yaml",
        json.dumps(suite({"use": "my-data", "with": {}, "split": "last-session"}, **experiment)),
    )
    assert "new-model tuned in 3 trials" in cli("run", path, "--jobs", 1).stdout
    assert (
        pd.read_csv("results/s/results.csv")["value"].nunique() == 1
    )  # with one target they agree
    assert cli("fit", path, "--model", "new-model", "--to", "saved").returncode == 0
    assert cli("recommend", "saved", "--user", "u3", "-k", 1).stdout == "i3\n"


def test_the_example_package_and_tracker(monkeypatch):
    pytest.importorskip("implicit")
    install(monkeypatch, shutil.copytree(EXAMPLES / "plugin", Path("plugin").resolve()))
    assert "2 passed" in python("-m", "pytest", "-q", "plugin/tests")
    path = write(
        "s.yaml",
        SUITE.replace("[top, cooccurrence]", "[{use: stamp, with: {epochs: 2}}, implicit-als]"),
    )
    done = cli("run", path, "--plugin", EXAMPLES / "tracker.py")
    assert done.returncode == 0, done.stderr
    events = pd.read_json("events.jsonl", lines=True)
    assert Counter(events["model"]) == {"stamp": 3, "implicit-als": 1}


def test_the_dataframe_example():
    recommended = json.loads(
        python(EXAMPLES / "from_dataframe.py").splitlines()[-1].replace("'", '"')
    )
    assert [int(item) // 20 for item in recommended] == [7] * 5  # the shelf of user 7


def read_lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


def rival(folder, depth, name="rival.run"):
    """Popularity with a tie-break of its own, from the exported files alone."""
    counts = Counter(event["item"] for event in read_lines(folder / "train.jsonl"))
    scores = {
        item: counts[item] + int(item) / 1000
        for item in json.loads((folder / "items.json").read_text())
    }
    tag, best = (
        (folder / "fingerprint.txt").read_text().strip(),
        sorted(scores, key=scores.get, reverse=True),
    )
    lines = [
        f"{query['query']} Q0 {item} {rank} {scores[item]} {tag}\n"
        for query in read_lines(folder / "queries.jsonl")
        for rank, item in enumerate(
            [item for item in best if item not in query["exclude"]][:depth], 1
        )
    ]
    return write(name, "".join(lines))


INSIDE = """
    import numpy as np
    from harness_plugins.models.top import Top

    class Inside(Top):
        name = "inside"

        def fit(self, train, run):
            self.counts = train.item_counts() + train.item_ids.astype(int) / 1000
"""


@pytest.mark.parametrize("split", ["last-session", {"use": "random", "with": {"unit": "session"}}])
@pytest.mark.parametrize("candidates", ["all", {"sample": 20}])
def test_an_external_run_gets_the_row_that_the_same_model_gets_inside(split, candidates):
    external = {"use": "external", "with": {"run": "rival.run"}}
    experiment = {
        "models": ["inside", external],
        "metrics": ["recall@5", "ndcg@10", "auc"],
        "candidates": candidates,
    }
    path, plugins = (
        write("s.yaml", json.dumps(suite({"split": split}, **experiment))),
        [write("inside.py", INSIDE)],
    )
    [folder] = harness.export(path, "out", plugins=plugins)
    assert not any("targets" in query for query in read_lines(folder / "queries.jsonl"))
    rival(folder, depth=1000)
    results = run(path, plugins=plugins).results.pivot_table("value", "metric", "model")
    assert len(results) == 3
    assert results["external"].equals(results["inside"])


def test_short_lists_leave_blanks_and_another_splits_run_is_refused():
    models = [{"use": "external", "with": {"run": "runs"}}]
    path = write(
        "s.yaml", json.dumps(suite(models=models, metrics=["recall@5", "recall@6", "auc"]))
    )
    assert cli("export", path, "--to", "out").stdout == "out/main/toy/fold0\n"
    file = rival(Path("out/main/toy/fold0"), depth=5, name="runs/a.run")
    outcome = run(path)
    assert outcome.results["metric"].tolist() == ["recall@5"]
    assert value(outcome, "external", "recall@5") > 0

    [failure] = run(path, set=["datasets/toy/split/with/seed=1"]).failures.values()
    assert "made for other data or another split" in failure.message
    file.write_text("".join(file.read_text().splitlines(keepends=True)[5:]))
    [failure] = run(path).failures.values()
    assert "has no list for the query" in failure.message
