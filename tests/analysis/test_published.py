"""Published numbers: the audit, and the verdicts beside measured ones."""

import re

import pandas as pd
import pytest
from support import SUITE, cli, run, suite, value, write

import harness
from harness.analysis.audit import audit
from harness.suite.planner import make_plan

HEADER = "dataset,model,setting,metric,value\n"


@pytest.mark.parametrize(
    ("names", "count", "total", "pattern"),
    [
        (["chapter6", "chapter7"], 96, 316, "precision@"),
        (["chapter5"], 8, 64, "Random "),
        (["beauty", "textbook"], 0, 14, ""),
    ],
)
def test_the_audit_of_the_shipped_numbers(names, count, total, pattern):
    found = [audit(make_plan(name).published) for name in names]
    lines = [line for impossible, _ in found for line in impossible]
    assert (len(lines), sum(each for _, each in found)) == (count, total)
    assert all(pattern in line for line in lines)


def faults(rows, task="session-completion", **source):
    write("p.csv", HEADER + "".join(f"toy,x,,{row}\n" for row in rows.split()))
    published = [{"source": "P", "file": "p.csv", **source}]
    metrics = ["mae"] if task == "rating" else ["auc"]
    lines, _ = audit(
        make_plan(
            suite(task=task, models=["random"], metrics=metrics, published=published)
        ).published
    )
    return [line.removeprefix("P: x on toy: ") for line in lines]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("recall@20,0.31 precision@20,0.016 ndcg@20,0.2 recall@50,0.310", {}, []),  # within rounding
        ("auc,1.2", {}, ["auc = 1.2: outside the metric's range of 0 to 1"]),
        ("precision@10,0.11", {}, ["precision@10 = 0.11: above 1/10, the most that one target allows"]),
        ("precision@10,0.11", {"protocol": {"task": "top-n"}}, []),
        ("recall@5,0.300 precision@5,0.050", {}, ["precision@5 = 0.050: not recall@5 / 5"]),
        ("recall@5,0.30 recall@10,0.28", {}, ["recall@10 = 0.28: below recall@5"]),
        ("hit@5,0.30 ndcg@5,0.35", {}, ["ndcg@5 = 0.35: above hit@5, which one target does not allow"]),
        ("hit@5,0.1000 hit@10,0.2000 ndcg@5,0.0600 ndcg@10,0.0889", {}, []),  # all at rank 10
        ("hit@5,0.1000 hit@10,0.2000 ndcg@5,0.0600 ndcg@10,0.0956", {}, []),  # all at rank 6
        ("hit@5,0.1000 hit@10,0.2000 ndcg@5,0.0600 ndcg@10,0.0880", {}, ["ndcg@10 = 0.0880: outside 0.0888 to 0.0957, which hit allows at ranks 6 to 10"]),
        ("hit@5,0.1000 hit@10,0.2000 ndcg@5,0.0600 ndcg@10,0.0960", {}, ["ndcg@10 = 0.0960: outside 0.0888 to 0.0957, which hit allows at ranks 6 to 10"]),
        ("hit@1,0.1000 hit@3,0.2000 ndcg@3,0.1400", {}, ["ndcg@3 = 0.1400: outside 0.1499 to 0.1632, which hit allows at ranks 2 to 3"]),
        ("recall@3,0.2000 ndcg@3,0.0900", {}, ["ndcg@3 = 0.0900: outside 0.1000 to 0.2001, which recall allows at ranks 1 to 3"]),
        ("recall@3,0.2000 ndcg@3,0.0900", {"protocol": {"task": "top-n"}}, []),
        ("mae,0.9 rmse,0.7", {"task": "rating"}, ["rmse = 0.7: below the MAE"]),
        ("mae,4.5", {"task": "rating"}, []),
        ("mae,4.5", {"task": "rating", "scale": [1, 5]}, ["mae = 4.5: above 4, the largest error that the rating scale allows"]),
    ],
)  # fmt: skip
def test_each_rule(rows, options, expected):
    assert faults(rows, **options) == expected


