"""What an earlier release stored still opens, whole. `stored/record.py` wrote the zips."""

import json
import runpy
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from support import ROOT, plugin, run

import harness

STORED = ROOT / "tests/stored"
RECORD = runpy.run_path(STORED / "record.py")
MODELS = sorted(
    Path(name).parent.name
    for name in ZipFile(STORED / "format-1.zip").namelist()
    if name.endswith("model.json")
)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(STORED / "format-1.zip", folder)
    return folder


def test_all_44_models_of_format_1_are_here():
    assert len({*MODELS, "external"}) == 44


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_gives_the_scores_that_it_gave(stored, name):
    saved = harness.load(stored / "models" / name)
    found = RECORD["answers"](saved.model)
    with np.load(stored / "models" / name / "answers.npz") as recorded:
        assert set(recorded) == set(found)
        for key, scores in recorded.items():
            rounding = 1e-4 * np.nanmax(np.abs(scores))  # another processor's
            np.testing.assert_allclose(found[key], scores, rtol=0, atol=rounding)
    assert len(saved.recommend("3", k=2).items) == 2


def test_a_saved_external_run_gives_the_scores_that_it_gave(stored):
    model = plugin("model", "external").load(stored / "external.npz")
    scores = model.score(RECORD["external_queries"]())
    np.testing.assert_array_equal(scores, np.load(stored / "external.npy"))


def test_a_baseline_still_holds_and_can_still_fail(stored):
    shutil.copytree(stored, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("models"))
    outcome = run("suite.yaml", check=True)
    assert outcome.passed
    assert len(outcome.verdicts) == len(pd.read_csv("suite.baseline.csv")) == 26
    swapped = "experiments/rating/models=[global-mean, {use: item-mean, label: '=mean'}]"
    assert not run("suite.yaml", check=True, set=[swapped]).passed


def test_an_output_folder_is_read_and_compared(stored):
    shutil.copytree(stored, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("models"))
    past = harness.read("out")
    assert past.results["value"].tolist() == pytest.approx(pd.read_csv("out/results.csv")["value"])
    assert "cooccurrence[beta=1]" in past._repr_html_()
    run("suite.yaml", out="now")
    for then in ("out", "suite.baseline.csv"):
        assert set(harness.diff(then, "now").results["verdict"]) == {"same"}


def test_a_run_into_an_output_folder_keeps_its_other_tables(stored):
    shutil.copytree(stored, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("models"))
    run("suite.yaml", only="rating", out="out")
    for name in ("tables/ranking.md", "queries/ranking.parquet"):
        assert Path("out", name).read_bytes() == (stored / "out" / name).read_bytes()
    pd.testing.assert_frame_equal(*(pd.read_csv(f / "out/results.csv") for f in (Path(), stored)))
    before, after = (json.loads((f / "out/manifest.json").read_text()) for f in (stored, Path()))
    assert after["experiments"]["ranking"] == before["experiments"]["ranking"]
    assert "cooccurrence[beta=1]" in Path("out/report.html").read_text()


def test_a_baseline_of_format_1_is_renewed_a_table_at_a_time_and_noticed_if_cut_short(stored):
    shutil.copytree(stored, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("models"))
    old, lines = (
        pd.read_csv("suite.baseline.csv"),
        Path("suite.baseline.csv").read_text().splitlines(),
    )
    run("suite.yaml", pin=True, only="rating")
    kept = pd.read_csv("suite.baseline.csv").query("format == 1")[old.columns]
    pd.testing.assert_frame_equal(kept, old.query("experiment == 'ranking'"))
    assert run("suite.yaml", check=True).passed
    Path("suite.baseline.csv").write_text("\n".join(lines[:-1]))
    assert "may be cut short" in run("suite.yaml", check=True).verdicts[-1].text
