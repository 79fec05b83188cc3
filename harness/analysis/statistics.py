"""Intervals and paired tests over test queries.

A user's queries are not independent of each other, so the user is the unit of both. A query's value
is its mean over the seeds, so neither covers the variation between seeds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.data.result import Result
from harness.plugin.metric import Measure

ALPHA, RESAMPLES = 0.05, 1000
STATISTICS = ["experiment", "dataset", "model", "metric", "mean", "low", "high"]
STATISTICS += ["reference", "p", "p_holm", "verdict"]


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    reference: str = ""
    p: float = np.nan
    p_holm: float = np.nan
    verdict: str = ""  # "better" or "worse" than the reference, if significantly so


Estimates = dict[tuple[str, str, str], Estimate]  # by dataset, model and metric


def paired_p(differences: np.ndarray) -> float:
    """The two-sided t-test that these differences, one for each user, have the mean 0."""
    from scipy.special import stdtr  # scipy.stats takes half a second to import

    if len(differences) < 2 or np.allclose(differences, 0, atol=1e-12):
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return (
        float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error)) if error else 0.0
    )


def holm(ps: Sequence[float]) -> np.ndarray:
    order, adjusted = np.argsort(ps), np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.sort(ps) * np.arange(len(ps), 0, -1)).clip(max=1)
    return adjusted


def intervals(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Percentile bootstrap: 2 x columns, from each user's totals and number of queries."""
    rng, n, means = np.random.default_rng(0), len(counts), []
    for _ in range(RESAMPLES // 50):
        draws = np.stack([np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(50)])
        means.append(draws.astype(float) @ totals / (draws @ counts)[:, None])
    return np.quantile(np.concatenate(means), [ALPHA / 2, 1 - ALPHA / 2], axis=0)


def estimate(result: Result) -> Estimates:
    """Every test of an experiment is one family, for Holm's correction."""
    found: Estimates = {}
    tests: dict[tuple[str, str, frozenset[str]], float] = {}  # a pair of rows is tested once
    for dataset in result.queries["dataset"].unique():
        for model, metric, each in _of_dataset(result, dataset):
            found[dataset, model, metric] = each
            if each.reference:
                tests[dataset, metric, frozenset([model, each.reference])] = each.p
    corrected = dict(zip(tests, holm(list(tests.values())), strict=True))
    for (dataset, model, metric), each in found.items():
        if each.reference:
            p_holm = float(corrected[dataset, metric, frozenset([model, each.reference])])
            verdict = each.verdict if p_holm < ALPHA else ""
            found[dataset, model, metric] = replace(each, p_holm=p_holm, verdict=verdict)
    return found


def user_totals(result: Result, dataset: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Users x (metric, model), and each user's number of queries."""
    metrics = [name for name, each in result.facts.metrics.items() if each.testable]
    metrics = [metric for metric in metrics if metric in result.queries]
    failed = [name.model for name in result.failures if name.dataset == dataset]
    queries = result.queries
    whole = queries[(queries["dataset"] == dataset) & ~queries["model"].isin(failed)]
    if whole.empty or not metrics:
        return pd.DataFrame(), np.empty(0)
    by_user, seeds = whole.groupby(["user", "model"], sort=False), len(result.facts.seeds)
    totals = pd.DataFrame(by_user[metrics].sum(skipna=False).unstack("model")) / seeds
    counts = by_user.size().unstack("model").max(axis=1).to_numpy() / seeds
    return totals.dropna(axis=1), counts


def _of_dataset(result: Result, dataset: str) -> Iterator[tuple[str, str, Estimate]]:
    totals, counts = user_totals(result, dataset)
    if totals.empty:
        return
    bounds: dict[object, np.ndarray] = dict(
        zip(totals.columns, intervals(totals.to_numpy(), counts).T, strict=True)
    )
    named = result.facts.reference
    for metric in totals.columns.unique(level=0):
        measure, values = Measure.parse(metric), totals[metric]
        merits = (measure.sign * values.sum()).sort_values(ascending=False, kind="stable")
        for model in values.columns:
            low, high = (measure.metric.summarise(np.array([end])) for end in bounds[metric, model])
            each = Estimate(result.mean(dataset, model, metric), low, high)
            others = [other for other in merits.index if other != model and named in (None, other)]
            if others:
                p = paired_p((values[model] - values[others[0]]).to_numpy())
                verdict = "better" if merits[model] > merits[others[0]] else "worse"
                each = replace(each, reference=others[0], p=p, verdict=verdict)
            yield model, metric, each


def statistics_rows(experiment: str, estimates: Estimates) -> pd.DataFrame:
    rows = [[experiment, *key, *vars(each).values()] for key, each in estimates.items()]
    return pd.DataFrame(rows, columns=STATISTICS)