def test_no_true_ranking_breaks_a_rule():
    metrics = [f"{name}@{k}" for name in ("hit", "ndcg") for k in (1, 2, 5, 20)]
    found = run(suite(models=["top", "cooccurrence", "random"], metrics=metrics)).results
    for _, rows in found.groupby("model"):
        assert not faults(" ".join(f"{row.metric},{row.value:.3f}" for row in rows.itertuples()))


def test_a_papers_counts_and_the_cause_of_a_miss_are_printed():
    write("p.csv", f"{HEADER}toy,top,,auc,0.1\n")
    source = {"source": "P", "file": "p.csv", "causes": [{"model": "top", "reason": "a typo"}]}
    counts = {"published": {"source": "Table 1", "users": 1200, "session_length": 3.5}}
    outcome = run(suite(counts, published=[source]))
    report, ours = (outcome.out / "report.md").read_text(), outcome.datasets.iloc[-1]
    length = ours["events"] / ours["sessions"]
    assert (
        f"Table 1 / ours: users 1,200 / {ours['users']}, session length 3.5 / {length:.2f}."
        in report
    )
    assert re.search(r"differs \(higher\).*; a typo", report)


def test_audit_on_the_command_line_needs_no_data():
    done = cli("audit", "chapter5")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "8 of 64 published numbers are impossible.",
    )


def test_each_verdict_and_a_reported_row():
    models = ["top", "personal-top", "random", {"use": "cooccurrence", "grid": {"beta": [0, 0.5]}}]
    plain = run(suite(models=models, metrics=["auc"]))
    right = value(plain, "cooccurrence[beta=0.5]", "auc")
    write(
        "p.csv",
        f"{HEADER}Toy,Cooccurrence,beta=.50,AUC,{right:.3f}\ntoy,PersonalTop,,auc,0.100\n"
        "toy,top,,auc,0.2\ntoy,random,,auc,7.0\ntoy,Rival,,auc,0.999\nelsewhere,top,,auc,0.5\n",
    )
    write("q.csv", f"{HEADER}toy,top,,auc,0.6\n")
    sources = [
        {
            "source": "P",
            "file": "p.csv",
            "discrepancies": [{"model": "top", "reason": "it leaks"}],
            "same_test": True,
        },
        {"source": "Q", "file": "q.csv", "protocol": {"candidates": {"sample": 100}}},
    ]
    outcome = run(suite(models=models, metrics=["auc"], published=sources))
    report = re.sub(" +", " ", (outcome.out / "report.md").read_text())
    assert outcome.passed
    assert outcome.timings["cached"].all()
    for line in [
        f"| Cooccurrence beta=.50 | toy | auc | {right:.4f} | {right:.3f} | {0.05 * right:.2g} | reproduced |",
        "| 0.100 | 0.005 | differs (higher) |",
        "| 0.2 | 0.01 | known discrepancy | it leaks |",
        "| 7.0 | 0.35 | impossible | outside the metric's range of 0 to 1 |",
        "| Rival | toy | auc | - | 0.999 | 0.05 | not comparable | not measured here |",
        "| 0.6 | 0.03 | not comparable | candidates: {'sample': 100} |",
        "| Rival (reported) | 0.999 |",  # the highest, and neither bold nor marked
        "Against P: 1 reproduced, 1 differs (higher), 1 known discrepancy, 1 impossible, 1 not c",
    ]:
        assert line in report
    assert "Rival" not in set(outcome.statistics["model"])
    stored = pd.read_csv(outcome.out / "published.csv")
    header = "experiment,source,dataset,model,setting,metric,published,measured,margin,verdict"
    assert ",".join(stored.columns) == header
    assert stored["verdict"].equals(outcome.published["verdict"])
    assert stored.iloc[0].tolist()[6:9] == pytest.approx(
        [round(right, 3), right, 0.05 * right], 1e-3
    )


def judged(row="top", off=0.0, seeds=(0,), split="last-item", **source):
    """The outcome, where a paper printed our own figure plus `off`."""
    dataset = {"with": {"users": 200, "items": 60, "sessions": False}, "split": split}
    experiment = {"task": "next-item", "models": [row], "metrics": ["auc"], "seeds": list(seeds)}
    [(label, ours)] = (
        run(suite(dataset, **experiment)).results.groupby("model")["value"].mean().items()
    )
    write("p.csv", f"{HEADER}toy,{label},,auc,{ours + off:.4f}\ntoy,Rival,,auc,0.5")
    return run(suite(dataset, published=[{"source": "P", "file": "p.csv", **source}], **experiment))


