"""Before a run and after it: the plan, the cache, `diff`, and Python's own classes."""

import os
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import cli, run, suite, value, write

import harness
from harness_plugins.writers import display

MINE = """
    import numpy as np
    import harness

    class Mine(harness.Ranker):
        name = "mine"
        deterministic = True

        class Params(harness.Params):
            power: float = 1

        def fit(self, train, run):
            self.counts = train.item_counts() ** self.params.power

        def score(self, queries):
            return np.tile(self.counts, (len(queries), 1))
"""


def suite_file(path="s.yaml", dataset=None, **experiment):
    return write(path, yaml.safe_dump(suite(dataset, **experiment)))


def reasons(written, **options):
    return {cell.model: why for cell, why in harness.dry_run(written, **options).to_train.items()}


def test_a_dry_run_says_why_a_cell_would_be_trained_again(monkeypatch):
    monkeypatch.setenv("HARNESS_PLUGINS", str(write("mine.py", MINE)))
    written = suite(models=["top", "mine"])
    assert reasons(written) == {"top": "new", "mine": "new"}
    assert not Path("cache/cells").exists()
    assert harness.run(written, jobs=2).passed
    assert reasons(written) == {}
    assert reasons(suite(models=["top", {"use": "mine", "with": {"power": 2}}])) == {
        "mine": "changed: the parameter power (1.0 to 2.0)"
    }
    assert reasons(suite({"with": {"users": 99, "items": 60}})) == {"top": "changed: the data"}
    write("mine.py", MINE.replace("** self", "* self"))
    assert reasons(written) == {"mine": "changed: the code of harness_file_mine"}
    monkeypatch.setattr("harness.engine.fingerprints.library_versions", lambda name: "9")
    assert "the library " in reasons(suite())["top"]


def test_the_plan_counts_what_the_run_then_computes():
    rows = [{"use": "cooccurrence", "tune": {"trials": 5}}, "random", "top"]
    written = suite(models=rows, seeds=[0, 1])
    run(suite())
    ahead, done = harness.dry_run(written), []
    assert (len(ahead.to_train), len(ahead.cached), ahead.trials) == (3, 1, 5)

    class Counter:
        @harness.hookimpl
        def harness_cell_done(self, cell):
            done.append(cell)

    run(written, trackers=[Counter()])
    assert len(done) <= len(ahead.to_train) + ahead.trials
    assert {cell for cell in done if "trial" not in cell.model} == set(ahead.to_train)
    assert next(harness.dry_run(written).lines()) == "Plan: 0 cells to train; 4 cached."


def test_what_is_skipped_comes_first_and_is_in_the_report():
    done = cli("run", "chapter6", "--set", "experiments/demo/models=[top]", "--jobs", 1)
    plan, skipped, instead, *_ = done.stderr.splitlines()
    assert plan == "Plan: 1 cell to train; 0 cached."
    assert re.search("gowalla, tmall.*13 of the experiments: table-6.1", skipped)
    assert "'harness run chapter6-open'" in instead
    for page in ("report.md", "report.html"):
        text = Path("results/chapter6", page).read_text()
        assert re.search("Skipped table-6.1.*chapter6-open", text)


def test_with_no_terminal_a_long_cell_is_heard_from(monkeypatch, capsys):
    monkeypatch.setattr(display, "QUIET_SECONDS", 0.01)
    shown, cells = display.Display(), [harness.CellName("e", "d", "m", seed, 0) for seed in (0, 1)]
    shown.harness_cells_planned(cells)
    shown.harness_cell_done(cells[0], 5, None)
    heard = ""
    for _ in range(2000):
        time.sleep(0.01)
        if re.search(
            r"\[1/2\] at work; about \d+ s left", heard := heard + capsys.readouterr().err
        ):
            break
    else:
        pytest.fail(heard)
    shown.close()


