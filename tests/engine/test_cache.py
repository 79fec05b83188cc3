"""A cell is computed again when something that it depends on changes, and only then."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import ROOT, cli, run, suite, write

import harness
from harness.base import archive
from harness.engine import fingerprints

CACHED_MODEL = """
    from pathlib import Path
    import numpy as np
    import harness

    class Mine(harness.Ranker):
        name = "mine"

        class Params(harness.Params):
            notes: Path
            power: float = 1

        def fit(self, train, run):
            from my_helper import SIGN

            self.counts = SIGN * train.item_counts() ** self.params.power

        def score(self, queries):
            return np.tile(self.counts, (len(queries), 1))
"""
CACHED_SUITE = """
    datasets:
      log:
        use: table
        with: {path: log.csv, time_format: days}
        prepare: [sessions, {min_item_events: 1}]
        split: {use: last-session, with: {seed: 0}}
    experiments:
      main:
        datasets: [log]
        task: session-completion
        exclude: context
        select: ndcg@10
        seeds: [0]
        models:
          - {use: mine, label: Mine, with: {notes: notes.txt, power: 1}}
          - {use: hybrid, with: {models: [top, {use: mine, with: {notes: notes.txt, power: 1}}]}}
        metrics: [recall@5]
"""


@pytest.fixture
def was_cached(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    rows = "".join(
        f"{u},{(u + d + n) % 7},{d}\n" for u in range(9) for d in range(4) for n in (0, 1)
    )
    write("log.csv", "user,item,time\n" + rows)
    write("mine.py", CACHED_MODEL)
    write("my_helper.py", "SIGN = 1")
    write("notes.txt", "one")
    write("s.yaml", CACHED_SUITE)

    def again(**options):
        return run("s.yaml", plugins=["mine.py"], **options).timings["cached"].tolist()

    assert again() == [False, False]
    yield again
    sys.modules.pop("my_helper", None)


def edit(name, old, new):
    """Change a file, and leave its time of modification as it was."""
    path, before = Path(name), Path(name).stat()
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("log.csv", "8,5,3", "8,6,3"),
        ("notes.txt", "one", "two"),
        ("mine.py", "SIGN * train", "SIGN + train"),
        ("my_helper.py", "1", "2"),
        ("s.yaml", "power: 1", "power: 2"),
        ("s.yaml", "min_item_events: 1", "min_item_events: 11"),
        ("s.yaml", "seed: 0", "seed: 1"),
        ("s.yaml", "seeds: [0]", "seeds: [1]"),
        ("s.yaml", "exclude: context", "exclude: none"),
        ("s.yaml", "select: ndcg@10", "select: ndcg@5"),
    ],
)
def test_a_change_to_anything_that_matters_computes_the_cell_again(was_cached, name, old, new):
    edit(name, old, new)
    del sys.modules["my_helper"]  # as in a new process
    assert was_cached() == [False, False]


def test_code_that_was_edited_since_its_import_is_not_run_under_the_new_key(was_cached):
    edit("my_helper.py", "1", "2")
    with pytest.raises(
        harness.InputError, match=r"my_helper\.py has changed since it was imported"
    ):
        was_cached()
    importlib.reload(sys.modules["my_helper"])
    assert was_cached() == [False, False]


def test_a_new_metric_label_comment_or_file_name_retrains_nothing(was_cached):
    edit("s.yaml", "[recall@5]", "[mrr, coverage@50]")
    edit("s.yaml", "Mine", "Ours")
    edit("s.yaml", "min_item_events: 1", "min_item_events: 2")  # which drops nothing
    edit("my_helper.py", "1", "1  # one")
    edit("mine.py", "class Mine(harness.Ranker):", 'class Mine(harness.Ranker):\n    "Mine."')
    edit("s.yaml", "log.csv", "moved.csv")
    Path("log.csv").rename("moved.csv")
    assert was_cached() == [True, True]


def test_threads_are_part_of_the_key(was_cached):
    assert was_cached(threads=2) == [False, False]


@pytest.mark.parametrize(
    ("library", "cached"),
    [("torch", [True, False]), ("numpy", [False, False]), ("duckdb", [True, True])],
)
def test_a_librarys_version_retrains_the_models_that_use_it(library, cached, monkeypatch):
    both = suite(models=["top", {"use": "shan", "with": {"epochs": 1}}])
    run(both)
    real = fingerprints.library_versions
    monkeypatch.setattr(fingerprints, "library_versions", lambda n: real(n) + "1" * (n == library))
    assert run(both).timings["cached"].tolist() == cached


def test_the_keys_parts_are_stored_with_the_cell(was_cached):
    facts = [archive.load(path)[1] for path in Path("cache/cells").iterdir()]
    [mine] = [each for each in facts if each["name"]["model"] == "Mine"]
    assert mine["key"]["model"]["with"]["power"] == 1
    assert mine["key"]["library numpy"] == f"numpy=={np.__version__}"
    assert "module harness_file_mine" in mine["key"]
    assert "module my_helper" in mine["observed"]


SIGNED = """
    import importlib, runpy
    from pathlib import Path
    import numpy as np
    import harness

    HERE = Path(__file__).parent
    {above}

    class Signed(harness.Ranker):
        name = "signed"

        def fit(self, train, run):
            self.scores = {sign} * train.item_counts()

        def score(self, queries):
            return np.tile(self.scores, (len(queries), 1))
