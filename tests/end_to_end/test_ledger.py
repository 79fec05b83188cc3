"""The ledger: its audit, and the sources that are exact and quick."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, run

from harness.analysis.audit import audit
from harness.data.claims import rounding_of
from harness.suite.planner import make_plan

LEDGER = ROOT / "suites/ledger"


def test_the_audit_of_the_ledger():
    numbers = [number for path in LEDGER.rglob("*.yaml") for number in make_plan(path).published]
    lines, total = audit(numbers)
    assert total == 700
    assert [line.partition(" = ")[0] for line in lines] == [
        f"Sun et al. 2019: {model} on beauty-bert4rec: ndcg@10" for model in ("GRU4Rec", "SASRec")
    ]


@pytest.mark.real_data("ml1m-spectralcf", "ml-100k")
@pytest.mark.parametrize(
    ("name", "only", "count"),
    [("ferrari-dacrema-2021", "ml1m-spectralcf", 52), ("hug-2020", (), 14), ("salah-2020", (), 12)],
)
def test_exact_sources_come_out_within_their_margins(real_data, name, only, count):
    found = run(LEDGER / f"{name}.yaml", only=only, set=["seeds=[0]"]).published.dropna()
    rounding = found["published"].map(lambda value: rounding_of(str(value)))
    missed = found[(found["measured"] - found["published"]).abs() > found["margin"] + rounding]
    assert len(found) == count
    assert set(missed["model"]) <= {"UserKNN cosine", "UserKNN asymmetric"}  # see their `causes`


@pytest.mark.real_data("beauty", "s3-lastfm")
@pytest.mark.parametrize("file", ["beauty/Beauty.txt", "s3-lastfm/LastFM.txt"])
def test_s3recs_popularity_counts_the_test_events(real_data, file):
    """Counted here by hand, since no model of the harness can see those events."""
    lines = (real_data / file).read_text().splitlines()
    users = [np.array(line.split()[1:], int) for line in lines]
    printed = pd.read_csv(LEDGER / "published/zhou-2020-full.csv", index_col=[0, 1, 3])["value"]

    def worst_gap(counted):
        order = np.argsort(-np.bincount(np.concatenate(counted), minlength=13_000), kind="stable")
        places = order.argsort()
        ranks = np.array([places[u[-1]] + 1 - sum(places[u[:-1]] < places[u[-1]]) for u in users])
        rows = [(file.partition("/")[0], "PopRec", f"hit@{k}") for k in (5, 10, 20)]
        return np.abs([np.mean(ranks <= k) for k in (5, 10, 20)] - printed[rows]).max()

    assert worst_gap(users) < 0.001 < 0.003 < worst_gap([each[:-2] for each in users])