def test_several_suites_and_a_folder():
    suite_file("all/a.yaml")
    suite_file("all/b.yaml", models=["personal-top"])
    assert cli("pin", "all", "--jobs=1").returncode == 0
    suite_file("all/a.yaml", exclude="none")
    done = cli("check", "all/a.yaml", "all/b.yaml", "--jobs=1", "--out", "out")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Not all went well: all/a.yaml")
    assert set(harness.read("out/b").results["model"]) == {"personal-top"}
    suite_file("all/c.yaml", models=["tpo"])
    done = cli("run", "all")
    assert (done.returncode, done.stdout) == (2, "")


def test_the_cache_is_listed_and_pruned_by_its_last_use():
    run(suite(models=["top", "random"], seeds=[0, 1]))
    mine = write("cache/cells/notes.txt", "mine")
    assert re.search(r"toy +random +2 ", cli("cache").stdout)
    for path in Path("cache").rglob("*.*"):
        os.utime(path, (0, time.time() - 40 * 86400))
    run(suite())
    assert "Deleted 0 files" in cli("cache", "--older-than", "6w", "--max-size", "1GB").stdout
    assert "Deleted 2 files" in cli("cache", "--older-than", "30d").stdout
    assert run(suite()).timings["cached"].all()
    assert "with its unit" in cli("cache", "--max-size", "5").stderr
    assert "Deleted 2 files" in cli("cache", "--max-size", "1kB").stdout
    assert mine.exists()


def test_the_version():
    assert re.fullmatch(r"harness \d+\.\d+\.\d+\n", cli("--version").stdout)


def test_a_folder_is_read_back_as_its_run_and_shown_in_a_notebook():
    rows = [{"use": "top", "label": "<b>7</b>"}, {"use": "random", "label": "NA"}]
    outcome = run(suite(models=rows, seeds=[0, 1, 2], slices=["repeat"]))
    past = harness.read(outcome.out)
    for name in ("results", "timings", "datasets", "statistics"):
        pd.testing.assert_frame_equal(getattr(past, name), getattr(outcome, name))
    assert past._repr_html_() == outcome._repr_html_()
    assert "<th>&lt;b&gt;7&lt;/b&gt;</th>" in past._repr_html_()
    with pytest.raises(harness.InputError, match="not an output folder"):
        harness.read("cache")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_class_is_a_model_and_is_never_served_stale(jobs):
    class Signed(harness.Ranker):
        def fit(self, train, run):
            self.counts = sign * train.item_counts()

        def score(self, queries):
            return np.tile(self.counts, (len(queries), 1))

    found = []
    for sign in (1, -1):  # noqa: B007
        outcome = run(suite(models=["top", Signed]), jobs=jobs)
        found.append(value(outcome, "Signed", "auc"))
    assert found == pytest.approx([top := value(outcome, "top", "auc"), 1 - top])
    assert outcome.timings["cached"].tolist() == [True, False]


def test_diff_tells_a_real_move_from_noise_and_names_the_change():
    def ran(out, use, seeds, *more):
        rows = ["top", "random", {"use": use, "label": "ours"}, *more]
        run(suite_file(models=rows, metrics=["auc", "fit-seconds"], seeds=seeds), out=out, pin=True)
        return Path("s.baseline.csv").rename(f"{out}.csv")

    baselines = ran("a", "cooccurrence", [0, 1, 2]), ran("b", "top", [3, 4, 5], "personal-top")
    found = harness.diff("a", "b")
    verdicts = dict(zip(found.results["model"], found.results["verdict"], strict=True))
    assert verdicts == {"top": "same", "random": "within noise", "ours": "beyond noise"}
    assert found.changes == [
        "main: seeds from [0, 1, 2] to [3, 4, 5]",
        "main: ours: plugin from cooccurrence to top",
    ]
    done = cli("diff", *baselines)
    assert "2 of 3 results moved" in done.stdout
    assert "Only in B: main: personal-top on toy" in done.stdout
    assert set(harness.diff("a", baselines[0]).results["verdict"]) == {"same"}
    assert "neither an output folder nor a baseline" in cli("diff", "a", "s.yaml").stderr


