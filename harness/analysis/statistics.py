"""Intervals, and tests between the rows of a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.analysis.variance import Sample, samples_of
from harness.data.result import Result
from harness.plugin.metric import BaseMetric, Measure

ALPHA = 0.05
STATISTICS = ["experiment", "dataset", "model", "metric", "mean", "low", "high"]
STATISTICS += ["reference", "p", "p_holm", "verdict"]


@dataclass(frozen=True)
class Estimate:
    """A row with too few seeds has a mean, and neither an interval nor a test."""

    mean: float
    low: float = math.nan
    high: float = math.nan
    reference: str = ""
    p: float = math.nan
    p_holm: float = math.nan
    verdict: str = ""  # "better" or "worse" than the reference, if significantly so
    user_error: float = 0.0  # the standard error of the mean over users alone


Estimates = dict[tuple[str, str, str], Estimate]  # by dataset, model and metric


def t_quantile(freedom: float, share: float) -> float:
    from scipy.special import stdtrit  # scipy.stats takes half a second to import

    return float(stdtrit(min(freedom, 1e9), share))


def t_test(gap: float, variance: float, freedom: float) -> float:
    """The two-sided p of a gap whose true value is 0."""
    from scipy.special import stdtr

    if abs(gap) < 1e-12:
        return 1.0
    return float(2 * stdtr(freedom, -abs(gap) / math.sqrt(variance))) if variance else 0.0


def p_of_gap(one: Sample, other: Sample) -> float:
    """NaN where either row has too few seeds."""
    if not (one.is_testable and other.is_testable):
        return math.nan
    gap, variance = one.gap(other)
    return t_test(gap, variance.total, variance.freedom)


def holm(ps: Sequence[float], family: int = 0) -> np.ndarray:
    """`family` counts the tests that these were chosen from."""
    order, adjusted = np.argsort(ps), np.empty(len(ps))
    factors = max(family, len(ps)) - np.arange(len(ps))
    adjusted[order] = np.maximum.accumulate(np.sort(ps) * factors).clip(max=1)
    return adjusted


def interval(sample: Sample, bounds: tuple[float, float]) -> tuple[float, float]:
    """Of the mean, at 95%. For a share it is Wilson's, which holds where hits are few."""
    mean, variance = sample.mean, sample.variance()
    t = t_quantile(variance.freedom, 1 - ALPHA / 2)
    reach = t * math.sqrt(variance.total)
    if bounds == (0, 1) and 0 <= mean <= 1:
        is_extreme = not 1e-12 < mean < 1 - 1e-12
        pull = t**2 / sample.n_users if is_extreme else reach**2 / (mean * (1 - mean))
        mean, reach = (mean + pull / 2) / (1 + pull), math.hypot(reach, pull / 2) / (1 + pull)
    return max(mean - reach, bounds[0]), mean + reach


def estimate(result: Result) -> Estimates:
    """Every test of an experiment is one family, for Holm's correction."""
    found: Estimates = {}
    tests: dict[tuple[str, str, frozenset[str]], float] = {}  # a pair of rows is tested once
    family, named = 0, result.facts.reference
    for dataset in result.facts.datasets:
        for metric, samples in samples_of(result, dataset):
            plugin, sign = Measure.parse(metric).metric, result.facts.metrics[metric].sign
            merits = {model: sign * sample.mean for model, sample in samples.items()}
            leaders = sorted(merits, key=merits.__getitem__, reverse=True)
            references = [each for each in leaders if named in (None, each)][:2]
            # A reference that the test data chose is one of all the pairs that it could have been.
            testable = sum(sample.is_testable for sample in samples.values())
            family += 0 if named else math.comb(testable, 2)
            for model, sample in samples.items():
                each = _alone(result.mean(dataset, model, metric), sample, plugin)
                other = next((name for name in references if name != model), None)
                if other and not math.isnan(p := p_of_gap(sample, samples[other])):
                    verdict = "better" if merits[model] > merits[other] else "worse"
                    each = replace(each, reference=other, p=p, verdict=verdict)
                    tests[dataset, metric, frozenset([model, other])] = p
                found[dataset, model, metric] = each
    corrected = dict(zip(tests, holm(list(tests.values()), family), strict=True))
    for (dataset, model, metric), each in found.items():
        if each.reference:
            p_holm = float(corrected[dataset, metric, frozenset([model, each.reference])])
            verdict = each.verdict if p_holm < ALPHA else ""
            found[dataset, model, metric] = replace(each, p_holm=p_holm, verdict=verdict)
    return found


def _alone(mean: float, sample: Sample, metric: BaseMetric) -> Estimate:
    def scaled(value: float) -> float:
        return metric.summarise(np.array([value]))

    if sample.n_users == 1:
        return Estimate(mean, user_error=math.inf)
    step = math.sqrt(sample.variance().terms[0].value)
    error = abs(scaled(sample.mean + step) - scaled(sample.mean))
    if not sample.is_testable:
        return Estimate(mean, user_error=error)
    low, high = map(scaled, interval(sample, metric.bounds))
    return Estimate(mean, low, high, user_error=error)


def statistics_rows(experiment: str, estimates: Estimates) -> pd.DataFrame:
    rows = [
        [experiment, *key, *(getattr(each, name) for name in STATISTICS[4:])]
        for key, each in estimates.items()
    ]
    return pd.DataFrame(rows, columns=STATISTICS)
