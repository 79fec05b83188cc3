import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread
from support import SUITE, prepared, run, split_with, suite, value, write

import harness
from harness.report import Report
from harness.report.stored import read_results
from harness_plugins.writers.terminal import terminal


def report(outcome):
    return (outcome.out / "report.md").read_text()


def cells(markdown):
    """The rows of all tables, without their rules."""
    lines = [line for line in markdown.splitlines() if line.startswith("|") and "---" not in line]
    return [[cell.strip(" ▲▼") for cell in line.strip("|").split(" | ")] for line in lines]


class Reports(list):
    @harness.hookimpl
    def harness_experiment_done(self, report):
        self.append(report)


def test_the_files_hold_what_run_returns():
    outcome = run(suite(models=["top", {"use": "bpr", "with": {"epochs": 2}}], seeds=[0, 1]))
    headers = {
        "results": "experiment,dataset,model,seed,fold,slice,metric,value",
        "timings": "experiment,dataset,model,seed,fold,epochs,fit_seconds,score_seconds,cached",
        "datasets": "dataset,step,users,items,events,sessions",
    }
    for name, header in headers.items():
        stored = pd.read_csv(outcome.out / f"{name}.csv")
        assert ",".join(stored.columns) == header
        pd.testing.assert_frame_equal(stored, getattr(outcome, name))
    assert outcome.timings["epochs"].tolist() == [0, 0, 2, 2]
    record = json.loads((outcome.out / "manifest.json").read_text())["experiments"]["main"]
    assert record["models"]["bpr"]["with"].items() >= {"epochs": 2, "dim": 100}.items()
    assert len({cell["key"] for cell in record["cells"]}) == 3  # top has no seed


def test_the_best_of_each_column_is_bold_and_seeds_are_summarised():
    reports = Reports()
    outcome = run(suite(models=["random", "cooccurrence"], seeds=[0, 1, 2]), trackers=[reports])
    auc = outcome.results.query("model == 'random' and metric == 'auc'")["value"]
    header, loser, winner = cells(report(outcome))
    assert header == ["model", "recall@5", "auc"]
    assert loser[2] == f"{auc.mean():.4f} ± {auc.std():.4f}"
    assert all(cell.startswith("**") for cell in winner[1:])
    assert f"\x1b[1m{winner[2].strip('*')}\x1b[0m" in terminal(reports[0], width=200)
    assert "\x1b" not in terminal(reports[0], width=None)
    narrow = terminal(reports[0], width=40)
    assert narrow.count("cooccurrence") == 2
    assert loser[1] in narrow
    assert loser[2] in narrow


def test_a_grid_of_two_keys_is_a_two_way_table():
    grid = {"use": "cooccurrence", "grid": {"alpha": [0, 1], "beta": [0, 0.5, 2]}}
    outcome = run(suite(models=[grid], metrics=["auc"]))
    header, *body = cells(report(outcome).replace("**", ""))
    assert header == ["alpha", "beta=0", "beta=0.5", "beta=2"]
    assert body == [
        [
            a,
            *(
                f"{value(outcome, f'cooccurrence[alpha={a},beta={b}]', 'auc'):.4f}"
                for b in (0, 0.5, 2)
            ),
        ]
        for a in "01"
    ]


def test_slices_divide_the_test_set():
    slices = [
        "repeat",
        {"by": "session_length", "at": [2, 4, 50]},
        {"by": "history_length", "at": [9]},
    ]
    outcome = run(suite(models=["personal-top"], metrics=["recall@20"], slices=slices))
    test = split_with(
        prepared("simulated", users=120, items=60).data, "recent-sessions", days=40
    ).test
    repeats = sum(test.targets[q][0] in test.queries.history[q] for q in range(len(test)))
    lengths, pasts = test.queries.context.lengths + 1, test.queries.history.lengths
    for sizes in (
        {"repeat": repeats, "new": len(test) - repeats},
        {"history_length<=9": sum(pasts <= 9), "history_length>9": sum(pasts > 9)},
        {
            "session_length<=2": sum(lengths <= 2),
            "session_length=3-4": sum(np.isin(lengths, [3, 4])),
            "session_length=5-50": sum(lengths > 4),
        },
    ):
        parts = [value(outcome, "personal-top", "recall@20", part) for part in sizes]
        whole = np.average(parts, weights=list(sizes.values()))
        assert whole == pytest.approx(value(outcome, "personal-top", "recall@20"))
        assert all(
            f"{part} (n={n})" in report(outcome).replace("&lt;", "<") for part, n in sizes.items()
        )
    assert value(outcome, "personal-top", "recall@20", "repeat") > 0.9
    assert "session_length>50" not in set(outcome.results["slice"])  # empty: no value


