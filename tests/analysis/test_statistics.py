import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support import run, suite, value, write

from harness.analysis.statistics import holm, intervals, paired_p

MODELS = ["top", "cooccurrence", "personal-top", "random"]


def test_tests_and_corrections_agree_with_scipy_and_statsmodels():
    outcome = run(suite(models=MODELS, seeds=[0, 1], reference="personal-top"))
    queries = pd.read_parquet(outcome.out / "queries/main.parquet")
    found = pd.read_csv(outcome.out / "statistics.csv").dropna(subset="reference")
    assert len(found) == 6
    for row in found.itertuples():
        by_user = queries.pivot_table(row.metric, "user", "model", aggfunc="sum")
        assert row.p == pytest.approx(
            stats.ttest_rel(by_user[row.model], by_user["personal-top"]).pvalue
        )
        assert row.mean == pytest.approx(queries.query("model == @row.model")[row.metric].mean())
        assert row.low < row.mean < row.high
    assert found["p_holm"].tolist() == pytest.approx(multipletests(found["p"], method="holm")[1])
    assert found["verdict"].notna().tolist() == (found["p_holm"] < 0.05).tolist()
    ps = np.random.default_rng(0).random(30) ** 3
    assert holm(ps) == pytest.approx(multipletests(ps, method="holm")[1])


def test_by_default_each_row_is_tested_against_the_best_other_and_marked_everywhere():
    outcome = run(suite(models=["random", "cooccurrence", "top"], metrics=["auc"]))
    found = outcome.statistics.set_index("model")
    assert found["reference"].tolist() == ["cooccurrence", "top", "cooccurrence"]
    assert found["verdict"].tolist() == ["worse", "better", "worse"]
    assert found.loc["random", "p_holm"] == pytest.approx(2 * found.loc["random", "p"])  # two pairs
    for name, better, worse in [
        ("md", "▲", "▼"),
        ("html", "▲", "▼"),
        ("tex", "uparrow", "downarrow"),
    ]:
        table = (outcome.out / f"tables/main.{name}").read_text().partition("Task ")[0]
        assert (table.count(better), table.count(worse)) == (1, 2)


def test_for_an_error_lower_is_better_and_the_interval_is_on_its_scale():
    dataset = {"with": {"ratings": True, "users": 150}, "split": "folds"}
    outcome = run(suite(dataset, task="rating", models=["biases", "random"], metrics=["rmse"]))
    row = outcome.statistics.set_index("model").loc["random"]
    assert row["verdict"] == "worse"
    assert row["mean"] - 0.1 < row["low"] < row["mean"] < row["high"] < row["mean"] + 0.1


def test_the_interval_resamples_users_as_scipy_does():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 20, 300).astype(float)
    totals = counts * rng.random(300)  # all of a user's queries are alike
    theirs = stats.bootstrap(
        (totals, counts),
        lambda a, b: a.sum() / b.sum(),
        paired=True,
        method="percentile",
        rng=rng,
        n_resamples=2000,
    )
    assert intervals(totals[:, None], counts)[:, 0] == pytest.approx(
        theirs.confidence_interval, abs=0.005
    )


def test_of_equally_good_models_about_one_comparison_in_twenty_is_significant():
    outcome = run(
        suite({"with": {"users": 300}}, models=["random"], metrics=["auc"], seeds=list(range(40)))
    )
    queries = pd.read_parquet(outcome.out / "queries/main.parquet")
    by_user = queries.pivot_table("auc", "user", "seed", aggfunc="sum").to_numpy()
    ps = [paired_p(by_user[:, a] - by_user[:, b]) for a in range(40) for b in range(a)]
    assert np.mean(np.array(ps) < 0.05) == pytest.approx(0.05, abs=0.03)


def test_the_test_stays_at_five_percent_when_a_users_queries_are_alike():
    rng = np.random.default_rng(0)
    counts = rng.geometric(0.2, 200)
    ps = [
        paired_p(counts * rng.normal(size=200) + rng.normal(0, np.sqrt(counts)))
        for _ in range(4000)
    ]
    assert np.mean(np.array(ps) < 0.05) == pytest.approx(0.05, abs=0.01)


def test_an_expectation_can_ask_for_significance():
    twin = {"use": "cooccurrence", "label": "twin", "with": {"shrink": 5.5}}
    expect = [
        {"model": "cooccurrence", "metric": "recall@5", "beats": rival, "significant": True}
        for rival in ("random", "twin")
    ]
    outcome = run(suite(models=["cooccurrence", twin, "random"], expect=expect))
    assert [v.met for v in outcome.verdicts if "significant" in v.text] == [True, False]


@pytest.mark.parametrize("task", ["session-completion", "next-basket"])
def test_trec_eval_reproduces_the_metrics_from_the_exported_files(task):
    rows = [
        f"{u},item {(u * d + n * n) % 17},{d}"
        for u in range(40)
        for d in range(5)
        for n in range(4)
    ]
    write("log.csv", "\n".join(["user,item,time", *rows]))
    dataset = {
        "use": "table",
        "with": {"path": "log.csv", "session": "time"},
        "split": "last-session",
    }
    names = {"ndcg@5": "ndcg_cut_5", "recall@10": "recall_10", "map": "map", "mrr": "recip_rank"}
    outcome = run(
        suite(dataset, task=task, models=["personal-top"], metrics=list(names)), trec=True
    )
    folder = outcome.out / "trec/main/toy/fold0"
    with (
        (folder / "qrels.txt").open() as qrels,
        (folder / "personal-top.seed0.run").open() as ranked,
    ):
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), set(names.values()))
        theirs = pd.DataFrame(judge.evaluate(pytrec_eval.parse_run(ranked))).mean(axis=1)
    for ours, name in names.items():
        assert value(outcome, "personal-top", ours) == pytest.approx(theirs[name])