BPR = {"use": "bpr", "with": {"epochs": 2}}


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"off": 0.01}, "reproduced"),
        ({"off": 0.02, "margin": 0.01}, "differs (lower)"),
        ({"off": -0.02, "margin": "1%"}, "differs (higher)"),
        ({"off": 0.02, "margin": 0.02}, "inconclusive"),  # by the paper's rounding
        ({"row": "random", "margin": "50%"}, "inconclusive"),
        ({"row": "random", "margin": "50%", "seeds": range(3)}, "reproduced"),
        ({"row": "random", "seeds": range(3)}, "inconclusive"),
        ({"split": "random", "margin": 0.01}, "inconclusive"),  # the paper drew other test data
        ({"split": "random", "margin": 0.01, "same_test": True}, "reproduced"),
        ({"split": "folds", "margin": 0.01}, "reproduced"),  # all the data is tested
        ({"row": {"use": "top", "label": "Caser"}}, "not comparable"),
        ({"rows": ["rival"]}, "not comparable"),
        ({"row": BPR, "margin": "50%", "seeds": range(3)}, "not comparable"),  # by our own recipe
        ({"row": BPR, "margin": "50%", "seeds": range(3), "rows": ["BPR"]}, "reproduced"),
    ],
    ids=str,
)
def test_a_number_is_reproduced_only_where_it_is_shown_to_be_within_the_margin(options, verdict):
    assert judged(**options).published["verdict"][0] == verdict


def test_a_suite_can_require_a_sources_numbers():
    assert judged(require=True, rows=["top"]).passed
    assert not judged(require=True).passed  # Rival is not run
    [verdict] = judged(off=0.1, require=True, rows=["top"]).verdicts
    assert not verdict.met
    assert "differs (lower) (-0.1000 ± 0.0001); it must be reproduced" in verdict.text
    with pytest.raises(harness.InputError, match="'margin' should be a number above 0"):
        judged(margin="wide")


@pytest.mark.parametrize(
    ("values", "tau"), [("0.5 0.6 0.7", "1.00"), ("0.7 0.6 0.5", "-1.00"), ("0.6 0.5 0.7", "0.33")]
)
def test_a_replaced_dataset_is_not_comparable_but_its_order_is(values, tau):
    rows = zip(["random", "top", "cooccurrence"], values.split(), strict=True)
    write(
        "p.csv",
        HEADER
        + "".join(f"toy,{model},,auc,{number}\n" for model, number in rows)
        + "toy,Rival,,auc,0.9",
    )
    write(
        "base.yaml",
        SUITE.replace("[top,", "[random, top,") + "    published: [{source: P, file: p.csv}]",
    )
    path = write(
        "s.yaml", "extends: base.yaml\nreplace: {toy: [other]}\ndatasets: {other: {like: toy}}"
    )
    report = (run(path).out / "report.md").read_text()
    assert (
        f"Against P: 4 not comparable; the orders of the rows agree with Kendall's tau {tau}."
        in report
    )
    assert "data: toy, not other" in report
    assert "(reported" not in report


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "toy,top,,recal@5,0.1",
            "p.csv:2: column 'metric': 'recal@5' cannot be used: unknown metric",
        ),
        ("toy,top,,auc,high", "p.csv:2: column 'value': 'high' is not a number"),
        ("toy,top,,auc,0.1\ntoy,top,,AUC,0.2", "AUC of toy top is given twice"),
    ],
)
def test_a_mistake_in_published_numbers_is_refused(rows, message):
    write("p.csv", HEADER + rows)
    with pytest.raises(harness.InputError, match=re.escape(message)):
        make_plan(suite(published=[{"source": "P", "file": "p.csv"}]))


def test_numbers_about_other_data_are_said_to_be_so():
    write("p.csv", HEADER + "elsewhere,top,,auc,0.1")
    report = (
        run(suite(published=[{"source": "P", "file": "p.csv"}])).out / "report.md"
    ).read_text()
    assert "Against P: none of its numbers is about these datasets." in report
