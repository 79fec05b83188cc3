import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from support import run, suite, value, write

from harness.analysis.statistics import holm, interval
from harness.analysis.variance import Sample

MODELS = ["top", "cooccurrence", "personal-top", "sequential-rules"]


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
    outcome = run(suite(models=["random", "cooccurrence", "top"], metrics=["auc"], seeds=[0, 1, 2]))
    found = outcome.statistics.set_index("model")
    assert found["reference"].tolist() == ["cooccurrence", "top", "cooccurrence"]
    assert found["verdict"].tolist() == ["worse", "better", "worse"]
    first = found.loc[found["p"].idxmin()]
    assert first["p_holm"] == pytest.approx(3 * first["p"], abs=0)  # any of three pairs might lead
    for name, better, worse in [
        ("md", "▲", "▼"),
        ("html", "▲", "▼"),
        ("tex", "uparrow", "downarrow"),
    ]:
        table = (outcome.out / f"tables/main.{name}").read_text().partition("Task ")[0]
        table = table.rpartition("\\label")[2]  # a caption explains both marks
        assert (table.count(better), table.count(worse)) == (1, 2)


def test_for_an_error_lower_is_better_and_the_interval_is_on_its_scale():
    dataset = {"with": {"ratings": True, "users": 150}, "split": "folds"}
    outcome = run(
        suite(
            dataset, task="rating", models=["biases", "random"], metrics=["rmse"], seeds=[0, 1, 2]
        )
    )
    row = outcome.statistics.set_index("model").loc["random"]
    assert row["verdict"] == "worse"
    assert row["mean"] - 0.1 < row["low"] < row["mean"] < row["high"] < row["mean"] + 0.1


def sample(totals, counts=None):
    totals, users = np.atleast_2d(totals).astype(float), np.arange(np.shape(totals)[-1])
    counts = np.ones(len(users)) if counts is None else counts
    return Sample(totals, counts, users, 0 * users, len(totals) == 1)


def test_the_interval_is_that_of_resampling_users():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 20, 300).astype(float)
    totals = counts * rng.random(300)  # all of a user's queries are alike
    theirs = stats.bootstrap(
        (totals, counts), lambda a, b: a.sum() / b.sum(), paired=True, method="percentile", rng=rng
    )
    ours = interval(sample(totals, counts), (0, 1))
    assert ours == pytest.approx(theirs.confidence_interval, abs=0.003)


@pytest.mark.parametrize("hits", [0, 2, 250, 500])
def test_the_interval_of_a_share_is_wilsons(hits):
    wilson = proportion_confint(hits, 500, method="wilson")
    assert interval(sample(np.arange(500) < hits), (0, 1)) == pytest.approx(wilson, abs=3e-4)


def test_the_seeds_term_is_that_of_a_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4, 30)) + rng.normal(size=(4, 1)) + rng.normal(size=30)
    table = pd.DataFrame(values).stack().rename_axis(["seed", "user"]).reset_index(name="value")
    squares = anova_lm(ols("value ~ C(seed) + C(user)", table).fit())["mean_sq"]
    expected = (squares["C(seed)"] + squares["C(user)"] - squares["Residual"]) / values.size
    assert sample(values).variance().total == pytest.approx(expected)


def test_one_seed_of_a_stochastic_row_gets_no_mark_and_the_note_says_how_to_get_one():
    expect = [{"model": "top", "metric": "auc", "beats": "random", "significant": True}]
    outcome = run(suite(models=["cooccurrence", "top", "random"], metrics=["auc"], expect=expect))
    found = outcome.statistics.set_index("model")
    assert found["verdict"].tolist() == ["better", "worse", ""]
    assert found.loc["random", ["low", "high", "p"]].isna().all()
    assert "(random): that takes 3 seeds" in (outcome.out / "report.md").read_text()
    assert [each.met for each in outcome.verdicts] == [True, False]


def test_a_deterministic_model_is_trained_once_and_a_subclass_must_declare_it_again():
    source = """
        from harness_plugins.models.top import Top

        class Noisy(Top):
            name = "noisy"

            def fit(self, train, run):
                self.counts = train.item_counts() * run.rng.random(train.n_items)

        class Untrue(Noisy):
            name = "untrue"
            deterministic = True
    """
    models = ["top", "noisy", "untrue", {"use": "hybrid", "with": {"models": ["top", "noisy"]}}]
    outcome = run(suite(models=models, seeds=[4, 5, 6]), plugins=[write("p.py", source)])
    trained = outcome.timings.query("not cached")["model"].value_counts()
    assert trained.to_dict() == {"top": 1, "noisy": 3, "hybrid": 3}
    assert len(outcome.results.query("model == 'top' and metric == 'auc'")) == 3
    assert "± 0.0000" not in (outcome.out / "report.md").read_text().split("| noisy")[0]
    assert {why.message for why in outcome.failures.values()} == {
        "it is declared deterministic, and draws from run.rng"
    }


def test_an_expectation_can_ask_for_significance():
    twin = {"use": "cooccurrence", "label": "twin", "with": {"shrink": 5.5}}
    expect = [
        {"model": "cooccurrence", "metric": "recall@5", "beats": rival, "significant": True}
        for rival in ("random", "twin")
    ]
    outcome = run(suite(models=["cooccurrence", twin, "random"], expect=expect, seeds=[0, 1, 2]))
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