"""


@pytest.mark.parametrize(
    ("above", "sign"),
    [
        ("from sign import SIGN", "SIGN"),
        ("", "importlib.import_module('si' + 'gn').SIGN"),
        ("", "runpy.run_path(HERE / 'sign.py')['SIGN']"),
        ("", "int((HERE / 'sign.txt').read_text())"),
        ("SIGN = np.loadtxt(HERE / 'sign.txt')", "SIGN"),
        ("", "(-1) ** len(list(HERE.glob('*.flip')))"),
    ],
)
def test_what_a_plugin_imports_or_opens_is_in_the_key_wherever_its_folder_goes(
    above, sign, monkeypatch
):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write("a/p.py", SIGNED.format(above=above, sign=sign))
    write("a/sign.py", "SIGN = +1")
    write("a/sign.txt", "+1")
    write("s.yaml", yaml.safe_dump(suite(models=["signed"], metrics=["auc"])))

    def auc_and_cached(folder):
        assert cli("run", "s.yaml", "--plugin", f"{folder}/p.py", "--jobs", 1).returncode == 0
        results, timings = (pd.read_csv(f"results/s/{name}.csv") for name in ("results", "timings"))
        return results["value"].item(), timings["cached"].item()

    auc, _ = auc_and_cached("a")
    shutil.copytree("a", "b")
    assert auc_and_cached("b") == (auc, True)
    edit("b/sign.py", "+", "-")  # of the same size and time, which is all that bytecode checks
    edit("b/sign.txt", "+", "-")
    write("b/one.flip", "")
    assert auc_and_cached("b") == (pytest.approx(1 - auc), False)


def test_a_file_that_a_plugin_writes_or_never_opens_is_not_in_the_key():
    log = "len([(HERE / 'log').open('a').write('x'), (HERE / 'log').read_text()])"
    plugins = [write("p.py", SIGNED.format(above="", sign=log))]
    run(suite(models=["signed"]), plugins=plugins)
    write("log", "more")
    write("unrelated.py", "")
    assert run(suite(models=["signed"]), plugins=plugins).timings["cached"].all()


def test_a_file_that_a_dataset_plugin_opens_is_in_the_key():
    source = """
        from pathlib import Path
        from harness_plugins.datasets.simulated import Simulated

        class Sized(Simulated):
            name = "sized"

            def load(self, paths):
                return Simulated(users=int(Path(__file__).with_name("users").read_text())).load([])
    """
    for users in (50, 60):
        write("users", str(users))
        outcome = run(suite({"use": "sized"}), plugins=[write("p.py", source)])
        assert outcome.datasets["users"][0] == users


def test_which_edits_to_harness_itself_retrain_which_models(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # each edit would be compiled
    for name, copy in (("harness", "harness"), ("plugins", "harness_plugins")):
        shutil.copytree(
            ROOT / name, Path("copy", copy), ignore=shutil.ignore_patterns("__pycache__")
        )
    rows = (f"{u},{(u * n) % 17},{n},{1 + n % 5},nice" for u in range(1, 17) for n in range(8))
    write("log.csv", "\n".join(["user,item,time,rating,text", *rows]))
    table = {"use": "table", "with": {"path": "log.csv", "rating": "rating", "text": "text"}}
    models = ["top", *({"use": name, "with": {"epochs": 1}} for name in ("apar", "shan"))]
    written = suite(table | {"split": "last-item"}, task="next-item", models=models)
    write("s.yaml", yaml.safe_dump(written))

    def retrained(*patterns, change="\nEDITED = 1\n"):
        for path in (path for pattern in patterns for path in Path("copy").glob(pattern)):
            path.write_text(re.sub('(?m)^( *""")(?=[A-Z])', r"\1Note. ", path.read_text()) + change)
        command = [sys.executable, "-m", "harness", "run", "../s.yaml", "--jobs", "1"]
        subprocess.run(command, cwd="copy", check=True, capture_output=True)
        return pd.read_csv("copy/results/s/timings.csv").query("not cached")["model"].tolist()

    assert retrained() == ["top", "apar", "shan"]
    assert retrained("**/*.py", change="# a comment\n") == []
    outside = ("report", "cli", "analysis", "api", "readers", "suite", "writers", "datasets")
    assert retrained(*(f"*/{name}/*.py" for name in outside)) == []
    assert retrained("harness/nn/losses.py") == ["shan"]
    assert retrained("harness_plugins/common/lexicon.py") == ["apar"]
    assert retrained("harness/engine/kernels.py") == ["top", "apar", "shan"]


@pytest.mark.parametrize("damage", [lambda b: b[:-40], lambda b: b[:200] + b"\xff" * 8 + b[208:]])
def test_a_damaged_cache_file_is_computed_again(was_cached, damage, caplog):
    for path in Path("cache").rglob("*.npz"):
        path.write_bytes(damage(path.read_bytes()))
    assert was_cached() == [False, False]
    assert caplog.text.count("is damaged, and will be computed again") == 3
    assert was_cached() == [True, True]


def test_a_write_that_fails_leaves_no_part_of_a_cell(monkeypatch):
    run(suite())
    before = set(Path("cache/cells").iterdir())

    def full_disk(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(harness.HarnessError, match=r"cannot write .*: No space left"):
        run(suite(models=["top", "random"]))
    assert set(Path("cache/cells").iterdir()) == before
