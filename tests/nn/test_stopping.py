"""A cell that runs out of epochs, and one that is interrupted."""

import re
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, run, suite, write

import harness
from harness.plugin import checkpoint

MARKOV = re.findall(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL)[0]
DAS = {"use": "das", "with": {"dim": 8, "epochs": 4, "batch_size": 256, "schedule": "cosine"}}
REFITS = {"use": "random", "with": {"unit": "session"}}


class Epochs:
    """Counts them, and interrupts the run after so many."""

    def __init__(self, most=None):
        self.count, self.most = 0, most

    @harness.hookimpl
    def harness_epoch_done(self):
        self.count += 1
        if self.count == self.most:
            raise KeyboardInterrupt


def interrupted(after, *arguments, **options):
    with pytest.raises(KeyboardInterrupt):
        run(*arguments, trackers=[Epochs(after)], **options)


@pytest.fixture(autouse=True)
def every_epoch_is_long(monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS", 0)


@pytest.mark.parametrize(
    ("model", "split", "after"),
    [(DAS, "last-session", 2), (DAS, REFITS, 5), ("markov", "last-session", 2)],
    ids=["the kit", "during a refit", "a plain module"],
)
def test_an_interrupted_cell_goes_on_from_its_last_epoch_to_the_same_numbers(model, split, after):
    given, whole, rest = suite({"split": split}, models=[model]), Epochs(), Epochs()
    options = {"plugins": [write("markov.py", MARKOV)]}
    expected = run(given, no_cache=True, trackers=[whole], out="whole", **options)
    interrupted(after, given, **options)
    resumed = run(given, trackers=[rest], out="resumed", **options)
    assert rest.count == whole.count - after
    assert resumed.results.equals(expected.results)
    assert pd.read_csv("resumed/curves.csv").equals(pd.read_csv("whole/curves.csv"))
    assert not list(Path("cache").rglob("*.checkpoint"))
    assert run(given, **options).timings["cached"].all()


def test_a_checkpoint_is_dropped_when_a_file_that_the_model_read_has_changed():
    reading = MARKOV.replace("lr=0.02", 'lr=float(Path("rate.txt").read_text())')
    options = {"plugins": [write("markov.py", "from pathlib import Path\n" + reading)]}
    given, whole, rest = suite(models=["markov"]), Epochs(), Epochs()
    Path("rate.txt").write_text("0.02")
    interrupted(2, given, **options)
    Path("rate.txt").write_text("0.05")
    found = run(given, trackers=[rest], **options)
    assert found.results.equals(run(given, no_cache=True, trackers=[whole], **options).results)
    assert rest.count == whole.count


def test_only_a_row_that_runs_out_of_epochs_while_it_improves_is_warned_of():
    brief = {"use": "hrm", "label": "brief", "with": {"dim": 8, "epochs": 2, "lr": 0.003}}
    outcome = run(suite(models=[brief, {"use": "hrm", "with": {"dim": 8}}, "top"]))
    assert "'epochs' ran out: brief." in (outcome.out / "report.md").read_text()
