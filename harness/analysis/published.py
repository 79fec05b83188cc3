"""Sets measured results beside published ones, and says whether the two are equivalent."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.analysis.expect import Verdict
from harness.analysis.statistics import Estimates, t_quantile
from harness.data.claims import Number, Source, plain
from harness.data.result import DatasetFacts, Point, Result

MARGIN, MARGIN_OF_ERRORS = "5%", "0.5%"
CONFIDENCE = 0.95  # of each of the two one-sided tests
PUBLISHED = ["experiment", "source", "dataset", "model", "setting", "metric"]
PUBLISHED += ["published", "measured", "margin", "verdict"]
NOT_MEASURED = "not measured here"


@dataclass(frozen=True)
class Comparison:
    number: Number
    dataset: str  # ours
    same_data: bool  # and not a dataset that ours only stands for
    row: str | None  # ours, or None for a model that was only reported
    measured: float
    margin: float
    verdict: str = "not comparable"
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
            metric = facts.metrics.get(number.metric)
            is_error = facts.task == "rating" and (metric is None or metric.sign < 0)
            margin = number.source.margin_of(number.value, MARGIN_OF_ERRORS if is_error else MARGIN)
            mean = result.mean(label, row or "", number.metric, part)
            each = Comparison(number, label, _same_data(number, data), row, mean, margin)
            verdict, reason = _set_aside(each, result) or _equivalence(
                each, result, estimates, part
            )
            if verdict != "reproduced" and (cause := number.source.cause_of(number.model)):
                reason += f"; {cause}"
            found.append(replace(each, verdict=verdict, reason=reason))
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


def _set_aside(each: Comparison, result: Result) -> tuple[str, str] | None:
    """The verdict on a number that is not to be held against ours."""
    number, source = each.number, each.number.source
    if number.faults:
        return "impossible", "; ".join(number.faults)
    for known in source.discrepancies:
        if plain(known.model) == plain(number.model):
            return "known discrepancy", known.reason
    entry = result.facts.datasets[each.dataset].entry
    differences = [
        f"data: {number.dataset}, not {entry}" * (not each.same_data),
        str(source.protocol),
    ]
    if any(differences) or math.isnan(each.measured):
        return "not comparable", "; ".join(filter(None, differences)) or NOT_MEASURED
    if source.rows is not None and not _is_listed(number):
        return "not comparable", "the row does not run the paper's recipe"
    row = result.facts.models[each.row or ""]
    if source.rows is None and row.borrows_name:
        return (
            "not comparable",
            f"it runs {row.use}; if that is the paper's model, say so in 'rows'",
        )
    return None


def _is_listed(number: Number) -> bool:
    return plain(number.model) in map(plain, number.source.rows or ())


def _equivalence(
    each: Comparison, result: Result, estimates: Estimates, part: str
) -> tuple[str, str]:
    number, row = each.number, result.facts.models[each.row or ""]
    gap, reach = each.measured - number.value, _reach(each, result, estimates, part)
    if math.isnan(reach):
        return "inconclusive", f"{gap:+.4f}; one seed says nothing of the next"
    reason = f"{gap:+.4f} ± {reach:.4f}"
    if abs(gap) - reach > each.margin:
        return f"differs ({'higher' if gap > 0 else 'lower'})", reason
    if abs(gap) + reach > each.margin + 1e-12:
        return "inconclusive", reason
    if row.own_recipe and not _is_listed(number):
        return (
            "not comparable",
            f"{reason}, but by our recipe; if it is the paper's, say so in 'rows'",
        )
    return "reproduced", reason


def _reach(each: Comparison, result: Result, estimates: Estimates, part: str) -> float:
    """How far the paper's own run may lie from our mean by chance, and by its rounding."""
    number, place = each.number, (each.dataset, each.row or "", each.number.metric)
    values, by_seeds, by_users = result.values(*place, part), 0.0, 0.0
    assert values is not None
    if not result.facts.models[place[1]].deterministic:
        if (seeds := len(values)) == 1:
            return math.nan
        spread = values.mean(axis=1).std(ddof=1) * math.sqrt(1 + 1 / seeds)
        by_seeds = t_quantile(seeds - 1, CONFIDENCE) * spread
    if (
        result.facts.datasets[each.dataset].drawn
        and not number.source.same_test
        and place in estimates
    ):
        # Its draw and ours are independent, and a slice is so much the noisier.
        scale = 2 * result.n_queries(each.dataset) / result.n_queries(each.dataset, part)
        by_users = t_quantile(math.inf, CONFIDENCE) * estimates[place].user_error * math.sqrt(scale)
    return math.hypot(by_seeds, by_users) + number.rounding


def check_required(
    experiment: str, sources: Iterable[Source], comparisons: Sequence[Comparison]
) -> Iterator[Verdict]:
    """Each number of a source with `require`, but known discrepancies and unlisted rows."""
    for source in (each for each in sources if each.require):
        held = [
            each
            for each in comparisons
            if each.number.source == source
            and each.verdict != "known discrepancy"
            and (source.rows is None or _is_listed(each.number))
        ]
        if not held:
            yield Verdict(
                False, f"{experiment}: no number of {source.source} was compared", experiment
            )
        for each in held:
            text = f"{experiment}: {source.source}: {each.number}: {each.verdict} ({each.reason})"
            yield Verdict(
                each.verdict == "reproduced", f"{text}; it must be reproduced", experiment
            )


def published_rows(experiment: str, comparisons: Sequence[Comparison]) -> pd.DataFrame:
    rows = []
    for each in comparisons:
        number = each.number
        place = experiment, number.source.source, each.dataset, number.model, number.setting
        rows.append([*place, number.metric, number.value, each.measured, each.margin, each.verdict])
    return pd.DataFrame(rows, columns=PUBLISHED)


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
