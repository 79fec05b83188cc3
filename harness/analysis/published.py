"""Sets measured results beside published ones. It never fails a run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.analysis.statistics import Estimates
from harness.data.claims import Number, plain
from harness.data.result import DatasetFacts, Point, Result

SPREADS = 2  # standard deviations over seeds and folds
NOT_MEASURED = "not measured here"


@dataclass(frozen=True)
class Comparison:
    number: Number
    dataset: str  # ours
    same_data: bool  # and not a dataset that ours only stands for
    row: str | None  # ours, or None for a model that was only reported
    measured: float
    verdict: str
    reason: str = ""


def compare(result: Result, estimates: Estimates, numbers: Sequence[Number]) -> list[Comparison]:
    """Each published number, against each of our datasets that is its dataset or stands for it."""
    facts, found = result.facts, []
    slices = {name for names in facts.slices.values() for name in names}
    for number in numbers:
        part = number.setting if number.setting in slices else "all"
        pairs = [
            each.partition("=") for each in number.setting.split(";") if each and part == "all"
        ]
        setting = {key.strip(): value.strip() for key, _, value in pairs}
        for label, data in facts.datasets.items():
            names = {plain(name) for name in (data.entry, data.stands_for or "")}
            if plain(number.dataset) not in names or not _at(data.point, setting):
                continue
            row = _row(result, number, {k: v for k, v in setting.items() if k not in data.point})
            values = result.values(label, row or "", number.metric, part)
            values = np.empty(0) if values is None else values
            whole = estimates.get((label, row or "", number.metric)) if part == "all" else None
            reach = (whole.high - whole.low) / 2 if whole else 0
            mean = float(values.mean()) if len(values) else math.nan
            verdict = _verdict(number, data, values, reach)
            found.append(Comparison(number, label, _same_data(number, data), row, mean, *verdict))
    return found


def _row(result: Result, number: Number, setting: dict[str, str]) -> str | None:
    for label, row in result.facts.models.items():
        same_model = plain(row.family) == plain(number.model)
        if same_model and row.point.keys() == setting.keys() and _at(row.point, setting):
            return label
    return None


def _same_data(number: Number, data: DatasetFacts) -> bool:
    return plain(number.dataset) == plain(data.entry)


def _at(point: Point, setting: dict[str, str]) -> bool:
    def same(a: str, b: str) -> bool:
        try:
            return float(a) == float(b)
        except ValueError:
            return a == b

    return all(key in setting and same(value, setting[key]) for key, value in point.items())


def _verdict(
    number: Number, data: DatasetFacts, values: np.ndarray, reach: float
) -> tuple[str, str]:
    if number.faults:
        return "impossible", "; ".join(number.faults)
    for known in number.source.discrepancies:
        if plain(known.model) == plain(number.model):
            return "known discrepancy", known.reason
    other_data = not _same_data(number, data)
    differences = [f"data: {number.dataset}, not {data.entry}"] * other_data + [
        str(number.source.protocol)
    ]
    if any(differences) or not len(values):
        return "not comparable", "; ".join(filter(None, differences)) or NOT_MEASURED
    spread = SPREADS * values.std(ddof=1) if len(values) > 1 else 0
    tolerance = max(reach, spread) + number.rounding
    near = abs(values.mean() - number.value) <= tolerance
    return (
        "reproduced" if near else "differs",
        f"{values.mean() - number.value:+.4f}; allowed {tolerance:.4f}",
    )


def by_source(comparisons: list[Comparison]) -> dict[str, list[Comparison]]:
    groups: dict[str, list[Comparison]] = {}
    for each in comparisons:
        groups.setdefault(each.number.source.source, []).append(each)
    return groups


def order_agreement(comparisons: list[Comparison]) -> float:
    """Kendall's tau-b between the published and the measured order, averaged over the columns."""
    columns: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for each in comparisons:
        if not math.isnan(each.measured):
            key = each.dataset, each.number.metric
            columns.setdefault(key, []).append((each.number.value, each.measured))
    taus = [tau for pairs in columns.values() for tau in _tau(np.array(pairs))]
    return float(np.mean(taus)) if taus else math.nan


def _tau(pairs: np.ndarray) -> Iterator[float]:
    if np.ptp(pairs, axis=0).all():
        from scipy.stats import kendalltau

        yield float(kendalltau(*pairs.T).statistic)
