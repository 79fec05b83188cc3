"""Simulated experiments, judged by the product's own code. Run it for the docs' error rates."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from harness.analysis import regression
from harness.analysis.baseline import Pin
from harness.analysis.published import compare
from harness.analysis.statistics import estimate
from harness.data import result as flat
from harness.data.claims import Number, Source

USERS, TRUTH = 300, 0.3
SEED_EFFECTS = {"none": 0, "small": 0.01, "middling": 0.03, "large": 0.1}


def experiment(rng, rows=4, seeds=3, effect=0.0, folds=1, deterministic=0, lead=0.0):
    """Rows that are equally good, but for the first one's `lead`.

    Each user has several queries that are alike. Each training has its luck, of the size `effect`,
    which all users share; a deterministic row's is that of its fold's training data.
    """
    user = np.tile(np.repeat(np.arange(USERS), rng.geometric(0.6, USERS)), folds)
    fold = np.repeat(np.arange(folds), len(user) // folds)
    ease, tables, results = rng.normal(TRUTH, 0.1, USERS), [], []
    for row in range(rows):
        steady = ease[user] + rng.normal(0, 0.1, USERS)[user] + lead * (row == 0)
        for seed in range(seeds):
            if seed == 0 or row >= deterministic:
                luck = rng.normal(0, effect, folds) * (row >= deterministic or folds > 1)
                values = steady + luck[fold] + rng.normal(0, 0.2, len(user))
            tables.append(values)
            means = np.bincount(fold, values) / np.bincount(fold)
            results += [
                ["e", "d", f"m{row}", seed, n, "all", "auc", v] for n, v in enumerate(means)
            ]
    queries = {
        "dataset": "d",
        "model": pd.Categorical.from_codes(
            np.arange(rows).repeat(seeds * len(user)), [f"m{row}" for row in range(rows)]
        ),
        "user": np.tile(user, rows * seeds),
        "fold": np.tile(fold, rows * seeds),
        "auc": np.concatenate(tables),
    }
    use, split = flat.Use("", {}), flat.SplitFacts(0, 0, len(user) // folds, 0, 0, 0, 0, 0, 0, 0)
    data = flat.DatasetFacts("", {}, "d", {}, [], "", False, use, "", [split] * folds)
    models = {
        f"m{n}": flat.RowFacts("", {}, f"m{n}", deterministic=n < deterministic)
        for n in range(rows)
    }
    facts = flat.Facts(
        *("", "", {}, "", "top-n", "", "all", None, "auc", list(range(seeds))),
        *({"d": data}, models, []),
        metrics={"auc": flat.MetricFacts("auc", None, 1, True, False)},
    )
    table = pd.DataFrame(results, columns=flat.RESULTS)
    return flat.Result("e", facts, table, table[:0], table[:0], pd.DataFrame(queries), {})


def marks(tables, **design):
    """The share of tables with any mark, that with the first row ahead, and intervals' coverage."""
    rng, marked, found, covered = np.random.default_rng(0), [], [], []
    for _ in range(tables):
        estimates = estimate(experiment(rng, **design))
        marked.append(any(each.verdict for each in estimates.values()))
        found.append(estimates["d", "m0", "auc"].verdict == "better")
        covered += [e.low <= TRUTH <= e.high for e in estimates.values() if not np.isnan(e.low)]
    return np.mean(marked), np.mean(found), np.mean(covered) if covered else np.nan


def reproduced(trials, seeds, spread, margins_off):
    """How often a paper's one run is "reproduced", where its model is so many margins from ours."""
    rng, margin, verdicts = np.random.default_rng(0), 0.015, []
    source = Source(source="P", file=Path("p.csv"), margin=str(margin))
    result = experiment(rng, rows=1, seeds=seeds)
    for _ in range(trials):
        ours = replace(
            result, results=result.results.assign(value=rng.normal(TRUTH, spread * margin, seeds))
        )
        theirs = f"{rng.normal(TRUTH + margins_off * margin, spread * margin):.4f}"
        verdicts += compare(ours, {}, [Number(source, "d", "m0", "", "auc", theirs, ())])
    return np.mean([each.verdict == "reproduced" for each in verdicts])


def alarms(suites, rows, seeds, drop=0.0):
    """How often a check in another environment fails, where one row drops by so many deviations."""
    rng, failed = np.random.default_rng(0), []

    def pin(row, environment, mean):
        values = rng.normal(mean, 0.01, seeds)
        noise = dict(enumerate(values)), values.std(ddof=1), seeds - 1
        return Pin("e", "d", f"m{row}", "all", "auc", values.mean(), "", *noise, environment)

    for _ in range(suites):
        then = [pin(row, "one", TRUTH) for row in range(rows)]
        now = [pin(row, "other", TRUTH - 0.01 * drop * (row == 0)) for row in range(rows)]
        pairs = [regression.Pair(*pair, 10_000, True) for pair in zip(then, now, strict=True)]
        failed.append(not all(each.met for each in regression.hold_to(then, pairs, "")))
    return np.mean(failed)


if __name__ == "__main__":
    designs = [{"rows": 2}, {"rows": 2, "deterministic": 1}, {"rows": 12, "deterministic": 4}]
    designs += [{"rows": 4, "folds": 5}, {"rows": 4, "folds": 5, "deterministic": 4}]
    for design, seeds in itertools.product(designs, (3, 5)):
        rates = np.array(
            [marks(1000, seeds=seeds, effect=e, **design) for e in SEED_EFFECTS.values()]
        )
        print(design, seeds, "seeds: marked", rates[:, 0], "covered", rates[:, 2].round(3))
    for seeds, effect in itertools.product((3, 5), (0, 0.03)):
        power = [marks(500, seeds=seeds, effect=effect, lead=lead)[1] for lead in (0.05, 0.1, 0.2)]
        print(seeds, "seeds, effect", effect, "leads of 0.05, 0.1, 0.2 found:", power)
    for seeds, off in itertools.product((2, 3, 5), (0, 2)):
        rates = [reproduced(2000, seeds, spread, off) for spread in (0.1, 0.3, 0.6, 1, 2)]
        print(seeds, "seeds,", off, "margins off: reproduced", np.array(rates))
    for rows, seeds in itertools.product((1, 10), (3, 5)):
        rates = [alarms(2000, rows, seeds, drop) for drop in (0, 3, 6)]
        print(rows, "rows,", seeds, "seeds: check fails after drops of 0, 3, 6", np.array(rates))