@pytest.mark.parametrize("x", ["k", "model", "beta", "repeat", "seconds"])
def test_a_figure_is_drawn(x):
    models = [
        {"use": "top", "label": r"$\broken{"},
        {"use": "cooccurrence", "grid": {"beta": [0, 1]}},
    ]
    metrics = ["recall@1", "recall@5", "auc"]
    outcome = run(suite(models=models, metrics=metrics, slices=["repeat"], figure={"x": x}))
    name = "figures/main+by-" + {"k": "cut-off", "seconds": "training-time"}.get(x, x)
    assert f"({name}.png)" in report(outcome)
    assert (outcome.out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    pixels = (imread(outcome.out / f"{name}.png")[..., :3] * 255).round()
    for colour in ([31, 119, 180], [255, 127, 14]):  # of the first two rows
        assert (pixels == colour).all(axis=2).sum() > 50


def test_learning_curves_and_heat_maps():
    grid = {"use": "bpr", "with": {"epochs": 3}, "grid": {"dim": [2, 8], "lr": [0.001, 0.05]}}
    outcome = run(suite(models=[grid], metrics=["auc"], figure=["epoch", "grid"]))
    curves, heat = (
        imread(outcome.out / f"figures/main+{name}.png")[..., :3]
        for name in ("learning-curves", "by-grid")
    )
    assert ((curves * 255).round() == [214, 39, 40]).all(axis=2).sum() > 50  # the fourth row's line
    assert (heat[..., 2] - heat[..., 0] > 0.15).mean() > 0.05  # a blue field


def test_the_notes_give_facts_about_the_split_and_warn_of_a_weak_model():
    rows = ["u,a,1", "u,b,1", "u,a,2", "v,a,3", "v,b,4", "v,c,5"]
    write("log.csv", "\n".join(["user,item,time", *rows]))
    dataset = {"use": "table", "with": {"path": "log.csv", "time_format": "days"}}
    dataset["split"] = {"use": "last-item", "with": {"validation": False}}
    assert (
        "1 cold targets (50.0%); 50.0% of targets are repeats; 1 targets are excluded, and count "
        "as misses; 50.0% of training events have tied times and 25.0% are later than a target."
    ) in report(run(suite(dataset, task="next-item")))
    weak = {"use": "bpr", "label": "weak", "with": {"lr": 1e-9}}
    assert "by auc, no better than top: weak." in report(
        run(suite(models=["top", weak, "random", "shan"], metrics=["auc"]))
    )


@pytest.mark.parametrize("metrics", [["mcan-history@5"], ["mcan-history@5", "auc"]])
def test_a_model_is_not_called_weak_for_its_novelty(metrics):
    outcome = run(suite(models=["top", "bpr"], metrics=metrics))
    assert value(outcome, "bpr", metrics[0]) < value(outcome, "top", metrics[0])
    assert "Warning" not in report(outcome)


def test_a_cell_that_two_tables_share_is_trained_once():
    path = write(
        "s.yaml", SUITE + "  other: {like: main, models: [{use: top, label: Pop}, random]}"
    )
    assert run(path).timings["cached"].tolist() == [False, False, True, False]
    assert len(list(Path("cache/cells").iterdir())) == 3


def test_only_keeps_the_other_tables():
    path = write("s.yaml", SUITE + "  other: {like: main, models: [random]}")
    files = ["results.csv", "datasets.csv", "statistics.csv", "report.md", "report.html"]
    run(path, out="whole")
    for name in ("other", "main", "other"):
        assert set(run(path, only=name, out="pieces").results["experiment"]) == {name}
    for name in files:
        assert Path("pieces", name).read_text() == Path("whole", name).read_text()


def test_a_folder_of_someone_elses_is_not_overwritten():
    write("out/manifest.json", '{"name": "my app"}')
    with pytest.raises(harness.InputError, match="not harness's"):
        run(suite(), out="out")


def test_users_text_stays_text():
    labels = [
        "<script>",
        "=1+1",
        "50%_a&b",
        "a|b",
        "[red]",
        "[x](y)",
        "*x*",
        "_x_",
        "a\\|b",
        "../x",
    ]
    written = suite(models=[{"use": "top", "label": label} for label in labels], figure="model")
    written["experiments"]["../../x"] = written["experiments"].pop("main")
    reports = Reports()
    outcome = run(written, out="deep/er/out", trackers=[reports])

    tokens = MarkdownIt("commonmark").enable("table").parse(report(outcome))
    inline = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert all([("text", label)] in inline for label in labels)
    assert all(f"\n{label} " in terminal(reports[0], None) for label in labels)
    with (outcome.out / "results.csv").open() as file:
        models = {row["model"] for row in csv.DictReader(file)}
    assert models == {"'=1+1" if label == "=1+1" else label for label in labels}
    assert all(outcome.out in path.parents for path in Path("deep").rglob("*.*"))


def test_a_result_is_read_back_from_the_output_folder():
    rows = ["top", {"use": "bpr", "label": "=007", "with": {"epochs": 2}, "grid": {"dim": [2, 4]}}]
    reports = Reports()
    outcome = run(suite(models=rows, seeds=[0, 1], slices=["repeat"]), trackers=[reports])
    [ran], [read] = reports, read_results(outcome.out)
    assert read.facts == ran.facts
    for name in ("results", "timings", "curves", "queries"):
        pd.testing.assert_frame_equal(getattr(read, name), getattr(ran, name), check_exact=True)
    assert terminal(Report.of(read), None) == terminal(ran, None)
