"""Sets measured results beside published ones. It never fails a run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harness.judge.statistics import Estimates
from harness.measure import Measured
from harness.suite.plan import Data, Point
from harness.suite.published import Number, plain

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


def compare(measured: Measured, estimates: Estimates) -> list[Comparison]:
    """Each published number, against each of our datasets that is its dataset or stands for it."""
    experiment, found = measured.staged.experiment, []
    slices = {name for each in experiment.slicings for name in each.names()}
    for number in experiment.published:
        part = number.setting if number.setting in slices else "all"
        pairs = [
            each.partition("=") for each in number.setting.split(";") if each and part == "all"
        ]
        setting = {key.strip(): value.strip() for key, _, value in pairs}
        for data in (staged.data for staged in measured.staged.datasets):
            names = {plain(name) for name in (data.entry, data.stands_for or "")}
            if plain(number.dataset) not in names or not _at(data.point, setting):
                continue
            rest = setting.keys() - data.point.keys()
            rows = [row for row in experiment.rows if plain(row.family) == plain(number.model)]
            row = next(
                (r.label for r in rows if r.point.keys() == rest and _at(r.point, setting)), None
            )
            values = measured.values(data.label, row or "", str(number.measure), part)
            values = np.empty(0) if values is None else values
            whole = (
                estimates.get((data.label, row or "", str(number.measure)))
                if part == "all"
                else None
            )
            reach = (whole.high - whole.low) / 2 if whole else 0
            mean = float(values.mean()) if len(values) else math.nan
            found.append(
                Comparison(
                    number,
                    data.label,
                    _same_data(number, data),
                    row,
                    mean,
                    *_verdict(number, data, values, reach),
                )
            )
    return found


def _same_data(number: Number, data: Data) -> bool:
    return plain(number.dataset) == plain(data.entry)


def _at(point: Point, setting: dict[str, str]) -> bool:
    def same(a: str, b: str) -> bool:
        try:
            return float(a) == float(b)
        except ValueError:
            return a == b

    return all(key in setting and same(value, setting[key]) for key, value in point.items())


def _verdict(number: Number, data: Data, values: np.ndarray, reach: float) -> tuple[str, str]:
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
            key = each.dataset, str(each.number.measure)
            columns.setdefault(key, []).append((each.number.value, each.measured))
    taus = [tau for pairs in columns.values() for tau in _tau(np.array(pairs))]
    return float(np.mean(taus)) if taus else math.nan


def _tau(pairs: np.ndarray) -> Iterator[float]:
    if np.ptp(pairs, axis=0).all():
        from scipy.stats import kendalltau

        yield float(kendalltau(*pairs.T).statistic)