def test_diff_knows_a_pins_further_seeds_for_no_move():
    outcome = run(suite_file(models=["random"], metrics=["auc"]), pin=True)
    found = harness.diff(outcome.out, outcome.pinned)
    assert found.results["verdict"].tolist() == ["more or fewer seeds"]


def test_costs_are_shown_and_never_pinned_tested_or_selected_on():
    costs = ["fit-seconds", "score-seconds", "parameters", "memory"]
    rows = [{"use": "fpmc", "with": {"epochs": 1, "dim": 4}}, "ease"]
    outcome = run(suite_file(models=rows, metrics=["auc", *costs], slices=["repeat"]), pin=True)
    assert value(outcome, "ease", "fit-seconds") == outcome.timings["fit_seconds"][1]
    assert value(outcome, "ease", "parameters") >= 60 * 60
    assert value(outcome, "fpmc", "parameters") == pytest.approx(4 * (120 + 3 * 60), rel=0.1)
    assert (
        set(pd.read_csv(outcome.pinned)["metric"]) == set(outcome.statistics["metric"]) == {"auc"}
    )
    expect = [{"model": "top", "metric": "memory", "at_most": 9}]
    for keys in ({"select": "memory"}, {"metrics": costs, "expect": expect}):
        with pytest.raises(harness.InputError, match="'memory' is a cost"):
            run(suite(**keys))


def test_a_row_that_is_like_another_takes_its_tuned_values_and_keeps_its_own():
    space = {"alpha": [0.25], "beta": [0.125]}
    tuned = {"use": "cooccurrence", "tune": {"trials": 2, "space": space}}
    rows = [tuned, {"like": "cooccurrence", "label": "ablated", "with": {"beta": 3}}]
    written = suite(models=rows, tune={"trials": 2})
    outcome = run(written)
    chosen, inherited = (cell.tuned for cell in outcome.reports[0].facts.cells)
    assert inherited == {"alpha": chosen["alpha"]}
    plain = run(suite(models=[{"use": "cooccurrence", "with": inherited | {"beta": 3}}]))
    assert plain.timings["cached"].all()
    saved = harness.load(harness.fit(written, "ablated", "saved", jobs=1))
    assert (saved.model.params.alpha, saved.model.params.beta) == (chosen["alpha"], 3)
    with pytest.raises(harness.InputError, match="unknown earlier row 'cooccurrence'"):
        run(suite(models=rows[::-1]))


def test_recommendations_have_the_models_scores():
    saved = harness.load(harness.fit(suite(), "top", "saved", jobs=1))
    counts = dict(zip(saved.data.item_ids, saved.data.item_counts(), strict=True))
    found, everyone = saved.recommend(saved.data.user_ids[0], k=3), next(saved.recommend_all(2))
    assert found.scores == sorted(counts.values())[:-4:-1] == [counts[i] for i in found.items]
    assert everyone["score"].tolist() == everyone["item"].map(counts).tolist()
    printed = cli(
        "recommend", "saved", "--user", saved.data.user_ids[0], "-k", 1, "--scores"
    ).stdout
    assert printed == f"{found.items[0]}\t{found.scores[0]:g}\n"


def test_atomic_files_hold_the_training_events():
    [fold] = harness.export(suite(), "export", recbole=True)
    events = pd.read_csv(fold / "recbole/recbole.inter", sep="\t")
    train = pd.read_json(fold / "train.jsonl", lines=True, dtype=False)
    for kind in ("user", "item"):
        ids = pd.read_json(fold / f"{kind}s.json", typ="series", dtype=False)
        places = events[f"{kind}_id:token"].str.removeprefix(kind[0]).astype(int)
        assert ids[places].tolist() == train[kind].tolist()
    assert events.groupby("user_id:token")["timestamp:float"].is_monotonic_increasing.all()


def test_each_trec_run_has_its_own_tag():
    out = run(
        suite(models=["top", {"use": "random", "label": "a {b}"}], seeds=[0, 1]), trec=True
    ).out
    tags = [{line.split()[5] for line in f.read_text().splitlines()} for f in out.rglob("*.run")]
    assert len(tags) == len(set.union(*tags)) == 4
